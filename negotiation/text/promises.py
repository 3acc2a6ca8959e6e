"""Words that give what the offer does not. A draft may restate its offer's terms, and add none.

This part needs the offer. Words that are promises whatever the offer are in the vocabulary and the
phrases, and pass only inside a restatement.
"""

import re
from functools import lru_cache

from protocol.options import DELIVERY_DAYS, PAYMENT_TERMS, SHIPPING_OPTION
from protocol.terms import PREPAID, Terms

_CARRIAGE = r"(?:shipping|freight|delivery|transport|carriage|postage|handling)"
_GAP = r"(?:[\w']+,? ){0,4}"
_DAYS = re.compile(r"(?<![\d.,])(\d[\d,]{0,8})[ -](?:[a-z]+ )?days?\b", re.I)
_NET = re.compile(r"\bnet[ -]?\d", re.I)
_UPFRONT = re.compile(rf"\b(?:upfront|prepa(?:y|id)\w*|pa(?:y|id)\w* {_GAP}in advance)\b", re.I)
_CARRIED = re.compile(
    rf"\b(?:{_CARRIAGE},? {_GAP}(?:included|covered|paid)"
    rf"|(?:includ|cover|pay|absorb)\w* {_GAP}{_CARRIAGE})\b",
    re.I,
)


def without_own_terms(draft: str, terms: Terms, mark: str) -> str:
    """The draft with `mark` in place of each exact restatement, such as "net 30"."""
    return _restatements(tuple(terms.options.items())).sub(mark, draft)


def contradicts(draft: str, terms: Terms) -> bool:
    """Ask this of a draft that has lost its restatements."""
    return bool(
        _NET.search(draft)
        or any(days.replace(",", "") != str(terms.delivery_days) for days in _DAYS.findall(draft))
        or (terms.shipping_minor and _CARRIED.search(draft))
        or (terms.payment_terms != PREPAID and _UPFRONT.search(draft))
    )


@lru_cache(maxsize=1024)
def _restatements(options: tuple[tuple[str, str], ...]) -> re.Pattern[str]:
    phrases = []
    for name, option in options:
        value, label = _spaced(option), _spaced(name)
        if name == PAYMENT_TERMS:
            phrases.append(value)
        elif name == SHIPPING_OPTION:
            phrases.append(rf"{value} {_CARRIAGE}")
        elif name != DELIVERY_DAYS:
            # The name is required, or one rate could be passed off as another.
            phrases += [rf"{label}:? (?:(?:of|at|is|to|for) )?{value}", rf"{value} {label}"]
    return re.compile(rf"(?<![\w.,])(?:{'|'.join(phrases)})(?![\w%]|[.,]\d)", re.I)


def _spaced(word: str) -> str:
    return "[ _-]?".join(map(re.escape, word.split("_")))
