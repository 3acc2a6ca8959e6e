"""A market's population file: groups of buyers and of suppliers, with traits to draw."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated

from protocol.errors import InputError
from protocol.money import MAX_QUANTITY
from scenarios import limits, values
from scenarios.consistency import cost_above_price, oversized_order, repeats, too_few_rounds
from scenarios.document import read_file
from scenarios.files import find_source
from scenarios.overrides import apply_overrides
from scenarios.problems import printable, quoted, refuse
from scenarios.reader import FileValue, dashed, many
from scenarios.schema import DEFAULT_NEGOTIATOR, Negotiator, Research, Trade
from scenarios.sections import FileSection, keys_of, mapping, section
from scenarios.values import root_entry, span

MAX_BUYERS = 100_000
MAX_PERIODS = 1_000
MAX_GROUPS = 100

_BUNDLED = Path(__file__).parent / "bundled" / "markets"

Range = tuple[int, int]
"""The lowest and the highest value of a uniform draw. They are equal for a fixed value."""

# A market's prices are drawn in whole cents.
Prices = Annotated[Range, span(values.TOTAL)]
Units = Annotated[Range, span(values.count(1, MAX_QUANTITY))]

_GROUPS = dashed("list one group or more, each beginning '- name:'.")


class BuyerGroup(FileSection):
    name: str
    count: Annotated[int, values.count(1, MAX_BUYERS)]
    quantity: Units
    demand: float = 1.0
    target_price: Prices | None = None
    reservation_price: Prices
    hard_cap: Prices | None = None
    budget: Prices | None = None
    search: Annotated[int, values.count(1, limits.MAX_SUPPLIERS)] = 10
    shortlist: Annotated[int, values.count(1, limits.MAX_SHORTLIST)] = 3
    negotiator: Negotiator = DEFAULT_NEGOTIATOR


class SupplierGroup(FileSection):
    name: str
    count: Annotated[int, values.count(1, limits.MAX_SUPPLIERS)]
    list_price: Prices
    cost: Prices
    stock: Units | None = None
    enters: Annotated[Range, span(values.count(1, MAX_PERIODS))] = (1, 1)
    reneges: float = 0.0
    negotiator: Negotiator = DEFAULT_NEGOTIATOR


class Population(Trade):
    """Who trades in a market, and for how long."""

    periods: Annotated[int, values.count(1, MAX_PERIODS)] = 10
    reputation_weight: float = 0.3
    research: Research = Research()
    buyers: Annotated[tuple[BuyerGroup, ...], many(section(BuyerGroup), MAX_GROUPS, split=_GROUPS)]
    suppliers: Annotated[
        tuple[SupplierGroup, ...], many(section(SupplierGroup), MAX_GROUPS, split=_GROUPS)
    ]


def load_population(
    source: str | Path, overrides: Mapping[str, object] | None = None
) -> Population:
    """Read a path or a bundled name, or raise `InputError`. Overrides are as a scenario's."""
    path = find_source(source, _BUNDLED, "population")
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


def example_path() -> Path:
    return _BUNDLED / "denim.yaml"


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
