"""What the MQTT binding adds to A2A's payloads: its agent card, and two errors of its own."""

from contextlib import suppress

import msgspec
from a2a.types import AgentCard
from google.protobuf.json_format import MessageToDict, ParseDict, ParseError

from protocol.terms import Party
from protocol.transports.a2a.card import agent_card, negotiates
from protocol.transports.a2a.rpc import VERSION, Error

UNAVAILABLE = Error(
    -32004, "This agent has too many requests in hand.", {"a2a_error": "responder_unavailable"}
)
NO_CORRELATION = Error(
    -32005, "A request needs Correlation Data.", {"a2a_error": "transport_protocol_error"}
)


def write_card(party: Party, url: str) -> bytes:
    card = agent_card(party.name, url, party.did)
    del card.supported_interfaces[:]
    card.supported_interfaces.add(url=url, protocol_binding="MQTT", protocol_version=VERSION)
    return msgspec.json.encode(MessageToDict(card))


def is_negotiators_card(payload: bytes) -> bool:
    with suppress(msgspec.DecodeError, ParseError, ValueError, TypeError, RecursionError):
        fields = msgspec.json.decode(payload, type=dict)
        return negotiates(ParseDict(fields, AgentCard(), ignore_unknown_fields=True))
    return False
