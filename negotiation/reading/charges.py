"""A price for everything settles a charge on top, and nothing else that was said with it."""

import re

from negotiation.reading import coded, extras
from negotiation.reading.intents import NEGATION
from negotiation.reading.numerals import PRICES, clauses_of, masked
from negotiation.reading.patterns import either, phrases
from negotiation.reading.reading import Context
from negotiation.reading.wording import plain

# "88 for the samples" names other goods.
_CHARGE = rf"(?!sample){extras.CHARGE}"
_CHARGES = rf"(?:the )?{_CHARGE}(?: (?:and |or )?(?:{_CHARGE}|costs?))*"
_AMOUNT = "#(?: each| per unit| a unit)?"
_ADDING = either(r"plus; \+; ex; excl\w*; exclusive of; not including; before; without; no")
_ADDED = either("extra; on top; additional; separate; (?:not )?included; excluded")
_BEING = either("is; are; will be; of; at")
_ONLY_A_CHARGE = re.compile(
    rf"(?:but |and )?(?:(?:(?:i|we) can do )?{_AMOUNT} )?"
    rf"(?:{_ADDING} (?:{_AMOUNT} (?:for |in )?)?)?{_CHARGES}"
    rf"(?: {_BEING})?(?: {_AMOUNT})?(?: {_ADDED})?"
)
_A_CHARGE = phrases(_CHARGE)
_EVERYTHING = phrases("all.in; all.inclusive; (?:everything|all) included; including everything")
_CARRIAGE = phrases("freight; shipping; delivery; postage; carriage; transport; delivered; landed")
_TAX = phrases("tax(?:es)?; vat; gst")


def is_all_it_adds(sentence: str, context: Context) -> bool:
    """Whether the reader accounts for the sentence once its charges are taken out."""
    clauses = list(clauses_of(plain(sentence)))
    rest = [one.text for one in clauses if not _ONLY_A_CHARGE.fullmatch(_spaced(masked(one)))]
    reading = coded.read(", ".join(rest), context)
    return len(rest) < len(clauses) and not (reading.remarks or reading.outside)


def is_folded_in(price_minor: int, charged: str, answer: str, currency: str) -> bool:
    """Whether a price takes in the charge of an earlier message, and does not just leave it out."""
    charged, answer = plain(charged), plain(answer)
    if NEGATION.search(answer):
        return False
    if _EVERYTHING.search(answer):
        return True
    if extras.is_all_in(list(clauses_of(answer))):
        return _kinds(charged) <= _kinds(answer)
    figures = (one for clause in clauses_of(charged) for one in clause.figures)
    first = next((one for one in figures if one.unit in PRICES), None)
    return first is not None and first.value is not None and price_minor > first.minor(currency)


def _kinds(text: str) -> set[str]:
    return set(_A_CHARGE.findall(_TAX.sub("tax", _CARRIAGE.sub("freight", text))))


def _spaced(text: str) -> str:
    return " ".join(text.replace("+", " + ").split())
