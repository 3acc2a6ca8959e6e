"""Why there is no award, and what each constraint added to the one that there is."""

from contextlib import suppress
from fractions import Fraction
from math import ceil

from msgspec.structs import replace

from buyer_agent.allocation.limit import Limit
from buyer_agent.allocation.obstacles import WHOLE_OFFERS, line_obstacles
from buyer_agent.allocation.problem import Allocation, Constraint, Obstacle, OutOfTimeError, Problem
from buyer_agent.allocation.rules import (
    fewest_suppliers,
    lifted,
    part_of,
    share_limit,
    stocks_of,
    suppliers_of,
    ticks,
    weight_of,
)
from buyer_agent.allocation.solver import SECONDS, solve_within
from protocol.money import Price

# The slowest to solve is last, so that it is the one left out if time is short.
COSTED: tuple[Constraint, ...] = ("max_share", "delivery", "stock", "minimums", "max_suppliers")
# The buyer's own rules come first, since they are the easiest to change.
BLAMED: tuple[Constraint, ...] = (
    "max_suppliers", "max_share", "reservation", "minimums", "delivery", "stock",
)  # fmt: skip
# Under a share, the last few cents of a large award are seldom proved.
CLOSE_ENOUGH = 1e-5

OUT_OF_TIME = Obstacle(
    "time", "", "No award was found in the time allowed. Try fewer lines, or looser `buyer.award`."
)


def constraint_costs(
    problem: Problem, seconds: float = 2 * SECONDS, best: Allocation | None = None
) -> dict[Constraint, Price]:
    """How much cheaper the best award is without each constraint that is in play, alone.

    One that is not solved within `seconds`, which they all share, is left out. Passing what `solve`
    gave for this problem as `best` saves solving it again.
    """
    limit = Limit(seconds)
    freer = {constraint: lifted(problem, constraint) for constraint in COSTED}
    in_play = [constraint for constraint in COSTED if freer[constraint] != problem]
    if in_play and not best:
        with suppress(OutOfTimeError):
            best = solve_within(problem, limit)
    if not best or best.gap > CLOSE_ENOUGH:
        return {}
    awards = {constraint: solve_within(freer[constraint], limit, best) for constraint in in_play}
    return {
        constraint: best.cost_minor - award.cost_minor
        for constraint, award in awards.items()
        if award and award.gap <= CLOSE_ENOUGH
    }


def diagnose(problem: Problem, seconds: float = SECONDS) -> Obstacle:
    """Why `solve` gave no award.

    Constraints are lifted one after another, and the one that at last lets an award through is
    named. So it stands in the way even with those before it gone.
    """
    limit = Limit(seconds, settles=True)
    try:
        if obstacles := list(line_obstacles(problem, limit)):
            first = obstacles[0]
            others = [each.constraint for each in obstacles].count(first.constraint) - 1
            return replace(first, detail=first.detail + _likewise(others))
        if solve_within(problem, limit):
            return OUT_OF_TIME
        for constraint in BLAMED:
            freer = lifted(problem, constraint)
            if freer != problem and (award := solve_within(freer, limit)):
                return _order_obstacle(problem, constraint, award, limit)
            problem = freer
    except OutOfTimeError:
        return OUT_OF_TIME
    return Obstacle("not_sold", "", f"{WHOLE_OFFERS} the order.")


def _likewise(others: int) -> str:
    lines = "1 other line has" if others == 1 else f"{others:,} other lines have"
    return f" {lines} the same fault." if others else ""


def _order_obstacle(
    problem: Problem, constraint: Constraint, freed: Allocation, limit: Limit
) -> Obstacle:
    """`freed` is an award that breaks only this constraint."""
    item = problem.demand[0].item if len(problem.demand) == 1 else ""
    if constraint == "max_suppliers":
        line, detail = _too_few_suppliers(problem, len(freed.parts), limit)
    elif constraint == "max_share":
        line, detail = _too_small_a_share(problem)
    elif constraint == "minimums":
        line, detail = _under_a_minimum(problem, freed)
    elif constraint == "reservation":
        line, detail = "", "No award is within the reservation prices, with any shipping counted."
    else:
        rest = "is not in stock" if constraint == "stock" else "cannot be delivered in time"
        line, detail = "", f"{WHOLE_OFFERS} the order. What would fill it {rest}."
    return Obstacle(constraint, line or item, detail)


