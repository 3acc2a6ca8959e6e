from collections import Counter
from functools import reduce
from itertools import combinations

import pytest
from msgspec.structs import replace

from buyer_agent.allocation.explain import constraint_costs, diagnose
from buyer_agent.allocation.problem import Obstacle, Package, Quote
from tests.buyer_agent.allocation.cases import at, brute_force, order, small_problem, without

CONSTRAINTS = {"delivery", "stock", "minimums", "reservation", "max_suppliers", "max_share"}
GLOVES, KIT = {"Gloves": 2000}, {"Gloves": 100, "Masks": 50, "Gowns": 50}


def is_a_cause(problem, constraint):
    """Whether lifting it makes the difference, with none or some of the others lifted."""
    if constraint == "not_sold":
        return brute_force(reduce(without, CONSTRAINTS, problem)) is None
    others = sorted(CONSTRAINTS - {constraint})
    for size in range(len(others) + 1):
        for gone in combinations(others, size):
            rest = reduce(without, gone, problem)
            if brute_force(without(rest, constraint)) and not brute_force(rest):
                return True
    return False


def only(problem, item):
    """The problem cut down to one item."""
    place = [line.item for line in problem.demand].index(item)
    quotes = [
        Quote(quote.supplier, (replace(lot, line=0, shipping_minor=0, min_order_minor=0),))
        for quote in problem.quotes
        for lot in quote.lots
        if lot.line == place
    ]
    offers = [
        Package(offer.supplier, {0: offer.quantities[place]}, 0)
        for offer in problem.offers
        if place in offer.quantities
    ]
    alone = replace(problem, demand=(problem.demand[place],), quotes=quotes, offers=offers)
    return without(without(alone, "max_share"), "max_suppliers")


def test_every_diagnosis_names_a_true_cause():
    seen = Counter()
    for seed in range(200):
        problem = small_problem(seed)
        if brute_force(problem) is None:
            obstacle = diagnose(problem)
            seen[obstacle.constraint] += 1
            if obstacle.item and brute_force(alone := only(problem, obstacle.item)) is None:
                problem = alone
            assert is_a_cause(problem, obstacle.constraint), seed
            if obstacle.constraint == "max_suppliers":
                needed = int(obstacle.detail.split()[4])
                assert brute_force(replace(problem, max_suppliers=needed)), seed
                assert not brute_force(replace(problem, max_suppliers=needed - 1)), seed
    assert set(seen) >= CONSTRAINTS


@pytest.mark.parametrize(
    ("problem", "constraint", "item", "detail"),
    [
        (
            order(KIT, A=[at(9)]),
            "not_sold",
            "Masks",
            "Nobody sells Masks. 1 other line has the same fault.",
        ),
        (
            order(GLOVES, Package("A", {0: 1200}, 1), Package("B", {0: 1200}, 1)),
            "not_sold",
            "Gloves",
            "An offer is taken whole, and those that were made do not add up to 2,000 Gloves.",
        ),
        (
            order(GLOVES, A=[at(9, most=500)], B=[at(9, most=800)]),
            "stock",
            "Gloves",
            "Only 1,300 of the 2,000 Gloves are in stock: 800 at B; 500 at A.",
        ),
        (
            order(GLOVES, A=[at(9, most=500)], B=[at(9, is_late=True)]),
            "delivery",
            "Gloves",
            "Only 500 of the 2,000 Gloves are deliverable in time: 500 at A.",
        ),
        (
            order(GLOVES, A=[at(9, pack_size=12)], B=[at(9, least=5000)]),
            "minimums",
            "Gloves",
            "Gloves cannot be bought in a quantity of exactly 2,000: "
            "A sells it only in packs of 12; B sells it only from 5,000 up.",
        ),
        (
            order(KIT, A=[at(9), at(9, 2)], B=[at(9, 1, min_order_minor=451)]),
            "minimums",
            "Masks",
            "No award meets every supplier's minimum order. "
            "B could supply Masks, but its part would not meet its minimums.",
        ),
        (
            order(GLOVES, reservation=8, A=[at(9)]),
            "reservation",
            "Gloves",
            "No supplier has Gloves for sale within the reservation price.",
        ),
        (
            order(GLOVES, reservation=9, A=[at(9, shipping_minor=1)]),
            "reservation",
            "Gloves",
            "No award is within the reservation prices, with any shipping counted.",
        ),
        (
            order(GLOVES, most=1, A=[at(9, most=1200)], B=[at(9, most=1300)]),
            "max_suppliers",
            "Gloves",
            "It takes at least 2 suppliers, and `buyer.award.max_suppliers` is 1. "
            "B comes closest, and can supply only 1,300 of the 2,000 Gloves.",
        ),
        (
            order(KIT, most=2, A=[at(9)], B=[at(9, 1)], C=[at(9, 2)]),
            "max_suppliers",
            "Gowns",
            "It takes at least 3 suppliers, and `buyer.award.max_suppliers` is 2. "
            "For example, A with B can supply none of the 50 Gowns.",
        ),
        (
            order(GLOVES, most=2, share=40, A=[at(9)], B=[at(9)], C=[at(9)]),
            "max_suppliers",
            "Gloves",
            "It takes at least 3 suppliers with none over 40%, "
            "and `buyer.award.max_suppliers` is 2.",
        ),
        (
            order(KIT, share=60, A=[at(9), at(9, 1)], B=[at(9, 2)]),
            "max_share",
            "Gloves",
            "What only A can supply, such as 100 Gloves, is 75% of the order, "
            "and `buyer.award.max_share` is 60%.",
        ),
        (
            order(GLOVES, share=40, A=[at(9)], B=[at(9)]),
            "max_share",
            "Gloves",
            "`buyer.award.max_share` is 40%, "
            "and the 2 bids do not let the order be divided that evenly.",
        ),
    ],
)
def test_an_obstacle_is_put_in_figures(problem, constraint, item, detail):
    assert diagnose(problem) == Obstacle(constraint, item, detail)


def test_each_constraint_is_costed_with_the_others_in_place():
    problem = order(
        {"Gloves": 100},
        most=2,
        share=70,
        Late=[at(5, is_late=True)],
        Short=[at(6, most=40)],
        Bulk=[at(7, least=200)],
        Small=[at(8, most=10)],
        Dear=[at(10)],
    )
    best = 40 * 6 + 60 * 10
    assert constraint_costs(problem) == {
        "delivery": best - (70 * 5 + 30 * 6),
        "stock": best - (70 * 6 + 30 * 8),
        "minimums": best - (40 * 6 + 60 * 7),
        "max_suppliers": best - (40 * 6 + 10 * 8 + 50 * 10),
        "max_share": 0,
    }


def test_a_constraint_that_is_not_in_play_is_left_out():
    assert constraint_costs(order(GLOVES, A=[at(9, most=2000)], B=[at(10)])) == {}
    assert constraint_costs(order(GLOVES, share=60, A=[at(9)], B=[at(10)])) == {"max_share": 800}


def test_a_constraint_that_is_not_solved_in_time_is_left_out():
    problem = order(GLOVES, most=1, A=[at(9, most=500)], B=[at(10)])
    assert constraint_costs(problem) == {"stock": 2000, "max_suppliers": 500}
    assert constraint_costs(problem, seconds=0) == {"stock": 2000}
