"""A person is a negotiator whose decisions come from a conversation, and so is an operator.

Whatever they decide meets the same cap, floor and gate as any other negotiator's decision.
"""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

import msgspec
from msgspec.structs import replace

from negotiation.failures import require_whole_cents
from negotiation.hooks import HOOKS
from negotiation.llm import settings as llm
from negotiation.people.advised import Advised, board_of
from negotiation.people.conversation import Conversation, Stake
from negotiation.strategies.adaptive import Adaptive
from negotiation.strategies.reciprocal import Micro, TitForTat
from negotiation.strategies.time_based import Boulware, Conceder, Holder, TimeBased
from negotiation.turn import Answer, then
from negotiation.view import Decision, Negotiator, View, Wait
from protocol.errors import InputError
from protocol.rulebook import WALK_AWAY

PERSON = "person"

Find = Callable[[str], AbstractContextManager[Conversation | None]]
"""Lends the conversation of the negotiation with this counterparty, if it has one."""

_STUCK_ROUNDS = 3
# Nobody can say beforehand what a model or a plugin will make of a last offer.
_CLOSE_AT_LIMIT = (Adaptive, Advised, Boulware, Conceder, Holder, Micro, TimeBased, TitForTat)


class SeatSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """`sources` is the folder that the other side's agent may quote to this person.

    `reader` has the options of a model that reads their messages, in place of the coded reader.
    """

    sources: str = ""
    reader: dict[str, Any] | None = None


def read_settings(options: Mapping[str, Any]) -> SeatSettings:
    try:
        return msgspec.convert(dict(options), SeatSettings)
    except msgspec.ValidationError as error:
        raise InputError(f"Check the options of the person's seat: {error}.") from error


def person_factory(options: Mapping[str, Any]) -> Callable[[], Negotiator]:
    """With no store to keep a conversation in, as in a sweep, a person never answers."""
    if (reader := read_settings(options).reader) is not None:
        llm.read_settings(reader)
    return partial(Person, lambda counterparty: nullcontext())


class Person(msgspec.Struct):
    find: Find

    def decide(self, view: View) -> Decision | Wait:
        require_whole_cents(view, "A chat with a person")
        with self.find(view.counterparty) as conversation:
            if conversation is not None:
                conversation.own_stake = Stake.of(view)
                if move := conversation.confirmed("person", _step(view)):
                    return move.decision()
        return Wait("awaiting_person", f"A person has yet to answer {view.counterparty}.")


class Attended:
    """An agent that may face a person. It yields to an operator, and calls one when stuck."""

    def __init__(self, agent: Negotiator, find: Find, clock: Callable[[], int]) -> None:
        self._agent = agent
        self._find = find
        self._clock = clock

    def __getattr__(self, name: str) -> object:
        """Its agent's hooks."""
        if name not in HOOKS:
            raise AttributeError(name)
        return getattr(self._agent, name)

    def decide(self, view: View) -> Answer:
        agent, step = self._agent, _step(view)
        with self._find(view.counterparty) as conversation:
            if conversation is not None:
                require_whole_cents(view, "A chat with a person")
                stake = agent.stake(view) if isinstance(agent, Advised) else Stake.of(view)
                conversation.stake = replace(stake, closes_at_limit=type(agent) in _CLOSE_AT_LIMIT)
                if _is_stuck(view, stake, conversation):
                    detail = f"Their position has not improved in {_STUCK_ROUNDS} rounds."
                    conversation.hand_off(self._clock(), step, "deadlock", detail)
        if conversation is None:
            return agent.decide(view)
        if move := conversation.move_for_agent(step):
            return move.decision()
        if not self._has_floor(view):
            return _waits_for_operator(view)
        if isinstance(agent, Advised):
            return self._if_free(view, agent.decide(view, conversation.urgent, conversation.mood))
        return then(agent.decide(view), partial(self._if_free, view))

    def _has_floor(self, view: View) -> bool:
        with self._find(view.counterparty) as conversation:
            if conversation is not None and conversation.bars_agent(_step(view)):
                conversation.hand_off(self._clock(), _step(view), "outside_mandate")
        if conversation is None:
            return True
        return conversation.agent_has_floor and not conversation.move_for_agent(_step(view))

    def _if_free(self, view: View, decision: Decision) -> Decision | Wait:
        """The person may have written while a model was thinking. And an agent walks out on a
        person only after an operator has seen the case.
        """
        if not self._has_floor(view):
            return _waits_for_operator(view)
        if decision.move is not WALK_AWAY:
            return decision
        step = _step(view)
        with self._find(view.counterparty) as conversation:
            if conversation is None or conversation.handed_back_at == step:
                return decision
            conversation.hand_off(self._clock(), step, "deadlock", "The agent would walk away.")
        return _waits_for_operator(view)


def _is_stuck(view: View, stake: Stake, conversation: Conversation) -> bool:
    """Counted afresh after a hand-back, or the agent would give the case straight back."""
    step = _step(view)
    if view.closing or conversation.move_for_agent(step):
        return False
    if step - conversation.handed_back_at < 2 * _STUCK_ROUNDS:
        return False
    recent = board_of(view, stake).their_concessions[-_STUCK_ROUNDS:]
    return len(recent) == _STUCK_ROUNDS and max(recent) <= 0


def _waits_for_operator(view: View) -> Wait:
    return Wait("awaiting_operator", f"An operator has yet to answer {view.counterparty}.")


def _step(view: View) -> int:
    return len(view.my_offers) + len(view.their_offers)
