"""The things that can be said or decided in a conversation, as they are stored."""

from typing import Literal

from msgspec import Struct, field
from msgspec.structs import replace

from negotiation.reading.draft import Draft
from negotiation.reading.reading import Intent
from negotiation.view import Decision
from protocol.rulebook import Move
from protocol.terms import Terms

Author = Literal["person", "agent", "operator"]
Cause = Literal[
    "asked", "deadlock", "outside_mandate", "unread", "no_reason", "unanswered", "not_understood"
]
# For these an operator is called, and the agent goes on bargaining until one takes over.
ASIDES: tuple[Cause, ...] = ("no_reason", "unanswered", "not_understood")
# A deadlock's wording is the same whether or not the agent's limit is the cause.
TOLD: dict[Cause, str] = {
    "asked": "Of course. I have asked a colleague to join, and they will answer you here.",
    "deadlock": "We seem to be stuck, so I have asked a colleague to take a look.",
    "outside_mandate": "That is not something I can decide, so I have asked a colleague to join.",
    "unread": "I could not read that just now, so I have asked a colleague to join.",
    "no_reason": "I have no source that answers that, so I have asked a colleague to explain.",
    "unanswered": (
        "You asked something that I do not have the answer to, so I have passed it to a "
        "colleague, who will reply here."
    ),
    "not_understood": "I am sorry, I am not following, so I have asked a colleague to join.",
}


class _Entry(Struct, frozen=True, tag_field="entry", tag=str.lower):
    """`step` is the number of offers that had been made by then."""

    at: int
    step: int


class Said(_Entry, frozen=True):
    """The only entry whose text reaches the person.

    A quotation has its passage's title as `source`, and for the operator its `place` in a file.
    """

    author: Author
    text: str
    source: str = ""
    place: str = ""


class Noticed(_Entry, frozen=True):
    """What a person's message showed besides its terms."""

    constraints: tuple[str, ...] = ()
    urgent: bool = False
    mood: str = ""


class Referred(_Entry, frozen=True):
    """A question that the public facts do not answer. It is open until an operator writes."""

    question: str


class Missed(_Entry, frozen=True):
    """The agent made nothing of the person's message."""


class Overruled(_Entry, frozen=True):
    """An operator sent the next message though the sanitizer objected to these words of it."""

    operator: str
    words: tuple[str, ...]


class Proposed(_Entry, frozen=True):
    """A reading of the person's words. It binds nobody until they confirm it.

    One that is `doubted` was guessed from a bare yes, or has a warning. No bare yes confirms it.
    """

    move: Move
    terms: Terms | None
    doubted: bool = False


class Remarked(_Entry, frozen=True):
    """Sentences that the reader could not account for. The agent waits until they are settled."""

    sentences: tuple[str, ...]


class Queried(_Entry, frozen=True):
    """The agent asked whether the remarks are conditions. After a no, `intent` is proposed."""

    intent: Intent


class Cleared(_Entry, frozen=True):
    """The person's remarks so far are no conditions: these, or with none named, all of them."""

    sentences: tuple[str, ...] = ()


class Conditioned(_Entry, frozen=True):
    """The person set conditions that no term can hold. They take in all the remarks so far.

    `draft` is the offer that came with them.
    """

    sentences: tuple[str, ...]
    draft: Draft = field(default_factory=Draft)


class Withdrawing(_Entry, frozen=True):
    """The agent asked whether the person withdraws these conditions, and offers `draft` bare."""

    sentences: tuple[str, ...]
    draft: Draft


class Withdrawn(_Entry, frozen=True):
    """The person confirmed that they do."""

    sentences: tuple[str, ...]


class Ruled(_Entry, frozen=True):
    """An operator agreed to all the conditions so far, or declined them all."""

    operator: str
    agreed: bool


class Asked(_Entry, frozen=True):
    """What was clear when the agent asked a question. The answer is merged into it."""

    draft: Draft


class Dropped(_Entry, frozen=True):
    """The person did not mean what was proposed."""


class HeldBack(_Entry, frozen=True):
    """A vendor's confirmed last offer, unsent: the agent would refuse it, and ours would be gone.

    They can make no other, so they learn only what that refusal would have told them.
    """

    terms: Terms


class Confirmed(_Entry, frozen=True):
    """A move for the engine to play at this step, if its guards allow.

    The agent's is only ever a hold, which makes its offer afresh for the person to answer.
    """

    author: Author
    move: Move
    terms: Terms | None

    def decision(self) -> Decision:
        if self.author == "agent":
            return Decision(self.move, reason="bare", why="The person answers the standing offer.")
        why = f"The {self.author} confirmed it."
        if self.terms is None or self.move is Move.ACCEPT:
            return Decision(self.move, reason="bare", why=why)
        # A hold is spelt out too, or the optimizer would choose the terms of a first one.
        offer = Decision.counter(self.terms.unit_price_minor, terms=self.terms.options, why=why)
        return replace(offer, reason="bare")


class HandedOff(_Entry, frozen=True):
    cause: Cause
    detail: str = ""


class TakenOver(_Entry, frozen=True):
    operator: str


class HandedBack(_Entry, frozen=True):
    operator: str


class Resumed(_Entry, frozen=True):
    """What the agent handed off was taken back before any operator came."""


Entry = (
    Said
    | Noticed
    | Referred
    | Missed
    | Overruled
    | Proposed
    | Remarked
    | Queried
    | Cleared
    | Conditioned
    | Withdrawing
    | Withdrawn
    | Ruled
    | Asked
    | Dropped
    | HeldBack
    | Confirmed
    | HandedOff
    | TakenOver
    | HandedBack
    | Resumed
)
