"""The cheapest supplier misbehaves. It loses its own negotiation, and the purchase goes on."""

import asyncio
import gzip
import json

import httpx
import pytest
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from protocol import a2cn
from protocol.signing import Identity
from protocol.transports.messages import MAX_MESSAGE_BYTES
from tests.serving import causes

pytestmark = pytest.mark.anyio


def tampering(change):
    """`change(sent, replies, identity)` gives a message or a response, or None to leave it be."""

    def wrap(app, identity):
        replies = []

        async def front(scope, receive, send):
            if scope["method"] != "POST":
                await app(scope, receive, send)
                return
            request = Request(scope, receive)
            body = await request.json()
            async with httpx.AsyncClient(transport=httpx.ASGITransport(app), verify=False) as inner:
                headers = {"a2a-version": "1.0"}
                reply = (await inner.post("http://127.0.0.1/", json=body, headers=headers)).json()
            part = reply["result"]["message"]["parts"][0]
            replies.append(part["data"])
            changed = change(body["params"]["message"]["parts"][0]["data"], replies, identity)
            if asyncio.iscoroutine(changed):
                changed = await changed
            if not isinstance(changed, Response):
                part["data"] = changed or part["data"]
                changed = JSONResponse(reply)
            await changed(scope, receive, send)

        return front

    return wrap


def signed(message, identity, **changes):
    message = message | changes
    digest, (_, field) = a2cn.digest_of(message), a2cn.SIGNED_FIELDS[message["message_type"]]
    return message | {"protocol_act_hash": digest, field: identity.sign(digest)}


def in_round_two(change):
    return lambda sent, replies, key: change(replies, key) if len(replies) == 3 else None


def with_custom(offer, **custom):
    return offer["terms"] | {"custom_terms": offer["terms"]["custom_terms"] | custom}


def reneges(sent, replies, key):
    if sent["message_type"] != "acceptance":
        return None
    sequence = int(sent["sequence_number"]) + 1
    fields = {"sequence_number": sequence, "round_number": sequence - 1, "reason_code": "OTHER"}
    withdrawal = {k: v for k, v in replies[-2].items() if k not in ("terms", "expires_at")}
    return signed(withdrawal, key, message_type="withdrawal", **fields)


PADDED = json.dumps({"padding": "x" * MAX_MESSAGE_BYTES}).encode()
FAULTS = {
    "slow": ("timeout", lambda r, key: asyncio.sleep(3.1)),
    "down": ("unreachable", lambda r, key: Response(status_code=502)),
    "oversized": ("oversized", lambda r, key: Response(PADDED)),
    "takes less": ("oversized", lambda r, key: Response(status_code=413)),
    "compressed": (
        "malformed",
        lambda r, key: Response(gzip.compress(PADDED), headers={"content-encoding": "gzip"}),
    ),
    "not JSON": ("malformed", lambda r, key: Response("<html>")),
    "not an act": ("malformed", lambda r, key: {"message_type": "counteroffer"}),
    "ancient": (
        "malformed",
        lambda r, key: signed(r[-1], key, timestamp="0001-01-01T00:00:00+10:00"),
    ),
    "replaying": ("wrong_sequence", lambda r, key: r[-2]),
    "another key": ("bad_signature", lambda r, key: signed(r[-1], Identity.generate())),
    "altered": ("bad_signature", lambda r, key: r[-1] | {"terms": r[-2]["terms"]}),
    "another version": ("wrong_version", lambda r, key: signed(r[-1], key, protocol_version="0.2")),
    "out of turn": (
        "out_of_turn",
        lambda r, key: signed(r[-1], key, terms=with_custom(r[-1], move="offer")),
    ),
    "another payee": (
        "invalid_terms",
        lambda r, key: signed(r[-1], key, terms=with_custom(r[-1], payee="acct_other")),
    ),
}


async def buy_beside(hosts, change, timeout_seconds=30):
    faulty, _ = await hosts.supplier("Faulty", tampering(change), cost=72)
    honest, _ = await hosts.supplier("Honest", cost=86)
    return await hosts.buy({"urls": [faulty, honest], "timeout_seconds": timeout_seconds})


async def test_without_a_fault_the_cheapest_wins(hosts):
    result = await buy_beside(hosts, lambda sent, replies, key: None)
    assert (result.outcome, result.supplier) == ("settled", "Faulty")


@pytest.mark.parametrize("fault", FAULTS)
async def test_a_fault_costs_one_negotiation_and_is_named(hosts, fault):
    cause, change = FAULTS[fault]
    result = await buy_beside(hosts, in_round_two(change), 3 if fault == "slow" else 30)
    assert result.outcome == "settled"
    assert causes(result) == {"Faulty": cause, "Honest": "won"}


async def test_a_winner_that_reneges_gives_way_to_the_runner_up(hosts):
    result = await buy_beside(hosts, reneges)
    assert result.outcome == "settled"
    assert causes(result) == {"Faulty": "reneged", "Honest": "won"}


async def test_a_list_price_of_nothing_opens_no_session(hosts):
    def free(sent, replies, key):
        replies[0]["metadata"]["list_terms"]["line_items"][0]["unit_price_minor"] = 0
        return replies[0]

    assert causes(await buy_beside(hosts, free)) == {"Faulty": "invalid_terms", "Honest": "won"}
