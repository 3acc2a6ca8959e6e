import pytest

from higgle.research.frontier import Surplus
from higgle.research.runner.job import Chunk
from higgle.research.runner.play import play_chunk
from higgle.research.statistics.figures import FIGURES
from higgle.research.statistics.sample import Sample
from higgle.research.sweeps.grid import build_cells
from higgle.research.sweeps.job import SweepJob


def figures(name, settings):
    (cell,) = build_cells(name, {}, settings)
    played = play_chunk(Chunk(SweepJob, 0, cell, 0, range(1)))
    tables = played.tables
    sample = Sample(cell.scenario, tables["runs"], tables["negotiations"])
    pairs = {name: figure.measure(sample) for name, figure in FIGURES.items()}
    return {name: above[0] / below[0] for name, (above, below) in pairs.items() if below[0]}


def test_distances_are_shares_of_the_best_joint_surplus():
    assert (Surplus(50, 50, 100).pareto_distance, Surplus(50, 50, 100).nash_distance) == (0, 0)
    assert (Surplus(20, 10, 100).pareto_distance, Surplus(20, 10, 100).nash_distance) == (0.7, 0.5)


def test_a_sweep_counts_what_terms_are_worth_and_what_better_ones_would_add(tmp_path):
    (tmp_path / "plain.py").write_text(
        "from higgle import Decision\n"
        "class Plain:\n"
        "    def decide(self, view):\n"
        "        return Decision.counter(3700_00, terms={'payment_terms': 'net_30'})\n"
    )
    plain = f"{tmp_path / 'plain.py'}:Plain"
    found = figures("compressor", {"buyer.negotiator": plain, "suppliers.0.negotiator": plain})
    # On net 30 the buyer loses 240 and the supplier 1,440. Prepaid, they lose 960 and nothing.
    buyer, over_floor, missed = 12 * 100 - 240, 12 * (3700 - 3560) - 1440, 720
    assert found["buyer_surplus"] == 100 * buyer
    assert found["supplier_surplus"] == 12 * (3700_00 - 2848_00) - 1440_00
    assert found["pareto_distance"] == pytest.approx(missed / (buyer + over_floor + missed))
    assert found["efficiency"] < 1 == found["cheapest_win_rate"]


def test_a_sweep_by_price_alone_reports_no_distance():
    assert "pareto_distance" not in figures("demo", {})
