"""`Shanghai - Rotterdam` is `Shanghai to Rotterdam`, and `40' hc` is `40HC`."""

import re
from collections.abc import Iterable

from protocol.names import name_key


def spelled(typed: str, names: Iterable[str]) -> str | None:
    """The name that was meant, whatever the case, spaces and punctuation."""
    known = list(names)
    if typed in known:
        return typed
    return next((name for name in known if letters(name) == letters(typed)), None)


def letters(name: str) -> str:
    """What counts of a name. A mark between two digits does, since 1.5% is not 15%."""
    words = re.sub(r"\bto\b|[\W_]", " ", name_key(name))
    return re.sub(r"(?<=\d) +(?=\d)", ".", words).replace(" ", "")
