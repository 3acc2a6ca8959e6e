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


@pytest.mark.parametrize("changes", [{"capabilities": {}}, {"supportedInterfaces": []}])
async def test_an_agent_that_cannot_negotiate_is_not_sent_an_enquiry(agent, changes):
    assert await refusal(agent.channel(app=with_card(agent, **changes)).open(ENQUIRY)) == "not_a2cn"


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
