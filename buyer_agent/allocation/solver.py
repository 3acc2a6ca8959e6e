"""The cheapest landed award."""

from buyer_agent.allocation.limit import Limit
from buyer_agent.allocation.problem import Allocation, OutOfTimeError, Package, Problem
from buyer_agent.allocation.rules import (
    fewest_suppliers,
    part_of,
    share_limit,
    tiers_of,
    usable_offers,
    whole_of,
)

SECONDS = 20.0


def solve(problem: Problem, seconds: float = SECONDS) -> Allocation | None:
    """The cheapest award, or None if there is none.

    If `seconds` run out, it is the best that was found, with its gap, or `OutOfTimeError`.
    """
    return solve_within(problem, Limit(seconds))


def solve_within(
    problem: Problem, limit: Limit, known: Allocation | None = None
) -> Allocation | None:
    """As `solve`, with a limit that may be shared, and perhaps an award to improve on."""
    single = _best_single(problem)
    award = Allocation((single,)) if single else None
    if problem.max_suppliers == 1 or _no_split_is_cheaper(problem, single):
        return award
    if fewest_suppliers(problem) > problem.max_suppliers:
        return None
    # Importing scipy takes longer than a whole purchase of one line.
    from buyer_agent.allocation.search import Search

    return Search(problem, limit, known or award).run()


def solve_in_time(problem: Problem) -> Allocation | None:
    """As `solve`, but None if time runs out too. `diagnose` can then say which it was."""
    try:
        return solve(problem)
    except OutOfTimeError:
        return None


def _best_single(problem: Problem) -> Package | None:
    """The cheapest way to buy everything from one supplier. Of equals, the first offer."""
    if share_limit(problem) is not None:
        return None
    whole = whole_of(problem)
    best = None
    for offer in problem.offers:
        if offer.quantities == whole and (best is None or offer.cost_minor < best.cost_minor):
            best = offer
    for quote in problem.quotes:
        part = part_of(problem, quote, whole)
        if part and (best is None or part.cost_minor < best.cost_minor):
            best = part
    return best


def _no_split_is_cheaper(problem: Problem, single: Package | None) -> bool:
    """A split of one line costs at least the whole of it at its cheapest member's unit price."""
    if len(problem.demand) > 1:
        return False
    line = problem.demand[0]
    for offer in usable_offers(problem):
        count = offer.quantities[0]
        if count < line.quantity and (
            single is None or offer.cost_minor * line.quantity <= single.cost_minor * count
        ):
            return False
    for quote in problem.quotes:
        for lot in quote.lots:
            for _, high, price in tiers_of(problem, lot):
                least = price * line.quantity + lot.shipping_minor
                if high * price < lot.min_order_minor or (
                    problem.within_reservation and least > line.unit_price_minor * line.quantity
                ):
                    continue
                if single is None or least < single.cost_minor:
                    return False
    return True
