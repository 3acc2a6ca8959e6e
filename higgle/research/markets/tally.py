"""What one period of one market came to, as sums that can be added across periods."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from buyer_agent.brief import Brief
from protocol.money import to_total
from supplier_agents.policy import Product


@dataclass
class MarketTally:
    """`sold` is units by supplier, `outcomes` is purchases by how they ended, and `reputations`
    is each supplier group's mean at the period's end."""

    suppliers: int = 0
    purchases: int = 0
    deals: int = 0
    reneged: int = 0
    paid_minor: int = 0
    value_minor: int = 0
    cost_minor: int = 0
    best_gains_minor: int = 0
    outcomes: Counter[str] = field(default_factory=Counter)
    sold: Counter[str] = field(default_factory=Counter)
    sold_by_group: Counter[int] = field(default_factory=Counter)
    reputations: dict[int, float] = field(default_factory=dict)
    first_failure: str = ""


def total(periods: Sequence[MarketTally]) -> MarketTally:
    """The flows of all the periods, with the suppliers and reputations of the last."""
    whole = MarketTally(suppliers=periods[-1].suppliers, reputations=periods[-1].reputations)
    for one in periods:
        whole.purchases += one.purchases
        whole.deals += one.deals
        whole.reneged += one.reneged
        whole.paid_minor += one.paid_minor
        whole.value_minor += one.value_minor
        whole.cost_minor += one.cost_minor
        whole.best_gains_minor += one.best_gains_minor
        whole.outcomes.update(one.outcomes)
        whole.sold.update(one.sold)
        whole.sold_by_group.update(one.sold_by_group)
        whole.first_failure = whole.first_failure or one.first_failure
    return whole


def best_gains_minor(wants: Iterable[Brief], products: Iterable[Product]) -> int:
    """The gains if the keenest buyers had the cheapest stock, with orders split and no budgets."""
    supply = sorted(products, key=lambda product: product.cost_minor, reverse=True)
    gains = taken = 0
    for brief in sorted(wants, key=lambda one: one.reservation_price_minor, reverse=True):
        wanted = brief.quantity
        while wanted and supply and supply[-1].cost_minor < brief.reservation_price_minor:
            cheapest = supply[-1]
            units = wanted if cheapest.stock is None else min(wanted, cheapest.stock - taken)
            gains += to_total(units * (brief.reservation_price_minor - cheapest.cost_minor))
            wanted, taken = wanted - units, taken + units
            if taken == cheapest.stock:
                supply.pop()
                taken = 0
    return gains
