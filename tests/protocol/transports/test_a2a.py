"""A supplier's agent, as other people's clients and faulty buyers meet it."""

import asyncio
from contextlib import AsyncExitStack

import httpx
import pytest
from a2a.client import ClientConfig, ClientFactory
from a2a.client.card_resolver import parse_agent_card
from a2a.compat.v0_3.types import AgentCard as OldCard
from a2a.types import AgentCard, SendMessageRequest
from a2a.utils.proto_utils import validate_proto_required_fields
from google.protobuf.json_format import ParseDict
from msgspec.structs import replace
from starlette.applications import Starlette
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from negotiation.journal import MemoryJournal
from negotiation.seat import LEAVE, Choice, Runtime, Seat, Stance
from protocol import a2cn, handshake
from protocol.errors import PeerError
from protocol.notary import SigningNotary
from protocol.rulebook import ACCEPT, BUYER, OFFER
from protocol.signing import Identity
from protocol.terms import Enquiry, Line, Party
from protocol.transports.a2a.card import card_json
from protocol.transports.a2a.client import A2AConnector
from protocol.transports.a2a.parts import from_protobuf, pack, to_protobuf, unpack
from protocol.transports.a2a.server import supplier_routes
from protocol.transports.messages import ERRORS, Envelope, MessageChannel, Responder
from protocol.urls import HostPolicy
from tests.world import ITEM, World

pytestmark = pytest.mark.anyio

URL = "http://127.0.0.1"
ME, STRANGER = Identity.generate(), Identity.generate()
ENQUIRY = Enquiry("enquiry", Party("Shop", ME.did), (Line(ITEM, 10),), "USD", 1)
CARD_PATH = "/.well-known/agent-card.json"


class Agent(AsyncExitStack):
    def __init__(self):
        super().__init__()
        self.world = World(signed=True)
        self.supplier = self.world.add_supplier(80_00).supplier
        self.did = self.supplier.party.did
        self.responder = Responder(self.supplier, self.did)
        self.app = Starlette(
            routes=supplier_routes(self.responder, self.supplier.party, URL, [ITEM])
        )
        self.http = self.client_of(self.app)

    def client_of(self, app):
        http = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url=URL)
        self.push_async_callback(http.aclose)
        return http

    def channel(self, identity=ME, did=None, app=None, pauses=()):
        http, policy = self.client_of(app or self.app), HostPolicy(("127.0.0.1",))
        connector = A2AConnector(http, identity, policy, pauses_seconds=pauses)
        return connector.connect(did or self.did, URL)

    async def seat(self, channel, identity=ME):
        runtime = Runtime(SigningNotary(identity), MemoryJournal(), lambda: self.world.now)
        return Seat(await channel.open(ENQUIRY), BUYER, Stance(1, 1, 1, 0), runtime, "")

    async def deal(self, channel):
        seat = await self.seat(channel)
        seat.hear(await channel.send(seat.session_id, bid(seat)))
        assert await channel.send(seat.session_id, seat.say(Choice(ACCEPT))) is None
        assert await channel.record(seat.session_id) == SigningNotary(ME).record(seat.session)
        return seat


@pytest.fixture
async def agent():
    async with Agent() as agent:
        yield agent


def bid(seat):
    return seat.say(Choice(OFFER, seat.session.opening.list_terms))


async def refusal(call):
    with pytest.raises(PeerError) as raised:
        await call
    return raised.value.code


async def test_the_card_is_valid_in_both_versions_and_declares_the_extension(agent):
    document = (await agent.http.get(CARD_PATH)).json()
    assert OldCard.model_validate(document).url == f"{URL}/"
    card = parse_agent_card(document)
    validate_proto_required_fields(card)
    (extension,) = card.capabilities.extensions
    assert (extension.uri, extension.params["did"]) == (a2cn.EXTENSION_URI, agent.did)


@pytest.mark.parametrize("version", ["1.0", "0.3"])
@pytest.mark.parametrize("binding", ["JSONRPC", "HTTP+JSON"])
async def test_the_sdks_own_client_makes_a_deal_on_every_interface(agent, binding, version):
    card = parse_agent_card((await agent.http.get(CARD_PATH)).json())
    offered = {
        (one.protocol_binding, one.protocol_version): one for one in card.supported_interfaces
    }
    config = ClientConfig(
        streaming=False, httpx_client=agent.http, supported_protocol_bindings=[binding]
    )
    client = ClientFactory(config).create(
        AgentCard(supported_interfaces=[offered[binding, version]])
    )

    async def carry(envelope):
        request = SendMessageRequest(message=to_protobuf(pack(envelope, "ROLE_USER")))
        (reply,) = [reply async for reply in client.send_message(request)]
        return unpack(from_protobuf(reply.message))

    seat = await agent.deal(MessageChannel(carry, ME, agent.did))
    assert seat.session.state == "committed"


