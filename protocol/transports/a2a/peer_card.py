"""Somebody else's agent card: where to find it, and which of its interfaces we may call."""

import json

import httpx
from a2a.client.card_resolver import parse_agent_card
from a2a.types import AgentCard, AgentInterface
from google.protobuf.json_format import ParseError

from protocol.a2cn import EXTENSION_URI
from protocol.errors import PeerError
from protocol.http.client import Peer
from protocol.transports.a2a.logins import require_private
from protocol.urls import HostPolicy

BINDINGS = ["JSONRPC", "HTTP+JSON"]

# Agents from before A2A 0.3 have the second.
_WELL_KNOWN = ("/.well-known/agent-card.json", "/.well-known/agent.json")
_MAX_CARD_BYTES = 2**20


def is_card_url(url: str) -> bool:
    return url.lower().endswith(".json")


def base_of(url: str) -> str:
    """The agent's own address, given that or its card's usual one."""
    return next((url.removesuffix(one) for one in _WELL_KNOWN if url.endswith(one)), url)


async def fetch_card(http: httpx.AsyncClient, url: str, token: str = "") -> AgentCard:
    """`url` is the card's, or the agent's. A `token` is sent only if it is asked for."""
    peer, problem = Peer(f"The agent at {url}", _MAX_CARD_BYTES), ""
    for place in [url] if is_card_url(url) else [*[url + one for one in _WELL_KNOWN], url]:
        reply = await peer.fetch(http, "GET", place, {})
        if reply.status_code in (401, 403) and token:
            require_private(place, token)
            reply = await peer.fetch(http, "GET", place, {"authorization": f"Bearer {token}"})
        if reply.status_code in (401, 403):
            raise peer.error("needs_login", "shows its card only to those who log in.")
        if reply.is_success and (card := _read(reply.content)) is not None:
            return card
        problem = problem or (
            "is no agent card" if reply.is_success else f"gave HTTP {reply.status_code}"
        )
    first = url if is_card_url(url) else url + _WELL_KNOWN[0]
    raise peer.error("no_card", f"has no agent card: {first} {problem}. Check the address.")


def signs_offers(card: AgentCard) -> bool:
    """Whether it declares our negotiation extension, with the key that it signs with."""
    extensions = card.capabilities.extensions
    return any(one.uri == EXTENSION_URI and "did" in one.params for one in extensions)


def usable_interface(card: AgentCard, policy: HostPolicy) -> AgentInterface:
    """The first that we speak and may call."""
    refusal = PeerError("no_interface", "The agent's card offers neither JSON-RPC nor REST.")
    for interface in card.supported_interfaces:
        if interface.protocol_binding in BINDINGS:
            try:
                policy.check(interface.url)
            except PeerError as error:
                refusal = error
            else:
                return interface
    raise refusal


def _read(body: bytes) -> AgentCard | None:
    try:
        card = parse_agent_card(json.loads(body))
    except (ValueError, TypeError, AttributeError, KeyError, RecursionError, ParseError):
        return None
    return card if card.supported_interfaces else None
