"""A market's population file: groups of buyers and of suppliers, with traits to draw."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PlainValidator, TypeAdapter, ValidationInfo

from protocol.errors import InputError
from protocol.money import MAX_QUANTITY
from protocol.names import name_key
from scenarios import limits, schema, values
from scenarios.consistency import cost_above_price, oversized_order
from scenarios.document import Node, key_form, read_document
from scenarios.files import decode, read_bytes
from scenarios.form import Mechanism, Negotiator, ResearchForm
from scenarios.form_base import Form
from scenarios.overrides import apply_override
from scenarios.problems import printable, quoted, refuse
from scenarios.references import negotiator_spec
from scenarios.schema import NegotiatorSpec
from scenarios.validation import locate, validate_as
from scenarios.values import Currency, Item, Name, Price, Share, count

MAX_BUYERS = 100_000
MAX_PERIODS = 1_000
MAX_GROUPS = 100

_BUNDLED = Path(__file__).parent / "bundled" / "markets"

Range = tuple[int, int]
"""The lowest and the highest value of a uniform draw. They are equal for a fixed value."""


def _drawn(one: Any) -> PlainValidator:
    """A single value of the type `one`, or `{uniform: [LOW, HIGH]}` of two."""
    adapter = TypeAdapter(one)

    def read(typed: Any, info: ValidationInfo) -> Range:
        ends = [typed, typed]
        if isinstance(typed, dict) and list(map(key_form, typed)) == ["uniform"]:
            (ends,) = typed.values()
        elif isinstance(typed, dict | list):
            ends = []
        if not isinstance(ends, list) or len(ends) != 2:
            raise ValueError("give a single value, or a range as in {uniform: [76, 92]}.")
        low, high = (adapter.validate_python(end, context=info.context) for end in ends)
        if low > high:
            raise ValueError("the range runs backwards. Put the lower value first.")
        return low, high

    return PlainValidator(read)


def _groups(typed: Any) -> Any:
    if not isinstance(typed, list) or not typed:
        raise ValueError("list one group or more, each beginning '- name:'.")
    return typed


Prices = Annotated[Range, _drawn(Price)]
Units = Annotated[Range, _drawn(Annotated[int, count(1, MAX_QUANTITY)])]
Periods = Annotated[Range, _drawn(Annotated[int, count(1, MAX_PERIODS)])]


class BuyerGroup(Form):
    name: Name
    count: Annotated[int, values.count(1, MAX_BUYERS)]
    quantity: Units
    demand: Share = 1.0
    target_price: Prices | None = None
    reservation_price: Prices
    hard_cap: Prices | None = None
    budget: Prices | None = None
    search: Annotated[int, values.count(1, limits.MAX_SUPPLIERS)] = 10
    shortlist: Annotated[int, values.count(1, limits.MAX_SHORTLIST)] = schema.DEFAULT_SHORTLIST
    negotiator: Negotiator | None = None


class SupplierGroup(Form):
    name: Name
    count: Annotated[int, values.count(1, limits.MAX_SUPPLIERS)]
    list_price: Prices
    cost: Prices
    stock: Units | None = None
    enters: Periods = (1, 1)
    reneges: Share = 0.0
    negotiator: Negotiator | None = None


class PopulationForm(Form):
    name: Name | None = None
    currency: Currency = "USD"
    item: Item
    periods: Annotated[int, count(1, MAX_PERIODS)] = 10
    rounds: Annotated[int, count(1, limits.MAX_ROUNDS)] = schema.DEFAULT_ROUNDS
    mechanism: Mechanism = "haggle"
    reputation_weight: Share = 0.3
    research: ResearchForm = Field(default_factory=ResearchForm)
    buyers: Annotated[list[BuyerGroup], Field(max_length=MAX_GROUPS), BeforeValidator(_groups)]
    suppliers: Annotated[
        list[SupplierGroup], Field(max_length=MAX_GROUPS), BeforeValidator(_groups)
    ]


@dataclass(frozen=True)
class Population:
    """A checked file, with each group's negotiator in the order of the groups."""

    name: str
    form: PopulationForm
    buyer_negotiators: tuple[NegotiatorSpec, ...]
    supplier_negotiators: tuple[NegotiatorSpec, ...]


def load_population(
    source: str | Path, overrides: Mapping[str, object] | None = None
) -> Population:
    """Read a path or a bundled name, or raise `InputError`. Overrides are as a scenario's."""
    path = _find(source)
    label = printable(str(path))
    text = decode(read_bytes(path, limits.MAX_YAML_BYTES))
    root = read_document(text, lambda line: f"{label}:{line}")
    if not isinstance(root.value, dict) or not root.key("buyers"):
        raise InputError(
            f"{root.where}: a market needs the keys 'item', 'buyers' and 'suppliers'. "
            "'higgle market --example' prints one to start from."
        )
    for key_path, value in (overrides or {}).items():
        root = apply_override(root, key_path, value)
    form = validate_as(PopulationForm, root)
    refuse([*_crowding(form, root), *_contradictions(form, root)])

    def specs(side: str, default: str) -> tuple[NegotiatorSpec, ...]:
        return tuple(
            negotiator_spec(group.negotiator, root.at(side, index), path.parent, default)
            for index, group in enumerate(getattr(form, side))
        )

    return Population(
        form.name or printable(path.stem),
        form,
        specs("buyers", schema.DEFAULT_BUYER_NEGOTIATOR),
        specs("suppliers", schema.DEFAULT_SUPPLIER_NEGOTIATOR),
    )


def example_path() -> Path:
    return _BUNDLED / "denim.yaml"


def _find(source: str | Path) -> Path:
    # Unlike pathlib's, these functions answer for any string, however long or odd.
    path = os.path.expanduser(source)  # noqa: PTH111
    if os.path.isfile(path):  # noqa: PTH113
        return Path(path)
    if path == example_path().stem:
        return example_path()
    raise InputError(
        f"{printable(path)}: there is no such file. "
        f"Give a population file, or the bundled name {example_path().stem}."
    )


def _crowding(form: PopulationForm, root: Node) -> Iterator[str]:
    for side, most in (("buyers", MAX_BUYERS), ("suppliers", limits.MAX_SUPPLIERS)):
        groups, names = getattr(form, side), set()
        if sum(group.count for group in groups) > most:
            yield f"{locate(root, side)}: over the limit of {most:,} in all. Lower the counts."
        for index, group in enumerate(groups):
            if name_key(group.name) in names:
                where = locate(root, side, index, "name")
                yield f"{where}: {quoted(group.name)} is already a group. Give each its own name."
            names.add(name_key(group.name))


def _contradictions(form: PopulationForm, root: Node) -> Iterator[str]:
    if form.mechanism != "haggle" and form.rounds < 2:
        yield f"{locate(root, 'rounds')}: an auction needs two rounds or more."
    dearest = max(group.list_price[1] for group in form.suppliers)
    for index, buyers in enumerate(form.buyers):
        if buyers.target_price and buyers.target_price[1] > buyers.reservation_price[0]:
            where = locate(root, "buyers", index, "target_price")
            yield f"{where}: it can be above the reservation price. Lower the target."
        price = max(dearest, buyers.reservation_price[1])
        if cause := oversized_order(price, buyers.quantity[1], 0, form.currency):
            yield f"{locate(root, 'buyers', index, 'quantity')}: {cause}"
    for index, suppliers in enumerate(form.suppliers):
        if cause := cost_above_price(suppliers.cost[1], suppliers.list_price[0], form.currency):
            yield f"{locate(root, 'suppliers', index, 'cost')}: {cause}"
