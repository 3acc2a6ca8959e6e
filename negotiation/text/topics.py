"""Which plain questions about an order a message asks.

A question counts only if its topic accounts for every word of it. So "how many miles has it done?"
is not about the quantity, and no offer or condition can hide in a question that was answered.
"""

import re
import tomllib
from collections.abc import Collection, Iterator
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise
from typing import NamedTuple

from negotiation.reading.patterns import either

_LONGEST_QUESTION = 200

_WH = either("how; hw; hwo; what; wh?[ao]?t; waht; which; whose; who; when; we?h?n; where")
_VERB = either("is; are; r; am; do; does; did; will; would; can; could; shall; should; have; has")
_REQUEST = either("""
    tell (?:me|us); let (?:me|us) know; lmk; remind (?:me|us)(?: of)?; advise; clarify; confirm
    (?:i |we )?(?:need|want|would like|d like) to know; (?:i am |i was )?wondering
    (?:may|can|could) (?:i|we) (?:ask|know|have|get); share; send(?: me| us)?; give (?:me|us)
""")
_LEAD_IN = either("""
    so; and; but; also; then; ok; okay; hi; hello; hey; sorry; btw; just; please; pls; plz; kindly
    well; oh; now; first; quick question; one more thing; by the way; out of (?:interest|curiosity)
    hang on; hold on; wait; (?:good )?(?:morning|afternoon); before (?:i|we) (?:quote|answer|go on)
    hiya; yo; erm?; um+
""")
_POLITELY = re.compile(
    rf"^(?:{_LEAD_IN} )*(?:(?:can|could|would) (?:you|u) (?:{_LEAD_IN} )*(?={_REQUEST} ))?"
    rf"(?P<request>{_REQUEST} (?:if |whether )?)?"
)
_ASKS_NICELY = re.compile(r"(?:(?:can|could|would) |please |know |tell |wondering )(?!.*confirm)")
_SUBJECT = either("you; u; ya; i; we; it; this; that; there; they; these; those; the; your; ur")
_OPENER = re.compile(
    rf"(?:(?:by|to|for|in|until|till) )?{_WH}\b(?! an? )"
    rf"|(?:is|are|does|am) \w|{_VERB} {_SUBJECT} \w|any \w"
)
# "When you pay" opens a question only where no price could hang on it.
_MAY_BE_A_CLAUSE = re.compile(rf"(?:when|where|which) (?:{_SUBJECT}|include|covers?)\b")
_SUGGESTION = re.compile(r"(?:how|what) about (?:you|i|we|\d)")
_SENTENCE = re.compile(
    r"(?:[^.!?\n]|\.(?=\w)|(?:(?<=\binc)|(?<=\bincl)|(?<=\bno))\.(?= ?\?| of ))+[.!?]*",
    re.IGNORECASE,
)
_JOINT = re.compile(
    r"[,;:](?!\d)| [-\u2013\u2014&+] | (?=(?:and|but|also|btw) )"
    rf"|(?:(?<=\d)|(?<=\beach)|(?<=\bea)|(?<=\bunit)) (?={_WH}s?\b|(?:is|does) (?:that|this)\b)",
    re.IGNORECASE,
)
_AND_ANOTHER = re.compile(r"\W*and (?:the |your )?(?!you|we|i\b)\w+(?: \w+)?\W*", re.IGNORECASE)
_HINT = re.compile(
    rf"\b(?:{_WH}s?\b|{_VERB} {_SUBJECT}\b|tell|know|lmk|remind|advise|clarify|wondering|pl[sz]"
    r"|qty|confirm (?!it)|share|send)|(?:^|[.,!] )(?:is|are|does|any) "
)
_SHORT = re.compile(r"^[^\d.]{1,40}\.?$")
_WORD = re.compile(r"\d(?:[\d,.]*\d)?|[^\W\d_]+|[%#]")


class Asked(NamedTuple):
    """A question's topic, and where in the message it stands."""

    topic: str
    start: int
    end: int


class _Grammar(NamedTuple):
    spellings: dict[str, str]
    nouns: re.Pattern[str]
    topics: dict[str, tuple[str, frozenset[str]]]
    words: frozenset[str]


def may_ask(words: str) -> bool:
    """A quick test that spares most statements the rest. A question may be a bare noun or two."""
    return "?" in words or bool(_HINT.search(words.lower()) or _SHORT.search(words))


