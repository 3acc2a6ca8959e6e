"""A draft as the filters read it: plain lower-case words that remember how they were typed.

In an outline's text the words are one space apart, contractions are spelled out, "#" is a figure,
"@" a name, "," a pause and "." a sentence's end. So a phrase needs only one pattern.
"""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, lru_cache
from itertools import accumulate, pairwise

from msgspec import Struct

from protocol.currencies import COMMON, codes_by_mark, currency_of, with_plurals

# Fills the place of a name, or of a term that is restated, so that the rest keeps its position.
MASK = "\0"

# Gaps are bounded in every pattern, so a search is linear in the draft.
FEW_WORDS = r"(?:[^ .,]+ ){0,3}"
SOME_WORDS = r"(?:(?!but |so |and |if |please |(?:can|could|would) you )[^ .,]+ ){0,6}"

_CLITICS = {"s": "is", "d": "would", "m": "am", "ll": "will", "re": "are", "ve": "have", "t": "not"}
_NEGATED_STEMS = {"can": "can", "won": "will", "shan": "shall", "ain": "is"}
_RUN_TOGETHER = re.compile(
    r"(can|won|(?:do|does|did|is|are|was|would|could|should|have|has|ain?)n)(t)|(i)(m|ve)"
    r"|(that|what|there)(s)|(you|they)(re|ll|ve)"
)
_SHORT_FORMS = {"cannot": ("can", "not"), "u": ("you",), "ur": ("your",), "r": ("are",)}
_PAUSE = re.compile(r"[,:(\u2013\u2014]| -|--")
_END = re.compile(r"[.!?;\n\u2026\u3002]")


@lru_cache(maxsize=1024)
def phrase(*patterns: str) -> re.Pattern[str]:
    """Matches any of the patterns, as whole words of an outline."""
    return re.compile(f" (?:{'|'.join(patterns)})(?= )")


_CLAUSE_START = (
    r"but|however|though|although|whereas|so(?! much| far| low| high)|because|if|unless|provided"
    r"|(?:and|or|yet|since|while|as|then) (?:i|we|you)"
    r"|, (?:and )?(?:i|we|you|it|that|this|they|there|the|our|your|my|with|plus|including|which"
    rf"|can|could|would|how|please|let|{FEW_WORDS}(?:is|are|included|works))"
)
_ASKING = re.compile(
    r" (?:, )?(?:(?:and|but|so) )?(?:(?:can|could|would|will|do|does|did|is|are) "
    r"(?:you|it|there|that|this|they|the)|what|how|any chance) "
)


class Token(Struct, frozen=True, gc=False):
    """A word of the outline, and where it is in the draft. A figure has its digits as typed."""

    text: str
    start: int
    end: int
    digits: str = ""
    # Its currency signs, codes and names, in lower case.
    marks: tuple[str, ...] = ()


