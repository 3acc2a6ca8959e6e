"""Short answers such as "ok" and "no", which mean nothing until one knows what was asked."""

import re
from enum import Enum, auto

from negotiation.people.conversation import Confirmed, Conversation, Said
from negotiation.reading.patterns import either, phrases
from negotiation.reading.wording import plain


class Answer(Enum):
    # These two name the terms that wait to be confirmed, whatever else was asked.
    CONFIRM = auto()
    CANCEL = auto()
    YES = auto()
    NO = auto()
    # A yes that could as well be to the other side's offer.
    DEAL = auto()


_POLITE = either("please; pls; thanks; thank you; then; well; oh; great; good")
_YES = either(r"""
    y; ye[sph]?; yeah; yup; ya; aye; o ?k(?:ay|ey)?; kk?; sure; alright; all right; correct; right
    exactly; that is (?:right|correct); send(?: it)?; go ahead; do it; of course; \U0001f44d
""")
_WORDS = {
    Answer.CONFIRM: rf"(?:{_YES} )?(?:i |we )?confirm(?:ed)?(?: it| that)?",
    Answer.CANCEL: r"(?:no )?(?:cancel(?: it| that)?|never ?mind|do not send(?: it)?)",
    Answer.YES: rf"{_YES}(?: {_YES})*",
    Answer.NO: r"(?:n|no|nope|nah)(?: no)*(?: (?:it is|they are) not| not a condition)?|wrong",
    Answer.DEAL: rf"(?:{_YES} )?(?:deal|agreed|done|fine|(?:i |we )?(?:accept(?:ed)?|agree))",
}
_ANSWERS = {
    answer: re.compile(rf"(?:{_POLITE} )*(?:{words})(?: {_POLITE})*")
    for answer, words in _WORDS.items()
}
_THE_OFFER = phrases(r"your (?:\w+ )?(?:offer|price|terms|number|figure|bid); \d+")
_ACCEPTING = phrases("accept(?:ed)?; deal")


def answer_in(text: str) -> Answer | None:
    """The answer that a message is, if it is nothing more. "Ok?" asks, and does not answer."""
    words = " ".join(re.sub(r"[.,!;:'\"`)(-]", " ", plain(text)).split())
    return next((answer for answer, form in _ANSWERS.items() if form.fullmatch(words)), None)


def names_the_offer(text: str) -> bool:
    """Whether a yes says what it is to, as "we accept your offer" and "89 it is" do."""
    return bool(_THE_OFFER.search(plain(text)))


def speaks_of_accepting(text: str) -> bool:
    return names_the_offer(text) or bool(_ACCEPTING.search(plain(text)))


def operator_may_have_asked(conversation: Conversation) -> bool:
    """Whether an operator has written since the person last made a move."""
    for entry in reversed(conversation.entries):
        if isinstance(entry, Confirmed) and entry.author == "person":
            break
        if isinstance(entry, Said) and entry.author == "operator":
            return True
    return False


def spoke_since(conversation: Conversation, number: int) -> bool:
    """Whether the other side has said anything after the entry with this number."""
    later = conversation.entries[number + 1 :]
    return any(isinstance(one, Said) and one.author != "person" for one in later)


def offer_is_the_last_word(conversation: Conversation, step: int) -> bool:
    return not any(one.step == step and one.author != "person" for one in conversation.all(Said))
