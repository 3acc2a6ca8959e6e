"""A state folder that release 6222fa6 wrote, with something unfinished of every kind."""

import json
import re
import shlex
import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from higgle.operations.conversations import chat_links, room, turns
from higgle.operations.conversations.transcript import transcript_of
from higgle.store.purchases import summarise
from higgle.store.store import Store
from negotiation.people import operator
from negotiation.people.conversation_turn import ConversationTurn
from negotiation.people.supervisor import Confirm
from tests.higgle.store.build_released_folder import RELEASED

FACTS = json.loads((RELEASED / "facts.json").read_text())
TOKEN = FACTS["link"].partition("#")[2]
TOTALS = {
    "waiting": "23550.00",
    "half_paid": "23550.00",
    "half_paid_unrecorded": "23550.00",
    "with_lines": "8502.20",
    "bargaining": "7850.00",
    "sellers_approval": "42720.00",
    "desk": "8075.00",
    "chat": "8602.00",
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The folder two hours on, when its firm offers have lapsed and its requests have not."""
    folder = shutil.copytree(RELEASED / "state", tmp_path / ".higgle")
    for script in RELEASED.glob("*.sql"):
        with closing(sqlite3.connect(folder / f"{script.stem}.sqlite")) as database:
            database.executescript(script.read_text(encoding="utf-8"))
    skipped = FACTS["written_at"] + 7200 - time.time()
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + skipped)
    return folder


@pytest.fixture
def ask(cli, folder):
    def run(*arguments):
        done = cli(*arguments, "--json")
        assert done.exit_code == 0, done.output
        return json.loads(done.stdout)

    return run


def intents(folder, name):
    """The status and cents of each of a deal's intents, from the simulator's own records."""
    with closing(sqlite3.connect(folder / "stripe-simulator.sqlite")) as simulator:
        bodies = [json.loads(body) for (body,) in simulator.execute("SELECT body FROM intents")]
    return [(b["status"], b["amount"]) for b in bodies if FACTS[name] in b["metadata"].values()]


def check_paid_once(ask, folder, name):
    """Returns the purchase's result, once every command that checks it has passed."""
    (payment,) = [one for one in ask("payments") if one["deal_id"] == FACTS[name]]
    statuses, cents = zip(*intents(folder, name), strict=True)
    assert statuses == ("succeeded",) * payment["parts"]
    assert f"{sum(cents) / 100:.2f}" == payment["total"] == payment["paid"]
    with Store(folder) as store:
        result = summarise(store, store.purchase(FACTS[name]))
    (record := folder.parent / "record.json").write_text(json.dumps(result.record))
    assert ask("verify", record)["valid"]
    assert ask("replay", FACTS[name])["outcome"] == "settled"
    return result


def approve(ask, name):
    (request,) = [one for one in ask("approvals", "list") if one["deal_id"] == FACTS[name]]
    return ask("approvals", "approve", request["id"], "--digest", request["digest"])


def finish_the_chat(folder):
    with Store(folder) as store:
        place = chat_links.admit(store, TOKEN)
        proposal = transcript_of(room.enter(store, place)).proposal
        assert ("Leather belts", "40 at $15.05") in proposal.terms
        turns.take(store, place, Confirm(proposal.number))
        turns.carry_on(store, place)
        assert room.enter(store, place).table.step == 2
        with turns.editing(store, place) as edited:
            operator.hand_back(
                ConversationTurn(edited.conversation, edited.table, store.clock()), "purchasing"
            )
        turns.carry_on(store, place)


def test_everything_that_was_unfinished_carries_on_and_is_paid_once(ask, folder):
    assert intents(folder, "half_paid") == [("succeeded", 7850_00)]
    assert intents(folder, "half_paid_unrecorded") == [("succeeded", 7850_00)]
    assert ask("replay", FACTS["bargaining"])["outcome"] != "settled"
    for name in ("waiting", "with_lines", "sellers_approval"):
        if approve(ask, name)["outcome"] != "settled":
            assert ask("orders", "pay", FACTS[name])["payment_terms"] == "net_30"
    finish_the_chat(folder)
    approve(ask, "chat")
    while quotes := ask("quotes", "list"):
        for quote in quotes:
            is_too_low = quote["status"] == "pricing_escalation"
            choice = ("override", "--discount", "5%") if is_too_low else ("approve",)
            seen = ("--role", quote["waits_for"], "--revision", quote["revision"])
            ask("quotes", "rule", quote["id"], *choice, *seen)
        ask("resume")

    assert ask("resume") == []
    assert ask("quotes", "show", FACTS["quote"])["status"] == "sent"
    results = {name: check_paid_once(ask, folder, name) for name in TOTALS}
    assert {name: str(one.total) for name, one in results.items()} == TOTALS
    for name, item in (("with_lines", "Denim jackets"), ("chat", "Denim skirts")):
        assert [line.item for line in results[name].deals[0].lines] == [item, "Leather belts"]
    assert ask("reconcile")["differences"] == []
    assert ask("audit", "verify")["valid"]


def test_a_request_has_the_digest_that_the_release_gave_it(ask):
    trail = (RELEASED / "higgle.sql").read_text(encoding="utf-8")
    asked = re.findall(r"(apr_\w+) asks about digest ([\w-]+)", trail)
    assert len(asked) == 3
    assert [(one["id"], one["digest"]) for one in ask("approvals", "list")] == asked


def test_one_list_has_all_that_waits_and_each_command_in_it_runs(ask, cli):
    waits = ask("waiting")
    listed = [(one["kind"], one["what"].split(" \u00d7 ")[-1], one["whom"]) for one in waits]
    assert sorted([kind for kind, _, _ in listed[6:]]) == ["payment"] * 2 + ["purchase"] * 2
    assert listed[:6] == [
        ("approval", "Denim jeans", "approver"),
        ("approval", "2 lines (Denim jackets; Leather belts)", "approver"),
        ("approval", "Compressor, 14 kW", "approver"),
        ("conversation", "2 lines (Denim skirts; Leather belts)", "approver"),
        ("quote", "Canvas bags", "pricing-super-user"),
        ("quote", "40HC and 1 more, Shanghai to Rotterdam, Denim garments", "sales-owner"),
    ]
    assert waits[3]["why"] == "They asked for a human."
    for one in (waits[1], waits[5]):
        assert cli(*shlex.split(one["command"])[1:]).exit_code == 0
    assert [one["id"] for one in ask("waiting")] == [n["id"] for n in (waits[0], *waits[2:])]


def test_its_half_paid_deals_are_orders_that_are_due_and_can_be_refunded(ask):
    listed = [(one["deal_id"], one["status"], one["paid"]) for one in ask("orders", "list")]
    half_paid, unrecorded = FACTS["half_paid"], FACTS["half_paid_unrecorded"]
    assert listed == [(half_paid, "due", "7850.00"), (unrecorded, "due", "0.00")]
    for id in (half_paid, unrecorded):
        ended = ask("orders", "cancel", id, "--reason", "Too late")["payment"]
        assert ended["paid"] == ended["refunded"] == "7850.00"
    assert ask("reconcile")["differences"] == []
