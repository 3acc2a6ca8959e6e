"""What an award is chosen from, and what it comes to. No hard cap is here: see `mandate`."""

from fractions import Fraction
from typing import Literal

from msgspec import Struct

from protocol.money import Price
from protocol.terms import Line


class Lot(Struct, frozen=True, gc=False):
    """What one supplier will sell of one line, which `line` gives the place of in the demand.

    `prices` pairs a least quantity with the price of every unit from there up, in rising order of
    quantity. So the first pair holds the minimum. `most` is the stock, if that is known.
    """

    line: int
    prices: tuple[tuple[int, Price], ...]
    most: int | None = None
    pack_size: int = 1
    shipping_minor: int = 0
    min_order_minor: Price = 0
    is_late: bool = False


class Quote(Struct, frozen=True):
    """A supplier's prices, of which any part may be taken.

    Of the lots that are taken, the highest `shipping_minor` is charged once, and the goods must
    come to the highest `min_order_minor`.
    """

    supplier: str
    lots: tuple[Lot, ...]


class Package(Struct, frozen=True):
    """A quantity for each of some lines, by their places, at one landed cost."""

    supplier: str
    quantities: dict[int, int]
    cost_minor: Price


class Problem(Struct, frozen=True):
    """The `demand` must be met exactly. A supplier gets part of its quote or one of its `offers`.

    An offer is taken whole or not at all. No supplier gets over `max_share` of `whole_minor`, with
    each unit counted at its line's price in `weights_minor`. With `within_reservation`, which is
    each demanded line's price, a quote gives no line above its own, and no landed cost above their
    sum.
    """

    demand: tuple[Line, ...]
    quotes: tuple[Quote, ...] = ()
    offers: tuple[Package, ...] = ()
    max_suppliers: int = 1
    max_share: Fraction = Fraction(1)
    weights_minor: tuple[Price, ...] = ()
    whole_minor: Price = 0
    within_reservation: bool = False


class Allocation(Struct, frozen=True):
    """`gap` is the share by which it may be over the cheapest, if the solver's time ran out."""

    parts: tuple[Package, ...]
    gap: float = 0.0

    @property
    def cost_minor(self) -> Price:
        return sum([part.cost_minor for part in self.parts])


Constraint = Literal[
    "not_sold",
    "delivery",
    "stock",
    "minimums",
    "reservation",
    "max_suppliers",
    "max_share",
    "time",
    "agreement",
]


class Obstacle(Struct, frozen=True):
    """Why nothing meets the demand. `item` is empty if no one line is to blame."""

    constraint: Constraint
    item: str
    detail: str


class OutOfTimeError(Exception):
    """The solver stopped with no award in hand, and no proof that there is none."""
