"""The coded reader: English text in, a typed proposal or a question out."""

from msgspec.structs import replace

from negotiation.reading import intents
from negotiation.reading.conditions import accounted
from negotiation.reading.draft import Draft
from negotiation.reading.human import asks_for_a_human
from negotiation.reading.names import Names, ask_for
from negotiation.reading.numerals import clauses_of
from negotiation.reading.patterns import phrases
from negotiation.reading.placing import proposal_in
from negotiation.reading.proposal import Proposal
from negotiation.reading.reading import MAX_MESSAGE_CHARACTERS, Context, Intent, Reading, Unclear
from negotiation.reading.wording import own_words, plain

TOO_LONG = f"That message is over {MAX_MESSAGE_CHARACTERS:,} characters. Could you shorten it?"
_WILLING = phrases(
    r"(?:i|we) (?:can|could|will|would) (?:do|offer|pay|give|go)|ok|okay|^\W*\d[\d.,]*$"
)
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
    proposal = proposal_in(clauses, context)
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
    intent = intents.intent_of(said)
    if proposal.hints and intent in (Intent.NONE, Intent.ACCEPT):
        raise Unclear("What figure do you have in mind?")
    if proposal.refuses and intent in (Intent.NONE, Intent.ACCEPT):
        intent = Intent.HOLD
    return Reading(intent=intent)


def _unless_repeated(reading: Reading, said: str, context: Context) -> Reading:
    """Figures that are already on the table may be a yes, a no or a query, and not an offer."""
    for terms, is_theirs in ((context.theirs, True), (context.mine, False)):
        if (
            terms
            and reading.unit_price_minor in (None, terms.unit_price_minor)
            and reading.terms.items() <= terms.options.items()
        ):
            intent = intents.intent_of(said)
            # Agreeing to one of several terms is not agreeing to the offer.
            agrees = is_theirs and reading.unit_price_minor is not None
            if intent is not Intent.NONE and (intent is not Intent.ACCEPT or agrees):
                return Reading(intent=intent)
            # The other side's own figure is more often scorned than offered back.
            if is_theirs and intent is Intent.NONE and not _WILLING.search(said):
                raise Unclear(intents.ACCEPT_OR_PROPOSE)
    return reading