async def test_plain_text_from_an_old_client_is_told_how_to_negotiate(agent):
    parts = [{"kind": "text", "text": "What is your lowest price?"}]
    message = {"kind": "message", "messageId": "1", "role": "user", "parts": parts}
    request = {"jsonrpc": "2.0", "id": 1, "method": "message/send", "params": {"message": message}}
    (part,) = (await agent.http.post("/", json=request)).json()["result"]["parts"]
    assert all(word in part["text"] for word in (ITEM, "session_init", agent.did))


async def test_no_task_is_kept_for_others_to_list(agent):
    await agent.deal(agent.channel())
    listed = await agent.http.get("/rest/tasks", headers={"a2a-version": "1.0"})
    assert (listed.status_code, listed.json().get("tasks", [])) == (200, [])


def with_card(agent, **changes):
    card = JSONResponse(card_json("Mill", URL) | changes)
    return Starlette(routes=[Route(CARD_PATH, card), *agent.app.routes])


async def test_our_client_uses_rest_when_the_card_offers_nothing_else(agent):
    interface = {"url": f"{URL}/rest", "protocolBinding": "HTTP+JSON", "protocolVersion": "1.0"}
    app = with_card(agent, supportedInterfaces=[interface])
    app.routes.insert(0, Route("/", Response(status_code=404)))
    assert (await agent.deal(agent.channel(app=app))).session.state == "committed"


@pytest.mark.parametrize(
    ("changes", "code"),
    [({"capabilities": {}}, "not_a2cn"), ({"supportedInterfaces": []}, "no_interface")],
)
async def test_an_agent_that_cannot_negotiate_is_not_sent_an_enquiry(agent, changes, code):
    assert await refusal(agent.channel(app=with_card(agent, **changes)).open(ENQUIRY)) == code


async def test_a_supplier_that_restarts_under_every_request_still_makes_one_deal(agent):
    requests = 0

    async def restarting(scope, receive, send):
        nonlocal requests
        requests += scope["method"] == "POST"
        if scope["method"] == "GET" or requests % 2 == 0:
            return await agent.app(scope, receive, send)
        await agent.app(scope, receive, lambda message: asyncio.sleep(0))
        agent.supplier.forget(agent.supplier.session_id(ENQUIRY))
        raise httpx.ReadError("The reply was lost.")

    seat = await agent.deal(agent.channel(app=restarting, pauses=(0,)))
    assert (requests, len(seat.session.acts)) == (8, 3)


async def test_an_enquiry_needs_its_buyers_signature_for_this_supplier(agent):
    unsigned = await agent.responder.answer(Envelope(handshake.write_enquiry(ENQUIRY)))
    assert unsigned.message["error"]["code"] == "bad_signature"
    assert await refusal(agent.channel(STRANGER).open(ENQUIRY)) == "bad_signature"
    assert await refusal(agent.channel(did=STRANGER.did).open(ENQUIRY)) == "bad_signature"

    async def altering(request):
        changed = request.message | {"metadata": {"quantity": 11, "rounds": 1}}
        return await agent.responder.answer(Envelope(changed))

    assert await refusal(MessageChannel(altering, ME, agent.did).open(ENQUIRY)) == "bad_signature"


async def test_an_id_opens_one_session_for_each_buyer(agent):
    opening = await agent.channel().open(ENQUIRY)
    assert await agent.channel().open(ENQUIRY) == opening
    assert (
        await refusal(agent.channel().open(replace(ENQUIRY, lines=(Line(ITEM, 11),))))
        == "reused_id"
    )
    theirs = await agent.channel(STRANGER).open(replace(ENQUIRY, buyer=Party("S", STRANGER.did)))
    assert theirs.session_id != opening.session_id


async def test_a_stranger_learns_nothing_of_a_deal(agent):
    seat = await agent.deal(agent.channel())
    for session_id in (seat.session_id, "unknown"):
        assert await refusal(agent.channel(STRANGER).record(session_id)) == "no_record"


def resigned(message, identity=ME, **changes):
    message = message | changes
    digest = a2cn.digest_of(message)
    return message | {"protocol_act_hash": digest, "protocol_act_signature": identity.sign(digest)}


@pytest.mark.parametrize(
    ("code", "change"),
    [
        ("malformed", lambda m: {"message_type": "offer"}),
        ("malformed", lambda m: m | {"sequence_number": 1.5}),
        ("malformed", lambda m: m | {"sender_agent_id": "x" * 1000}),
        ("malformed", lambda m: m | {"withdrawal_signature": "x" * 20_000}),
        ("malformed", lambda m: resigned(m, expires_at="9999-12-31T23:59:59-10:00")),
        ("unknown_session", lambda m: resigned(m, session_id="another")),
        ("bad_signature", lambda m: resigned(m, STRANGER)),
        ("bad_signature", lambda m: m | {"timestamp": m["expires_at"]}),
        ("wrong_version", lambda m: resigned(m, protocol_version="0.2")),
        (
            "wrong_sequence",
            lambda m: resigned(m, sequence_number=3, round_number=3, message_type="counteroffer"),
        ),
        ("invalid_terms", lambda m: resigned(m, terms=m["terms"] | {"total_value": 1})),
        ("invalid_terms", lambda m: resigned(m, terms=m["terms"] | {"penalty": "double"})),
    ],
)
async def test_a_faulty_act_gets_a_fixed_error_and_the_session_goes_on(agent, code, change):
    channel = agent.channel()
    message = bid(await agent.seat(channel)).proof.message
    reply = await agent.responder.answer(Envelope(change(message)))
    assert reply.message == {"error": {"code": code, "message": ERRORS[code]}}
    await agent.deal(channel)


