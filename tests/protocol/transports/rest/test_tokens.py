from base64 import urlsafe_b64encode
from types import SimpleNamespace

import base58
import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from joserfc.jwk import OKPKey

from protocol.signing import Identity
from protocol.transports.rest import tokens
from tests.protocol.transports.rest.rig import IDENTITY, INIT, Initiator, fault

pytestmark = pytest.mark.anyio

NOW = 1_800_000_100
OTHER = Identity.derive(b"", "other")


@pytest.mark.parametrize(
    ("changes", "detail"),
    [
        ({"identity": OTHER, "iss": IDENTITY.did}, "bad_token"),
        ({"header": {"alg": "ES256", "kid": OTHER.key_id}}, "bad_token"),
        ({"iss": "did:web:shop.example"}, "bad_token"),
        ({"jti": None}, "bad_token"),
        ({"exp": None}, "bad_token"),
        ({"aud": OTHER.did}, "misdirected_token"),
        ({"session_id": "another"}, "misdirected_token"),
        ({"session_id": None, "purpose": "a2cn_session_init"}, "misdirected_token"),
        ({"iat": NOW - 60, "exp": NOW}, "stale_token"),
        ({"exp": NOW + 61}, "stale_token"),
        ({"iat": NOW + 31, "exp": NOW + 91}, "stale_token"),
    ],
)
async def test_a_token_that_breaks_one_rule_is_refused(buyer, changes, detail):
    buyer.world.now = NOW
    response = await buyer.call(buyer.id, token=buyer.token(buyer.id, **changes))
    assert fault(response) == (401, "INVALID_JWT", detail)
    assert response.headers["www-authenticate"] == "Bearer"


@pytest.mark.parametrize(
    "changes",
    [
        {"iat": NOW - 59, "exp": NOW + 1},
        {"iat": NOW + 30, "exp": NOW + 90},
        {"header": {"alg": "ES256"}},
    ],
)
async def test_a_token_at_the_edge_of_a_rule_is_taken(buyer, changes):
    buyer.world.now = NOW
    assert (await buyer.call(buyer.id, token=buyer.token(buyer.id, **changes))).status_code == 200


async def test_no_route_of_a_session_answers_without_a_signed_token(buyer):
    claims = buyer.token(buyer.id).split(".")[1]
    headers = [b'{"alg":"none"}', b'{"alg":"HS256"}', b"[]", b'{"alg":[]}', b"[" * 2000]
    unsigned = [f"{urlsafe_b64encode(one).decode().rstrip('=')}.{claims}." for one in headers]
    for value in ("", "Basic YTpi", "Bearer a.b.c", *(f"Bearer {one}" for one in unsigned)):
        responses = [await buyer.call(None, body=INIT, authorization=value)]
        responses.append(await buyer.call(buyer.id, "/messages", INIT, authorization=value))
        for path in ("", "/messages", "/record", "/audit"):
            responses.append(await buyer.call(buyer.id, path, authorization=value))
        assert set(map(fault, responses)) == {(401, "INVALID_JWT", "bad_token")}


async def test_a_session_s_token_opens_no_session(buyer):
    response = await buyer.call(None, body=INIT, token=buyer.token(buyer.id))
    assert fault(response)[2] == "misdirected_token"


@pytest.mark.filterwarnings("ignore:EdDSA")
async def test_an_ed25519_initiator_can_open_a_session(stranger):
    key = Ed25519PrivateKey.generate()
    did = "did:key:z" + base58.b58encode(b"\xed\x01" + key.public_key().public_bytes_raw()).decode()
    identity = SimpleNamespace(did=did, key=OKPKey.import_key(key))
    init = INIT | {"initiator": {"organization_name": "Shop", "did": did}}
    token = stranger.token(None, identity, {"alg": "EdDSA"})
    assert (await stranger.call(None, body=init, token=token)).status_code == 201


async def test_a_token_s_id_is_spent_for_ten_minutes(buyer):
    async def use():
        return await buyer.call(buyer.id, token=buyer.token(buyer.id, jti="one"))

    assert (await use()).status_code == 200
    buyer.world.now += 599
    assert fault(await use()) == (401, "INVALID_JWT", "replayed_token")
    buyer.world.now += 1
    assert (await use()).status_code == 200


async def test_a_used_token_cannot_be_replayed_after_a_restart(buyer):
    token = buyer.token(buyer.id)
    assert (await buyer.call(buyer.id, token=token)).status_code == 200
    buyer.world.now += 1
    restarted = Initiator(buyer.world, buyer.tap)
    assert fault(await restarted.call(buyer.id, token=token))[2] == "stale_token"
    assert (await restarted.call(buyer.id)).status_code == 200


async def test_a_full_memory_of_tokens_refuses_new_ones_and_forgets_none(buyer, monkeypatch):
    monkeypatch.setattr(tokens, "MAX_REMEMBERED_TOKENS", 2)
    token = buyer.token(buyer.id)
    assert (await buyer.call(buyer.id, token=token)).status_code == 200
    response = await buyer.call(buyer.id)
    assert (fault(response), response.headers["retry-after"]) == (
        (429, "RATE_LIMITED", "busy"),
        "10",
    )
    assert fault(await buyer.call(buyer.id, token=token))[2] == "replayed_token"


async def test_only_the_initiator_may_see_or_touch_its_session(buyer):
    for path, body in [(p, None) for p in ("", "/messages", "/record", "/audit")] + [
        ("/messages", INIT)
    ]:
        response = await buyer.call(buyer.id, path, body, buyer.token(buyer.id, OTHER))
        assert fault(response) == (403, "NOT_SESSION_PARTY", "not_a_party")
    response = await buyer.call(None, body=INIT, token=buyer.token(None, OTHER))
    assert fault(response) == (401, "SENDER_DID_MISMATCH", "wrong_sender")
