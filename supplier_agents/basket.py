"""The products that fill one order, and the one set of conditions on which they go together."""

from collections.abc import Sequence
from math import ceil

from msgspec import Struct

from protocol.errors import PeerError
from protocol.money import scaled
from protocol.options import DELIVERY_DAYS, SHIPPING_OPTION
from protocol.terms import PREPAID, Enquiry, Line, Negotiable, Terms
from supplier_agents.policy import Policy, Product, Shipping, reaches


class Basket(Struct, frozen=True, gc=False):
    """One product for each line. An order is shipped once, when its slowest line is ready."""

    products: tuple[Product, ...]
    policy: Policy | None
    shipping_minor: int
    delivery_days: int

    @classmethod
    def of(cls, products: Sequence[Product], lines: Sequence[Line]) -> "Basket":
        if len(products) == 1:
            one = products[0].costed_for(lines[0].quantity)
            return cls((one,), one.policy, one.shipping_minor, one.delivery_days)
        own = [one.costed_for(line.quantity) for one, line in zip(products, lines, strict=True)]
        policy = _strictest([one.policy or Policy() for one in own])
        shipping, days = zip(*[_as_listed(one, policy) for one in own], strict=True)
        return cls(tuple(own), policy, max(shipping), max(days))

    def quote(self, enquiry: Enquiry) -> tuple[Terms, tuple[Negotiable, ...]]:
        """The list terms for an enquiry, and those of them that both sides will discuss.

        Raises `PeerError` for an order that the supplier does not take.
        """
        policy, place, shipping = self.policy, enquiry.destination, self.shipping_minor
        lines, codes = self._at_list(enquiry.lines), tuple[str, ...]()
        terms = policy.negotiable(place, shipping) if policy else ()
        if policy is not None:
            if not reaches(policy.destinations, place) or not all(t.options for t in terms):
                raise PeerError("not_sold", "The supplier does not deliver there.")
            codes, left = policy.best_promotions(enquiry.promotions)
            lines = [
                Line(o.item, o.quantity, scaled(o.unit_price_minor, left, ceil)) for o in lines
            ]
            shipping = next((t.shipping_minor[0] for t in terms if t.shipping_minor), shipping)
        references = ((), enquiry.po_number, enquiry.need_by)
        listed = Terms(
            tuple(lines), shipping, self.delivery_days, PREPAID, "", place, codes, *references
        )
        if not terms:
            return listed, ()
        negotiable = tuple(t for t in terms if t.name in enquiry.terms and len(t.options) > 1)
        return listed.with_options({term.name: term.options[0] for term in terms}), negotiable

    def _at_list(self, wanted: Sequence[Line]) -> list[Line]:
        lines, least_minor = [], 0
        for product, line in zip(self.products, wanted, strict=True):
            if product.tariff.fit(line.quantity) != line.quantity:
                raise PeerError("not_sold", "The supplier does not sell that quantity.")
            lines.append(Line(line.item, line.quantity, product.price_for(line.quantity)))
            least_minor = max(least_minor, product.tariff.min_order_minor)
        if least_minor and Terms(tuple(lines)).goods_minor < least_minor:
            raise PeerError("not_sold", "The order is under the supplier's minimum.")
        return lines


def _strictest(policies: Sequence[Policy]) -> Policy:
    """What every one of them allows. A term that they do not all offer alike is not discussed."""
    first, *others = policies
    if not (others := [one for one in others if one != first]):
        return first
    policies = [first, *others]
    costs = {n: own for n, own in first.costs.items() if all(o.costs.get(n) == own for o in others)}
    if any(one.shipping != first.shipping for one in others):
        costs.pop(SHIPPING_OPTION, None)
    reach = [one.destinations for one in policies]
    if SHIPPING_OPTION not in costs:
        reach += [_listed_way(one).destinations for one in policies]
    limited = list(filter(None, reach))
    places = [p for own in limited[:1] for p in own if all(reaches(o, p) for o in limited)]
    if limited and not places:
        raise PeerError("not_sold", "The supplier does not send these items to one place.")
    unaided = [one.max_discount for one in policies if one.max_discount is not None]
    utmost = [one.utmost_discount for one in policies if one.utmost_discount is not None]
    promotions = first.promotions.items()
    return Policy(
        costs,
        first.shipping if SHIPPING_OPTION in costs else {},
        max_discount=min(unaided, default=None),
        max_discount_with_approval=min(utmost, default=None),
        min_margin=max(one.min_margin for one in policies),
        destinations=tuple(places),
        promotions={c: p for c, p in promotions if all(o.promotions.get(c) == p for o in others)},
    )


def _as_listed(product: Product, shared: Policy) -> tuple[int, int]:
    """Its shipping and its days, at the listed option of either if the order has dropped it."""
    own, shipping, days = product.policy or shared, product.shipping_minor, product.delivery_days
    if SHIPPING_OPTION not in shared.costs:
        shipping += _listed_way(own).charge_minor
    if DELIVERY_DAYS not in shared.costs:
        days = int(next(iter(own.costs.get(DELIVERY_DAYS, ())), days))
    return shipping, days


def _listed_way(policy: Policy) -> Shipping:
    return next(iter(policy.shipping.values()), Shipping())
