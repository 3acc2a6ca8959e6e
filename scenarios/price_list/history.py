"""A purchase history: which of its purchases are recent enough to go by."""

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

from scenarios.price_list.screening import Entry, days_of, possible_days, two_days
from scenarios.price_list.table import Table
from scenarios.problems import quoted

_OF_A_SHIPMENT = re.compile("freight|shipping|carriage|insurance|handling|inco ?term")


class Period(NamedTuple):
    first: date
    last: date

    def __str__(self) -> str:
        return f"{self.first} to {self.last}"


def period_to(last: date, days: int) -> Period:
    return Period(date.fromordinal(max(last.toordinal() - days, 1)), last)


def newest_day(tables: Iterable[Table], today: date) -> date:
    """A date that is still to come is a slip or a plan, and must not make all the others old."""
    days = (
        min(next(filter(None, (possible_days(cell, table) for cell in cells)), {date.max}))
        for table in tables
        for cells in table.days
    )
    return max((day for day in days if day <= today), default=today)


def is_dated(entry: Entry) -> bool:
    """Gives the entry its day, from the first of the date columns that has one."""
    for column in entry.table.layout.all("date"):
        if len(days := days_of(entry, column)) > 1:
            raise two_days(entry.cells[column.at])
        if days:
            entry.day = days.pop()
            return True
    return False


def recent(entries: list[Entry], period: Period, item: str) -> list[Entry]:
    """One item's entries, without purchases from outside the period.

    An item that nobody has sold in it, and nobody lists, goes by the period before it was last
    bought.
    """
    past = [one.day for one in entries if one.day and one.day <= period.last]
    own = period
    if past and max(past) < period.first and all(one.day for one in entries):
        own = period_to(max(past), (period.last - period.first).days)
        entries[0].table.report.remark(
            f"{item} was last bought on {own.last}, so its prices are old: they are from {own}."
        )
    kept = []
    for entry in entries:
        if entry.day and entry.day > period.last:
            entry.leave_out(f"dated after {period.last}")
        elif entry.day and entry.day < own.first:
            entry.leave_out(f"dated before {period.first}")
        else:
            kept.append(entry)
    return kept


def set_aside_shipments(table: Table) -> None:
    """What it cost to ship and insure past orders of other sizes says little about this one.

    Freight stays if the user names it, or if it is a flat charge: the same each time.
    """
    layout = table.layout
    name, dates = layout.one("name"), layout.all("date")
    if not (dates and layout.all("quantity", "total")):
        return
    orders = defaultdict(list)
    for place, rows in table.rows.items():
        for row in rows:
            orders[place, row.cells[name.at] if name else ""].append(row.cells)
    repeats = [own for own in orders.values() if len(own) > 1]
    if not repeats and all(one.text == "date" and not one.is_named for one in dates):
        return  # These may as well be quotes, each with its day.
    for column in layout.all("shipping", ""):
        is_flat = repeats and all(len({cells[column.at] for cells in own}) == 1 for own in repeats)
        if _OF_A_SHIPMENT.search(column.text) and not column.is_named:
            is_amount = column.role and all(
                re.search(r"^\W*\d", own[0][column.at]) for own in repeats
            )
            if is_flat and is_amount:
                continue
            layout.set_aside(column, "it is about a past shipment")
            if column.role:
                title = quoted(column.title)
                table.report.remark(
                    f"{title} varies with each past shipment, so prices are compared without "
                    f"freight. To charge the latest, add columns: {{shipping: {title}}}."
                )
