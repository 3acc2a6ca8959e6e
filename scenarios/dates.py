"""Days as people type them. A `ValueError` here says what to write instead."""

import re
from calendar import monthrange
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, timedelta
from functools import lru_cache
from typing import Literal

from scenarios.problems import quoted

DateOrder = Literal["day-first", "month-first"]

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    name[:length]: number
    for number, name in enumerate(_MONTHS.split(), start=1)
    for length in (3, 4, None)
}
_CLOCK = re.compile(r"[t ,]+\d\d?:\d\d.*")
_WEEKDAY_OR_ORDINAL = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b")
# A spreadsheet's count of days, which it shows when a cell has lost its format: 1982 to 2064.
_SERIALS, _SERIAL_ZERO = range(30_000, 60_000), date(1899, 12, 30)
_LAST_SHORT_YEAR = 68


def parse_day(typed: str) -> date:
    """One that could be read two ways, as 03/04/2027 can, is refused. So is a year cut short."""
    is_whole = re.search(r"\d{4}", typed) and not re.fullmatch(r"\d{5}|.*:.*", typed.strip())
    days = set(day_readings(typed).values()) if is_whole else set()
    if len(days) != 1:
        fault = "could be either of two days" if days else "is not a date"
        raise ValueError(f"{quoted(typed.strip())} {fault}. Write it year first, as in 2027-03-31.")
    return days.pop()


@lru_cache(maxsize=16_384)
def day_readings(typed: str) -> dict[DateOrder, date]:
    """The day that a table's cell means in each order in which it means one."""
    text = _WEEKDAY_OR_ORDINAL.sub("", _CLOCK.sub("", typed[:60].strip().casefold()))
    if re.fullmatch(r"\d{5}(\.\d+)?", text) and int(text[:5]) in _SERIALS:
        day = _SERIAL_ZERO + timedelta(int(text[:5]))
        return {"day-first": day, "month-first": day}
    parts = re.findall(r"\d+|[^-/.,\s\d]+", re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", text))
    if len(parts) != 3:
        return {}
    first, second, year = parts
    orders: dict[DateOrder, tuple[str, str]]
    if first.isdigit() and len(first) == 4:
        first, year = year, first
        orders = {"day-first": (first, second), "month-first": (first, second)}
    elif first.isdigit() and second.isdigit():
        orders = {"day-first": (first, second), "month-first": (second, first)}
    else:
        named = (first, second) if first.isdigit() else (second, first)
        orders = {"day-first": named, "month-first": named}
    readings = {}
    for order, (day_of_month, month) in orders.items():
        with suppress(ValueError, OverflowError):
            number = _MONTH_NUMBERS.get(month) or int(month)
            readings[order] = date(_year(year), number, int(day_of_month))
    return readings


def period_of(typed: str) -> tuple[date, date] | None:
    """The first and last days of a year, or of a month such as `Dec 2027` or `12/2027`."""
    parts = re.findall(r"[^\W_]+", typed[:60].casefold())
    years = [one for one in parts if re.fullmatch(r"(19|20)\d\d", one)]
    if len(years) != 1 or len(parts) > 2:
        return None
    year, months = int(years[0]), [one for one in parts if one not in years] or ["1", "12"]
    with suppress(ValueError, OverflowError):
        first, last = (_MONTH_NUMBERS.get(one) or int(one) for one in (months[0], months[-1]))
        return date(year, first, 1), date(year, last, monthrange(year, last)[1])
    return None


def shown_order(cells: Iterable[str]) -> DateOrder | None:
    """The order of day and month, if the dates that show one all show the same."""
    shown = {order for one in map(day_readings, cells) if len(one) == 1 for order in one}
    return shown.pop() if len(shown) == 1 else None


def _year(digits: str) -> int:
    if len(digits) == 2:
        return int(digits) + (2000 if int(digits) <= _LAST_SHORT_YEAR else 1900)
    return int(digits) if len(digits) == 4 else 0
