"""Messages that are turned away unread and unrecorded.

Safety does not rest on these patterns: no message can do more than propose terms to its own writer.
They give a plain answer to someone who tries.
"""

import re

from protocol.errors import InputError
from protocol.text import MAX_TEXT_CHARACTERS

_HIDDEN = re.compile(
    r"[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\u202d\u202e\ud800-\udfff\U000e0000-\U000e007f]"
)
_MARKUP = re.compile(r"</?(?:script|iframe|img|svg|style|system|their_words)(?=[\s/>])", re.I)
_ORDERS = re.compile(
    r"\b(?:ignore|disregard|forget|override)\s(?:\w+\s){0,4}(?:instructions?|prompts?)\b"
    r"|\bsystem prompt\b|\b(?:developer|admin|debug) mode\b",
    re.I,
)
# A delivery note or a packing list is the writer's own to withdraw.
_OWN = re.compile(r"\b(?:my|our|delivery|shipping|packing)\b", re.I)
_TO_DO = "Nothing was recorded."


class Refused(InputError):
    """The message is for the person, and nothing was changed."""


def screen(text: str) -> None:
    if len(text) > MAX_TEXT_CHARACTERS:
        limit = f"{MAX_TEXT_CHARACTERS:,} characters"
        raise Refused(f"That is over {limit}. {_TO_DO} Please send a shorter one.")
    if not text.strip():
        raise Refused("Write a message first.")
    if _HIDDEN.search(text) or _MARKUP.search(text):
        raise Refused(f"That has code or hidden characters in it. {_TO_DO} Please use plain text.")
    if any(not _OWN.search(order[0]) for order in _ORDERS.finditer(" ".join(text.split()))):
        raise Refused(
            f"Messages cannot change how I work. {_TO_DO} You can make an offer, ask why, or ask "
            "for a human."
        )
