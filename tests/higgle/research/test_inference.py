import pytest

import higgle
from higgle.research.statistics.leak_audit import audit

pytestmark = pytest.mark.usefixtures("in_process")

BUYERS = """
from higgle import Decision

class Mute:
    def decide(self, view):
        return Decision.counter(7000 + view.seed % 500)

class Folded:
    '''Gives the limit away, though not along a straight line.'''
    def decide(self, view):
        return Decision.counter(7000 + view.limit_minor % 700)
"""


def leaks(buyers, reservations, runs=40):
    vary = {"buyer.negotiator": buyers, "buyer.reservation_price": reservations, "rounds": [5]}
    return audit(higgle.sweep("panel", vary=vary, runs=runs, workers=1, progress=False))


def test_it_finds_what_each_buyer_gives_away(tmp_path):
    (file := tmp_path / "buyers.py").write_text(BUYERS)
    buyers = ["linear", f"{file}:Folded", f"{file}:Mute", "adaptive"]
    linear, folded, mute, adaptive = leaks(buyers, [88, 91, 94])
    assert (linear.cells, adaptive.cells) == ((0, 1, 2), (9, 10, 11))
    assert linear.error_without_bids.value == pytest.approx(2)
    assert min(linear.leak.value, folded.leak.value) > 0.95
    assert mute.leak.value == pytest.approx(0, abs=1e-9)
    assert adaptive.leak.high < 0.5
    assert "by 2.00 without" in mute.sentence


def test_one_cell_is_enough_if_it_draws_the_reservation_price():
    (drawn,) = leaks(["boulware"], [{"uniform": [82, 98]}])
    assert drawn.error_with_bids.high < 1 < drawn.error_without_bids.low


@pytest.mark.parametrize(("reservations", "runs"), [([88], 40), ([88, 94], 5)])
def test_it_is_silent_with_nothing_to_guess_or_too_few_runs(reservations, runs):
    assert leaks(["linear"], reservations, runs) == []
