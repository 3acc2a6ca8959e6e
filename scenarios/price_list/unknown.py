"""Columns that are not understood, and the question to ask of one that could change a price."""

import re

from scenarios.amounts import names_currency
from scenarios.price_list.cells import is_usable
from scenarios.price_list.screening import Entry, is_nothing
from scenarios.price_list.table import doubt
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
    "price|cost|preis|prix|precio|prezzo|prijs|preço": ("price",),
    "currency|exchange|währung|devise|moneda|valuta": ("currency",),
    "valid|expir|until|gültig|vigencia": ("valid_until",),
    r"lead ?time|lieferzeit|délai": ("delivery_days",),
    r"stock\b|bestand": ("stock",),
    r"min(?![a-z])|min(amount|qty|order)|moq|break|tier|mindest|staffel": (
        "min_quantity",
        "min_order",
    ),
    r"uom|units?\b|einheit|unité|unidad|eenheid": ("unit", "price_per"),
    r"pack(?!age|ing)|qty|multiple|menge|quantité|cantidad|vpe": ("pack_size", "min_quantity"),
}
_PATTERNS = [(re.compile(rf"\b(?:{words})"), roles) for words, roles in _SUSPECTS.items()]
_MEASURED = re.compile(
    r"\b(weight|wt|mass|length|width|height|depth|diameter|volume|thickness|dimensions?|rating|"
    r"score|version|latitude|longitude|url|image|tolerance|purity|abv|dosage|id|no|code|line|section|spec)\b"
)
_TERMS_OF_SALE = re.compile(
    r"[$€£] ?\d|\d ?[€£]|\d ?% ?(off|discount|surcharge)|"
    r"\b(moq|min(imum|\.)? (order|qty|quantity|\d)|"
    r"(per|price for) \d|price[ds]? per|sold (in|per|by)|surcharge|discontinued|blocked|expired|"
    r"do not use|out of stock|non.?responsive|(plus|excl\w*\.?) (vat|tax|freight|shipping)|"
    r"(freight|shipping) extra|estimate only)",
    re.IGNORECASE,
)
_EX_WORKS = re.compile(r"\b(exw|ex.?works|fca|fas|fob(?! dest))\b", re.IGNORECASE)


def ask_of_unknown(entry: Entry) -> None:
    """Raises a `Question` if a column that nothing uses could change what this entry costs."""
    layout = entry.table.layout
    for column in entry.filled(""):
        cell = entry.cells[column.at].strip()
        if is_nothing(cell) or (not column.title and not _TERMS_OF_SALE.search(cell)):
            continue
        is_measured = _MEASURED.search(column.text)
        roles = next((roles for words, roles in _PATTERNS if words.search(column.text)), ())
        if is_measured or (cell == "1" and {"min_quantity", "unit"} & set(roles)):
            roles = ()
        elif not roles and re.fullmatch(r"-?\d+[.,]\d+|-?[\d.,]+ ?%", cell):
            roles = ("price", "surcharge", "discount_percent")
        elif (
            not roles
            and re.fullmatch("[A-Z]{3}", cell)
            and cell in ("EUR", "GBP", "CAD", "AUD", "CHF", "JPY", "CNY", "INR")
        ):
            roles = () if layout.one("currency") or not names_currency(cell) else ("currency",)
        elif (
            not roles
            and len(cell) > len("false")
            and len(cell.split()) < 4
            and is_usable(cell) is False
        ):
            roles = ("status",)
        is_unshipped = _EX_WORKS.search(cell) and not layout.one("shipping")
        if column.title and (roles or _TERMS_OF_SALE.search(cell) or is_unshipped):
            raise doubt(column, f"{quoted(cell)} could change the price.", *roles)


def remarks_on_notes(notes: list[str]) -> list[str]:
    """A title or footnote is prose, which is shown to the user and not acted on."""
    found = [" ".join(one.split()) for one in notes if _TERMS_OF_SALE.search(one[:500])]
    return [f"This note is not applied to the prices: {quoted(one)}" for one in found[:5]]
