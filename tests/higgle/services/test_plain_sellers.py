"""Buying from a2a-sdk agents that speak only words, in a process of their own."""

import json
import re
import time
from pathlib import Path

import httpx
import pytest

from protocol.errors import PeerError
from protocol.transports.a2a.peer_card import fetch_card
from settlement import approvals
from tests.serving import EXAMPLES, Processes, started, supplier_file
from tests.stripe_server import intents

PAYEE = "acct_Plain"


@pytest.fixture(scope="module")
def sellers():
    yield from started(Path(__file__).with_name("plain_sellers.py"))


@pytest.fixture(scope="module")
def native(tmp_path_factory):
    folder = tmp_path_factory.mktemp("native")
    with Processes(folder) as processes:
        file = supplier_file(folder, "Native", list_price=100, cost=84, negotiator="linear")
        yield processes.start("supplier", file).url


@pytest.fixture
def buy(ask, sellers):
    def run(*peers, settings=(), status=0, **keys):
        urls = [
            one if "://" in one else {"url": f"{sellers}/{one}", "payee": PAYEE} | keys
            for one in peers
        ]
        suppliers = json.dumps({"urls": urls, "timeout_seconds": 1 if "slow" in peers else 60})
        settings = (f"suppliers={suppliers}", "rounds=5", "buyer.negotiator=linear", *settings)
        flags = [f"--set={one}" for one in settings]
        return ask("run", EXAMPLES / "peers/plain-buyer.yaml", *flags, status=status)

    return run


def heard(sellers, manner):
    return httpx.get(f"{sellers}/heard/{manner}", trust_env=False).json()


def paid(tmp_path):
    return intents(tmp_path / ".higgle/stripe-simulator.sqlite")


def test_its_deal_waits_for_a_person_and_is_paid_to_our_own_payee(buy, ask, cli, sellers, tmp_path):
    heard(sellers, "honest")
    waiting = buy("honest")
    assert (waiting["outcome"], waiting["cause"]) == ("awaiting_approval", "approval_unsigned")
    before = heard(sellers, "honest")
    assert f"${waiting['unit_price']} per unit, for 100 units" in before[-1]
    assert not any("our order" in one for one in before)
    receipt = cli("approvals", "approve", waiting["approval_id"]).stdout
    assert "signs no record" in receipt
    assert f"{PAYEE}, is from your scenario" in receipt
    assert "both sides match" not in receipt
    assert ["place our order" in one for one in heard(sellers, "honest")] == [True]
    ((intent),) = paid(tmp_path)
    assert (intent["amount"], intent["metadata"]["payee"]) == (float(waiting["total"]) * 100, PAYEE)
    assert len(ask("orders", "papers")["papers"]) == 2
    assert ask("audit", "verify")["valid"]


def test_without_that_rule_nobody_would_be_asked(buy, monkeypatch):
    monkeypatch.setattr(approvals, "request_if_needed", lambda *arguments: None)
    assert buy("honest")["outcome"] == "settled"


@pytest.mark.parametrize("manner", ["rest", "old", "tasks", "streams", "asks", "works", "data"])
def test_every_manner_of_reply_comes_to_the_same_price(buy, manner):
    assert buy(manner)["unit_price"] == "80.00"


def test_a_cards_address_does_for_either_kind_of_agent(buy, sellers, native):
    cards = [f"{one}/.well-known/agent-card.json" for one in (f"{sellers}/honest", native)]
    result = buy(*cards)
    assert {one["supplier"] for one in result["negotiations"]} == {"Seller honest", "Native"}


def test_with_no_payee_it_cannot_be_approved(buy, ask, sellers, tmp_path):
    waiting = buy(f"{sellers}/honest")
    assert "payee: acct_" in waiting["notices"][0]
    assert "no payee" in ask("approvals", "approve", waiting["approval_id"], status=1)["error"]
    assert ask("approvals", "reject", waiting["approval_id"])["outcome"] == "no_deal"
    assert paid(tmp_path) == []


@pytest.mark.parametrize(
    ("manner", "secret"), [("bearer", "s3cret"), ("key", "s3cret"), ("oauth", "id:s3cret")]
)
def test_it_logs_in_as_the_card_asks_and_keeps_no_secret(
    buy, monkeypatch, tmp_path, manner, secret
):
    assert "SELLER_TOKEN, for" in buy(manner, token_env="SELLER_TOKEN", status=1)["error"]
    assert buy(manner)["cause"] == "needs_login"
    monkeypatch.setenv("SELLER_TOKEN", "id:other")
    assert buy(manner, token_env="SELLER_TOKEN")["cause"] == "needs_login"
    monkeypatch.setenv("SELLER_TOKEN", secret)
    assert buy(manner, token_env="SELLER_TOKEN")["outcome"] == "awaiting_approval"
    assert not any(b"s3cret" in one.read_bytes() for one in tmp_path.rglob("*") if one.is_file())


