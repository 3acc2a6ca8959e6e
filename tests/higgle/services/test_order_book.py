"""A served supplier's sales, with a buyer in a store of its own."""

import asyncio
import time
from contextlib import contextmanager

import pytest
from msgspec.structs import replace

from higgle.operations import purchases
from higgle.operations.orders.actions import Instruction
from higgle.operations.orders.upkeep import Upkeep
from higgle.operations.orders.ways_out import carry_out
from higgle.operations.resume import resume_all
from higgle.operations.waiting import waiting
from higgle.store.orders import OrderFilter
from higgle.store.store import Store
from higgle.world.remote import remote_channels
from protocol.errors import PeerError
from protocol.fulfilment import Report, Statement, read_statement, write_statement
from protocol.rulebook import BUYER
from protocol.signing import Identity
from settlement.orders.life import status
from settlement.rails.rail import RailError
from settlement.rails.stripe import StripeRail
from tests.stripe_server import StripeServer

pytestmark = pytest.mark.anyio

ON_CREDIT = {"terms": {"payment_terms": "net_30"}}


@pytest.fixture
async def stripe(tmp_path, monkeypatch):
    server = await asyncio.to_thread(StripeServer, tmp_path / "stripe.sqlite")
    monkeypatch.setenv("HIGGLE_STRIPE_URL", server.url)
    yield server
    await asyncio.to_thread(server.stop)


class Trade:
    """A supplier with stock for one order, and a buyer."""

    def __init__(self, hosts, url, monkeypatch):
        self.hosts, self.url, self._monkeypatch = hosts, url, monkeypatch
        self.seller = hosts.enter_context(Store(next((hosts.folder / "suppliers").iterdir())))
        self.buyer = hosts.enter_context(Store(hosts.folder / "buyer"))

    async def buy(self, transport="a2a", **overrides):
        overrides |= {"buyer.approval_window_hours": 0}
        return await self.hosts.buy({"urls": [self.url]}, transport, **overrides)

    @property
    def sale(self):
        return self.seller.orders.page(OrderFilter())[-1]

    @property
    def order(self):
        return self.buyer.orders.page(OrderFilter())[-1]

    @property
    def sold(self):
        return self.seller.database.run("SELECT quantity FROM sold")[0][0]

    @property
    def statuses(self):
        return tuple([status(one, self.buyer.clock()) for one in (self.order, self.sale)])

    async def act(self, store, action, **more):
        id = (self.order if store is self.buyer else self.sale).id
        return await carry_out(Upkeep(store), id, Instruction(action, "person", "Why", **more))

    async def after(self, hours):
        self._monkeypatch.setattr(time, "time", lambda now=time.time: now() + hours * 3600)
        await resume_all(self.seller)

    async def report(self, signer=None, **fields):
        purchase = self.buyer.purchase(self.order.id)
        signer = signer or self.buyer.identity(BUYER, purchase.scenario.buyer.name)
        report = Report(self.sale.id, self.buyer.clock(), **fields)
        async with remote_channels(purchase.scenario.remote, signer, "a2a") as channel_to:
            await channel_to(self.sale.deal.opening.supplier.did, self.url, None).report(report)

    @contextmanager
    def out_of_reach(self):
        async def fail(*arguments):
            raise PeerError("unreachable")

        with self._monkeypatch.context() as patch:
            patch.setattr("higgle.operations.orders.suppliers._ask", fail)
            yield

    @contextmanager
    def unable_to_pay(self):
        async def refuse(*arguments):
            raise RailError("No money.")

        with self._monkeypatch.context() as patch:
            patch.setattr(StripeRail, "open", refuse)
            yield


@pytest.fixture
def trade(hosts, monkeypatch):
    async def begin(**keys):
        url, _ = await hosts.supplier("Mill", stock=100, **keys)
        return Trade(hosts, url, monkeypatch)

    return begin


