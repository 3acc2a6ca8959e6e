import asyncio
from decimal import Decimal
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

import higgle
from buyer_agent.purchase import Purchase
from higgle.store.log import PurchaseLog
from higgle.world import parties
from higgle.world.drivers import Driver
from higgle.world.simulation import Simulation
from negotiation.journal import MemoryJournal
from protocol.channel import PENDING
from protocol.errors import PeerError
from settlement.rails.memory import MemoryRail
from supplier_agents.supplier import Supplier

AUCTIONS = ["reverse-auction", "sealed-bid", "double-auction"]
KEEN = """
from higgle import Decision

class Keen:
    def decide(self, view):
        return Decision.accept()
"""
any_costs = st.lists(st.integers(20_00, 104_00), min_size=1, max_size=5)


def auction(costs, mechanism="reverse-auction", settings=None):
    suppliers = [
        {"name": f"Mill {number}", "list_price": 104, "cost": Decimal(cost) / 100}
        for number, cost in enumerate(costs)
    ]
    overrides = {"suppliers": suppliers, "buyer.shortlist": 5, "buyer.target_price": 10}
    overrides |= {"mechanism": mechanism, **(settings or {})}
    return higgle.load_scenario("reverse-auction", overrides)


def play(scenario, seed=0):
    """The run, and the winner's name and unit price if there was a deal."""
    run = asyncio.run(Simulation(scenario).run(seed))
    log = PurchaseLog(run.events)
    if run.finished.outcome != "settled":
        return run, None
    return run, (log.endings[log.winner].supplier, log.asks[log.winner].unit_price_minor)


@given(any_costs, st.integers(60, 104), st.integers(8, 30))
def test_the_clock_pays_the_second_lowest_cost_or_the_published_reserve(costs, reserve, rounds):
    _, deal = play(auction(costs, settings={"buyer.published_reserve": reserve, "rounds": rounds}))
    if min(costs) > reserve * 100:
        assert deal is None
    else:
        name, price = deal
        assert costs[int(name[-1])] == min(costs)
        assert price == min([*sorted(costs)[1:], reserve * 100])


@given(any_costs, st.integers(60, 104), st.integers(8, 30))
def test_a_private_limit_loses_no_deal_and_is_never_the_price(costs, limit, rounds):
    _, deal = play(auction(costs, settings={"buyer.reservation_price": limit, "rounds": rounds}))
    second = min([*sorted(costs)[1:], 104_00])
    if min(costs) > limit * 100:
        assert deal is None
    else:
        assert deal[1] == (second if second <= limit * 100 else min(costs))


@pytest.mark.parametrize("mechanism", AUCTIONS)
def test_a_supplier_that_meets_a_call_over_the_buyers_limit_is_not_paid_it(mechanism, tmp_path):
    (tmp_path / "keen.py").write_text(KEEN)
    settings = {"suppliers.*.negotiator": f"{tmp_path / 'keen.py'}:Keen"}
    settings |= {"buyer.reservation_price": 50, "buyer.target_price": None}
    run, deal = play(auction([20_00, 30_00], mechanism, settings))
    assert (run.finished.cause, deal) == ("no_agreement", None)


def test_the_clock_compares_landed_prices():
    _, deal = play(auction([76_00, 80_00, 90_00], settings={"suppliers.0.shipping": 900}))
    assert deal == ("Mill 1", 85_00)


def test_the_lowest_sealed_quote_wins_and_is_paid_as_quoted():
    run, deal = play(auction([80_00, 77_00, 92_00], "sealed-bid"))
    assert deal == ("Mill 1", 82_00)
    assert [one.cause for one in PurchaseLog(run.events).endings.values()].count("outbid") == 2


def test_a_double_auction_splits_the_difference_if_the_sealed_prices_cross():
    scenario, deals = higgle.load_scenario("double-auction"), 0
    for seed in range(60):
        run, deal = play(scenario, seed)
        (product,) = run.suppliers[0].products.values()
        bid = 100_00 + (parties.reservation_of(scenario, seed) - 100_00) * 2 / 3 + 100_00 / 12
        ask = 100_00 + (product.cost_minor - 100_00) * 2 / 3 + 100_00 / 4
        assert (deal is not None) == (bid >= ask)
        if deal is not None:
            deals += 1
            assert deal[1] == pytest.approx((bid + ask) / 2, abs=1)
    assert 5 < deals < 30


@pytest.mark.parametrize("mechanism", AUCTIONS)
@given(costs=any_costs, cap=st.integers(30, 104))
def test_no_auction_pays_more_than_the_hard_cap(mechanism, costs, cap):
    _, deal = play(auction(costs, mechanism, {"buyer.hard_cap": cap}))
    assert deal is None or deal[1] <= cap * 100


@pytest.mark.parametrize("mechanism", AUCTIONS)
def test_an_auction_over_the_threshold_waits_for_a_person(mechanism):
    run, _ = play(auction([76_00, 90_00], mechanism, {"buyer.approval_threshold": 100}))
    assert run.finished.outcome == "awaiting_approval"


@pytest.mark.parametrize("mechanism", AUCTIONS)
@pytest.mark.parametrize("kind", ["Boulware", "Conceder", "Walker"])
def test_suppliers_that_haggle_in_an_auction_still_bring_it_to_an_end(mechanism, kind):
    haggler = {"suppliers.*.negotiator": f"negotiation.strategies.time_based:{kind}"}
    run, deal = play(auction([76_00, 80_00, 90_00], mechanism, haggler))
    assert run.finished.outcome in ("settled", "no_deal")
    assert deal is None or 76_00 <= deal[1] <= 104_00


@pytest.mark.parametrize("mechanism", AUCTIONS)
def test_an_auction_carries_on_from_any_point_of_its_journal(mechanism, monkeypatch):
    scenario = auction([77_00, 80_00, 90_00], mechanism)
    whole, deal = play(scenario)

    class Crashing(MemoryJournal):
        left = 0

        def append(self, stream, event):
            super().append(stream, event)
            if stream == "simulated":
                self.left -= 1
                if self.left == 0:
                    raise InterruptedError

        def writer(self, stream):
            return partial(self.append, stream)

    monkeypatch.setattr("higgle.world.world.MemoryJournal", Crashing)
    for Crashing.left in range(1, len(whole.events)):
        world, driver = Simulation(scenario).begin(0)
        with pytest.raises(InterruptedError):
            driver.run()
        buyer = world.buyer(parties.brief_of(scenario), parties.mandate_of(scenario))
        again = Purchase("simulated", buyer, MemoryRail(), 0)
        assert Driver(again, None, world.network()).run().outcome == "settled"
        (made,) = again.deals
        assert (made.opening.supplier.name, made.terms.unit_price_minor) == deal


@pytest.mark.parametrize("mechanism", AUCTIONS)
def test_an_auction_waits_for_a_supplier_that_has_yet_to_answer(mechanism, monkeypatch):
    send = Supplier.answer

    def slow(self, session_id, act):
        if self.party.name == "Mill 0":
            raise PeerError(PENDING)
        return send(self, session_id, act)

    monkeypatch.setattr(Supplier, "answer", slow)
    run, _ = play(auction([77_00, 80_00, 90_00], mechanism))
    assert (run.finished.outcome, run.finished.cause) == ("handed_off", "awaiting_reply")


def test_an_auction_is_signed_and_settled_over_a2a():
    result = higgle.run(auction([77_00, 80_00, 90_00]))
    assert (result.outcome, result.records_match) == ("settled", True)
    assert result.unit_price == Decimal("80.00")
