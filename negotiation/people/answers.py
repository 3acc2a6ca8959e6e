"""Short answers such as "ok" and "no", which mean nothing until one knows what was asked."""

import re
from enum import Enum, auto

from negotiation.reading.numerals import Unit, clauses_of, masked
from negotiation.reading.patterns import either, phrases
from negotiation.reading.wording import plain
from protocol.terms import Terms


class Answer(Enum):
    # These two name the terms that wait to be confirmed, whatever else was asked.
    CONFIRM = auto()
    CANCEL = auto()
    YES = auto()
    NO = auto()
    # A yes that could as well be to the other side's offer.
    DEAL = auto()
    # Approval in other words, such as "all looks fine". It confirms nothing.
    PRAISE = auto()


_POLITE = either("please; pls; thanks; thank you; then; well; oh; great; good")
_YES = either(r"""
    y; ye[sph]?; yeah; yup; ya; aye; o ?k(?:ay|ey)?; kk?; sure; alright; all right; correct; right
    exactly; that is (?:right|correct); go ahead; do it; of course; \U0001f44d
    (?:send|submit)(?: it| that| this| (?:the|my|our) offer)?(?: over| through)?
""")
_WORDS = {
    Answer.CONFIRM: rf"(?:{_YES} )?(?:i |we )?confirm(?:ed)?(?: it| that)?",
    Answer.CANCEL: r"(?:no )?(?:cancel(?: it| that)?|never ?mind|do not send(?: it)?)",
    Answer.YES: rf"{_YES}(?: (?:{_POLITE} )*{_YES})*",
    Answer.NO: r"(?:n|no|nope|nah)(?: no)*(?: (?:it is|they are) not| not a condition)?|wrong",
    Answer.DEAL: rf"(?:{_YES} )?(?:deal|agreed|done|fine|(?:i |we )?(?:accept(?:ed)?|agree))",
}
_ANSWERS = {
    answer: re.compile(rf"(?:{_POLITE} )*(?:{words})(?: {_POLITE})*")
    for answer, words in _WORDS.items()
}
_PRAISING = either(r"""
    good; great; fine; perfect; correct; right; accurate; lovely; excellent; nice; cool; brilliant
    lgtm; spot on; exactly; absolutely; definitely; affirmative; indeed; proceed; ready; happy
    go for it; got it; the one; that is it; what (?:i|we) (?:meant|said|want); checks out; in order
    sure thing; no changes?; nothing to (?:add|change); is (?:my|our) offer; go with (?:that|it)
    approved?; go(?! ahead); works?
""")
# No condition can be made of these, since they have no noun, negative or loose preposition.
_GLUE = either(r"""
    that; this; it; all; everything; is; am; are; i; we; looks?; seems?; sounds?; very
    you(?: have| can| may)?; just; so; and; (?:to|by|for|with) (?:me|us); with (?:that|it|this)
    to (?:go|send); please do; as it is; as shown; about
""")
_PRAISE = re.compile(rf"(?<!\S)(?:{_PRAISING}|{_YES})(?!\S)")
_PADDING = re.compile(rf"(?<!\S)(?:{_PRAISING}|{_GLUE}|{_YES}|{_POLITE})(?!\S)")
_SHOWN = (Unit.BARE, Unit.MONEY, Unit.COUNT)
_COUNTS = re.compile(r"\b(?:all|quantity|units)\b", re.IGNORECASE)
_LABELS = phrases("(?:all |for |at )? *#; each; total; quantity; price; the")
_THE_OFFER = phrases(r"your (?:\w+ )?(?:offer|price|terms|number|figure|bid)")
_ACCEPT = phrases("accept(?:ed)?")
_DEAL = phrases("deal")
_LEAVING = re.compile(r"(?:(?:ok|then|i|we|will),? )*(?:walk(?: away)?|leave|quit)(?: then)?\W*")
_COMMANDS = ("accept", "confirm", "cancel", "human")


def answer_in(text: str) -> Answer | None:
    """The answer that a message is, if it is nothing more. "Ok?" asks, and does not answer."""
    words = " ".join(re.sub(r"[.,!;:'\"`)(-]", " ", plain(text)).split())
    found = next((answer for answer, form in _ANSWERS.items() if form.fullmatch(words)), None)
    if found is None and _PRAISE.search(words) and not _PADDING.sub("", words).strip():
        return Answer.PRAISE
    return found


def is_leaving(text: str) -> bool:
    """Whether it is just the chat's own word for that."""
    return bool(_LEAVING.fullmatch(plain(text).strip()))


def respelt(text: str) -> str:
    """A lone word that the chat asks for, with a letter dropped, doubled or swapped put right."""
    from rapidfuzz.distance import OSA

    word = text.strip(" .!").lower()
    near = (
        one
        for one in _COMMANDS
        if word[:1] == one[0]
        and set(word) <= set(one)
        and OSA.distance(word, one, score_cutoff=1) == 1
    )
    return next(near, text)


def repeats(text: str, shown: Terms, currency: str) -> bool:
    """Whether it is a yes with nothing but figures of the terms shown, as "97 is right" is."""
    clauses = list(clauses_of(plain(text)))
    amounts = (shown.unit_price_minor, shown.total_minor)
    named = [one for clause in clauses for one in clause.figures]
    figures = [n for n in named if n.unit is not Unit.DAYS or n.value != shown.delivery_days]
    # The quantity alone might be a new price.
    is_a_price = [one.value for one in figures] == [shown.quantity] and not _COUNTS.search(text)
    others = [one for one in figures if one.value != shown.quantity]
    are_known = all(one.minor(currency) in amounts for one in others)
    if is_a_price or not are_known or any(one.unit not in _SHOWN for one in figures):
        return False
    rest = _LABELS.sub(" ", " ".join(map(masked, clauses)))
    return bool(named) and answer_in(rest) not in (None, Answer.NO, Answer.CANCEL)


def names_the_offer(text: str, offer: Terms | None, currency: str) -> bool:
    """Whether a yes says what it is to, as "we accept your offer" and "89 it is" do.

    Of figures only the offer's price does, since both sides have the same quantity and days.
    """
    said = plain(text)
    amounts = {
        figure.minor(currency)
        for clause in clauses_of(said)
        for figure in clause.figures
        if figure.value and figure.unit in (Unit.BARE, Unit.MONEY)
    }
    has_its_price = offer is not None and bool(
        amounts & {offer.unit_price_minor, offer.total_minor}
    )
    return has_its_price or bool(_THE_OFFER.search(said))


def says_accept(text: str) -> bool:
    return bool(_ACCEPT.search(plain(text)))


def speaks_of_accepting(text: str) -> bool:
    return says_accept(text) or bool(_DEAL.search(plain(text)))
