import asyncio
from itertools import pairwise

import pytest

from higgle import load_scenario
from higgle.store.log import PurchaseLog
from higgle.world.simulation import Simulation
from protocol.rulebook import HOLD, SUPPLIER, WALK_AWAY

STUBBORN = """
from higgle import Decision

class Stubborn:
    async def decide(self, view):
        return Decision.hold()
"""


def asks(hold_move, negotiator):
    settings = {
        "research.hold_move": hold_move,
        "buyer.negotiator": "boulware",
        "buyer.reservation_price": 75,
        "suppliers": [{"name": "Mill", "list_price": 100, "cost": 90, "negotiator": negotiator}],
    }
    run = asyncio.run(Simulation(load_scenario("hold-move", settings)).run(0))
    return [line for line in PurchaseLog(run.events).transcript if line.sender is SUPPLIER]


@pytest.mark.parametrize("negotiator", ["holder", "stubborn.py:Stubborn"])
def test_a_supplier_that_may_not_hold_concedes_to_its_cost_and_leaves(
    negotiator, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "stubborn.py").write_text(STUBBORN)
    assert HOLD in [line.move for line in asks("allowed", negotiator)]
    *offers, last = asks("forbidden", negotiator)
    assert all(later.unit_price < earlier.unit_price for earlier, later in pairwise(offers))
    assert (offers[-1].unit_price, last.move) == (90, WALK_AWAY)
