import os
import sys
from collections import Counter
from decimal import Decimal

import pytest

from buyer_agent.allocation import highs, search
from buyer_agent.allocation.explain import constraint_costs, diagnose
from buyer_agent.allocation.limit import Limit
from buyer_agent.allocation.problem import Lot, OutOfTimeError, Package
from buyer_agent.allocation.solver import solve, solve_within
from tests.buyer_agent.allocation.cases import (
    at,
    brute_force,
    cheapest_by_tiers,
    checked_rank,
    huge_problem,
    magnified,
    order,
    small_problem,
    without,
)

GLOVES = {"Gloves": 100}
CONSTRAINTS = ["delivery", "stock", "minimums", "reservation", "max_suppliers", "max_share"]


def shares(award):
    return {part.supplier: (part.quantities, part.cost_minor) for part in award.parts}


def wide_order(most, share=100):
    """Thirty lines from eight suppliers, which is enough for the suppliers to be searched."""
    lots = {
        f"S{number}": [
            at(100 + (line + 3) * (number + 5) ** 2 % 37, line, shipping_minor=90)
            for line in range(30)
        ]
        for number in range(8)
    }
    return order({f"item {line}": 7 + line for line in range(30)}, most=most, share=share, **lots)


def test_a_thousand_small_awards_cost_what_brute_force_finds_and_break_ties_alike():
    seen = Counter()
    for seed in range(1000):
        problem = small_problem(seed)
        award, best = solve(problem), brute_force(problem)
        assert (award and checked_rank(problem, award)) == best, seed
        seen["feasible"] += bool(award)
        if award:
            assert award.gap == 0
            seen["split"] += len(award.parts) > 1
            seen["offer beside a quote"] += 0 < best[1] < best[2]
        for constraint in CONSTRAINTS if seed < 100 else []:
            seen[constraint] += brute_force(without(problem, constraint)) != best
    assert 600 < seen["feasible"] < 800
    assert seen["split"] > 250
    assert seen["offer beside a quote"] > 30
    assert min(seen[constraint] for constraint in CONSTRAINTS) >= 5


@pytest.mark.parametrize("most_sets", [0, search.MOST_SETS])
def test_the_search_over_suppliers_finds_the_same_costs(monkeypatch, most_sets):
    monkeypatch.setattr(search, "FEW_LOTS", 0)
    monkeypatch.setattr(search, "MOST_SETS", most_sets)
    for seed in range(30):
        problem = small_problem(seed)
        award, best = solve(problem), brute_force(problem)
        assert (award and checked_rank(problem, award)[0]) == (best and best[0]), seed


def test_a_wide_order_costs_the_same_whoever_chooses_the_suppliers(monkeypatch):
    problem = wide_order(most=3)
    searched = solve(problem)
    assert solve(problem) == searched
    monkeypatch.setattr(search, "FEW_LOTS", 1000)
    assert checked_rank(problem, solve(problem)) == checked_rank(problem, searched)


@pytest.mark.parametrize(("most", "cost"), [(5, None), (6, 120)])
def test_a_search_that_finds_no_set_with_the_stock_asks_if_there_is_one(monkeypatch, most, cost):
    monkeypatch.setattr(search, "FEW_LOTS", 0)
    monkeypatch.setattr(search, "FRUITLESS_DIVES", 1)
    ring = {f"S{number}": [at(10, number), at(10, (number + 1) % 12)] for number in range(12)}
    award = solve(order({f"item {line}": 1 for line in range(12)}, most=most, **ring))
    assert (award and award.cost_minor) == cost


def test_a_tier_is_reached_by_taking_less_from_the_cheapest():
    tiered = Lot(0, ((1, 12), (50, 10)), shipping_minor=5)
    award = solve(order(GLOVES, A=[at(9, most=70)], B=[tiered]))
    assert shares(award) == {"A": ({0: 50}, 450), "B": ({0: 50}, 505)}


@pytest.mark.parametrize("most", [1, 2])
def test_an_offer_wins_a_tie_with_a_quote(most):
    offer = Package("B", {0: 1, 1: 1}, 20)
    lots = [at(10), at(10, 1)]
    (part,) = solve(order({"Gloves": 1, "Masks": 1}, offer, most=most, A=lots, B=lots)).parts
    assert part is offer


def test_one_unit_in_a_billion_is_bought_and_its_shipping_paid():
    short = at(Decimal("0.0350"), most=10**9 - 1)
    rivals = {"B": [at(Decimal("0.0351"), shipping_minor=900)], "C": [at(5, shipping_minor=800)]}
    assert shares(solve(order({"Nuts": 10**9}, A=[short], **rivals))) == {
        "A": ({0: 10**9 - 1}, Decimal("34999999.9650")),
        "C": ({0: 1}, 805),
    }


# HiGHS by itself gets the last five wrong.
@pytest.mark.parametrize("seed", [*range(5), 169, 198, 313, 612, 696])
def test_huge_quantities_at_fine_prices_are_exact(seed):
    problem = huge_problem(seed)
    award = solve(problem)
    assert (award and checked_rank(problem, award)[0]) == cheapest_by_tiers(problem)


@pytest.mark.parametrize(("units", "money"), [(83_333_333, 1000), (1, 10**9 + 7)])
def test_magnifying_a_problem_magnifies_its_cost(units, money):
    for seed in range(15):
        best, problem = (
            brute_force(small_problem(seed)),
            magnified(small_problem(seed), units, money),
        )
        award = solve(problem)
        assert (award and checked_rank(problem, award)[0]) == (best and best[0] * units * money)


def test_a_search_that_is_cut_short_gives_an_award_and_a_true_gap():
    problem = wide_order(most=3, share=35)
    hasty, best = solve_within(problem, Limit(600, settles=True)), solve(problem)
    checked_rank(problem, hasty)
    assert 0 < hasty.gap < 0.1
    assert hasty.cost_minor * (1 - hasty.gap) <= best.cost_minor <= hasty.cost_minor


def test_with_no_time_the_best_single_supplier_is_in_hand():
    award = solve(order(GLOVES, A=[at(9, most=70)], B=[at(10)]), seconds=0)
    assert (shares(award), award.gap) == ({"B": ({0: 100}, 1000)}, 1)


def test_running_out_of_time_is_not_taken_for_having_no_award():
    problem = order(GLOVES, A=[at(9, most=70)], B=[at(10, most=70)])
    with pytest.raises(OutOfTimeError):
        solve(problem, seconds=0)
    assert diagnose(problem, seconds=0).constraint == diagnose(problem).constraint == "time"


def test_what_highs_prints_does_not_reach_stdout(monkeypatch, capfd):
    milp = highs.milp

    def noisy(*args, **options):
        os.write(1, b"from HiGHS")
        return milp(*args, **options)

    monkeypatch.setattr(highs, "milp", noisy)
    solve(order(GLOVES, A=[at(9, most=70)], B=[at(10)]))
    os.write(1, b"ours")
    assert capfd.readouterr().out == "ours"


def test_plain_cases_do_without_scipy(monkeypatch):
    monkeypatch.setitem(sys.modules, search.__name__, None)
    bids = {"A": [at(9, shipping_minor=150)], "B": [at(10, least=5)], "C": [at(8, is_late=True)]}
    assert solve(order(GLOVES, **bids)).cost_minor == 1000
    assert constraint_costs(order(GLOVES, most=1, **bids)) == {
        "delivery": 200,
        "minimums": 0,
        "max_suppliers": 0,
    }
    assert diagnose(order(GLOVES, most=1, reservation=7, **bids)).constraint == "reservation"
    assert solve(wide_order(most=1)).parts[0].quantities[29] == 36
