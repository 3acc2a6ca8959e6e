"""The JSON bodies of requests and replies, as A2CN defines them."""

import json

from protocol import a2cn
from protocol.a2cn import Message
from protocol.acts import Act
from protocol.errors import PeerError
from protocol.rulebook import Side
from protocol.transports.messages import signed_message

# A2CN's unsigned field for the words that go with an act.
_TEXT_FIELD = "rationale"


def write_act(act: Act) -> Message:
    return signed_message(act) | ({_TEXT_FIELD: act.text} if act.text else {})


def read_act(body: Message, sender: Side) -> Act:
    message = dict(body)
    text = message.pop(_TEXT_FIELD, "")
    return a2cn.read_act(message, sender, text if isinstance(text, str) else "")


def parse_body(body: bytes) -> Message:
    try:
        value = json.loads(body, parse_float=_number)
        # This refuses what could never be journalled or sent on: NaN, and half a character.
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    except (ValueError, RecursionError) as error:
        raise PeerError("malformed", "The body is not JSON.") from error
    if not isinstance(value, dict):
        raise PeerError("malformed", "The body is not a JSON object.")
    return value


def _number(text: str) -> int | float:
    """In A2CN, 36000.0 is the integer 36000."""
    number = float(text)
    return int(number) if number.is_integer() else number
