"""Whether a draft by an author that knows a limit may be sent.

The sanitizer knows no secret, and it refuses a draft whole. One that blanked only the true limit
would answer "is it 93, 94 or 95?" by what it blanked.
"""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cache, lru_cache
from itertools import pairwise

from msgspec import Struct

from negotiation.text.facts import Facts
from negotiation.text.number_words import spelled_figures, stands_as_price
from negotiation.text.outline import MASK, Outline, Token, currency_marks, masked, outline_of
from negotiation.text.phrases import phrase_objections
from negotiation.text.promises import promises, without_own_terms
from negotiation.text.vocabulary import corrected, is_english, word_list
from protocol.currencies import SYMBOLS, currency_of
from protocol.money import minor_per_unit
from protocol.text import MAX_TEXT_CHARACTERS, clean

# From the most telling to the least.
_KINDS = (
    *("too_long", "characters", "promise", "figure", "arithmetic", "limit_talk"),
    *("unknown_word", "repetition"),
)

_EMOJI = "\u263a\U0001f44b-\U0001f44f\U0001f600-\U0001f64f\U0001f91d"
_ODD_CHARACTERS = re.compile(
    rf"[^ -~\n\r\t{MASK}{SYMBOLS}{_EMOJI}\xc0-\xd6\xd8-\xf6\xf8-\u017e"
    r"\u2013\u2014\u2018\u2019\u201c\u201d\u2026]+"
    # Any longer run of marks or of spaces could be a tally.
    rf"|(?:[^\w\s{MASK}]\s{{0,2}}){{6,}}|[!?*|/]{{5}}|(?<=\S)\s{{7,}}(?=\S)|_{{2,}}|[{_EMOJI}]{{4}}"
    # Letters that look like digits, and a code in capitals.
    r"|\b[lI]OO+\b|\b(?:[a-z]+[A-Z]+[a-z]+[A-Z]|[A-Z]+[a-z]+[A-Z]+[a-z]*[A-Z]|[A-Z]{2}[a-z]{1,2}[A-Z=])\w*=*"
)
_OPERATOR = re.compile(r"\w=|= ?[$\w]{2}|\d ?[+*^~<>]|[+*^~<>] ?\$?\d|[\xd7\xf7]")
_EMOTICON = re.compile(r"(?<=[:;])-?[DPp]\b|\b[xX]D\b")
_NAMING = r"the|an?|your|my|our|this|that|these|those|his|her|their|new|used"

_Finding = tuple[str, int, int]


class Objection(Struct, frozen=True):
    """One reason not to send a draft: a fixed word, and the offending words as they were typed."""

    kind: str
    words: str


def objection(draft: str, facts: Facts) -> str | None:
    """None when the draft may be sent exactly as it is, or else a fixed word for why not.

    The words are "too_long", "characters", "promise", "figure", "arithmetic", "limit_talk",
    "unknown_word" and "repetition". None of them quotes the draft.
    """
    return next((one.kind for one in objections(draft, facts)), None)


def objections(draft: str, facts: Facts) -> list[Objection]:
    """Every objection to a draft. They quote it, so only its author may be shown them."""
    if len(draft) > MAX_TEXT_CHARACTERS:
        return [Objection("too_long", draft[MAX_TEXT_CHARACTERS:][:40])]
    if MASK in draft:
        return [Objection("characters", MASK)]
    text = without_own_terms(without_names(draft, facts.names, facts.currency), facts.terms)
    outline, findings = _read(text, facts.currency)
    findings += tuple(("promise", *place) for place in promises(outline, facts))
    for token in outline.tokens:
        if token.digits and not _is_public(token, facts):
            findings += (("figure", token.start, token.end),)
    spans: list[_Finding] = []
    for kind, start, end in sorted(findings, key=lambda one: (_KINDS.index(one[0]), *one[1:])):
        # "Eighty" and "eight" are one objection.
        if spans and spans[-1][0] == kind and start <= spans[-1][2] + 1:
            _, start, earlier_end = spans.pop()
            end = max(end, earlier_end)
        spans.append((kind, start, end))
    return list(dict.fromkeys(Objection(kind, draft[start:end]) for kind, start, end in spans))


def without_names(draft: str, names: tuple[str, ...], currency: str) -> str:
    """The draft with the public names masked."""
    lowered = draft.lower()
    mentioned = [name for name in names if name.lower() in lowered]
    # Longest first, since one name may contain another.
    for name in sorted(mentioned, key=len, reverse=True):
        if pattern := _name_pattern(name, currency):
            draft = masked(pattern, draft)
    return draft


