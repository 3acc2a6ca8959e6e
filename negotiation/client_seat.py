"""The buyer's seat, where an MCP client makes the decisions and has no way to be asked for one.

A run of the purchase makes the one move that the client gave, if any, and waits everywhere else.
So whoever else runs that purchase moves nothing.
"""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from msgspec import Struct

from negotiation.failures import INVALID_MOVE
from negotiation.turn import Deferred, Turn
from negotiation.view import Decision, NegotiatorFailure, View, Wait
from protocol.rulebook import BUYER

if TYPE_CHECKING:
    from negotiation.seat import Choice

CLIENT = "mcp"
AWAITING_CLIENT = Wait(
    "awaiting_client", "The MCP client has yet to move, which it does through `higgle serve mcp`."
)


class Prompt(Struct, frozen=True):
    """A decision that is the client's to make. `resolve` knows nothing of the mandate."""

    session_id: str
    view: View
    resolve: Callable[[Decision], "Choice"]

    @property
    def step(self) -> int:
        """How many moves the session has had."""
        return len(self.view.my_offers) + len(self.view.their_offers)


class ClientSeat:
    """`unplayed` is a prompt of an earlier run, with its answer. It is None once that is played.

    `prompts` has, by session, the decisions that this run stopped at.
    """

    def __init__(self, unplayed: tuple[Prompt, Decision] | None = None) -> None:
        self.unplayed = unplayed
        self.prompts: dict[str, Prompt] = {}

    def decide(self, view: View) -> Deferred:
        if view.side is not BUYER:
            raise NegotiatorFailure(INVALID_MOVE, "An MCP client can only be the buyer.")
        return Deferred(partial(self._decide, view))

    async def _decide(self, view: View, turn: Turn) -> Decision | Wait:
        now = Prompt(turn.opening.session_id, view, turn.resolve)
        if self.unplayed is not None:
            then, decision = self.unplayed
            if (then.session_id, then.step) == (now.session_id, now.step):
                self.unplayed = None
                return decision
        self.prompts[now.session_id] = now
        return AWAITING_CLIENT
