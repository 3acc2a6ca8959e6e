"""What a supplier will sell, and on which terms. Code checks this, whatever a negotiator says."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from math import ceil

from msgspec import Struct
from msgspec.structs import replace

from negotiation.valuation import Priorities
from protocol.money import Price, scaled
from protocol.names import name_key
from protocol.options import DELIVERY_DAYS, SHIPPING_OPTION
from protocol.tariff import ANY_QUANTITY, Tariff
from protocol.terms import Negotiable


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
    """`costs` has each allowed option's private cost. The first option is the listed one."""

    costs: Priorities = {}
    shipping: Mapping[str, Shipping] = {}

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
    """`stock` is None when there is no limit to it. With no `policy`, only the price can move.

    With `cost_follows_breaks`, the cost is that at the list price, and falls in step with it.
    With `cost_is_price`, it stands for a price once charged, which has its markup in it.
    """

    item: str
    currency: str
    list_price_minor: Price
    cost_minor: Price
    stock: int | None = None
    shipping_minor: int = 0
    delivery_days: int = 14
    policy: Policy | None = None
    tariff: Tariff = ANY_QUANTITY
    cost_follows_breaks: bool = False
    cost_is_price: bool = False

    def price_for(self, quantity: int) -> Price:
        return self.tariff.price_minor(self.list_price_minor, quantity)

    def costed_for(self, quantity: int) -> "Product":
        """The same product, with the cost of a unit in an order of this many."""
        if not self.cost_follows_breaks:
            return self
        ratio = Fraction(self.price_for(quantity)) / Fraction(self.list_price_minor)
        cost = min(scaled(self.cost_minor, ratio, ceil), self.price_for(quantity))
        return replace(self, cost_minor=cost, cost_follows_breaks=False)

    def goes_to(self, destination: str) -> bool:
        policy = self.policy or Policy()
        terms = policy.negotiable(destination, 0)
        return reaches(policy.destinations, destination) and all(term.options for term in terms)

    @property
    def soonest_days(self) -> int:
        offered = self.policy.costs.get(DELIVERY_DAYS) if self.policy else None
        return min(map(int, offered)) if offered else self.delivery_days
