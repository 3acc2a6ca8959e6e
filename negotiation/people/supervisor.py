"""Route each thing that a person does: to a question, a reason, a confirmation or an operator.

It is deterministic, and it makes no move itself. A confirmed move goes to the engine.
"""

import re
from collections.abc import Callable
from functools import lru_cache

from msgspec import Struct

from negotiation.people.conversation import (
    Asked,
    Cause,
    Confirmed,
    Conversation,
    Dropped,
    Noticed,
    Proposed,
    Said,
)
from negotiation.people.proposals import NotNegotiable, caution, propose
from negotiation.people.screening import Refused, screen
from negotiation.people.table import Table
from negotiation.reading import coded
from negotiation.reading.draft import Draft
from negotiation.reading.reading import Context, Intent, Mood, Reading, Unclear
from negotiation.sources.reasons import Sources
from protocol.errors import HiggleError, InputError
from protocol.text import clean

MAX_MESSAGES = 500
MAX_MESSAGES_A_MINUTE = 30

Reader = Callable[[str, Context], Reading]

_YES = re.compile(r"(?:confirm(?:ed)?|yes|y)\W*", re.I)
_NO = re.compile(r"(?:cancel|no|n)\W*", re.I)
_MOVES = (Intent.OFFER, Intent.ACCEPT, Intent.HOLD, Intent.LEAVE)
_NOT_YET = "It is our turn, so that was not taken as an offer. Please wait for our answer."
_HELP = "I found no terms in that. You can make an offer, accept ours, ask why, or ask for a human."


class _Action(Struct, frozen=True, tag_field="action", tag=str.lower, forbid_unknown_fields=True):
    pass


class Say(_Action, frozen=True):
    text: str


class Confirm(_Action, frozen=True):
    """`number` names the proposal that the person was looking at."""

    number: int


class Drop(_Action, frozen=True):
    pass


class Human(_Action, frozen=True):
    pass


Action = Say | Confirm | Drop | Human


# A folder is indexed once in a process.
_sources_in = lru_cache(maxsize=16)(Sources)


