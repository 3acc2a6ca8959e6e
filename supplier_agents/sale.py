"""The supplier's side of one negotiation."""

from types import CoroutineType
from typing import cast

from negotiation.catalogue import Factory
from negotiation.failures import build
from negotiation.journal import Ended
from negotiation.seat import LEAVE, Choice, Runtime, Seat
from negotiation.view import Negotiator, NegotiatorFailure, NotYet
from protocol.acts import Act
from protocol.channel import PENDING
from protocol.errors import PeerError
from protocol.record import Record
from protocol.rulebook import (
    ACCEPT,
    COMMITTED,
    CONFIRMING,
    ENDED,
    LAST_TURN,
    OFFER_LIFETIME_SECONDS,
    SUPPLIER,
    SUPPLIER_TURN,
)
from supplier_agents.inventory import Inventory
from supplier_agents.policy import Product

# The offer is stamped just after the stock is reserved, and must not outlive the reservation.
_RESERVATION_SECONDS = OFFER_LIFETIME_SECONDS + 30


class Sale:
    def __init__(
        self,
        seat: Seat,
        product: Product,
        inventory: Inventory,
        make_negotiator: Factory,
        runtime: Runtime,
    ) -> None:
        self.seat = seat
        self._product = product
        self._inventory = inventory
        self._make_negotiator = make_negotiator
        self._negotiator: Negotiator | None = None
        self._runtime = runtime

    async def answer(self, act: Act) -> Act | None:
        """Take the buyer's act and reply. A repeated act gets the first reply."""
        seat = self.seat
        session = seat.session
        acts = session.acts
        if session.state is ENDED:
            self._runtime.notary.verify(session, act)
            return acts[-1] if acts[-1].sender is SUPPLIER else None
        if act.sequence > len(acts) or not self._is_repeat(act):
            seat.hear(act)
        elif act.sequence < len(acts):
            return acts[act.sequence]
        if session.state is not SUPPLIER_TURN and session.state is not LAST_TURN:
            return self._close()
        verdict = seat.decide(self._negotiator or self._hire(), seat.view())
        if type(verdict) is CoroutineType:
            verdict = await verdict
        if type(verdict) is Choice:
            return self._offer(verdict)
        if isinstance(verdict, NotYet):
            # The act is journalled, so its repeat comes straight back to the negotiator.
            raise PeerError(PENDING)
        seat.note_failure(cast(NegotiatorFailure, verdict))
        return seat.say(LEAVE)

    def record(self) -> Record:
        if self.seat.session.state is not COMMITTED or not self._sell():
            raise PeerError("no_record")
        return self._runtime.notary.record(self.seat.session)

    def _is_repeat(self, act: Act) -> bool:
        session = self.seat.session
        self._runtime.notary.verify(session, act)
        return act.sequence > 0 and session.acts[act.sequence - 1].reference == act.reference

    def _hire(self) -> Negotiator:
        self._negotiator = build(self._make_negotiator)
        return self._negotiator

    def _close(self) -> Act | None:
        """Answer an accept or a withdrawal. No negotiator is asked, since it could renege."""
        session = self.seat.session
        if session.state is CONFIRMING:
            return self._offer(Choice(ACCEPT, session.acts[-1].terms))
        if session.state is COMMITTED:
            return None if self._sell() else self._leave("offer_expired")
        self._inventory.release(self.seat.session_id)
        return None

    def _offer(self, choice: Choice) -> Act:
        seat, terms = self.seat, choice.terms
        if terms is None:
            return self._leave("walked_away", choice)
        veto = self._product.veto(terms)
        if veto is not None:
            seat.note_guard("floor", veto)
            return self._leave("floor")
        if seat.session.is_firm(choice.move):
            now = self._runtime.clock()
            until = now + _RESERVATION_SECONDS
            if not self._inventory.reserve(
                seat.session_id, self._product, terms.quantity, now, until
            ):
                return self._leave("out_of_stock")
        return seat.say(choice)

    def _sell(self) -> bool:
        return self._inventory.sell(self.seat.session_id, self._runtime.clock())

    def _leave(self, cause: str, choice: Choice = LEAVE) -> Act:
        self.seat.note(Ended(self.seat.session_id, cause))
        act = self.seat.say(choice)
        self._inventory.release(self.seat.session_id)
        return act