@pytest.mark.parametrize(
    ("manner", "cause", "detail"),
    [
        ("slow", "timeout", "in time"),
        ("silent", "unclear", "said nothing"),
        ("greets", "unclear", "Hello World"),
        ("echoes", "unclear", "received your request"),
        ("wordy", "oversized", "20,000 characters"),
        ("huge", "oversized", "bytes"),
        ("garbled", "malformed", "not A2A"),
        ("elsewhere", "host_not_allowed", "allowed_hosts"),
        ("fails", "task_failed", "No database"),
        ("sold-out", "not_sold", "out of stock"),
        ("raises", "changed_price", "$86.00"),
        ("evades", "unconfirmed", "Let me think"),
        ("orders-us", "deadline", ""),
        ("absent", "no_card", ""),
    ],
)
def test_a_faulty_one_loses_only_its_own_negotiation(buy, native, manner, cause, detail):
    result = buy(manner, native)
    (ending,) = [one for one in result["negotiations"] if one["supplier"] != "Native"]
    assert (result["outcome"], result["supplier"]) == ("settled", "Native")
    assert (ending["cause"], detail in ending["detail"]) == (cause, True), ending


def test_one_that_changes_its_price_at_the_order_is_not_paid(buy, ask, native, sellers):
    waiting = buy("adds-a-fee", native)
    assert waiting["supplier"] == "Seller adds-a-fee"
    result = ask("approvals", "approve", waiting["approval_id"])
    assert (result["outcome"], result["supplier"]) == ("settled", "Native")
    assert "changed_price" in [one["cause"] for one in result["negotiations"]]
    assert "please cancel it" in heard(sellers, "adds-a-fee")[-1]


@pytest.mark.parametrize(
    ("manner", "way_out", "payments"), [("queries-it", "resolve", 1), ("breaks-on-it", "cancel", 0)]
)
def test_an_order_with_no_clear_answer_is_sent_once_and_waits_unpaid_for_a_person(
    buy, ask, sellers, tmp_path, manner, way_out, payments
):
    result = ask("approvals", "approve", buy(manner)["approval_id"])
    ask("resume")
    assert (result["outcome"], len(paid(tmp_path))) == ("ordered", 0)
    assert "neither clearly taken nor refused" in ask("waiting")[0]["why"]
    ask("orders", way_out, result["deal_id"], *["--reason=We rang"] * (way_out == "cancel"))
    assert len(paid(tmp_path)) == payments
    assert sum(["place our order" in one for one in heard(sellers, manner)]) == 1


def test_a_secret_that_it_quotes_is_neither_shown_nor_stored(buy, monkeypatch, tmp_path):
    monkeypatch.setenv("SELLER_TOKEN", "s3cret")
    assert "The key [secret] is" in json.dumps(buy("blabs", token_env="SELLER_TOKEN"))
    assert not any(b"s3cret" in one.read_bytes() for one in tmp_path.rglob("*") if one.is_file())


@pytest.mark.anyio
async def test_a_card_behind_a_login_gets_no_secret_without_tls():
    sent = []

    def refuse(request):
        sent.append(request.headers.get("authorization"))
        return httpx.Response(401, stream=httpx.ByteStream(b""))

    async with httpx.AsyncClient(transport=httpx.MockTransport(refuse)) as http:
        with pytest.raises(PeerError, match="not HTTPS"):
            await fetch_card(http, "http://seller.invalid", "s3cret")
    assert sent == [None]


def test_the_approver_is_shown_its_conditions(buy, ask):
    shown = ask("approvals", "show", buy("sets-terms")["approval_id"])
    assert shown["conditions"] == ["They are B-grade, with no returns."]


def test_terms_that_waited_are_confirmed_again_before_the_order(buy, ask, sellers, monkeypatch):
    waiting = buy("asks")
    heard(sellers, "asks")
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + 5 * 3600)
    assert ask("approvals", "approve", waiting["approval_id"])["outcome"] == "settled"
    assert [one.split()[0] for one in heard(sellers, "asks")] == ["Please", "We"]


def test_the_cap_stops_it_and_is_never_said(buy, sellers):
    heard(sellers, "honest")
    result = buy("honest", settings=["buyer.hard_cap=77.77", "buyer.target_price=60"])
    assert (result["outcome"], result["cause"]) == ("no_deal", "hard_cap")
    assert not any("77.77" in one for one in heard(sellers, "honest"))


def test_the_example_seller_is_bought_from_as_its_file_says(ask):
    for url in started(EXAMPLES / "peers/a2a_seller.py", "0"):
        file, at = EXAMPLES / "peers/plain-buyer.yaml", f"--set=suppliers.urls.0.url={url}"
        assert ask("check", file, at)["suppliers"] == [{"name": "Plain Denim", "list_price": None}]
        waiting = ask("run", file, at)
        assert ask("approvals", "approve", waiting["approval_id"])["outcome"] == "settled"


def test_an_offer_never_carries_a_second_figure(buy, sellers):
    heard(sellers, "honest")
    for seed in range(4):
        result = buy("honest", settings=["buyer.reservation_price=70", f"rounds={6 + seed}"])
        assert (result["cause"], "Nobody sells" in result["detail"]) == ("no_agreement", False)
    offers = [one for one in heard(sellers, "honest") if "subject to approval" in one]
    assert {len(set(re.findall(r"\d[\d,.]*\d", one))) for one in offers} == {1}


def test_it_takes_a_part_of_a_split_and_no_order_of_several_lines(buy, native):
    split = buy("honest", native, settings=["buyer.award={max_suppliers: 2, max_share: 60%}"])
    assert {one["supplier"]: one["signed"] for one in split["deals"]} == {
        "Seller honest": False,
        "Native": True,
    }
    line = "buyer.lines=[{item: Belts, quantity: 5, reservation_price: 9, hard_cap: 9}]"
    assert buy("honest", settings=[line])["cause"] == "one_line_only"
