import asyncio

from higgle import load_scenario
from higgle.store.log import PurchaseLog
from higgle.world.simulation import Simulation
from protocol.rulebook import HOLD, SUPPLIER

HOLDER = "Cinder Loom Works"


def play(cost):
    settings = {"research.hold_trust_cost": cost, "buyer.negotiator": "boulware"}
    scenario = load_scenario("trust-bug", settings | {f"suppliers.{HOLDER}.cost": 86})
    log = PurchaseLog(asyncio.run(Simulation(scenario).run(0)).events)
    moves = [
        line.move for line in log.transcript if (line.supplier, line.sender) == (HOLDER, SUPPLIER)
    ]
    return next(one for one in log.endings.values() if one.supplier == HOLDER), moves.count(HOLD)


def test_with_the_bug_the_buyer_leaves_at_the_fourteenth_hold():
    ending, holds = play(0.05)
    assert (ending.cause, ending.trust, holds) == ("trust", 0.2, 14)


def test_without_it_the_same_holds_cost_nothing():
    ending, holds = play(0)
    assert holds >= 14
    assert ending.cause != "trust"
    assert ending.trust == 0.9
