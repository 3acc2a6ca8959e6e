"""The item names most like one that was mistyped, reordered or cut short."""

import heapq
import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import cache
from itertools import pairwise

MAX_NEAREST = 5

# Digits and letters part, so that "200 mg" and "200mg" are the same two words.
_WORD = re.compile(r"\d+|[^\W\d_]+")
_MAX_WORDS = 24
_MAX_WORD_CHARACTERS = 32
_CANDIDATES = 50
_MIN_WORD_LIKENESS = 0.7
_MIN_COVERAGE = 0.4


def nearest(wanted: str, names: Iterable[str]) -> list[str]:
    """The few `names` most like `wanted`, best first. All are in `name_key` form."""
    words = _words(wanted)
    if not words:
        return []
    likeness = cache(_likeness)

    def coverage(these: list[str], those: list[str]) -> float:
        found = sum(len(a) * max((likeness(a, b) for b in those), default=0) for a in these)
        return found / max(1, sum(map(len, these)))

    ranked = []
    for name in _candidates(words, names):
        other = _words(name)
        asked, offered = coverage(words, other), coverage(other, words)
        if max(asked, offered) >= _MIN_COVERAGE:
            # Having what was asked for counts most, and then having little else. Shared neighbours
            # settle a tie, as between "m8 x 20mm" and "m20 x 8mm".
            neighbours = set(pairwise(words)) & set(pairwise(other))
            ranked.append((-(4 * asked + offered), -len(neighbours), name))
    return [name for *_, name in sorted(ranked)[:MAX_NEAREST]]


def _words(name: str) -> list[str]:
    return [word[:_MAX_WORD_CHARACTERS] for word in _WORD.findall(name)[:_MAX_WORDS]]


def _candidates(words: list[str], names: Iterable[str]) -> list[str]:
    """Comparing words is slow, so only the names that share most fragments go on to it."""
    fragments = {
        word[start : start + size]
        for word in words
        for size in (2, 4)
        for start in range(max(1, len(word) - size + 1))
    }
    return heapq.nsmallest(
        _CANDIDATES, names, key=lambda name: (-sum(map(name.__contains__, fragments)), len(name))
    )


def _likeness(word: str, other: str) -> float:
    if word == other:
        return 1
    if word.isdigit() or other.isdigit():
        return 0  # 200 mg is not a misspelling of 20 mg.
    if len(word) > 2 and other.startswith(word):
        return 0.9
    ratio = SequenceMatcher(None, word, other).ratio()
    return ratio if ratio >= _MIN_WORD_LIKENESS else 0
