"""What a buyer asks of a directory, and what it gets back."""

from collections.abc import Iterable, Sequence
from typing import Protocol

import msgspec

from protocol.errors import InputError
from protocol.money import Price
from protocol.tariff import ANY_QUANTITY, Tariff


class Listing(msgspec.Struct, frozen=True):
    """One supplier's public entry for one item. `delivery_days` is its soonest, if it says.

    Only a scenario's own suppliers show their `stock`, which is that before any was sold. Only
    a market's directory has the last three. A `claim` is the supplier's own words.
    """

    supplier: str
    did: str
    payee: str
    url: str  # The base URL of its A2A agent; "" for an agent in memory.
    item: str
    currency: str
    list_price_minor: Price
    shipping_minor: int = 0
    delivery_days: int | None = None
    tariff: Tariff = ANY_QUANTITY
    stock: int | None = None
    reputation: float | None = None
    sponsored: bool = False
    claim: str = ""
    is_plain: bool = False  # It speaks only words, and has no price until it is asked.


class NoSuchItem(InputError):
    """Nobody sells the item in the currency. `currencies` are those in which somebody does."""

    def __init__(
        self, item: str, currency: str, nearest: Sequence[str] = (), currencies: Sequence[str] = ()
    ) -> None:
        # Passing the arguments up lets the error be pickled out of a sweep's worker.
        super().__init__(item, currency, nearest, currencies)
        self.item = item
        self.currency = currency
        self.nearest = tuple(nearest)
        self.currencies = tuple(currencies)

    def __str__(self) -> str:
        # Suppliers wrote these names, and repr keeps their control characters off a terminal.
        problem = f"No supplier sells {self.item!r} in {self.currency}."
        if self.currencies:
            return (
                f"{problem} It is sold in {', '.join(self.currencies)}, and a served supplier "
                "bargains only in its own: set 'currency' to that, with the buyer's limits in it."
            )
        if self.nearest:
            return f"{problem} The nearest items are {', '.join(map(repr, self.nearest))}."
        return f"{problem} No listed item has a similar name: check the item and the suppliers."


class Directory(Protocol):
    async def find(self, item: str, currency: str, also: Sequence[str] = ()) -> list[Listing]:
        """Every listing of the item, and `also` of these. Each item's are by price and then name.

        Raises `NoSuchItem`, for the first, if there is none at all.
        """
        ...


def cheapest_first(listings: Iterable[Listing]) -> list[Listing]:
    return sorted(listings, key=lambda one: (one.list_price_minor, one.supplier, one.did))
