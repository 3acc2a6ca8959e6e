"""Calls as JSON lines, and the replies that a replay looks up in them."""

from collections.abc import Callable, Hashable, Iterable, KeysView
from copy import copy
from itertools import zip_longest
from pathlib import Path

import msgspec
from msgspec import json

from negotiation.llm.call import DEFAULT_EFFORT, Call, Reply, Request
from protocol.errors import InputError

MAX_RECORDING_BYTES = 2**30

_DECODER = json.Decoder(Call)
_Prompts = tuple[str, str]


class Recording:
    """Replies by whose turn they answered, so that a reworded prompt still finds its reply.

    `tell` hears of the first prompt that differs from the recorded one, and of no other.
    """

    def __init__(
        self, calls: Iterable[Call], name: str, tell: Callable[[str], None] | None = None
    ) -> None:
        self.name = name
        self._tell = tell
        self._replies: dict[str, dict[Hashable, dict[_Prompts, Reply]]] = {}
        self._reworded: dict[Hashable, dict[_Prompts, int]] = {}
        for call in calls:
            replies = self._replies.setdefault(call.origin, {}).setdefault(
                _key(call.turn, call.request), {}
            )
            # A resumed purchase asks again for the turn that was cut short. The later reply counts.
            replies[call.request.system, call.request.prompt] = call.reply
        if not self._replies:
            raise InputError(f"{name} has no model calls to replay.")

    def __getstate__(self) -> dict[str, object]:
        """A copy in another process tells nobody, or every worker would say the same."""
        return vars(self) | {"_tell": None}

    @property
    def origins(self) -> KeysView[str]:
        return self._replies.keys()

    def part(self, origin: str) -> "Recording":
        """The replies of one run of a sweep, as a recording of their own."""
        part = copy(self)
        part._replies, part._reworded = {"": self._replies.get(origin, {})}, {}
        return part

    def reply_to(self, request: Request, turn: str, origin: str = "") -> Reply | None:
        key, asked = _key(turn, request), (request.system, request.prompt)
        replies = self._replies.get(origin, {}).get(key, {})
        if asked in replies or not replies:
            return replies.get(asked)
        # A turn that was asked in several ways is answered in the order of asking.
        places = self._reworded.setdefault((origin, key), {})
        recorded = list(replies)[min(places.setdefault(asked, len(places)), len(replies) - 1)]
        tell, self._tell = self._tell, None
        if tell is not None:
            tell(
                f"The prompts differ from those in {self.name}, first at "
                f"{_first_difference(recorded, asked)} for {turn}. The recorded replies are used "
                "all the same. To see what the model says to the new prompts, record again."
            )
        return replies[recorded]


def encode(calls: Iterable[Call]) -> bytes:
    return json.Encoder().encode_lines(calls)


def read_calls(path: Path) -> list[Call]:
    try:
        if path.stat().st_size > MAX_RECORDING_BYTES:
            raise InputError(f"{path} is over the limit of 1 GB. Record fewer runs in one file.")
        lines = path.read_bytes().removeprefix(b"\xef\xbb\xbf").splitlines()
    except OSError as error:
        raise InputError(f"Cannot read the recording {path}: {error.strerror}.") from error
    return [_call(line, f"{path}:{number}") for number, line in enumerate(lines, 1) if line.strip()]


def _call(line: bytes, where: str) -> Call:
    try:
        return _DECODER.decode(line)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        problem = f"{where}: this is not a recorded call ({error})."
        raise InputError(f"{problem} Give a file as --record wrote it.") from error


def _key(turn: str, request: Request) -> Hashable:
    """All that tells one call from another, but for its words.

    The seed tells apart runs, a round from its close, and a first try from its repair. Another
    model, or a form with other fields, would make the reply an answer to something else.
    """
    model = (
        request.model,
        request.max_tokens,
        request.effort or DEFAULT_EFFORT,
        request.temperature,
    )
    return turn, request.seed, model, str(request.schema.get("required"))


def _first_difference(recorded: _Prompts, asked: _Prompts) -> str:
    """Where it is, and not what it says, since a prompt holds its party's secrets."""
    part = 0 if recorded[0] != asked[0] else 1
    lines = zip_longest(recorded[part].split("\n"), asked[part].split("\n"))
    number = next(number for number, (old, new) in enumerate(lines, 1) if old != new)
    return f"line {number} of the {('system prompt', 'prompt')[part]}"
