"""All that was said and decided around one negotiation. It only grows; the rest is derived."""

from collections.abc import Callable, Iterable
from typing import Literal, TypeVar

from msgspec import Struct, field

from negotiation.people.table import Table
from negotiation.reading.draft import Draft
from negotiation.reading.reading import Intent
from negotiation.rivals import best_rival_minor
from negotiation.valuation import Valuation
from negotiation.view import Decision, View
from protocol.rulebook import Move
from protocol.terms import Terms

Author = Literal["person", "agent", "operator"]
Cause = Literal["asked", "deadlock", "outside_mandate", "no_reason", "unread"]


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


class Confirmed(_Entry, frozen=True):
    """A move for the engine to play at this step, if its guards allow."""

    author: Author
    move: Move
    terms: Terms | None

    def decision(self) -> Decision:
        why = f"The {self.author} confirmed it."
        if self.terms is None or self.move is Move.ACCEPT:
            return Decision(self.move, why=why)
        # A hold is spelt out too, or the optimizer would choose the terms of a first one.
        return Decision.counter(self.terms.unit_price_minor, terms=self.terms.options, why=why)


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
    | Confirmed
    | HandedOff
    | TakenOver
    | HandedBack
    | Resumed
)

_E = TypeVar("_E", bound=_Entry)


class Stake(Struct, frozen=True):
    """What one side's negotiator privately knew at its last turn. Never the hard cap."""

    opening_minor: int
    limit_minor: int
    valuation: Valuation | None = None
    best_rival_minor: int | None = None
    precedent_minor: int | None = None

    @staticmethod
    def of(view: View, precedent_minor: int | None = None) -> "Stake":
        rival = best_rival_minor(view)
        return Stake(view.opening_minor, view.limit_minor, view.valuation, rival, precedent_minor)

    def equivalent(self, terms: Terms) -> int:
        return self.valuation.equivalent(terms) if self.valuation else round(terms.unit_price_minor)


class Conversation(Struct):
    """`stake` is the agent's, once one that we run has had a turn. `own_stake` is the person's."""

    entries: list[Entry] = field(default_factory=list)
    stake: Stake | None = None
    own_stake: Stake | None = None

    def all(self, kind: type[_E]) -> list[_E]:
        return [entry for entry in self.entries if isinstance(entry, kind)]

    def confirmed(self, author: Author, step: int) -> Confirmed | None:
        found = (one for one in self.all(Confirmed) if (one.author, one.step) == (author, step))
        return next(found, None)

    def awaits_person(self, table: Table) -> bool:
        return table.turn is table.side and not self.confirmed("person", table.step)

    def pending(self, step: int) -> tuple[int, Proposed] | None:
        """The proposal that awaits confirmation, with the number that a confirmation must name."""
        for number, entry in reversed(list(enumerate(self.entries))):
            if isinstance(entry, Proposed) and entry.step == step:
                return number, entry
            if isinstance(entry, Dropped | Confirmed):
                break
        return None

    def draft(self, step: int) -> Draft | None:
        """What the person has put forward in this turn, and neither confirmed nor cancelled."""
        match self.last(Proposed, Asked, Dropped, Confirmed):
            case Asked() as asked if asked.step == step:
                return asked.draft
            case Proposed(terms=Terms() as terms) as proposed if proposed.step == step:
                return Draft(round(terms.unit_price_minor), terms.options)
        return None

    @property
    def remarks(self) -> tuple[str, ...]:
        """Those that the person has neither called conditions nor said are none."""
        found: tuple[str, ...] = ()
        for entry in self.entries:
            if isinstance(entry, Remarked):
                found += entry.sentences
            elif isinstance(entry, Cleared) and entry.sentences:
                found = _without(found, entry.sentences)
            elif isinstance(entry, Cleared | Conditioned):
                found = ()
        return tuple(dict.fromkeys(found))

    @property
    def conditions(self) -> tuple[str, ...]:
        """The person's conditions, from turn to turn, until they are declined or withdrawn."""
        return self._conditions_since(lambda ruled: not ruled.agreed)

    @property
    def awaits_ruling(self) -> bool:
        return bool(self._conditions_since(lambda _: True))

    def _conditions_since(self, ends_them: Callable[[Ruled], bool]) -> tuple[str, ...]:
        found: tuple[str, ...] = ()
        for entry in self.entries:
            if isinstance(entry, Conditioned):
                found += entry.sentences
            elif isinstance(entry, Withdrawn):
                found = _without(found, entry.sentences)
            elif isinstance(entry, Ruled) and ends_them(entry):
                found = ()
        return tuple(dict.fromkeys(found))

    def declined(self, step: int) -> tuple[str, ...]:
        """The conditions that the offer that stands may have been made on, and has lost."""
        found: tuple[str, ...] = ()
        for number, entry in enumerate(self.entries):
            if isinstance(entry, Ruled) and entry.step == step and not entry.agreed:
                found += Conversation(self.entries[:number]).conditions
            elif isinstance(entry, Withdrawn):
                found = _without(found, entry.sentences)
        return found

    def bars_agent(self, step: int) -> bool:
        """For the agent's turn. It cannot weigh a condition, or what may yet prove to be one."""
        return bool(self.conditions or self.remarks or self.declined(step))

    def last(self, *kinds: type[Entry]) -> Entry | None:
        return next((one for one in reversed(self.entries) if isinstance(one, kinds)), None)

    @property
    def control(self) -> HandedOff | TakenOver | None:
        """None while the agent has the floor."""
        for entry in reversed(self.entries):
            if isinstance(entry, HandedOff | TakenOver | HandedBack | Resumed):
                return None if isinstance(entry, HandedBack | Resumed) else entry
        return None

    @property
    def operator(self) -> str | None:
        return control.operator if isinstance(control := self.control, TakenOver) else None

    @property
    def is_out_for_conditions(self) -> bool:
        """Whether they are all that an operator was called for, and none has come yet."""
        return isinstance(control := self.control, HandedOff) and control.cause == "outside_mandate"

    def hand_off(self, at: int, step: int, cause: Cause, detail: str = "") -> None:
        if self.control is None or (self.is_out_for_conditions and cause != "outside_mandate"):
            self.entries += [
                HandedOff(at, step, cause, detail),
                Said(at, step, "agent", _TOLD[cause]),
            ]


def _without(sentences: tuple[str, ...], gone: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(one for one in sentences if one not in gone)


def quote(sentences: Iterable[str]) -> str:
    return " and ".join(f"\u201c{one.removesuffix('.')}\u201d" for one in sentences)


# A deadlock's wording is the same whether or not the agent's limit is the cause.
_TOLD: dict[Cause, str] = {
    "asked": "Of course. I have asked a colleague to join, and they will answer you here.",
    "deadlock": "We seem to be stuck, so I have asked a colleague to take a look.",
    "outside_mandate": "That is not something I can decide, so I have asked a colleague to join.",
    "no_reason": "I have no source that answers that, so I have asked a colleague to explain.",
    "unread": "I could not read that just now, so I have asked a colleague to join.",
}
