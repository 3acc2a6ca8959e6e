"""Live prices and stock. A pricing system fills `Catalogue`, and a sale asks before it commits."""

from typing import Annotated, Protocol

from msgspec import Meta, Struct
from msgspec.structs import replace

from protocol.money import MAX_AMOUNT_MINOR
from protocol.options import MAX_DAYS
from supplier_agents.policy import Product

_Count = Annotated[int, Meta(ge=0, le=MAX_AMOUNT_MINOR)]


class CatalogueItem(Struct, frozen=True, forbid_unknown_fields=True):
    """An item as it stands now. None leaves a figure as the supplier's file has it.

    `stock` counts as that file's does: before what higgle has itself reserved and sold.
    """

    list_price_minor: Annotated[int, Meta(ge=1, le=MAX_AMOUNT_MINOR)] | None = None
    cost_minor: _Count | None = None
    stock: _Count | None = None
    delivery_days: Annotated[int, Meta(ge=0, le=MAX_DAYS)] | None = None


class Catalogue(Protocol):
    def look_up(self, item: str) -> CatalogueItem | None:
        """None if the item is no longer sold. In an outage, raise `PeerError(UNAVAILABLE)`."""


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
