"""A message reduced to its writer's own words, in one spelling."""

import re
import unicodedata
from decimal import Decimal

from protocol.currencies import COMMON
from protocol.text import clean

# From any of these lines down, the text is earlier mail.
_END = re.compile(r"_{5,}$|-{2,} ?(?:original|forwarded)|begin forwarded|from: ", re.IGNORECASE)
_SIGN_OFF = re.compile(
    r"--$|sent from my |(?:(?:best|kind|warm) )?(?:regards|wishes),?$|(?:yours )?sincerely,?$",
    re.IGNORECASE,
)
_ATTRIBUTION = re.compile(r"(?:on|am|le) .{0,200}(?:wrote|schrieb|écrit).{0,100}:$", re.IGNORECASE)
# Below a sign-off, a name or an address is dropped. A sentence or a price's small print is not.
_POSTSCRIPT = re.compile(
    r"\*|\b(?:p\.? ?s|n\.?b|note|btw|also|but|is|are|i|we|you|they|if|not|only|prices?|vat|tax\w*"
    r"|freight|subject|valid|min\w*|moq|terms|excl\w*|extra)\b",
    re.IGNORECASE,
)
# A name, and no more, after a closing word at the end of a line.
_SIGNED = re.compile(
    r"(?<=[.!?]) +(?i:(?:(?:best|kind|warm) )?(?:regards|wishes)|best|cheers|thanks),"
    r" (?P<name>[A-Z][a-z]+(?: [A-Z][a-z]+)?)\.?$"
)
_QUOTED = re.compile(r">(?![\d=$])")
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\b(?:ea|ex)\.)(?<!\b(?:min|max|p\.s)\.)(?<!\b(?:excl|incl)\.)\s+|\n",
    re.IGNORECASE,
)
_MARKS = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2212\u00d7", "''\"\"--x")
_MONEY = "|".join(word for one in COMMON.values() for word in (*one.names, *one.slang))
_CENTS = "|".join(word for one in COMMON.values() for word in one.hundredths)
_VERBS = "take|give|do|go|pay|be|like|accept|offer|buy|sell|have|come|drop|lower|meet|knock"
_RESPELLINGS = [
    (re.compile(pattern), spelling)
    for pattern, spelling in {
        r"\b(?:can'?t|cannot)\b": "can not",
        r"\bwon'?t\b": "will not",
        r"\b(do|does|did|is|are|was|were|could|would|should|have|has)n'?t\b": r"\1 not",
        r"'d\b": " would",
        r"'ll\b": " will",
        r"'re\b": " are",
        r"'ve\b": " have",
        r"\bi'?m\b": "i am",
        r"\blet'?s\b": "let us",
        r"\b(that|it|what|there|here|who|how)'?s\b": r"\1 is",
        rf"\bi(?:ll|d)\b(?= (?:{_VERBS}))": "i will",
        r"(?<=[a-z]{2}[.,])(?=\d)|(?<=\.\.)(?=\w)": " ",
        r"\b(at|for|to|do|about|take|pay)(?=\d)": r"\1 ",
        r"\b(?:a few|a couple(?: of)?|several) (?:hundred|thousand|grand)\b": "a bit",
        r"(?<=\w[a-z]er )then(?= \W?\d)|(?<=less )then|(?<=more )then": "than",
        r"\bu\b": "you",
        r"\bur\b": "your",
        r"\bper ?cent\b|\bpct\b": "%",
        rf"(\d\W?(?: (?:{_MONEY})s?)?) an? (?=(?:week|month)\b)": r"\1 per ",
        rf"\ba (?=hundred|thousand|{_MONEY}|(?:week|month)\b)": "one ",
        r"\ba fortnight\b": "14 days",
        r"\bhalf a (?=%)": "0.5",
        r"\bnet[ -]?(?=\d)": "net ",
        r"\brs\. ?": "rs ",
        r"\b(wrote|said|say|says)[:,]? ?\"[^\"]{1,300}\"": r"\1 that",
        r"(?<=[a-z])-(?=(?:day|week|month|year)s?\b)": " ",
        r"(?<=\d)[,.]-(?!\d)": "",
        r"\S{1,64}@[a-z]\S{0,64}|https?://\S+|\*": " ",
    }.items()
]
_FRACTIONS = {"a half": "5", "a quarter": "25", "1 quarter": "25", "3 quarters": "75"}
_AND_FRACTION = re.compile(rf"(\d) and ({'|'.join(_FRACTIONS)})\b")
_AND_CENTS = re.compile(rf"(\d) ((?:{_MONEY})s?) (?:and )?(\d\d?) (?:{_CENTS})s?\b")
_SPOKEN_CENTS = re.compile(r"(?<![\d.,])(\d\d) (\d\d)(?![\d.,]?\d)")
# "One" is more often a pronoun than a price.
_PRONOUN = re.compile(
    rf"\bone\b(?![ -](?:hundred|thousand|million|point|and a|{_MONEY}|week|month|year|day|%))"
)
_NO_NUMBER = re.compile(r"\b(first|second|third|ones)\b")


def own_words(text: str) -> str:
    """Visible characters only, line by line, without quoted mail or a signature."""
    kept: list[str] = []
    lines = [line for raw in text.splitlines() if (line := clean(raw, len(raw)))]
    is_signature = False
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        if _ATTRIBUTION.match(line):
            # A reply may stand below the quotation only when the quotation is marked.
            if not following.startswith(">"):
                break
        elif _END.match(line) and (kept or not line.lower().startswith("from: ")):
            break
        elif _SIGN_OFF.match(line):
            is_signature = True
        elif not _QUOTED.match(line) and (not is_signature or _POSTSCRIPT.search(line)):
            signed = _SIGNED.search(line)
            is_a_name = signed and not _POSTSCRIPT.search(signed["name"])
            kept.append(line[: signed.start()] if signed and is_a_name else line)
    return "\n".join(kept)


def sentences_of(words: str) -> list[str]:
    return [one for one in _SENTENCE_END.split(words) if one]


def plain(words: str) -> str:
    """Lower case, with contractions opened and numbers in digits."""
    for glyph, decimals in (("½", ".5"), ("¼", ".25"), ("¾", ".75")):
        words = words.replace(f" {glyph}", glyph).replace(glyph, decimals)
    text = unicodedata.normalize("NFKC", words).translate(_MARKS).lower()
    for pattern, spelling in _RESPELLINGS:
        text = pattern.sub(spelling, text)
    text = "\n".join(map(_in_digits, text.split("\n")))
    text = _AND_FRACTION.sub(lambda found: f"{found[1]}.{_FRACTIONS[found[2]]}", text)
    return _AND_CENTS.sub(lambda found: f"{found[1]}.{Decimal(found[3]):02} {found[2]}", text)


def _in_digits(line: str) -> str:
    from text_to_num import alpha2digit  # type: ignore[import-untyped]

    # A trailing mark hides a word from the parser.
    hidden = _NO_NUMBER.sub(r"\1qq", _PRONOUN.sub("oneqq", line.replace("y-one", "y one")))
    hidden = re.sub(r"(ty|hundred|hundred and|point) oneqq", r"\1 one", hidden)
    line_in_digits = str(alpha2digit(hidden, "en", 0)).replace("qq", "")
    # "Eighty-seven fifty" is a price, where a typed "87 50" could be anything.
    if _SPOKEN_CENTS.search(line):
        return line_in_digits
    return _SPOKEN_CENTS.sub(r"\1.\2", line_in_digits)
