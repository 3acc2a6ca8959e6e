"""The coded reader: English text in, a typed proposal or a question out."""

from contextlib import suppress

from msgspec.structs import replace

from negotiation.reading import assent, intents, price
from negotiation.reading.conditions import accounted
from negotiation.reading.draft import Draft
from negotiation.reading.extras import is_an_amount
from negotiation.reading.human import asks_for_a_human
from negotiation.reading.measures import could_be_money
from negotiation.reading.names import Names, ask_for
from negotiation.reading.numerals import clauses_of
from negotiation.reading.patterns import phrases
from negotiation.reading.placing import proposal_in
from negotiation.reading.proposal import Proposal
from negotiation.reading.reading import MAX_MESSAGE_CHARACTERS, Context, Intent, Reading, Unclear
from negotiation.reading.wording import own_words, plain
from protocol.terms import Terms

TOO_LONG = f"That message is over {MAX_MESSAGE_CHARACTERS:,} characters. Could you shorten it?"
_WILLING = phrases(r"""
    (?:i|we) (?:can|could|will|would) (?:do|offer|pay|give|go|take); about; lowest; budget is
""")
_ALL = phrases("all; both; each; every\\w*; across the board")


def read(text: str, context: Context) -> Reading:
    if len(text) > MAX_MESSAGE_CHARACTERS:
        return Reading(question=TOO_LONG)
    words = own_words(text)
    return accounted(_read(words, context), words, context)


def _read(words: str, context: Context) -> Reading:
    said = plain(words)
    try:
        reading = Reading(intent=Intent.HUMAN) if asks_for_a_human(said) else _move(said, context)
    except Unclear as unclear:
        reading = Reading(question=str(unclear))
    return replace(
        reading,
        constraints=intents.constraints_in(words),
        urgent=intents.is_urgent(said),
        mood=intents.mood_of(said),
    )


def offer(
    price_minor: int | None, terms: dict[str, str], outside: list[str], context: Context
) -> Reading:
    """A change to a term that this deal does not negotiate is a request outside it."""
    if context.knows_the_deal:
        open_terms = {term.name for term in context.negotiable}
        standing = context.theirs or context.mine or context.list_terms
        outside = outside + [
            f"{name}: {option}".replace("_", " ")
            for name, option in terms.items()
            if name not in open_terms and not (standing and standing.option(name) == option)
        ]
        terms = {name: option for name, option in terms.items() if name in open_terms}
    return Reading(
        intent=Intent.OFFER if price_minor or terms else Intent.NONE,
        unit_price_minor=price_minor,
        terms=terms,
        outside=tuple(dict.fromkeys(outside)),
    )


def _move(said: str, context: Context) -> Reading:
    clauses = list(clauses_of(said))
    proposal = proposal_in(said, clauses, context)
    try:
        reading = _gathered(proposal, said, context)
        is_move = reading.intent in (Intent.OFFER, Intent.ACCEPT)
        follows = context.draft is not None and reading.intent in (Intent.NONE, Intent.HOLD)
        if proposal.extra and (is_move or follows) and not reading.outside:
            raise Unclear(proposal.extra)
    except Unclear as unclear:
        partial = proposal.partial
        kept = offer(None, partial.terms, proposal.outside, context).terms
        return Reading(question=str(unclear), partial=replace(partial, terms=kept))
    if reading == Reading() and not any(clause.figures for clause in clauses):
        return _named_rate(said, context)
    return reading


def _named_rate(said: str, context: Context) -> Reading:
    """A rate's name with no figure answers "which rate?", or else needs a figure."""
    names = Names(context)
    named = names.rates_in(said)
    if intents.NEGATION.search(said):
        return Reading()
    if context.draft and context.draft.unnamed:
        if named or (_ALL.search(said) and not names.is_vague(said)):
            terms = dict.fromkeys(named or names.rates, context.draft.unnamed[0])
            return offer(None, terms, [], context)
        raise names.ask_which()
    if len(named) == 1 and len(said.split()) <= 3:
        return Reading(question=str(ask_for(named[0])), partial=Draft(unsettled=(named[0],)))
    return Reading()


def _gathered(proposal: Proposal, said: str, context: Context) -> Reading:
    if proposal.question:
        raise Unclear(proposal.extra or proposal.question)
    reading = offer(proposal.price_minor, proposal.terms, proposal.outside, context)
    if proposal.doubt and reading.unit_price_minor is None:
        raise Unclear(proposal.doubt)
    if reading.outside:
        return reading
    if reading.intent is Intent.OFFER:
        is_follow_up = context.draft is not None and reading.unit_price_minor is None
        return reading if is_follow_up else _unless_repeated(reading, said, context)
    if intents.leaves(said):
        return Reading(intent=Intent.LEAVE)
    if intents.asks_why(said):
        return Reading(intent=Intent.WHY)
    if not proposal.refuses and assent.agrees(said, context, firmly=proposal.hints):
        return acceptance(said, context)
    if proposal.refuses or intents.refuses(said):
        return Reading(intent=Intent.HOLD)
    if proposal.hints:
        raise Unclear("What figure do you have in mind?")
    return Reading()


def acceptance(said: str, context: Context) -> Reading:
    """A yes, with the price if it names it. Raises `Unclear` if it could be naming another."""
    theirs = context.positions[1]
    figures = (one for clause in clauses_of(said) for one in clause.figures)
    named = {
        price.stated_price(one, context, context.quantity)
        for one in figures
        if could_be_money(one)
        and is_an_amount(one)
        and (one.currencies or not price.is_stray(one, context))
    }
    if named - {theirs and theirs.unit_price_minor}:
        raise Unclear(intents.ACCEPT_OR_CHANGE)
    return Reading(intent=Intent.ACCEPT, unit_price_minor=next(iter(named), None))


def _unless_repeated(reading: Reading, said: str, context: Context) -> Reading:
    """Figures that are already on the table may be a yes, a no or a query, and not an offer."""
    price_minor = reading.unit_price_minor
    is_theirs, is_mine = (_repeats(reading, terms) for terms in (context.theirs, context.mine))
    if (is_theirs or is_mine) and intents.leaves(said):
        return Reading(intent=Intent.LEAVE)
    # Agreeing to one of several terms is not agreeing to the offer.
    if is_theirs and price_minor is not None:
        with suppress(Unclear):
            # "95 is a fair price" is sales talk when it is also the writer's own.
            if assent.agrees(said, context, firmly=is_mine):
                return acceptance(said, context)
    if is_mine and intents.refuses(said):
        return Reading(intent=Intent.HOLD, unit_price_minor=price_minor)
    # The other side's own figure is more often scorned than offered back.
    if is_theirs and not is_mine and intents.refuses(said) and not _WILLING.search(said):
        return Reading(intent=Intent.HOLD)
    return reading


def _repeats(reading: Reading, terms: Terms | None) -> bool:
    return (
        terms is not None
        and reading.unit_price_minor in (None, terms.unit_price_minor)
        and reading.terms.items() <= terms.options.items()
    )