def topics_in(words: str, known: Collection[str]) -> Iterator[Asked]:
    """`known` has the further words and figures that a question may hold, such as the item's."""
    for sentence in _SENTENCE.finditer(words):
        text, at = sentence[0], sentence.start()
        has_figure = any(map(str.isdigit, text))
        parts: list[Asked] = []
        for start, end in _parts_of(text):
            goes_on = bool(parts and _AND_ANOTHER.fullmatch(text[start:end])) and not has_figure
            if topic := _topic_of(text[start:end], known, goes_on, has_figure):
                parts.append(Asked(topic, at + start, at + end))
        # One topic may have all the words of two questions, as in "how many, what is the total?".
        whole = len(parts) < 2 and _topic_of(text, known, text.endswith("?"), has_figure)
        yield from [Asked(whole, *sentence.span())] if whole else parts


def questions_in(words: str) -> Iterator[slice]:
    """Where each question stands, on whatever topic: from its first word to its sentence's end."""
    for sentence in _SENTENCE.finditer(words):
        text = sentence[0]
        has_figure = any(map(str.isdigit, text))
        parts = ((start, text[start:end]) for start, end in _parts_of(text))
        starts = (at for at, part in parts if _opens(gist(part), has_figure) or is_a_request(part))
        if (start := next(starts, 0 if "?" in text else None)) is not None:
            yield slice(sentence.start() + start, sentence.end())


def is_a_request(words: str) -> bool:
    """Whether it asks to be told or sent something, in so many words."""
    lead = _POLITELY.match(_spelt(words))
    return bool(lead and lead["request"] and _ASKS_NICELY.search(lead[0]))


def gist(question: str) -> str:
    """Its words as they should be spelt, without the courtesies that lead up to it."""
    return _POLITELY.sub("", _spelt(question))


def words_of(text: str) -> list[str]:
    """Its words in lower case, and its figures without separators or empty decimals."""
    found = _WORD.findall(re.sub("['\u2019]", "", text.lower()))
    return [re.sub(r",|\.0+$", "", word) if word[0].isdigit() else word for word in found]


def _topic_of(text: str, known: Collection[str], is_marked: bool, has_figure: bool) -> str | None:
    if len(text) > _LONGEST_QUESTION:
        return None
    grammar, spelt = _grammar(), _spelt(text, known)
    lead = _POLITELY.match(spelt)
    assert lead is not None
    asked = spelt[lead.end() :]
    if _SUGGESTION.match(asked):
        return None
    opens = _opens(asked, has_figure)
    if not (is_marked or opens or lead["request"] or grammar.nouns.fullmatch(asked)):
        return None
    words = {word for word in asked.split() if word not in known}
    # The cues are slow to compile, and most messages need none.
    possible = ((name, cue) for name, (cue, own) in grammar.topics.items() if words <= own)
    return next((name for name, cue in possible if re.search(cue, asked)), None)


def _parts_of(sentence: str) -> Iterator[tuple[int, int]]:
    return pairwise([0, *(joint.start() for joint in _JOINT.finditer(sentence)), len(sentence)])


def _opens(words: str, has_figure: bool) -> bool:
    return bool(_OPENER.match(words)) and not (has_figure and _MAY_BE_A_CLAUSE.match(words))


def _spelt(text: str, known: Collection[str] = ()) -> str:
    return " ".join([word if word in known else _respelt(word) for word in words_of(text)])


@lru_cache(maxsize=4096)
def _respelt(word: str) -> str:
    """A short form written out, or a slip of one letter put right."""
    grammar = _grammar()
    if word in grammar.spellings or word in grammar.words or len(word) < 4:
        return grammar.spellings.get(word, word)
    from rapidfuzz.distance import OSA

    # Short words are too often one letter from another, so only swapped letters are put right.
    near = (
        one
        for one in grammar.words
        if one[0] == word[0]
        and (min(len(one), len(word)) > 5 or sorted(one) == sorted(word))
        and OSA.distance(one, word, score_cutoff=1) == 1
    )
    return min(near, default=word)


@cache
def _grammar() -> _Grammar:
    table = tomllib.loads(files(__package__).joinpath("topics.toml").read_text("utf-8"))
    filler = frozenset(table["filler"].split())
    topics = {
        name: (rf"\b{either(one['cues'])}(?!\w)", filler.union(one["words"].split()))
        for name, one in table["topics"].items()
    }
    spellings = {
        short: full for full, forms in table["spellings"].items() for short in forms.split()
    }
    nouns = re.compile(rf"(?:the |your )?{either(table['nouns'])}(?: please)?")
    words = filler.union(*(own for _, own in topics.values()))
    return _Grammar(spellings, nouns, topics, words)
