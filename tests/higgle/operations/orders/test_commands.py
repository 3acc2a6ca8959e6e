import shlex
from decimal import Decimal

import pytest

from buyer_agent import award
from protocol.errors import PeerError
from settlement.rails.rail import RailError
from settlement.rails.stripe import StripeRail
from tests.higgle.operations.orders.conftest import ON_CREDIT, SCARCE

DAYS = 24


def cents(amount):
    return int(Decimal(amount) * 100)


def test_a_deal_on_credit_is_paid_as_delivered_once_that_is_due(stripe, order, ask, orders, later):
    id, unit = order["deal_id"], cents(order["unit_price"])
    assert (order["outcome"], order["payment"]) == ("ordered", None)
    assert orders("receive", id, "--quantity", 60)["status"] == "partly_received"
    later(29 * DAYS)
    assert (ask("resume"), stripe.paid_minor()) == ([], 0)
    later(2 * DAYS)
    assert [one["deal_id"] for one in orders("list", "--status", "Due")] == [id]
    ask("resume")
    assert stripe.paid_minor() == 60 * unit
    (wait,) = ask("waiting")
    assert (cents(wait["holds"]["budget_usdc"]), wait["holds"]["stock"]) == (40 * unit, 40)
    orders("cancel", id, "--reason", "The rest is not coming")
    (budget,) = orders("overview")
    assert cents(budget["left"]) == 12_000_00 - 60 * unit
    assert ask("replay", id)["outcome"] == "settled"
    assert ask("waiting") == ask("reconcile")["differences"] == []


def test_paying_early_twice_pays_once(stripe, order, orders):
    for _ in range(2):
        assert orders("pay", order["deal_id"])["paid"] == order["total"]
    assert stripe.paid_minor() == cents(order["total"])


def test_a_dispute_stops_a_payment_until_it_is_resolved(stripe, order, ask, orders, later):
    id = order["deal_id"]
    orders("receive", id)
    later(31 * DAYS)
    assert orders("dispute", id, "--reason", "Torn")["status"] == "disputed"
    assert "is disputed" in orders("pay", id, status=1)["error"]
    assert (ask("resume"), stripe.paid_minor()) == ([], 0)
    assert orders("resolve", id)["status"] == "paid"


@pytest.mark.parametrize("ending", ["cancel", "refund"])
def test_an_order_that_ends_frees_its_budget_and_its_stock(order, buy, orders, ending):
    assert buy("demo", *ON_CREDIT, *SCARCE)["outcome"] == "no_deal"
    if ending == "refund":
        orders("pay", order["deal_id"])
    orders(ending, order["deal_id"], "--reason", "Not needed")
    second = buy("demo", *ON_CREDIT, *SCARCE)
    assert (second["outcome"], second["supplier"]) == ("ordered", order["supplier"])


def test_a_prepaid_order_that_comes_short_has_the_difference_back(buy, ask, orders):
    bought = buy("demo")
    assert (
        "cannot be cancelled"
        in orders("cancel", bought["deal_id"], "--reason", "x", status=1)["error"]
    )
    short = orders("receive", bought["deal_id"], "--quantity", 90, "--final")
    assert (short["status"], cents(short["refunded"])) == ("paid", 10 * cents(bought["unit_price"]))
    assert ask("reconcile")["differences"] == []


def test_a_restored_copy_pays_and_refunds_nothing_twice(stripe, order, ask, orders, copy):
    id, put_back = order["deal_id"], copy()
    orders("pay", id)
    paid_copy = copy()
    orders("refund", id, "--amount", "$100")
    paid_copy()
    stripe.forget_keys()
    assert orders("refund", id, "--amount", "100.00")["refunded"] == "100.00"
    put_back()
    ask("resume")
    (listed,) = orders("list")
    assert (listed["paid"], listed["refunded"]) == (order["total"], "100.00")
    assert stripe.paid_minor() == cents(order["total"])
    assert ask("reconcile")["differences"] == []


def test_a_payment_that_stops_waits_with_its_cause_and_can_be_cancelled(stripe, buy, ask, orders):
    stripe.room = 0
    stopped = buy("demo", *SCARCE, status=1)
    (wait,) = ask("waiting")
    assert (wait["kind"], wait["why"]) == ("payment", stopped["detail"])
    assert wait["holds"] == {"budget_usdc": stopped["total"], "stock": 100}
    stripe.room = None
    assert ask(*shlex.split(wait["commands"][1])[1:])["cause"] == "cancelled"
    assert (ask("waiting"), ask("resume"), stripe.paid_minor()) == ([], [], 0)
    assert buy("demo", *SCARCE)["supplier"] == stopped["supplier"]


def test_nothing_is_freed_while_the_rail_cannot_be_asked(stripe, order, ask, orders):
    id = order["deal_id"]
    stripe.stop()
    assert "Nothing was freed" in orders("cancel", id, "--reason", "x", status=1)["error"]
    assert orders("overview")[0]["committed"] == order["total"]
    assert orders("write-off", id, "--reason", "Gone", "--without-rail")["status"] == "written_off"
    assert (orders("overview")[0]["committed"], ask("waiting")) == ("0.00", [])


