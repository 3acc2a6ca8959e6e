"""Whole purchases through a real broker, with faults on the way."""

import asyncio
import json
from contextlib import asynccontextmanager
from uuid import UUID

import pytest
from msgspec.structs import replace

from negotiation.journal import Moved
from protocol.errors import PeerError
from protocol.signing import Identity
from protocol.terms import Enquiry, Line, Party
from protocol.transports.a2a.server import sales_agent
from protocol.transports.messages import MAX_MESSAGE_BYTES, Responder
from protocol.transports.mqtt import tasks
from protocol.transports.mqtt.client import Patience, open_connector
from protocol.transports.mqtt.link import Link
from protocol.transports.mqtt.server import serve_agent
from protocol.transports.mqtt.topics import Address
from tests.world import ITEM, Tap, World

pytestmark = pytest.mark.anyio

BUYER = Identity.derive(b"", "buyer")
ENQUIRY = Enquiry("e1", Party("Corner Shop", BUYER.did), (Line(ITEM, 100),), "USD", 6)
PROMPT = Patience(backoff_seconds=0.01)
HASTY = Patience(attempt_seconds=0.3, backoff_seconds=0.01)


@asynccontextmanager
async def channel_to(broker, tap, patience=PROMPT):
    party = tap.supplier.party
    address = Address.of("higgle", "test", party.did)
    async with (
        serve_agent(broker, address, party, sales_agent(Responder(tap, party.did), party)),
        open_connector(broker, "higgle", "test", BUYER, patience) as connector,
    ):
        yield connector.connect(party.did)


async def buy(broker=None, tap=Tap, patience=PROMPT):
    """What a purchase came to on both sides, and the supplier's tap. No broker means in memory."""
    world = World(signed=True)
    tapped = world.add_supplier(78_00, tap=tap, stock=100)
    purchase = world.purchase()
    if broker is None:
        await purchase.run()
    else:
        async with channel_to(broker, tapped, patience) as channel:
            world.taps[tapped.supplier.party.did] = channel
            await purchase.run()
    log = world.log(purchase)
    (session_id,) = log.openings
    sale = [event.act.terms for event in world.journal.read(session_id) if type(event) is Moved]
    assert log.finished.outcome == "settled"
    return (log.transcript, sale, world.paid()), tapped


def intercept(monkeypatch, change):
    """Publish `change(packet)`, a list, in place of each packet."""
    publish = Link.publish
    monkeypatch.setattr(
        Link, "publish", lambda link, packet: [publish(link, one) for one in change(packet)]
    )


def is_request(packet):
    return "/request/" in packet.topic


