"""What a selling agent's message comes to: a price, or a yes or no to terms that were put to it.

The reader asks a person about any doubt. An agent's answers are fuller, and asking it again tends
to bring the same one. So where the reader is unsure, figures that agree with each other settle it.
That is safe only because the terms are then confirmed, and approved by a person.
"""

import re
from decimal import Decimal
from enum import Enum, auto

from msgspec.structs import replace

from negotiation.reading import extras, intents
from negotiation.reading.coded import read
from negotiation.reading.numerals import Unit, clauses_of
from negotiation.reading.patterns import phrases
from negotiation.reading.reading import Context, Intent, Reading
from negotiation.reading.wording import own_words, plain
from protocol.money import minor_per_unit
from protocol.terms import Terms
from protocol.text import clean

_EACH = phrases(r"each; per; apiece; a (?:unit|piece|pair); unit price; /\w+")
_TOTAL = phrases("total; in all; altogether; for the lot")
_YES = phrases(r"""
    yes; yep; confirm(?:ed|s)?; correct; right; agreed?; accept(?:ed)?; deal; ok(?:ay)?; sold
    placed; booked; sure; certainly; absolutely; indeed
""")
_CANNOT = phrases(r"""
    out of stock; sold out; no longer; unavailable; not available; unable; cancell?ed; declined?
    (?:can|will|do) not (?:confirm|accept|agree|honou?r)
    (?:can|will|do) not (?:fulfill?|fill|supply|sell|stock|carry|deliver)
""")
_HARMLESS_NO = re.compile(
    r"\b(?:no (?:problem|extra|additional|hidden|other|further|added)|nothing (?:is )?added"
    r"|not (?:yet )?an order)\b"
)
_CONDITION = phrases(r"""
    provided; as long as; on condition; only if; unless; must; requires?; minimum; deposit; plus
    exclud\w+; not includ\w+; surcharge; non-?refundable; no (?:returns|refunds|warranty); as.is
    refurbished; seconds; [a-d].grade; used; substitut\w+; back.?order\w*
    net \d+; \d+ (?:\w+ )?(?:days|weeks)
""")
_MORE = phrases(
    r"extra; plus; on top; surcharge; exclud\w+; not includ\w+; additional (?:fee|charge)s?"
)
_SENTENCE_END = re.compile(r"(?<=[.!?]) ")


class Verdict(Enum):
    YES = auto()
    NO = auto()
    OTHER_PRICE = auto()
    UNCLEAR = auto()


def read_statement(text: str, context: Context) -> Reading:
    """The reader's reading, unless it is unsure and the figures are not."""
    reading, said = read(text, context), plain(own_words(text))
    if reading.unit_price_minor is not None or reading.intent in (Intent.ACCEPT, Intent.LEAVE):
        return reading
    amounts = _amounts(said, context.counted_in)
    # Once there is a price on the table, "we cannot accept" is of our offer, and not of the order.
    if (
        not amounts
        and _CANNOT.search(said)
        and not (context.prices_minor and intents.refuses(said))
    ):
        return replace(reading, intent=Intent.LEAVE, question=None)
    if reading.question == extras.ALL_IN or (price := _one_price(said, amounts, context)) is None:
        return reading
    terms = reading.terms or reading.partial.terms
    return replace(reading, intent=Intent.OFFER, unit_price_minor=price, terms=terms, question=None)


def read_verdict(text: str, terms: Terms, context: Context) -> Verdict:
    """Whether it stands by these terms. Any other sum of money in it means that it does not."""
    said, agreed = plain(own_words(text)), {terms.unit_price_minor, terms.total_minor}
    reading = read(text, replace(context, mine=None, theirs=terms))
    amounts = _amounts(said, context.counted_in)
    if amounts - agreed - {0} or reading.unit_price_minor not in (None, *agreed):
        return Verdict.OTHER_PRICE
    first = _SENTENCE_END.split(_HARMLESS_NO.sub("", said), 1)[0]
    if intents.NEGATION.search(first) or _CANNOT.search(said) or reading.intent is Intent.LEAVE:
        return Verdict.NO
    figures = [one for clause in clauses_of(said) for one in clause.figures]
    counts = {one.value for one in figures if one.unit is Unit.COUNT} - {terms.quantity}
    if counts or _MORE.search(_HARMLESS_NO.sub("", said)) or first.endswith("?"):
        return Verdict.UNCLEAR
    repeats = terms.unit_price_minor in [one.minor(context.counted_in) for one in figures]
    is_yes = reading.intent is Intent.ACCEPT or amounts or repeats or _YES.search(first)
    return Verdict.YES if is_yes else Verdict.UNCLEAR


def conditions_in(text: str) -> tuple[str, ...]:
    """The sentences that set a condition, or add a charge, for whoever approves the deal."""
    sentences = re.split(r"(?<=[.!?])\s+|\n+", text)
    return tuple([clean(one, 300) for one in sentences if _CONDITION.search(plain(one))])[:5]


def _amounts(said: str, currency: str) -> set[Decimal]:
    """In minor units. A sum in another currency is negative, so that it agrees with nothing."""
    figures = [one for clause in clauses_of(said) for one in clause.figures]
    return {
        one.value * minor_per_unit(currency) * (1 if currency in one.currencies else -1)
        for one in figures
        if one.unit is Unit.MONEY and one.value is not None
    }


def _one_price(said: str, amounts: set[Decimal], context: Context) -> int | None:
    """A price for one, a total, or the two together."""
    quantity, least = context.quantity or 1, min(amounts, default=Decimal(0))
    if least <= 0 or (context.theirs and least == context.theirs.unit_price_minor):
        return None
    is_each, is_total = _EACH.search(said), _TOTAL.search(said)
    if amounts == {least, least * quantity} and (len(amounts) == 2 or quantity == 1):
        price = least
    elif len(amounts) == 1 and bool(is_each) != bool(is_total):
        price = least if is_each else least / quantity
    else:
        return None
    return int(price) if price == int(price) else None
