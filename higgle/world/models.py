"""Seat models in a scenario, say what a job should cost, and connect it to their back ends."""

from decimal import Decimal

from msgspec import Struct

from negotiation.llm.call import Tokens
from negotiation.llm.client import ModelClient
from negotiation.llm.recording import Recording
from negotiation.llm.settings import KIND, ModelSettings, read_settings
from negotiation.llm.token_prices import format_usd, to_usd
from protocol.errors import InputError
from scenarios.schema import NegotiatorSpec, Scenario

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
    """A party that is a model already keeps its other options. A hostile supplier stays hostile."""
    if buyer is not None:
        spec = _seated(scenario.buyer.negotiator, buyer, "--model")
        seated = scenario.buyer.model_copy(update={"negotiator": spec})
        scenario = scenario.model_copy(update={"buyer": seated})
    if suppliers is not None:
        sellers = [
            one.model_copy(
                update={"negotiator": _seated(one.negotiator, suppliers, "--supplier-model")}
            )
            if one.negotiator.kind != HOSTILE
            else one
            for one in scenario.suppliers
        ]
        scenario = scenario.model_copy(update={"suppliers": tuple(sellers)})
    return scenario


def uses_models(scenario: Scenario) -> bool:
    return bool(_models(scenario))


def concurrency(scenario: Scenario) -> int:
    """How many calls every model in it may have in flight."""
    return min((_settings(spec).concurrency for spec in _models(scenario)), default=1)


def connect(
    scenario: Scenario, max_cost_usd: Decimal | None = None, replay: Recording | None = None
) -> ModelClient:
    """Raises `InputError` for a missing key, address or price, before anything is spent."""
    model_client = ModelClient(max_cost_usd, replay)
    for settings in set(map(_settings, _models(scenario))):
        if scenario.mechanism_type.is_auction and settings.prompts is None:
            raise InputError(
                f"The bundled prompts explain haggling, and not a {scenario.mechanism}. "
                "Remove `mechanism`, or give the model `prompts` of your own."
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
    # The buyer has one more turn than a supplier: the close.
    seats = [(scenario.buyer.negotiator, (scenario.rounds + 1) * len(sellers))]
    seats += [(spec, scenario.rounds) for spec in sellers]
    calls, cost_nano, priced = 0, 0, True
    for spec, turns in seats:
        if spec.kind == KIND:
            settings = _settings(spec)
            turn = [_DECIDING] * (settings.freedom != "words")
            turn += [_WRITING] * (settings.writer == "model")
            calls += runs * turns * len(turn)
            if (price := settings.known_price) is None:
                priced = False
            else:
                cost_nano += runs * turns * sum(map(price.cost_nano, turn))
    return CostEstimate(calls, to_usd(cost_nano) if priced else None)


def _models(scenario: Scenario) -> list[NegotiatorSpec]:
    specs = (scenario.buyer.negotiator, *(one.negotiator for one in scenario.suppliers))
    return [spec for spec in specs if spec.kind == KIND]


def _settings(spec: NegotiatorSpec) -> ModelSettings:
    try:
        return read_settings(spec.options)
    except InputError as error:
        raise InputError(f"{spec.where}: {error}" if spec.where else str(error)) from error


def _seated(spec: NegotiatorSpec, model: str, flag: str) -> NegotiatorSpec:
    if spec.kind != KIND:
        return NegotiatorSpec(kind=KIND, options={"model": model}, where=flag)
    options = spec.options | {"model": model}
    if spec.options.get("model", model) != model:
        # It was another model's price, and would make --max-cost count wrongly.
        options.pop("price", None)
    return spec.model_copy(update={"options": options})