class Supervisor(Struct, frozen=True):
    """For one moment of one conversation. What raises `Refused` has changed nothing."""

    conversation: Conversation
    table: Table
    now: int
    sources: str = ""
    read: Reader = coded.read

    def take(self, action: Action) -> None:
        match action:
            case Say(text=text):
                self._hear(text)
            case Confirm(number=number):
                self._confirm(number)
            case Drop():
                self._drop()
            case Human():
                self._hand_off("asked")

    def _hear(self, text: str) -> None:
        screen(text)
        self._check_rate()
        step = self.table.step
        pending = self.conversation.pending(step) if self._is_persons_turn() else None
        words = clean(text)
        self.conversation.entries.append(Said(self.now, step, "person", words))
        draft = self.conversation.draft(step) or Draft()
        if pending and _YES.fullmatch(words):
            self._confirm(pending[0])
        elif (pending or draft != Draft()) and _NO.fullmatch(words):
            self._drop()
        elif (draft.unsettled or draft.unnamed) and _YES.fullmatch(words):
            # It answers no such question, and must not be taken for accepting our offer.
            self._propose(Reading(intent=Intent.OFFER))
        else:
            self._read(text)

    def _read(self, text: str) -> None:
        try:
            reading = self.read(text, self._context())
        except HiggleError as error:
            self._hand_off("unread", clean(str(error)))
            return
        constraints = tuple(clean(one, 200) for one in reading.constraints)
        noticed = Noticed(self.now, self.table.step, constraints, reading.urgent, reading.mood)
        self.conversation.entries.append(noticed)
        self._route(text, reading)

    def _route(self, text: str, reading: Reading) -> None:
        attended = self.conversation.control is not None
        if reading.intent is Intent.HUMAN:
            self._hand_off("asked")
        elif reading.outside:
            self._hand_off("outside_mandate", clean("; ".join(reading.outside), 200))
        elif reading.intent in _MOVES and not reading.question:
            self._propose(reading)
        elif attended:
            # Anything but a move is for the operator to answer.
            return
        elif reading.intent is Intent.WHY:
            self._explain(text)
        elif reading.question and self._is_persons_turn():
            self._ask(reading.question, self._merged(reading.partial))
        else:
            self._say(_acknowledgement(reading) + _HELP)

    def _propose(self, reading: Reading) -> None:
        if not self._is_persons_turn():
            over = self.table.turn is None
            self._say("The bargaining is over." if over else _NOT_YET)
            return
        draft = self._merged(Draft(reading.unit_price_minor, reading.terms))
        try:
            move, terms = propose(reading.intent, draft, self.table)
        except NotNegotiable as request:
            self._hand_off("outside_mandate", str(request))
        except Unclear as question:
            about = (question.about,) if question.about else ()
            self._ask(str(question), draft.merged(Draft(unsettled=about)))
        else:
            warning = caution(self.conversation.own_stake, self.table, move, terms)
            self._say(f"{_acknowledgement(reading)}{warning}Please check that I have understood.")
            self.conversation.entries.append(Proposed(self.now, self.table.step, move, terms))

    def _merged(self, later: Draft) -> Draft:
        return (self.conversation.draft(self.table.step) or Draft()).merged(later)

    def _ask(self, question: str, draft: Draft) -> None:
        self._withdraw_proposal()
        self._say(question)
        if draft != Draft():
            self.conversation.entries.append(Asked(self.now, self.table.step, draft))

    def _explain(self, question: str) -> None:
        table = self.table
        try:
            sources = _sources_in(self.sources) if self.sources else None
            found = sources and sources.explain(question, table.facts(), table.disputed())
        except InputError as error:
            self._hand_off("no_reason", str(error))
            return
        if found:
            said = Said(self.now, table.step, "agent", found.text, found.title, found.place)
            self.conversation.entries.append(said)
        else:
            self._hand_off("no_reason")

    def _confirm(self, number: int) -> None:
        pending = self.conversation.pending(self.table.step)
        if pending is None or pending[0] != number or not self._is_persons_turn():
            raise Refused("Those terms no longer wait to be confirmed, so nothing was sent.")
        move, terms = pending[1].move, pending[1].terms
        self.conversation.entries.append(
            Confirmed(self.now, self.table.step, "person", move, terms)
        )

    def _drop(self) -> None:
        if self._withdraw_proposal():
            self._say("Nothing was sent. What would you like to propose?")

    def _withdraw_proposal(self) -> bool:
        """Or a "yes" to a later question would confirm terms that the person had moved on from."""
        step = self.table.step
        if is_open := bool(self.conversation.pending(step) or self.conversation.draft(step)):
            self.conversation.entries.append(Dropped(self.now, step))
        return is_open

    def _hand_off(self, cause: Cause, detail: str = "") -> None:
        self._withdraw_proposal()
        self.conversation.hand_off(self.now, self.table.step, cause, detail)

    def _say(self, text: str) -> None:
        self.conversation.entries.append(Said(self.now, self.table.step, "agent", text))

    def _is_persons_turn(self) -> bool:
        return self.conversation.awaits_person(self.table)

    def _check_rate(self) -> None:
        times = [said.at for said in self.conversation.all(Said) if said.author == "person"]
        if len(times) >= MAX_MESSAGES:
            raise Refused(f"This conversation has reached its limit of {MAX_MESSAGES} messages.")
        if sum(at > self.now - 60 for at in times) >= MAX_MESSAGES_A_MINUTE:
            raise Refused("That is too many messages at once. Please wait a minute.")

    def _context(self) -> Context:
        table, opening = self.table, self.table.opening
        return Context(
            side=table.side,
            currency=opening.currency,
            quantity=opening.list_terms.quantity,
            mine=table.last(table.side),
            theirs=table.last(table.agents_side),
            list_terms=opening.list_terms,
            negotiable=opening.negotiable,
            draft=self.conversation.draft(table.step),
        )


def _acknowledgement(reading: Reading) -> str:
    """Fixed sentences, since the person's own words are never echoed as the agent's."""
    if reading.mood is Mood.FRUSTRATED:
        return "I am sorry that this has been frustrating. "
    if reading.constraints:
        return "Thank you for explaining. "
    return "I understand that time is short. " if reading.urgent else ""
