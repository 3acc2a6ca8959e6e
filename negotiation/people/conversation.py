"""How a conversation stands. Each entry updates that once, and nothing looks back through them."""

from collections.abc import Iterable
from typing import TypeVar

from msgspec import Struct, field

from negotiation.people import entries as e
from negotiation.people.entries import ASIDES, Author, Cause, Entry
from negotiation.people.table import Table
from negotiation.reading.draft import Draft
from negotiation.rivals import best_rival_minor
from negotiation.valuation import Valuation
from negotiation.view import View
from protocol.rulebook import ACCEPT
from protocol.terms import Terms

MAX_MESSAGES_A_MINUTE = 30

_E = TypeVar("_E", bound=Entry)
_Sentences = tuple[str, ...]

# So many different drafts in one turn are taken to differ from any offer.
_MOST_DRAFTS = 8


class Stake(Struct, frozen=True):
    """What one side's negotiator privately knew at its last turn. Never the hard cap.

    One that `closes_at_limit` takes every last offer that is within its limits, and no other.
    """

    opening_minor: int
    limit_minor: int
    valuation: Valuation | None = None
    best_rival_minor: int | None = None
    precedent_minor: int | None = None
    budget_minor: int | None = None
    closes_at_limit: bool = False

    @staticmethod
    def of(view: View, precedent_minor: int | None = None) -> "Stake":
        known = (view.valuation, best_rival_minor(view), precedent_minor, view.budget_minor)
        return Stake(view.opening_minor, view.limit_minor, *known)

    def equivalent(self, terms: Terms) -> int:
        return self.valuation.equivalent(terms) if self.valuation else round(terms.unit_price_minor)

    def is_sure_to_refuse(self, ask: Terms) -> bool:
        """For a buyer, of a supplier's last offer."""
        is_ruled_out = self.valuation is not None and not self.valuation.accepts(ask)
        is_over_budget = self.budget_minor is not None and ask.total_minor > self.budget_minor
        is_over = self.equivalent(ask) > self.limit_minor
        return self.closes_at_limit and (is_over or is_ruled_out or is_over_budget)


class SinceLastOffer(Struct):
    """What holds only until the next offer is made."""

    number: int = 0
    # The proposal that awaits confirmation, with the number that a confirmation must name.
    pending: tuple[int, e.Proposed] | None = None
    # What the person has put forward, and neither confirmed nor cancelled.
    draft: Draft | None = None
    # The offer that came with their latest conditions.
    held: Draft = field(default_factory=Draft)
    # The conditions that the offer that stands may have been made on, and has lost.
    declined: _Sentences = ()
    drafts: list[Draft] = []
    has_countered: bool = False

    def had_other_than(self, accepted: Terms) -> bool:
        """Whether the person has put forward anything else, whatever became of it."""
        fits = len(self.drafts) < _MOST_DRAFTS and all(one.fits(accepted) for one in self.drafts)
        return self.has_countered or not fits

    def follow(self, number: int, entry: Entry) -> None:
        match entry:
            case e.Proposed(terms=terms):
                self.pending = number, entry
                self.draft = Draft(round(terms.unit_price_minor), terms.options) if terms else None
                self.has_countered |= terms is not None and entry.move is not ACCEPT
            case e.Asked():
                self.draft = entry.draft
            case e.Conditioned():
                self.held = entry.draft
            case e.Dropped() | e.Confirmed() | e.HeldBack():
                self.pending = self.draft = None
        if isinstance(entry, e.Asked | e.Conditioned) and entry.draft not in self.drafts:
            self.drafts = [*self.drafts, entry.draft][:_MOST_DRAFTS]