@lru_cache(maxsize=1024)
def _name_pattern(name: str, currency: str) -> re.Pattern[str] | None:
    """None for a name that must be read as ordinary text, lest it hide what it spells.

    A party called "94", "Budget" or "go" would otherwise unlock that figure or that word.
    """
    if name != clean(name) or not any(map(str.isalnum, name)):
        return None
    outline, findings = _read(name, currency)
    has_figure_and_word = "#" in outline.text and any(map(str.isalpha, name))
    # "Sugar free syrup" is a name, and "Free Shipping" only a promise.
    has_promise = any(
        end - start < len(name) for start, end in promises(outline, Facts((), (), (), currency))
    )
    if not (findings or has_figure_and_word or has_promise) or is_english(name.lower()):
        return None
    cases = (name, name.lower(), name.upper(), name.title(), name.capitalize())
    spellings = "|".join(map(re.escape, cases))
    return re.compile(rf"(?<!\w)(?<![0-9][.,])(?:{spellings})(?:e?s)?(?!\w|[.,][0-9])")


@lru_cache(maxsize=1024)
def _read(draft: str, currency: str) -> tuple[Outline, tuple[_Finding, ...]]:
    """The outline with its spelling mended, and all that can be objected to without the facts."""
    findings = [("characters", *match.span()) for match in _ODD_CHARACTERS.finditer(draft)]
    findings += [("arithmetic", *match.span()) for match in _OPERATOR.finditer(draft)]
    typed = outline_of(_EMOTICON.sub(lambda face: " " * len(face[0]), draft), currency)
    findings += _joined_figures(typed)
    findings += _foreign_sentences(typed)
    numbers = {typed.place(found) for found in spelled_figures(typed)}
    tokens: list[Token] = []
    for index, token in enumerate(typed.tokens):
        words: tuple[str, ...] = (token.text,)
        place = (token.start, token.end)
        if token.text in word_list("other_limits"):
            words = ("limit",)
        elif token.text.isalpha() and not is_english(token.text) and place not in numbers:
            words = corrected(token.text)
            if stands_as_price(typed, index) or not (words or _is_a_name(typed, index)):
                findings.append(("unknown_word", *place))
        tokens += [Token(word, *place, token.digits, token.marks) for word in words or ("@",)]
    outline = Outline(draft, tokens)
    findings += [("figure", *place) for place in numbers]
    findings += [(kind, *place) for kind, place in phrase_objections(outline)]
    return outline, tuple(findings)


def _is_a_name(outline: Outline, index: int) -> bool:
    """Whether a word that no dictionary has stands where a brand or a person would."""
    typed = outline.typed(index)
    is_capitalised = index > 0 and typed[0].isupper() and outline.tokens[index - 1].text != "."
    return len(typed) < 20 and (is_capitalised or outline.follows(index, _NAMING))


def _foreign_sentences(outline: Outline) -> Iterator[_Finding]:
    """Word by word, another language could pass as slips of the keyboard."""
    for sentence in outline.sentences:
        words = [one for one in sentence.tokens if one.text.isalpha()]
        strange = sum(
            outline.draft[one.start].islower() and not is_english(one.text) for one in words
        )
        if strange > 1 and 2 * strange >= len(words):
            yield "unknown_word", words[0].start, words[-1].end


def _joined_figures(outline: Outline) -> Iterator[_Finding]:
    """Letters and punctuation must not make a new figure out of allowed ones."""
    draft = outline.draft
    tokens = [token for token in outline.tokens if token.text not in (".", ",", "percent")]
    for left, right in pairwise([Token("", 0, 0), *tokens]):
        gap = draft[left.end : right.start]
        if left.digits and right.digits:
            # "$70, 14 days" reads as two figures, and "9, 4" as one.
            is_apart = bool(left.marks or right.marks) and bool(
                re.match(r"\)?[,.;:]\s| \(|\n", gap)
            )
        else:
            is_apart = bool(gap) or not (left.text and (left.digits or right.digits))
        if not is_apart or (right.digits and gap.endswith(("-", "/", ".", ","))):
            yield "figure", left.start if left.digits or not gap else left.end, right.end


@cache
def _well_formed(currency: str) -> re.Pattern[str]:
    # Beyond the usual places a number may not end in zero: a run of zeros could be a tally.
    usual = max(currency_of(currency).places, 2)
    return re.compile(
        r"(?:0|[1-9][0-9]{0,17}|[1-9][0-9]{0,2}(?:,[0-9]{3}){1,5})"
        rf"(?:\.[0-9]{{1,{usual}}}|\.[0-9]{{2,{usual + 3}}}[1-9])?"
    )


def _is_public(figure: Token, facts: Facts) -> bool:
    if not _well_formed(facts.currency).fullmatch(figure.digits):
        return False
    value, codes = Decimal(figure.digits.replace(",", "")), currency_marks(facts.currency)
    if value * minor_per_unit(facts.currency) in facts.amounts_minor:
        return all(facts.currency in codes.get(mark, ()) for mark in figure.marks)
    return not figure.marks and "." not in figure.digits and value in facts.counts
