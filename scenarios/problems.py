"""Wording what is wrong with a file, so that one attempt shows the user all there is to fix."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from protocol.errors import InputError

_PROBLEMS_SHOWN = 10
_CHOICES_SHOWN = 40
_CHARACTERS_SHOWN = 80


def refuse(problems: Sequence[str]) -> None:
    """Raise one error for all the problems, if there are any."""
    distinct = list(dict.fromkeys(problems))
    if len(distinct) > _PROBLEMS_SHOWN:
        distinct[_PROBLEMS_SHOWN:] = [f"... and {len(distinct) - _PROBLEMS_SHOWN:,} more."]
    if distinct:
        raise InputError("\n".join(distinct))


def quoted(text: str) -> str:
    """The user's text, short and with control characters spelled out."""
    return repr(text if len(text) <= _CHARACTERS_SHOWN else text[:_CHARACTERS_SHOWN] + "...")


def printable(text: str) -> str:
    """A path or key with control characters spelled out, and no quotes added."""
    return text if text.isprintable() else repr(text)[1:-1]


def nearest(word: str, choices: Iterable[str]) -> str | None:
    by_case = {choice.casefold(): choice for choice in choices}
    matches = get_close_matches(word[:_CHARACTERS_SHOWN].casefold(), by_case, n=1)
    return by_case[matches[0]] if matches else None


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence offering the nearest choice, or else the choices themselves."""
    known = list(choices)
    if match := nearest(word, known):
        return f"Did you mean {quoted(match)}?"
    more = ", ..." if len(known) > _CHOICES_SHOWN else ""
    return f"Choose from {', '.join(map(quoted, known[:_CHOICES_SHOWN]))}{more}."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
