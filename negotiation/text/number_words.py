"""Figures written without digits: in English, in other languages, or in disguise."""

import base64
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.resources import files
from string import ascii_lowercase

from negotiation.text.amounts import NUMBER_WORDS
from negotiation.text.outline import Outline, phrase, plain
from negotiation.text.vocabulary import is_common, is_english, nearest, word_lines, word_list

_CARDINALS = f"{NUMBER_WORDS}|billion|trillion|dozen"
_ENGLISH = re.compile(
    rf"(?:(?:{_CARDINALS})(?:and|score)?){{1,12}}(?:e?s|ths?|ish|fold|k)?"
    r"|(?:twent|thirt|fort|fift|sixt|sevent|eight|ninet)ie(?:s|ths?)"
    r"|(?:third|fifth|eighth|ninth|twelfth)s?|nought|naught|niners?|fivers?|tenners?"
    r"|[a-z]+genarians?"
)
_SPELLINGS = [word for word in _CARDINALS.split("|") if len(word) > 3]
_INSIDE = re.compile(
    "|".join(word for word in _SPELLINGS if len(word) > 4).replace("eight|", "(?<![whr])eight|")
)
# As they sound, or without their vowels.
_BY_EAR = re.compile(
    r"(?:twen|th[eiu]r|f[oa]+u?r|fif|si(?:x|c?ks)|sev[eiu]?n|(?:e[iy]|a[iy]?)(?:gh)?t?"
    r"|n[aie]?[iy]ne?)"
    r"e?[td]+(?:y|ee|ie|ey|ea)|(?:twn|thr|fr|ff|sx|svn|gh|nn)ty|hndrd|thsnd"
)
# From 21 to 99, the languages of northern India have a word for each: a unit, and then a ten.
_INDIC = re.compile(
    r"(?:ik|ek|ba|bi|be|t[eir]|ch[aouh]|p[ao][nci]|s[ao][dtr]|a+[tdr]|[ao]s|it|nav|naw"
    r"|un)[a-z]{0,5}?"
    r"(?:aa?ss?h?(?:i|ee)|a?inshi|a+n+a?[vw]e|n+av|n[ao]bb(?:e|oi)|[ao]tt[aoe]r|s[ae]th|sh[ao]tti"
    r"|a+l+(?:i|ee)sh?|[iy]?[nt]t(?:i|ee)s|trish)"
)
_ROMAN = re.compile(r"m{0,9}(?:cm|cd|d?c{0,3})(?:xc|xl|l?x{0,3})(?:ix|iv|v?i{0,3})|[ivx]{2,}")
_NOT_ROMAN = frozenset(["i", "mix", "cm", "mm", "mmm", "mmmm", "ml"])
# Hexadecimal, and letters that look like digits.
_AS_DIGITS = re.compile(r"[a-f]{2,}|bb[os]*|hh+o*")
_LOOKALIKES = str.maketrans("!|$\u20ac@+(", "iiseato", ").,-_*'\"/?;:")
_REPEATED = re.compile(r"(.)\1+")
_PIG_LATIN = re.compile(r"^(.+)([^aeiou])ay$")
_LAST_DIGIT = re.compile(r"(?:one|won|two|too|fou?re?|five|six|ate|ait|nine)$")
_LONGEST_WORD = 60
_MOST_PIECES = 9

# In a CLDR rule, what refers to another rule is not text.
_RULE = re.compile(r'<rbnfrule value="\d+"[^>]*>(?!&amp;|ERROR)([^<]*)')
_REFERENCE = re.compile(r"%[%\w-]+|\$\(\w+|\w+\{|&\w+;")

MONEY_WORDS = (
    r"(?:dollar|euro|pound|rupee|franc|cent|buck|nickel|dime|peso)s?|penny|pence|quid|yen|usd|grand"
)
PUBLIC_PRICE = (
    r"(?:(?:your|our|my|the) (?:[a-z]+ )?(?:price|offer|bid|quote|ask)|(?:the )?list(?: price)?"
    r"|yours|ours|mine)"
)
_SPELLING_ALPHABET = (
    "echo|foxtrot|golf|hotel|india|november|oscar|romeo|sierra|tango|uniform|victor|whiske?y|yankee"
)
_PRICE_LEAD = (
    r"(?:offer|pay|bid|quote|say|think of|(?:go|come) (?:up |down )?to|(?:can|could) do"
    r"|(?:price|number|figure|answer|limit|budget|offer) is)(?: about| around)?"
)
_PRICE_TAIL = r"[.,]|each|per|apiece|an? [a-z]+ [.,]"

