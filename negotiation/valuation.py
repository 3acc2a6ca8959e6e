"""What terms are privately worth to one side, and so one number for a whole offer.

Worth is money, and adds up across terms. An offer's *price-equivalent* is the unit price that would
leave this side as well off if no other term mattered, so any price negotiator can bargain over it.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping
from decimal import Decimal
from fractions import Fraction

from msgspec import Struct

from protocol.options import as_number
from protocol.rulebook import BUYER, Side
from protocol.terms import Negotiable, Terms, vary


class Worth(Struct, frozen=True, gc=False):
    """An amount for the whole order, or a share of its goods at list prices."""

    amount_minor: int = 0
    share: Fraction = Fraction(0)

    def on(self, goods_minor: int) -> int:
        return self.amount_minor + self.share.numerator * goods_minor // self.share.denominator


# Each term's acceptable options, with what each is worth to a buyer or costs a supplier.
Priorities = Mapping[str, Mapping[str, Worth]]


class Valuation(Struct, frozen=True):
    """`worths` is what each acceptable option gains this side, so a supplier's are negative.

    `carriage_minor` is shipping that the limit has already allowed for.
    """

    side: Side
    list_terms: Terms
    negotiable: tuple[Negotiable, ...]
    worths: dict[str, dict[str, int]]
    carriage_minor: int

    def worth(self, options: Mapping[str, str]) -> int:
        return sum(own.get(options.get(name, ""), 0) for name, own in self.worths.items())

    def accepts(self, terms: Terms) -> bool:
        options = terms.options
        return all(options.get(name) in own for name, own in self.worths.items())

    def net_minor(self, terms: Terms) -> int:
        """A buyer's cost less what the terms are worth, or a supplier's takings less their cost."""
        worth = self.worth(terms.options)
        return terms.total_minor - self.carriage_minor - (worth if self.side is BUYER else -worth)

    def equivalent(self, terms: Terms) -> int:
        """Rounded against this side, so that an offer within a limit is truly within it."""
        net, quantity = self.net_minor(terms), terms.quantity
        return -(-net // quantity) if self.side is BUYER else net // quantity

    def terms_for(self, equivalent_minor: int, options: Mapping[str, str]) -> Terms:
        """These options, at the price that is at least as good for this side as the equivalent."""
        listed = self.list_terms
        terms = vary(listed, self.negotiable, listed.unit_price_minor, options)
        goods = listed.goods_minor + equivalent_minor * listed.quantity - self.net_minor(terms)
        price = price_under(listed, goods) if self.side is BUYER else price_over(listed, goods)
        return vary(listed, self.negotiable, price, options)


def price_under(list_terms: Terms, goods_minor: int) -> int:
    """The highest unit price at which the goods come to no more than this, and at least a cent."""
    most = goods_minor // list_terms.quantity
    if list_terms.lines and most > 0:
        prices = range(1, most + 1)
        most = bisect_right(prices, goods_minor, key=lambda p: list_terms.at_price(p).goods_minor)
    return max(most, 1)


def price_over(list_terms: Terms, goods_minor: int) -> int:
    """The lowest unit price at which the goods come to at least this."""
    price = price_under(list_terms, goods_minor)
    return price + (list_terms.at_price(price).goods_minor < goods_minor)


def worths_of(own: Mapping[str, Worth], offered: Iterable[str], goods_minor: int) -> dict[str, int]:
    """A buyer's worths, extended to the numbers on offer that it did not list itself.

    Between two of its numbers, worth runs in a straight line. A number beyond its best is as good
    as its best, and one beyond its worst is not acceptable.
    """
    worths = {option: worth.on(goods_minor) for option, worth in own.items()}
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
