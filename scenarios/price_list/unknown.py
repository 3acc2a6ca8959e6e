"""Columns that are not understood, and the question to ask of one that could change a price.

A column could if its header speaks of money, quantities or validity, if its cells look like
amounts or conditions, or if it tells two offers apart. Codes, ratings, contacts and payment terms
never do. Only the rows of what is bought can raise a question.
"""

import re
from datetime import date
from functools import lru_cache

from protocol.currencies import COMMON
from scenarios.price_list.cells import is_usable
from scenarios.price_list.headings import Column
from scenarios.price_list.screening import Entry, is_nothing, possible_days
from scenarios.price_list.table import doubt
from scenarios.price_list.units import is_unit
from scenarios.problems import quoted

# Words of a title, some of them foreign, with the roles that such a column could have.
_SUSPECTS = {
    "discount|rebate|off$|promo|allowance|rabatt|remise|descuento|desconto|korting|sconto": (
        "discount_percent",
        "discount_amount",
    ),
    r"tax|dut(y|ies)|tariff(?! (no|code))|levy|mwst|ust\b|tva\b|iva\b|btw\b": (
        "tax_percent",
        "tax_amount",
    ),
    r"freight|shipping|carriage|insurance|handling|fees?\b|charge|surcharge|deposit|set ?up|"
    "tooling|markup|uplift|fracht|versand|pfand|flete": ("shipping", "surcharge"),
    "price|cost|special$|member$|preis|prix|precio|prezzo|prijs|preço": ("price",),
    "currency|exchange|währung|devise|moneda|valuta": ("currency",),
    "valid|expir|until|gültig|vigencia": ("valid_until",),
    r"lead ?time|lieferzeit|délai": ("delivery_days",),
    r"stock\b|capacity|bestand": ("stock",),
    r"min(?![a-z])|min(amount|qty|order)|moq|break|tier|mindest|staffel": (
        "min_quantity",
        "min_order",
    ),
    r"uom|units?\b|einheit|unité|unidad|eenheid": ("unit", "price_per"),
    r"pack(?!age|ing)|qty|mult|inner|outer|c(ar)?to?n\b|case\b|lot size|"
    "pieces|count$|menge|quantité|cantidad|vpe": (
        "pack_size",
        "min_quantity",
    ),
}
_PATTERNS = [(re.compile(rf"\b(?:{words})"), roles) for words, roles in _SUSPECTS.items()]
_LABELS = (
    "rating|score|rank|stars|reviews|reliability|quality|latitude|longitude|url|image|id|no|code|"
    "line|section|index|row|zip|postcode|phone|tel|fax|account|year|since|warranty"
)
_OF_THE_FIRM = re.compile(r"\b(payment|terms|preferred|favou?rite|local|certified|rohs|iso)\b")
_FIGURE = re.compile(r"([1-9]\d{0,4}(?:\.\d+)?|0\.\d+) ?(?:days?|weeks?|kg|g|lbs?|m?l|m|ft)?", re.I)
_OF_A_SIZE = ("pack_size", "min_quantity")
_YES, _NO = ("y", "yes", "true"), ("n", "no", "false")
_MEASURED = re.compile(
    r"\b(weight|wt|mass|length|width|height|depth|diameter|volume|thickness|dimensions?|"
    rf"version|tolerance|purity|abv|dosage|spec|{_LABELS})\b"
)
_KIND = re.compile(r"\b(tags?|category|group|family)\b")
_TERMS_OF_SALE = re.compile(
    r"[$€£] ?\d|\d ?[€£]|\d ?% ?(off|discount|surcharge)|"
    r"\b(moq|min(imum|\.)? (order|qty|quantity|\d)|"
    r"(per|price for) \d|price[ds]? per|^per [a-z]+$|"
    r"sold (in|per|by)|surcharge|discontinued|blocked|expired|"
    r"do not use|out of stock|non.?responsive|(plus|excl\w*\.?) (vat|tax|freight|shipping)|"
    r"(freight|shipping) extra|estimate only)",
    re.IGNORECASE,
)
_ASIDE = re.compile(
    rf"\b(notes?|comments?|remarks?|po|^order|purchase order|"
    rf"invoice|ref|reference|buyer|page|{_LABELS})\b"
)
_LONGEST_STATUS = 25
_EX_WORKS = re.compile(r"\b(exw|ex.?works|fca|fas|fob(?! dest))\b", re.IGNORECASE)


