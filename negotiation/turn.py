"""Asking a negotiator for a decision, which it may give at once or later.

One that needs more than the `View`, as a model does, answers with `Deferred` and is then handed the
`Turn`. So the view stays plain data, and a plugin is given nothing else.
"""

from collections.abc import Awaitable, Callable
from inspect import isawaitable
from typing import TYPE_CHECKING

from msgspec import Struct

from negotiation.failures import FAULTS, failure_from
from negotiation.llm.call import Call
from negotiation.text.guards import Guards
from negotiation.text.writer import Writer
from negotiation.view import Decision, Negotiator, View, Wait
from protocol.terms import Opening

if TYPE_CHECKING:
    from negotiation.llm.client import ModelClient
    from negotiation.seat import Choice, Seat


class Turn(Struct, frozen=True):
    """What a seat lends for one decision.

    `resolve` gives the move that a decision comes to. It knows nothing of the hard cap.
    """

    party: str
    opening: Opening
    writer: Writer
    guards: Guards
    model_client: "ModelClient | None"
    note_call: Callable[[Call], None]
    resolve: Callable[[Decision], "Choice"]


class Deferred(Struct, frozen=True):
    """A decision that takes the `Turn` to make."""

    make: Callable[[Turn], Awaitable[Decision | Wait]]


Answer = Decision | Wait | Deferred | Awaitable[Decision | Wait]


def ask(negotiator: Negotiator, seat: "Seat", view: View) -> object:
    """What the negotiator gives, for `Seat.resolve` to check, or a coroutine that gives it.

    A negotiator is a stranger's code, so a `NegotiatorFailure` is just another answer.
    """
    try:
        answer = negotiator.decide(view)
    except FAULTS as error:
        return failure_from(error)
    if type(answer) is not Decision and (isinstance(answer, Deferred) or isawaitable(answer)):
        return _when_made(answer, seat.turn())
    return answer


async def settle(answer: Answer, turn: Turn) -> Decision | Wait:
    """The answer, once it has come."""
    if isinstance(answer, Deferred):
        return await answer.make(turn)
    return await answer if isinstance(answer, Awaitable) else answer


def then(answer: Answer, amend: Callable[[Decision], Decision | Wait]) -> Answer:
    """Amend another negotiator's decision, whenever it comes. Anything else passes as it is."""

    async def later(turn: Turn) -> Decision | Wait:
        made = await settle(answer, turn)
        return amend(made) if isinstance(made, Decision) else made

    if isinstance(answer, Deferred | Awaitable):
        return Deferred(later)
    return amend(answer) if isinstance(answer, Decision) else answer


async def _when_made(answer: Answer, turn: Turn) -> object:
    try:
        return await settle(answer, turn)
    except FAULTS as error:
        return failure_from(error)
