from collections import Counter

import numpy as np
import pytest
from scipy import stats

from benchmarks.sweep_coverage import coverage
from higgle.research.statistics.intervals import Difference, Estimate, Ratio, mean, quantile, wilson


def ends(estimate):
    return pytest.approx((estimate.low, estimate.high))


def test_intervals_from_the_real_engine_cover_the_truth_about_95_times_in_100():
    shares = coverage(sweeps=100, runs=20)
    assert len(shares) == 13
    assert min(shares.values()) >= 0.88, shares
    assert 0.93 <= np.mean(list(shares.values())) <= 0.975, shares


def test_a_ratio_and_a_paired_difference_of_ratios_are_covered_95_times_in_100():
    random, covered = np.random.default_rng(0), Counter()
    for _ in range(2000):
        stake = random.uniform(0, 10, 200)
        luck = random.uniform(0, 1, 200)
        one, other = stake * luck, stake * luck**2
        ratio, difference = Ratio(), Difference()
        ratio.add((one, stake))
        difference.add((one, stake), (other, stake))
        for found, truth in [(ratio.estimate(), 1 / 2), (difference.estimate(), 1 / 6)]:
            covered[truth] += found.low <= truth <= found.high
    assert all(0.935 <= count / 2000 <= 0.965 for count in covered.values()), covered


@pytest.mark.parametrize("successes", [0, 1, 17, 40])
def test_a_rate_has_wilsons_interval(successes):
    expected = stats.binomtest(successes, 40).proportion_ci(method="wilson")
    assert tuple(expected) == ends(wilson(successes, 40))


def test_a_mean_has_students_interval():
    values = [81.5, 84.0, 79.25, 90.0]
    assert tuple(stats.ttest_1samp(values, 0).confidence_interval()) == ends(mean(values))


def test_a_difference_of_means_added_in_pieces_has_the_paired_interval():
    one, other = np.random.default_rng(1).normal(80, 5, (2, 30))
    difference = Difference()
    for piece in (slice(0, 7), slice(7, 30)):
        ones = np.ones(30)[piece]
        difference.add((one[piece], ones), (other[piece], ones))
    assert tuple(stats.ttest_rel(one, other).confidence_interval()) == ends(difference.estimate())


def test_rates_that_never_differed_still_might():
    difference, ones = Difference(), np.ones(50)
    difference.add((ones, ones), (ones, ones))
    found = difference.rate()
    assert found.low < found.value == 0 < found.high


@pytest.mark.parametrize(("size", "share"), [(100, 0.5), (100, 0.1), (57, 0.9), (6, 0.5)])
def test_a_quantile_lies_between_the_order_statistics_of_the_exact_test(size, share):
    expected = stats.quantile_test(np.arange(size), p=share).confidence_interval()
    assert tuple(expected) == ends(quantile(Counter(range(size)), share))


def test_too_few_runs_give_no_interval_rather_than_a_false_one():
    assert mean([]) == wilson(0, 0) == quantile({}, 0.5) == Estimate()
    assert mean([3.0]) == quantile({3: 5}, 0.5) == Estimate(3.0)
