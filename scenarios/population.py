"""A market's population file: groups of buyers and of suppliers, with traits to draw."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Literal

from buyer_agent.mechanisms.posted import PostedPrice
from negotiation.pricing.registry import FIXED
from negotiation.registry import BUILT_IN
from protocol.errors import InputError
from protocol.money import MAX_QUANTITY, format_money
from scenarios import limits, values
from scenarios.consistency import cost_above_price, oversized_order, repeats, too_few_rounds
from scenarios.document import read_file
from scenarios.files import find_source
from scenarios.overrides import apply_overrides
from scenarios.problems import printable, quoted, refuse
from scenarios.reader import FileValue, Reader, dashed, many
from scenarios.schema import DEFAULT_NEGOTIATOR, Negotiator, NegotiatorSpec, Research, Trade
from scenarios.sections import FileSection, keys_of, mapping, section
from scenarios.values import root_entry, span

MAX_BUYERS = 100_000
MAX_PERIODS = 1_000_000
MAX_GROUPS = 100
MAX_CLAIM_LENGTH = 300

_USUAL_RESULTS = 10

BUNDLED = Path(__file__).parent / "bundled" / "markets"

Range = tuple[int, int]
"""The lowest and the highest value of a uniform draw. They are equal for a fixed value."""

# A market's prices are drawn in whole cents.
Prices = Annotated[Range, span(values.TOTAL)]
Amounts = Annotated[Range, span(values.AMOUNT)]
Listings = Annotated[int, values.count(1, limits.MAX_SUPPLIERS)]
Places = Annotated[int, values.count(0, limits.MAX_SUPPLIERS)]
Units = Annotated[Range, span(values.count(1, MAX_QUANTITY))]

_GROUPS = dashed("list one group or more, each beginning '- name:'.")


def _or_unlimited(reader: Reader) -> Reader:
    def read(entry: FileValue) -> object:
        typed = entry.node.value
        is_open = isinstance(typed, str) and typed.strip().lower() in ("unlimited", "none")
        return None if is_open else reader.read(entry)

    return Reader(read, reader.schema)


class BuyerGroup(FileSection):
    name: str
    count: Annotated[int, values.count(1, MAX_BUYERS)]
    quantity: Units
    demand: float = 1.0
    target_price: Prices | None = None
    reservation_price: Prices
    hard_cap: Prices | None = None
    budget: Annotated[Range | None, _or_unlimited(span(values.TOTAL))] = None
    search: Listings | None = None
    shortlist: Annotated[int, values.count(1, limits.MAX_SHORTLIST)] = 3
    caution: float = 0.5
    loyalty: float = 0.0
    must_buy: bool = False
    negotiator: Negotiator = DEFAULT_NEGOTIATOR


class Claims(FileSection):
    """What a supplier's listing says, true or not."""

    list_price: Prices | None = None
    reputation: float | None = None
    text: Annotated[str, values.text(MAX_CLAIM_LENGTH, may_be_empty=True)] = ""


class SupplierGroup(FileSection):
    name: str
    count: Annotated[int, values.count(1, limits.MAX_SUPPLIERS)]
    list_price: Prices
    cost: Prices
    stock: Annotated[Range | None, _or_unlimited(span(values.count(1, MAX_QUANTITY)))] = None
    enters: Annotated[Range, span(values.count(1, MAX_PERIODS))] = (1, 1)
    enters_at_profit: Amounts | None = None
    fixed_cost: Amounts = (0, 0)
    patience: Annotated[int, values.count(1, MAX_PERIODS)] = 3
    reneges: float = 0.0
    holds_out: bool = True
    placement: Amounts = (0, 0)
    claims: Claims = Claims()
    pricing: Negotiator = NegotiatorSpec(kind=FIXED)
    negotiator: Negotiator = DEFAULT_NEGOTIATOR


class DirectoryRules(FileSection):
    """What a buyer is shown, in which order, and at what cost."""

    ranking: Literal["random", "price", "reputation", "sales"] = "random"
    results: Listings | None = None
    shows_prices: bool = True
    search_cost_minor: int = 0
    sponsored: Places = 3
    checks_claims: bool = False
    arrival: Literal["shortlist", "reversed", "random", "cheapest", "dearest"] = "shortlist"
    rotate_results: Places = 0
    rotate_offers: Places = 0

    def results_for(self, group: BuyerGroup) -> int:
        return min(filter(None, (self.results, group.search)), default=_USUAL_RESULTS)


class Population(Trade):
    """Who trades in a market, and for how long."""

    periods: Annotated[int, values.count(1, MAX_PERIODS)] = 10
    reputation_weight: float = 0.3
    forgiveness: float = 0.2
    directory: DirectoryRules = DirectoryRules()
    research: Research = Research()
    buyers: Annotated[tuple[BuyerGroup, ...], many(section(BuyerGroup), MAX_GROUPS, split=_GROUPS)]
    suppliers: Annotated[
        tuple[SupplierGroup, ...], many(section(SupplierGroup), MAX_GROUPS, split=_GROUPS)
    ]

    @property
    def final_periods(self) -> int:
        """The last fifth, by which a market may have settled."""
        return max(round(self.periods / 5), 1)


