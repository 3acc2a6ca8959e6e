"""What a buyer's negotiator knows that it cannot take: other options, or more than the budget."""

from negotiation.valuation import Priorities, Valuation, worths_of
from negotiation.view import Feasible
from protocol.rulebook import BUYER
from protocol.terms import Negotiable, Terms


def valuation_of(
    priorities: Priorities, listed: Terms, negotiable: tuple[Negotiable, ...], per: int = 1
) -> Valuation:
    offered = {name: (option,) for name, option in listed.options.items()} | {
        term.name: term.options for term in negotiable
    }
    worths = {
        name: worths_of(name, own, offered.get(name, ()), listed.goods_minor)
        for name, own in priorities.items()
    }
    return Valuation(BUYER, listed, negotiable, worths, listed.shipping_minor, per)


class BuyerBounds:
    def __init__(self, valuation: Valuation, budget_minor: int | None) -> None:
        self.valuation = valuation
        self._budget_minor = budget_minor

    def allows(self, terms: Terms) -> bool:
        budget = self._budget_minor
        return self.valuation.accepts(terms) and (budget is None or terms.total_minor <= budget)

    def nearest(self, terms: Terms, firm: bool) -> Terms:
        if self._budget_minor is None or terms.total_minor <= self._budget_minor:
            return terms
        price = self.valuation.price_under(self._budget_minor - terms.shipping_minor)
        return self.valuation.terms_at(price, terms.options)

    def offers(self, proposal: Terms) -> tuple[Feasible, ...]:
        return ()
