"""A seat at a deal of many terms, where a negotiator may still think in one number.

Offers reach it as price-equivalents, and the optimizer turns the number that it names into terms.
"""

from collections.abc import Iterator
from typing import Protocol

from msgspec.structs import replace

from negotiation.optimizer import Optimizer
from negotiation.reserve import TYPICAL_LIMIT, reserve_under
from negotiation.seat import Choice, Runtime, Seat
from negotiation.stance import Stance
from negotiation.valuation import Valuation
from negotiation.view import Decision, Feasible, Offer, View, price_steps
from protocol.acts import Act
from protocol.rulebook import ACCEPT, COUNTER, HOLD
from protocol.terms import Opening, Terms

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


class TermsSeat(Seat):
    """The stance's opening and limit are price-equivalents."""

    def __init__(
        self, opening: Opening, stance: Stance, runtime: Runtime, stream: str, bounds: Bounds
    ) -> None:
        self._valuation = valuation = bounds.valuation
        if stance.budget_minor is not None:
            stance = _within_budget(stance, stance.budget_minor, valuation)
        super().__init__(opening, valuation.side, stance, runtime, stream)
        self._bounds = bounds
        self._optimizer = Optimizer(valuation, opening.rounds)
        self._chosen: dict[float, dict[str, str]] = {}

    def cost_minor(self) -> int:
        valuation = self._valuation
        return valuation.net_minor(self.their_offers[-1].terms) + valuation.carriage_minor

    def view(self, rival_offers: tuple[Offer, ...] = ()) -> View:
        theirs = self.their_offers[-1].terms if self.their_offers else None
        view = replace(
            super().view(rival_offers),
            list_price_minor=max(self._valuation.equivalent(self._list_terms), 1),
            negotiable=self._valuation.negotiable,
            valuation=self._valuation,
            feasible=self._bounds.offers(theirs) if theirs else (),
        )
        return view if view.closing else replace(view, packages=self._packages(view))

    def replay(self, act: Act) -> None:
        super().replay(act)
        if (terms := act.terms) is None:
            return
        mine = act.sender is self.session.side
        self._optimizer.note(terms, mine)
        self._chosen.clear()
        equivalent = max(self._valuation.equivalent(terms), 1)
        if mine:
            self.my_offers = _last_at(self.my_offers, equivalent)
            return
        net: int | None = self.cost_minor()
        if not self._bounds.allows(terms):
            # A predicate, put as the one thing that a price negotiator understands.
            limit = self._stance.limit_minor
            equivalent = max(equivalent, limit + 1) if self._buying else min(equivalent, limit - 1)
            net = None
        self.their_offers = _last_at(self.their_offers, equivalent, net)

    def _resolve(self, decision: Decision) -> Choice:
        if decision.move is HOLD and not self.my_offers:
            opening = self._stance.opening_minor
            decision = replace(decision, move=COUNTER, unit_price_minor=opening, terms=None)
        if decision.move is not COUNTER or decision.terms is not None:
            return super()._resolve(decision)
        equivalent = self._whole_price(decision.unit_price_minor)
        if self.their_offers and self._bounds.allows(self.their_offers[-1].terms):
            theirs = self.their_offers[-1].unit_price_minor
            if equivalent >= theirs if self._buying else equivalent <= theirs:
                return super()._resolve(replace(decision, move=ACCEPT))
        terms = self._terms_for(equivalent)
        return super()._resolve(
            replace(decision, unit_price_minor=terms.unit_price_minor, terms=terms.options)
        )

    def _terms_for(self, equivalent_minor: int) -> Terms:
        wanted = self._valuation.terms_for(equivalent_minor, self._options(1.0))
        if (allowed := self._nearest(wanted)) == wanted:
            return wanted
        # The price can go no further, so whatever else is to be given must be given in terms.
        leaning = [self._valuation.terms_for(equivalent_minor, self._options(w)) for w in _LEANINGS]
        return max([allowed, *map(self._nearest, leaning)], key=self._optimizer.their_gain)

    def _options(self, own_weight: float) -> dict[str, str]:
        if own_weight not in self._chosen:
            if self._buying and not self.my_offers:
                # A buyer opens by asking for what it would like, whether that is on offer or not.
                worths = self._valuation.worths.items()
                options = {name: max(own, key=own.__getitem__) for name, own in worths}
            else:
                options = self._optimizer.choose(self.session.round + self._buying, own_weight)
            self._chosen[own_weight] = options
        return self._chosen[own_weight]

    def _nearest(self, terms: Terms) -> Terms:
        return self._bounds.nearest(terms, not self._buying and self.session.is_firm(COUNTER))

    def _packages(self, view: View) -> tuple[Decision, ...]:
        """Each of the menu's prices as whole terms, and then the policy's own answers."""
        mine = self.my_offers[-1].terms if self.my_offers else None
        packages = dict.fromkeys(terms for terms in self._candidates(view) if terms != mine)
        counters = [Decision.counter(t.unit_price_minor, terms=t.options) for t in packages]
        return (*([Decision.hold()] if mine else []), *counters[:_MOST_PACKAGES])

    def _candidates(self, view: View) -> Iterator[Terms]:
        for step in price_steps(view):
            equivalent = step.unit_price_minor or self.my_offers[-1].unit_price_minor
            yield self._terms_for(equivalent)
        yield from (offer.terms for offer in view.feasible)


def _last_at(
    offers: tuple[Offer, ...], equivalent_minor: int, net_minor: int | None = None
) -> tuple[Offer, ...]:
    last = replace(offers[-1], unit_price_minor=equivalent_minor, net_minor=net_minor)
    return (*offers[:-1], last)


def _within_budget(stance: Stance, budget_minor: int, valuation: Valuation) -> Stance:
    """A reserve that the budget covers with any options. A bid cut to the budget would name it."""
    dearest = sum(max(own.values(), default=0) for own in valuation.worths.values())
    room = budget_minor - valuation.carriage_minor - dearest
    most = int(room // valuation.list_terms.quantity / TYPICAL_LIMIT)
    return replace(stance, reserve_minor=reserve_under(min(stance.limit_minor, most), stance.seed))
