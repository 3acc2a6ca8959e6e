"""Which column of a price list holds what."""

from protocol.errors import InputError
from scenarios.amounts import check_currency, names_currency
from scenarios.price_list.source import Columns
from scenarios.problems import suggest
from scenarios.tables.header import Header, Vocabulary, words

_USUAL_HEADERS = {
    "name": "supplier, supplier name, vendor, vendor name, seller, company, company name; name",
    "item": "item, item name, item description, product, product name, product description; "
    "description",
    "price": "price, unit price, list price, pack price, price each, price per unit",
    "cost": "cost, unit cost, cost price, cost per unit",
    "stock": "stock, in stock, units in stock, on hand",
    "shipping": "shipping, shipping cost, shipping fee",
    "delivery_days": "delivery days, lead time days",
    "currency": "currency, currency code",
}


def vocabulary(columns: Columns | None) -> Vocabulary:
    sought = ("name", "price", "item", "currency") if columns else _USUAL_HEADERS
    named = columns.model_dump(exclude_none=True) if columns else {}
    return Vocabulary({key: _USUAL_HEADERS[key] for key in sought}, ("name", "price"), named)


def assign_columns(header: Header, columns: Columns | None, currency: str) -> dict[str, int]:
    """The position of each field that the list has."""
    positions = vocabulary(columns).positions(header)
    titles = [title for title in header.cells if title]
    # An unrecognised column might be the item, and then all items' prices would run together.
    if "item" not in positions and columns is None and len(positions) < len(titles):
        raise InputError(
            f"{header.where}: no column is clearly the item. Name it, as in "
            f"columns: {{item: HEADER}}. {suggest('', titles)}"
        )
    for position in (positions[key] for key in ("price", "cost", "shipping") if key in positions):
        title = header.cells[position]
        try:
            for sign in filter(names_currency, words(title)):
                check_currency(sign, currency, title)
        except ValueError as error:
            raise InputError(f"{header.where}: the column {error}") from error
    return positions
