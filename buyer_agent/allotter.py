"""Who gets the order: the best agreed offer, or the cheapest set of them that covers it exactly.

An offer is only ever taken whole. If the estimates say that another split would be cheaper, or that
only another would do, its suppliers are asked for their parts, and haggle over those afresh.
"""

from collections.abc import Callable, Iterable, Sequence
from datetime import date
from fractions import Fraction

from msgspec import Struct
from msgspec.structs import replace

from buyer_agent.allocation.explain import constraint_costs, diagnose
from buyer_agent.allocation.problem import Obstacle, Package, Problem
from buyer_agent.allocation.solver import solve_in_time
from buyer_agent.asking_again import Part, for_a_cheaper_award, for_the_budget
from buyer_agent.brief import Brief
from buyer_agent.endings import in_words
from buyer_agent.estimates import Estimates
from buyer_agent.needs import Steps
from buyer_agent.negotiation import Negotiation
from buyer_agent.shortlist import Shortlist
from negotiation.journal import Allotted, Awarded, Event
from protocol.money import Price, to_total
from protocol.terms import Line, remainder, unpriced

# How often suppliers may be asked again in one purchase.
MOST_WAVES = 8
# A smaller gap is the solver's tolerance, and not its time running out.
_GAP_PLACES = 5


class Plan(Struct, frozen=True):
    """The offers to take, or else whom to ask for what. With neither, nothing more can be had."""

    winners: Sequence[Negotiation] = ()
    parts: Sequence[Part] = ()