class Conversation(Struct, omit_defaults=True):
    """One negotiation's talk. `entries` are the last of `length`: as many as its reader asked for.

    `stake` is the agent's, once one that we run has had a turn. `own_stake` is the person's.
    """

    entries: list[Entry] = []
    length: int = 0
    stake: Stake | None = None
    own_stake: Stake | None = None
    step: SinceLastOffer = field(default_factory=SinceLastOffer)
    last_moves: dict[Author, e.Confirmed] = {}
    operators_steps: list[int] = []
    repeated_steps: list[int] = []
    held_back: Terms | None = None

    # None while no operator is wanted.
    control: e.HandedOff | e.TakenOver | None = None
    # The first call that leaves the agent the floor. It outlasts a graver one that is taken back.
    aside: e.HandedOff | None = None
    handed_back_at: int = -1

    # Those that the person has neither called conditions nor said are none.
    remarks: _Sentences = ()
    # From turn to turn, until they are declined or withdrawn.
    conditions: _Sentences = ()
    unruled: _Sentences = ()
    # Those that an operator's move, or an acceptance, has been made on.
    built_on: _Sentences = ()

    last_said: list[e.Said] = []
    last_words: str = ""
    our_last: e.Said | None = None
    spoke_since_proposal: bool = False
    # Whether an operator has written since the person last made a move.
    operator_may_have_asked: bool = False
    # A question about remarks or conditions, while it is the last thing that was asked.
    query: e.Queried | e.Withdrawing | None = None
    has_open_question: bool = False
    # Messages that the agent made nothing of, since it last understood a move or an answer.
    misses: int = 0
    messages: int = 0
    message_times: list[int] = []
    urgent: bool = False
    mood: str = ""

    def add(self, *entries: Entry) -> None:
        for entry in entries:
            step = self.at(entry.step)
            if step.number > self.step.number:
                self.step = step
            step.follow(self.length, entry)
            self._follow_talk(entry)
            self._follow_asides(entry)
            self._follow_conditions(entry, step)
            self._follow_control(entry)
            self.entries.append(entry)
            self.length += 1

    def hand_off(self, at: int, step: int, cause: Cause, detail: str = "") -> None:
        """Call an operator, unless one is here, or is called already for as grave a cause."""
        is_graver = self.is_out_for_conditions and cause != "outside_mandate"
        if self.agent_has_floor or is_graver or (cause in ASIDES and self.operator is None):
            self.add(e.HandedOff(at, step, cause, detail), e.Said(at, step, "agent", e.TOLD[cause]))

    def all(self, kind: type[_E]) -> list[_E]:
        return [entry for entry in self.entries if isinstance(entry, kind)]

    def numbered(self) -> Iterable[tuple[int, Entry]]:
        return enumerate(self.entries, self.length - len(self.entries))

    def at(self, step: int) -> SinceLastOffer:
        return self.step if self.step.number == step else SinceLastOffer(step)

    def confirmed(self, author: Author, step: int) -> e.Confirmed | None:
        """The author's last move, if it is for this step."""
        move = self.last_moves.get(author)
        return move if move and move.step == step else None

    def awaits_person(self, table: Table) -> bool:
        return table.turn is table.side and not self.confirmed("person", table.step)

    def move_for_agent(self, step: int) -> e.Confirmed | None:
        """What is to be played in place of the agent's own decision."""
        return self.confirmed("agent", step) or self.confirmed("operator", step)

    def waits_for_operator(self, table: Table) -> bool:
        """Whether it is our turn, and nothing will move until an operator does."""
        is_ours = table.turn is table.agents_side and self.stake is not None
        return is_ours and not self.agent_has_floor and not self.move_for_agent(table.step)

    def may_accept(self, table: Table) -> bool:
        """Out of turn our offer has to be made again, which takes a round and renews it."""
        if not table.terms_of(table.agents_side):
            return False
        if self.awaits_person(table):
            return not self.awaits_ruling
        return self.waits_for_operator(table) and not (table.closing or self.conditions)

    def bars_agent(self, step: int) -> bool:
        """For the agent's turn. It cannot weigh a condition, or what may yet prove to be one."""
        return bool(self.conditions or self.remarks or self.at(step).declined)

    @property
    def agent_has_floor(self) -> bool:
        return self.control is None or self.control == self.aside

    @property
    def awaits_ruling(self) -> bool:
        return bool(self.unruled)

    @property
    def operator(self) -> str | None:
        return self.control.operator if isinstance(self.control, e.TakenOver) else None

    @property
    def is_out_for_deadlock(self) -> bool:
        return isinstance(self.control, e.HandedOff) and self.control.cause == "deadlock"

    @property
    def is_out_for_conditions(self) -> bool:
        """Whether they are all that an operator was called for, and none has come yet."""
        return isinstance(self.control, e.HandedOff) and self.control.cause == "outside_mandate"

    def _follow_talk(self, entry: Entry) -> None:
        if isinstance(entry, e.Said):
            self.last_said = [*self.last_said[-2:], entry]
        match entry:
            case e.Said(author="person"):
                self.last_words = entry.text
                self.messages += 1
                self.message_times = [*self.message_times, entry.at][-MAX_MESSAGES_A_MINUTE:]
            case e.Said():
                self.our_last, self.spoke_since_proposal, self.query = entry, True, None
                self.operator_may_have_asked |= entry.author == "operator"
            case e.Noticed():
                self.urgent, self.mood = self.urgent or entry.urgent, entry.mood
            case e.Proposed():
                self.spoke_since_proposal = False
            case e.Queried() | e.Withdrawing():
                self.query = entry
            case e.Dropped() | e.Remarked():
                self.query = None
            case e.Confirmed(author="person"):
                self.operator_may_have_asked = False

    def _follow_asides(self, entry: Entry) -> None:
        match entry:
            case e.Referred():
                self.has_open_question = True
            case e.Missed():
                self.misses += 1
            case e.Proposed() | e.Cleared() | e.Conditioned():
                self.misses = 0
            case e.Said(author="operator") | e.HandedBack():
                self.has_open_question, self.misses = False, 0

    def _follow_conditions(self, entry: Entry, step: SinceLastOffer) -> None:
        match entry:
            case e.Remarked():
                self.remarks = _with(self.remarks, entry.sentences)
            case e.Cleared():
                self.remarks = _without(self.remarks, entry.sentences) if entry.sentences else ()
            case e.Conditioned():
                self.remarks = ()
                self.conditions = _with(self.conditions, entry.sentences)
                self.unruled = _with(self.unruled, entry.sentences)
            case e.Withdrawn():
                self.conditions = _without(self.conditions, entry.sentences)
                self.unruled = _without(self.unruled, entry.sentences)
                step.declined = _without(step.declined, entry.sentences)
            case e.Ruled(agreed=True):
                self.unruled = ()
            case e.Ruled():
                step.declined += self.conditions
                self.conditions = self.unruled = ()
            case e.Confirmed() if entry.author == "operator" or entry.move is ACCEPT:
                self.built_on = self.conditions

    def _follow_control(self, entry: Entry) -> None:
        match entry:
            case e.HandedOff() if entry.cause in ASIDES:
                self.aside = self.aside or entry
                self.control = self.control or entry
            case e.HandedOff() | e.TakenOver():
                self.control = entry
            case e.HandedBack():
                self.control, self.aside, self.handed_back_at = None, None, entry.step
            case e.Resumed():
                self.control = self.aside
            case e.HeldBack():
                self.held_back = entry.terms
            case e.Confirmed():
                self.last_moves[entry.author] = entry
                if entry.author == "operator":
                    self.operators_steps.append(entry.step)
                elif entry.author == "agent":
                    self.repeated_steps.append(entry.step)


def _with(sentences: _Sentences, more: _Sentences) -> _Sentences:
    return tuple(dict.fromkeys((*sentences, *more)))


def _without(sentences: _Sentences, gone: _Sentences) -> _Sentences:
    return tuple(one for one in sentences if one not in gone)


def quote(sentences: Iterable[str]) -> str:
    return " and ".join(f"\u201c{one.removesuffix('.')}\u201d" for one in sentences)
