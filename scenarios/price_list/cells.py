"""What suppliers write in a cell where a number, or a yes or no, was expected."""

import re
from datetime import date
from fractions import Fraction
from functools import lru_cache
from math import ceil

from protocol.currencies import SYMBOLS
from scenarios.amounts import DecimalMark, parse_number
from scenarios.dates import day_readings
from scenarios.limits import MAX_DELIVERY_DAYS
from scenarios.problems import quoted

# The accounting format shows zero as a dash, beside the currency's sign.
_BLANK = re.compile(rf"[\s{SYMBOLS}]*[-_\u2013\u2014]*[\s{SYMBOLS}]*|#?n/?\.?a\.?|null|none", re.I)
NO_PRICE = re.compile(
    r"no (bid|quote|price|offer)|n/?[bq]|not? (provided|quoted|offered|available|bid|stocked)|"
    r"p\.?o\.?[ar]\.?|tb[acd]|call( .*)?|(price )?(up)?on (request|application)|quote|rfq|"
    r"discontinued|out of stock|sold out|declined",
    re.I,
)
NO_CHARGE = re.compile(r"free( \w+)?|incl?\.?|.*\bincluded\b.*|prepaid|no charge|nil|no|foc", re.I)
_USABLE = re.compile(
    r"y|yes|true|1|x|ok|a|active|approved|preferred|available|current|valid|live|new|enabled|open|"
    r"qualified|(in|low|limited) stock|instock|stock(ed)?|low|limited|good|high|production|"
    r"released|responsive|awarded|accepted|published|standard|normal|contracted|certified|nrnd"
)
_UNUSABLE = re.compile(
    r"n|no|false|0|.*\b(blocked|suspended|debarred|barred|banned|blacklisted|discontinued|"
    r"obsolete|inactive|expired|withdrawn|cancell?ed|void(ed)?|rejected|disqualified|disabled|"
    r"deleted|delisted|terminated|unavailable|unapproved|returned|refunded|superseded|eol|"
    r"end of life|on hold|do not use|non responsive|out of stock|no stock|sold out|"
    r"back ?order(ed)?|not (approved|available|active|in stock|stocked))\b.*|hold|out|oos"
)
_QUANTITY = re.compile(
    r"(?:[>≥=~ ]*|min\.? )(\d[\d.,' ]*)(k\b)?\+? ?([^\W\d][\w .]*?)?? ?(?:in stock|available|min)?"
)
_SPAN = re.compile(r"(?:[<~a-z. ]*)(?:\d+ ?(?:-|\u2013|to) ?)?(\d[\d.,]*) ?([a-z. ]*)")
_DAYS_IN: dict[str, int | Fraction] = {"": 1, "d": 1, "w": 7, "m": 30, "h": Fraction(1, 24)}
_SOON = {"same day": 0, "immediate": 0, "next day": 1, "overnight": 1}


@lru_cache(maxsize=4096)
def is_blank(cell: str) -> bool:
    return not cell or bool(_BLANK.fullmatch(cell.strip()[:60]))


@lru_cache(maxsize=4096)
def status_key(cell: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", cell[:200].casefold()))


@lru_cache(maxsize=4096)
def is_usable(cell: str) -> bool | None:
    """Whether a status allows a purchase, if it is a known one."""
    key = status_key(cell)
    return False if _UNUSABLE.fullmatch(key) else True if _USABLE.fullmatch(key) else None


@lru_cache(maxsize=4096)
def parse_quantity(cell: str, mark: DecimalMark | None) -> tuple[Fraction, str]:
    """The number in `12`, `100+`, `2k` or `5 boxes`, and any unit after it."""
    if not (found := _QUANTITY.fullmatch(" ".join(cell[:100].casefold().split()))):
        raise ValueError(f"{quoted(cell)} is not a quantity.")
    number = parse_number(found[1].strip(), "a quantity", count_mark(cell, mark))
    return Fraction(number) * (1000 if found[2] else 1), found[3] or ""


def count_mark(cell: str, mark: DecimalMark | None) -> DecimalMark | None:
    """In a list that shows no decimal mark, a count of 1,000 is a thousand."""
    return mark or ("." if "," in cell else None)


@lru_cache(maxsize=4096)
def parse_lead_time(title: str, today: date, cell: str, mark: DecimalMark | None) -> int | None:
    """Calendar days, and of a range the longest. The title gives the unit if the cell does not."""
    text = " ".join(cell.casefold().split())
    if len(days := set(day_readings(text).values())) == 1 and not text.isdigit():
        return max((days.pop() - today).days, 0)
    if text in _SOON or re.fullmatch("(in |ex.|from )?stock", text):
        return _SOON.get(text)
    found = _SPAN.fullmatch(text)
    unit = (found[2].strip() if found else "") or " ".join(
        re.findall("working|business|weeks", title)
    )
    working, period = re.subn(r"(working|business|work) ?|^[wb](?=d$)", "", unit)[::-1]
    period = period.removeprefix("calendar ")
    if not found or not re.fullmatch(
        r"(d|days?|w|wks?|weeks?|months?|h|hrs?|hours?)?\.?( aro)?", period
    ):
        raise ValueError(f"{quoted(cell)} is not a time, such as 5, 3-5 days or 2 weeks.")
    length = Fraction(parse_number(found[1], "a number", mark)) * _DAYS_IN.get(period[:1], 1)
    if working and period[:1] in ("", "d"):
        length *= Fraction(7, 5)
    if length > MAX_DELIVERY_DAYS:
        raise ValueError(f"{quoted(cell)} is over the limit of {MAX_DELIVERY_DAYS:,} days.")
    return ceil(length)
