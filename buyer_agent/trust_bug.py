"""For research: a buyer that breaks the promise that a hold is honest, to show what that costs."""

from buyer_agent.negotiation import Negotiation, Reply
from negotiation.journal import Breached
from negotiation.trust import LEAVE_AT_TRUST
from protocol.acts import Act
from protocol.rulebook import HOLD


class HoldsCostTrust(Negotiation):
    cost: float

    def take(self, reply: Reply) -> None:
        super().take(reply)
        if self.is_over or not isinstance(reply, Act) or reply.move is not HOLD:
            return
        seat = self.seat
        seat.trust = max(0.0, round(seat.trust - self.cost, 6))
        seat.note(Breached(seat.session_id, "held", seat.trust))
        if seat.trust <= LEAVE_AT_TRUST:
            self.leave("trust")
