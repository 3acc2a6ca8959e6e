"""A record's one byte form, and the CID that names it, as the AGNTCY directory computes them."""

import hashlib
from base64 import b32encode
from typing import Any

import msgspec
import rfc8785

from directory.errors import InvalidRecord
from directory.limits import MAX_NESTING

Record = dict[str, Any]

CID_PATTERN = "^b[a-z2-7]{58}$"

_CID_HEADER = bytes.fromhex("01011220")  # Version 1, codec 1, SHA-256, 32 bytes.
_MAX_EXACT_NUMBER = 2**53
_GO_ESCAPES = [(mark.encode(), b"\\u%04x" % ord(mark)) for mark in "<>&\u2028\u2029"]


def cid(record: Record) -> str:
    digest = hashlib.sha256(canonical_json(record)).digest()
    return "b" + b32encode(_CID_HEADER + digest).decode().rstrip("=").lower()


def canonical_json(record: Record) -> bytes:
    """Compact JSON with sorted keys, as Go's encoding/json writes it."""
    try:
        data = msgspec.json.encode(_with_go_numbers(record, MAX_NESTING), order="sorted")
    except (TypeError, ValueError) as error:
        raise InvalidRecord(f"The record cannot be written as JSON: {error}") from error
    for mark, escape in _GO_ESCAPES:
        data = data.replace(mark, escape)
    return data


def _with_go_numbers(value: Any, levels_left: int) -> Any:
    if isinstance(value, dict | list):
        if not levels_left:
            raise InvalidRecord(f"The record is nested more than {MAX_NESTING} levels deep.")
        if isinstance(value, list):
            return [_with_go_numbers(part, levels_left - 1) for part in value]
        return {key: _with_go_numbers(part, levels_left - 1) for key, part in value.items()}
    # Upstream holds every number as a double, so larger ones would share a CID.
    if isinstance(value, int | float) and abs(value) > _MAX_EXACT_NUMBER:
        raise InvalidRecord("The record holds a number beyond 2**53. Write it as a string.")
    # Go spells doubles as RFC 8785 does: 1.0 is "1".
    return msgspec.Raw(rfc8785.dumps(value)) if isinstance(value, float) else value
