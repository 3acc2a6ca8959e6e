"""A store that is put back from an older copy pays nothing twice, and hides no payment."""

from decimal import Decimal
from unittest.mock import ANY

import pytest

from tests.serving import ITEM, Processes, supplier_file

ON_ITS_OWN_ACCOUNT = ("--set", "suppliers.*.stripe_account=acct_mill")


def cents(result):
    return Decimal(result["total"]) * 100


def unrecorded(ask):
    differences = ask("reconcile", status=1)["differences"]
    assert {one["kind"] for one in differences} == {"unrecorded"}
    return sorted(one["reference"] for one in differences)


@pytest.mark.parametrize("payee", [(), ON_ITS_OWN_ACCOUNT], ids=["did", "account"])
@pytest.mark.parametrize("hours", [0, 30])
def test_approving_again_records_the_first_payment(ask, buy, stripe, copy, later, payee, hours):
    waiting = buy("large-order", *payee)
    put_back = copy()
    first = ask("approvals", "approve", waiting["approval_id"])["payment"]
    put_back()
    later(hours)
    assert unrecorded(ask) == sorted(first["references"])

    second = ask("approvals", "approve", waiting["approval_id"])
    assert (second["outcome"], second["payment"]) == ("settled", first | {"paid_at": ANY})
    assert "not paid again" in second["detail"]
    assert stripe.paid_minor() == cents(waiting)
    assert ask("reconcile")["differences"] == []


def test_only_the_parts_that_are_left_are_paid(ask, buy, stripe, copy):
    waiting = buy("large-order")
    put_back, stripe.room = copy(), 1
    assert ask("approvals", "approve", waiting["approval_id"], status=1)["cause"] == "payment"
    put_back()
    stripe.room = None
    stripe.forget_keys()
    assert ask("approvals", "approve", waiting["approval_id"])["outcome"] == "settled"
    assert stripe.paid_minor() == cents(waiting)
    assert ask("reconcile")["differences"] == []


@pytest.mark.parametrize("ending", ["rejected", "expired"])
def test_a_deal_that_was_paid_is_never_reported_as_refused(ask, buy, stripe, copy, later, ending):
    waiting = buy("large-order")
    put_back = copy()
    ask("approvals", "approve", waiting["approval_id"])
    put_back()
    if ending == "rejected":
        result = ask("approvals", "reject", waiting["approval_id"])
    else:
        later(100)
        (result,) = ask("resume")
    assert result["outcome"] == "settled"
    assert stripe.paid_minor() == cents(waiting)
    assert ask("reconcile")["differences"] == []


def test_a_rejection_after_a_part_was_paid_pays_no_more_and_says_so(ask, buy, stripe, copy):
    waiting = buy("large-order")
    put_back, stripe.room = copy(), 1
    paid = ask("approvals", "approve", waiting["approval_id"], status=1)["payment"]
    put_back()
    stripe.room = None
    result = ask("approvals", "reject", waiting["approval_id"], status=1)
    assert result["cause"] == "already_paid"
    assert stripe.paid_minor() == Decimal(paid["paid"]) * 100
    assert unrecorded(ask) == paid["references"]
    assert buy("large-order", status=1)["purchase_id"] == waiting["purchase_id"]
    assert paid["references"][0] in ask("orders", "cancel", "--reason", "Settled by hand")["detail"]
    assert ask("resume") == []


def test_the_rest_of_a_half_paid_deal_is_asked_for_again_once_its_request_has_expired(
    ask, buy, stripe, copy, later
):
    waiting = buy("large-order")
    put_back, stripe.room = copy(), 1
    ask("approvals", "approve", waiting["approval_id"], status=1)
    put_back()
    stripe.room = None
    later(100)
    (asked,) = ask("resume")
    assert "Approving pays the rest" in asked["detail"]
    assert ask("approvals", "approve", asked["approval_id"])["outcome"] == "settled"
    assert stripe.paid_minor() == cents(waiting)


def test_running_again_finds_out_that_an_expired_twin_was_paid(ask, buy, stripe, copy, later):
    waiting = buy("large-order")
    put_back = copy()
    ask("approvals", "approve", waiting["approval_id"])
    put_back()
    assert "has paid" in ask("orders", "cancel", "--reason", "No", status=1)["error"]
    later(100)
    assert buy("large-order")["repeats"] == waiting["purchase_id"]


@pytest.mark.parametrize("payee", [(), ON_ITS_OWN_ACCOUNT], ids=["did", "account"])
def test_reconcile_lists_a_purchase_that_the_copy_never_knew(ask, buy, stripe, copy, payee):
    buy("demo")
    put_back = copy()
    lost = buy("demo", "--set", "buyer.name=Another shop", *payee)
    buy("demo", "--state", "somebody-elses")
    put_back()
    assert unrecorded(ask) == lost["payment"]["references"]


@pytest.mark.parametrize("transport", ["a2a", "a2cn"])
def test_a_served_supplier_that_remembers_the_deal_is_paid_once(
    ask, stripe, copy, tmp_path, transport
):
    with Processes(tmp_path) as processes:
        url = processes.start("supplier", supplier_file(tmp_path, "Mill", negotiator="linear")).url
        settings = {"suppliers": f"{{urls: '{url}'}}", "item": ITEM, "rounds": 3}
        flags = [f"--set={key}={value}" for key, value in settings.items()]
        waiting = ask("run", "large-order", "--transport", transport, *flags)
        put_back = copy()
        first = ask("approvals", "approve", waiting["approval_id"])
        put_back()
        second = ask("approvals", "approve", waiting["approval_id"])
    assert (second["outcome"], second["record"]) == ("settled", first["record"])
    assert stripe.paid_minor() == cents(waiting)
    assert ask("reconcile")["differences"] == []
