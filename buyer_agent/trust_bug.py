"""For research: a buyer that breaks the promise that a hold is honest, to show what that costs."""

from buyer_agent.mandate import Mandate
from buyer_agent.negotiation import Negotiation, Reply
from negotiation.journal import Breached
from negotiation.seat import Seat
from negotiation.trust import LEAVE_AT_TRUST
from protocol.acts import Act
from protocol.channel import Channel
from protocol.rulebook import HOLD


class HoldsCostTrust(Negotiation):
    def __init__(self, seat: Seat, channel: Channel, mandate: Mandate, cost: float) -> None:
        super().__init__(seat, channel, mandate)
        self._cost = cost

    def take(self, reply: Reply) -> None:
        super().take(reply)
        if self.ended or not isinstance(reply, Act) or reply.move is not HOLD:
            return
        seat = self.seat
        seat.trust = max(0.0, round(seat.trust - self._cost, 6))
        seat.note(Breached(seat.session_id, "held", seat.trust))
        if seat.trust <= LEAVE_AT_TRUST:
            self.leave("trust")
