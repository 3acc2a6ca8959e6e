"""Seat models in a scenario, say what a job should cost, and connect it to their back ends."""

from collections.abc import Iterable
from decimal import Decimal

from msgspec import Struct

from negotiation.llm.call import Tokens
from negotiation.llm.client import ModelClient
from negotiation.llm.recording import Recording
from negotiation.llm.settings import KIND, ModelSettings, read_settings
from negotiation.llm.token_prices import format_usd, to_usd
from protocol.errors import InputError
from protocol.rulebook import BUYER, SUPPLIER, Side
from scenarios.schema import NegotiatorSpec, Scenario, Trade

Seats = Iterable[tuple[NegotiatorSpec, Side]]

HOSTILE = "hostile"

# The bundled prompts at four characters a token, with a guess at the thinking of low effort.
_DECIDING, _WRITING = Tokens(input=800, output=250), Tokens(input=450, output=150)


class CostEstimate(Struct, frozen=True):
    """For negotiations that all go to the last round. The cost is None if a price is unknown."""

    calls: int
    cost_usd: Decimal | None

    def __str__(self) -> str:
        cost = format_usd(self.cost_usd)
        about = "" if self.cost_usd is None else "about "
        return f"If every round is played: {self.calls:,} model calls, {about}{cost}."


def with_models(scenario: Scenario, buyer: str | None, suppliers: str | None = None) -> Scenario:
    """A party that is a model already keeps its other options."""
    if buyer is not None:
        spec = seated(scenario.buyer.negotiator, buyer, "--model")
        own = scenario.buyer.model_copy(update={"negotiator": spec})
        scenario = scenario.model_copy(update={"buyer": own})
    if suppliers is not None:
        sellers = [
            one.model_copy(update={"negotiator": seated_as_supplier(one.negotiator, suppliers)})
            for one in scenario.suppliers
        ]
        scenario = scenario.model_copy(update={"suppliers": tuple(sellers)})
    return scenario


def seats_of(scenario: Scenario) -> list[tuple[NegotiatorSpec, Side]]:
    sellers = ((one.negotiator, SUPPLIER) for one in scenario.suppliers)
    return [(scenario.buyer.negotiator, BUYER), *sellers]


def uses_models(scenario: Scenario) -> bool:
    return any(spec.kind == KIND for spec, _ in seats_of(scenario))


def concurrency(seats: Seats) -> int:
    """How many calls every model among them may have in flight."""
    return min((_settings(spec).concurrency for spec, _ in seats if spec.kind == KIND), default=1)


def connect(
    scenario: Scenario, max_cost_usd: Decimal | None = None, replay: Recording | None = None
) -> ModelClient:
    return connect_seats(seats_of(scenario), scenario, max_cost_usd, replay)


def connect_seats(
    seats: Seats, trade: Trade, max_cost_usd: Decimal | None, replay: Recording | None
) -> ModelClient:
    """Raises `InputError` for a missing key, address or price, before anything is spent."""
    model_client = ModelClient(max_cost_usd, replay)
    for settings, side in {(_settings(spec), side) for spec, side in seats if spec.kind == KIND}:
        if settings.picks and side is SUPPLIER:
            raise InputError(
                "Only a buyer `shortlists` or `chooses`. Remove that from the supplier."
            )
        # Code runs an auction for the buyer, so a model there has only its picks to make.
        if trade.mechanism_type.is_auction and not (settings.prompts or settings.picks):
            picks = ", or let it shop with `chooses: true`" * (side is BUYER)
            raise InputError(
                f"The bundled prompts explain haggling, and not a {trade.mechanism}. "
                f"Remove `mechanism`, or give the model `prompts` of your own{picks}."
            )
        model_client.check(settings)
    return model_client


def estimate(scenario: Scenario, runs: int = 1) -> CostEstimate:
    """Pass it what `check` returned."""
    by_price = sorted(scenario.suppliers, key=lambda one: one.listings[0].list_price_minor)
    sellers = [one.negotiator for one in by_price[: scenario.buyer.shortlist]]
    if scenario.buyer.max_suppliers > 1:
        # Each winner is usually asked once more, for its part.
        sellers += sellers[: scenario.buyer.max_suppliers]
    turns = buyers_turns(scenario, len(sellers))
    seats = [(scenario.buyer.negotiator, runs * turns, runs)]
    return estimate_seats(seats + [(spec, runs * scenario.rounds, 0) for spec in sellers])


def buyers_turns(trade: Trade, suppliers: int) -> int:
    """It has one more with each supplier than that has with it: the close."""
    return 0 if trade.mechanism_type.is_auction else (trade.rounds + 1) * suppliers


def estimate_seats(seats: Iterable[tuple[NegotiatorSpec, int, int]]) -> CostEstimate:
    """From each negotiator, its turns in all, and the purchases in which it is the buyer."""
    calls, cost_nano, priced = 0, 0, True
    for spec, turns, purchases in seats:
        if spec.kind == KIND:
            settings = _settings(spec)
            deciding = turns * (settings.freedom != "words") + purchases * len(settings.picks)
            writing = turns * (settings.writer == "model")
            calls += deciding + writing
            if (price := settings.known_price) is None:
                priced = False
            else:
                cost_nano += deciding * price.cost_nano(_DECIDING)
                cost_nano += writing * price.cost_nano(_WRITING)
    return CostEstimate(calls, to_usd(cost_nano) if priced else None)


def _settings(spec: NegotiatorSpec) -> ModelSettings:
    try:
        return read_settings(spec.options)
    except InputError as error:
        raise InputError(f"{spec.where}: {error}" if spec.where else str(error)) from error


def seated_as_supplier(spec: NegotiatorSpec, model: str) -> NegotiatorSpec:
    """A hostile supplier stays hostile."""
    return spec if spec.kind == HOSTILE else seated(spec, model, "--supplier-model")


def seated(spec: NegotiatorSpec, model: str, flag: str) -> NegotiatorSpec:
    """The model in that negotiator's place. `flag` begins any error about it."""
    if spec.kind != KIND:
        return NegotiatorSpec(kind=KIND, options={"model": model}, where=flag)
    options = spec.options | {"model": model}
    if spec.options.get("model", model) != model:
        # It was another model's price, and would make --max-cost count wrongly.
        options.pop("price", None)
    return spec.model_copy(update={"options": options})
