"""Whether a draft may be sent: an allow-list of characters, figures, names and words.

The sanitizer knows no secret, and it refuses a draft whole. One that blanked only the true limit
would answer "is it 93, 94 or 95?" by what it blanked.
"""

import re
from decimal import Decimal
from functools import cache, lru_cache

import msgspec

from negotiation.text.facts import Facts
from negotiation.text.phrases import phrase_objection
from negotiation.text.promises import contradicts, without_own_terms
from negotiation.text.vocabulary import load_vocabulary
from protocol.currencies import COMMON, SYMBOLS, codes_by_mark, currency_of, with_plurals
from protocol.money import minor_per_unit
from protocol.text import MAX_TEXT_CHARACTERS, clean

# Stands in for a name while the rest is read. No draft that holds one of its own gets that far.
_NAME = "\0"
_PLAIN_MARKS = str.maketrans("\u2018\u2019\u201c\u201d\u2013\n", "''\"\"\u2014 ")

_FOREIGN_CHARACTER = re.compile(rf"[^A-Za-z0-9 .,;:!?'\"()/&{SYMBOLS}\u2014\u2026{_NAME}-]")
_OPERATOR = re.compile(r"[%+*=^\u00d7\u00f7]")
_ODD_CAPITAL = re.compile(r"[a-z][A-Z]|[A-Z]{2}[a-z]")
# What prose puts between words. Anything else, such as "!!!!" or ". . .", could be a tally.
_PUNCTUATION = re.compile(
    r"""["')]?(?:\.\.\.|\.?[,;:]|[.!?\u2026])?["')]?(?: {1,2}(?:(?:--?|[\u2014&]) )?["'(]?)?"""
    r"|--?|[\u2014/]"
)
_CLITICS = {"'s": "is", "'d": "would", "'m": "am", "'ll": "will", "'re": "are", "'ve": "have"}
_NEGATED_STEMS = {"can": "can", "won": "will", "shan": "shall"}


class _Notation:
    """How the figures of a deal in one currency are written."""

    def __init__(self, currency: str) -> None:
        own = currency_of(currency)
        self.currency = currency
        self.codes = codes_by_mark(COMMON | {currency: own}, lambda one: with_plurals(*one.names))
        mark = "|".join(map(re.escape, sorted(self.codes, key=len, reverse=True)))
        self.token = re.compile(
            rf"(?:(?P<before>{mark}) ?)?(?P<digits>[0-9]+(?:[.,][0-9]+)*)"
            rf"(?: ?(?P<after>{mark})(?![a-z]| ?[0-9]))?"
            rf"|(?P<word>[a-z]+|{_NAME})(?P<clitic>'(?:s|t|d|m|ll|re|ve)(?![a-z]))?"
        )
        # Beyond the usual places a number may not end in zero: a run of zeros could be a tally.
        usual = max(own.places, 2)
        self.number = re.compile(
            r"(?:0|[1-9][0-9]{0,17}|[1-9][0-9]{0,2}(?:,[0-9]{3}){1,5})"
            rf"(?:\.\d{{1,{usual}}}|\.\d{{2,{usual + 3}}}[1-9])?"
        )


_notation = cache(_Notation)


class _Figure(msgspec.Struct, frozen=True):
    amount_minor: Decimal
    # None when it is written as money, with a currency or with decimals.
    count: int | None
    is_in_currency: bool

    def is_among(self, facts: Facts) -> bool:
        if self.amount_minor in facts.amounts_minor and self.is_in_currency:
            return True
        return self.count in facts.counts


class _Reading(msgspec.Struct, frozen=True):
    """All that can be said of a draft without the facts."""

    objection: str | None
    figures: tuple[_Figure, ...] = ()


class Objection(msgspec.Struct, frozen=True):
    """One reason not to send a draft: a fixed word, and the offending words as they were typed."""

    kind: str
    words: str


def objections(draft: str, facts: Facts) -> list[Objection]:
    """Every objection to a draft. They quote it, so only its author may be shown them."""
    if (kind := objection(draft, facts)) is None:
        return []
    found = [Objection(why, word) for word in draft.split() if (why := objection(word, facts))]
    return found or [Objection(kind, draft)]


def objection(draft: str, facts: Facts) -> str | None:
    """None when the draft may be sent exactly as it is, or else a fixed word for why not.

    The words are "too_long", "characters", "figure", "arithmetic", "limit_talk", "promise",
    "unknown_word" and "repetition". None of them quotes the draft.
    """
    if len(draft) > MAX_TEXT_CHARACTERS:
        return "too_long"
    if _NAME in draft:
        return "characters"
    draft = _without_names(draft, facts)
    if facts.terms is not None:
        draft = without_own_terms(draft, facts.terms, _NAME)
        if contradicts(draft, facts.terms):
            return "promise"
    reading = _read(draft, facts.currency)
    for figure in reading.figures:
        if not figure.is_among(facts):
            return "figure"
    return reading.objection


