"""Finding a price list's header, below any title, and which column holds what."""

import re
from dataclasses import dataclass
from itertools import islice

from protocol.errors import InputError
from protocol.names import name_key
from scenarios.amounts import check_currency, names_currency
from scenarios.document import key_form
from scenarios.limits import MAX_HEADER_ROW, MAX_NAME_LENGTH
from scenarios.price_list.sheet import Sheet
from scenarios.price_list.source import Columns
from scenarios.problems import quoted, refuse, suggest

_USUAL_HEADERS = {
    "name": "supplier, supplier name, vendor, vendor name, seller, company, company name",
    "item": "item, item name, item description, product, product name, product description",
    "price": "price, unit price, list price, pack price, price each, price per unit",
    "cost": "cost, unit cost, cost price, cost per unit",
    "stock": "stock, in stock, units in stock, on hand",
    "shipping": "shipping, shipping cost, shipping fee",
    "delivery_days": "delivery days, lead time days",
    "currency": "currency, currency code",
}
# These count only where no header above does: beside Vendor, a Name is not the vendor's.
_LAST_RESORTS = {"name": "name", "item": "description"}
_REQUIRED = ("name", "price")
# Whoever writes `columns` has chosen the optional ones too, and gets no others.
_ALWAYS_SOUGHT = (*_REQUIRED, "item", "currency")


@dataclass(frozen=True)
class Header:
    """A row that may be the header, with the columns that could hold each field."""

    table: Sheet
    line: int
    cells: list[str]
    candidates: dict[str, list[int]]

    @property
    def is_complete(self) -> bool:
        return all(self.candidates[field] for field in _REQUIRED)

    @property
    def likeness(self) -> tuple[int, int]:
        return sum(map(bool, self.candidates.values())), sum(map(bool, self.cells))


def find_header(table: Sheet, columns: Columns | None) -> Header | None:
    """The first row to name a supplier and a price, else the likeliest. Rows to it are used up."""
    filled = ((line, cells) for line, cells in table.rows if any(map(str.strip, cells)))
    likeliest = None
    for line, cells in islice(filled, MAX_HEADER_ROW):
        titles = [" ".join(cell.split()) for cell in cells]
        header = Header(table, line, titles, _candidates(titles, columns))
        if header.is_complete:
            return header
        if likeliest is None or header.likeness > likeliest.likeness:
            likeliest = header
    return likeliest


def assign_columns(header: Header, columns: Columns | None, currency: str) -> dict[str, int]:
    """The position of each field that the list has. A doubt is an error, never a guess."""
    where = header.table.where(header.line)
    faults = [_fault(header, field, columns) for field in header.candidates]
    refuse([f"{where}: {fault}" for fault in faults if fault])
    positions = {field: found[0] for field, found in header.candidates.items() if found}
    for position in (positions[key] for key in ("price", "cost", "shipping") if key in positions):
        title = header.cells[position]
        try:
            for sign in filter(names_currency, _words(title)):
                check_currency(sign, currency, title)
        except ValueError as error:
            raise InputError(f"{where}: the column {error}") from error
    return positions


def _fault(header: Header, field: str, columns: Columns | None) -> str:
    found = header.candidates[field]
    titles = [title for title in header.cells if title]
    if len(found) > 1:
        rivals = [header.cells[position] for position in found]
        fix = f"Choose one, as in columns: {{{field}: {quoted(rivals[0])}}}."
        if len(set(map(name_key, rivals))) == 1:
            fix = "Rename all but one."
        return f"the {field} could be in {' or '.join(map(quoted, rivals[:5]))}. {fix}"
    if found:
        return ""
    if named := getattr(columns, field, None):
        return f"there is no column {quoted(named)}. {suggest(named, titles)}"
    # An unrecognised column might be the item, and then all items' prices would run together.
    has_unknown = sum(map(len, header.candidates.values())) < len(titles)
    if field in _REQUIRED or (field == "item" and columns is None and has_unknown):
        return (
            f"no column is clearly the {'supplier name' if field == 'name' else field}. Name it, "
            f"as in columns: {{{field}: HEADER}}. {suggest('', titles)}"
        )
    return ""


def _candidates(titles: list[str], columns: Columns | None) -> dict[str, list[int]]:
    words = [_words(title) for title in titles]
    bare = [[word for word in own if not names_currency(word)] for own in words]
    named = columns.model_dump(exclude_none=True) if columns else {}
    candidates = {
        field: [at for at, title in enumerate(titles) if name_key(title) == name_key(wanted)]
        or _matching(words, [wanted])
        or _matching(bare, [wanted])
        for field, wanted in named.items()
    }
    for position in (position for found in candidates.values() for position in found):
        bare[position] = []
    for field in _ALWAYS_SOUGHT if columns else _USUAL_HEADERS:
        if field not in named:
            usual = _matching(bare, _USUAL_HEADERS[field].split(", "))
            candidates[field] = usual or _matching(bare, _LAST_RESORTS.get(field, "").split())
    return candidates


def _matching(titles: list[list[str]], wanted: list[str]) -> list[int]:
    spellings = {"".join(_words(title)) for title in wanted} - {""}
    return [position for position, words in enumerate(titles) if "".join(words) in spellings]


def _words(title: str) -> list[str]:
    """A header's words and signs, without letter case or punctuation."""
    return re.findall(r"[a-z]{1,2}\$|[^\W_]+|[^\w.,:*/()\[\]]", key_form(title[:MAX_NAME_LENGTH]))
