"""From one supplier's offers of an item to its listing, with an estimate of its cost."""

import re
from datetime import date
from decimal import Decimal
from fractions import Fraction
from math import ceil, floor
from typing import Literal, NamedTuple

from protocol.money import MAX_QUANTITY, Price, scaled
from scenarios.consistency import cost_above_price, oversized_order
from scenarios.limits import MAX_NAME_LENGTH
from scenarios.price_list.merging import grouped
from scenarios.price_list.offers import Offer
from scenarios.price_list.prices import finest
from scenarios.price_list.table import Question
from scenarios.price_list.units import Unit
from scenarios.schema import BuyerLine, ListingSpec

DEFAULT_COST_RATIO = Decimal("0.8")
ROOM_AMONG_LINES = Fraction(1, 100)
_DELIVERY_DAYS = ListingSpec.model_fields["delivery_days"].default
# A pack that takes more of itself than this to make a whole number of units is rounded to one.
_MOST_PACKS = 100
# An Item no. or an Order no. as often counts the lines or the orders of a file.
_OWN_NUMBER = re.compile(r"(?!(bid |pay )?(item|order) no|customer|your|ipn)")

CostBasis = Literal["given", "ratio", "lowest", "recent"]


class Listed(NamedTuple):
    listing: ListingSpec
    basis: CostBasis
    offers: list[Offer]

    @property
    def among_lines(self) -> ListingSpec:
        """One discount runs across an order, and cannot land on each line's lowest price at once.

        So a supplier of several lines has a little room under those, to be able to reach them.
        """
        listing, lowest = self.listing, self.listing.cost_range[0]
        if not listing.cost_is_price or lowest == listing.list_price_minor:
            return listing
        return listing.model_copy(update={"cost": scaled(lowest, 1 - ROOM_AMONG_LINES) or lowest})

    def labelled(self, unit: Unit) -> "Listed":
        """With what a purchase order prints: the unit, and the number that all its rows have."""
        entries = [one.entry for one in self.offers]
        own = [one for one in entries[0].filled("sku") if _OWN_NUMBER.match(one.text)]
        own.sort(key=lambda one: not re.match("supplier|vendor|spn", one.text))
        rows = [one for one in entries if one.table is entries[0].table]
        numbers = {" ".join(row.cell(one).split()) for one in own[:1] for row in rows}
        labels = {
            "listed_unit": "" if unit == Unit() else str(unit),
            "part_number": numbers.pop()[:MAX_NAME_LENGTH] if len(numbers) == 1 else "",
        }
        return self._replace(listing=self.listing.model_copy(update=labels))

    def outlay(self, quantity: int) -> tuple[bool, Price]:
        """Whether it cannot sell just this many, and the cost of the least order above."""
        listing = self.listing
        bought = ceil(max(quantity, listing.min_quantity) / listing.pack_size) * listing.pack_size
        misfits = bought != quantity or bought > (listing.stock or bought)
        return misfits, listing.price_for(bought) * bought + listing.shipping_minor


def listing_of(
    line: BuyerLine, offers: list[Offer], factor: Fraction, ratio: Decimal | None, currency: str
) -> Listed:
    """`factor` is how many of the line's units are in the offers' one."""
    if offers[0].entry.day:
        # A past order's conditions are out of date once there is a later one.
        ruling = [
            max(own, key=lambda one: (one.entry.day or date.min, one.price))
            for own in grouped(offers, lambda one: min(one.tiers)).values()
        ]
    else:
        ruling = offers
    least = max(min(min(one.tiers) for one in ruling), *(one.least for one in ruling))
    (first, price), *breaks = _tiers(ruling, factor, max(ceil(least * factor), 1))
    if not price or first > MAX_QUANTITY:
        raise Question("its price or minimum is out of range in the unit that the buyer counts.")
    asked = max([(0, price), *(one for one in breaks if one[0] <= line.quantity)])[1]
    cost, basis = _cost(line, offers, factor, price, bool(breaks), ratio)
    is_steady = basis == "given" and len({one.cost for one in offers}) == 1
    follows = bool(breaks) and not (is_steady and cost <= min(low for _, low in breaks))
    shipping = max(one.shipping_minor for one in ruling)
    if cause := cost_above_price(cost, asked if basis == "given" else price, currency) or (
        oversized_order(price, line.quantity, shipping, currency)
    ):
        raise Question(cause)
    if follows and basis == "given":
        cost = scaled(price, Fraction(cost) / Fraction(asked), ceil)
    days = [one.delivery_days for one in ruling if one.delivery_days is not None]
    listing = ListingSpec(
        item=line.item,
        list_price_minor=price,
        cost=cost,
        cost_follows_breaks=follows,
        cost_is_price=basis in ("lowest", "recent"),
        breaks=tuple(breaks),
        min_quantity=first,
        pack_size=_pack_size(ruling, factor),
        min_order_minor=max(one.min_order_minor for one in ruling),
        stock=_stock(ruling, factor),
        shipping_minor=shipping,
        delivery_days=max(days, default=_DELIVERY_DAYS),
    )
    return Listed(listing, basis, offers)


def _per_unit(price: Price, factor: Fraction) -> Price:
    return price if factor == 1 else finest(Fraction(price) / factor)


def _tiers(offers: list[Offer], factor: Fraction, least: int) -> list[tuple[int, Price]]:
    highest: dict[Fraction, Price] = {}
    for offer in offers:
        for start, price in offer.tiers.items():
            highest[start] = max(price, highest.get(start, 0))
    tiers = {
        max(ceil(start * factor), least): _per_unit(highest[start], factor)
        for start in sorted(highest)
    }
    return list(tiers.items())


def _cost(
    line: BuyerLine,
    offers: list[Offer],
    factor: Fraction,
    price: Price,
    is_tiered: bool,
    ratio: Decimal | None,
) -> tuple[Price, CostBasis]:
    """A cost that the list gives is that of the quantity asked. Any other is at the list price."""
    if costed := [one for one in offers if one.cost]:
        reached = [one for one in costed if min(one.tiers) * factor <= line.quantity] or costed
        start = max(min(one.tiers) for one in reached) if is_tiered else None
        costs = (one.cost or 0 for one in reached if start in (None, min(one.tiers)))
        return _per_unit(min(costs), factor), "given"
    lowest = _per_unit(min(one.price for one in offers), factor)
    is_past = offers[0].entry.day is not None
    if not is_tiered and (lowest < price or (is_past and ratio is None)):
        return lowest, "recent" if is_past else "lowest"
    return scaled(price, Fraction(ratio or DEFAULT_COST_RATIO), ceil), "ratio"


def _pack_size(offers: list[Offer], factor: Fraction) -> int:
    """The fewest of the line's units that make a whole number of what the supplier sells."""
    whole = 0 if offers[0].unit.is_loose and offers[0].unit.base != "each" else 1
    step = (min(offers, key=lambda one: min(one.tiers)).multiple or whole) * factor
    return max(step.numerator if step.denominator <= _MOST_PACKS else round(step), 1)


def _stock(offers: list[Offer], factor: Fraction) -> int | None:
    """A top tier that ends somewhere limits an order just as stock does."""
    top = max(offers, key=lambda one: max(one.tiers))
    limits = [most for most in (max(one.stock for one in offers), top.most) if most]
    return min(floor(min(limits) * factor), MAX_QUANTITY) if limits else None
