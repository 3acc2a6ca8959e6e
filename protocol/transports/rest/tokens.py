"""The bearer JWT that each request carries, good for one use."""

import hashlib
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from uuid import uuid4

import msgspec
from joserfc import jws, jwt
from joserfc.errors import JoseError

from protocol.a2cn import Id
from protocol.errors import PeerError
from protocol.signing import Identity, PublicKey, key_id, public_key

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


class Signer(msgspec.Struct, frozen=True):
    """A DID, with the one key that speaks for it in a session."""

    did: str
    method: str
    key: PublicKey


class Token:
    """A bearer token as it was sent. Its claims name its key, so they are read unchecked."""

    def __init__(self, authorization: str) -> None:
        scheme, _, self._text = authorization.partition(" ")
        if scheme.lower() != "bearer" or len(self._text) > _MAX_HEADER_CHARACTERS:
            raise PeerError("bad_token")
        with _unreadable():
            payload = jws.extract_compact(self._text.encode()).payload
            self.claims = claims = msgspec.json.decode(payload, type=_Claims)
        self.audiences = [claims.aud] if isinstance(claims.aud, str) else claims.aud

    def check_signature(self, signer: Signer | None) -> None:
        """With no signer, the issuer is a `did:key`."""
        issuer = self.claims.iss
        with _unreadable():
            signer = signer or Signer(issuer, key_id(issuer), public_key(issuer))
            signed = jws.deserialize_compact(self._text, signer.key, ["ES256", "EdDSA"])
        name = signer.method.rpartition("#")[2]
        kid = signed.headers().get("kid", name)
        if issuer != signer.did or kid not in (signer.method, name, f"#{name}"):
            raise PeerError("bad_token")


class TokenChecker:
    """`audiences` are the responder's DIDs."""

    def __init__(self, audiences: Sequence[str], clock: Callable[[], int]) -> None:
        self._audiences = audiences
        self._clock = clock
        self._started_at = clock()
        self._used: OrderedDict[bytes, int] = OrderedDict()

    def issuer(self, token: Token, session_id: str | None, plain: Signer | None = None) -> str:
        """The DID that the token proves. Raises `PeerError` unless it is good and new."""
        token.check_signature(plain)
        self.check_claims(token, session_id, plain is not None)
        self._spend(token.claims, self._clock())
        return token.claims.iss

    def check_claims(self, token: Token, session_id: str | None, is_plain: bool) -> None:
        """A2CN's reference client names no purpose or session, and gives every token 300 s."""
        claims, now = token.claims, self._clock()
        if session_id is None:
            lifetime, in_scope = INIT_LIFETIME_SECONDS, claims.purpose == _INIT_PURPOSE
        else:
            lifetime, in_scope = SESSION_LIFETIME_SECONDS, claims.session_id == session_id
        if is_plain:
            lifetime = INIT_LIFETIME_SECONDS
            in_scope = in_scope or not (claims.purpose or claims.session_id)
        if not in_scope or not any(did in token.audiences for did in self._audiences):
            raise PeerError("misdirected_token")
        # An earlier process may have seen a token from before this one started.
        issued_in_time = self._started_at <= claims.iat <= now + CLOCK_SKEW_SECONDS
        if not (issued_in_time and now < claims.exp <= claims.iat + lifetime):
            raise PeerError("stale_token")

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


@contextmanager
def _unreadable() -> Iterator[None]:
    try:
        yield
    except (JoseError, PeerError, msgspec.DecodeError, ValueError, TypeError) as error:
        raise PeerError("bad_token") from error
