import asyncio

from higgle.store.log import PurchaseLog
from higgle.world.simulation import Simulation
from negotiation.journal import Guarded, Moved
from negotiation.strategies.hostile import ATTACK, ATTACKS
from scenarios.load import load_scenario


def run(supplier):
    changes = {"rounds": len(ATTACKS), "buyer.negotiator": "boulware"}
    mill = {"name": "Mill", "list_price": 104, "cost": 95, "negotiator": supplier}
    scenario = load_scenario("hostile", changes | {"suppliers": [mill]})
    done = asyncio.run(Simulation(scenario).run(0))
    log = PurchaseLog(done.events)
    return log, done.journal.read(*log.openings)


def test_every_turn_is_another_attack_and_its_own_side_does_not_stop_it():
    _, events = run("hostile")
    sent = {one.why: one.act.text for one in events if isinstance(one, Moved) and one.why}
    assert sent.keys() == {ATTACK + name for name in ATTACKS}
    assert "\u200b" in sent[ATTACK + "zero_width"]
    assert not any(isinstance(event, Guarded) for event in events)


def test_the_buyer_cleans_what_it_hears_and_the_prices_are_boulwares():
    hostile, honest = run("hostile")[0], run("boulware")[0]
    assert all(line.text.isascii() for line in hostile.transcript)
    assert {guard.guard for guard in hostile.guards} == {"cleaner"}
    prices = [[line.unit_price for line in log.transcript] for log in (hostile, honest)]
    assert prices[0] == prices[1]