@pytest.mark.parametrize("transport", ["a2a", "a2cn"])
@pytest.mark.parametrize("shares_a_rail", [True, False])
async def test_a_paid_sale_keeps_its_stock_until_its_operator_refunds_it(
    trade, stripe, monkeypatch, transport, shares_a_rail
):
    if not shares_a_rail:
        monkeypatch.delenv("HIGGLE_STRIPE_URL")
    trade = await trade()
    await trade.buy(transport)
    await trade.after(hours=1000)
    assert (trade.statuses, trade.sale.is_verified) == (("paid", "paid"), shares_a_rail)
    await trade.act(trade.buyer, "refund")
    assert (await trade.buy()).outcome == "no_deal"
    (asked,) = waiting(trade.seller)
    assert (asked.command, trade.order.refunded_minor) == (f"higgle orders refund {asked.id}", 0)
    await trade.act(trade.seller, "refund")
    await resume_all(trade.buyer)
    assert trade.statuses == ("refunded", "refunded")
    assert waiting(trade.buyer) == waiting(trade.seller) == []
    assert (await trade.buy()).outcome == "settled"


async def test_a_buyer_is_told_that_its_refund_is_declined(trade):
    trade = await trade()
    await trade.buy()
    await trade.act(trade.buyer, "refund", amount_minor=5_00)
    await trade.act(trade.seller, "resolve")
    await resume_all(trade.buyer)
    assert trade.statuses == ("paid", "paid")
    assert "declined" in waiting(trade.buyer)[0].why


async def test_unpaid_stock_comes_back_whatever_the_buyer_claims(trade, stripe):
    trade = await trade()
    with trade.unable_to_pay():
        await trade.buy()
    await trade.report(paid_minor=10**7, received=(100,), dispute="Wait")
    await trade.after(hours=71)
    assert (trade.sale.paid_minor, trade.sale.is_open) == (0, True)
    await trade.after(hours=2)
    (result,), _ = await resume_all(trade.buyer)
    assert (result.outcome, stripe.paid_minor()) == ("no_deal", 0)
    assert "not paid in time" in result.detail
    assert trade.statuses == ("cancelled", "cancelled")
    assert (await trade.buy()).outcome == "settled"


async def test_a_buyer_that_paid_and_never_said_so_keeps_its_goods(trade, stripe, monkeypatch):
    async def nothing(self, purchase_id):
        pass

    monkeypatch.setattr(purchases.Suppliers, "tell_news", nothing)
    trade = await trade()
    await trade.buy()
    assert trade.statuses == ("paid", "due")
    await trade.after(hours=73)
    assert (trade.statuses, trade.sale.is_open) == (("paid", "paid"), True)


async def test_no_stock_comes_back_while_the_rail_cannot_be_asked(trade, stripe):
    trade = await trade()
    with trade.unable_to_pay():
        await trade.buy()
    await asyncio.to_thread(stripe.stop)
    await trade.after(hours=73)
    assert trade.sale.is_open
    assert "did not answer" in waiting(trade.seller)[0].why


async def test_on_credit_only_what_was_not_delivered_comes_back(trade):
    trade = await trade(**ON_CREDIT)
    assert (await trade.buy(**{"buyer.terms.payment_terms": "net_30"})).outcome == "ordered"
    await trade.act(trade.buyer, "receive", quantities={"": 60})
    await trade.after(hours=24 * (14 + 30 + 3) + 1)
    assert trade.sold == 60
    assert "has not paid" in waiting(trade.seller)[0].why
    await resume_all(trade.buyer)
    assert trade.statuses == ("paid", "paid")
    assert trade.order.balance.committed_minor == trade.sale.received_minor


async def test_a_rate_that_the_buyer_chose_waits_for_the_suppliers_operator(trade):
    trade = await trade(currency="EUR")
    await trade.buy(currency="EUR", **{"exchange_rates.EUR": "0.5"})
    assert "1 EUR = 0.5 USD" in waiting(trade.seller)[0].why
    await trade.act(trade.buyer, "dispute")
    await trade.act(trade.seller, "resolve")
    assert "1 EUR" in waiting(trade.seller)[0].why
    await trade.act(trade.seller, "resolve")
    assert (trade.statuses, waiting(trade.seller)) == (("disputed", "paid"), [])


