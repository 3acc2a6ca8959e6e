"""The one unit price that a message's amounts, totals and discounts come to."""

import re
from decimal import Decimal

from negotiation.reading.measures import is_like_a_year
from negotiation.reading.numerals import PRICES, Numeral, Unit
from negotiation.reading.patterns import either, phrases
from negotiation.reading.reading import Context, Unclear
from protocol.currencies import coin_of
from protocol.money import MAX_AMOUNT_MINOR
from protocol.rulebook import Side
from protocol.terms import Terms

WHICH_PRICE = "What price per unit do you propose? Please give a single figure."
# A price further than this factor from every price on the table is more likely a slip.
_PLAUSIBLE_FACTOR = 3
_LOW_BID = 5
# People ask for a little more than they listed, and seldom for much more.
LEEWAY = Decimal("1.25")

_EACH = re.compile(r"(?:/|(?:per|each|ea|apiece|an? (?!total)\w+)\b)")
_TOTAL = phrases(r"""
    total; altogether; overall; the (?:whole |entire |full |complete )?(?:lot|order|batch|shipment)
    everything; for all; all of (?:them|it); lump sum; =$
""")
_LESS = either("off; discount; less; lower; cheaper; reduction; rebate; cut; below; under")
_DOWN_AFTER = re.compile(rf"(?:price )?{_LESS}\b")
_DOWN_BEFORE = phrases(r"""
    (?:discount|reduction|cut)(?: of| is|:)?$; (?:knock|take|shave)(?: \w+)? off$
    (?:down|drop|dropping|lower|reduce|cut|shave)(?: it| \w+ price)?(?: by)?(?: another)?$
""")
# "3 more years" counts years, and adds nothing to a price.
_UP_AFTER = re.compile(
    r"(?:more|extra)(?= ?$| (?:than|per|each|an?|on|for|and|to|is|would|dollars?|bucks?)\b)"
    r"|(?:higher|increase|on top|above|over)\b"
)
_BY = "(?: by| of)?(?: another)?$"
_UP_BEFORE = phrases(rf"""
    (?:raise|increase|add|^up|(?:can|could|will|would) up)(?: it| (?:the|my|our) \w+)?{_BY}
    (?:go|going|come|coming|move|bump|put|push|bring)(?: it| (?:the|my|our) \w+)? up{_BY}
    up by$; an extra$
""")


def direction(figure: Numeral) -> int:
    """-1 for so much off, 1 for so much more, and 0 for a figure that stands by itself."""
    if _DOWN_AFTER.match(figure.after) or _DOWN_BEFORE.search(figure.before):
        return -1
    return 1 if _UP_AFTER.match(figure.after) or _UP_BEFORE.search(figure.before) else 0


def stated_price(figure: Numeral, context: Context, quantity: int | None) -> int:
    """An amount as a unit price. `quantity` is what a total is for."""
    check_currency(figure, context)
    if figure.before.endswith("-"):
        raise Unclear(WHICH_PRICE)
    amounts = figure.amounts_minor(context.counted_in)
    prices = [_per_unit(amount, figure, context, quantity) for amount in amounts]
    likely = [price for price in prices if is_plausible(price, context)]
    if len(likely) != 1:
        raise Unclear(WHICH_PRICE)
    if likely[0] != int(likely[0]):
        coin = coin_of(context.counted_in)
        raise Unclear(f"That comes to a fraction of a {coin}. What price per unit do you propose?")
    return int(likely[0])


def moved_price(figure: Numeral, context: Context, base_minor: int | None) -> int | None:
    """The price after so much off, or more. None when nothing says what it is taken from."""
    check_currency(figure, context)
    if base_minor is None and (base := _base(figure, context)):
        base_minor = round(base.unit_price_minor)
    if base_minor is None:
        return None
    is_off_the_total = figure.unit is not Unit.PERCENT and _TOTAL.search(figure.after)
    amounts = figure.amounts_minor(context.counted_in)
    if figure.value is None or len(amounts) > 1 or is_off_the_total:
        raise Unclear(WHICH_PRICE)
    is_share = figure.unit is Unit.PERCENT
    step = figure.value * base_minor / 100 if is_share else amounts[0]
    price = round(base_minor + direction(figure) * step)
    if not is_plausible(price, context):
        raise Unclear(WHICH_PRICE)
    return price


def halfway(context: Context) -> int | None:
    """The price between the two sides', unless one is unknown or they have crossed."""
    mine, theirs = context.positions
    if mine is None or theirs is None:
        return None
    gap = theirs.unit_price_minor - mine.unit_price_minor
    has_crossed = gap < 0 if context.side is Side.BUYER else gap > 0
    return None if has_crossed else int(mine.unit_price_minor + theirs.unit_price_minor) // 2


