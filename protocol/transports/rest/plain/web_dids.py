"""`did:web`: finding an initiator's key, and giving the supplier a name of that kind."""

import re
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import quote

import httpx
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from protocol.a2cn import Message
from protocol.dids import find_key
from protocol.errors import HiggleError, PeerError
from protocol.http.replies import json_response
from protocol.signing import Identity, key_id
from protocol.transports.rest.bodies import parse_body
from protocol.transports.rest.plain.outbound import Outbound
from protocol.transports.rest.tokens import Signer

# A document at the top of a host has the first path, and one under a folder the second.
_DOCUMENT_PATHS = ("/.well-known/did.json", "/did.json")

_DID = re.compile(r"did:web:([a-z0-9.-]+)(?:%3A([0-9]{1,5}))?((?::\w[\w.-]*)*)", re.ASCII | re.I)
# Short, because A2CN wants each new session to have the key as it stands.
_KEPT_SECONDS = 60
_MOST_KEPT = 256


def web_identity(identity: Identity, url: str) -> Identity:
    """The same key, named after the address at which it is served."""
    parts = httpx.URL(url)
    names = [quote(parts.netloc.decode()), *filter(None, parts.path.split("/"))]
    did = f"did:web:{':'.join(names)}"
    return identity.known_as(did, f"{did}#key-1")


def document_routes(identity: Identity, web: Identity) -> list[Route]:
    document = _write_document(identity, web)

    async def show(request: Request) -> Response:
        return json_response(document)

    return [Route(path, show) for path in _DOCUMENT_PATHS]


def _write_document(identity: Identity, web: Identity) -> Message:
    """It lists the key under both names, since the discovery document can point to only one."""
    jwk, both = identity.key.as_dict(private=False), (web, identity)
    return {
        "@context": [
            "https://www.w3.org/ns/did/v1",
            "https://w3id.org/security/suites/jws-2020/v1",
        ],
        "id": web.did,
        "alsoKnownAs": [identity.did],
        "verificationMethod": [
            {"id": one.key_id, "type": "JsonWebKey2020", "controller": one.did, "publicKeyJwk": jwk}
            for one in both
        ],
        "authentication": [one.key_id for one in both],
        "assertionMethod": [one.key_id for one in both],
    }


class Resolver:
    """A DID among the operator's `documents` may be of any method, and is never fetched."""

    def __init__(
        self, documents: Mapping[str, Any], outbound: Outbound, clock: Callable[[], int]
    ) -> None:
        self._documents = documents
        self._outbound = outbound
        self._clock = clock
        # Each with its time. A failure is kept too, as its cause, or a stranger could have us call
        # one host without pause.
        self._kept: dict[str, tuple[int, Message | str]] = {}

    async def signer(self, did: str, method: str) -> Signer:
        documents = self._documents
        if did.startswith("did:key:"):
            if method not in (did, key_id(did)):
                raise PeerError("unknown_key")
        elif did not in documents:
            documents = {did: await self._document(did)}
        try:
            return Signer(did, method, find_key(documents, did, method))
        except HiggleError as error:
            raise PeerError("unknown_key", str(error)) from error

    async def _document(self, did: str) -> Message:
        kept = self._kept.get(did)
        if kept is None or kept[0] + _KEPT_SECONDS < self._clock():
            try:
                kept = self._clock(), await self._fetch(did)
            except PeerError as error:
                kept = self._clock(), str(error)
            self._kept[did] = kept
            if len(self._kept) > _MOST_KEPT:
                del self._kept[next(iter(self._kept))]
        if isinstance(kept[1], str):
            # Every failure has one code, so that nobody maps our network by the answers.
            raise PeerError("unresolved_did", f"{did}: {kept[1]}")
        return kept[1]

    async def _fetch(self, did: str) -> Message:
        if (parts := _DID.fullmatch(did)) is None:
            raise PeerError("malformed", "It is not a did:key or a did:web.")
        host, port, folders = parts.groups()
        path = folders.replace(":", "/") + _DOCUMENT_PATHS[bool(folders)]
        reply = await self._outbound.call("GET", f"https://{host}:{port or 443}{path}", {})
        if reply.status_code != 200:
            raise PeerError("malformed", f"Its host answered {reply.status_code}.")
        if (document := parse_body(reply.content)).get("id") != did:
            raise PeerError("malformed", "Its document is another DID's.")
        return document
