"""A buyer and suppliers in processes of their own, with a real Mosquitto between them."""

import asyncio
import json
import os
import threading
from contextlib import closing

import pytest

from higgle.world import brokers
from protocol.errors import PeerError
from protocol.signing import Identity
from protocol.transports.mqtt import client
from protocol.transports.mqtt.link import Link
from scenarios.schema import Remote
from tests.mosquitto import Mosquitto
from tests.serving import BUYER_FILE, Processes, supplier_file


class Market:
    """The broker has a thread of its own, as the commands under test each run an event loop."""

    def __init__(self):
        self._loop, self._mosquitto = asyncio.new_event_loop(), Mosquitto(password="hunter2")
        self._thread = threading.Thread(target=self._loop.run_forever)
        self._thread.start()
        self.url = repr(self._mosquitto.broker)
        self.with_login = self.url.replace("//", "//tester:hunter2@")

    def start(self):
        asyncio.run_coroutine_threadsafe(self._mosquitto.start(), self._loop).result()

    def stop(self):
        asyncio.run_coroutine_threadsafe(self._mosquitto.stop(), self._loop).result()

    def close(self):
        self.stop()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()


@pytest.fixture(scope="module")
def market(tmp_path_factory, program):
    program("mosquitto", "sudo apt install mosquitto")
    folder = tmp_path_factory.mktemp("market")
    with closing(Market()) as market, Processes(folder) as processes:
        market.start()
        served = [
            processes.start(
                "supplier",
                supplier_file(folder, name, cost=cost, negotiator="linear"),
                *("--broker", market.with_login, "--seed", 0),
            )
            for name, cost in (("Alder", 84), ("Birch", 70))
        ]
        market.http, market.folder = [one.url for one in served], folder
        yield market


@pytest.fixture
def ask(ask, market, monkeypatch):
    monkeypatch.setenv("HIGGLE_BROKER", market.with_login)
    monkeypatch.setattr(client, "_QUIET_SECONDS", 0.1)
    return ask


def purchase(*urls, **keys):
    suppliers = json.dumps({"urls": urls} | keys)
    return "run", BUYER_FILE, f"--set=suppliers={suppliers}", "--set=rounds=3"


def at_requests(monkeypatch, act):
    """Call `act` with each request's message type, just before it is published."""
    publish = Link.publish

    def watched(link, packet):
        act(json.loads(packet.payload)["params"]["message"]["parts"][0]["data"]["message_type"])
        publish(link, packet)

    monkeypatch.setattr(Link, "publish", watched)


def test_the_flags_put_the_bargaining_on_the_broker_and_store_no_password(
    ask, market, monkeypatch, tmp_path
):
    sent = []
    at_requests(monkeypatch, sent.append)
    monkeypatch.delenv("HIGGLE_BROKER")
    flags = ("--transport", "mqtt", "--broker", market.with_login)
    result = ask(*purchase(*market.http), *flags)
    assert (result["outcome"], result["records_match"]) == ("settled", True)
    assert (sent.count("session_init"), "acceptance" in sent) == (2, True)
    assert not any(b"hunter2" in one.read_bytes() for one in tmp_path.rglob("*") if one.is_file())


def test_a_broker_alone_carries_the_search_an_approval_and_a_refund(ask, market, monkeypatch):
    monkeypatch.delenv("HIGGLE_BROKER")
    monkeypatch.setenv("LOGIN", "tester:hunter2")
    source = {"url": market.url, "token_env": "LOGIN"}
    waiting = ask(*purchase(source), "--set=buyer.approval_threshold=1")
    assert {one["supplier"] for one in waiting["negotiations"]} == {"Alder", "Birch"}
    ask("approvals", "approve", waiting["approval_id"])
    ask("orders", "refund", waiting["purchase_id"], "--amount=5", "--reason=Torn seam")
    (book,) = market.folder.glob("services/suppliers/birch-*")
    sales = [one["deal_id"] for one in ask("orders", "list", "--state", book)]
    asked = [ask("orders", "show", id, "--state", book)["refund_asked"] for id in sales]
    assert "5.00" in asked