class Allotter:
    """Its `closed` arguments are the negotiations that the buyer is bound by."""

    def __init__(
        self,
        brief: Brief,
        shortlist: Shortlist,
        note: Callable[[Event], None],
        earlier: Sequence[Event],
    ) -> None:
        self._brief = brief
        self._shortlist = shortlist
        self._negotiations = shortlist.negotiations
        self._note = note
        self._last = next((one for one in reversed(earlier) if type(one) is Allotted), None)
        self._awarded = {one.session_id for one in earlier if type(one) is Awarded}
        self._gap = 0.0

    def unbought(self, deals: Iterable[Negotiation]) -> list[Line]:
        return [line for line in self._left(deals) if line.quantity > 0]

    def is_over_demand(self, deals: Iterable[Negotiation]) -> bool:
        return any(line.quantity < 0 for line in self._left(deals))

    def is_too_late(self, one: Negotiation) -> bool:
        """Whether an order placed now would arrive after its last day, as after a slow approval."""
        if not (need_by := self._brief.need_by):
            return False
        days_left = (date.fromisoformat(need_by) - date.fromtimestamp(one.seat.now())).days
        return days_left < one.ask.delivery_days

    def plan(self, closed: Sequence[Negotiation]) -> Steps[Plan]:
        agreed = [one for one in self._negotiations if one.is_agreed and one not in closed]
        if not self._brief.may_split:
            return self._allot((yield from self._one_of(agreed)), closed)
        chosen = self._last.session_ids if self._last else ()
        kept = [one for one in agreed if one.seat.session_id in chosen]
        # An award stands while its offers do, so a solver that is cut short cannot change its mind.
        if kept and {one.seat.session_id for one in (*closed, *kept)} == set(chosen):
            return Plan(kept)
        plan = self._split(agreed, closed)
        if plan.parts:
            return plan
        # If a deal has fallen through and nobody can make it good, the rest are still bought.
        fits = set(chosen) >= {one.seat.session_id for one in closed}
        return self._allot(plan.winners or (kept if fits else ()), closed)

    def passed_over(self, closed: Sequence[Negotiation]) -> list[Negotiation]:
        """The agreed offers that were cheaper than the one that a negotiator chose."""
        if self._brief.may_split:
            return []
        paid = max([one.seat.cost_minor() for one in closed])
        agreed = (one for one in self._negotiations if one.is_agreed and one not in closed)
        return [one for one in agreed if one.seat.cost_minor() < paid]

    def is_covered(self, closed: Sequence[Negotiation]) -> bool:
        """Whether the offers that are agreed already make up the order."""
        agreed = [one for one in self._negotiations if one.is_agreed and one not in closed]
        if not (agreed and self._brief.may_split):
            return bool(agreed)
        return (
            solve_in_time(self._problem(self._shortlist.estimates(), agreed, closed)[0]) is not None
        )

    def obstacle(self, closed: Sequence[Negotiation]) -> Obstacle | None:
        """The line and the constraint that leave no award, where it is not plain without."""
        brief, has_asked = self._brief, bool(self._negotiations)
        is_plain = len(brief.lines) == 1 and not brief.may_split
        if closed or (has_asked and (is_plain or not brief.explains)):
            return None
        estimates = self._shortlist.estimates()
        demand = tuple(estimates.order.values())
        problem = estimates.problem(demand, estimates.all_quotes(demand))
        if solve_in_time(problem) is None:
            return diagnose(problem)
        problem = replace(problem, within_reservation=True)
        if has_asked and solve_in_time(problem) is None:
            return diagnose(problem)
        agreed = [one for one in self._negotiations if one.is_agreed]
        if agreed and (left := self.unbought(agreed)):
            return Obstacle("agreement", left[0].item, f"No offer was agreed for {in_words(left)}.")
        return None

    def _one_of(self, agreed: Sequence[Negotiation]) -> Steps[list[Negotiation]]:
        """An earlier run's winner stands, since a person may have approved that very deal."""
        left: Sequence[Negotiation] = [n for n in agreed if n.seat.session_id in self._awarded]
        if agreed and not left:
            left = yield from self._shortlist.picks.choose(agreed)
        return [min(left, key=rank)] if left else []

    def _left(self, deals: Iterable[Negotiation]) -> list[Line]:
        return remainder(self._brief.lines, [one.ask for one in deals])

    def _split(self, agreed: Sequence[Negotiation], closed: Sequence[Negotiation]) -> Plan:
        estimates, budget = self._shortlist.estimates(), self._brief.budget_minor
        problem, offerers = self._problem(estimates, agreed, closed)
        if problem.max_suppliers < 1:
            return Plan()
        firm, parts = solve_in_time(problem), list[Part]()
        winners = [offerers[id(part)] for part in firm.parts] if firm else []
        may_ask = len(self._shortlist.waves) < MOST_WAVES
        if may_ask and not (firm and self._has_come_true()):
            parts, self._gap = for_a_cheaper_award(estimates, problem, self._full(closed), firm)
        total = sum([one.ask.total_minor for one in (*closed, *winners)])
        if may_ask and not parts and budget and total > budget:
            parts = for_the_budget(estimates, winners, self._negotiations, total - budget)
        self._gap = max(self._gap, firm.gap if firm else 0)
        return Plan(parts=parts) if parts else Plan(winners)

    def _problem(
        self, estimates: Estimates, agreed: Sequence[Negotiation], closed: Sequence[Negotiation]
    ) -> tuple[Problem, dict[int, Negotiation]]:
        """Of buying the rest from the agreed offers, and whose each is, by the package's `id`."""
        wanted, full = self.unbought(closed), self._full(closed)
        demand = tuple([replace(estimates.order[n.item], quantity=n.quantity) for n in wanted])
        places = {line.item: place for place, line in enumerate(demand)}
        offers = {
            one: _package(one, estimates.names.get(one.listing.did, one.listing.did), places)
            for one in agreed
            if one.listing.did not in full and all(n.item in places for n in one.ask.lines)
        }
        room = self._brief.max_suppliers - len({one.listing.did for one in closed})
        problem = estimates.problem(demand)
        problem = replace(problem, offers=tuple(offers.values()), max_suppliers=room)
        return problem, {id(package): one for one, package in offers.items()}

    def _full(self, closed: Sequence[Negotiation]) -> set[str]:
        """The suppliers that get no second deal, since it could take them over their share."""
        return {one.listing.did for one in closed if self._brief.max_share < 1}

    def _has_come_true(self) -> bool:
        """Whether everyone who was last asked again has agreed, for just what was asked."""
        agreed = {(n.listing.did, unpriced(n.ask.lines)) for n in self._negotiations if n.is_agreed}
        waves = self._shortlist.waves
        return bool(waves) and all((one.did, one.lines) in agreed for one in waves[-1].requests)

    def _allot(self, winners: Sequence[Negotiation], closed: Sequence[Negotiation]) -> Plan:
        brief, everyone = self._brief, (*closed, *winners)
        winners = [one for one in self._negotiations if one in winners]
        ids = tuple([one.seat.session_id for one in self._negotiations if one in everyone])
        is_news = self._last is None or self._last.session_ids != ids
        if winners and is_news and (brief.may_split or brief.explains):
            is_whole = brief.explains and not closed and not self.unbought(winners)
            self._last = Allotted(
                ids, round(self._gap, _GAP_PLACES), self._costs(winners) if is_whole else {}
            )
            self._note(self._last)
        return Plan(winners)

    def _costs(self, winners: Sequence[Negotiation]) -> dict[str, int]:
        """A supplier that was never asked is taken to give the discount that the winners gave."""
        estimates = self._shortlist.estimates()
        listed = sum([one.seat.session.opening.list_terms.goods_minor for one in winners])
        ratio = Fraction(sum([one.ask.goods_minor for one in winners])) / Fraction(listed)
        demand = tuple(estimates.order.values())
        costs = constraint_costs(estimates.problem(demand, estimates.all_quotes(demand, ratio)))
        return {name: to_total(cost) for name, cost in costs.items()}


def rank(one: Negotiation) -> tuple[Price, float]:
    """The lowest cost to the buyer, and then trust."""
    return one.seat.cost_minor(), -one.seat.trust


def _package(one: Negotiation, supplier: str, places: dict[str, int]) -> Package:
    quantities = {places[line.item]: line.quantity for line in one.ask.lines}
    return Package(supplier, quantities, one.seat.cost_minor())
