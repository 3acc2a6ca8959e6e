"""Bid tabulations, in which each bidder has columns of its own."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from scenarios.dates import day_readings
from scenarios.price_list.firms import could_be, firm_key, is_estimate
from scenarios.price_list.headings import Column
from scenarios.tables.sheet import Row

_PLACEHOLDER = re.compile(r"(apparent )?(\w+ )?(low )?(bid|bidder|vendor|rank)\W*(no\W*)?\d*", re.I)
_BESIDE_NAME = re.compile(
    r"(.+?)[ :(-]+(?:unit )?(price|bid|quote|cost|rate|total|amount)\W*", re.I
)
_NOT_A_FIRM = re.compile(
    r"\b(old|new|last|previous|prior|sale|special|promo|member|bulk|tier|level|total|extended|"
    r"small|medium|large|weight|length|width|height|depth|year|page|line|id|no|rating|discount|"
    r"margin|tax|freight|shipping|fee|qty|difference|variance|saving|savings|percent|rank|\d+)\b"
)
REJECTED = re.compile(r"non.?responsi|disqualif|withdr[ae]w|rejected|irregular bid", re.I)


def name_from_above(columns: list[Column], above: Sequence[Row]) -> None:
    """Give each of several like columns of prices the name that stands over it."""
    priced = [one for one in columns if one.role in ("price", "cost")]
    for text, repeats in Counter(one.text for one in priced).most_common(1):
        alike = [one for one in priced if one.text == text]
        beside = [one.role for one in columns[alike[0].at + 1 :][:1]]
        if repeats == 1 and beside != ["total"]:
            return
        width = alike[1].at - alike[0].at if repeats > 1 else 1
        shifts = sorted(range(1 - width, width), key=lambda shift: (abs(shift), shift))
        rows = [
            [_label(cells, one.at + by) for one in alike] for by in shifts for _, cells in above
        ]
        if labels := max(filter(any, rows), key=_likeness, default=None):
            for column, label in zip(alike, labels, strict=True):
                column.role, column.bidder = "price", label
                column.unused = "" if label else "no bidder is named above it"
            _share_out(columns, alike, width)


def _share_out(columns: list[Column], prices: list[Column], width: int) -> None:
    """Give each bidder the further columns of its block, such as its own freight or lead time."""
    by_text = defaultdict(list)
    for column in columns:
        if column.title and column.role != "price":
            by_text[column.text].append(column)
    for alike in by_text.values():
        if len(alike) == len(prices) > 1:
            owners = list(zip(alike, prices, strict=True))
        else:
            owners = [(one, p) for one in alike for p in prices if 0 < one.at - p.at < width]
        for column, price in owners:
            column.owner = price.bidder or "nobody"


def name_from_titles(columns: list[Column], sample: Sequence[Row]) -> None:
    """Take columns of prices headed `Alder`, or `Alder unit price`, for bidders' if two are."""
    found = {}
    for column in columns:
        beside = _BESIDE_NAME.fullmatch(column.title)
        label = beside[1] if beside else column.title
        if column.role or not label:
            continue
        if beside and re.search(r"(total|amount|ext\w*)( price| cost)?\W*$", column.title, re.I):
            column.role = "total"
        elif is_estimate(label) or not _NOT_A_FIRM.search(label.casefold()):
            cells = [cells[column.at] for _, cells in sample if column.at < len(cells)]
            if any(re.fullmatch(r"\W{0,3}[A-Z]{0,3} ?\d[\d,. ]*\W{0,3}", c) for c in cells):
                found[column.at] = re.sub(r" *\((\W|[A-Z]{3})\)$", "", label)
    if len(found) > 1:
        for at, label in found.items():
            columns[at].role, columns[at].bidder = "price", label


def is_surely_a_name(label: str) -> bool:
    return bool(firm_key(label)[1]) or is_estimate(label)


def footnotes(rows: Iterable[Row], bidders: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each bidder whose row in a summary has the mark of a footnote that rejects a bid."""
    filled = [cells for _, row in rows if (cells := [one.strip() for one in row if one.strip()])]
    notes = [cells[0] for cells in filled if cells[0][0] in "*^†" and REJECTED.search(cells[0])]
    for bidder in bidders if notes else ():
        cells = [cell for row in filled if could_be(row[0], bidder) for cell in row]
        yield from ((bidder, note) for note in notes if any(c.endswith(note[0]) for c in cells))


def _label(cells: list[str], at: int) -> str:
    text = cells[at] if 0 < at < len(cells) else ""
    return text if re.search(r"[^\W\d_]", text) and not day_readings(text) else ""


def _likeness(labels: list[str]) -> tuple[int, int]:
    """How much a row looks like the bidders' names, and not like their ranks or addresses."""
    names = {one for one in labels if one and not _PLACEHOLDER.fullmatch(one)}
    return len(names), sum(map(is_surely_a_name, names))
