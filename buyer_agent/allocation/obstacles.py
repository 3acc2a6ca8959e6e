"""Why one line cannot be bought, whatever the rest of the order is."""

from collections.abc import Iterator

from msgspec.structs import replace

from buyer_agent.allocation.limit import Limit
from buyer_agent.allocation.problem import Constraint, Obstacle, Package, Problem, Quote
from buyer_agent.allocation.rules import lifted, stocks_of
from buyer_agent.allocation.solver import solve_within

WHOLE_OFFERS = "An offer is taken whole, and those that were made do not add up to"


def line_obstacles(problem: Problem, limit: Limit) -> Iterator[Obstacle]:
    """An obstacle for each line that cannot be filled even by any number of suppliers."""
    for alone in _each_line(problem):
        if _can_fill(alone, limit):
            continue
        constraint: Constraint
        for constraint in "reservation", "minimums", "delivery", "stock":
            freer = lifted(alone, constraint)
            if _can_fill(freer, limit):
                break
            alone = freer
        else:
            constraint = "not_sold"
        yield Obstacle(constraint, alone.demand[0].item, _detail(alone, constraint))


def _each_line(problem: Problem) -> list[Problem]:
    """Each line as a problem of its own, without the terms that other lines could help to meet."""
    quotes: list[list[Quote]] = [[] for _ in problem.demand]
    offers: list[list[Package]] = [[] for _ in problem.demand]
    for quote in problem.quotes:
        for lot in quote.lots:
            own = replace(lot, line=0, shipping_minor=0, min_order_minor=0)
            quotes[lot.line].append(Quote(quote.supplier, (own,)))
    for offer in problem.offers:
        for line, quantity in offer.quantities.items():
            offers[line].append(Package(offer.supplier, {0: quantity}, 0))
    return [
        Problem(
            (line,),
            tuple(quoted),
            tuple(offered),
            max_suppliers=len(quoted) + len(offered),
            within_reservation=problem.within_reservation,
        )
        for line, quoted, offered in zip(problem.demand, quotes, offers, strict=True)
    ]


def _can_fill(alone: Problem, limit: Limit) -> bool:
    stocks, wanted = stocks_of(alone)[0].values(), alone.demand[0].quantity
    return wanted in stocks or (sum(stocks) >= wanted and bool(solve_within(alone, limit)))


def _detail(alone: Problem, constraint: Constraint) -> str:
    item, wanted = alone.demand[0].item, alone.demand[0].quantity
    if constraint == "minimums":
        return _minimums(alone)
    if constraint == "not_sold":
        return f"{WHOLE_OFFERS} {wanted:,} {item}." if alone.offers else f"Nobody sells {item}."
    state = {
        "stock": "in stock",
        "delivery": "deliverable in time",
        "reservation": "for sale within the reservation price",
    }[constraint]
    stocks = stocks_of(alone)[0]
    total = sum(stocks.values())
    if not total:
        return f"No supplier has {item} {state}."
    if total >= wanted:
        return f"The lots of {item} that are {state} do not add up to exactly {wanted:,}."
    largest = sorted(stocks, key=stocks.__getitem__, reverse=True)
    sources = _listed([f"{stocks[supplier]:,} at {supplier}" for supplier in largest])
    return f"Only {total:,} of the {wanted:,} {item} are {state}: {sources}."


def _minimums(alone: Problem) -> str:
    item, wanted = alone.demand[0].item, alone.demand[0].quantity
    terms = []
    for quote in alone.quotes:
        (lot,) = quote.lots
        least, pack = lot.prices[0][0], lot.pack_size
        rules = [f"in packs of {pack:,}"] * (pack > 1) + [f"from {least:,} up"] * (least > pack)
        if rules and not lot.is_late:
            stock = f" and has {lot.most:,}" if lot.most is not None and lot.most < wanted else ""
            terms.append(f"{quote.supplier} sells it only {', '.join(rules)}{stock}")
    return f"{item} cannot be bought in a quantity of exactly {wanted:,}: {_listed(terms)}."


def _listed(facts: list[str]) -> str:
    more = [f"and {len(facts) - 3:,} more"] if len(facts) > 3 else []
    return "; ".join(facts[:3] + more)
