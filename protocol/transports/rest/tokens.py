"""The bearer JWT that each request carries, good for one use."""

import hashlib
from collections import OrderedDict
from collections.abc import Callable
from uuid import uuid4

import msgspec
from joserfc import jws, jwt
from joserfc.errors import JoseError

from protocol.a2cn import Id
from protocol.errors import PeerError
from protocol.signing import Identity, key_id, public_key

INIT_LIFETIME_SECONDS = 300
SESSION_LIFETIME_SECONDS = 60
CLOCK_SKEW_SECONDS = 30
REPLAY_WINDOW_SECONDS = 600
MAX_REMEMBERED_TOKENS = 250_000

_INIT_PURPOSE = "a2cn_session_init"
_MAX_HEADER_CHARACTERS = 4096


class _Claims(msgspec.Struct):
    iss: Id
    aud: str | list[str]
    iat: float
    exp: float
    jti: Id
    purpose: str = ""
    session_id: str = ""


def write_token(identity: Identity, audience: str, session_id: str | None, now: int) -> str:
    """Without a session, it is a token to open one."""
    claims = {"iss": identity.did, "aud": audience, "iat": now, "jti": str(uuid4())}
    if session_id is None:
        claims |= {"exp": now + INIT_LIFETIME_SECONDS, "purpose": _INIT_PURPOSE}
    else:
        claims |= {"exp": now + SESSION_LIFETIME_SECONDS, "session_id": session_id}
    return jwt.encode({"alg": "ES256", "kid": identity.key_id}, claims, identity.key)


class TokenChecker:
    def __init__(self, audience: str, clock: Callable[[], int]) -> None:
        self._audience = audience
        self._clock = clock
        self._started_at = clock()
        self._used: OrderedDict[bytes, int] = OrderedDict()

    def issuer(self, authorization: str, session_id: str | None) -> str:
        """The DID that the header proves. Raises `PeerError` unless its token is good and new."""
        claims, now = _verified(authorization), self._clock()
        if session_id is None:
            lifetime, in_scope = INIT_LIFETIME_SECONDS, claims.purpose == _INIT_PURPOSE
        else:
            lifetime, in_scope = SESSION_LIFETIME_SECONDS, claims.session_id == session_id
        audiences = [claims.aud] if isinstance(claims.aud, str) else claims.aud
        if not in_scope or self._audience not in audiences:
            raise PeerError("misdirected_token")
        # An earlier process may have seen a token from before this one started.
        issued_in_time = self._started_at <= claims.iat <= now + CLOCK_SKEW_SECONDS
        if not (issued_in_time and now < claims.exp <= claims.iat + lifetime):
            raise PeerError("stale_token")
        self._spend(claims, now)
        return claims.iss

    def _spend(self, claims: _Claims, now: int) -> None:
        used = self._used
        while used and next(iter(used.values())) <= now - REPLAY_WINDOW_SECONDS:
            used.popitem(last=False)
        key = hashlib.blake2s(f"{claims.iss} {claims.jti}".encode(), digest_size=16).digest()
        if key in used:
            raise PeerError("replayed_token")
        # Forgetting one early would let it be replayed.
        if len(used) >= MAX_REMEMBERED_TOKENS:
            raise PeerError("busy")
        used[key] = now


def _verified(authorization: str) -> _Claims:
    scheme, _, token = authorization.partition(" ")
    if scheme.lower() != "bearer" or len(token) > _MAX_HEADER_CHARACTERS:
        raise PeerError("bad_token")
    try:
        # The issuer's DID is its key, so the claims are read before they can be checked.
        claims = msgspec.json.decode(jws.extract_compact(token.encode()).payload, type=_Claims)
        signed = jws.deserialize_compact(token, public_key(claims.iss), ["ES256", "EdDSA"])
    except (JoseError, PeerError, msgspec.DecodeError, ValueError, TypeError) as error:
        raise PeerError("bad_token") from error
    if signed.headers().get("kid", key_id(claims.iss)) != key_id(claims.iss):
        raise PeerError("bad_token")
    return claims