@pytest.mark.parametrize(("way", "ending"), [(1, "cancelled"), (2, "written_off")])
def test_a_deal_in_doubt_can_be_given_up(buy, ask, orders, monkeypatch, way, ending):
    def unanswered(negotiation):
        return PeerError("unreachable")
        yield

    monkeypatch.setattr(award, "have_acknowledged", unanswered)
    buy("demo", *SCARCE, status=1)
    (wait,) = ask("waiting")
    ended = ask(*shlex.split(wait["commands"][way])[1:])
    assert (ended["cause"], ended["deals"]) == (ending, [])
    assert [one["status"] for one in orders("list")] == [ending]
    assert (orders("overview")[0]["left"], ask("waiting")) == ("12000.00", [])


def test_an_order_in_euros_is_received_by_line_and_shown_in_both_currencies(buy, orders, tmp_path):
    (tmp_path / "two.yaml").write_text(
        """
currency: EUR
exchange_rates: {EUR: 1.5}
buyer:
  name: Shop
  approval_threshold: 5000
  terms: {payment_terms: cod}
  lines:
    - {item: Bolts, quantity: 2000, reservation_price: 1.00, hard_cap: 1.00}
    - {item: Nuts, quantity: 300, reservation_price: 2.00, hard_cap: 2.00}
suppliers:
  - name: Mill
    terms: {payment_terms: cod}
    items: [{item: Bolts, list_price: 1, cost: 0.5}, {item: Nuts, list_price: 2, cost: 1}]
"""
    )
    (deal,) = buy("two.yaml")["deals"]
    id = deal["deal_id"]
    assert "--line Bolts=5" in orders("receive", id, "--quantity", 5, status=2)["error"]
    assert "has no line 'Screws'" in orders("receive", id, "--line", "Screws=5", status=2)["error"]
    got = orders("receive", id, "--line", " bolts = 1,000")
    worth = 1000 * cents(deal["lines"][0]["unit_price"])
    assert (cents(got["paid"]), cents(got["paid_usdc"])) == (worth, worth * 3 // 2)


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (["receive", "--quantity", "101"], "100 of"),
        (["receive", "--quantity", "some"], "The quantity"),
        (["dispute", "--reason", " "], "give a reason"),
        (["refund", "--amount", "€5"], "The amount"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(order, orders, arguments, problem):
    before = orders("show", order["deal_id"])
    assert problem in orders(arguments[0], order["deal_id"], *arguments[1:], status=2)["error"]
    assert orders("show", order["deal_id"]) == before


def test_a_refund_for_a_fault_is_not_taken_out_of_that_for_a_shortfall(buy, orders):
    bought = buy("demo")
    orders("receive", bought["deal_id"], "--quantity", 50)
    orders("refund", bought["deal_id"], "--amount", 500)
    ended = orders("cancel", bought["deal_id"], "--reason", "The rest is not coming")
    assert cents(ended["refunded"]) == 500_00 + 50 * cents(bought["unit_price"])


def test_price_lists_can_be_on_credit_and_each_part_of_a_split_is_an_order(buy, ask, orders):
    split = buy("requisition", *ON_CREDIT, "--set", "buyer.approval_threshold=1000000")
    first, *others = [deal["deal_id"] for deal in split["deals"]]
    assert (split["outcome"], [one["deal_id"] for one in orders("list")][1:]) == ("ordered", others)
    assert first in orders("pay", split["purchase_id"], status=2)["error"]
    orders("cancel", first, "--reason", "Too slow")
    for id in others:
        orders("pay", id)
    assert ask("replay", split["purchase_id"])["outcome"] == "settled"
    assert ask("reconcile")["differences"] == []


def test_a_split_that_stops_half_way_lists_all_that_it_holds(stripe, buy, ask, orders):
    stripe.room = 0
    stopped = buy("requisition", "--set", "buyer.approval_threshold=1000000", status=1)
    held = {one["kind"]: Decimal(one["holds"]["budget_usdc"]) for one in ask("waiting")}
    assert held["payment"] + held["purchase"] == Decimal(stopped["total"])


def test_a_cancel_that_the_rail_holds_up_never_ends_in_payment(
    stripe, buy, ask, orders, monkeypatch
):
    async def refuse(*arguments):
        raise RailError("It is paused. Run `higgle resume` later.")

    with monkeypatch.context() as broken:
        broken.setattr(StripeRail, "fund", refuse)
        broken.setattr(StripeRail, "void", refuse)
        id = buy("demo", *SCARCE, status=1)["deal_id"]
        assert "resume" not in orders("cancel", id, "--reason", "x", status=1)["error"]
    ask("resume")
    (wait,) = ask("waiting")
    assert (ask(*shlex.split(wait["command"])[1:])["status"], stripe.paid_minor()) == (
        "cancelled",
        0,
    )


def test_what_is_written_off_in_doubt_stays_listed_until_the_rail_answers(
    buy, ask, orders, monkeypatch
):
    async def refuse(*arguments):
        raise RailError("No answer.")

    with monkeypatch.context() as broken:
        broken.setattr(StripeRail, "fund", refuse)
        broken.setattr(StripeRail, "void", refuse)
        stopped = buy("demo", *SCARCE, status=1)
        orders("write-off", stopped["deal_id"], "--reason", "x", "--without-rail")
    (wait,) = ask("waiting")
    assert wait["holds"]["budget_usdc"] == stopped["total"]
    ask(*shlex.split(wait["command"])[1:])
    assert (orders("overview")[0]["left"], ask("waiting")) == ("12000.00", [])
