"""Which term each figure of a message is for: the price, a rate, a time or none."""

import re
from decimal import Decimal

from negotiation.reading import amounts, extras, price
from negotiation.reading.choice import CORRECTION, Amount
from negotiation.reading.draft import PRICE
from negotiation.reading.intents import NEGATION, WHY
from negotiation.reading.measures import could_be_a_price
from negotiation.reading.names import ask_for
from negotiation.reading.numerals import STEPS, Clause, Numeral, Unit
from negotiation.reading.patterns import phrases
from negotiation.reading.proposal import Proposal
from negotiation.reading.reading import Context, Unclear
from negotiation.reading.stance import PUT_FORWARD, Attitude, is_a_range, stances
from protocol.options import DELIVERY_DAYS, PAYMENT_TERMS

MAX_FIGURES = 200

HALFWAY = phrases(r"""
    (?:meet(?:ing)?|go|settle|(?:how|what) about)(?: \w+){0,2} (?:half.?way|in the middle)(?! of)
    ^half.?way(?! through); split(?:ting)? (?:the difference|it(?= ?$| down| then| even))
""")
_SOME_MOVEMENT = phrases(r"""
    (?:down|up|move|budge|lower|higher|cheaper)(?: by)? (?:a (?:bit|little|touch|tad)|slightly|some)
    (?:low|mid|high|upper).(?:\w+ties|\d+s)
    a (?:bit|little|touch) (?:less|more(?! about| info| detail)|lower|higher|off)
    (?:a|some)(?: small)? discount
""")
_STRIKING_OUT = re.compile(r"(?:please |can you |let us )?(?:no|drop|remove|waive|lower) (?!way)")
_EVERY_RATE = phrases(r"across the board; (?:on|for) (?:all|each|every\w*|both); all (?:3|rates)")
_RATE = phrases("rates?")
_PAYING = phrases(r"pay\w*; paid; credit; terms; invoice; net")
_DELIVERING = phrases(r"deliver\w*; ship\w*; lead.?time; arriv\w+; dispatch\w*; turnaround")
_NO_TERM = phrases("ago; old; lease; contract; warranty; (?:of )?rent; free; in advance; up.?front")
_TRAVELLING = phrases(
    r"driv\w+; pick\w*; locations?; town; miles; gas; meet up; houses?; between (?:us|our)"
)
_ORDERING = phrases(r"take; order\w*; buy; purchase; commit; for; minimum; moq; at; make it; do")
_OUTSIDE = {
    "exclusivity": phrases("exclusiv(?:e|ity); sole supplier"),
    "a longer contract": phrases(r"(?:\d\d?|multi).year (?:contract|deal|commitment|agreement)"),
    "consignment": phrases("on consignment; sale or return"),
}


def proposal_in(said: str, clauses: list[Clause], context: Context) -> Proposal:
    if sum(len(clause.figures) for clause in clauses) > MAX_FIGURES:
        raise Unclear("That message has a great many figures. Could you send just your terms?")
    quantity = context.quantity or _quantity_in(clauses)
    proposal = Proposal(context, quantity, extras.is_all_in(clauses), len(clauses) == 1)
    for clause in clauses:
        _add(proposal, clause)
    if proposal.halfway == [] and any(_TRAVELLING.search(one.text) for one in clauses):
        # It may be a place.
        proposal.halfway, proposal.doubt = None, price.WHICH_PRICE
    proposal.finish(said)
    return proposal


def _add(proposal: Proposal, clause: Clause) -> None:
    if extras.splits_the_payment(clause):
        proposal.extra = extras.PART_PAYMENT
        if any(could_be_a_price(one) or one.unit is Unit.PAYMENT for one in clause.figures[:1]):
            proposal.question = proposal.question or proposal.extra
        return
    is_added = any(not proposal.names.rates_in(one) for one in extras.additions(clause))
    if is_added or extras.adds_a_charge(clause):
        proposal.extra = proposal.extra or extras.question_about(clause)
    with proposal.noting_questions():
        _add_words(proposal, clause)
    with proposal.noting_questions():
        _add_figures(proposal, clause)


def _add_words(proposal: Proposal, clause: Clause) -> None:
    text = clause.text
    proposal.is_correcting = proposal.is_correcting or bool(CORRECTION.search(text))
    named = proposal.names.rates_in(text)
    if named or proposal.names.is_vague(text):
        proposal.topic = named
    if named and not clause.figures and _STRIKING_OUT.match(text):
        raise ask_for(named[0])
    is_refusal = bool(NEGATION.search(re.sub(r"why (?:do )?not|not (?:we|you)", "", text)))
    is_refusal |= "already" in text
    if HALFWAY.search(text):
        proposal.refuses |= is_refusal
        proposal.halfway = proposal.halfway if is_refusal else named
    if not is_refusal and not WHY.search(text):
        proposal.hints |= bool(_SOME_MOVEMENT.search(text))
        proposal.outside += [name for name, cue in _OUTSIDE.items() if cue.search(text)]
        for name, option in proposal.names.worded_choices(text):
            proposal.set_option(name, option)


