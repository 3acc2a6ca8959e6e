"""The JSON bodies of requests and replies, as A2CN defines them."""

import msgspec

from protocol import a2cn
from protocol.a2cn import Message
from protocol.acts import Act
from protocol.errors import PeerError
from protocol.rulebook import Side
from protocol.transports.messages import read_number

# A2CN's unsigned field for the words that go with an act.
TEXT_FIELD = "rationale"

# It refuses what could never be journalled or sent on: NaN, and half a character.
_decode = msgspec.json.Decoder(float_hook=read_number).decode


def write_act(act: Act) -> Message:
    return a2cn.message_of(act) | ({TEXT_FIELD: act.text} if act.text else {})


def read_act(body: Message, sender: Side) -> Act:
    message = dict(body)
    text = message.pop(TEXT_FIELD, "")
    return a2cn.read_act(message, sender, text if isinstance(text, str) else "")


def parse_body(body: bytes) -> Message:
    try:
        value = _decode(body)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise PeerError("malformed", "The body is not JSON.") from error
    if not isinstance(value, dict):
        raise PeerError("malformed", "The body is not a JSON object.")
    return value
