import json

import pytest

from higgle.operations import purchases, rulings
from higgle.store.store import Store
from protocol.errors import HiggleError
from settlement.rulings import Ruling
from tests.settlement.shop import Clock, buy, scenario


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / ".higgle") as store:
        yield store


def read(done):
    return json.loads(done.stdout)


def test_two_people_in_the_role_approve_and_the_deal_is_paid(cli, store):
    id = buy(store, second_approval_threshold_minor=0, approver_roles=("finance",)).approval_id
    assert "--role" in cli("approvals", "approve", id).stderr
    approve = ("approvals", "approve", id, "--role", "finance", "--json", "--by")
    assert read(cli(*approve, "first", "--reason", "In plan"))["outcome"] == "awaiting_approval"
    assert "first (finance): In plan" in cli("approvals", "show", id).stdout
    assert read(cli(*approve, "second"))["outcome"] == "settled"
    assert read(cli("approvals", "list", "--json")) == []
    (listed,) = read(cli("approvals", "list", "--all", "--json"))
    assert [ruling["by"] for ruling in listed["rulings"]] == ["first", "second"]
    assert [one["status"] for one in read(cli("payments", "--json"))] == ["paid"]


def test_a_ruling_on_another_digest_is_refused(cli, store):
    id = buy(store).approval_id
    digest = read(cli("approvals", "show", id, "--json"))["digest"]
    assert cli("approvals", "reject", id, "--digest", digest[::-1]).exit_code == 1
    assert "was rejected" in cli("approvals", "reject", id, "--digest", digest).stdout


def test_a_live_key_is_refused_before_the_ruling_is_stored(cli, store, monkeypatch):
    id = buy(store).approval_id
    monkeypatch.setenv("STRIPE_SECRET_KEY", "sk_live_x")
    done = cli("approvals", "approve", id)
    assert (done.exit_code, store.ledger.approval(id).rulings) == (2, ())
    assert "needs a wallet" in done.stderr


def test_resume_acts_on_rulings_and_expiries_and_leaves_the_rest_waiting(cli, store):
    with Store(store.folder, Clock()) as past:
        past.clock.now = store.clock() - 2 * 3600
        expired = buy(past, approval_lifetime_hours=1)
    approved, rejected, waiting = (buy(store) for _ in range(3))
    rulings.rule(store, approved.approval_id, Ruling("approve", "first"))
    rulings.rule(store, rejected.approval_id, Ruling("reject", "first"))
    assert {one["purchase_id"]: one["cause"] for one in read(cli("resume", "--json"))} == {
        expired.purchase_id: "approval_expired",
        approved.purchase_id: "",
        rejected.purchase_id: "approval_rejected",
        waiting.purchase_id: "approval_threshold",
    }
    revision = store.revision()
    assert [one["outcome"] for one in read(cli("resume", "--json"))] == ["awaiting_approval"]
    assert store.revision() == revision


def test_one_purchase_that_cannot_go_on_does_not_hold_up_the_next(cli, store, monkeypatch):
    stuck, _ = (store.add_purchase(scenario(), 0, "local") for _ in range(2))

    async def run_purchase(store, order, original=purchases.run_purchase):
        if order.id == stuck.id:
            raise HiggleError("The broker is down.")
        return await original(store, order)

    monkeypatch.setattr(purchases, "run_purchase", run_purchase)
    done = cli("resume", "--json")
    assert [one["outcome"] for one in read(done)] == ["failed", "awaiting_approval"]
    assert done.exit_code == 1
