"""Other people's words, made safe to store, to show and to put in a prompt."""

import re
import unicodedata
from collections.abc import Iterator

MAX_TEXT_CHARACTERS = 2000

# Tibetan and pointed Hebrew stack up to four marks on one letter.
_MAX_STACKED_MARKS = 4

# The three shapes of ECMA-48: control strings (titles, links), control sequences (colour, cursor)
# and short escapes. A string's body stops at the next opener, which keeps the search linear.
_ESCAPE_SEQUENCE = re.compile(
    r"(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])[^\x07\x1b\x90\x98\x9c-\x9f]*+(?:\x07|\x9c|\x1b\\)"
    r"|(?:\x1b\[|\x9b)[0-?]*+[ -/]*+[@-~]"
    r"|\x1b[ -/]*+[0-~]"
)

# Unicode classes these as letters, marks or symbols, yet they draw nothing: fillers, the grapheme
# joiner, the blank Braille cell and variation selectors.
_BLANK_GLYPHS = re.compile(
    r"[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0"
    r"\U0001d159\U000e0100-\U000e01ef]"
)

_JOINERS = "\u200c\u200d"


def clean(text: str, limit: int = MAX_TEXT_CHARACTERS) -> str:
    """One line of at most `limit` characters, all of which a reader can see.

    Markup is left as it is: a page or a terminal still has to escape the result.
    """
    if text.isascii() and text.isprintable() and "  " not in text:
        return text.lstrip()[:limit].rstrip()
    kept: list[str] = []
    for piece in _visible_pieces(_BLANK_GLYPHS.sub("", _ESCAPE_SEQUENCE.sub("", text))):
        kept.append(piece)
        if len(kept) >= limit:
            break
    return "".join(kept)[:limit].rstrip(" " + _JOINERS)


def _visible_pieces(text: str) -> Iterator[str]:
    """Each visible character, led by the space or joiner that belongs before it."""
    previous = separator = ""
    stacked_marks = 0
    for character in text:
        if character.isspace():
            separator = " " if previous else ""
        elif character in _JOINERS:
            separator = separator or character
        elif character.isprintable():
            is_mark = unicodedata.category(character) in ("Mn", "Me")
            stacked_marks = stacked_marks + 1 if is_mark else 0
            if stacked_marks > _MAX_STACKED_MARKS:
                continue
            joins = _spells_with_joiners(previous) and _spells_with_joiners(character)
            yield separator + character if separator == " " or joins else character
            previous, separator = character, ""


def _spells_with_joiners(character: str) -> bool:
    """From Arabic to Sinhala a joiner is part of a word's spelling; elsewhere it only hides."""
    return "\u0600" <= character <= "\u0dff"
