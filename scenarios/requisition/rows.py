"""The rows of a requisition: which of them are lines to buy, and the line that each gives."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import chain
from typing import TypeVar

from protocol.money import MAX_QUANTITY, Price, scaled
from protocol.names import name_key
from scenarios import limits
from scenarios.amounts import (
    AmbiguousNumberError,
    DecimalMark,
    check_currency,
    parse_count,
    parse_price,
    parse_text,
)
from scenarios.consistency import oversized_order
from scenarios.price_list.units import parse_unit, split_per
from scenarios.problems import counted, quoted
from scenarios.requisition.columns import LIMITS, Layout
from scenarios.requisition.source import Requisition
from scenarios.schema import BuyerLine
from scenarios.tables.sheet import NumericCell, Row, decimal_mark

_T = TypeVar("_T")

_WANTED = "approved, open, new, released, active, to order, to buy, not ordered, yes, y, true"
_UNWANTED = (
    "cancelled, canceled, rejected, denied, declined, deleted, void, closed, ordered, purchased, "
    "received, delivered, fulfilled, no, n, false"
)
_IS_WANTED = dict.fromkeys(_WANTED.split(", "), True) | dict.fromkeys(_UNWANTED.split(", "), False)
_BLANK = re.compile(r"\W*|#?n/?a|tb[cd]", re.IGNORECASE)
_COUNT_AND_UNIT = re.compile(r"(?:x ?)?(.*?\d) ?(?:x|([^\W\d_]{2,20})\.?)?", re.IGNORECASE)
_SCALES = ("thousand", "hundred", "million", "lakh", "dozen", "doz", "gross")
_SUM = r"(?:(?:grand|order|estimated|est\.?) )?(?:sub[ -]?)?totals?(?: (?:cost|price|amount))?"
_SUM_LABEL = re.compile(rf"{_SUM}\W*(?:\(.*)?", re.IGNORECASE)
_CHARGE = re.compile(r"(?:sales )?(?:tax|vat|gst|shipping|freight)(?: (?:cost|charge)s?)?", re.I)
_CHARGE_LABEL = re.compile(r"(?:.*total|(?:sales )?(?:tax|vat|gst|shipping|freight))\b", re.I)


class SkippedRows:
    """The rows that are left out, by the reason for it."""

    def __init__(self) -> None:
        self.lines: defaultdict[str, list[int]] = defaultdict(list)

    def notices(self) -> Iterator[str]:
        for reason, lines in self.lines.items():
            listed = ", ".join(map(str, lines[:10])) + ", ..." * (len(lines) > 10)
            yield f"Skipped {counted(len(lines), 'row')} {reason}: {listed}."


def is_sum(cells: Sequence[str]) -> bool:
    """Whether the first words in the row call it a total, as "Colgate Total" does not."""
    label = next((cell for cell in cells if re.search(r"[^\W\d]{2}", cell)), "")
    return bool(_SUM_LABEL.fullmatch(label[: limits.MAX_NAME_LENGTH]))


def has_figure(cell: str) -> bool:
    return re.search(r"\d", cell) is not None


def is_unwanted(status: str) -> bool:
    return _IS_WANTED.get(name_key(status)) is False


class LineReader:
    """Reads the rows under one layout. A `ValueError` says what is wrong with a row."""

    def __init__(
        self, layout: Layout, rows: Sequence[Row], source: Requisition, currency: str
    ) -> None:
        self._layout, self._currency = layout, currency
        numeric = [layout.fields[key] for key in ("quantity", *LIMITS) if key in layout.fields]
        typed = (cells[at] for _, cells in rows for at in (*numeric, *layout.totals))
        self._mark = source.decimal or decimal_mark(typed)
        self._units = 0

    def reason_to_skip(self, cells: list[str]) -> str | None:
        item, quantity = self._item(cells), self._cell(cells, "quantity")
        has_price = any(re.search("[1-9]", self._cell(cells, key)) for key in LIMITS)
        if not item:
            # A total of the quantities need not be labelled.
            is_total = not has_price and re.sub(r"\D", "", quantity) == str(self._units)
            is_line = re.search("[1-9]", quantity) and (has_price or quantity.isdigit())
            return None if is_line and not is_total else "of totals or notes"
        if _CHARGE.fullmatch(item) and quantity == "1":
            return "of freight or tax, which the limits must allow for"
        if not has_figure(quantity):
            is_label = _CHARGE_LABEL.match(item) or (":" in item and not has_price)
            return "of totals or notes" if is_label or sum(map(bool, cells)) == 1 else None
        return "with a quantity of zero" if re.fullmatch(r"0+(?:[.,]0+)?", quantity) else None

    def line(self, where: str, cells: list[str]) -> BuyerLine:
        header = self._layout.header
        if not header.table.sheet and any(cells[len(header.cells) :]):
            raise ValueError(
                "the row has more cells than the header. Put quotes around a value that holds "
                "the separator, such as 1,250.00."
            )
        if not (item := parse_text(self._item(cells), limits.MAX_ITEM_LENGTH)):
            raise ValueError("the row has no item. Fill it in on every row.")
        self._check_status(cells)
        check_currency(code := self._cell(cells, "currency"), self._currency, code)
        quantity, unit = self._quantity(cells)
        self._units += quantity
        self._check_priced_unit(cells, unit)
        reservation, cap = self._limits(cells)
        if cause := oversized_order(reservation, quantity, 0, self._currency):
            raise ValueError(cause)
        self._check_totals(cells, quantity, (reservation, cap))
        return BuyerLine(
            item=item,
            quantity=quantity,
            reservation_price_minor=reservation,
            hard_cap_minor=cap,
            unit=unit,
            part_number=self._cell(cells, "part_number")[: limits.MAX_NAME_LENGTH],
            where=where,
        )

    def _cell(self, cells: list[str], key: str) -> str:
        return cells[self._layout.fields[key]] if key in self._layout.fields else ""

    def _item(self, cells: list[str]) -> str:
        return " ".join(filter(None, (cells[at] for at in self._layout.items)))

    def _check_status(self, cells: list[str]) -> None:
        at = self._layout.fields.get("status")
        if at is not None and not _IS_WANTED.get(name_key(cells[at])):
            title = self._layout.title(at)
            raise ValueError(
                f"column {title}: {quoted(cells[at])} does not say whether to buy this. "
                f"Write Approved or Cancelled, or add ignore: [{title}] under 'lines'."
            )

    def _quantity(self, cells: list[str]) -> tuple[int, str]:
        """The count and its unit, which may stand beside it, as in `12 boxes`."""
        at, unit = self._layout.fields["quantity"], self._cell(cells, "unit")
        unit, count = parse_text(unit, limits.MAX_NAME_LENGTH), cells[at]
        if not count:
            raise ValueError("the row has no quantity. Give one, or 0 to leave the row out.")
        found = _COUNT_AND_UNIT.fullmatch(count[: limits.MAX_NUMBER_LENGTH + 1])
        if found and not isinstance(count, NumericCell):
            beside = found[2] or unit
            if beside.lower() not in _SCALES and name_key(beside).startswith(name_key(unit)):
                count, unit = found[1], unit or beside
        return self._number(
            at, count, lambda text, mark: parse_count(text, 1, MAX_QUANTITY, mark)
        ), unit

    def _check_priced_unit(self, cells: list[str], unit: str) -> None:
        """A limit such as `8.40/box` must be for what the quantity counts."""
        for cell in (self._cell(cells, key) for key in LIMITS):
            if (per := split_per(cell)[1]) and parse_unit(per) != parse_unit(unit or "each"):
                raise ValueError(
                    f"{quoted(cell)} may not be for one of what the quantity counts. Give the "
                    "price of one, and its unit in a column headed Unit."
                )

    def _limits(self, cells: list[str]) -> tuple[Price, Price]:
        fields, margin = self._layout.fields, self._layout.margin
        reservation, cap = (self._price(cells, fields[k]) if k in fields else 0 for k in LIMITS)
        if margin is not None:
            ratio = 1 + Fraction(margin)
            reservation, cap = (
                reservation or scaled(cap, 1 / ratio),
                cap or scaled(reservation, ratio),
            )
        if not (reservation and cap):
            missing = "hard cap" if reservation else "reservation price"
            raise ValueError(f"the row has no {missing}. Give it one above zero.")
        return reservation, cap

    def _price(self, cells: list[str], at: int) -> Price:
        if _BLANK.fullmatch(cells[at]):
            return 0
        return self._number(
            at, cells[at], lambda text, mark: parse_price(split_per(text)[0], self._currency, mark)
        )

    def _check_totals(self, cells: list[str], quantity: int, prices: Sequence[Price]) -> None:
        """One that does not add up shows a price by the pack, or a budget for the line."""
        layout = self._layout
        for at in layout.totals:
            total = Decimal(self._price(cells, at))
            # A total may be of a price that has more decimals than it shows.
            slack = max(total / 100, Decimal(1))
            known = chain(prices, (self._price(cells, one) for one in layout.estimates))
            if total and all(abs(price * quantity - total) > slack for price in known):
                raise ValueError(
                    f"column {layout.title(at)}: {quoted(cells[at])} is not the quantity times "
                    "either limit. Give prices for one unit, or if they are, add "
                    f"ignore: [{layout.title(at)}] under 'lines'."
                )

    def _number(self, at: int, cell: str, parse: Callable[[str, DecimalMark | None], _T]) -> _T:
        try:
            return parse(cell, "." if isinstance(cell, NumericCell) else self._mark)
        except ValueError as error:
            is_ambiguous = isinstance(error, AmbiguousNumberError)
            fix = " Add 'decimal: point' or 'decimal: comma' under 'lines'." * is_ambiguous
            raise ValueError(f"column {self._layout.title(at)}: {error}{fix}") from error
