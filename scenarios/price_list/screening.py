"""Which of an item's rows are offers at all: by a supplier, with a price, usable and in date."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from typing import TypeVar

from scenarios.amounts import AmbiguousNumberError, DecimalMark, parse_text
from scenarios.dates import day_readings, period_of
from scenarios.limits import MAX_NAME_LENGTH
from scenarios.price_list.cells import NO_PRICE, is_blank, is_usable, parse_quantity, status_key
from scenarios.price_list.firms import could_be, is_estimate, tidy
from scenarios.price_list.headings import Column
from scenarios.price_list.rows import ItemRow
from scenarios.price_list.table import Question, Table, doubt
from scenarios.price_list.tabulation import REJECTED
from scenarios.problems import quoted

T = TypeVar("T")

_ZERO = re.compile(r"[^\d]{0,4}0+([.,]0*)?[^\d]{0,4}")
_ESTIMATED = re.compile(r"\s*((engineer.?s |budget(ary)? )?estimate|budgetary)( only)?\s*", re.I)
_NO_END = re.compile(r"open|ongoing|indefinite\w*|until further notice|ufn|no expiry|never", re.I)
_VALIDITY_NOTE = re.compile(
    r"(?:valid|effective|good)\b.*?\b(?:until|to|through|thru|till)\W+(.+)|"
    r"expir\w+(?: date| on)?\W+(.+)",
    re.I,
)


@dataclass(slots=True, eq=False)
class Entry:
    """What one supplier asks in one row. A row of a tabulation has an entry for each bidder."""

    table: Table
    line: int
    cells: list[str]
    name: str
    prices: list[Column]
    """The columns that have a price in this row, the likeliest first."""
    day: date | None = None
    """Of a past purchase."""
    since: date | None = None
    """The first day of a listed price."""

    @property
    def where(self) -> str:
        return self.table.where(self.line)

    def cell(self, column: Column | None) -> str:
        """Empty for no column, and for a dash or the like."""
        return "" if column is None or is_blank(cell := self.cells[column.at]) else cell

    def filled(self, *roles: str) -> list[Column]:
        """The columns of these roles that have something in them, and are not another bidder's."""
        if not (columns := self.table.layout.all(*roles)):
            return columns
        own = ("", self.prices[0].bidder if self.prices else "")
        return [one for one in columns if not is_blank(self.cells[one.at]) and one.owner in own]

    def read(self, column: Column, parse: Callable[[str, DecimalMark | None], T]) -> T:
        cell = self.cells[column.at]
        try:
            return parse(cell, self.table.mark_of(cell))
        except Question:
            raise
        except AmbiguousNumberError as error:
            fix = "Add 'decimal: point' or 'decimal: comma' under 'suppliers'."
            raise Question(f"column {quoted(column.title)}: {error} {fix}", "decimal") from error
        except ValueError as error:
            raise doubt(column, error) from error

    def leave_out(self, reason: str) -> None:
        self.table.report.left_out[reason].append(self.line)


@lru_cache(maxsize=4096)
def is_nothing(cell: str) -> bool:
    return is_blank(cell) or bool(_ZERO.fullmatch(cell.strip()))


def entries_of(table: Table, row: ItemRow, exclude: tuple[str, ...]) -> Iterator[Entry]:
    """The row's entries that have a supplier and a price."""
    for entry in _asked(table, row):
        name = entry.name
        if name and any(could_be(name, one) for one in exclude):
            entry.leave_out("of suppliers that 'exclude' names")
        elif is_estimate(name):
            entry.leave_out(f"of {quoted(name)}, which is not a supplier")
        elif row.fault:
            raise Question(row.fault)
        elif not entry.prices:
            whose = f" from {quoted(name)}" if table.layout.is_tabulation else ""
            entry.leave_out(f"with a zero or empty price{whose}")
        elif not name:
            raise Question("the row has no supplier. Fill in the name on every row.")
        elif REJECTED.search(name):
            entry.leave_out(f"of {quoted(name)}, whose bid does not stand")
        elif any(_ESTIMATED.fullmatch(entry.cell(one)) for one in entry.filled("", "status")):
            entry.leave_out("marked as an estimate")
        else:
            parse_text(name, MAX_NAME_LENGTH)
            yield entry


def _asked(table: Table, row: ItemRow) -> Iterator[Entry]:
    layout = table.layout
    prices = layout.all("price", "tier")
    if layout.is_tabulation:
        asked = [(one.bidder, [one]) for one in prices]
    else:
        cell = row.cells[column.at].strip() if (column := layout.one("name")) else ""
        asked = [(cell or layout.supplier or "", prices)]
    for name, columns in asked:
        priced = [one for one in columns if _is_price(row.cells[one.at])]
        yield Entry(table, row.line, row.cells, tidy(name), priced)


