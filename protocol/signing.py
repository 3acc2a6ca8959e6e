"""Hashes, keys and signatures, as A2CN defines them.

A hash is the unpadded base64url SHA-256 of a value's RFC 8785 form. A signature is a compact JWS
whose payload is that hash. Our parties are `did:key` identities, so a DID is its own public key.
"""

import hashlib
import hmac
import warnings
from base64 import urlsafe_b64encode
from collections.abc import Iterable
from contextlib import suppress
from copy import copy
from functools import lru_cache
from typing import Any, Self

import base58
import msgspec
import rfc8785
from cryptography.hazmat.primitives.asymmetric import ec, ed25519
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from joserfc import jws
from joserfc.errors import JoseError, SecurityWarning
from joserfc.jwa import JWSAlgModel
from joserfc.jwk import ECKey, OKPKey
from joserfc.util import urlsafe_b64decode

from protocol.errors import PeerError

PublicKey = ECKey | OKPKey

# A2CN requires this name for Ed25519, which JOSE has since replaced.
warnings.filterwarnings("ignore", "EdDSA is deprecated", SecurityWarning)

_ALGORITHMS = jws.JWSRegistry(algorithms=["ES256", "EdDSA"])
_ES256 = _ALGORITHMS.get_alg("ES256")
_DID_KEY = "did:key:z"
_P256_MULTICODEC = b"\x80\x24"
_ED25519_MULTICODEC = b"\xed\x01"
_MAX_DID_CHARACTERS = 128

_encode_sorted = msgspec.json.Encoder(order="sorted").encode
_SAFE_INTEGERS = 2**53


def _base64url(data: bytes) -> str:
    return urlsafe_b64encode(data).rstrip(b"=").decode()


def hash_bytes(data: bytes) -> str:
    return _base64url(hashlib.sha256(data).digest())


def hash_json(value: Any) -> str:
    return hash_bytes(canonical(value))


def canonical(value: Any) -> bytes:
    """RFC 8785. Raises `ValueError` for what it cannot hold.

    For a plain value, as our own messages are, key-sorted JSON is the same bytes and much quicker.
    """
    try:
        with suppress(UnicodeEncodeError):
            if _are_plain((value,)):
                return _encode_sorted(value)
        return rfc8785.dumps(value)
    except RecursionError as error:
        raise ValueError("it is nested too deeply") from error


def _are_plain(values: Iterable[Any]) -> bool:
    """Whether they hold no float, no integer that a double would round, and only ASCII keys."""
    for value in values:
        kind = type(value)
        if kind is str:
            continue
        if kind is int:
            is_plain = -_SAFE_INTEGERS < value < _SAFE_INTEGERS
        elif kind is dict:
            is_plain = _are_ascii(*value) and _are_plain(value.values())
        else:
            is_plain = _are_plain(value) if kind is list else kind is bool or value is None
        if not is_plain:
            return False
    return True


def _are_ascii(*keys: Any) -> bool:
    try:
        return "".join(keys).isascii()
    except TypeError:
        return False


def key_id(did: str) -> str:
    """The DID URL of a `did:key`'s one key."""
    return f"{did}#{did.removeprefix('did:key:')}"


class Identity:
    """A party's private P-256 key, and the DID that names it."""

    def __init__(self, key: ec.EllipticCurvePrivateKey) -> None:
        point = key.public_key().public_bytes(Encoding.X962, PublicFormat.CompressedPoint)
        did = _DID_KEY + base58.b58encode(_P256_MULTICODEC + point).decode()
        self.key = ECKey.import_key(key)
        self._name(did, key_id(did))

    def _name(self, did: str, method: str) -> None:
        self.did, self.key_id = did, method
        self._header = _base64url(_encode_sorted({"alg": "ES256", "kid": method}))

    def known_as(self, did: str, method: str) -> Self:
        """The same key, under another DID whose document lists it."""
        other = copy(self)
        other._name(did, method)
        return other

    @classmethod
    def generate(cls) -> Self:
        return cls(ec.generate_private_key(ec.SECP256R1()))

    @classmethod
    def derive(cls, secret: bytes, label: str) -> Self:
        """The same secret and label always give the same key, so only the secret is stored."""
        # 248 bits always lie below the curve's order.
        scalar = int.from_bytes(hmac.digest(secret, label.encode(), "sha256")[:31]) + 1
        return cls(ec.derive_private_key(scalar, ec.SECP256R1()))

    def sign(self, digest: str) -> str:
        """A compact JWS. Its header never changes, so it is not encoded and checked each time."""
        signed = f"{self._header}.{_base64url(digest.encode())}"
        return f"{signed}.{_base64url(_ES256.sign(signed.encode(), self.key))}"


@lru_cache(maxsize=1024)
def public_key(did: str) -> PublicKey:
    """The key that a `did:key` spells out."""
    try:
        if did.startswith(_DID_KEY) and len(did) <= _MAX_DID_CHARACTERS:
            raw = base58.b58decode(did.removeprefix(_DID_KEY))
            if raw[:2] == _P256_MULTICODEC:
                point = ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), raw[2:])
                return ECKey.import_key(point)
            if raw[:2] == _ED25519_MULTICODEC:
                return OKPKey.import_key(ed25519.Ed25519PublicKey.from_public_bytes(raw[2:]))
    except ValueError as error:
        raise PeerError("bad_signature", "The DID does not hold a valid key.") from error
    raise PeerError("bad_signature", "The DID is not a P-256 or Ed25519 did:key.")


def check_signature(signature: str, digest: str, key: PublicKey) -> None:
    """Raise `PeerError` unless `signature` is `key`'s signature of `digest`."""
    try:
        header, payload, mark = signature.split(".")
        algorithm = _algorithm_of(header)
        algorithm.check_key(key)
        signed = f"{header}.{payload}".encode()
        valid = algorithm.verify(signed, urlsafe_b64decode(mark.encode()), key)
    except (JoseError, ValueError, TypeError) as error:
        raise PeerError("bad_signature", "The signature is not a JWS for this key.") from error
    if not valid:
        raise PeerError("bad_signature", "The signature does not match the key.")
    if payload != _base64url(digest.encode()):
        raise PeerError("bad_signature", "The signature covers other content.")


@lru_cache(maxsize=1024)
def _algorithm_of(header: str) -> JWSAlgModel:
    """A party's header is the same on every message, so the library checks it once."""
    fields = jws.extract_compact(f"{header}..".encode(), registry=_ALGORITHMS).headers()
    _ALGORITHMS.check_header(fields)
    if "crit" in fields:
        raise ValueError("No JWS extension is understood.")
    return _ALGORITHMS.get_alg(fields["alg"])
