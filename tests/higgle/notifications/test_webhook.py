import asyncio
import base64
import hmac
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from higgle.operations import rulings
from higgle.operations.conversations import room, turns
from higgle.operations.notifications import configured, notify, warnings
from higgle.operations.notifications.webhook import Receiver
from higgle.store import notifications as stored
from negotiation.people.supervisor import Human
from protocol.errors import InputError
from settlement.rulings import Ruling
from tests.receivers import KEY, SECRET
from tests.split_order import SPLIT_ORDER


def one_pass(site, **options):
    """With a store of its own, as another process would have."""
    with site.store() as store:
        return asyncio.run(notify(store, **options))


def ids(inbox):
    return [headers["webhook-id"] for headers, _ in inbox.received.queue]


def test_the_console_announces_a_waiting_deal_with_a_signature(site, inbox, start_console):
    result = site.buy()
    url = start_console(None, configured())
    headers, body = inbox.received.get(timeout=30)

    signed = f"{result.approval_id}.{headers['webhook-timestamp']}.".encode() + body
    signature = base64.b64encode(hmac.digest(KEY, signed, "sha256")).decode()
    assert headers["webhook-signature"] == f"v1,{signature}"
    data = json.loads(body)["data"]
    assert (data["total"], data["url"]) == ("16000.00", f"{url}/deals/{result.deal_id}")
    assert b"threshold" not in body


def test_another_process_links_to_where_the_console_was_served(site, inbox, start_console):
    start_console("https://approvals.example")
    result = site.buy()
    one_pass(site)
    url = json.loads(inbox.received.get_nowait()[1])["data"]["url"]
    assert url == f"https://approvals.example/deals/{result.deal_id}"


def test_it_repeats_until_acknowledged_and_not_after(site, inbox):
    result, failed = site.buy(), []
    for inbox.status in (500, 307, 200, 200):
        failed.append([one.tries for one in one_pass(site, at_once=True)])
    assert failed == [[1], [2], [], []]
    assert ids(inbox) == [result.approval_id] * 3
    assert stored.undelivered(site.open_store) == []


def test_pauses_double_up_to_five_minutes_and_are_kept(site, inbox):
    site.buy()
    now, pauses, inbox.status = site.clock(), [], 503
    site.clock = lambda: now
    for _ in range(8):
        (failure,) = one_pass(site)
        pauses.append(failure.next_try_at - now)
        now = failure.next_try_at - 1
        assert one_pass(site) == []
        now += 1
    assert (pauses, len(ids(inbox))) == ([5, 10, 20, 40, 80, 160, 300, 300], 8)
    assert stored.undelivered(site.open_store) == [failure]
    assert (failure.first_try_at, "503" in failure.problem) == (now - sum(pauses), True)


@pytest.mark.parametrize("failed_before", [0, 1])
def test_no_process_makes_a_try_that_another_is_making(site, inbox, failed_before):
    site.buy()
    if failed_before:
        inbox.status = 500
        one_pass(site)
        inbox.received.get_nowait()
    inbox.status = 200
    inbox.answers.clear()
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(one_pass, site, at_once=True)
        inbox.received.get(timeout=30)
        second = one_pass(site, at_once=True)
        inbox.answers.set()
    assert (first.result(), second, ids(inbox)) == ([], [], [])


def test_the_try_of_a_process_that_died_is_made_again(site, inbox):
    id = site.buy().approval_id
    claims = [stored.claim(site.open_store, id, "webhook", at_once=True) for _ in range(2)]
    site.skipped_seconds = 60
    assert (claims, one_pass(site), ids(inbox)) == ([True, False], [], [id])


@pytest.mark.parametrize("ending", ["rejected", "expired"])
def test_a_failure_is_dropped_when_its_wait_is_over(site, inbox, ending):
    result, store, inbox.status = site.buy(), site.open_store, 500
    assert one_pass(site) == stored.undelivered(store) != []
    if ending == "rejected":
        rulings.rule(store, result.approval_id, Ruling("reject", "one"))
    else:
        site.skipped_seconds = 4 * 86400
    assert stored.undelivered(store) == []
    assert (one_pass(site, at_once=True), stored.unfinished(store)) == ([], set())
    assert len(ids(inbox)) == 1


def test_a_silent_receiver_costs_one_timeout_and_every_wait_stays_in_view(site, inbox):
    waits = {site.buy(buyer__name=name, buyer__quantity=150).approval_id for name in "ABC"}
    inbox.answers.clear()
    failures = asyncio.run(configured().deliver(site.open_store, seconds=0.2))
    assert [one.tries for one in failures] == [1, 0, 0]
    assert {one.id for one in stored.undelivered(site.open_store)} == waits
    timed_out, put_off = warnings(failures)
    assert ("no answer in 0.2 seconds" in timed_out, "and 1 more" in put_off) == (True, True)
    inbox.answers.set()
    assert (one_pass(site, at_once=True), set(ids(inbox))) == ([], waits)


def test_a_hand_off_is_announced_only_to_a_receiver_that_asked_for_all(site, inbox, monkeypatch):
    site.buy(suppliers__0__negotiator="person")
    (found,) = room.current(site.open_store)
    turns.take(site.open_store, found.place, Human())
    for hears_all, inbox.status, heard in (("0", 200, 0), ("1", 500, 1), ("1", 200, 2)):
        monkeypatch.setenv("HIGGLE_WEBHOOK_ALL", hears_all)
        assert one_pass(site, at_once=True) == stored.undelivered(site.open_store)
        assert inbox.received.qsize() == heard
    event = json.loads(inbox.received.get()[1])
    assert event["type"] == "conversation.waiting"
    assert event["data"]["url"] == f"http://127.0.0.1:8703/conversations/{found.place.id}"


@pytest.mark.parametrize(
    ("url", "secret"),
    [
        ("http://hooks.example/token", SECRET),
        ("hooks.example/token", SECRET),
        ("https://hooks.example:99999/token", SECRET),
        ("https://hooks.example/token", "whsec_c2hvcnQ="),
        ("https://hooks.example/token", "not base64, but a long enough token"),
    ],
)
def test_an_unsafe_receiver_is_refused_without_repeating_its_secrets(url, secret):
    with pytest.raises(InputError) as refused:
        Receiver(url, secret)
    assert "token" not in str(refused.value)


def test_a_split_is_announced_with_its_whole_total_and_every_deal(site, inbox):
    site.file.write_text(SPLIT_ORDER)
    result = site.buy()
    one_pass(site)
    data = json.loads(inbox.received.get_nowait()[1])["data"]
    assert (data["deal_id"], data["item"]) == (result.purchase_id, None)
    assert (data["total"], data["total_usdc"]) == ("1260.00", "1386.00")
    assert [one["total"] for one in data["deals"]] == ["460.00", "800.00"]
