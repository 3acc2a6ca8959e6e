"""From a request's lines to the book's items. A doubt is a finding for a person, never a guess."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from functools import cached_property
from itertools import islice

from msgspec import Struct

from protocol.money import MAX_AMOUNT_MINOR, Price
from protocol.names import name_key
from supplier_agents.quote_desk.book import EACH, Item, Quantity, exact
from supplier_agents.quote_desk.desk import DeskPolicy, spoken
from supplier_agents.quote_desk.spelling import item_key, letters, spelled

_FINDINGS_SHOWN = 50
_NAMES_SHOWN = 12
_NEAREST_SHOWN = 4
# Of 100. Below it, names share little more than a few letters.
_LEAST_LIKENESS = 60


class QuoteLine(Struct, frozen=True, omit_defaults=True):
    """A line as the customer wrote it. With no `unit`, it counts the one that the book sells."""

    item: str
    quantity: Quantity
    unit: str = ""
    part_number: str = ""

    def __str__(self) -> str:
        amount = f"{self.quantity:,} {self.unit}".rstrip()
        return f"{amount} \u00d7 {self.item or self.part_number}"


class MatchedLine(Struct, frozen=True):
    """A line in the book's own unit. `ordered` is how much of the item all the lines ask for."""

    item: Item
    quantity: Quantity
    ordered: Quantity

    @property
    def list_price_minor(self) -> Price:
        return self.item.price_for(self.ordered)

    @property
    def is_short(self) -> bool:
        return self.item.stock is not None and self.item.stock < self.ordered


class Match(Struct, frozen=True):
    """With `findings`, there are no lines. `details` are spelt as the book spells them."""

    lines: tuple[MatchedLine, ...] = ()
    details: dict[str, str] = {}
    findings: tuple[str, ...] = ()


class _Doubt(Exception):
    """Why a line cannot be priced as it stands."""


def match(desk: DeskPolicy, lines: Sequence[QuoteLine], details: Mapping[str, str]) -> Match:
    known, findings = dict(details), []
    for name, typed in details.items():
        if choices := desk.choices_of(name):
            known[name] = spelled(typed, choices) or ""
            if not known[name]:
                unknown = f"There are no {desk.words.price}s for the {spoken(name)} {typed!r}."
                findings.append(f"{unknown} Choose from {_listed(choices)}.")
    if findings:
        return Match(findings=tuple(findings))
    found: list[tuple[Item, Quantity]] = []
    findings = list(islice(_Shelf(desk, known).fill(lines, found), _FINDINGS_SHOWN + 1))
    if len(findings) > _FINDINGS_SHOWN:
        findings[-1] = "There are more. Mend these first."
    if findings:
        return Match(findings=tuple(findings))
    return _totalled(found, known)


def _totalled(found: Sequence[tuple[Item, Quantity]], details: dict[str, str]) -> Match:
    """Lines of one item count together towards its minimum, its tiers and its stock."""
    ordered: dict[int, Quantity] = defaultdict(int)
    for item, quantity in found:
        ordered[id(item)] += quantity
    lines = [MatchedLine(item, n, exact(Decimal(ordered[id(item)]))) for item, n in found]
    findings = [
        f"Line {number}: the least order of {one.item.label} is "
        f"{_amount(one.item.min_quantity, one.item)}, and this is {one.ordered:,}."
        for number, one in enumerate(lines, 1)
        if one.ordered < one.item.min_quantity
    ]
    if sum(one.quantity * one.list_price_minor for one in lines) > MAX_AMOUNT_MINOR:
        findings.append("The order comes to more than any quote may. Check the quantities.")
    return Match(findings=tuple(findings)) if findings else Match(tuple(lines), details)