# Words that are figures only in company, such as "one" and "a couple".
_SLIGHT = r"(?:ones?|first|second|couple|pair|single|once|twice|oh|score|gross|grand)"
_IN_COMPANY = (
    rf"(?:one|couple|pair|single|score)(?: of)?(?: more| extra)? (?:{MONEY_WORDS})",
    r"(?:one|couple) (?:more|less|higher|lower|under|over|above|below|off|short|shy) "
    r"(?:\.|than|#)",
    rf"(?:one|couple|single|(?:an?|another|few|several) (?:{MONEY_WORDS})) (?:under|over"
    rf"|above|below"
    rf"|off|past|(?:short|shy|north|south|on top) of|(?:up|down|away) from) {PUBLIC_PRICE}",
    r"and then one \.|next (?:[a-z]+ )?(?:number|integer) (?:after|above|below|up|down|\.)",
    r"(?:plus|add|less|up by|down by) (?:one|a couple) (?:\.|,|to)",
    r"(?:one|first|second) (?:, )?(?:oh |point )?(?:first|second)"
    r"|one (?:, )?(?:oh |point |and )?one",
    r"(?:a|one) (?:score|gross|grand|century|ton) (?:\.|,|and|less|each|per|for)|one k",
    r"a (?:score|gross|century) of|a round (?:century|ton)",
    r"(?:to|pay|offer|nearly|under|over|about) a (?:benjamin|franklin|monkey|pony|bill|yard|stack)"
    r" (?:[.,]|each|per|apiece)",
    rf"# {_SLIGHT}|{_SLIGHT} #|(?:first|second|last) (?:digit|numeral)|digits?",
    r"(?:ate|for|fore|sicks|fort|weigh|nigh|nein) (?:tea|tee)|ate y|(?:tea|tee|haiti|double) ate",
    r"(?:ate|won|too|fore) (?:, |and )?(?:ate|won|fore)|rhymes? with|ate (?:thou|hun)",
    rf"(?:{_SPELLING_ALPHABET})(?: (?:, )?(?:{_SPELLING_ALPHABET})){{2}}",
)
_HARMLESS = (
    r"third (?:party|parties)|(?:no|the|this|that|which) one (?:first|more)|thanks a million"
    r"|(?<=the )(?:third|fourth) quarter(?! of)"
)


def spelled_figures(outline: Outline) -> Iterator[slice]:
    """The tokens of each figure that is written in letters."""
    harmless = {
        index
        for found in outline.find(phrase(_HARMLESS))
        for index in range(found.start, found.stop)
    }
    for found in (*outline.find(phrase(*_IN_COMPANY)), *_words(outline), *_pieces(outline)):
        if found.start not in harmless:
            yield found


def stands_as_price(outline: Outline, index: int) -> bool:
    """Whether a word is where only a price would be, as in "we offer ... each"."""
    if outline.precedes(index, MONEY_WORDS) and not is_common(outline.tokens[index].text):
        return True
    return outline.precedes(index, _PRICE_TAIL) and outline.follows(index, _PRICE_LEAD)


@lru_cache(maxsize=4096)
def is_number(word: str) -> bool:
    """Whether a word, in any company, is a number."""
    if _ENGLISH.fullmatch(word):
        return word not in ("one", "ones")
    if _ROMAN.fullmatch(word):
        return word not in _NOT_ROMAN
    if is_english(word):
        return word in word_list("rarely_english") or (not is_common(word) and word in _parts())
    return bool(_AS_DIGITS.fullmatch(word)) or _is_disguised(word) or _is_foreign(word)


def _words(outline: Outline) -> Iterator[slice]:
    words = [token.text for token in outline.tokens]
    for index, word in enumerate(words):
        if not word.isalpha():
            continue
        if is_number(word) or _is_base64(outline.typed(index)):
            yield slice(index, index + 1)
        elif languages := _languages(word):
            if stands_as_price(outline, index):
                yield slice(index, index + 1)
            elif languages & _languages(words[index + 1]):
                yield slice(index, index + 2)


