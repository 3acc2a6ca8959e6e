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
    of_the_order = {
        "min_order": item.min_order_minor,
        "shipping": item.shipping_minor,
        "free_shipping_from": item.free_shipping_from_minor,
    }
    return {
        "item": item.name,
        "part_number": item.part_number or None,
        "details": item.details or None,
        "unit": item.packing or None,
        "list_price": money(item.price_minor) if item.price_minor else None,
        "quantity_breaks": {str(least): money(price) for least, price in item.breaks} or None,
        "min_quantity": item.min_quantity or None,
        "max_quantity": item.max_quantity or None,
        "multiple": item.multiple or None,
        "cost": item.cost_minor and money(item.cost_minor),
        "stock": item.stock,
        "delivery_days": item.delivery_days,
        **{name: money(amount) if amount else None for name, amount in of_the_order.items()},
        "charges": {name: money(amount) for name, amount in item.charges} or None,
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
