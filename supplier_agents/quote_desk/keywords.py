"""Whether a cargo's description names one of a clause's keywords.

A keyword is whole words, singular or plural: `battery` is in "lithium-ion batteries", and in
neither "Battered fish" nor "toys without batteries". `*` stands for the rest of a word.
"""

import re

from protocol.names import name_key
from protocol.text import clean

# Thai, Lao, Burmese, Khmer, Chinese, Japanese and Korean do not mark a word's end with a space.
_UNSPACED = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\u9fff\uac00-\ud7af"
_LETTER = rf"[^\W\d_{_UNSPACED}]"
_EDGE = rf"(?:(?<!{_LETTER})|(?!{_LETTER}))(?:(?<!\d)|(?!\d))"
_WORD = re.compile(r"\d+|(?:[^\W\d_]|\*)+")
# Narrow on purpose: a clause left in by mistake does less harm than one left out.
_DENIED_BEFORE = re.compile(r"\b(?:(?:non|no|not|without|excluding)[ \u2010\u2011-]|non - )$")
_DENIED_AFTER = re.compile(r"[ \u2010\u2011-]free\b(?! of| from)| (?:not included|excluded)\b")
_SHORTEST_STEM = 6


def is_keyword(typed: str) -> bool:
    return any(character.isalnum() for character in typed)


def names(cargo: str, keyword: str) -> bool:
    text, words = _plain(cargo), _WORD.findall(_plain(keyword))
    pattern = _EDGE + r"[\W_]*".join(map(_forms, words)) + _EDGE
    return is_keyword(keyword) and any(
        not _DENIED_BEFORE.search(text[: found.start()])
        and not _DENIED_AFTER.match(text, found.end())
        for found in re.finditer(pattern, text)
    )


def comes_close(cargo: str, keyword: str) -> bool:
    """Whether the keyword's letters are there, though only denied or inside a longer word."""
    return _plain(keyword).strip("*") in _plain(cargo) and not names(cargo, keyword)


def _plain(text: str) -> str:
    return name_key(clean(text))


def _forms(word: str) -> str:
    """A pattern for the word, in the singular and the plural."""
    if "*" in word:
        *parts, last = re.split(r"\*+", word)
        pattern = f"{_LETTER}*".join([*map(re.escape, parts), _forms(last)])
        # `*chemical` means any kind of chemical, which "nonchemical" is not.
        return pattern if parts[0] else f"(?!non){pattern}"
    if not word.isalpha():
        return re.escape(word)
    forms = {form for one in _singulars(word) for form in (one, *_plurals(one))}
    # `batter` may be the stem of both `battery` and `batteries`, but `oil` does not mean `oily`.
    if len(word) >= _SHORTEST_STEM:
        forms |= {f"{word}y", f"{word}ies"}
    return f"(?:{'|'.join(map(re.escape, sorted(forms)))})"


def _singulars(word: str) -> set[str]:
    endings = [("ies", "y"), ("ves", "f"), ("ves", "fe"), (r"(?<=[sxzho])es", ""), (r"(?<!s)s", "")]
    found = {re.sub(f"{ending}$", singular, word) for ending, singular in endings}
    return {word, *(one for one in found if len(one) > 2)}


def _plurals(word: str) -> set[str]:
    endings = [("y", "ies"), ("fe?", "ves"), ("(?<=[sxzho])", "es")]
    return {f"{word}s", *(re.sub(f"{ending}$", plural, word) for ending, plural in endings)}
