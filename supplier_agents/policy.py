"""What a supplier will sell, and on which terms. Code checks this, whatever a negotiator says."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from math import ceil

from msgspec import Struct

from negotiation.valuation import Priorities
from protocol.errors import PeerError
from protocol.money import Price, scaled
from protocol.names import name_key
from protocol.options import SHIPPING_OPTION
from protocol.terms import PREPAID, Enquiry, Line, Negotiable, Terms


class Promotion(Struct, frozen=True, gc=False):
    """A reduction of the list price, for a buyer that names it."""

    discount: Decimal
    """What it takes off."""
    stacks: bool = False
    """Whether it combines with others that stack."""


class Shipping(Struct, frozen=True, gc=False):
    """A shipping option's public charge, and where it goes: anywhere, if nowhere is named."""

    charge_minor: int = 0
    destinations: tuple[str, ...] = ()


class Ceilings(Struct, frozen=True, kw_only=True):
    """How deep a discount may go, in a policy or in a mandate. None sets no limit."""

    max_discount: Decimal | None = None
    """The most that the agent gives alone."""
    max_discount_with_approval: Decimal | None = None
    """The most that it gives with a person's approval."""

    @property
    def utmost_discount(self) -> Decimal | None:
        higher = self.max_discount_with_approval
        return self.max_discount if higher is None else higher


class Rules(Ceilings, frozen=True, kw_only=True):
    """The limits within which a supplier's agent may make offers: the keys of `policy`."""

    min_margin: Decimal = Decimal(0)
    """The least margin, on net value."""
    destinations: tuple[str, ...] = ()
    """Where it delivers; anywhere if left out."""
    promotions: dict[str, Promotion] = {}
    """Each promotion, by its code."""


class Policy(Rules, frozen=True):
    """`costs` has each allowed option's private cost. The first option is the listed one.

    `breaks` pairs a least quantity with its list price. `lines` may be ordered with the product.
    """

    costs: Priorities = {}
    shipping: Mapping[str, Shipping] = {}
    breaks: tuple[tuple[int, Price], ...] = ()
    lines: tuple["Product", ...] = ()

    def negotiable(self, destination: str, shipping_minor: int) -> tuple[Negotiable, ...]:
        """Every term with the options that are open for this destination."""
        terms = {name: Negotiable(name, tuple(costs)) for name, costs in self.costs.items()}
        if SHIPPING_OPTION in terms:
            ways = {o: self.shipping.get(o, Shipping()) for o in terms[SHIPPING_OPTION].options}
            charges = {
                option: shipping_minor + way.charge_minor
                for option, way in ways.items()
                if reaches(way.destinations, destination)
            }
            terms[SHIPPING_OPTION] = Negotiable(
                SHIPPING_OPTION, tuple(charges), tuple(charges.values())
            )
        return tuple(terms.values())

    def best_promotions(self, claimed: Sequence[str]) -> tuple[tuple[str, ...], Fraction]:
        """All that stack or one that does not, whichever is better, and the share left to pay."""
        known = {code: self.promotions[code] for code in sorted(claimed) if code in self.promotions}
        stack, left = tuple(code for code, one in known.items() if one.stacks), Fraction(1)
        for code in stack:
            left *= 1 - Fraction(known[code].discount)
        alone = [((c,), 1 - Fraction(one.discount)) for c, one in known.items() if not one.stacks]
        return min([(stack, left), *alone], key=lambda choice: choice[1])


def lowest(*discounts: Decimal | None) -> Decimal:
    """The ceiling that binds, which is all of the price if there is none."""
    return min([one for one in discounts if one is not None], default=Decimal(1))


def reaches(destinations: Sequence[str], destination: str) -> bool:
    return not destinations or name_key(destination) in map(name_key, destinations)


class Product(Struct, frozen=True, gc=False):
    """`stock` is None when there is no limit to it. With no `policy`, only the price can move."""

    item: str
    currency: str
    list_price_minor: Price
    cost_minor: Price
    stock: int | None = None
    shipping_minor: int = 0
    delivery_days: int = 14
    policy: Policy | None = None

    def list_terms(
        self, lines: Sequence[Line], destination: str = "", promotions: Sequence[str] = ()
    ) -> Terms:
        """The order at list prices. Raises `PeerError` for one that the supplier does not take."""
        policy, shipping, days = self.policy, self.shipping_minor, self.delivery_days
        if policy is None and len(lines) == 1:
            line = Line(lines[0].item, lines[0].quantity, self.list_price_minor)
            return Terms((line,), shipping, days, PREPAID, "", destination)
        policy, goods = policy or Policy(), self.goods(lines)
        terms = policy.negotiable(destination, shipping)
        if not reaches(policy.destinations, destination) or not all(t.options for t in terms):
            raise PeerError("not_sold", "The supplier does not deliver there.")
        if not all(product.list_price_minor for product, _ in goods):
            raise PeerError("not_sold", "The supplier does not sell one of the lines.")
        codes, left = policy.best_promotions(promotions)
        priced = [
            Line(line.item, line.quantity, scaled(product.price_for(line.quantity), left, ceil))
            for product, line in goods
        ]
        shipping = next((t.shipping_minor[0] for t in terms if t.shipping_minor), shipping)
        listed = Terms(tuple(priced), shipping, days, PREPAID, "", destination, codes)
        return listed.with_options({term.name: term.options[0] for term in terms})

    def quote(self, enquiry: Enquiry) -> tuple[Terms, tuple[Negotiable, ...]]:
        """The list terms for an enquiry, and those of them that both sides will discuss."""
        place = enquiry.destination
        listed = self.list_terms(enquiry.lines, place, enquiry.promotions)
        if self.policy is None:
            return listed, ()
        terms = self.policy.negotiable(place, self.shipping_minor)
        return listed, tuple(t for t in terms if t.name in enquiry.terms and len(t.options) > 1)

    def price_for(self, quantity: int) -> Price:
        breaks = self.policy.breaks if self.policy else ()
        return max([(0, self.list_price_minor), *(b for b in breaks if b[0] <= quantity)])[1]

    def goods(self, lines: Sequence[Line]) -> list[tuple["Product", Line]]:
        """Each line of an order for this product, with the product that fills it."""
        return [
            (self._with(line.item) if place else self, line) for place, line in enumerate(lines)
        ]

    def _with(self, item: str) -> "Product":
        """One that is not sold, or no longer, has no price and no stock."""
        for product in self.policy.lines if self.policy else ():
            if name_key(product.item) == name_key(item):
                return product
        return Product(item, self.currency, 0, 0, stock=0)
