"""What a supplier's part costs and whether it is allowed, in exact arithmetic."""

from collections import Counter
from collections.abc import Iterable
from fractions import Fraction

from msgspec.structs import replace

from buyer_agent.allocation.problem import Allocation, Constraint, Lot, Package, Problem, Quote
from protocol.money import FINEST, Price

# The least and the most that may be bought at one unit price, and that price.
Tier = tuple[int, int, Price]


def ticks(price: Price) -> int:
    """A price as a whole number of the finest parts of a minor unit."""
    return int(price * FINEST)


def tiers_of(problem: Problem, lot: Lot) -> list[Tier]:
    """The tiers that an award could use, cut down to whole packs, the stock and the demand."""
    if lot.is_late:
        return []
    line, pack = problem.demand[lot.line], lot.pack_size
    most = line.quantity if lot.most is None else min(lot.most, line.quantity)
    tiers = []
    for least, price in reversed(lot.prices):
        low, high = max(least, 1), most - most % pack
        if low <= high and not (problem.within_reservation and price > line.unit_price_minor):
            tiers.append((low + -low % pack, high, price))
        most = min(most, least - 1)
    return tiers[::-1]


def part_of(problem: Problem, quote: Quote, quantities: dict[int, int]) -> Package | None:
    """These quantities at the quote's prices, unless its terms or the reservation forbid them."""
    goods: Price = 0
    reserved: Price = 0
    min_order: Price = 0
    shipping = found = 0
    for lot in quote.lots:
        quantity = quantities.get(lot.line)
        if quantity is None:
            continue
        for low, high, price in tiers_of(problem, lot):
            if low <= quantity <= high and not quantity % lot.pack_size:
                goods += quantity * price
                break
        else:
            return None
        found += 1
        reserved += quantity * problem.demand[lot.line].unit_price_minor
        shipping = max(shipping, lot.shipping_minor)
        min_order = max(min_order, lot.min_order_minor)
    cost = goods + shipping
    if found < len(quantities) or goods < min_order:
        return None
    if problem.within_reservation and cost > reserved:
        return None
    return Package(quote.supplier, quantities, int(cost) if cost == int(cost) else cost)


def share_limit(problem: Problem) -> int | None:
    """The most weight that one supplier may get, in ticks, if that is less than the demand's."""
    if problem.max_share == 1:
        return None
    limit = int(problem.max_share * ticks(problem.whole_minor))
    return limit if limit < weight_of(problem, whole_of(problem)) else None


def fewest_suppliers(problem: Problem) -> int:
    """How many it takes for none to be over its share."""
    limit = share_limit(problem)
    return 1 if limit is None else -(-weight_of(problem, whole_of(problem)) // max(limit, 1))


def whole_of(problem: Problem) -> dict[int, int]:
    return {place: line.quantity for place, line in enumerate(problem.demand)}


def weight_of(problem: Problem, quantities: dict[int, int]) -> int:
    weights = problem.weights_minor
    return sum([ticks(weights[line]) * quantity for line, quantity in quantities.items()])


def usable_offers(problem: Problem) -> list[Package]:
    """The offers that are within the demand and the share."""
    limit = share_limit(problem)
    return [
        offer
        for offer in problem.offers
        if all(count <= problem.demand[line].quantity for line, count in offer.quantities.items())
        and (limit is None or weight_of(problem, offer.quantities) <= limit)
    ]


def award_of(problem: Problem, parts: Iterable[Package | None]) -> Allocation | None:
    """The award that these parts make, if together they meet the demand and the buyer's rules."""
    limit = share_limit(problem)
    bought: Counter[int] = Counter()
    chosen: dict[str, Package] = {}
    for part in parts:
        if part is None or part.supplier in chosen:
            return None
        if limit is not None and weight_of(problem, part.quantities) > limit:
            return None
        bought.update(part.quantities)
        same = [
            offer
            for offer in problem.offers
            if offer.supplier == part.supplier and offer.quantities == part.quantities
        ]
        chosen[part.supplier] = min([*same, part], key=lambda each: each.cost_minor)
    if len(chosen) > problem.max_suppliers:
        return None
    if any(bought[place] != line.quantity for place, line in enumerate(problem.demand)):
        return None
    return Allocation(tuple(chosen.values()))


def suppliers_of(problem: Problem) -> list[str]:
    bids: list[Quote | Package] = [*problem.quotes, *problem.offers]
    return list(dict.fromkeys([bid.supplier for bid in bids]))


def stocks_of(problem: Problem) -> list[dict[str, int]]:
    """For each line, the most that each supplier could be given of it."""
    amounts = [
        (lot.line, quote.supplier, tiers[-1][1])
        for quote in problem.quotes
        for lot in quote.lots
        if (tiers := tiers_of(problem, lot))
    ]
    for offer in problem.offers:
        amounts += [(line, offer.supplier, count) for line, count in offer.quantities.items()]
    stocks: list[dict[str, int]] = [{} for _ in problem.demand]
    for line, supplier, count in amounts:
        if stocks[line].get(supplier, 0) < count <= problem.demand[line].quantity:
            stocks[line][supplier] = count
    return stocks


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
        prices = ((min(least, 1), price), *higher)
        return replace(lot, prices=prices, pack_size=1, min_order_minor=0)

    quotes = [Quote(quote.supplier, tuple(map(free, quote.lots))) for quote in problem.quotes]
    return replace(problem, quotes=tuple(quotes))
