"""Seeded small problems, and a brute force that shares no code with the solver."""

import random
from decimal import Decimal
from fractions import Fraction
from itertools import product

from msgspec.structs import replace

from buyer_agent.allocation.problem import Lot, Package, Problem, Quote
from protocol.terms import Line


def small_problem(seed):
    draw = random.Random(seed)
    quantities = draw.choice([(6,), (9,), (12,), (4, 3), (6, 2), (4, 4), (2, 3, 2), (1, 2, 4)])
    fine = Decimal("0.0001") if draw.random() < 0.2 else 0
    demand = tuple(
        Line(f"item {place}", quantity, draw.randint(9, 14))
        for place, quantity in enumerate(quantities)
    )

    def sometimes(chance, value, otherwise):
        return value if draw.random() < chance else otherwise

    def lot(place, shipping):
        quantity, price = quantities[place], draw.randint(8, 15) + fine * draw.randint(0, 9)
        prices = [(sometimes(0.2, draw.randint(2, 4), 1), price)]
        while len(prices) < 3 and draw.random() < 0.35:
            prices.append((prices[-1][0] + draw.randint(1, 3), prices[-1][1] - draw.randint(-1, 3)))
        return Lot(
            place,
            tuple(prices),
            most=sometimes(0.35, draw.randint(0, quantity), None),
            pack_size=sometimes(0.15, draw.randint(2, 3), 1),
            shipping_minor=sometimes(0.2, draw.randint(0, 12), shipping),
            min_order_minor=sometimes(0.15, draw.randint(20, 70), 0),
            is_late=draw.random() < 0.1,
        )

    quotes, offers = [], []
    for name in "ABCD"[: draw.randint(3, 4)]:
        shipping = sometimes(0.4, draw.randint(1, 8), 0)
        lots = [lot(place, shipping) for place in range(len(demand)) if draw.random() < 0.9]
        quotes += sometimes(0.9, [Quote(name, tuple(lots))], [])
        while draw.random() < 0.3:
            taken = {
                place: sometimes(0.6, quantity, draw.randint(1, quantity))
                for place, quantity in enumerate(quantities)
                if draw.random() < 0.7
            }
            if taken:
                offers.append(Package(name, taken, sum(taken.values()) * draw.randint(9, 14)))
    weights = tuple(line.unit_price_minor for line in demand)
    return Problem(
        demand,
        tuple(quotes),
        tuple(offers),
        max_suppliers=draw.choice([1, 2, 2, 2, 3, 4]),
        max_share=sometimes(0.3, Fraction(draw.choice([40, 50, 60, 75]), 100), Fraction(1)),
        weights_minor=weights,
        whole_minor=sum(line.quantity * line.unit_price_minor for line in demand),
        within_reservation=draw.random() < 0.35,
    )


def quoted_cost(problem, quote, counts):
    lots = [lot for lot in quote.lots if counts[lot.line]]
    if len(lots) != sum(map(bool, counts)) or not lots:
        return None
    goods = reserved = 0
    for lot in lots:
        count, reservation = counts[lot.line], problem.demand[lot.line].unit_price_minor
        reached = [price for least, price in lot.prices if least <= count]
        if lot.is_late or not reached or count % lot.pack_size:
            return None
        if lot.most is not None and count > lot.most:
            return None
        if problem.within_reservation and reached[-1] > reservation:
            return None
        goods += count * reached[-1]
        reserved += count * reservation
    landed = goods + max(lot.shipping_minor for lot in lots)
    if goods < max(lot.min_order_minor for lot in lots):
        return None
    return None if problem.within_reservation and landed > reserved else landed


def is_within_share(problem, counts):
    weight = sum(n * Fraction(w) for n, w in zip(counts, problem.weights_minor, strict=False))
    return problem.max_share == 1 or weight <= problem.max_share * Fraction(problem.whole_minor)


def counts_of(problem, part):
    return tuple(part.quantities.get(place, 0) for place in range(len(problem.demand)))


def brute_force(problem):
    """The least (cost, parts of quotes, suppliers) of every award that there is, or None."""
    wanted = tuple(line.quantity for line in problem.demand)
    choices = {}
    for quote in problem.quotes:
        for counts in product(*[range(quantity + 1) for quantity in wanted]):
            if (cost := quoted_cost(problem, quote, counts)) is not None:
                choices.setdefault(quote.supplier, []).append((counts, cost, 1))
    for offer in problem.offers:
        choice = (counts_of(problem, offer), offer.cost_minor, 0)
        choices.setdefault(offer.supplier, []).append(choice)
    best = {(wanted, 0): (0, 0, 0)}
    for own in choices.values():
        allowed = [choice for choice in own if is_within_share(problem, choice[0])]
        for (left, used), (paid, quoted, _) in list(best.items()):
            for counts, cost, is_quote in allowed if used < problem.max_suppliers else []:
                rest = tuple(map(int.__sub__, left, counts))
                if min(rest) >= 0:
                    rank = (paid + cost, quoted + is_quote, used + 1)
                    best[rest, used + 1] = min(rank, best.get((rest, used + 1), rank))
    return min((rank for (left, _), rank in best.items() if not any(left)), default=None)


