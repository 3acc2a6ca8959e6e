"""Read a request's or a reply's JSON body, within the size limit."""

import json
from collections.abc import AsyncIterator

from protocol.a2cn import Message
from protocol.errors import PeerError
from protocol.transports.messages import MAX_MESSAGE_BYTES


async def read_body(chunks: AsyncIterator[bytes]) -> Message:
    body = bytearray()
    async for chunk in chunks:
        body += chunk
        if len(body) > MAX_MESSAGE_BYTES:
            raise PeerError("oversized", f"The body is over {MAX_MESSAGE_BYTES:,} bytes.")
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
