"""The supplier's agent, as a bare MQTT client with hand-written payloads sees it."""

import asyncio
import json
from contextlib import asynccontextmanager
from uuid import uuid4

import aiomqtt
import pytest
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from protocol.a2cn import EXTENSION_URI
from protocol.transports.a2a.server import sales_agent
from protocol.transports.messages import MAX_MESSAGE_BYTES, Responder
from protocol.transports.mqtt import server, tasks
from protocol.transports.mqtt.topics import Address
from tests.world import World

pytestmark = pytest.mark.anyio

CARD = "$a2a/v1/discovery/acme/sales/mill"
REPLIES = "$a2a/v1/reply/shop/buying/bot/1"
HELLO = {
    "jsonrpc": "2.0",
    "id": 7,
    "method": "SendMessage",
    "params": {"message": {"messageId": "m1", "role": "ROLE_USER", "parts": [{"text": "Hi"}]}},
}


def agent(broker):
    supplier = World(signed=True).add_supplier(80_00).supplier
    party = supplier.party
    address = Address("acme", "sales", "mill")
    return server.serve_agent(
        broker, address, party, sales_agent(Responder(supplier, party.did), party)
    )


@asynccontextmanager
async def bare_client(broker, *topics, **options):
    login = {"username": broker.username, "password": broker.password}
    version = aiomqtt.ProtocolVersion.V5
    async with aiomqtt.Client(broker.host, broker.port, protocol=version, **login, **options) as c:
        for topic in topics:
            await c.subscribe(topic, 1)
        yield c


async def heard(client):
    async with asyncio.timeout(20):
        return await anext(client.messages)


async def ask(client, payload, reply_topic=REPLIES, correlation=b"c-1"):
    properties = Properties(PacketTypes.PUBLISH)
    properties.ResponseTopic = reply_topic
    if correlation:
        properties.CorrelationData = correlation
    payload = payload if isinstance(payload, bytes) else json.dumps(payload)
    await client.publish("$a2a/v1/request/acme/sales/mill", payload, 1, properties=properties)


def status(message):
    return tuple(value for _, value in message.properties.UserProperty)


async def test_the_card_is_retained_while_the_agent_runs_and_cleared_when_it_leaves(mosquitto):
    broker = mosquitto.broker
    async with bare_client(broker, CARD) as early:
        async with agent(broker):
            await heard(early)
            async with bare_client(broker, "$a2a/v1/discovery/+/+/+") as late:
                message = await heard(late)
        assert (await heard(early)).payload == b""
    card = json.loads(message.payload)
    assert (message.topic.value, message.retain, message.qos) == (CARD, True, 1)
    assert status(message) == ("online", "agent")
    assert card["capabilities"]["extensions"][0]["uri"] == EXTENSION_URI
    assert [one["url"] for one in card["supportedInterfaces"]] == [
        f"mqtt://127.0.0.1:{broker.port}/acme/sales/mill"
    ]


async def test_an_agent_that_is_cut_off_shows_as_offline_until_it_is_back(mosquitto):
    broker = mosquitto.broker
    async with bare_client(broker, CARD) as watcher, agent(broker):
        seen = [status(await heard(watcher))]
        # A broker drops a connection when another comes with the same client id.
        async with bare_client(broker, identifier="acme/sales/mill"):
            seen.append(status(await heard(watcher)))
        seen.append(status(await heard(watcher)))
    assert seen == [("online", "agent"), ("offline", "lwt"), ("online", "agent")]


async def test_a_reply_goes_to_the_response_topic_and_echoes_the_correlation_data(mosquitto):
    async with agent(mosquitto.broker), bare_client(mosquitto.broker, REPLIES) as client:
        await ask(client, HELLO, correlation=b"\x00\xff")
        message = await heard(client)
    reply = json.loads(message.payload)
    assert (message.properties.CorrelationData, message.qos) == (b"\x00\xff", 1)
    assert (reply["jsonrpc"], reply["id"]) == ("2.0", 7)
    assert "session_init" in reply["result"]["message"]["parts"][0]["text"]


def with_task(id, **changes):
    return HELLO | {"params": {"message": HELLO["params"]["message"] | {"taskId": id} | changes}}


async def test_a_task_is_completed_once_and_kept_for_a_retry(mosquitto, monkeypatch):
    monkeypatch.setattr(tasks, "MAX_TASKS_KEPT", 1)
    id = str(uuid4())
    hello, get = with_task(id, contextId="c"), HELLO | {"method": "GetTask", "params": {"id": id}}
    async with agent(mosquitto.broker), bare_client(mosquitto.broker, REPLIES) as client:

        async def reply_to(payload):
            await ask(client, payload, correlation=uuid4().bytes)
            return json.loads((await heard(client)).payload)

        task = (await reply_to(hello))["result"]["task"]
        assert (task["id"], task["contextId"]) == (id, "c")
        assert task["status"]["state"] == "TASK_STATE_COMPLETED"
        assert (await reply_to(hello))["result"]["task"] == task == (await reply_to(get))["result"]
        for bad in (with_task(id, contextId="d"), with_task("7")):
            assert (await reply_to(bad))["error"]["code"] == -32602
        await reply_to(with_task(str(uuid4())))
        assert (await reply_to(get))["error"]["code"] == -32001


async def test_each_bad_request_gets_its_json_rpc_error_and_the_agent_carries_on(mosquitto):
    cases = [
        (b"\xff{", None, -32700),
        (b'{"params":' + b"[" * 30_000, None, -32700),
        ([HELLO], None, -32600),
        (HELLO | {"padding": "x" * MAX_MESSAGE_BYTES}, None, -32600),
        (HELLO | {"method": "ListTasks"}, 7, -32601),
        (HELLO | {"params": {"message": {"parts": 3}}}, 7, -32602),
        (HELLO | {"params": None}, 7, -32602),
    ]
    async with agent(mosquitto.broker), bare_client(mosquitto.broker, REPLIES) as client:
        for payload, id, code in cases:
            await ask(client, payload)
            reply = json.loads((await heard(client)).payload)
            assert (reply["id"], reply["error"]["code"]) == (id, code)
        await ask(client, HELLO)
        assert "result" in json.loads((await heard(client)).payload)


async def test_the_binding_s_own_errors_are_named_as_it_names_them(mosquitto, monkeypatch):
    monkeypatch.setattr(server, "MAX_REQUESTS_IN_HAND", 0)
    async with agent(mosquitto.broker), bare_client(mosquitto.broker, REPLIES) as client:
        await ask(client, HELLO, correlation=b"")
        await ask(client, HELLO)
        errors = [json.loads((await heard(client)).payload)["error"] for _ in range(2)]
    assert [(error["code"], error["data"]["a2a_error"]) for error in errors] == [
        (-32005, "transport_protocol_error"),
        (-32004, "responder_unavailable"),
    ]


async def test_a_reply_is_never_published_outside_the_reply_topics(mosquitto):
    rival = "$a2a/v1/discovery/acme/sales/rival"
    async with agent(mosquitto.broker), bare_client(mosquitto.broker, rival, REPLIES) as client:
        await ask(client, HELLO, reply_topic=rival)
        await ask(client, HELLO)
        assert (await heard(client)).topic.value == REPLIES
