"""A readable way to write long lists of alternatives."""

import re


def either(alternatives: str) -> str:
    """Patterns, set apart by semicolons or new lines, as one group."""
    parts = (part.strip() for part in re.split(r"[;\n]", alternatives))
    return f"(?:{'|'.join(filter(None, parts))})"


def phrases(alternatives: str) -> re.Pattern[str]:
    """Matches any of them, as whole words."""
    return re.compile(rf"(?<![a-z]){either(alternatives)}(?![a-z])")


def within(words: int) -> str:
    """A gap of up to so many words, inside one clause."""
    return rf"(?: [\w'-]{{1,30}}){{0,{words}}} "
