"""Which words are English, by SymSpell's dictionary and the lists in vocabulary.toml."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.resources import files

# A misspelling is looked for only among the commonest words.
_COMMON_WORDS = 25_000
_LONG_WORD = 7
_LONGEST_FIRST_WORD = 14
_ENDING = re.compile(r"(?:i[sz](?:e[ds]?|ing|ation)|able|ing|ed|ers?|ly|ness|less|ish)$")
_DRAWN_OUT = re.compile(r"(.)\1{2,4}")


def word_lines(name: str) -> list[list[str]]:
    """One of the lists in vocabulary.toml, line by line."""
    lists = tomllib.loads(files("negotiation.text").joinpath("vocabulary.toml").read_text("utf-8"))
    return [line.split() for line in lists[name].splitlines()]


@cache
def word_list(name: str) -> frozenset[str]:
    return frozenset(word for line in word_lines(name) for word in line)


@cache
def _ranks() -> dict[str, int]:
    dictionary = files("symspellpy").joinpath("frequency_dictionary_en_82_765.txt")
    words = dictionary.read_text("utf-8-sig").split()[::2]
    return {word: rank for rank, word in enumerate(words)} | dict.fromkeys(word_list("informal"), 0)


@cache
def _common_words(initial: str) -> list[str]:
    return [word for word, rank in _ranks().items() if rank < _COMMON_WORDS and word[0] == initial]


def is_english(word: str) -> bool:
    return word in _ranks()


def is_common(word: str) -> bool:
    return _ranks().get(word, _COMMON_WORDS) < _COMMON_WORDS


def nearest(word: str, words: Iterable[str], slips: int) -> str | None:
    """The first of the words that is fewest slips of the keyboard away, if any is within these."""
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import extractOne

    found = extractOne(word, words, scorer=OSA.distance, score_cutoff=slips)
    return found[0] if found else None


@lru_cache(maxsize=4096)
def corrected(word: str) -> tuple[str, ...]:
    """The English word, or the two, that a misspelt one stands for. Empty if there is none."""
    word = _DRAWN_OUT.sub(r"\1\1", word)
    # A slip in a word such as "budget" must not be mended into a harmless one.
    limits = sorted(word_list("limits")) if len(word) > 4 else ()
    slips = 1 + (len(word) >= _LONG_WORD)
    if near := nearest(word, limits, 1) or nearest(word, _common_words(word[0]), slips):
        return (near,)
    # The dictionary lacks many words that are made with an ending, such as "palletised".
    if is_english(stem := _ENDING.sub("", word)) and len(stem) > 3:
        return (stem,)
    for cut in range(1, min(len(word) - 2, _LONGEST_FIRST_WORD)):
        if is_common(word[:cut]) and is_english(word[cut:]):
            return word[:cut], word[cut:]
    return ()
