"""What a seat lends to a negotiator for one asynchronous turn, so that it can call a model.

It travels beside `decide(view)` and not in the view, which stays plain data for plugins.
"""

from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import TYPE_CHECKING, TypeVar

from msgspec import Struct

from negotiation.guards import Guards
from negotiation.llm.call import Call
from negotiation.view import Decision

if TYPE_CHECKING:
    from negotiation.llm.client import ModelClient
    from negotiation.seat import Choice

_T = TypeVar("_T")


class Desk(Struct, frozen=True):
    """`resolve` gives the move that a decision comes to. It knows nothing of the hard cap."""

    party: str
    session_id: str
    guards: Guards
    model_client: "ModelClient | None"
    note_call: Callable[[Call], None]
    resolve: Callable[[Decision], "Choice"]

    async def lend(self, turn: Awaitable[_T]) -> _T:
        token = _LENT.set(self)
        try:
            return await turn
        finally:
            _LENT.reset(token)


_LENT: ContextVar[Desk] = ContextVar("desk")


def current_desk() -> Desk:
    return _LENT.get()
