"""Calls as JSON lines, and the replies that a replay looks up in them."""

import re
from collections.abc import Iterable
from pathlib import Path

import msgspec
from msgspec import json
from msgspec.structs import replace

from negotiation.llm.call import Call, Reply, Request
from negotiation.writer import REASONS
from protocol.errors import InputError
from protocol.signing import hash_bytes

MAX_RECORDING_BYTES = 2**30

_DECODER = json.Decoder(Call)
# Stored recordings quote these, which the template no longer says.
_FORMER_REASONS = (
    " That is in line with the market.",
    " That reflects the size of the order.",
    " Our expenses have risen.",
)
_REASON = re.compile("|".join(re.escape(s) for s in (*REASONS.values(), *_FORMER_REASONS) if s))


class Recording:
    def __init__(self, calls: Iterable[Call], name: str) -> None:
        self.name = name
        # A resumed purchase asks again for the turn that was cut short, and plays the later reply.
        self._replies = {_fingerprint(call.request): call.reply for call in calls}
        if not self._replies:
            raise InputError(f"{name} has no model calls to replay.")

    def reply_to(self, request: Request) -> Reply | None:
        return self._replies.get(_fingerprint(request))


def encode(calls: Iterable[Call]) -> bytes:
    return json.Encoder().encode_lines(calls)


def decode(content: bytes, name: str) -> Recording:
    lines = enumerate(content.removeprefix(b"\xef\xbb\xbf").splitlines(), 1)
    calls = (_call(line, f"{name}:{number}") for number, line in lines if line.strip())
    return Recording(calls, name)


def read_recording(path: Path) -> Recording:
    try:
        if path.stat().st_size > MAX_RECORDING_BYTES:
            raise InputError(f"{path} is over the limit of 1 GB. Record fewer runs in one file.")
        return decode(path.read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"Cannot read the recording {path}: {error.strerror}.") from error


def _call(line: bytes, where: str) -> Call:
    try:
        return _DECODER.decode(line)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        problem = f"{where}: this is not a recorded call ({error})."
        raise InputError(f"{problem} Give a file as --record wrote it.") from error


def _fingerprint(request: Request) -> str:
    """A reason's sentence is left out: whether and how it is said does not change the moves."""
    prompt = _REASON.sub("", request.prompt)
    return hash_bytes(json.encode(replace(request, prompt=prompt), order="sorted"))
