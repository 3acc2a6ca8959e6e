"""From a request's lines to the book's items. A doubt is a finding for a person, never a guess."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import islice

from msgspec import Struct

from protocol.money import MAX_AMOUNT_MINOR, Price, format_money
from protocol.names import name_key
from supplier_agents.quote_desk.book import Item
from supplier_agents.quote_desk.desk import DeskPolicy, spoken
from supplier_agents.quote_desk.spelling import item_key, letters, spelled
from supplier_agents.quote_desk.units import QUANTITY_PLACES, Quantity, Unit, as_quantity

_FINDINGS_SHOWN = 50
_NAMES_SHOWN = 12
_NEAREST_SHOWN = 4
# Of 100. Below it, names share little more than a few letters.
_LEAST_LIKENESS = 60


class QuoteLine(Struct, frozen=True, omit_defaults=True):
    """A line as the customer wrote it. With no `unit`, it counts the one that the book sells."""

    item: str
    quantity: Quantity
    unit: Unit | None = None
    part_number: str = ""

    @property
    def unit_written(self) -> str:
        return self.unit.written if self.unit else ""

    def __str__(self) -> str:
        amount = f"{self.quantity:,} {self.unit_written}".rstrip()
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


def goods_at_list(lines: Sequence[MatchedLine]) -> Price:
    return sum(line.quantity * line.list_price_minor for line in lines)


class Match(Struct, frozen=True):
    """With `findings`, there are no lines. `details` are spelt as the book spells them."""

    lines: tuple[MatchedLine, ...] = ()
    details: dict[str, str] = {}
    findings: tuple[str, ...] = ()


class _Doubt(Exception):
    """Why a line cannot be priced as it stands."""


def match(desk: DeskPolicy, lines: Sequence[QuoteLine], details: Mapping[str, str]) -> Match:
    known, unpriced = dict(details), []
    for name, typed in details.items():
        if choices := desk.choices_of(name):
            known[name] = spelled(typed, choices) or ""
            if not known[name]:
                unknown = f"There are no {desk.words.price}s for the {spoken(name)} {typed!r}."
                unpriced.append(f"{unknown} Choose from {_listed(choices)}.")
    if unpriced:
        return Match(findings=tuple(unpriced))
    shelf, found, doubts = _Shelf(desk, known), [], []
    for number, line in enumerate(lines, 1):
        try:
            item = shelf.item_for(line)
            found.append((item, _quantity(line, item, desk.guardrails.max_quantity)))
        except _Doubt as doubt:
            doubts.append(f"Line {number}: {doubt}")
        # A suggestion searches the whole book, so not every line of a long request gets one.
        if len(doubts) == _FINDINGS_SHOWN and number < len(lines):
            doubts.append("Later lines were not checked. Mend these first.")
            break
    matched = _totalled(found)
    findings = tuple(doubts or islice(_beyond_limits(matched, desk.currency), _FINDINGS_SHOWN))
    return Match(findings=findings) if findings else Match(matched, known)


def _quantity(line: QuoteLine, item: Item, most: int) -> Quantity:
    """In the item's own unit. A finding counts in the line's."""
    if not 0 < line.quantity <= most:
        raise _Doubt(f"{line.quantity:,} is not a plausible quantity, above 0 and up to {most:,}.")
    sold = f"{item.label} is sold by the {item.packing or 'piece'}"
    if (size := item.unit.holds(line.unit) if line.unit else Fraction(1)) is None:
        raise _Doubt(f"{sold}, and the book cannot count that in {line.unit_written!r}.")
    asked, finest = Fraction(line.quantity), Fraction(1, 10**QUANTITY_PLACES)
    step = size * (Fraction(item.multiple) or (finest if item.unit.is_divisible else 1))
    if not asked % step:
        return as_quantity(asked / size)
    if as_quantity(step) != step:
        raise _Doubt(f"{sold}, and this is no exact number of those. Give it in that unit.")
    below = asked // step * step
    nearest = " or ".join(f"{as_quantity(one):,}" for one in (below, below + step) if one)
    steps = f", in multiples of {item.multiple:,}" if item.multiple else ""
    wanted = f"{nearest} {line.unit_written}".rstrip()
    raise _Doubt(f"{sold}{steps}. Ask for {wanted}, and not {line.quantity:,}.")


def _totalled(found: Sequence[tuple[Item, Quantity]]) -> tuple[MatchedLine, ...]:
    """Lines of one item count together towards its limits, its tiers and its stock."""
    ordered: dict[int, Quantity] = defaultdict(int)
    for item, quantity in found:
        ordered[id(item)] += quantity
    return tuple(MatchedLine(item, n, as_quantity(ordered[id(item)])) for item, n in found)


def _beyond_limits(lines: Sequence[MatchedLine], currency: str) -> Iterator[str]:
    if (goods := goods_at_list(lines)) > MAX_AMOUNT_MINOR:
        yield "The order comes to more than any quote may. Check the quantities."
    if goods < (least := max(line.item.min_order_minor for line in lines)):
        yield f"The least order is {format_money(least, currency)} at list, and this is less."
    for number, line in enumerate(lines, 1):
        item, ordered = line.item, line.ordered
        counted = f"{f' by the {item.packing}' * bool(item.packing)}, and this is {ordered:,}."
        if ordered < item.min_quantity:
            yield f"Line {number}: the minimum of {item.label} is {item.min_quantity:,}{counted}"
        if 0 < item.max_quantity < ordered:
            yield f"Line {number}: {item.label} is priced up to {item.max_quantity:,}{counted}"


class _Shelf:
    """The items that are for a request with these details, by each of their names."""

    def __init__(self, desk: DeskPolicy, details: Mapping[str, str]) -> None:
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

    def item_for(self, line: QuoteLine) -> Item:
        typed = line.part_number or line.item
        if not (items := self._called(typed)):
            raise _Doubt(f"{typed!r} is not in {self._book}. {self._nearest(line.item or typed)}")
        # Beside a part number, a customer's own description need not be one of the book's.
        if line.part_number and (named := self._called(line.item)):
            if not (both := [one for one in items if one in named]):
                raise _Doubt(f"{typed!r} is {items[0].label}, and not {line.item!r}. Keep one.")
            items = both
        if unit := line.unit:
            same = [one for one in items if one.unit.holds(unit) == 1]
            items = same or [one for one in items if one.unit.holds(unit)] or items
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


def _with_packing(item: Item) -> str:
    return f"{item.label}, by the {item.packing}" if item.packing else item.label


def _listed(names: Sequence[str], between: str = ", ") -> str:
    return between.join([*names[:_NAMES_SHOWN], *["..."] * (len(names) > _NAMES_SHOWN)])
