"""The JSON body of a request or a reply, read as A2CN defines it."""

import json

from protocol.a2cn import Message
from protocol.errors import PeerError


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