def test_a_restart_at_each_kind_of_request_changes_nothing(ask, market, monkeypatch):
    calm, kinds = ask(*purchase(market.url)), set()

    def restart(kind):
        if kind not in kinds:
            kinds.add(kind)
            market.stop()
            market.start()

    at_requests(monkeypatch, restart)
    shaken = ask(*purchase(market.url))
    assert kinds >= {"listing_request", "session_init", "counteroffer", "acceptance"}
    assert (shaken["outcome"], shaken["total"]) == ("settled", calm["total"])
    assert calm["transport"] == "mqtt"
    assert shaken["negotiations"] == calm["negotiations"]


def test_a_purchase_waits_for_a_broker_that_stays_down_and_then_resumes(ask, market, monkeypatch):
    monkeypatch.setattr(brokers, "_OUTAGE_SECONDS", 0.1)
    with monkeypatch.context() as patch:
        at_requests(patch, lambda kind: kind == "counteroffer" and market.stop())
        try:
            result = ask(*purchase(market.url))
        finally:
            market.start()
    assert (result["outcome"], result["cause"]) == ("handed_off", "broker_down")
    assert market.url in result["detail"]
    ask("resume")
    assert [one["status"] for one in ask("payments")] == ["paid"]


def test_a_check_of_a_broker_lists_its_suppliers_and_keeps_the_login_out(ask, market, cli):
    found = ask("peer", market.url, "--item=Selvedge denim jeans")
    assert sorted(one["name"] for one in found["suppliers"]) == ["Alder", "Birch"]
    assert [one["unit_price"] for one in found["enquiries"]] == ["100.00", "100.00"]
    del os.environ["HIGGLE_BROKER"]
    refused = cli("peer", market.with_login.replace("hunter2", "hunter3"))
    assert (refused.exit_code, "It refused the login" in refused.stdout) == (1, True)
    assert "hunter" not in refused.output


def test_a_check_says_that_a_broker_wants_a_login_and_where_to_put_it(
    ask, market, cli, monkeypatch
):
    monkeypatch.delenv("HIGGLE_BROKER")
    assert "It wants a login" in cli("peer", market.url).stdout
    found = ask("peer", f"{market.with_login}/higgle/suppliers")
    assert found["address"] == f"{market.url}/higgle/suppliers"
    assert ["HIGGLE_BROKER" in note for note in found["notes"]] == [True]


@pytest.mark.anyio
@pytest.mark.parametrize("fault", ["a changed price", "a rival's record"])
async def test_a_record_must_be_signed_by_the_key_that_gave_it(market, monkeypatch, fault):
    monkeypatch.setenv("HIGGLE_BROKER", market.with_login)
    async with brokers.Brokers(Remote(urls=(market.url,)), Identity.generate()) as found:
        own, rival = await found.suppliers(market.url)
        honest = found._ask

        async def lying(url, agent, envelope):
            if fault == "a rival's record":
                return await honest(url, rival.rpartition("/")[2], envelope)
            reply = await honest(url, agent, envelope)
            notes = reply.message["record"]["annotations"]
            notes["higgle.item.00001"] = notes["higgle.item.00001"].replace("10000", "100")
            return reply

        assert [one.url for one in await found.listings(own)] == [own]
        monkeypatch.setattr(found, "_ask", lying)
        with pytest.raises(PeerError) as failure:
            await found.listings(own)
    assert failure.value.code == "bad_signature"


@pytest.mark.parametrize(
    ("url", "flags", "advice"),
    [
        ("mqtt://ann:hunter2@127.0.0.1:1", (), "token_env"),
        ("mqtt://127.0.0.1:1/a/#", (), "mqtt://HOST:PORT"),
        ("mqtt://127.0.0.1:1", ("--transport=a2cn",), "Leave out"),
        ("http://127.0.0.1:1", ("--transport=mqtt",), "--broker URL"),
    ],
)
def test_a_broker_that_is_named_wrongly_is_bad_input(cli, url, flags, advice):
    done = cli(*purchase(url), *flags)
    assert (done.exit_code, advice in done.stderr, "hunter2" in done.output) == (2, True, False)
