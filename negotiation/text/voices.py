"""How a party sounds, and what it is glad to have known. The lines are in voices.toml."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any, Literal

from msgspec import Struct

from protocol.seeds import derive_seed

VoiceName = Literal["plain", "formal", "warm", "blunt", "terse"]
# It has one sentence for each move and adds nothing, so it can stand for a person's own move.
TERSE: VoiceName = "terse"
_SUPPLIERS_VOICES: tuple[VoiceName, ...] = ("formal", "warm", "blunt")


class Persona(Struct, frozen=True):
    """All of it is public. A party's `situation` is not, and has no place here."""

    voice: VoiceName = "plain"
    talking_points: tuple[str, ...] = ()


class Voice(Struct, frozen=True):
    """`manner` describes it to a model. `lines` are its wordings, by what they say."""

    manner: str
    lines: dict[str, list[str]]


def voice_for(supplier: str) -> VoiceName:
    """For a supplier that was given none. It keeps the same one wherever it trades."""
    return _SUPPLIERS_VOICES[derive_seed(0, "voice", supplier) % len(_SUPPLIERS_VOICES)]


@cache
def load_voice(name: VoiceName) -> Voice:
    lines = _voices()["plain"] | _voices().get(name, {})
    return Voice(lines.pop("manner"), lines)


@cache
def _voices() -> dict[str, dict[str, Any]]:
    return tomllib.loads(files("negotiation.text").joinpath("voices.toml").read_text("utf-8"))
