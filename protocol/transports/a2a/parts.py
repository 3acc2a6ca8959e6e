"""An envelope as an A2A message: one data part, and one text part when there are words."""

from typing import Any

from a2a.helpers import get_data_parts, get_text_parts, new_data_part, new_message, new_text_part
from a2a.types import Message, Role
from google.protobuf import json_format

from protocol.a2cn import EXTENSION_URI
from protocol.errors import PeerError
from protocol.transports.messages import Envelope


def pack(envelope: Envelope, role: "Role") -> Message:
    parts = [new_data_part(envelope.message)]
    if envelope.text:
        parts.append(new_text_part(envelope.text))
    session_id = envelope.message.get("session_id")
    message = new_message(parts, context_id=session_id, role=role)
    message.extensions.append(EXTENSION_URI)
    return message


def unpack(message: Message) -> Envelope:
    try:
        (data,) = get_data_parts(message.parts)
    except (ValueError, json_format.Error) as error:
        raise PeerError("malformed", "A message needs exactly one JSON data part.") from error
    if not isinstance(data, dict):
        raise PeerError("malformed", "The data part is not a JSON object.")
    return Envelope(_with_integers(data), " ".join(get_text_parts(message.parts)))


def _with_integers(value: Any) -> Any:
    """Protobuf carries every number as a double. Amounts are bounded, so none was rounded."""
    if isinstance(value, dict):
        return {key: _with_integers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_integers(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