class Outline:
    """A run of tokens, which can be searched for a `phrase`."""

    def __init__(self, draft: str, tokens: Sequence[Token], is_question: bool = False) -> None:
        self.draft, self.tokens, self.is_question = draft, tokens, is_question
        self.text = "".join(f" {token.text}" for token in tokens) + " "
        self._offsets = [0, *accumulate(len(token.text) + 1 for token in tokens)]

    def find(self, pattern: re.Pattern[str]) -> Iterator[slice]:
        """The tokens of each match."""
        for match in pattern.finditer(self.text):
            first, last = (bisect_right(self._offsets, at) for at in (match.start(), match.end()))
            yield slice(first - 1, last - 1)

    def before(self, index: int, words: int = 12) -> str:
        return self.text[self._offsets[max(index - words, 0)] : self._offsets[index] + 1]

    def follows(self, index: int, pattern: str) -> bool:
        """Whether the words just before a token match."""
        return bool(phrase(rf"(?:{pattern})(?= $)").search(self.before(index)))

    def precedes(self, index: int, pattern: str) -> bool:
        """Whether the words just after a token match."""
        return bool(phrase(pattern).match(self.onward(index + 1)))

    def has(self, *patterns: str) -> bool:
        return bool(phrase(*patterns).search(self.text))

    def onward(self, index: int, words: int = 8) -> str:
        last = len(self.tokens)
        return self.text[
            self._offsets[min(index, last)] : self._offsets[min(index + words, last)] + 1
        ]

    def typed(self, index: int) -> str:
        return self.draft[self.tokens[index].start : self.tokens[index].end]

    def place(self, found: slice) -> tuple[int, int]:
        """Where these tokens start and end in the draft."""
        tokens = [token for token in self.tokens[found] if token.text not in (".", ",")]
        return (tokens[0].start, tokens[-1].end) if tokens else (0, len(self.draft))

    def sentence_of(self, token: Token) -> tuple["Outline", int]:
        """The sentence that has a token, and the token's place in it."""
        sentence = next(one for one in self.sentences if one.tokens[-1].end >= token.end)
        return sentence, sentence.tokens.index(token)

    @cached_property
    def sentences(self) -> list["Outline"]:
        ends = [index + 1 for index, token in enumerate(self.tokens) if token.text == "."]
        return [Outline(self.draft, self.tokens[start:end]) for start, end in pairwise([0, *ends])]

    @cached_property
    def clauses(self) -> list["Outline"]:
        """Each clause, closed by a "." of its own."""
        clauses = []
        first, starts = 0, phrase(_CLAUSE_START)
        for index, token in enumerate(self.tokens):
            if token.text == "." or (
                index > first and starts.match(self.text, self._offsets[index])
            ):
                if tokens := self.tokens[first:index]:
                    asks = "?" in self.draft[token.start : token.end]
                    asks = asks or bool(_ASKING.match(self.onward(first)))
                    end = Token(".", token.start, token.start)
                    clauses.append(Outline(self.draft, [*tokens, end], asks))
                first = index + (token.text in ".,")
        return clauses


@cache
def currency_marks(currency: str) -> dict[str, tuple[str, ...]]:
    """The currencies that each sign, code and name can stand for, in a deal in this one."""
    known = COMMON | {currency: currency_of(currency)}
    return codes_by_mark(known, lambda one: with_plurals(*one.names, *one.slang))


@cache
def _token_pattern(currency: str) -> re.Pattern[str]:
    mark = "|".join(map(re.escape, sorted(currency_marks(currency), key=len, reverse=True)))
    return re.compile(
        rf"(?:(?P<before>{mark}) ?)?(?P<digits>\d+(?:[.,]\d+)*)"
        rf"(?: ?(?P<after>{mark})(?![a-z]| ?\d))?|(?P<percent>%)|(?P<mask>{MASK}+)(?:['\u2019]s\b)?"
        r"|(?P<word>[^\W\d_]+)(?:['\u2019](?P<clitic>s|t|d|m|ll|re|ve)(?![a-z]))?",
        re.I,
    )


def outline_of(draft: str, currency: str) -> Outline:
    tokens: list[Token] = []
    end = 0
    for match in _token_pattern(currency).finditer(draft):
        gap = draft[end : match.start()]
        if tokens and (mark := "." if _END.search(gap) else "," if _PAUSE.search(gap) else ""):
            tokens.append(Token(mark, end, match.start()))
        start, end = match.span()
        if match["digits"]:
            marks = tuple(plain(mark) for mark in match.group("before", "after") if mark)
            tokens.append(Token("#", start, end, match["digits"], marks))
        elif match["word"]:
            words = _spelled_out(plain(match["word"]), plain(match["clitic"] or ""))
            tokens += [Token(word, start, end) for word in words]
        else:
            tokens.append(Token("percent" if match["percent"] else "@", start, end))
    return Outline(draft, [*tokens, Token(".", end, len(draft))])


def plain(word: str) -> str:
    """In lower case, and without accents."""
    if word.isascii():
        return word.lower()
    letters = unicodedata.normalize("NFKD", word.casefold().replace("\u0131", "i"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def masked(pattern: re.Pattern[str], draft: str) -> str:
    return pattern.sub(lambda match: MASK * len(match[0]), draft)


def _spelled_out(word: str, clitic: str) -> tuple[str, ...]:
    if not clitic and (match := _RUN_TOGETHER.fullmatch(word)):
        word, clitic = filter(None, match.groups())
    if not clitic:
        return _SHORT_FORMS.get(word, (word,))
    if clitic == "t":
        word = _NEGATED_STEMS.get(word, word.removesuffix("n"))
    return word, "us" if word == "let" else _CLITICS[clitic]
