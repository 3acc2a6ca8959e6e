import base64
import hmac
import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from queue import Queue
from threading import Thread

import httpx
import pytest

from higgle.operations.conversations import room, turns
from higgle.web.console.context import ConsoleSite
from higgle.web.console.webhooks import Receiver, Webhooks
from negotiation.people.supervisor import Human
from protocol.errors import InputError
from tests.split_order import SPLIT_ORDER

KEY = bytes(range(32))
SECRET = "whsec_" + base64.b64encode(KEY).decode()


@pytest.fixture
def inbox():
    """A receiver on loopback, which answers with `status`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.received.put(
                (self.headers, self.rfile.read(int(self.headers["content-length"])))
            )
            self.send_response(server.status)
            self.send_header("location", "/elsewhere")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.received, server.status = Queue(), 204
        server.receiver = Receiver(f"http://127.0.0.1:{server.server_port}/hook?a=b", SECRET)
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_the_console_announces_a_waiting_deal_with_a_signature(site, inbox, start_console):
    result = site.buy()
    url = start_console(receiver=inbox.receiver)
    headers, body = inbox.received.get(timeout=30)

    signed = f"{result.approval_id}.{headers['webhook-timestamp']}.".encode() + body
    signature = base64.b64encode(hmac.digest(KEY, signed, "sha256")).decode()
    assert headers["webhook-signature"] == f"v1,{signature}"
    data = json.loads(body)["data"]
    assert (data["total"], data["url"]) == ("16000.00", f"{url}/deals/{result.deal_id}")
    assert b"threshold" not in body


@pytest.mark.anyio
async def test_it_repeats_until_acknowledged_and_not_after_even_across_restarts(site, inbox):
    result, outcomes = site.buy(), []
    context = ConsoleSite(site.folder, "http://localhost", site.clock)
    async with httpx.AsyncClient(trust_env=False) as http:
        for inbox.status in (500, 307, 200, 200):
            outcomes.append(await Webhooks(context, inbox.receiver, http).announce_waiting())
    assert outcomes == [False, False, True, True]
    ids = [headers["webhook-id"] for headers, _ in inbox.received.queue]
    assert ids == [result.approval_id] * 3


@pytest.mark.anyio
async def test_a_hand_off_is_announced_only_to_a_receiver_that_asked_for_all(site, inbox):
    site.buy(suppliers__0__negotiator="person")
    with site.store() as store:
        (found,) = room.current(store)
        turns.take(store, found.place, Human())
    context = ConsoleSite(site.folder, "http://localhost", site.clock)
    async with httpx.AsyncClient(trust_env=False) as http:
        for hears_all, heard in ((False, 0), (True, 1), (True, 1)):
            receiver = Receiver(str(inbox.receiver.url), SECRET, hears_all)
            assert await Webhooks(context, receiver, http).announce_waiting()
            assert inbox.received.qsize() == heard
    event = json.loads(inbox.received.get()[1])
    assert event["type"] == "conversation.waiting"
    assert event["data"]["url"] == f"http://localhost/conversations/{found.place.id}"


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


def test_a_split_is_announced_with_its_whole_total_and_every_deal(site, inbox, start_console):
    site.file.write_text(SPLIT_ORDER)
    result = site.buy()
    start_console(receiver=inbox.receiver)
    data = json.loads(inbox.received.get(timeout=30)[1])["data"]
    assert (data["deal_id"], data["item"]) == (result.purchase_id, None)
    assert (data["total"], data["total_usdc"]) == ("1260.00", "1386.00")
    assert [one["total"] for one in data["deals"]] == ["460.00", "800.00"]
