"""How near a deal came to the best that its two sides could have made, knowing both sides' values.

Price moves surplus one for one, so the Pareto frontier is the line on which the two surpluses sum
to the best joint surplus, and the Nash point is its middle. Caps and ceilings are left out.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from math import hypot

from msgspec import Struct

from buyer_agent.allocation.problem import Lot, Problem, Quote
from buyer_agent.allocation.solver import solve_in_time
from buyer_agent.bounds import valuation_of
from buyer_agent.brief import Brief
from protocol.errors import PeerError
from protocol.money import Price, to_total
from protocol.names import name_key
from protocol.terms import Line, Negotiable, Party, Terms
from supplier_agents.basket import Basket
from supplier_agents.feasible import Region
from supplier_agents.policy import Product
from supplier_agents.supplier import Supplier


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


class Pair:
    """The buyer and one supplier, with both sides' private values on the table."""

    def __init__(
        self, brief: Brief, basket: Basket, listed: Terms, negotiable: tuple[Negotiable, ...]
    ) -> None:
        self._brief = brief
        self._region = Region(basket, listed, negotiable)
        self._buying = valuation_of(brief.priorities, listed, negotiable)
        costs, worths = self._region.valuation.worths, self._buying.worths
        self._joint = {
            name: {o: worths[name][o] + costs[name][o] for o in costs[name] if o in worths[name]}
            for name in (term.name for term in negotiable)
        }

    def worth_minor(self, terms: Terms) -> int:
        return self._buying.worth(terms.options)

    def cost_minor(self, terms: Terms) -> int:
        """The supplier's, for the goods, the shipping and the terms."""
        region = self._region
        return to_total(region.cost_minor + terms.total_minor - region.valuation.net_minor(terms))

    def missed_minor(self, terms: Terms) -> int:
        """The joint surplus that the best options would add."""
        options = terms.options
        return sum(max(one.values()) - one[options[name]] for name, one in self._joint.items())

    def surplus(self, reservation_minor: Price, terms: Terms) -> Surplus:
        region, most = self._region, self._brief.most_minor(reservation_minor, terms.lines)
        buyer = to_total(most) + self.worth_minor(terms) - terms.total_minor
        supplier = to_total(region.valuation.net_minor(terms) - region.floor_minor)
        return Surplus(buyer, supplier, buyer + supplier + self.missed_minor(terms))

    def lowest_cost_minor(self) -> int | None:
        """The cost less the worth of the best terms, or None if no terms suit both sides."""
        if not all(self._joint.values()):
            return None
        best = {name: max(one, key=one.__getitem__) for name, one in self._joint.items()}
        terms = self._buying.list_terms.with_options(best)
        if not self._buying.accepts(terms):
            return None
        return self.cost_minor(terms) - self.worth_minor(terms)


def basket_for(supplier: Supplier, lines: Sequence[Line]) -> Basket:
    return Basket.of([supplier.products[name_key(line.item)] for line in lines], lines)


def lowest_cost(brief: Brief, suppliers: Iterable[Supplier]) -> int | None:
    """Over the suppliers that would take the whole order."""
    enquiry, costs = brief.enquiry("", Party("", "")), []
    for supplier in suppliers:
        with suppress(KeyError, PeerError):
            basket = basket_for(supplier, enquiry.lines)
            stocks = zip(basket.products, enquiry.lines, strict=True)
            if all(one.stock is None or one.stock >= line.quantity for one, line in stocks):
                costs.append(Pair(brief, basket, *basket.quote(enquiry)).lowest_cost_minor())
    return min((cost for cost in costs if cost is not None), default=None)


def lowest_split_cost(brief: Brief, suppliers: Iterable[Supplier]) -> int | None:
    """Of the cheapest award that the buyer's rules allow, at the suppliers' costs."""
    quotes, lowest = [], dict[str, Price]()
    for supplier in suppliers:
        lots = []
        for place, line in enumerate(brief.lines):
            if (product := supplier.products.get(name_key(line.item))) is not None:
                lots.append(_at_cost(product, place, brief))
                price = product.price_for(line.quantity)
                lowest[line.item] = min(price, lowest.get(line.item, price))
        quotes.append(Quote(supplier.party.name, tuple(lots)))
    weights = tuple([lowest.get(line.item, 1) for line in brief.lines])
    whole = sum([price * line.quantity for price, line in zip(weights, brief.lines, strict=True)])
    rules = (brief.max_suppliers, brief.max_share, weights, whole)
    best = solve_in_time(Problem(brief.lines, tuple(quotes), (), *rules))
    return to_total(best.cost_minor) if best else None


def _at_cost(product: Product, place: int, brief: Brief) -> Lot:
    tariff, is_late = product.tariff, brief.is_late(product.soonest_days)
    costs = tuple([(least, product.costed_for(least).cost_minor) for least in tariff.tiers])
    least_minor = tariff.min_order_minor * product.cost_minor // product.list_price_minor
    stock, shipping = product.stock, product.shipping_minor
    return Lot(place, costs, stock, tariff.pack_size, shipping, least_minor, is_late)