def _without_names(draft: str, facts: Facts) -> str:
    lowered = draft.lower()
    mentioned = [name for name in facts.names if name.lower() in lowered]
    # Longest first, since one name may contain another.
    for name in sorted(mentioned, key=len, reverse=True):
        if pattern := _name_pattern(name, facts.currency):
            draft = pattern.sub(_NAME, draft)
    return draft


@lru_cache(maxsize=1024)
def _name_pattern(name: str, currency: str) -> re.Pattern[str] | None:
    """None for a name that must be read as ordinary text, lest it hide what it spells.

    A party called "94", "Budget" or "go" would otherwise unlock that figure or that word.
    """
    reading = _read(name, currency)
    has_figure_and_word = bool(reading.figures) and any(map(str.isalpha, name))
    if reading.objection is None and not has_figure_and_word:
        return None
    if name.lower() in load_vocabulary().barred:
        return None
    if name != clean(name) or not any(map(str.isalnum, name)):
        return None
    cases = (name, name.lower(), name.upper(), name.title(), name.capitalize())
    spellings = "|".join(map(re.escape, cases))
    return re.compile(rf"(?<!\w)(?<![0-9][.,])(?:{spellings})(?:e?s)?(?!\w|[.,][0-9])")


@lru_cache(maxsize=4096)
def _read(draft: str, currency: str) -> _Reading:
    text = draft.translate(_PLAIN_MARKS)
    if _FOREIGN_CHARACTER.search(text):
        return _Reading("arithmetic" if _OPERATOR.search(text) else "characters")
    text, notation = text.lower(), _notation(currency)
    outline: list[str] = []
    figures: list[_Figure] = []
    previous: re.Match[str] | None = None
    for token in notation.token.finditer(text):
        gap = text[previous.end() if previous else 0 : token.start()]
        if why := _gap_objection(previous, gap, token):
            return _Reading(why)
        if any(mark in gap for mark in ".!?;"):
            outline.append(".")
        if token["word"]:
            outline.extend(_spelled_out(token["word"], token["clitic"]))
        elif notation.number.fullmatch(token["digits"]):
            outline.append("#")
            figures.append(_figure(token, notation))
        else:
            return _Reading("figure")
        previous = token
    if not _PUNCTUATION.fullmatch(text, previous.end() if previous else 0):
        return _Reading("characters")
    why = _wording_objection(" ".join(outline))
    return _Reading(why or ("characters" if _ODD_CAPITAL.search(draft) else None), tuple(figures))


def _gap_objection(previous: re.Match[str] | None, gap: str, token: re.Match[str]) -> str | None:
    """Punctuation must not join allowed pieces into a new figure, or count something out."""
    if token["digits"]:
        if previous and previous["digits"] and not _stand_apart(previous, gap, token):
            return "figure"
        if gap.endswith(("-", "/", ".", ",")):
            return "figure"
    if previous is None:
        return None if gap in ("", " ", '"', "'", "(") else "characters"
    if not gap and (token["digits"] or previous["digits"]):
        return "figure"
    return None if gap and _PUNCTUATION.fullmatch(gap) else "characters"


def _stand_apart(left: re.Match[str], gap: str, right: re.Match[str]) -> bool:
    """Whether neighbouring figures read as two, like "$70, 14 days" and unlike "9, 4"."""
    has_currency = any(left.group("before", "after") + right.group("before", "after"))
    return has_currency and gap.startswith((", ", ". ", "; ", ": ", " (", "), ", "). "))


def _figure(token: re.Match[str], notation: _Notation) -> _Figure:
    digits = token["digits"].replace(",", "")
    marks = [mark for mark in token.group("before", "after") if mark]
    return _Figure(
        amount_minor=Decimal(digits) * minor_per_unit(notation.currency),
        count=None if marks or "." in digits else int(digits),
        is_in_currency=all(notation.currency in notation.codes[mark] for mark in marks),
    )


def _spelled_out(word: str, clitic: str | None) -> tuple[str, ...]:
    """Contractions are opened up, so that a phrase needs only one pattern."""
    if word == _NAME:
        word = "@"
    if clitic == "'t":
        return _NEGATED_STEMS.get(word, word.removesuffix("n")), "not"
    if clitic:
        return word, _CLITICS[clitic]
    return ("can", "not") if word == "cannot" else (word,)


def _wording_objection(outline: str) -> str | None:
    vocabulary = load_vocabulary()
    words = vocabulary.idioms.sub("", outline).split()
    strangers = [word for word in words if word.isalpha() and word not in vocabulary.allowed]
    for word in strangers:
        if word in vocabulary.barred:
            return vocabulary.barred[word]
    return phrase_objection(outline) or ("unknown_word" if strangers else None)
