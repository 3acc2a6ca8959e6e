"""When two spellings are one name: `Net30` is `net 30`, and `m8 hex-nut` is `M8 hex nut`."""

import re
from collections.abc import Iterable
from functools import lru_cache

from protocol.names import name_key

# The marks that change a size or a grade: 1/2, 1.2, .5, -5, 10", 5% and A+.
_IDLE_MARKS = re.compile(r"((?<=\d)/(?=\d)|(?<!\w)[.-](?=\d)|[+\"%])|[\W_]")


def spelled(typed: str, names: Iterable[str]) -> str | None:
    """The name that was meant, whatever the case, spaces and punctuation."""
    known = list(names)
    if typed in known:
        return typed
    return next((name for name in known if letters(name) == letters(typed)), None)


@lru_cache(maxsize=4096)
def letters(name: str) -> str:
    """What counts of a name. A mark between two digits does, since 1.5% is not 15%."""
    return _joined(re.sub(r"\bto\b|[\W_]", " ", name_key(name)))


def item_key(name: str) -> str:
    """What counts of an item's name, where a wrong match would quote other goods."""
    plain = re.sub(r"(?<=\d)[.,](?=\d)", "\0", name_key(name).replace("\u2044", "/"))
    parts = (_IDLE_MARKS.sub(lambda mark: mark[1] or " ", part) for part in plain.split("\0"))
    return ",".join(map(_joined, parts))


def _joined(words: str) -> str:
    return re.sub(r"(?<=\d) +(?=\d)", ".", words).replace(" ", "")
