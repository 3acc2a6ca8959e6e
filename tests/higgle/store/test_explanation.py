from decimal import Decimal

from higgle.store.explanation import limits, savings
from higgle.store.result import AwardedLine, Comparison

LINES = tuple(AwardedLine("Gloves", 1, name, Decimal(5), Decimal(6), None, None) for name in "AB")


def test_an_award_may_cost_more_than_the_best_single_bid():
    award = Comparison(LINES, Decimal(12), Decimal(2), {}, 0, "A", Decimal(8), Decimal(-2))
    assert list(savings(award, "USD")) == [
        "$2.00 (16.7%) under the list prices, $12.00",
        "$2.00 (25.0%) over the best single bid, $8.00 from A",
    ]


def test_only_constraints_that_cost_something_are_named_and_then_the_gap():
    costs = {"stock": Decimal(1), "delivery": Decimal(0), "max_share": Decimal(3)}
    assert list(limits(Comparison(LINES, Decimal(12), Decimal(2), costs, 0.015), "USD")) == [
        "the limit on one supplier's share added about $3.00",
        "short stock added about $1.00",
        "the search ran out of time, so an award up to 1.50% cheaper may exist",
    ]
