"""The dials that make `blend` an exploiter. The rest are tested with the panel."""

from functools import partial

import pytest

from higgle import Decision
from negotiation.strategies.blend import Blend
from negotiation.strategies.time_based import TimeBased
from tests.negotiation.strategies.table import haggle, watched
from tests.world import following


def prices(turns):
    return [decision.unit_price_minor for view, decision in turns if not view.closing]


@pytest.mark.parametrize(
    ("dials", "asks"),
    [
        ({"opening": 1.5, "clock": 0.5}, [146_50, 137_00, 127_50, 118_00]),
        ({"stop": 0.875}, [98_00, 92_00, 91_00, 91_00]),
        ({"stop": 0.875, "shade": 0.5}, [98_00, 92_00, 86_00, 85_50]),
        ({"clock": 0, "ultimatum": 0.125}, [104_00, 104_00, 104_00, 89_00]),
        ({"clock": 0, "ultimatum": 0.125, "trend": 1.5}, [104_00, 104_00, 104_00, 92_00]),
        ({"clock": 0, "ultimatum": 0.125, "shade": 0.5}, [104_00, 104_00, 104_00, 84_50]),
        ({"clock": 0, "ultimatum": 0, "stop": 0.875}, [104_00, 104_00, 104_00, 91_00]),
        ({"clock": 0, "ultimatum": 0, "keep": 0.25}, [104_00, 104_00, 104_00, 86_00]),
        ({"clock": 0, "ultimatum": 0}, [104_00, 104_00, 104_00, 80_00]),
        ({"clock": 0.5, "ultimatum": 0.5}, [101_00, 98_00, 95_00, 95_00]),
    ],
)
def test_a_supplier_asks_what_its_dials_say_and_never_goes_back_or_under_cost(dials, asks):
    turns, bids = [], [Decision.counter(bid) for bid in (70_00, 72_00, 74_00, 76_00)]
    buyer = following([*bids, Decision.walk_away()])
    haggle(buyer, (80_00, watched(partial(Blend, **dials), turns)), rounds=4)
    assert prices(turns) == asks


@pytest.mark.parametrize(
    ("dials", "bids"),
    [
        ({"opening": 0.25, "clock": 0}, [26_00] * 4),
        ({"stop": 0.5}, [52_00] * 4),
        ({"opening": 0.5, "clock": 0, "ultimatum": 0, "trend": 1}, [52_00, 52_00, 52_00, 80_00]),
    ],
)
def test_a_buyer_bids_what_its_dials_say(dials, bids):
    _, turns = haggle(partial(Blend, **dials), (80_00, TimeBased), rounds=4)
    assert prices(turns) == bids
