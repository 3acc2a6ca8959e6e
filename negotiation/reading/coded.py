"""The coded reader: English text in, a typed proposal or a question out."""

from msgspec.structs import replace

from negotiation.reading import intents
from negotiation.reading.figures import clauses_of
from negotiation.reading.human import asks_for_a_human
from negotiation.reading.patterns import phrases
from negotiation.reading.proposal import Proposal
from negotiation.reading.reading import MAX_MESSAGE_CHARACTERS, Context, Intent, Reading, Unclear
from negotiation.reading.wording import own_words, plain

TOO_LONG = f"That message is over {MAX_MESSAGE_CHARACTERS:,} characters. Could you shorten it?"
_WILLING = phrases(
    r"(?:i|we) (?:can|could|will|would) (?:do|offer|pay|give|go)|ok|okay|^\W*\d[\d.,]*$"
)


def read(text: str, context: Context) -> Reading:
    if len(text) > MAX_MESSAGE_CHARACTERS:
        return Reading(question=TOO_LONG)
    words = own_words(text)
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
    proposal = Proposal(list(clauses_of(said)), context)
    reading = offer(proposal.price_minor, proposal.terms, proposal.outside, context)
    if proposal.doubt and reading.unit_price_minor is None:
        raise Unclear(proposal.doubt)
    if reading.outside:
        return reading
    if reading.intent is Intent.OFFER:
        return _unless_repeated(reading, said, context)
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
                raise Unclear("Do you accept that figure, or propose another?")
    return reading
