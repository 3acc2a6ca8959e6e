"""Why there is no award, and what each constraint added to the one that there is."""

from fractions import Fraction

from msgspec.structs import replace

from buyer_agent.allocation.problem import (
    Constraint,
    Lot,
    Obstacle,
    OutOfTimeError,
    Problem,
    Quote,
)
from buyer_agent.allocation.rules import share_limit, suppliers_of
from buyer_agent.allocation.solver import SECONDS, solve
from protocol.money import Price

COSTED: tuple[Constraint, ...] = ("delivery", "stock", "minimums", "max_suppliers", "max_share")


def constraint_costs(problem: Problem, seconds: float = SECONDS) -> dict[Constraint, Price]:
    """How much cheaper the best award is without each constraint that is in play."""
    costs: dict[Constraint, Price] = {}
    try:
        best = solve(problem, seconds)
        for constraint in COSTED:
            freer = lifted(problem, constraint)
            if best and not best.gap and freer != problem:
                award = solve(freer, seconds)
                if award and not award.gap:
                    costs[constraint] = best.cost_minor - award.cost_minor
    except OutOfTimeError:
        pass
    return costs


def diagnose(problem: Problem) -> Obstacle:
    """Why nothing meets the demand."""
    order: tuple[Constraint, ...] = (
        "max_suppliers", "max_share", "reservation", "minimums", "stock", "delivery"
    )  # fmt: skip
    for constraint in order:
        problem = lifted(problem, constraint)
        try:
            if solve(problem):
                return Obstacle(constraint, "", f"No award meets the constraint: {constraint}.")
        except OutOfTimeError:
            return Obstacle("time", "", "No award was found in time.")
    return Obstacle("not_sold", "", "The bids do not cover the order.")


def lifted(problem: Problem, constraint: Constraint) -> Problem:
    """The problem without one constraint. It is an equal problem if that is not in play."""
    if constraint == "max_suppliers":
        everyone = len(suppliers_of(problem))
        return replace(problem, max_suppliers=max(problem.max_suppliers, everyone))
    if constraint == "max_share":
        return problem if share_limit(problem) is None else replace(problem, max_share=Fraction(1))
    if constraint == "reservation":
        return replace(problem, within_reservation=False)

    def free(lot: Lot) -> Lot:
        if constraint == "delivery":
            return replace(lot, is_late=False)
        if constraint == "stock":
            is_short = lot.most is not None and lot.most < problem.demand[lot.line].quantity
            return replace(lot, most=None) if is_short else lot
        (least, price), *higher = lot.prices
        return replace(
            lot, prices=((min(least, 1), price), *higher), pack_size=1, min_order_minor=0
        )

    quotes = [Quote(quote.supplier, tuple(map(free, quote.lots))) for quote in problem.quotes]
    return replace(problem, quotes=tuple(quotes))
