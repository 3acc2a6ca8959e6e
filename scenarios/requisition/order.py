"""From a requisition to the buyer's lines, and to what it says of the order as a whole."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from protocol.errors import InputError
from protocol.options import MAX_LINES
from scenarios import limits
from scenarios.amounts import check_currency, names_currency, parse_text
from scenarios.dates import parse_day
from scenarios.problems import printable, quoted, refuse
from scenarios.requisition.columns import LIMITS, Layout, lay_out, vocabulary
from scenarios.requisition.rows import LineReader, SkippedRows, is_sum, is_unwanted
from scenarios.requisition.source import Requisition
from scenarios.schema import BuyerLine
from scenarios.tables.header import Header
from scenarios.tables.opening import open_table
from scenarios.tables.sheet import Row

# The buyer's keys that a requisition can give, each with its name in a message.
_DETAILS = {"need_by": "need-by date", "po_number": "PO number", "destination": "destination"}
_NO_VALUE = re.compile(r"[\W_]*|#?n/?a|tb[acd]|asap|none", re.IGNORECASE)
_SPEAKS_OF_MONEY = re.compile(r"\b(?:currency|prices?|amounts?|costs?|figures|values)\b", re.I)


@dataclass(frozen=True)
class Order:
    """`details` has the buyer's keys that the file gives and the scenario does not."""

    lines: tuple[BuyerLine, ...]
    details: dict[str, Any]
    notices: list[str]


def read_requisition(source: Requisition, currency: str, buyer: Mapping[str, Any]) -> Order:
    """`buyer` has what the scenario itself says, which goes before the file."""
    header = open_table(source.file, source.sheet, vocabulary(source))
    if not vocabulary(source).is_header(header):
        vocabulary(source).positions(header)
    skipped = SkippedRows()
    rows, counted = _gather(header, source, skipped)
    layout = lay_out(header, counted, source)
    reader = LineReader(layout, counted, source, currency)
    lines, kept, notes, problems = [], [], list(header.above), []
    for number, cells in rows:
        where = header.table.where(number)
        if reason := reader.reason_to_skip(cells):
            skipped.lines[reason].append(number)
            notes.append((number, cells))
            continue
        try:
            lines.append(reader.line(where, cells))
            kept.append((number, cells))
        except ValueError as error:
            problems.append(f"{where}: {error}")
    refuse([*_other_currencies(layout, notes, currency), *problems])
    if not lines:
        raise InputError(f"{header.where}: there is no line to buy below this header.")
    _check_per_unit(layout, source, lines)
    details, remarks = _details(layout, kept, _labelled(notes, source), buyer)
    notices = [*_readings(layout, source), *skipped.notices(), *remarks]
    return Order(
        tuple(lines), details, [f"{printable(source.file.name)}: {one}" for one in notices]
    )


def _gather(
    header: Header, source: Requisition, skipped: SkippedRows
) -> tuple[list[Row], list[Row]]:
    """The rows that may be lines, and those of them with a quantity. It stops at one too many."""
    rows, counted, found = [], [], header.candidates
    statuses = found["status"][:1]
    for number, typed in header.table.rows:
        cells = [one if one == one.strip() else one.strip() for one in typed]
        cells += [""] * (len(header.cells) - len(cells))
        if not any(cells) or all(cells[at] == header.cells[at] for at in found["quantity"]):
            continue  # Empty, or the header again at the top of another page.
        if is_sum(cells):
            skipped.lines["of totals or notes"].append(number)
        elif any(is_unwanted(cells[at]) for at in statuses):
            skipped.lines[f"marked {quoted(cells[statuses[0]])}"].append(number)
        else:
            rows.append((number, cells))
            if any(re.search("[1-9]", cells[at]) for at in found["quantity"]):
                counted.append((number, cells))
        # One more may be a total with no label. The exact count is checked with the buyer's.
        if len(counted) > MAX_LINES + 1 or len(rows) > 10 * MAX_LINES:
            raise InputError(
                f"{header.table.where(number)}: over the limit of {MAX_LINES:,} lines. "
                "Split the requisition into several purchases."
            )
    if hidden := header.table.hidden.lines:
        skipped.lines["hidden in the sheet"] = hidden
    return rows, counted