def ask_of_unknown(entry: Entry, currency: str) -> None:
    """Raises a `Question` if a column that nothing uses could change what this entry costs."""
    layout = entry.table.layout
    for column in entry.filled(""):
        if not column.title or is_nothing(cell := entry.cells[column.at].strip()[:500]):
            continue
        roles = _likely_roles(column.text, cell)
        if column.sign and not roles and not _MEASURED.search(column.text):
            roles = ("price", "shipping", "surcharge")
        if cell in COMMON and cell != currency and not layout.one("currency"):
            roles = ("currency",)
        is_unshipped = _EX_WORKS.search(cell) and not layout.one("shipping")
        if roles or is_unshipped or _TERMS_OF_SALE.search(cell):
            raise doubt(column, f"{quoted(cell)} could change the price.", *roles)


@lru_cache(maxsize=4096)
def _likely_roles(title: str, cell: str) -> tuple[str, ...]:
    if _MEASURED.search(title):
        return ()
    if roles := next((roles for words, roles in _PATTERNS if words.search(title)), ()):
        return () if cell == "1" and roles[0] in ("min_quantity", "unit", "pack_size") else roles
    if re.fullmatch(r"-?\d+[.,]\d+|-?[\d.,]+ ?%", cell):
        return ("price", "surcharge", "discount_percent")
    if cell.casefold() in _NO:
        return ()
    if is_unit(cell) and not any(map(str.isdigit, cell)) and cell[1:] and not _KIND.search(title):
        return ("unit", "price_per")
    is_status = len("false") < len(cell) < _LONGEST_STATUS and is_usable(cell) is False
    return ("status",) if is_status else ()


def ask_of_ages(entries: list[Entry], recent_days: int) -> None:
    """Raises a `Question` if dates that nothing judges say that some prices are much older."""
    table = entries[0].table
    if table.layout.all("date", "valid_until"):
        return
    for column in table.layout.all("", "valid_from"):
        if column.is_named or re.search("valid|effective|start|from", column.text):
            continue
        newest: dict[str, date] = {}
        for entry in entries:
            cell = entry.cell(column).strip()
            typed = "" if cell.isdigit() and not column.text.endswith("year") else cell
            if days := possible_days(typed, table):
                newest[entry.name] = max(*days, newest.get(entry.name, date.min))
        if newest and (max(newest.values()) - min(newest.values())).days > recent_days:
            cause = (
                f"the prices date from {min(newest.values()).year} to {max(newest.values()).year}."
            )
            raise doubt(column, cause, "date")


def ask_of_differences(entries: list[Entry], today: date) -> None:
    """Raises a `Question` if offers differ in a figure, a date or a flag that nothing reads.

    No list of headers is complete, so what an unknown column holds must decide.
    """
    table = entries[0].table
    for column in table.layout.all("", "variant") if not table.days else ():
        cells = list(dict.fromkeys(one.cell(column).strip()[:60].casefold() for one in entries))
        if len(cells) < 2 or not tells_apart(column) or _OF_THE_FIRM.search(column.text):
            continue
        figures = [float(found[1]) for found in map(_FIGURE.fullmatch, cells) if found]
        lapsed = {day < today for cell in cells for day in possible_days(cell, table)}
        roles: tuple[str, ...] = ()
        if column.role:
            matters = column.text == "condition"
        elif _MEASURED.search(column.text):
            # Like goods weigh about the same. Twice as much is another pack.
            matters, roles = bool(figures) and max(figures) >= 2 * min(figures), _OF_A_SIZE
        elif len(lapsed) > 1:
            matters, roles = True, ("valid_until", "valid_from")
        elif figures:
            matters, roles = True, ("min_quantity", "shipping", "delivery_days")
        else:
            matters = any(one in _YES for one in cells) and any(one in _NO for one in cells)
        if matters:
            shown = " and ".join(map(quoted, cells[:2]))
            raise doubt(column, f"offers differ in it, as {shown}, so may not be alike.", *roles)


def tells_apart(column: Column) -> bool:
    """Whether an unknown column could be why one supplier has two prices for one item."""
    return bool(column.title) and not _ASIDE.search(column.text)


def remarks_on_notes(notes: list[str]) -> list[str]:
    """A title or footnote is prose, which is shown to the user and not acted on."""
    found = [" ".join(one.split()) for one in notes if _TERMS_OF_SALE.search(one[:500])]
    return [f"This note is not applied to the prices: {quoted(one)}" for one in found[:5]]
