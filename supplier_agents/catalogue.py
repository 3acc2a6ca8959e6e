"""Live prices and stock. A pricing system fills `Catalogue`, and a sale asks before it commits."""

from decimal import Decimal
from typing import Annotated, Any, Protocol

from msgspec import Meta, Struct
from msgspec.structs import force_setattr, replace

from protocol.money import MAX_AMOUNT_MINOR, as_price
from protocol.options import MAX_DAYS
from supplier_agents.policy import Product

_Count = Annotated[int, Meta(ge=0, le=MAX_AMOUNT_MINOR)]


class CatalogueItem(Struct, frozen=True, forbid_unknown_fields=True):
    """An item as it stands now. None leaves a figure as the supplier's file has it.

    `stock` counts as that file's does: before what higgle has itself reserved and sold.
    """

    # Each is a `Price`. Typed so, it would also be read from a float, which is likelier dollars.
    list_price_minor: Any = None
    cost_minor: Any = None
    stock: _Count | None = None
    delivery_days: Annotated[int, Meta(ge=0, le=MAX_DAYS)] | None = None

    def __post_init__(self) -> None:
        for name in ("list_price_minor", "cost_minor"):
            if (price := getattr(self, name)) is None:
                continue
            if type(price) not in (int, Decimal):
                raise ValueError(f"{name} is in cents: give an int, or a Decimal for part of one")
            force_setattr(self, name, as_price(Decimal(price)))
        if self.list_price_minor == 0:
            raise ValueError("list_price_minor must be above 0")


class Catalogue(Protocol):
    def look_up(self, item: str) -> CatalogueItem | None:
        """None if the item is no longer sold. In an outage, raise `PeerError(UNAVAILABLE)`."""


def refreshed(product: Product, catalogue: Catalogue) -> Product | None:
    """The product as it stands, or None if it is no longer sold."""
    entry = catalogue.look_up(product.item)
    if entry is None:
        return None
    figures = {name: getattr(entry, name) for name in entry.__struct_fields__}
    return replace(product, **{name: n for name, n in figures.items() if n is not None})
