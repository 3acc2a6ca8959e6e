"""What one amount of a message comes to: a unit price, a step from one, or a charge."""

from negotiation.reading import extras, frames, price
from negotiation.reading.choice import Amount
from negotiation.reading.measures import could_be_a_price, is_a_few
from negotiation.reading.numerals import Clause, Numeral, Unit
from negotiation.reading.patterns import phrases
from negotiation.reading.proposal import Proposal
from negotiation.reading.reading import Unclear
from negotiation.reading.stance import Attitude
from protocol.rulebook import Side

_TAKEN_FROM = ("off", "off of", "discount on")
_A_GIFT = phrases("throw in; (?:gift|gas) card; coupon; voucher")
_FETCHING = phrases("(?:get|have|order|make|buy|send|ship|need|want)$")


def add_amount(proposal: Proposal, clause: Clause, number: int, stance: Attitude) -> None:
    figure, context = clause.figures[number], proposal.context
    if number and figure.before in _TAKEN_FROM:
        return
    is_quantity = figure.unit is Unit.BARE and figure.value == proposal.quantity
    if is_quantity and figure.before.endswith(("for", "all")):
        return
    if price.direction(figure) and not price.is_no_step(figure, context):
        add_step(proposal, clause, number, stance)
    elif extras.is_for_a_charge(figure):
        proposal.note_extra()
    elif stance is Attitude.PROPOSED or extras.is_an_amount(figure):
        _add_price(proposal, figure, stance)


def add_step(proposal: Proposal, clause: Clause, number: int, stance: Attitude) -> None:
    """So much off, or so much more."""
    if stance is Attitude.UNSURE:
        proposal.note_extra()
        return
    figure, context, base = clause.figures[number], proposal.context, None
    for following in clause.figures[number + 1 : number + 2]:
        if following.before in _TAKEN_FROM and could_be_a_price(following):
            base = price.stated_price(following, context, proposal.quantity)
    moved = price.moved_price(figure, context, base)
    # "I can get 5 more" may count the goods, and "$5 more for delivery" is a charge.
    may_count = figure.unit is Unit.BARE and _FETCHING.search(figure.before)
    may_charge = price.direction(figure) > 0 and extras.buys_a_service(clause)
    if moved is None or may_count or may_charge:
        proposal.note_extra()
        proposal.doubt = price.WHICH_PRICE
    else:
        step = 0 if figure.unit is Unit.PERCENT else int(figure.minor(context.counted_in))
        proposal.amounts.append(Amount(moved, stance, figure, step))


def _add_price(proposal: Proposal, figure: Numeral, stance: Attitude) -> None:
    context = proposal.context
    try:
        price_minor = price.stated_price(figure, context, proposal.quantity)
    except Unclear as unclear:
        if stance is Attitude.PROPOSED and not price.is_stray(figure, context):
            raise
        if figure.currencies or stance is not Attitude.UNSURE:
            proposal.doubt = str(unclear)
            if not (is_a_few(figure) or _A_GIFT.search(f"{figure.before} {figure.after}")):
                proposal.amounts.append(Amount(None, stance, figure))
        return
    is_alone = frames.stands_alone(figure) and (proposal.is_short or context.side is Side.BUYER)
    if is_alone and price.is_out_of_the_blue(figure, price_minor, context):
        proposal.doubt = price.WHICH_PRICE
    elif stance is not Attitude.UNSURE or figure.currencies or frames.ends_a_phrase(figure):
        proposal.amounts.append(Amount(price_minor, stance, figure))
    else:
        # Alone it is more likely a count or a label, and beside a price it may be a second one.
        proposal.amounts.append(Amount(price_minor, Attitude.WEIGHED, figure))