def load_population(
    source: str | Path, overrides: Mapping[str, object] | None = None
) -> Population:
    """Read a path or a bundled name, or raise `InputError`. Overrides are as a scenario's."""
    path = find_population(source)
    root = read_file(path)
    if not isinstance(root.value, dict) or not root.key("buyers"):
        raise InputError(
            f"{root.where}: a market needs the keys 'item', 'buyers' and 'suppliers'. "
            "'higgle market --example' prints one to start from."
        )
    entry = root_entry(apply_overrides(root, overrides), path.parent)
    given = mapping(keys_of(Population), optional=["name"]).load(entry)
    population = Population(**{"name": printable(path.stem)} | given)
    refuse([*_crowding(population, entry), *_contradictions(population, entry)])
    return population


def find_population(source: str | Path) -> Path:
    return find_source(source, BUNDLED, "population")


def why_no_trade(form: Population, prices_move: bool = False) -> str | None:
    """Why no draw could bring a single deal, and the fix, if that is so."""
    sellers = [one for one in form.suppliers if one.enters[0] <= form.periods]
    buyers = [one for one in form.buyers if one.demand]
    if not sellers:
        return f"No supplier enters by period {form.periods:,}. Lower `enters`, or raise `periods`."
    if not buyers:
        return "No buyer ever wants the item. Raise `demand` above 0."
    pairs = [(b, s) for b in buyers for s in sellers if not s.stock or b.quantity[0] <= s.stock[1]]
    if not pairs:
        return (
            "Every buyer's `quantity` is over every supplier's `stock`, and an order is not split. "
            "Raise the stock, or lower the quantity."
        )
    is_posted = form.mechanism == PostedPrice.name and not prices_move
    if all(_most_minor(buyer)[0] < _least_minor(seller, is_posted)[0] for buyer, seller in pairs):
        most, buyers_key = max(_most_minor(buyer) for buyer, _ in pairs)
        least, sellers_key = min(_least_minor(seller, is_posted) for _, seller in pairs)
        return (
            f"No buyer can pay more than {format_money(most, form.currency)} a unit, and no "
            f"supplier can take less than {format_money(least, form.currency)}. "
            f"Raise `{buyers_key}`, or lower `{sellers_key}`."
        )
    return None


def _least_minor(group: SupplierGroup, is_posted: bool) -> tuple[int, str]:
    """The least that a member could take for a unit, and the key that says so."""
    is_fixed = group.pricing.kind == FIXED and group.negotiator.kind in BUILT_IN
    return (
        (group.list_price[0], "list_price") if is_posted and is_fixed else (group.cost[0], "cost")
    )


def _most_minor(group: BuyerGroup) -> tuple[int, str]:
    """The most that a member could pay for a unit, and the key that says so."""
    bounds = [(group.reservation_price[1], "reservation_price")]
    bounds += [(group.hard_cap[1], "hard_cap")] if group.hard_cap else []
    bounds += [(group.budget[1] // group.quantity[0], "budget")] if group.budget else []
    return min(bounds, key=lambda bound: bound[0])


def _crowding(population: Population, root: FileValue) -> Iterator[str]:
    for side, most in (("buyers", MAX_BUYERS), ("suppliers", limits.MAX_SUPPLIERS)):
        groups = getattr(population, side)
        if sum(group.count for group in groups) > most:
            yield f"{root.at(side).place}: over the limit of {most:,} in all. Lower the counts."
        for index, _ in repeats(group.name for group in groups):
            where, name = root.at(side, index, "name").place, quoted(groups[index].name)
            yield f"{where}: {name} is already a group. Give each its own name."


def _contradictions(population: Population, root: FileValue) -> Iterator[str]:
    yield from too_few_rounds(population, root)
    dearest = max(group.list_price[1] for group in population.suppliers)
    for index, buyers in enumerate(population.buyers):
        if buyers.target_price and buyers.target_price[1] > buyers.reservation_price[0]:
            where = root.at("buyers", index, "target_price").place
            yield f"{where}: it can be above the reservation price. Lower the target."
        price = max(dearest, buyers.reservation_price[1])
        if cause := oversized_order(price, buyers.quantity[1], 0, root.currency):
            yield f"{root.at('buyers', index, 'quantity').place}: {cause}"
    for index, suppliers in enumerate(population.suppliers):
        if cause := cost_above_price(suppliers.cost[1], suppliers.list_price[0], root.currency):
            yield f"{root.at('suppliers', index, 'cost').place}: {cause}"
