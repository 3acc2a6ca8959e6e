import asyncio

import pytest

from higgle import Decision
from protocol.errors import PeerError
from settlement import approvals
from settlement.rulings import Ruling
from supplier_agents.catalogue import CatalogueItem
from tests.world import Tap, World, accepts_anything, causes, following

BIDS = following([Decision.counter(85_00)])


class Shelf:
    entry = CatalogueItem()

    def look_up(self, item):
        if self.entry == "down":
            raise PeerError("unavailable")
        return self.entry


def sell(change, *, when):
    """The catalogue changes just before the buyer's bid, or just before its acceptance."""
    world, shelf = World(), Shelf()

    class Changing(Tap):
        async def send(self, session_id, act):
            if len(self.received) == ["bid", "acceptance"].index(when):
                shelf.entry = change
            return await super().send(session_id, act)

    tap = world.add_supplier(76_00, accepts_anything, Changing, catalogue=shelf, stock=100)
    return world, world.buy(BIDS), shelf, tap


@pytest.mark.parametrize(
    ("change", "before_the_firm_offer", "after_it"),
    [
        (CatalogueItem(), "won", "won"),
        (CatalogueItem(list_price_minor=120_00), "won", "won"),
        (CatalogueItem(cost_minor=85_00), "won", "won"),
        (CatalogueItem(cost_minor=85_01), "cost_rose", "won"),
        (CatalogueItem(delivery_days=15), "delivery_slipped", "won"),
        (None, "delisted", "won"),
        (CatalogueItem(stock=99), "out_of_stock", "out_of_stock"),
    ],
)
def test_each_kind_of_change_has_its_outcome(change, before_the_firm_offer, after_it):
    for when, cause in (("bid", before_the_firm_offer), ("acceptance", after_it)):
        world, log, _, _ = sell(change, when=when)
        assert causes(log) == {"Mill A": cause}
        assert world.paid() == ([8500_00] if cause == "won" else [])


@pytest.mark.parametrize(("when", "cause"), [("bid", "unavailable"), ("acceptance", "in_doubt")])
def test_nothing_is_committed_while_the_catalogue_is_down(when, cause):
    world, log, shelf, _ = sell("down", when=when)
    assert (log.finished.cause, world.paid()) == (cause, [])
    shelf.entry = CatalogueItem()
    assert (world.carry_on().finished.outcome, world.paid()) == ("settled", [8500_00])


@pytest.mark.parametrize(("first", "later"), [(100, 0), (99, 100)])
def test_a_repeated_acceptance_gets_the_first_result_whatever_has_changed(first, later):
    _, log, shelf, tap = sell(CatalogueItem(stock=first), when="acceptance")
    (session_id,) = log.openings
    acceptance = next(act for act in tap.received if act.accepts)
    shelf.entry = CatalogueItem(stock=later)
    reply = asyncio.run(tap.supplier.send(session_id, acceptance))
    assert (reply and reply.move) == (None if first == 100 else "walk_away")


@pytest.mark.parametrize(("cost", "cause"), [(60_00, "won"), (80_00, "cost_rose")])
def test_a_renewal_after_a_restart_is_judged_by_the_live_figures(cost, cause):
    world, shelf = World(), Shelf()
    shelf.entry = CatalogueItem(cost_minor=60_00, delivery_days=21)
    tap = world.add_supplier(76_00, accepts_anything, catalogue=shelf)
    (session_id,) = world.buy(following([Decision.counter(70_00)]), threshold=0).openings
    approval = world.ledger.last_approval(world.last.id)
    approvals.rule(world.ledger, approval.id, Ruling("approve", "ops"), world.now)
    tap.supplier.forget(session_id)
    world.now += 7200
    shelf.entry = CatalogueItem(cost_minor=cost, delivery_days=21)
    assert causes(world.carry_on()) == {"Mill A": cause}
