"""What terms are privately worth to one side, and so one number for a whole offer.

Worth is money, and adds up across terms. An offer's *price-equivalent* is the unit price that would
leave this side as well off if no other term mattered, so any price negotiator can bargain over it.
It is a whole number of cents for `per` units, which is one unless prices are finer than a cent.
"""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import cached_property

from msgspec import Struct

from protocol.money import FINEST, Price, price_of
from protocol.options import DELIVERY_DAYS, as_number
from protocol.rulebook import BUYER, Side
from protocol.terms import Ladder, Line, Negotiable, Terms, stays_whole, vary

# Fine prices are haggled in steps of at most this part of the list price.
_FINE_STEPS = 1000


class Worth(Struct, frozen=True, gc=False):
    """An amount for the whole order, or a share of its goods at list prices."""

    amount_minor: int = 0
    share: Fraction = Fraction(0)

    def on(self, goods_minor: Price) -> int:
        share = self.share
        return self.amount_minor + share.numerator * int(goods_minor) // share.denominator


# Each term's acceptable options, with what each is worth to a buyer or costs a supplier.
Priorities = Mapping[str, Mapping[str, Worth]]


class Valuation(Struct, frozen=True, dict=True):
    """`worths` is what each acceptable option gains this side, so a supplier's are negative.

    `carriage_minor` is shipping that the limit has already allowed for.
    """

    side: Side
    list_terms: Terms
    negotiable: tuple[Negotiable, ...]
    worths: dict[str, dict[str, int]]
    carriage_minor: int
    per: int = 1

    def worth(self, options: Mapping[str, str]) -> int:
        return sum(own.get(options.get(name, ""), 0) for name, own in self.worths.items())

    def accepts(self, terms: Terms) -> bool:
        options = terms.options
        return all(options.get(name) in own for name, own in self.worths.items())

    def landed_minor(self, terms: Terms) -> Price:
        """A buyer's cost less what the terms are worth, or a supplier's takings less their cost."""
        return terms.goods_minor + self._extras_minor(terms)

    def net_minor(self, terms: Terms) -> Price:
        return self.landed_minor(terms) - self.carriage_minor

    def equivalent(self, terms: Terms) -> int:
        """Rounded against this side, so that an offer within a limit is truly within it."""
        net, units = int(self.net_minor(terms) * FINEST) * self.per, terms.quantity * FINEST
        return -(-net // units) if self.side is BUYER else net // units

    def terms_for(self, equivalent_minor: int, options: Mapping[str, str]) -> Terms:
        """These options, at the price that is at least as good for this side as the equivalent."""
        listed = self.list_terms
        goods = price_of(equivalent_minor, self.per) * listed.quantity - self.beside_minor(options)
        price = self.price_under(goods) if self.side is BUYER else self.price_over(goods)
        return self.terms_at(price, options)

    def terms_at(self, price: Price, options: Mapping[str, str]) -> Terms:
        return vary(self._ladder.at(price), self.negotiable, price, options)

    def beside_minor(self, options: Mapping[str, str]) -> int:
        """What an offer with these options nets, apart from its goods."""
        listed = self.list_terms
        terms = vary(listed, self.negotiable, listed.unit_price_minor, options)
        return self._extras_minor(terms) - self.carriage_minor

    def price_under(self, goods_minor: Price) -> Price:
        """The highest unit price above zero at which the goods come to no more than this."""
        return price_of(self._steps_under(goods_minor), self._steps_a_cent)

    def price_over(self, goods_minor: Price) -> Price:
        """The lowest unit price at which the goods come to at least this."""
        steps = self._steps_under(goods_minor)
        is_short = self._ladder.goods_at(price_of(steps, self._steps_a_cent)) < goods_minor
        return price_of(steps + is_short, self._steps_a_cent)

    def _steps_under(self, goods_minor: Price) -> int:
        return max(self._ladder.steps_under(goods_minor, self._steps_a_cent), 1)

    def _extras_minor(self, terms: Terms) -> int:
        worth = self.worth(terms.options) if self.worths else 0
        return terms.shipping_minor - (worth if self.side is BUYER else -worth)

    @cached_property
    def _steps_a_cent(self) -> int:
        listed = self.list_terms
        return 1 if listed.lines[1:] and stays_whole(listed.unit_price_minor) else self.per

    @cached_property
    def _ladder(self) -> Ladder:
        return Ladder(self.list_terms)


def per_for(listed: Sequence[Line], private: Iterable[Price | None]) -> int:
    """For how many units a side counts whole cents. Only public prices say how fine that is."""
    prices = [line.unit_price_minor for line in listed]
    if Decimal not in map(type, (*prices, *private)):
        return 1
    per = 10
    while per < FINEST and any(one * per % 1 or one * per < _FINE_STEPS for one in prices):
        per *= 10
    return per


def worths_of(
    term: str, own: Mapping[str, Worth], offered: Collection[str], goods_minor: Price
) -> dict[str, int]:
    """A buyer's worths, extended to the numbers on offer that it did not list itself.

    Between two of its numbers, worth runs in a straight line. A number beyond its best is as good
    as its best, and one beyond its worst is not acceptable. An earlier delivery always is.
    """
    worths = {option: worth.on(goods_minor) for option, worth in own.items()}
    if term == DELIVERY_DAYS:
        soonest = min(own, key=int)
        # First, so that of options that are worth the same, it asks for one that is on offer.
        worths = {o: worths[soonest] for o in offered if int(o) < int(soonest)} | worths
    numbers = {number: worths[o] for o in own if (number := as_number(o)) is not None}
    if len(numbers) < 2 or len(numbers) < len(own):
        return worths
    units = {unit for _, unit in numbers}
    points = sorted((number, worth) for (number, _), worth in numbers.items())
    for option in offered:
        number = None if option in worths else as_number(option)
        if number and {number[1]} == units and (worth := _between(points, number[0])) is not None:
            worths[option] = worth
    return worths


def _between(points: list[tuple[Decimal, int]], number: Decimal) -> int | None:
    place = bisect_left(points, (number,))
    if 0 < place < len(points):
        (low, at_low), (high, at_high) = points[place - 1 : place + 1]
        return at_low + round((at_high - at_low) * (number - low) / (high - low))
    near, far = (points[0], points[-1]) if place == 0 else (points[-1], points[0])
    return near[1] if near[1] > far[1] else None
