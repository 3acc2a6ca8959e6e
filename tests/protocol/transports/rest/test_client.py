"""Whole purchases over the REST binding, from our own responder and from altered ones."""

import json
import re
from base64 import urlsafe_b64decode

import httpx
import pytest
from msgspec.structs import replace

from higgle import Decision
from protocol.acts import Act
from protocol.rulebook import ACCEPT, COUNTER, OFFER, SUPPLIER
from protocol.session import Session
from protocol.transports.messages import MAX_MESSAGE_BYTES
from protocol.transports.rest import client
from protocol.transports.rest.client import RestConnector
from tests.protocol.transports.rest.rig import IDENTITY, INIT, URL, Initiator, transport_to
from tests.world import Tap, World, causes, following

pytestmark = pytest.mark.anyio

ASKS = following([Decision.counter(95_00), Decision.counter(90_00), Decision.accept()])
BIDS = [Decision.counter(70_00), Decision.counter(75_00), Decision.counter(85_00)]


@pytest.fixture(autouse=True)
def _no_pauses(monkeypatch):
    monkeypatch.setattr(client, "_RETRY_PAUSES_SECONDS", (0, 0))


class Wire(httpx.AsyncBaseTransport):
    """Keeps every exchange. `alter(request, response)` may stand in for the responder."""

    def __init__(self, inner, alter):
        self.inner, self.alter, self.exchanges = inner, alter, []

    async def handle_async_request(self, request):
        response = await self.inner.handle_async_request(request)
        await response.aread()
        self.exchanges.append((request, response))
        response = self.alter(request, response) or response
        stream = httpx.ByteStream(response.content)
        return httpx.Response(response.status_code, headers=response.headers, stream=stream)

    def posted(self):
        return [json.loads(request.content) for request, _ in self.exchanges if request.content]


async def buy(alter=lambda *_: None, bids=BIDS, cost=60_00, stock=100, tap=Tap, **limits):
    world = World(signed=True)
    tapped = world.add_supplier(cost, ASKS, tap, stock=stock)
    tapped.world = world
    purchase, did = world.purchase(following(bids), **limits), tapped.supplier.party.did
    wire = Wire(transport_to(world, tapped), alter)
    async with httpx.AsyncClient(transport=wire) as http:
        world.taps[did] = RestConnector(http, IDENTITY, lambda: world.now).connect(did, URL)
        await purchase.run()
    return world.log(purchase), world.paid(), wire


def rewriting(ending, **changes):
    def alter(request, response):
        if request.url.path.endswith(ending):
            body = {k: v for k, v in (response.json() | changes).items() if v is not None}
            return httpx.Response(response.status_code, json=body)
        return None

    return alter


async def test_a_purchase_settles_on_matching_records_with_a_new_token_each_time():
    log, paid, wire = await buy()
    assert (log.finished.outcome, log.matched.match, paid) == ("settled", True, [8500_00])
    assert all(line.text for line in log.transcript)
    tokens = [request.headers["authorization"] for request, _ in wire.exchanges[1:]]
    assert len(set(tokens)) == len(tokens) > 8


async def test_losing_every_first_response_changes_nothing():
    seen = set()

    def lose_once(request, response):
        if (key := (request.url, request.content)) not in seen:
            seen.add(key)
            raise httpx.ReadError("The connection dropped.")

    (log, paid, wire), (clean, _, once) = await buy(lose_once), await buy()
    assert (log.transcript, paid) == (clean.transcript, [8500_00])
    assert len(wire.exchanges) == 2 * len(once.exchanges)


async def test_a_responder_that_answers_later_is_polled_for():
    asked = set()

    def not_yet(request, response):
        if request.url.query and request.url not in asked:
            asked.add(request.url)
            return httpx.Response(200, json={"messages": response.json()["messages"][:1]})
        return None

    assert (await buy(not_yet))[1] == [8500_00]
    assert len(asked) == 3


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"extensions": None}, "no_extension"),
        ({"a2cn_version": "0.2"}, "wrong_version"),
        ({"deal_types": ["saas_renewal"]}, "not_sold"),
        ({"organization": {"did": IDENTITY.did}}, "wrong_identity"),
        ({"endpoint": f"{URL}:81"}, "wrong_identity"),
        ({"endpoint": 5}, "malformed"),
    ],
)
async def test_nothing_is_sent_to_an_agent_whose_discovery_does_not_fit(changes, cause):
    log, paid, wire = await buy(rewriting("a2cn-agent", **changes))
    assert ([one.cause for one in log.declined], paid, len(wire.exchanges)) == ([cause], [], 1)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"metadata": None}, "malformed"),
        ({"protocol_version": "0.2"}, "wrong_version"),
        ({"session_params_accepted": INIT["session_params"] | {"max_rounds": 9}}, "invalid_terms"),
        ({"session_params_accepted": INIT["session_params"] | {"basis": "net"}}, "invalid_terms"),
    ],
)
async def test_no_offer_follows_an_ack_that_is_plain_or_changes_the_session(changes, cause):
    log, _, wire = await buy(rewriting("/sessions", **changes))
    assert [one.cause for one in log.declined] == [cause]
    assert [one["message_type"] for one in wire.posted()] == ["session_init"]


