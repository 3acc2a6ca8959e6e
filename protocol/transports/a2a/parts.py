"""An envelope as an A2A message: one data part, and one text part when there are words.

Messages are kept in A2A's JSON form. The SDK's protobuf form takes many times as long to write
and read, so it is made only where the SDK carries the message.
"""

from typing import Any, Literal, TypeVar
from uuid import uuid4

import msgspec
from a2a.types import Message
from google.protobuf import json_format
from msgspec import UNSET, Struct, UnsetType

from protocol.a2cn import EXTENSION_URI
from protocol.errors import PeerError
from protocol.transports.messages import Envelope, read_number

_T = TypeVar("_T")

Role = Literal["ROLE_USER", "ROLE_AGENT"]


class Part(Struct, omit_defaults=True):
    text: str | None = None
    data: Any | UnsetType = UNSET


class A2AMessage(Struct, rename="camel", omit_defaults=True):
    message_id: str | None = None
    context_id: str | None = None
    role: str | int | None = None
    parts: list[Part] = []
    extensions: list[str] | None = None
    task_id: str | None = None

    @property
    def text(self) -> str:
        return " ".join(part.text for part in self.parts if part.text)

    @property
    def data(self) -> list[Any]:
        return [part.data for part in self.parts if part.data is not UNSET]


def decoder(shape: type[_T]) -> msgspec.json.Decoder[_T]:
    """A2A may carry integers as doubles. Amounts are bounded, so none was rounded."""
    return msgspec.json.Decoder(shape, float_hook=read_number)


_MESSAGE = decoder(A2AMessage)


def pack(envelope: Envelope, role: Role) -> A2AMessage:
    parts = [Part(data=envelope.message)]
    if envelope.text:
        parts.append(Part(envelope.text))
    session_id = envelope.message.get("session_id")
    return A2AMessage(str(uuid4()), session_id, role, parts, [EXTENSION_URI])


def in_words(context_id: str, text: str) -> A2AMessage:
    return A2AMessage(str(uuid4()), context_id, "ROLE_AGENT", [Part(text)])


def unpack(message: A2AMessage) -> Envelope:
    if len(data := message.data) != 1 or not isinstance(data[0], dict):
        raise PeerError("malformed", "A message needs exactly one data part, with a JSON object.")
    return Envelope(data[0], message.text)


def to_protobuf(message: A2AMessage) -> Message:
    return json_format.ParseDict(msgspec.to_builtins(message), Message())


def from_protobuf(message: Message) -> A2AMessage:
    try:
        return _MESSAGE.decode(msgspec.json.encode(json_format.MessageToDict(message)))
    except (ValueError, json_format.Error) as error:
        raise PeerError("malformed", "The message's data is not JSON.") from error