def _other_currencies(layout: Layout, notes: Sequence[Row], currency: str) -> Iterator[str]:
    """In a price's header, or in a title or a note such as "All prices in EUR"."""
    header = layout.header
    prices = (layout.fields[key] for key in LIMITS if key in layout.fields)
    texts = [(header.line, header.cells[at]) for at in prices]
    for number, cells in notes:
        if _SPEAKS_OF_MONEY.search(text := " ".join(filter(None, cells))):
            texts.append((number, text))
    for number, text in texts:
        words = re.findall(r"[A-Z]{1,2}\$|[^\W\d_]+|\S", text[: limits.MAX_ITEM_LENGTH])
        # In a note, a code counts only in capitals.
        is_note = number != header.line
        signs = [one for one in words if names_currency(one) and not (is_note and one.islower())]
        faults = list(filter(None, (_currency_fault(sign, currency, text) for sign in signs)))
        # A note that names ours too, as one that gives a rate does, is no sign of a fault.
        if faults and not (is_note and len(faults) < len(signs)):
            yield f"{header.table.where(number)}: {faults[0]}"


def _currency_fault(sign: str, currency: str, text: str) -> str:
    try:
        check_currency(sign, currency, text)
    except ValueError as error:
        return str(error)
    return ""


def _check_per_unit(layout: Layout, source: Requisition, lines: Sequence[BuyerLine]) -> None:
    """A cap that came from a line's total would be many times too high."""
    is_settled = source.columns.reservation_price or layout.totals or layout.margin is None
    if layout.may_be_line_totals and not is_settled and any(one.quantity > 1 for one in lines):
        title = layout.title(layout.fields["reservation_price"])
        raise InputError(
            f"{layout.header.where}: {title} could be for one unit or for the whole line. If it "
            f"is for one, add columns: {{reservation_price: {title}}} under 'lines'."
        )


def _readings(layout: Layout, source: Requisition) -> Iterator[str]:
    if layout.has_estimates and not source.columns.reservation_price:
        yield f"{layout.title(layout.fields['reservation_price'])} is the reservation price."
    if source.cap_margin is None and layout.margin is not None:
        yield (
            "Its one limit is both the reservation price and the hard cap, freight included. "
            "To set them apart, add 'cap_margin: 5%' under 'lines'."
        )
    if unused := [layout.title(at) for at in layout.unused if layout.header.cells[at]]:
        items = " and ".join(map(layout.title, layout.items))
        yield f"The item is in {items}. Not read: {', '.join(unused[:20])}."


def _labelled(notes: Sequence[Row], source: Requisition) -> dict[str, list[tuple[int, str]]]:
    """What a form gives above or below its table, as in "Need by: 2027-03-01", with its row."""
    found: dict[str, list[tuple[int, str]]] = {key: [] for key in _DETAILS}
    for number, cells in notes:
        parts = [part.strip() for cell in cells for part in cell.split(":", 1) if part.strip()]
        is_label = [f"{part}:" in "".join(cells) for part in parts]
        for key, positions in vocabulary(source).candidates(parts[:-1]).items():
            if key in found:
                found[key] += [(number, parts[at + 1]) for at in positions if not is_label[at + 1]]
    return found


def _details(
    layout: Layout,
    rows: Sequence[Row],
    labelled: Mapping[str, list[tuple[int, str]]],
    buyer: Mapping[str, Any],
) -> tuple[dict[str, Any], list[str]]:
    """The buyer's keys that the file gives, and notices of what it could not all have."""
    details, notices = {}, []
    for key, noun in _DETAILS.items():
        at = layout.fields.get(key)
        cells = [*labelled[key], *((n, row[at]) for n, row in rows if at is not None)]
        typed = {text: n for n, text in reversed(cells) if not _NO_VALUE.fullmatch(text)}
        if key in buyer:
            if typed.keys() - {str(buyer[key])}:
                notices.append(f"The scenario's {noun}, {buyer[key]}, replaces the file's.")
        elif values := _values(layout.header, key, typed):
            details[key] = min(values)
            if len(values) > 1:
                notices.append(f"The {noun}s differ. All is needed by the earliest, {min(values)}.")
    return details, notices


def _values(header: Header, key: str, typed: Mapping[str, int]) -> set[date] | set[str]:
    """The different values of one detail. Only dates may be several, since one is the earliest."""
    values: set[Any] = set()
    for text, number in sorted(typed.items(), key=lambda pair: pair[1]):
        try:
            values.add(
                parse_day(text) if key == "need_by" else parse_text(text, limits.MAX_NAME_LENGTH)
            )
            if key != "need_by" and len(values) > 1:
                raise ValueError(
                    f"a purchase has one {_DETAILS[key]}, and {quoted(text)} is a second. Split "
                    f"the file, or give the one to use as '{key}' under 'buyer'."
                )
        except ValueError as error:
            raise InputError(f"{header.table.where(number)}: {error}") from error
    return values