async def test_a_responder_that_declares_the_extension_and_binds_an_offer_anyway_gets_nothing():
    world, forged = World(signed=True), []

    def accept_the_offer(request, response):
        if not request.url.query:
            return None
        assert Binder.offer.proof.message["terms"]["custom_terms"]["binding"] is False
        act = Act(SUPPLIER, ACCEPT, 2, world.now, accepts=Binder.offer.reference)
        forged.append(world.notary(SUPPLIER, "Mill A").sign(Session(Binder.opening, SUPPLIER), act))
        return httpx.Response(200, json={"messages": [forged[-1].proof.message]})

    class Binder(Tap):
        async def open(self, enquiry):
            Binder.opening = await super().open(enquiry)
            return Binder.opening

        async def send(self, session_id, act):
            Binder.offer = act
            return await super().send(session_id, act)

    log, paid, wire = await buy(accept_the_offer, tap=Binder)
    assert (log.finished.outcome, paid, len(forged)) == ("no_deal", [], 1)
    assert causes(log) == {"Mill A": "invalid_terms"}
    assert wire.posted()[-1]["message_type"] == "withdrawal"


async def test_an_acceptance_that_came_too_late_is_answered_by_the_signed_withdrawal():
    class Late(Tap):
        async def send(self, session_id, act):
            self.world.now += 4000 * (act.accepts is not None)
            return await super().send(session_id, act)

    log, paid, _ = await buy(tap=Late)
    assert (causes(log), paid) == ({"Mill A": "offer_expired"}, [])


def always(status, **options):
    return lambda *_: httpx.Response(status, **options)


def refuse_to_connect(*_):
    raise httpx.ConnectError("Refused.")


@pytest.mark.parametrize(
    ("alter", "cause"),
    [
        (always(307, headers={"location": f"{URL}/elsewhere"}), "redirect"),
        (always(404, text="<html>"), "malformed"),
        (always(200, text=" " * (MAX_MESSAGE_BYTES + 1)), "oversized"),
        (always(429, json={"error": {"code": "RATE_LIMITED", "detail": "Slow down"}}), "busy"),
        (always(429, json={"error": {"code": "rate_limited"}}), "rate_limited"),
        (always(403, json={"error": {"code": "NEW", "detail": []}}), "internal_error"),
        (refuse_to_connect, "unreachable"),
    ],
)
async def test_a_faulty_responder_is_named_by_its_fault(alter, cause):
    log, _, wire = await buy(alter)
    assert [one.cause for one in log.declined] == [cause]
    assert {request.url.path for request, _ in wire.exchanges} == {"/.well-known/a2cn-agent"}


async def test_a_session_id_stays_one_segment_of_the_path():
    _, _, wire = await buy(rewriting("/sessions", session_id="../a?b#c"))
    assert wire.exchanges[2][0].url.raw_path == b"/sessions/%2E%2E%2Fa%3Fb%23c/messages"


def observed(exchanges):
    """All that crossed the wire, with tokens decoded, and only what is random masked."""

    def claims(match):
        return urlsafe_b64decode(match[1] + "==").decode()

    text = "\n".join(
        f"{request.method} {request.url} {request.headers.raw} {request.content.decode()}\n"
        f"{response.status_code} {response.headers.raw} {response.text}"
        for request, response in exchanges
    )
    text = re.sub(r"Bearer [\w-]+\.([\w-]+)\.[\w-]+", claims, text)
    text = re.sub(r"[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f-]{21}", "UUID4", text)
    # An acceptance's hash, and so the record's, covers a random id.
    return re.sub(r'(_signature|record_hash)": ?"[^"]+', r"\1", text)


@pytest.mark.parametrize(
    "limit",
    [
        {"cap": 85_00},
        {"threshold": 8500_00},
        {"budget": 8500_00},
        {"reservation": 87_31},
        {"cost": 85_00},
        {"stock": 4321},
    ],
    ids=str,
)
async def test_changing_only_a_limit_changes_no_mandate_header_token_or_body(limit):
    (_, _, usual), (_, paid, changed) = await buy(), await buy(**limit)
    assert paid == [8500_00]
    assert observed(changed.exchanges) == observed(usual.exchanges)


async def test_that_comparison_sees_one_cent_in_a_bid():
    (_, _, usual), (_, _, other) = await buy(), await buy(bids=[Decision.counter(70_01), *BIDS[1:]])
    assert observed(other.exchanges) != observed(usual.exchanges)


async def test_a_veto_looks_like_walking_away():
    _, _, walked = await buy(bids=[*BIDS[:2], Decision.walk_away()])
    for limit in ({"cap": 75_00}, {"cap": 84_99}, {"budget": 8000_00}):
        _, paid, vetoed = await buy(**limit)
        assert (paid, observed(vetoed.exchanges)) == ([], observed(walked.exchanges))


async def test_a_deal_that_waits_for_a_person_sends_nothing_that_says_so():
    (_, _, usual), (log, _, waiting) = await buy(), await buy(threshold=100)
    assert log.finished.outcome == "awaiting_approval"
    assert observed(waiting.exchanges) == observed(usual.exchanges[:-2])


async def test_no_error_or_audit_log_depends_on_the_supplier_s_limits():
    async def provoke(cost, stock):
        world = World(signed=True)
        buyer = Initiator(world, world.add_supplier(cost, ASKS, stock=stock))
        await buyer.call(None, body=INIT | {"metadata": {"quantity": 5000, "rounds": 6}})
        await buyer.open()
        await buyer.play(OFFER, 10_00)
        below_one_floor = buyer.compose(COUNTER, 50_00)
        await buyer.post(buyer.sign(replace(below_one_floor, sequence=9)))
        await buyer.post(buyer.sign(replace(below_one_floor, firm=True)))
        await buyer.call(buyer.id, "/record")
        await buyer.play(COUNTER, 20_00)
        # The negotiator accepts, and the floor stops it.
        await buyer.play(COUNTER, 30_00)
        await buyer.post(below_one_floor)
        assert (await buyer.call(buyer.id, "/audit")).json()["session_outcome"] == "WITHDRAWN"
        assert sum(response.is_error for response in buyer.responses) == 5
        return observed((response.request, response) for response in buyer.responses)

    assert await provoke(40_00, 100) == await provoke(89_99, 4999)
