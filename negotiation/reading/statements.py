"""The price that a selling agent's message comes to.

The reader asks a person about any doubt. An agent's answers are fuller, and asking it again tends
to bring the same one. So where the reader is unsure, figures that agree with each other settle it.
That is safe only because the terms are then confirmed, and approved by a person.
"""

import re
from decimal import Decimal

from msgspec.structs import replace

from negotiation.reading import extras, intents
from negotiation.reading.coded import read
from negotiation.reading.numerals import Unit
from negotiation.reading.patterns import phrases
from negotiation.reading.reading import Context, Intent, Reading
from negotiation.reading.sums import figures_of, names_another_currency, sums_in
from negotiation.reading.verdicts import CANNOT, Verdict, read_verdict
from negotiation.reading.wording import own_words, plain, sentences_of

_EACH = phrases(r"each; per; apiece; a (?:unit|piece|pair); unit price; /\w+")
_TOTAL = phrases("total; in all; altogether; for the lot")
_GRAND_TOTAL = re.compile(r"\b(?:grand|all.in|order|final) total\b")
_IN_ALL = re.compile(r"in (?:all|total)\b")
_STOCK = phrases("stock; available; have; inventory; on hand")
_STANDS = phrases("fixed; non-?negotiable; not negotiable; no (?:more )?room; at a loss; rejected")
_SAMPLES = phrases("samples?")
_RANGE = re.compile(r"(?<![\w$.])(\d+) ?(?:-|to) ?(\d+) (?:units|pieces|pairs|pcs|items)\b")
_FROM = re.compile(r"(?<![\w$.])(\d+)(?:\+| more) (?:units|pieces|pairs|pcs|items)\b")
_PER_PACK = re.compile(r"\bper (pallet|carton|case|crate|dozen|bundle|container)\b")
_STRUCK_OUT = re.compile(r"~~[^~\n]{1,40}~~")


def read_statement(text: str, context: Context) -> Reading:
    """The reader's reading of what is said of this order, unless the figures say otherwise."""
    text = _STRUCK_OUT.sub("", text)
    sentences = sentences_of(own_words(text))
    kept = [one for one in sentences if not _is_of_another_order(plain(one), context)]
    text = "\n".join(kept) if kept != sentences else text
    reading, said = read(text, context), plain(own_words(text))
    unsure = replace(reading, intent=Intent.NONE, unit_price_minor=None)
    if reading.intent is Intent.LEAVE:
        return reading
    if names_another_currency(text, context.counted_in) or _is_by_the_pack(said, context):
        return unsure
    if reading.intent is Intent.ACCEPT and "answer is no" in said:
        return replace(unsure, intent=Intent.HOLD)
    sums = sums_in(said, context.counted_in)
    # With no price to go by, the reader cannot tell a total from the price of one.
    is_blind = context.list_terms is None and _TOTAL.search(said) and not _EACH.search(said)
    if reading.intent is Intent.ACCEPT or (reading.unit_price_minor is not None and not is_blind):
        return reading
    # Once there is a price on the table, "we cannot accept" is of our offer, and not of the order.
    if not sums and CANNOT.search(said) and not (context.prices_minor and intents.refuses(said)):
        return replace(reading, intent=Intent.LEAVE, question=None)
    if context.theirs and not sums and _STANDS.search(said):
        return replace(reading, intent=Intent.HOLD, question=None)
    if context.theirs and _takes_our_offer(text, said, context):
        return replace(reading, intent=Intent.ACCEPT, question=None)
    price = _grand_total(said, sums, context)
    if price is None and reading.question != extras.ALL_IN:
        price = _one_price(said, sums, context)
    if price is None or price != int(price):
        return unsure if is_blind else reading
    terms = reading.terms or reading.partial.terms
    return replace(
        reading, intent=Intent.OFFER, unit_price_minor=int(price), terms=terms, question=None
    )


def _is_of_another_order(said: str, context: Context) -> bool:
    """Whether a sentence prices a sample, another tier, or more than is wanted."""
    quantity, figures = context.quantity or 1, list(figures_of(said))
    if not any(one.unit is Unit.MONEY for one in figures):
        return False
    if tier := _RANGE.search(said):
        return not Decimal(tier[1]) <= quantity <= Decimal(tier[2])
    if least := _FROM.search(said):
        return "more" in least[0] or Decimal(least[1]) > quantity
    counts = [one.value for one in figures if one.unit is Unit.COUNT and one.value]
    is_for_more = counts and min(counts) > quantity and not _STOCK.search(said)
    return bool(is_for_more or (_SAMPLES.search(said) and "sample" not in context.item.lower()))


def _is_by_the_pack(said: str, context: Context) -> bool:
    pack = _PER_PACK.search(said)
    return pack is not None and pack[1] not in context.item.lower()


def _takes_our_offer(text: str, said: str, context: Context) -> bool:
    assert context.theirs is not None
    is_taken = re.search(r"\b(?:accept|agree|approved|go ahead)", said)
    return bool(is_taken) and read_verdict(text, context.theirs, context) is Verdict.YES


def _grand_total(said: str, sums: set[Decimal], context: Context) -> Decimal | None:
    """The last line of a breakdown, which has any shipping in it."""
    figures = [one for one in figures_of(said) if one.unit is Unit.MONEY]
    named = [n for n in figures if _GRAND_TOTAL.search(n.before) or _IN_ALL.match(n.after)]
    if len(named) == 1 and len(sums) > 1 and named[0].minor(context.counted_in) == max(sums) > 0:
        return max(sums) / (context.quantity or 1)
    return None


def _one_price(said: str, sums: set[Decimal], context: Context) -> Decimal | None:
    """A price for one, a total, or the two together. Our own offer may be repeated beside it."""
    quantity, offer = context.quantity or 1, context.theirs
    sums = sums - {offer.unit_price_minor, offer.total_minor} if offer else sums
    if (least := min(sums, default=Decimal(0))) <= 0:
        return None
    if sums == {least, least * quantity} and (len(sums) == 2 or quantity == 1):
        return least
    if len(sums) > 1:
        return None
    if context.mine and least == context.mine.unit_price_minor:
        return least
    is_each, is_total = _EACH.search(said), _TOTAL.search(said)
    if is_total and not is_each:
        return least / quantity if any(n.value == quantity for n in figures_of(said)) else None
    # Beside our own offer, a smaller sum is some charge.
    is_a_price = offer is None or least > offer.unit_price_minor
    return least if is_each and not is_total and is_a_price else None