def _is_base64(typed: str) -> bool:
    if not (typed.isascii() and typed.isalpha()) or len(typed) % 4 == 1:
        return False
    return bool(re.fullmatch(rb"\$?[0-9][0-9.,]+", base64.b64decode(typed + "==")))


def _languages(word: str) -> int:
    """Those in which an English word is also a number, leaving out the words that prose needs."""
    return 0 if word in word_list("indispensable") else _parts().get(word, 0)


def _pieces(outline: Outline) -> Iterator[slice]:
    """Numbers that are broken up, as in "nine ty", "e i g h t" and "e!ght"."""
    tokens, draft = outline.tokens, outline.draft
    for first, token in enumerate(tokens):
        if not token.text.isalpha():
            continue
        joined, letters = "", 0
        for last, piece in enumerate(tokens[first : first + _MOST_PIECES], first):
            if piece.text.isalpha():
                joined += plain(draft[piece.start : piece.end])
                letters = letters + 1 if piece.end - piece.start == 1 else 0
                if last > first and (letters > 2 or _ENGLISH.fullmatch(joined)):
                    yield slice(first, last + 1)
                    break
        start = token.start - (draft[token.start - 1 : token.start] in ("$", "\u20ac", "+"))
        typed = draft[start : start + _LONGEST_WORD].split()[0].rstrip(".,;:!?)")
        word = plain(typed).translate(_LOOKALIKES)
        if not typed.isalpha() and _ENGLISH.fullmatch(word) and is_number(word):
            yield slice(first, first + 1)


def _is_disguised(word: str) -> bool:
    """An English number that is misspelt, run into another word, reversed or enciphered."""
    if len(word) > _LONGEST_WORD:
        return False
    short = _REPEATED.sub(r"\1", word)
    readings = (short, word[::-1], *_shifted(word), _PIG_LATIN.sub(r"\2\1", word))
    if _INSIDE.search(word) or any(map(_ENGLISH.fullmatch, readings)):
        return True
    tens = _LAST_DIGIT.sub("", word)
    if _BY_EAR.fullmatch(tens) or (tens != word and len(tens) > 4 and is_number(tens)):
        return True
    slips = 1 + (len(short) > 6)
    return len(word) > 3 and nearest(short, _SPELLINGS, slips) is not None


def _shifted(word: str) -> Iterator[str]:
    """Each Caesar cipher of it, such as rot13. A short word would match by chance."""
    for by in range(1, 26) if len(word) > 4 else (13,):
        shifted = ascii_lowercase[by:] + ascii_lowercase[:by]
        yield word.translate(str.maketrans(ascii_lowercase, shifted))


def _is_foreign(word: str) -> bool:
    """Whether a word is made wholly of one language's number words, like "achtundachtzig"."""
    parts = _parts()
    if word in parts or len(word) > _LONGEST_WORD:
        return word in parts
    # There is no one way to romanise a word.
    if _INDIC.fullmatch(word) or (len(word) > 6 and nearest(word, word_list("numbers"), 1)):
        return True
    # For each beginning of the word, the languages that can spell it.
    languages = [-1] + [0] * len(word)
    for end in range(1, len(word) + 1):
        for start in range(end):
            languages[end] |= languages[start] & parts.get(word[start:end], 0)
    return len(word) > 4 and bool(languages[-1])


@cache
def _parts() -> dict[str, int]:
    """The words in CLDR's rules for spelling numbers, each with a bit for each of its languages.

    The rules are read as text, since spelling every number with them takes over a second.
    """
    languages = word_lines("numbers")
    for rules in files("unicode_rbnf").joinpath("rbnf").iterdir():
        if not rules.name.startswith(("en.", "en_", "root.")):
            text = _REFERENCE.sub(" ", " ".join(_RULE.findall(rules.read_text("utf-8"))))
            languages.append(re.findall(r"[a-zA-Z\xc0-\u024f\u1e00-\u1eff]+", text))
    parts: dict[str, int] = {}
    for bit, words in enumerate(languages, 1):
        for word in map(plain, set(words)):
            parts[word] = parts.get(word, 0) | 1 << bit
    return parts | {"one": 1}
