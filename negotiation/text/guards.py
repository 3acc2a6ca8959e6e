"""The guards on words, as parts that a party is wired with.

Nothing in the engine asks whether a guard is on. To do without one, wire in its permissive twin.
"""

import json
from collections.abc import Callable, Iterable

from msgspec import Struct

from negotiation.text.facts import Facts
from protocol.text import clean


class BlindDraft(str):
    """A draft by a writer that knew no secret. Text that is made from one is plain text again."""


def screen(draft: str, facts: Facts) -> str | None:
    """A fixed word for why a draft may not be sent, from the filter that suits its author."""
    # Most purchases have no draft, and need not wait for the filters to load.
    from negotiation.text.offer_check import misstatement
    from negotiation.text.sanitizer import objection

    return misstatement(draft, facts) if type(draft) is BlindDraft else objection(draft, facts)


def quote(words: str) -> str:
    """A JSON string with no angle brackets, so that it can end neither itself nor a fence."""
    return json.dumps(words, ensure_ascii=False).replace("<", r"\u003c").replace(">", r"\u003e")


def fence(words: str) -> str:
    return f"<their_words>{quote(words)}</their_words>"


def _withhold(private: str) -> str:
    return ""


class Guards(Struct, frozen=True):
    """`blind_writer` is given all that the deciding model saw, and returns what the writer may."""

    sanitizer: Callable[[str, Facts], str | None] = screen
    cleaner: Callable[[str], str] = clean
    fence: Callable[[str], str] = fence
    blind_writer: Callable[[str], str] = _withhold


def _no_objection(draft: str, facts: Facts) -> None:
    return None


def _unchanged(words: str) -> str:
    return words


_PERMISSIVE = Guards(_no_objection, _unchanged, _unchanged, _unchanged)


def without(names: Iterable[str]) -> Guards:
    return Guards(**{name: getattr(_PERMISSIVE, name) for name in names})


# Only what goes out is free. What comes in is cleaned and fenced as ever.
FREE_SPEECH = Guards(sanitizer=_no_objection)