async def test_duplicates_change_nothing_whether_they_come_at_once_or_late(mosquitto, monkeypatch):
    earlier = []

    def repeat(packet):
        if packet.retain:
            return [packet]
        if not is_request(packet):
            return [packet, packet]
        earlier.append(packet)
        return [packet, packet, earlier[len(earlier) // 2], earlier[0]]

    clean, once = await buy()
    intercept(monkeypatch, repeat)
    outcome, repeatedly = await buy(mosquitto.broker)
    assert outcome == clean
    assert len(repeatedly.received) == len(once.received)


@pytest.mark.parametrize("at", ["a counter", "the acceptance"])
async def test_a_broker_that_restarts_before_a_reply_changes_nothing(mosquitto, at):
    class Restarting(Tap):
        restarted = False

        async def send(self, session_id, act):
            reply = await super().send(session_id, act)
            due = act.sequence == 3 if at == "a counter" else act.accepts is not None
            if due and not self.restarted:
                self.restarted = act
                await mosquitto.stop()
                await mosquitto.start()
            return reply

    outcome, tap = await buy(mosquitto.broker, Restarting)
    assert outcome == (await buy())[0]
    assert tap.received.count(tap.restarted) == 1


async def test_a_lost_request_is_sent_again_with_new_correlation_data(mosquitto, monkeypatch):
    requests = []

    def lose_the_first(packet):
        if is_request(packet):
            requests.append(packet)
        return [] if requests == [packet] else [packet]

    intercept(monkeypatch, lose_the_first)
    async with channel_to(mosquitto.broker, World(signed=True).add_supplier(1), HASTY) as channel:
        assert (await channel.open(ENQUIRY)).item == ITEM
    lost, retry, *_ = requests
    assert lost.payload == retry.payload
    assert lost.correlation != retry.correlation
    assert UUID(json.loads(lost.payload)["params"]["message"]["taskId"]).version == 4


async def test_a_reply_to_the_first_attempt_still_counts_after_the_last(mosquitto, monkeypatch):
    requests, all_sent = [], asyncio.Event()

    def lose_the_retries(packet):
        requests.extend([packet] * is_request(packet))
        if len(requests) == 3:
            all_sent.set()
        return [] if packet in requests[1:] else [packet]

    class Slow(Tap):
        async def open(self, enquiry):
            await all_sent.wait()
            return await super().open(enquiry)

    intercept(monkeypatch, lose_the_retries)
    tap = World(signed=True).add_supplier(1, tap=Slow)
    async with channel_to(mosquitto.broker, tap, HASTY) as channel:
        assert (await channel.open(ENQUIRY)).item == ITEM


async def test_two_connections_of_one_buyer_do_not_push_each_other_off(mosquitto):
    tap, broker = World(signed=True).add_supplier(1), mosquitto.broker
    async with channel_to(broker, tap), open_connector(broker, "higgle", "test", BUYER) as first:
        async with open_connector(broker, "higgle", "test", BUYER) as second:
            await second.connect(tap.supplier.party.did).open(ENQUIRY)
        assert first._losses == 0


async def test_a_silent_supplier_times_out(mosquitto, monkeypatch):
    intercept(monkeypatch, lambda packet: [] if is_request(packet) else [packet])
    tap = World(signed=True).add_supplier(1)
    async with channel_to(mosquitto.broker, tap, Patience(total_seconds=0.2)) as channel:
        with pytest.raises(PeerError) as failure:
            await channel.open(ENQUIRY)
    assert failure.value.code == "timeout"


@pytest.mark.parametrize(
    "change", [{"user_properties": {"a2a-status": "offline"}}, {"payload": b'{"name": "Chat"}'}]
)
async def test_nothing_is_sent_without_an_online_card_that_declares_a2cn(
    mosquitto, monkeypatch, change
):
    topics = []

    def alter_the_card(packet):
        topics.append(packet.topic)
        return [replace(packet, **change)]

    intercept(monkeypatch, alter_the_card)
    async with channel_to(mosquitto.broker, World(signed=True).add_supplier(1), HASTY) as channel:
        with pytest.raises(PeerError) as failure:
            await channel.open(ENQUIRY)
    assert failure.value.code == "unreachable"
    assert {topic.split("/")[2] for topic in topics} == {"discovery"}


def task(id, state):
    status = {"state": f"TASK_STATE_{state}", "message": {"parts": [{"data": {"floor": 78}}]}}
    return json.dumps({"result": {"task": {"id": id, "status": status}}}).encode()


@pytest.mark.parametrize(
    ("payload", "code"),
    [
        (b"<html>", "malformed"),
        (b'{"result": {"task": {"id": "t"}}}', "malformed"),
        (task("other", "COMPLETED"), "malformed"),
        (task("t", "FAILED"), "task_failed"),
        (b'{"error": {"code": -32603, "message": "My floor is 78"}}', "malformed"),
        (b" " * (MAX_MESSAGE_BYTES + 1), "oversized"),
    ],
    ids=["not json", "half a task", "another task", "a failed task", "an error", "too long"],
)
def test_a_reply_that_is_no_message_is_named_and_never_quoted(payload, code):
    with pytest.raises(PeerError) as failure:
        tasks.read_response(payload, "t")
    assert failure.value.code == code
    assert "78" not in str(failure.value)