def is_no_step(figure: Numeral, context: Context) -> bool:
    """Whether "go up 90" has only lost its "to", since 90 is a price between the two sides'."""
    is_marked = _DOWN_AFTER.match(figure.after) or _UP_AFTER.match(figure.after)
    if is_marked or figure.before.endswith(("by", "off", "another", "extra")):
        return False
    known = context.prices_minor
    return bool(known) and figure.minor(context.counted_in) * 4 > min(known) * 3


def is_plausible(price_minor: Decimal | int, context: Context) -> bool:
    known = context.prices_minor
    if not 0 < price_minor <= MAX_AMOUNT_MINOR // (context.quantity or 1):
        return False
    return not known or (
        min(known) <= price_minor * (_LOW_BID if context.side is Side.BUYER else _PLAUSIBLE_FACTOR)
        and price_minor <= max(known) * _PLAUSIBLE_FACTOR
    )


def is_stray(figure: Numeral, context: Context) -> bool:
    """Whether it is far from the prices on the table, both as a unit price and as a total."""
    amounts = figure.amounts_minor(context.counted_in) if figure.unit in PRICES else []
    shares = [one / count for one in amounts for count in (1, context.quantity or 1)]
    return bool(shares) and not any(is_plausible(one, context) for one in shares)


def is_out_of_the_blue(figure: Numeral, price_minor: int, context: Context) -> bool:
    """Whether a figure with no words to offer it is more likely an echo or an answer."""
    mine, theirs = context.positions
    if context.side is Side.BUYER:
        return price_minor > max(context.prices_minor, default=price_minor) * LEEWAY
    if figure.currencies or figure.after or context.draft or theirs or mine is None:
        return False
    if is_like_a_year(figure) or figure.before in ("about", "around"):
        return price_minor != mine.unit_price_minor
    return not price_minor / LEEWAY <= mine.unit_price_minor <= price_minor * LEEWAY


def check_currency(figure: Numeral, context: Context) -> None:
    if figure.currencies and context.currency and context.currency not in figure.currencies:
        raise Unclear(f"This deal is in {context.currency}. What is that in {context.currency}?")


def _per_unit(minor: Decimal, figure: Numeral, context: Context, quantity: int | None) -> Decimal:
    if re.match(r"(?:/|per|a) ?(?:dozen|gross|$)", figure.after):
        raise Unclear(WHICH_PRICE)
    is_at = re.search(r"(?:\bat|@|unit price\W*\w*)$", figure.before)
    if _EACH.match(figure.after) or (is_at and not _TOTAL.search(figure.after)):
        return minor
    is_called_total = _TOTAL.search(figure.before) or _TOTAL.search(figure.after[:30])
    may_be_total = figure.after in ("for", "all in") or figure.before == "for"
    if not (is_called_total or may_be_total):
        return minor
    if quantity is None:
        raise Unclear("Is that for the whole order? What is the price per unit?")
    # "90 for the whole order" is a unit price where 90 cents a unit would be absurd.
    if not is_plausible(minor / quantity, context):
        return minor
    terms = context.mine or context.theirs or context.list_terms
    if terms and (terms.shipping_minor or terms.lines[1:]):
        raise Unclear("That total may cover more than this item. What is the price per unit?")
    return minor / quantity


def _base(figure: Numeral, context: Context) -> Terms | None:
    if re.search(r"\b(?:list(?:ed|ing)?|asking|original)\b", figure.after):
        return context.list_terms
    if re.search(r"\byour\b", f"{figure.before[-20:]} {figure.after}"):
        return context.theirs
    if re.search(r"\b(?:my|our)\b", f"{figure.before[-20:]} {figure.after}"):
        return context.mine or (context.list_terms if context.side is Side.SUPPLIER else None)
    if context.side is Side.BUYER:
        # A buyer's "10% off" may be off the list price or off the last offer.
        asked = {one.unit_price_minor for one in (context.theirs, context.list_terms) if one}
        is_open = figure.unit is Unit.PERCENT and len(asked) > 1
        return context.mine if direction(figure) > 0 else None if is_open else context.positions[1]
    if direction(figure) > 0 and not re.search("raise|increase", figure.before):
        # From a supplier, "5 more" may be on top of either price.
        return context.theirs if re.search(r"\b(?:you|give)\b", figure.before) else None
    return context.mine or context.list_terms
