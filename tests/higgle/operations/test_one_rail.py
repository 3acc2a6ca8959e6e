"""A purchase pays through the rail that it began on, whatever the environment says later."""

from contextlib import nullcontext
from decimal import Decimal

import pytest

from settlement.rails.memory import MemoryRail
from settlement.rails.rail import RailKind
from settlement.rails.route import RAILS
from tests.stripe_server import StripeServer, deposits


@pytest.fixture
def half_paid(ask, buy, stripe):
    waiting, stripe.room = buy("large-order"), 1
    result = ask("approvals", "approve", waiting["approval_id"], status=1)
    assert result["payment"]["status"] == "partly_paid"
    stripe.room = None
    return Decimal(result["total"]) * 100


@pytest.fixture
def in_own_simulator(tmp_path):
    return lambda: deposits(tmp_path / ".higgle" / "stripe-simulator.sqlite")


@pytest.mark.parametrize("url", ["unset", "another"])
def test_a_payment_is_finished_where_it_began(
    ask, stripe, half_paid, in_own_simulator, monkeypatch, tmp_path, url
):
    other = StripeServer(tmp_path / "other.sqlite")
    monkeypatch.setenv("HIGGLE_STRIPE_URL", other.url if url == "another" else "")
    assert [one["outcome"] for one in ask("resume")] == ["settled"]
    assert (stripe.paid_minor(), other.paid_minor(), in_own_simulator()) == (half_paid, 0, [])
    assert ask("reconcile")["differences"] == []
    other.stop()


def test_it_stops_and_names_a_rail_that_is_gone_and_follows_it_to_a_new_address(
    ask, stripe, half_paid, in_own_simulator, monkeypatch
):
    stripe.stop()
    monkeypatch.delenv("HIGGLE_STRIPE_URL")
    (stopped,) = ask("resume", status=1)
    assert stripe.url in stopped["detail"]
    assert in_own_simulator() == []

    stripe.start()
    monkeypatch.setenv("HIGGLE_STRIPE_URL", stripe.url)
    assert [one["outcome"] for one in ask("resume")] == ["settled"]
    assert stripe.paid_minor() == half_paid


def test_another_simulator_at_the_same_address_is_not_the_same_rail(ask, stripe, half_paid):
    stripe.become_another()
    (stopped,) = ask("resume", status=1)
    assert stripe.url in stopped["detail"]
    assert stripe.paid_minor() == 0


def test_an_approval_in_another_terminal_pays_where_the_purchase_began(
    ask, buy, stripe, in_own_simulator, monkeypatch
):
    waiting = buy("large-order")
    monkeypatch.delenv("HIGGLE_STRIPE_URL")
    ask("approvals", "approve", waiting["approval_id"])
    assert (stripe.paid_minor(), in_own_simulator()) == (Decimal(waiting["total"]) * 100, [])


def test_nothing_is_accepted_while_the_rail_is_gone(ask, buy, stripe):
    waiting = buy("large-order")
    stripe.stop()
    result = ask("approvals", "approve", waiting["approval_id"], status=1)
    assert result["cause"] == "payment"
    assert not any(line["binding"] for line in result["transcript"])
    assert "The rail did not answer" in ask("orders", "cancel", "--reason", "Gone")["detail"]


@pytest.fixture
def vouchers(monkeypatch):
    """A new rail, added as the docs say: one row in the table."""
    rail = MemoryRail(max_transfer_minor=15_000_00)
    kind = RailKind(
        name=rail.name,
        min_transfer_minor=rail.min_transfer_minor,
        max_transfer_minor=rail.max_transfer_minor,
        connect=lambda state_dir, environment, url: nullcontext(rail),
        asked_for=lambda environment: environment.get("VOUCHER_BOOK"),
        on_receipt="the voucher book {url}",
        place="the voucher book {url}",
        remedy="Find the book.",
    )
    monkeypatch.setitem(RAILS, "vouchers", kind)
    monkeypatch.setenv("VOUCHER_BOOK", "no. 7")
    return rail


def test_one_row_in_the_table_adds_a_rail_that_is_kept_to_paid_and_reconciled(
    ask, buy, cli, vouchers, in_own_simulator, monkeypatch
):
    waiting = buy("large-order")
    monkeypatch.delenv("VOUCHER_BOOK")
    receipt = cli("approvals", "approve", waiting["approval_id"]).stdout
    assert "through the voucher book no. 7" in receipt
    parts = [one.amount_minor for one in vouchers.paid.values()]
    assert (len(parts), sum(parts)) == (2, Decimal(waiting["total"]) * 100)
    assert (ask("reconcile")["differences"], in_own_simulator()) == ([], [])


def test_a_purchase_on_a_rail_that_was_taken_out_is_paid_on_no_other(
    ask, buy, vouchers, in_own_simulator, monkeypatch
):
    waiting = buy("large-order")
    monkeypatch.delitem(RAILS, "vouchers")
    assert "'vouchers'" in ask("approvals", "approve", waiting["approval_id"], status=1)["error"]
    assert (vouchers.paid, in_own_simulator()) == ({}, [])
