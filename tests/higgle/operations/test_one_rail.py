"""A purchase pays through the rail that it began on, whatever the environment says later."""

from decimal import Decimal

import pytest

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
