"""From a scenario's terms and policies to the engine's."""

from collections.abc import Mapping, Sequence
from fractions import Fraction

from negotiation.valuation import Priorities, Worth
from protocol.options import SHIPPING_OPTION
from scenarios import schema, terms_schema
from supplier_agents.policy import Policy, Product, Promotion, Shipping


def priorities_of(terms: Mapping[str, Sequence[terms_schema.Option]]) -> Priorities:
    return {
        name: {one.name: Worth(one.amount_minor, Fraction(one.share)) for one in options}
        for name, options in terms.items()
    }


def policy_of(listing: schema.Listing, lines: tuple[Product, ...]) -> Policy | None:
    """None for a listing whose price is all there is to it."""
    if not (listing.terms or listing.policy or listing.breaks or lines):
        return None
    limits = listing.policy or terms_schema.Policy()
    higher = limits.max_discount_with_approval
    return Policy(
        costs=priorities_of(listing.terms),
        shipping={
            one.name: Shipping(one.charge_minor, one.destinations)
            for one in listing.terms.get(SHIPPING_OPTION, ())
        },
        min_margin=Fraction(limits.min_margin),
        max_discount=Fraction(1 if limits.max_discount is None else limits.max_discount),
        max_discount_with_approval=None if higher is None else Fraction(higher),
        destinations=limits.destinations,
        promotions={
            code: Promotion(Fraction(one.discount), one.stacks)
            for code, one in limits.promotions.items()
        },
        breaks=listing.breaks,
        lines=lines,
    )