def checked_rank(problem, award):
    """What `brute_force` gives, for an award that is first held to every rule."""
    counts = [counts_of(problem, part) for part in award.parts]
    assert list(map(sum, zip(*counts, strict=True))) == [line.quantity for line in problem.demand]
    assert len({part.supplier for part in award.parts}) == len(counts) <= problem.max_suppliers
    quoted = 0
    for part, own in zip(award.parts, counts, strict=True):
        assert is_within_share(problem, own)
        assert min(part.quantities.values()) > 0
        if not any(part is offer for offer in problem.offers):
            (quote,) = [quote for quote in problem.quotes if quote.supplier == part.supplier]
            assert part.cost_minor == quoted_cost(problem, quote, own)
            quoted += 1
    return award.cost_minor, quoted, len(counts)


def huge_problem(seed):
    """One line of up to 10**9 units, where a unit or two decides who can be used."""
    draw = random.Random(seed)
    wanted = draw.choice([10**9, 10**9 - 7, 123_456_789, 5_000_003])
    base = draw.choice([Decimal("0.0350"), Decimal("3.5"), Decimal(9_999)])

    def edge():
        near = draw.choice([0, wanted // 3, wanted // 2, wanted, wanted])
        return min(max(near + draw.randint(-3, 3), 1), wanted)

    quotes = []
    for name in "ABCD":
        price = base + draw.choice([Decimal("0.0001"), base / 10]) * draw.randint(0, 9)
        leasts = sorted({draw.choice([1, 1, edge()]), *[edge() for _ in range(draw.randint(0, 2))]})
        prices = tuple((least, price - Decimal("0.0002") * n) for n, least in enumerate(leasts))
        shipping = draw.choice([0, 1, 500, 10**6])
        quotes.append(Quote(name, (Lot(0, prices, edge(), shipping_minor=shipping),)))
    share = Fraction(draw.choice([100, 100, 50, 60]), 100)
    demand = (Line("Hex nuts", wanted, base),)
    return Problem(demand, tuple(quotes), (), draw.randint(2, 4), share, (base,), base * wanted)


def cheapest_by_tiers(problem):
    """For `huge_problem`: try each choice of tiers, and fill from the cheapest up."""
    wanted = problem.demand[0].quantity
    choices = []
    for quote in problem.quotes:
        (lot,) = quote.lots
        ends = [least - 1 for least, _ in lot.prices[1:]] + [wanted]
        most = min(lot.most, int(wanted * problem.max_share))
        tiers = [
            (price, least, min(end, most), lot.shipping_minor)
            for (least, price), end in zip(lot.prices, ends, strict=True)
            if least <= most
        ]
        choices.append([None, *tiers])
    costs = []
    for choice in product(*choices):
        tiers = sorted(filter(None, choice))
        left, cost = wanted - sum(tier[1] for tier in tiers), 0
        if left >= 0 and len(tiers) <= problem.max_suppliers:
            for price, least, most, shipping in tiers:
                more = min(left, most - least)
                left, cost = left - more, cost + price * (least + more) + shipping
            costs += [] if left else [cost]
    return min(costs, default=None)


def magnified(problem, units, money):
    """The same choices, in packs of so many `units` and at prices `money` times as high."""
    both = units * money

    def lot(old):
        return replace(
            old,
            prices=tuple((least * units, price * money) for least, price in old.prices),
            most=old.most and old.most * units + units // 2,
            pack_size=old.pack_size * units,
            shipping_minor=old.shipping_minor * both,
            min_order_minor=old.min_order_minor * both,
        )

    def offer(old):
        quantities = {line: count * units for line, count in old.quantities.items()}
        return Package(old.supplier, quantities, old.cost_minor * both)

    return replace(
        problem,
        demand=tuple(
            Line(line.item, line.quantity * units, line.unit_price_minor * money)
            for line in problem.demand
        ),
        quotes=tuple(Quote(each.supplier, tuple(map(lot, each.lots))) for each in problem.quotes),
        offers=tuple(map(offer, problem.offers)),
        whole_minor=problem.whole_minor * units,
    )


def without(problem, constraint):
    """The problem with one constraint gone."""
    if constraint == "max_suppliers":
        return replace(problem, max_suppliers=9)
    if constraint == "max_share":
        return replace(problem, max_share=Fraction(1))
    if constraint == "reservation":
        return replace(problem, within_reservation=False)

    def lot(old):
        prices = ((1, old.prices[0][1]), *old.prices[1:])
        return {
            "delivery": replace(old, is_late=False),
            "stock": replace(old, most=None),
            "minimums": replace(old, prices=prices, pack_size=1, min_order_minor=0),
        }[constraint]

    quotes = [Quote(quote.supplier, tuple(map(lot, quote.lots))) for quote in problem.quotes]
    return replace(problem, quotes=tuple(quotes))


def order(quantities, *offers, share=100, most=9, reservation=None, **lots):
    """A problem for some items, whose suppliers are the other keywords. Units weigh the same."""
    return Problem(
        tuple(Line(item, count, reservation or 0) for item, count in quantities.items()),
        tuple(Quote(supplier, tuple(own)) for supplier, own in lots.items()),
        offers,
        most,
        Fraction(share, 100),
        (1,) * len(quantities),
        sum(quantities.values()),
        within_reservation=reservation is not None,
    )


def at(price, line=0, least=1, **terms):
    return Lot(line, ((least, price),), **terms)
