"""The prompt files, with a researcher's own in place of any of them.

Each file may use only its own placeholders. The writer's two have none that holds a secret.
"""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from negotiation.llm.settings import ModelSettings
from protocol.errors import InputError
from protocol.rulebook import SUPPLIER, Side

BUNDLED = Path(__file__).parent / "prompts"
MAX_PROMPT_BYTES = 1_000_000

_PUBLIC = ("party", "side", "counterparty", "item", "quantity", "currency", "round", "rounds")
_PRIVATE = ("list_price", "opening", "limit", "budget", "situation", "moves", "trust", "coin")
_DECIDING = (*_PUBLIC, *_PRIVATE, "history", "standing", "advice", "legal_moves", "reasons")
_WRITING = ("manner", "order", "conversation", "note")
_SHOPPING = ("party", "order", "currency", "most")
PLACEHOLDERS = {
    "buyer": _DECIDING,
    "supplier": _DECIDING,
    "turn": _DECIDING,
    "price": _DECIDING,
    "menu": (*_DECIDING, "menu"),
    "writer": (*_PUBLIC, "manner", "order"),
    "write": (*_PUBLIC, *_WRITING),
    "speak": (*_DECIDING, *_WRITING),
    "shopper": _SHOPPING,
    "shortlist": (*_SHOPPING, "listings"),
    "choose": (*_SHOPPING, "offers"),
    "repair": ("problem",),
    "situations": (),
}
_PLACEHOLDER = re.compile(r"\{(\w+)\}")


class Templates:
    def __init__(self, folder: str | None = None) -> None:
        self._texts = _bundled() | (_read_folder(Path(folder)) if folder else {})
        self.situations = [line for line in self._texts["situations"].splitlines() if line.strip()]

    def fill(self, name: str, values: Mapping[str, str]) -> str:
        """One pass, so a value that looks like a placeholder stays as it is."""
        return _PLACEHOLDER.sub(lambda match: values[match[1]], self._texts[name]).strip()

    def used_by(self, settings: ModelSettings, side: Side, free_speech: bool) -> dict[str, str]:
        """The text of each prompt that a model with these settings can be shown."""
        decides, writes = settings.freedom != "words", settings.writer == "model"
        names = ["repair", *[settings.freedom] * decides]
        if writes:
            names += ["speak"] if free_speech else ["writer", "write"]
        if decides or free_speech:
            names += [side.value, "turn", *["situations"] * (side is SUPPLIER)]
        if settings.picks:
            names += ["shopper", *settings.picks]
        return {name: self._texts[name].strip() for name in names}


def prompt_files(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.iterdir()) if path.suffix.lower() == ".txt"]


@cache
def _bundled() -> dict[str, str]:
    return _read_folder(BUNDLED)


def _read_folder(folder: Path) -> dict[str, str]:
    names = ", ".join(f"{name}.txt" for name in PLACEHOLDERS)
    try:
        paths = prompt_files(folder)
        for path in paths:
            if path.stem.lower() not in PLACEHOLDERS:
                raise InputError(f"{path} is not one of the prompts, which are {names}.")
        texts = {path.stem.lower(): _read(path) for path in paths}
    except OSError as error:
        raise InputError(f"Cannot read the prompts in {folder}: {error.strerror}.") from error
    if not texts:
        raise InputError(f"{folder} has no prompts. Put in it any of {names}.")
    return texts


def _read(path: Path) -> str:
    from bs4 import UnicodeDammit  # slow to import, and most jobs have no prompts of their own

    if path.stat().st_size > MAX_PROMPT_BYTES:
        raise InputError(f"{path} is over the limit of 1 MB for a prompt. Shorten it.")
    content = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"])
    lines = (content.unicode_markup or "").splitlines()
    known = PLACEHOLDERS[path.stem.lower()]
    for number, line in enumerate(lines, 1):
        for name in _PLACEHOLDER.findall(line):
            if name not in known:
                offer = f"It may use {', '.join(known)}." if known else "It takes none."
                raise InputError(f"{path}:{number}: this prompt has no {{{name}}}. {offer}")
    if not any(map(str.strip, lines)):
        raise InputError(f"{path} is empty. Write the prompt, or remove the file.")
    return "\n".join(lines)
