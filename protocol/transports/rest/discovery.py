"""The discovery document, in which a responder says who and where it is, and what it honours."""

import httpx
from msgspec import Struct

from protocol.a2cn import AGENT_ID, DEAL_TYPE, PROTOCOL_VERSION, Message, Name, parse, timestamp
from protocol.errors import PeerError
from protocol.rulebook import MAX_WIRE_OFFERS
from protocol.signing import key_id
from protocol.terms import Party

MEDIA_TYPE = "application/a2cn+json"
DISCOVERY_PATH = "/.well-known/a2cn-agent"
# Declares that an offer binds its sender only if its signed `custom_terms.binding` is true.
FIRM_OFFERS_EXTENSION = "urn:higgle:a2cn:firm-offers:1"


class _Organisation(Struct):
    did: Name


class _Extensions(Struct):
    extensions: tuple[str, ...] = ()


class _Discovery(Struct):
    a2cn_version: Name
    organization: _Organisation
    endpoint: Name
    deal_types: tuple[str, ...]


def write_discovery(party: Party, url: str, now: int, agent_did: str = "") -> Message:
    """A2CN's reference client reads `agent_did`, where the specification has `organization`."""
    return {
        "a2cn_version": PROTOCOL_VERSION,
        # The field is required, and this is its lowest value.
        "conformance_level": 1,
        "organization": {"name": party.name, "did": party.did},
        "agent_did": agent_did or party.did,
        "agent_id": AGENT_ID,
        "endpoint": url.rstrip("/"),
        "deal_types": [DEAL_TYPE],
        "mandate_methods": ["declared"],
        "verification_method": key_id(party.did),
        "max_rounds_by_deal_type": {DEAL_TYPE: MAX_WIRE_OFFERS},
        "extensions": [FIRM_OFFERS_EXTENSION],
        "updated_at": timestamp(now),
    }


def read_endpoint(document: Message, did: str, url: str) -> str:
    """Where to negotiate with the agent that should be at `url`. Raises unless that is safe."""
    if FIRM_OFFERS_EXTENSION not in parse(document, _Extensions).extensions:
        raise PeerError(
            "no_extension",
            "The supplier speaks plain A2CN, in which it could bind an offer that the gate has "
            f"not passed. Nothing was sent. It must declare {FIRM_OFFERS_EXTENSION}.",
        )
    found = parse(document, _Discovery)
    if found.a2cn_version != PROTOCOL_VERSION:
        raise PeerError("wrong_version", f"The supplier does not speak A2CN {PROTOCOL_VERSION}.")
    if DEAL_TYPE not in found.deal_types:
        raise PeerError("not_sold", f"The supplier does not deal in {DEAL_TYPE}.")
    if found.organization.did != did:
        raise PeerError("wrong_identity", "The agent is not the one that the directory lists.")
    # The buyer's policy allowed the listed host. A document must not lead it to another.
    if _origin(found.endpoint) != _origin(url):
        raise PeerError("wrong_identity", "The agent's endpoint is on another host or port.")
    return found.endpoint.rstrip("/")


def _origin(url: str) -> tuple[str, bytes, bytes]:
    try:
        parts = httpx.URL(url)
    except (httpx.InvalidURL, ValueError) as error:
        raise PeerError("malformed", "The agent's endpoint is not a URL.") from error
    return parts.scheme, parts.userinfo, parts.netloc