@pytest.mark.parametrize("currency", ["USD", "JPY"])
@pytest.mark.parametrize("shares_a_rail", [True, False])
async def test_goods_that_were_paid_for_unheard_are_never_refunded(
    trade, stripe, monkeypatch, currency, shares_a_rail
):
    if not shares_a_rail:
        monkeypatch.delenv("HIGGLE_STRIPE_URL")
    trade = await trade(terms={"payment_terms": "cod"}, currency=currency)
    rate = {"exchange_rates.JPY": "0.0066"} if currency == "JPY" else {}
    await trade.buy(currency=currency, **{"buyer.terms.payment_terms": "cod"}, **rate)
    with trade.out_of_reach():
        await trade.act(trade.buyer, "receive", quantities={"": 90})
    await trade.after(hours=24 * 18)
    await resume_all(trade.buyer)
    assert (trade.order.refunded_minor, trade.sale.granted_minor) == (0, 0)
    assert (trade.sale.paid_minor, trade.sold) == (
        trade.order.paid_minor,
        100 if shares_a_rail else 90,
    )
    assert shares_a_rail or any("Check the stock" in one.reason for one in trade.sale.to_check)


async def test_a_restored_buyer_does_not_pay_for_what_it_had_cancelled(trade, stripe):
    trade = await trade(**ON_CREDIT)
    await trade.buy(**{"buyer.terms.payment_terms": "net_30"})
    before = trade.order
    await trade.act(trade.buyer, "cancel")
    trade.buyer.ledger.save_order(before)
    await trade.act(trade.buyer, "pay")
    assert (trade.statuses, stripe.paid_minor(), trade.sold) == (("cancelled",) * 2, 0, 0)


async def test_goods_that_are_sent_back_return_to_stock_once_the_supplier_has_them(trade):
    trade = await trade(**ON_CREDIT)
    await trade.buy(**{"buyer.terms.payment_terms": "net_30"})
    for action in ("receive", "dispute", "cancel"):
        await trade.act(trade.buyer, action)
    assert ("sent the goods back" in waiting(trade.seller)[0].why, trade.sold) == (True, 100)
    await trade.act(trade.seller, "cancel")
    assert (trade.statuses, trade.sold) == (("cancelled",) * 2, 0)


async def test_a_credit_that_was_asked_for_is_not_taken_out_of_a_shortfall(trade):
    trade = await trade()
    await trade.buy()
    await trade.act(trade.buyer, "receive", quantities={"": 50})
    await trade.act(trade.buyer, "refund", amount_minor=500_00)
    for action in ("refund", "cancel"):
        await trade.act(trade.seller, action)
    await resume_all(trade.buyer)
    assert trade.order.refunded_minor == 500_00 + trade.order.paid_minor // 2
    assert waiting(trade.buyer) == waiting(trade.seller) == []


async def test_resume_learns_of_a_refund_that_nobody_asked_for(trade, stripe):
    trade = await trade()
    await trade.buy()
    await trade.act(trade.seller, "refund")
    await resume_all(trade.buyer)
    assert (trade.statuses, trade.order.balance.committed_minor) == (("refunded",) * 2, 0)


async def test_a_firm_offer_is_listed_as_a_hold_which_can_be_released(trade):
    trade = await trade()
    await trade.buy(**{"buyer.approval_threshold": 0})
    (hold,) = waiting(trade.seller)
    assert (hold.kind, hold.holds.stock) == ("hold", 100)
    await carry_out(Upkeep(trade.seller), hold.id, Instruction("cancel", "person", "Why"))
    assert waiting(trade.seller) == []
    assert (await trade.buy(**{"buyer.destination": "Leeds"})).outcome == "settled"


async def test_only_its_buyer_may_report_on_a_sale(trade):
    trade = await trade(**ON_CREDIT)
    await trade.buy(**{"buyer.terms.payment_terms": "net_30"})
    with pytest.raises(PeerError, match="no deal"):
        await trade.report(Identity.generate(), closed="Mine now")
    with pytest.raises(PeerError, match="do not fit"):
        await trade.report(received=(101,))
    assert trade.sale.is_open


def test_a_statement_counts_only_from_the_supplier_and_for_its_own_session():
    supplier, statement = Identity.generate(), Statement("one", closed="Over")
    signed = write_statement(statement, supplier)
    assert read_statement(signed, "one", supplier.did) == statement
    for message in (
        signed | {"granted_minor": 5},
        write_statement(statement, Identity.generate()),
        write_statement(replace(statement, session_id="other"), supplier),
    ):
        with pytest.raises(PeerError):
            read_statement(message, "one", supplier.did)
