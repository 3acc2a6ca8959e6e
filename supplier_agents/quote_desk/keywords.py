"""Whether a description of goods names one of a clause's keywords.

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
_HYPHEN = r"[\u2010\u2011-]"
_END = r"[ .!)\]]*"
# Each denial is what comes before the keyword, and all that comes after it. They are narrow on
# purpose: a clause left in by mistake does less harm than one left out.
_AFFIXES = (
    (rf"\bnon(?: | ?{_HYPHEN} ?)", ".*"),
    ("", rf"{_HYPHEN}free\b(?!\W*(?:of|from|on|in|alongside|carrier)\b).*"),
)
_PHRASES = (
    (r"\b(?:no|not|without|excluding) ", _END),
    (r"(?:^|[,;:.(\[] ?| [\u2013\u2014-] )", rf" (?:not included|excluded){_END}"),
)
# Before a denial, these leave room for some of the goods to be otherwise.
_HEDGE = re.compile(
    r"\?|\b(?:some|most|mostly|mainly|largely|part|partly|partially|half|few|mixed|usually"
    r"|almost|may|maybe|possibly|probably|optional|optionally|if|whether|unless|except"
    r"|no|not|never)\b"
)
_ALTERNATIVE = re.compile(r"[/&+]|\b(?:with|or|and|but|including)\b")
_SHORTEST_STEM = 6


def is_keyword(typed: str) -> bool:
    return any(character.isalnum() for character in typed)


def names(text: str, keyword: str) -> bool:
    return not all(map(_is_denied, _mentions(text, keyword)))


def denies(text: str, keyword: str) -> bool:
    """Whether the keyword is there, and denied each time."""
    return bool(_mentions(text, keyword)) and not names(text, keyword)


def hides(text: str, keyword: str) -> bool:
    """Whether the keyword is there, but only inside a longer word."""
    return bool(_mentions(text, keyword, edge="")) and not _mentions(text, keyword)


def _mentions(text: str, keyword: str, edge: str = _EDGE) -> list[re.Match[str]]:
    pattern = r"[\W_]*".join(map(_forms, _WORD.findall(_plain(keyword))))
    return list(re.finditer(edge + pattern + edge, _plain(text))) if is_keyword(keyword) else []


def _is_denied(mention: re.Match[str]) -> bool:
    before, after = mention.string[: mention.start()], mention.string[mention.end() :]
    for denial in (*_AFFIXES, *_PHRASES):
        opening, closing = denial
        if (opened := re.search(f"{opening}$", before)) and re.fullmatch(closing, after):
            rest = before[: opened.start()]
            if denial in _AFFIXES:
                return not _HEDGE.search(rest)
            return not (_HEDGE.search(rest) or _ALTERNATIVE.search(rest))
    return False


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