def _too_few_suppliers(problem: Problem, enough: int, limit: Limit) -> tuple[str, str]:
    most = problem.max_suppliers
    needed = max(most + 1, fewest_suppliers(problem))
    # The figure is true at every step, so a closer one is not worth a long wait.
    limit = Limit(min(limit.seconds_left, SECONDS / 8), settles=True)
    with suppress(OutOfTimeError):
        while needed < enough and not solve_within(replace(problem, max_suppliers=needed), limit):
            needed += 1
    within = "" if share_limit(problem) is None else f" with none over {_share(problem)}"
    detail = (
        f"It takes at least {needed} suppliers{within}, and `buyer.award.max_suppliers` is {most}."
    )
    chosen, lacking = _widest(problem)
    short = [(line, lack) for line, lack in zip(problem.demand, lacking, strict=True) if lack]
    if not short:
        return "", detail
    line, lack = short[0]
    who = (
        f"{chosen[0]} comes closest, and" if most == 1 else f"For example, {' with '.join(chosen)}"
    )
    count = f"only {line.quantity - lack:,}" if lack < line.quantity else "none"
    fact = f"{who} can supply {count} of the {line.quantity:,} {line.item}."
    return line.item, f"{detail} {fact}{_likewise(len(short) - 1)}"


def _widest(problem: Problem) -> tuple[list[str], list[int]]:
    """As many suppliers as are allowed, each adding the most, and what each line then lacks."""
    stocks, others = stocks_of(problem), suppliers_of(problem)
    chosen, lacking = [], [line.quantity for line in problem.demand]

    def left_by(supplier: str) -> list[int]:
        pairs = zip(lacking, stocks, strict=True)
        return [max(lack - stock.get(supplier, 0), 0) for lack, stock in pairs]

    def shortfall(supplier: str) -> float:
        pairs = zip(left_by(supplier), problem.demand, strict=True)
        return sum([lack / line.quantity for lack, line in pairs])

    for _ in range(problem.max_suppliers):
        chosen.append(min(others, key=shortfall))
        others.remove(chosen[-1])
        lacking = left_by(chosen[-1])
    return chosen, lacking


def _too_small_a_share(problem: Problem) -> tuple[str, str]:
    rule = f"`buyer.award.max_share` is {_share(problem)}"
    unrivalled: dict[str, dict[int, int]] = {}
    for place, stocks in enumerate(stocks_of(problem)):
        spare = sum(stocks.values()) - problem.demand[place].quantity
        for supplier, stock in stocks.items():
            if stock > spare:
                unrivalled.setdefault(supplier, {})[place] = stock - spare
    for supplier, quantities in unrivalled.items():
        if (weight := weight_of(problem, quantities)) > (share_limit(problem) or 0):
            place = max(quantities, key=lambda each: weight_of(problem, {each: quantities[each]}))
            item = problem.demand[place].item
            percent = ceil(Fraction(1000 * weight, ticks(problem.whole_minor))) / 10
            return item, (
                f"What only {supplier} can supply, such as {quantities[place]:,} {item}, "
                f"is {percent:g}% of the order, and {rule}."
            )
    names = len(suppliers_of(problem))
    return "", f"{rule}, and the {names} bids do not let the order be divided that evenly."


def _under_a_minimum(problem: Problem, freed: Allocation) -> tuple[str, str]:
    quotes = {quote.supplier: quote for quote in problem.quotes}
    short = next(
        part
        for part in freed.parts
        if part not in problem.offers
        and not part_of(problem, quotes[part.supplier], part.quantities)
    )
    lots = [lot for lot in quotes[short.supplier].lots if lot.line in short.quantities]
    item = problem.demand[max(lots, key=lambda lot: lot.min_order_minor).line].item
    return item, (
        "No award meets every supplier's minimum order. "
        f"{short.supplier} could supply {item}, but its part would not meet its minimums."
    )


def _share(problem: Problem) -> str:
    return f"{float(problem.max_share * 100):g}%"