async def test_a_buyer_cannot_withdraw_from_its_own_acceptance(agent):
    channel = agent.channel()
    seat = await agent.deal(channel)
    withdrawal = SigningNotary(ME).sign(seat.session, seat.session.compose(LEAVE.move, None, 0))
    assert await refusal(channel.send(seat.session_id, withdrawal)) == "out_of_turn"
    assert await channel.record(seat.session_id)


async def test_a_burst_of_one_act_gets_one_reply(agent):
    channel = agent.channel()
    seat = await agent.seat(channel)
    act = bid(seat)
    replies = await asyncio.gather(*(channel.send(seat.session_id, act) for _ in range(20)))
    assert len({reply.reference for reply in replies}) == 1


async def test_a_failing_store_gets_a_fixed_error_and_loses_nothing(agent, monkeypatch):
    def fail(stream, event):
        raise OSError("The floor is 80.00")

    channel = agent.channel()
    seat = await agent.seat(channel)
    act = bid(seat)
    with monkeypatch.context() as patch:
        patch.setattr(agent.world.journal, "append", fail)
        reply = await agent.responder.answer(Envelope(act.proof.message))
    assert reply.message["error"]["message"] == ERRORS["internal_error"]
    assert (await channel.send(seat.session_id, act)).firm


WORDS = {"messageId": "1", "role": "ROLE_USER", "parts": [{"text": "hi"}]}
NEW_VERSION = {"a2a-version": "1.0"}


async def on_both_bindings(agent, params):
    call = {"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": params}
    by_rpc = await agent.http.post("/", json=call, headers=NEW_VERSION)
    by_rest = await agent.http.post("/rest/message:send", json=params, headers=NEW_VERSION)
    assert by_rest.headers["content-type"] == "application/json"
    return by_rpc.json(), by_rest


@pytest.mark.parametrize(
    ("params", "code", "status"),
    [
        ({}, -32602, 400),
        *[({"message": WORDS | {key: None}}, -32602, 400) for key in ("messageId", "role")],
        ({"message": WORDS | {"parts": []}}, -32602, 400),
        ({"message": WORDS | {"taskId": "unknown"}}, -32001, 404),
    ],
)
async def test_an_incomplete_message_or_an_unknown_task_is_an_error(agent, params, code, status):
    by_rpc, by_rest = await on_both_bindings(agent, params)
    assert (by_rpc["error"]["code"], by_rest.status_code) == (code, status)


@pytest.mark.parametrize("parts", [WORDS["parts"], [{"data": {}}]])
async def test_every_reply_has_a_context_id_which_is_the_clients_if_it_gave_one(agent, parts):
    async def contexts(**more):
        by_rpc, by_rest = await on_both_bindings(agent, {"message": WORDS | more})
        return {one["message"]["contextId"] for one in (by_rpc["result"], by_rest.json())}

    assert len(await contexts(parts=parts)) == 2
    assert await contexts(parts=parts, contextId="mine") == {"mine"}


async def test_a_body_of_another_media_type_is_refused_as_such(agent):
    for media_type, code in (("text/plain", -32005), ("application/json", -32700)):
        headers = NEW_VERSION | {"content-type": media_type}
        reply = await agent.http.post("/", content=b"hi", headers=headers)
        assert reply.json()["error"]["code"] == code


async def test_rest_streams_its_one_message_and_uses_a2as_media_type_on_request(agent):
    body, headers = {"message": WORDS}, NEW_VERSION | {"accept": "application/a2a+json"}
    reply = await agent.http.post("/rest/message:send", json=body, headers=headers)
    assert reply.headers["content-type"] == "application/a2a+json"
    stream = await agent.http.post("/rest/message:stream", json=body, headers=NEW_VERSION)
    assert "text/event-stream" in stream.headers["content-type"]
    assert stream.text.count('"ROLE_AGENT"') == 1


async def test_the_card_may_be_cached_and_has_a_form_with_only_the_fields_of_1_0(agent):
    headers = (await agent.http.get(CARD_PATH)).headers
    assert ("max-age" in headers["cache-control"], "last-modified" in headers) == (True, True)
    again = await agent.http.get(CARD_PATH, headers={"if-none-match": headers["etag"]})
    assert again.status_code == 304
    strict = ParseDict((await agent.http.get(f"/1.0{CARD_PATH}")).json(), AgentCard())
    assert [one.protocol_version for one in strict.supported_interfaces] == ["1.0", "1.0"]