class _Shelf:
    """The items that are for a request with these details, by each of their names."""

    def __init__(self, desk: DeskPolicy, details: Mapping[str, str]) -> None:
        self._most = desk.guardrails.max_quantity
        wanted = {name: letters(value) for name, value in details.items()}
        self._items = [
            item
            for item in desk.book
            if all(wanted.get(name) == letters(value) for name, value in item.details.items())
        ]
        priced_by = [spoken(name) for name in details if desk.choices_of(name)]
        self._book = "the price book" + (f" for this {' and '.join(priced_by)}" * bool(priced_by))
        self._by_key: dict[str, list[Item]] = defaultdict(list)
        for item in self._items:
            for key in set(map(item_key, item.names)):
                self._by_key[key].append(item)

    def fill(self, lines: Sequence[QuoteLine], found: list[tuple[Item, Quantity]]) -> Iterator[str]:
        """Add each line to `found`, or yield why not. It is lazy, since a suggestion is slow."""
        for number, line in enumerate(lines, 1):
            try:
                item = self._item(line)
                found.append((item, self._quantity(line, item)))
            except _Doubt as doubt:
                yield f"Line {number}: {doubt}"

    def _item(self, line: QuoteLine) -> Item:
        typed = line.part_number or line.item
        if not (items := self._called(typed)):
            raise _Doubt(f"{typed!r} is not in {self._book}. {self._nearest(line.item or typed)}")
        # Beside a part number, a customer's own description need not be one of the book's.
        if line.part_number and (named := self._called(line.item)):
            if not (both := [one for one in items if one in named]):
                raise _Doubt(f"{typed!r} is {items[0].label}, and not {line.item!r}. Keep one.")
            items = both
        items = [one for one in items if not one.unavailable] or items
        if line.unit:
            same = [one for one in items if (one.unit or EACH) == line.unit]
            items = same or [one for one in items if _holds(one, line.unit)] or items
        # A price for these very details takes the place of the same item's general one.
        special = {(one.label, one.packing) for one in items if one.details}
        items = [one for one in items if one.details or (one.label, one.packing) not in special]
        if len(items) > 1:
            rivals = _listed([_with_packing(one) for one in items], "; ")
            raise _Doubt(f"{typed!r} could be any of: {rivals}. Give its part number or its unit.")
        if items[0].unavailable:
            raise _Doubt(f"{items[0].label} cannot be quoted: {items[0].unavailable}")
        return items[0]

    def _called(self, typed: str) -> list[Item]:
        """Where two names differ only in their punctuation, the one typed is the one meant."""
        items = self._by_key.get(item_key(typed), []) if typed else []
        if len(items) < 2:
            return items
        return [one for one in items if name_key(typed) in map(name_key, one.names)] or items

    def _quantity(self, line: QuoteLine, item: Item) -> Quantity:
        quantity = line.quantity
        if not 0 < quantity <= self._most:
            plausible = f"above 0 and up to {self._most:,}"
            raise _Doubt(f"{quantity:,} is not a plausible quantity, {plausible}.")
        size: Quantity = 1
        if line.unit and line.unit != (item.unit or EACH):
            if not _holds(item, line.unit):
                sold = f"{item.label} is sold by the {item.packing or 'piece'}"
                raise _Doubt(f"{sold}, and the book does not say how many make a {line.unit!r}.")
            size = item.pack_size
        if quantity % (step := item.multiple * size):
            below = quantity // step * step
            nearest = " or ".join(f"{exact(Decimal(n)):,}" for n in (below, below + step) if n)
            steps = _amount(exact(Decimal(step)), item) if size == 1 else f"{step:,} {line.unit}"
            raise _Doubt(
                f"{item.label} is sold in multiples of {steps}. "
                f"Ask for {nearest}, and not {quantity:,}."
            )
        return exact(Decimal(quantity) / size)

    @cached_property
    def _labels(self) -> dict[str, str]:
        return {name: one.label for one in self._items if not one.unavailable for name in one.names}

    def _nearest(self, typed: str) -> str:
        from rapidfuzz import fuzz, process, utils

        labels = self._labels
        if len(every := list(dict.fromkeys(labels.values()))) <= _NEAREST_SHOWN:
            return f"Choose from {'; '.join(every)}." if every else ""
        alike = process.extract(
            typed,
            list(labels),
            scorer=fuzz.WRatio,
            processor=utils.default_process,
            limit=_NAMES_SHOWN,
            score_cutoff=_LEAST_LIKENESS,
        )
        if nearest := list(dict.fromkeys(labels[name] for name, _, _ in alike)):
            return f"The nearest: {'; '.join(nearest[:_NEAREST_SHOWN])}."
        return "Nothing there is like it."


def _holds(item: Item, unit: str) -> bool:
    return item.is_pack and item.pack_unit == unit


def _with_packing(item: Item) -> str:
    return f"{item.label}, by the {item.packing}" if item.packing else item.label


def _amount(quantity: Quantity, item: Item) -> str:
    return f"{quantity:,} ({item.packing})" if item.packing else f"{quantity:,}"


def _listed(names: Sequence[str], between: str = ", ") -> str:
    return between.join([*names[:_NAMES_SHOWN], *["..."] * (len(names) > _NAMES_SHOWN)])
