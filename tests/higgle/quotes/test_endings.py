import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

DAY = 24


@pytest.fixture
def sent(terminal):
    return terminal.rule(terminal.quote(), "approve")


def listed(terminal, status):
    return [one["id"] for one in terminal.json("quotes", "list", "--status", status)]


def stored_statuses(terminal):
    with closing(sqlite3.connect(terminal.folder / ".higgle" / "higgle.sqlite")) as database:
        return [one for (one,) in database.execute("SELECT status FROM quotes ORDER BY position")]


@pytest.mark.parametrize(("choice", "status"), [("accept", "accepted"), ("decline", "declined")])
def test_an_answer_is_recorded_once_and_ends_the_quote(terminal, sent, later, choice, status):
    id = sent["id"]
    ended = terminal.json("quotes", choice, id, "--by", "clerk", "--reason", "By phone.")
    assert (ended["status"], ended["letter"]) == (status, sent["letter"])
    said = f"The customer {status} revision {sent['revision']} ($38,720.00, 12% off). By phone."
    assert ended["steps"][-1]["detail"] == f"{said} -> {status}"
    assert ended["steps"][-1]["actor"] == "clerk"
    for words in (["accept", id], ["decline", id], ["counter", id, "--discount", "15%"]):
        assert f"is {status}" in terminal.json("quotes", *words)["error"]
    later(40 * DAY)
    assert (listed(terminal, status), listed(terminal, "lapsed")) == ([id], [])
    assert terminal.cli("audit", "verify").exit_code == 0


def test_a_quote_that_was_not_sent_takes_no_answer(terminal):
    assert "Only a sent quote" in terminal.json("quotes", "accept", terminal.quote()["id"])["error"]
    assert "must be one of" in terminal.json("quotes", "list", "--status", "won")["error"]


def test_a_superseded_letter_cannot_be_accepted(terminal, sent):
    revised = terminal.rule(terminal.counter(sent, "15%"), "approve")
    accept = ("quotes", "accept", sent["id"])
    assert f"add --revision {revised['revision']}" in terminal.json(*accept)["error"]
    assert "superseded" in terminal.json(*accept, "--revision", sent["revision"])["error"]
    assert "has changed" in terminal.json(*accept, "--revision", 999)["error"]
    assert terminal.json(*accept, "--revision", revised["sent_revision"])["total"] == "37400.00"


def test_accepting_while_a_counter_waits_binds_what_was_sent_and_drops_the_counter(terminal, sent):
    assert terminal.counter(sent, "15%")["total"] == "37400.00"
    shown = terminal.cli("quotes", "show", sent["id"]).stdout
    command = shown.partition("The customer accepts $38,720.00:\n")[2].splitlines()[0]
    accepted = terminal.json(*command.split()[1:])
    assert (accepted["total"], accepted["letter"]) == (sent["total"], sent["letter"])
    assert terminal.json("waiting") == []


def test_a_quote_stands_to_the_end_of_its_last_day(terminal, sent, monkeypatch):
    (message,) = terminal.mail()
    lapse = datetime.fromisoformat(sent["lapses_at"])
    assert lapse == message["Date"].datetime.replace(hour=0, minute=0, second=0) + timedelta(31)
    monkeypatch.setattr(time, "time", lambda: lapse.timestamp() - 1)
    assert (listed(terminal, "lapsed"), listed(terminal, "sent")) == ([], [sent["id"]])
    monkeypatch.setattr(time, "time", lapse.timestamp)
    assert (listed(terminal, "lapsed"), listed(terminal, "sent")) == ([sent["id"]], [])
    assert "has lapsed" in terminal.json("quotes", "accept", sent["id"])["error"]
    steps = terminal.json("quotes", "show", sent["id"])["steps"]
    assert [one["detail"].endswith("-> lapsed") for one in steps[-2:]] == [False, True]


def test_a_price_that_runs_out_sooner_ends_the_quote_with_it(terminal):
    last = datetime.now(UTC).date() + timedelta(5)
    book = f"[{{item: Bolt, list_price: 5, valid_until: {last}}}]"
    (terminal.folder / "desk.yaml").write_text(f"name: D\nemail: d@d.example\nbook: {book}")
    terminal.request = "customer: C\nemail: c@c.example\nlines: [{item: Bolt, quantity: 9}]"
    sent = terminal.rule(terminal.quote(desk="desk.yaml"), "approve")
    assert sent["lapses_at"] == f"{last + timedelta(1)}T00:00:00Z"


def test_a_counter_does_not_keep_the_sent_letter_valid_but_a_new_send_is(terminal, sent, later):
    other = terminal.rule(terminal.quote(), "approve")
    first, second = (terminal.counter(one, "15%") for one in (sent, other))
    later(32 * DAY)
    late = terminal.json("quotes", "accept", sent["id"], "--revision", sent["revision"])
    assert "was valid through" in late["error"]
    assert terminal.rule(first, "reject", "--reason", "No.")["status"] == "lapsed"
    assert terminal.rule(second, "approve")["status"] == "sent"


def test_an_unconfirmed_send_takes_no_answer_and_keeps_its_date(terminal, smtp, later):
    smtp.hangs_up = True
    doubted = terminal.rule(terminal.quote(), "approve")
    assert "Settle that first" in terminal.json("quotes", "accept", doubted["id"])["error"]
    later(20 * DAY)
    assert terminal.rule(doubted, "delivered")["status"] == "sent"
    later(12 * DAY)
    assert listed(terminal, "lapsed") == [doubted["id"]]


def test_the_first_releases_quotes_lapse_from_their_send_and_resume_stores_it(
    terminal, first_release, later
):
    later(31 * DAY)
    assert stored_statuses(terminal)[0] == "rejected"
    terminal.cli("resume")
    assert stored_statuses(terminal) == ["lapsed", "pending_sales_approval", "pricing_escalation"]
    lapsed = terminal.json("quotes", "list", "--all")[0]
    assert (lapsed["lapses_at"], lapsed["sent_revision"]) == ("2027-01-29T00:00:00Z", 14)
    assert lapsed["total"] == "30800.00"
