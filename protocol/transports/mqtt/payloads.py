"""What the MQTT binding adds to A2A's payloads: its agent card, and two errors of its own."""

from contextlib import suppress
from typing import Any

import msgspec
from a2a.types import AgentCard
from google.protobuf.json_format import MessageToDict, ParseDict, ParseError

from protocol.terms import Party
from protocol.transports.a2a.card import agent_card
from protocol.transports.a2a.rpc import VERSION, Error

# A buyer holds every card of a unit in memory.
_MAX_CARD_BYTES = 2**16

UNAVAILABLE = Error(
    -32004, "This agent has too many requests in hand.", {"a2a_error": "responder_unavailable"}
)
NO_CORRELATION = Error(
    -32005, "A request needs Correlation Data.", {"a2a_error": "transport_protocol_error"}
)


def card_fields(party: Party, url: str) -> dict[str, Any]:
    card = agent_card(party.name, url, party.did)
    card.capabilities.streaming = False
    del card.supported_interfaces[:]
    card.supported_interfaces.add(url=url, protocol_binding="MQTT", protocol_version=VERSION)
    return MessageToDict(card)


def read_card(payload: bytes) -> AgentCard | None:
    if len(payload) <= _MAX_CARD_BYTES:
        with suppress(msgspec.DecodeError, ParseError, ValueError, TypeError, RecursionError):
            fields = msgspec.json.decode(payload, type=dict)
            return ParseDict(fields, AgentCard(), ignore_unknown_fields=True)
    return None
