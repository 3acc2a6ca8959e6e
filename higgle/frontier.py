"""How near a deal came to the best that its two sides could have made, knowing both sides' values.

Price moves surplus one for one, so the Pareto frontier is the line on which the two surpluses sum
to the best joint surplus, and the Nash point is its middle. Caps and ceilings are left out.
"""

from math import hypot

from msgspec import Struct

from buyer_agent.bounds import valuation_of
from buyer_agent.brief import Brief
from protocol.terms import Opening, Terms
from supplier_agents.feasible import Region
from supplier_agents.policy import Product


class Surplus(Struct, frozen=True):
    """What the deal leaves each side beyond its limit, and the most that both could have had."""

    buyer_minor: int
    supplier_minor: int
    best_minor: int

    @property
    def pareto_distance(self) -> float:
        """The share of the best joint surplus that was left on the table."""
        return (self.best_minor - self.buyer_minor - self.supplier_minor) / max(self.best_minor, 1)

    @property
    def nash_distance(self) -> float:
        """In a straight line, as a share of the best joint surplus."""
        half = self.best_minor / 2
        return hypot(self.buyer_minor - half, self.supplier_minor - half) / max(self.best_minor, 1)


def surplus_of(
    brief: Brief, reservation_minor: int, product: Product, opening: Opening, terms: Terms
) -> Surplus:
    buying = valuation_of(brief.priorities, opening)
    region = Region(product, opening.list_terms, opening.negotiable)
    most = Terms(reservation_minor, brief.quantity, lines=brief.lines).goods_minor
    buyer = most - buying.net_minor(terms) - buying.carriage_minor
    supplier = region.valuation.net_minor(terms) - region.floor_minor
    missed, agreed = 0, terms.options
    for term in opening.negotiable:
        worths, costs = buying.worths[term.name], region.valuation.worths[term.name]
        joint = {option: worths[option] + costs[option] for option in costs if option in worths}
        missed += max(joint.values()) - joint[agreed[term.name]]
    return Surplus(buyer, supplier, buyer + supplier + missed)