def freight_entries(entry: Entry) -> Iterator[Entry]:
    """The rows in which the entry's supplier prices its freight as if it were an item."""
    for row in entry.table.freight_rows:
        for other in _asked(entry.table, row):
            if other.prices and could_be(other.name, entry.name):
                entry.table.report.remark("A row of freight is charged once for each order.")
                yield other


@lru_cache(maxsize=4096)
def _is_price(cell: str) -> bool:
    return not is_nothing(cell) and not NO_PRICE.fullmatch(cell.strip())


def hindrance(entry: Entry, today: date, needs_stock: bool = True) -> str:
    """Why the entry cannot be bought from. A reason that is certain spares the user a question."""
    questions = []
    for check in (_status, _stock, _validity) if needs_stock else (_status, _validity):
        try:
            if reason := check(entry, today):
                return reason
        except Question as question:
            questions.append(question)
    if questions:
        raise questions[0]
    return ""


def days_of(entry: Entry, column: Column) -> set[date]:
    """The one day that the cell means, or the two that it could, or none."""
    return possible_days(entry.cells[column.at], entry.table)


def possible_days(cell: str, table: Table) -> set[date]:
    readings = day_readings(f"{cell}-01-01" if re.fullmatch(r"(19|20)\d\d", cell) else cell)
    return (
        {readings[order]}
        if (order := table.date_order) in readings and order
        else set(readings.values())
    )


def two_days(text: str) -> Question:
    return Question(
        f"{quoted(text)} could be either of two days. Add 'dates: day-first' or "
        "'dates: month-first' under 'suppliers'.",
        "dates",
    )


def _status(entry: Entry, _: date) -> str:
    table, unknown = entry.table, None
    given = {status_key(word): usable for word, usable in table.source.statuses.items()}
    for column in entry.filled("status", "withdrawn", "stock"):
        cell = entry.cells[column.at].strip()
        if column.role == "stock" and re.search(r"\d", cell) and status_key(cell) not in given:
            continue
        usable = is_usable(cell)
        if column.role == "withdrawn" and len(cell) <= len("false") and usable is not None:
            usable = not usable
        if (usable := given.get(status_key(cell), usable)) is False:
            return f"whose {quoted(column.title)} is {quoted(cell)}"
        # A past order is delivered, closed, paid and so on, and each of those was a purchase.
        if usable is None and not re.search(
            "order|purchas|invoic|deliver|receiv|^po ", _dates(table)
        ):
            unknown = Question(
                f"column {quoted(column.title)}: may a row that is {quoted(cell)} be bought from? "
                f"Add statuses: {{{quoted(cell)}: yes}}, or the same with no."
            )
    if unknown:
        raise unknown
    return ""


def _dates(table: Table) -> str:
    return " ".join("order" if one.is_named else one.text for one in table.layout.all("date"))


def lacks_stock(entry: Entry) -> bool:
    for column in entry.filled("stock"):
        cell = entry.cells[column.at].strip()
        with suppress(ValueError):
            if re.match(r"-\d", cell) or not parse_quantity(cell, ".")[0]:
                return True
    return False


def _stock(entry: Entry, _: date) -> str:
    return "with no stock" if lacks_stock(entry) else ""


def _validity(entry: Entry, today: date) -> str:
    """An order of day and month is asked for only if it decides whether the price holds."""
    for column in entry.filled("valid_until", "valid_from"):
        cell, is_end = entry.cells[column.at].strip(), column.role == "valid_until"
        if _NO_END.fullmatch(cell):
            continue
        period = period_of(cell)
        if not (days := {period[is_end]} if period else days_of(entry, column)):
            raise doubt(column, f"{quoted(cell)} is not a date, such as 2027-03-31.")
        if len(lapsed := {day < today if is_end else day > today for day in days}) > 1:
            raise two_days(cell)
        if lapsed.pop():
            return "whose price has expired" if is_end else "whose price is not yet in force"
        entry.since = entry.since if is_end else min(days)
    return ""


def expiry_note(table: Table, today: date) -> str:
    """The title or footnote that says that the whole list has expired, if one does."""
    for note in table.notes:
        if found := _VALIDITY_NOTE.search(note[:300]):
            words = (found[1] or found[2]).split()
            starts = (possible_days(" ".join(words[:n]).rstrip(".;)"), table) for n in (1, 3))
            if (days := next(filter(None, starts), None)) and max(days) < today:
                return note
    return ""
