"""Whom to ask again, and for what: for a cheaper award, or to bring one within the budget."""

from collections.abc import Collection, Sequence

from msgspec import Struct
from msgspec.structs import replace

from buyer_agent.allocation.problem import Allocation, Problem
from buyer_agent.allocation.solver import solve_in_time
from buyer_agent.estimates import Estimates
from buyer_agent.negotiation import Negotiation
from buyer_agent.sellers import Seller
from protocol.money import to_total
from protocol.terms import Line, unpriced


class Part(Struct, frozen=True):
    """Some lines to ask a seller for. A `Request` says what the two amounts mean."""

    seller: Seller
    lines: Sequence[Line]
    expected_minor: int | None = None
    room_minor: int | None = None


def for_a_cheaper_award(
    estimates: Estimates, problem: Problem, without: Collection[str], firm: Allocation | None
) -> tuple[list[Part], float]:
    """The parts that the best award by the estimates still needs, if it beats the `firm` one.

    With no firm award, one that has lines over their reservation prices is worth a try. The
    second value is the solver's gap.
    """
    for lenient in (False, True) if firm is None else (False,):
        while best := _best(estimates, problem, without, lenient):
            if firm and to_total(best.cost_minor) >= to_total(firm.cost_minor):
                return [], best.gap
            parts = _not_yet_offered(best, estimates, problem, lenient)
            # What has failed is not tried again, least of all after a veto. Each bar takes at
            # least one line from one supplier, so the loop ends.
            if not (
                repeats := [one for one in parts if estimates.has_failed(one.seller, one.lines)]
            ):
                return parts, best.gap
            for part in repeats:
                estimates.bar_the_worst(part.seller, part.lines)
    return [], 0.0


def for_the_budget(
    estimates: Estimates,
    winners: Sequence[Negotiation],
    everyone: Sequence[Negotiation],
    excess_minor: int,
) -> list[Part]:
    """The same parts again, of each winner that came down when last asked, or was asked once.

    Nobody knows which of them has room, so each is asked to make up all of the excess, and is
    taken at its old price too. The last that is left must make it up.
    """
    parts = []
    for one in winners:
        same = [n for n in everyone if (n.listing.did, n.part) == (one.listing.did, one.part)]
        total, seller = one.ask.total_minor, estimates.seller(one.listing.did)
        if seller and same[-1] is one and all(total < n.ask.total_minor for n in same[:-1]):
            room = max(total - excess_minor, total // 2)
            parts.append(Part(seller, unpriced(one.ask.lines), total, room))
    return [replace(parts[0], expected_minor=None)] if len(parts) == 1 else parts


def _best(
    estimates: Estimates, problem: Problem, without: Collection[str], lenient: bool
) -> Allocation | None:
    quotes = tuple(estimates.quotes(problem.demand, without, lenient=lenient))
    return solve_in_time(replace(problem, quotes=quotes, within_reservation=not lenient))


def _not_yet_offered(
    best: Allocation, estimates: Estimates, problem: Problem, lenient: bool
) -> list[Part]:
    return [
        Part(
            estimates.named[part.supplier],
            [Line(problem.demand[n].item, count) for n, count in sorted(part.quantities.items())],
            None if lenient else to_total(part.cost_minor),
        )
        for part in best.parts
        if not any(part is offer for offer in problem.offers)
    ]
