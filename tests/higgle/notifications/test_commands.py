import json
import shlex
from email import message_from_bytes, policy

import pytest

import higgle
from higgle.store.notifications import undelivered
from higgle.store.store import Store

WAITS = ("--set", "buyer.approval_threshold=1234")


@pytest.fixture
def mailbox(smtp, monkeypatch):
    monkeypatch.setenv("HIGGLE_NOTIFY_TO", "approver@northgate.example")
    monkeypatch.setenv("HIGGLE_NOTIFY_FROM", "higgle@northgate.example")
    return lambda: [message_from_bytes(one, policy=policy.default) for one in smtp.messages]


def test_a_run_tells_both_channels_and_the_mails_command_pays(buy, ask, inbox, smtp, mailbox):
    result = buy(*WAITS)
    (message,), (headers, _) = mailbox(), inbox.received.get_nowait()
    assert headers["webhook-id"] == result["approval_id"]
    assert b"rcpt to:<approver@northgate.example>" in smtp.commands
    assert f"${float(result['total']):,.2f} waits for approval" in message["Subject"]
    body = message.get_content()
    assert not [word for word in ("threshold", "1,234", "cap") if word in body.split("--state")[0]]
    (approve,) = [line for line in body.splitlines() if "approvals approve" in line]
    assert ask(*shlex.split(approve)[1:])["outcome"] == "settled"
    assert (len(mailbox()), inbox.received.qsize()) == (1, 0)


def test_names_stay_text_in_a_mail(buy, mailbox):
    name = "Müller =?utf-8?q?=0D=0ABcc:_d@e.example?="
    buy(*WAITS, "--set", f'buyer.name="{name}"')
    (message,) = mailbox()
    assert (message["Bcc"], "ller" in message["Subject"]) == (None, False)
    assert f"Buyer: {name}" in message.get_content().splitlines()


def test_a_failure_warns_fails_nothing_and_repeats_no_secret(cli, inbox, smtp, mailbox, tmp_path):
    inbox.status, smtp.replies[b"AUTH"] = 500, b"535 dummy is not the password"
    done = cli("run", "--transport", "local", "--set", "rounds=3", *WAITS, "--json")
    assert (done.exit_code, json.loads(done.stdout)["outcome"]) == (0, "awaiting_approval")
    with Store(tmp_path / ".higgle") as store:
        failures = undelivered(store)
    assert [one.channel for one in failures] == ["mail", "webhook"]
    assert all(one.problem in done.stderr for one in failures)
    assert not [word for word in ("dummy", "t0ken", "127.0.0.1") if word in done.stderr]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("HIGGLE_WEBHOOK_SECRET", ""),
        ("HIGGLE_WEBHOOK_ALL", "perhaps"),
        ("HIGGLE_SMTP_URL", ""),
        ("HIGGLE_SMTP_URL", "smtp://desk:dummy@127.0.0.1:port"),
        ("HIGGLE_NOTIFY_FROM", ""),
        ("HIGGLE_NOTIFY_TO", "approver"),
        ("HIGGLE_NOTIFY_TO", "approver@"),
        ("HIGGLE_NOTIFY_TO", "a@b.example, c@d.example"),
        ("HIGGLE_NOTIFY_TO", "a@b.example\r\nBcc: c@d.example"),
    ],
)
def test_a_wrong_setting_is_refused_before_anything_is_bought(
    cli, inbox, mailbox, monkeypatch, tmp_path, name, value
):
    monkeypatch.setenv(name, value)
    done = cli("run", "--transport", "local")
    assert (done.exit_code, name in done.stderr, "dummy" in done.stderr) == (2, True, False)
    with pytest.raises(higgle.InputError, match=name):
        higgle.run(transport="local", state=tmp_path / ".higgle")
    with Store(tmp_path / ".higgle") as store:
        assert store.database.run("SELECT id FROM purchases") == []


def test_python_notifies_only_of_what_it_keeps(inbox, tmp_path):
    scenario = higgle.load_scenario("demo", {"rounds": "3", "buyer.approval_threshold": "1234"})
    inbox.status = 500
    assert higgle.run(scenario, transport="local").outcome == "awaiting_approval"
    assert inbox.received.empty()
    result = higgle.run(scenario, transport="local", state=tmp_path)
    assert f"webhook about {result.approval_id} was not delivered" in result.notices[-1]


def test_each_wait_of_a_quote_is_mailed_by_the_command_that_caused_it(ask, mailbox, later):
    id = ask("quote", "container-freight")["id"]
    ask("quotes", "rule", id, "approve", "--role", "sales-owner")
    later(1)
    ask("quotes", "counter", id, "--discount", "18%")
    first, letter, second = mailbox()
    assert letter["To"] != first["To"] == second["To"]
    assert first["Message-ID"] != second["Message-ID"]
    assert f"higgle quotes show {id} --state /" in second.get_content()
    assert "margin" not in second.get_content()
