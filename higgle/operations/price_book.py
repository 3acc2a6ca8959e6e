"""A desk's price book as people and programs are shown it."""

from collections.abc import Callable

from protocol.money import Price, format_money, to_decimal
from supplier_agents.quote_desk.book import Item
from supplier_agents.quote_desk.desk import DeskPolicy


def book_fields(desk: DeskPolicy) -> list[dict[str, object]]:
    return [_fields(item, lambda price: to_decimal(price, desk.currency)) for item in desk.book]


def book_table(desk: DeskPolicy) -> list[list[str]]:
    """With a header, and without the columns that no item fills."""
    rows = [_fields(item, lambda price: format_money(price, desk.currency)) for item in desk.book]
    keys = [key for key in rows[0] if any(row[key] is not None for row in rows)]
    return [[key.upper() for key in keys], *([_cell(row[key]) for key in keys] for row in rows)]


def _fields(item: Item, money: Callable[[Price], object]) -> dict[str, object]:
    return {
        "item": item.name,
        "part_number": item.part_number or None,
        "details": item.details or None,
        "unit": item.packing or None,
        "list_price": money(item.price_minor),
        "quantity_breaks": {str(least): money(price) for least, price in item.breaks} or None,
        "min_quantity": item.min_quantity or None,
        "multiple": None if item.multiple == 1 else item.multiple,
        "cost": item.cost_minor and money(item.cost_minor),
        "stock": item.stock,
        "delivery_days": item.delivery_days,
        "shipping": money(item.shipping_minor) if item.shipping_minor else None,
        "valid_until": item.valid_until,
        "aliases": item.aliases or None,
        "unavailable": item.unavailable or None,
    }


def _cell(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}: {one}" for key, one in value.items())
    if isinstance(value, tuple):
        return "; ".join(value)
    return "" if value is None else str(value)
