"""Live prices and stock. A pricing system fills `Catalogue`, and a sale asks before it commits."""

from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace

from supplier_agents.policy import Product


class Entry(Struct, frozen=True):
    """An item as it stands now. None leaves a figure as the supplier's file has it.

    `stock` counts as that file's does: before what higgle has itself reserved and sold.
    """

    list_price_minor: int | None = None
    cost_minor: int | None = None
    stock: int | None = None
    delivery_days: int | None = None


class Catalogue(Protocol):
    def look_up(self, item: str) -> Entry | None:
        """None if the item is no longer sold. Raise `NotYet` if the answer cannot be had now."""


def refreshed(product: Product, catalogue: Catalogue) -> Product | None:
    """The product as it stands. A further line that is no longer sold has no stock."""
    entry = catalogue.look_up(product.item)
    if entry is None:
        return None
    figures = {name: getattr(entry, name) for name in entry.__struct_fields__}
    product = replace(product, **{name: n for name, n in figures.items() if n is not None})
    if product.policy is None or not product.policy.lines:
        return product
    lines = [refreshed(line, catalogue) or replace(line, stock=0) for line in product.policy.lines]
    return replace(product, policy=replace(product.policy, lines=tuple(lines)))
