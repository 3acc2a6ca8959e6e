"""Between whole offers and the one figure that a negotiator haggles in.

An offer reaches the negotiator as its worth, and the worth that it names leaves as whole terms,
whose options the optimizer picks. A seat needs this wherever worth and price can differ.
"""

from collections.abc import Iterator
from typing import Protocol

from msgspec.structs import replace

from negotiation.optimizer import Optimizer
from negotiation.valuation import Valuation
from negotiation.view import Decision, Feasible, View, price_steps
from protocol.money import Price
from protocol.rulebook import BUYER, COUNTER
from protocol.session import Session
from protocol.terms import Terms

_LEANINGS = (0.5, 0.0)
_MOST_PACKAGES = 20


class Bounds(Protocol):
    """The limits that a side's negotiator may know of. A buyer's hard cap is not one."""

    @property
    def valuation(self) -> Valuation: ...

    def allows(self, terms: Terms) -> bool: ...

    def nearest(self, terms: Terms, firm: bool) -> Terms:
        """The same options, at the nearest price that this side may offer."""

    def offers(self, proposal: Terms) -> tuple[Feasible, ...]: ...


class Packager:
    def __init__(self, session: Session, bounds: Bounds, limit_minor: int) -> None:
        self.bounds = bounds
        self.valuation = bounds.valuation
        self._session = session
        self._limit_minor = limit_minor
        self._buying = session.side is BUYER
        self._optimizer = Optimizer(self.valuation, session.opening.rounds)
        self._chosen: dict[float, dict[str, str]] = {}

    def weigh(self, terms: Terms, is_mine: bool) -> tuple[int, Price | None]:
        """Take in an offer by either side, and give its `worth_minor` and `net_minor`."""
        self._optimizer.note(terms, is_mine)
        self._chosen.clear()
        worth, limit = max(self.valuation.equivalent(terms), 1), self._limit_minor
        if is_mine:
            return worth, None
        if self.bounds.allows(terms):
            return worth, self.valuation.landed_minor(terms)
        # Ruled out, put as the one thing that a price negotiator understands.
        return max(worth, limit + 1) if self._buying else min(worth, limit - 1), None

    def complete(self, view: View) -> View:
        """The view with the offers that this side could make next."""
        if view.their_offers:
            view = replace(view, feasible=self.bounds.offers(view.their_offers[-1].terms))
        if view.closing:
            return view
        mine = view.my_offers[-1].terms if view.my_offers else None
        others = (terms for terms in self._candidates(view) if terms != mine)
        packages = dict.fromkeys((t.unit_price_minor, tuple(t.options.items())) for t in others)
        counters = [Decision.counter(price, terms=dict(options)) for price, options in packages]
        holds = [Decision.hold()] if mine else []
        return replace(view, packages=(*holds, *counters[:_MOST_PACKAGES]))

    def terms_for(self, worth_minor: int) -> Terms:
        wanted = self.valuation.terms_for(worth_minor, self._options(1.0))
        if (allowed := self._nearest(wanted)) == wanted:
            return wanted
        # The price can go no further, so whatever else is to be given must be given in terms.
        leaning = [self.valuation.terms_for(worth_minor, self._options(w)) for w in _LEANINGS]
        return max([allowed, *map(self._nearest, leaning)], key=self._optimizer.their_gain)

    def _options(self, own_weight: float) -> dict[str, str]:
        if own_weight not in self._chosen:
            if self._buying and not self._session.round:
                # A buyer opens by asking for what it would like, whether that is on offer or not.
                worths = self.valuation.worths.items()
                options = {name: max(own, key=own.__getitem__) for name, own in worths}
            else:
                options = self._optimizer.choose(self._session.round + self._buying, own_weight)
            self._chosen[own_weight] = options
        return self._chosen[own_weight]

    def _nearest(self, terms: Terms) -> Terms:
        return self.bounds.nearest(terms, not self._buying and self._session.is_firm(COUNTER))

    def _candidates(self, view: View) -> Iterator[Terms]:
        """Each of the menu's prices as whole terms, and then the policy's own answers."""
        for step in price_steps(view):
            yield self.terms_for(int(step.unit_price_minor or view.my_offers[-1].worth_minor))
        yield from (offer.terms for offer in view.feasible)