def _add_figures(proposal: Proposal, clause: Clause) -> None:
    found = stances(clause, proposal.context.side)
    is_rate = any(figure.unit is Unit.PERCENT for figure in clause.figures)
    are_stray = all(price.is_stray(figure, proposal.context) for figure in clause.figures)
    if is_a_range(clause, found) and not are_stray:
        about = next(iter(proposal.topic), None) if is_rate else PRICE
        raise Unclear("That is more than one figure. Which one do you propose?", about)
    for number, stance in enumerate(found):
        figure = clause.figures[number]
        if extras.is_a_minimum(figure):
            is_met = figure.value and figure.value <= (proposal.context.quantity or 0)
            if figure.unit is Unit.MONEY or not is_met:
                proposal.note_extra()
            continue
        if stance in PUT_FORWARD:
            with proposal.noting_questions(PRICE if could_be_a_price(figure) else None):
                _place(proposal, clause, number, stance)
            continue
        if stance is Attitude.WEIGHED and figure.unit in STEPS:
            proposal.doubt = "Is that a figure that you propose, or one that you turn down?"
            if could_be_a_price(figure) and not price.is_stray(figure, proposal.context):
                minor = int(figure.minor(proposal.context.counted_in))
                proposal.amounts.append(Amount(minor, stance, figure))
        is_charge = extras.prices_a_charge(clause) and not proposal.is_all_in
        is_charge |= extras.is_a_share(figure, clause)
        if is_charge and stance is not Attitude.REFUSED and extras.is_an_amount(figure):
            proposal.note_extra()
        proposal.refuses |= stance is Attitude.REFUSED and (
            figure.unit is not Unit.BARE
            or (could_be_a_price(figure) and not price.is_stray(figure, proposal.context))
        )
        if figure.unit is Unit.PERCENT:
            proposal.contested.append(figure.value)


def _place(proposal: Proposal, clause: Clause, number: int, stance: Attitude) -> None:
    figure = clause.figures[number]
    around = f"{figure.before} {figure.after}"
    is_priced = figure.unit is Unit.MONEY or re.search(r"price|\b(?:per|each)\b", around)
    value = figure.value or Decimal(0)
    numbers = [value, value / 30] if figure.unit is Unit.DAYS else [value]
    is_short = len(around.split()) <= 2 and figure.unit is Unit.BARE and not is_priced
    if is_short and _takes_as_the_answer(proposal, figure):
        return
    if figure.unit is Unit.PAYMENT:
        proposal.set_payment(figure)
    elif figure.unit in (Unit.BARE, Unit.DAYS) and (
        choice := proposal.names.numbered_choice(around, numbers)
    ):
        proposal.set_option(*choice)
    elif figure.unit is Unit.DAYS:
        _place_days(proposal, figure)
    elif figure.unit is Unit.COUNT:
        _place_count(proposal, value, around)
    elif figure.unit is Unit.PERCENT or (
        not is_priced and value < 20 and proposal.names.rates_in(around)
    ):
        _place_percentage(proposal, clause, number, stance)
    elif could_be_a_price(figure):
        amounts.add_amount(proposal, clause, number, stance)


def _takes_as_the_answer(proposal: Proposal, figure: Numeral) -> bool:
    """A bare number is in the unit of the term that was asked about."""
    if proposal.asked in (DELIVERY_DAYS, PAYMENT_TERMS):
        proposal.set_days(proposal.asked, figure)
    elif proposal.asked in proposal.topic and (figure.value or 0) < 20:
        proposal.set_rates(proposal.topic, figure)
    else:
        return False
    return True


def _place_count(proposal: Proposal, count: Decimal, around: str) -> None:
    if proposal.quantity not in (None, count) and _ORDERING.search(around):
        proposal.outside.append(f"a quantity of {count:,f}")


def _place_days(proposal: Proposal, figure: Numeral) -> None:
    if _NO_TERM.match(figure.after):
        return None
    nearest_first = (" ".join(figure.after.split()[:2]), figure.before, figure.after)
    for words in nearest_first:
        if _DELIVERING.search(words):
            return proposal.set_days(DELIVERY_DAYS, figure)
        if _PAYING.search(words):
            return proposal.set_days(PAYMENT_TERMS, figure)
    if proposal.asked in (DELIVERY_DAYS, PAYMENT_TERMS):
        proposal.set_days(proposal.asked, figure)
    return None


def _place_percentage(proposal: Proposal, clause: Clause, number: int, stance: Attitude) -> None:
    figure, rates_in = clause.figures[number], proposal.names.rates_in
    if figure.value == 100 and clause.figures[-1].unit is Unit.PAYMENT:
        return  # "100% up front"
    # "Digital 2% markdown 3%" and "2% digital 3% markdown" differ only in what comes first.
    first = next(one for one in clause.figures if one.unit is figure.unit)
    sides = (figure.before, figure.after)
    near, far = sides if rates_in(first.before) else sides[::-1]
    names = rates_in(near) or rates_in(far)
    is_step = price.direction(figure) or figure.before.endswith("by")
    if is_step and names:
        raise ask_for(names[0])
    if is_step:
        with proposal.noting_questions(PRICE):
            amounts.add_step(proposal, clause, number, stance)
    elif not names and extras.prices_a_charge(clause):
        proposal.note_extra()
    elif not names and proposal.names.rates and _EVERY_RATE.search(clause.text):
        proposal.set_rates(proposal.names.rates, figure)
    elif names or (proposal.topic and stance is Attitude.PROPOSED):
        proposal.set_rates(names or proposal.topic, figure)
    elif (
        stance is Attitude.PROPOSED
        or proposal.names.is_vague(clause.text)
        or _RATE.search(clause.text)
    ):
        proposal.unnamed.append(figure)
    else:
        proposal.note_extra()


def _quantity_in(clauses: list[Clause]) -> int | None:
    """The message's own quantity, as in "$8,500 for 100 units" or "$5,000 for 200"."""
    counts = {
        int(figure.value)
        for clause in clauses
        for number, figure in enumerate(clause.figures)
        if figure.value
        and (
            figure.unit is Unit.COUNT
            or (number and figure.unit is Unit.BARE and figure.before in ("for", "for all"))
        )
    }
    return (counts.pop() or None) if len(counts) == 1 else None
