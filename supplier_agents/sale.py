"""The supplier's side of one negotiation."""

from negotiation.catalogue import Factory
from negotiation.journal import Ended
from negotiation.seat import LEAVE, Choice, Runtime, Seat, crash
from negotiation.view import Negotiator, NegotiatorFailure
from protocol.acts import Act
from protocol.errors import PeerError
from protocol.record import Record
from protocol.rulebook import ACCEPT, OFFER_LIFETIME_SECONDS, SUPPLIER, WALK_AWAY, State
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
        session = self.seat.session
        acts = session.acts
        if session.state is State.ENDED:
            self._runtime.notary.verify(session, act)
            return acts[-1] if acts[-1].sender is SUPPLIER else None
        if act.move is WALK_AWAY or not self._is_repeat(act):
            self.seat.hear(act)
        elif act.sequence < len(acts):
            return acts[act.sequence]
        match session.state:
            case State.SUPPLIER_TURN | State.LAST_TURN:
                return await self._negotiate()
            case State.CONFIRMING:
                # The buyer took our own offer. Asking the negotiator would let it renege.
                return self._offer(Choice(ACCEPT, acts[-1].terms))
            case State.COMMITTED:
                return None if self._sell() else self._leave("offer_expired")
        self._inventory.release(self.seat.session_id)
        return None

    def record(self) -> Record:
        if self.seat.session.state is not State.COMMITTED or not self._sell():
            raise PeerError("no_record")
        return self._runtime.notary.record(self.seat.session)

    def _is_repeat(self, act: Act) -> bool:
        acts = self.seat.session.acts
        if not 0 < act.sequence <= len(acts):
            return False
        self._runtime.notary.verify(self.seat.session, act)
        return acts[act.sequence - 1].reference == act.reference

    async def _negotiate(self) -> Act:
        seat = self.seat
        try:
            if self._negotiator is None:
                self._negotiator = self._make_negotiator()
        except Exception as error:
            choice: Choice | NegotiatorFailure = crash(error)
        else:
            choice = await seat.choose(self._negotiator, seat.view())
        if isinstance(choice, NegotiatorFailure):
            seat.note_failure(choice)
            return seat.say(LEAVE)
        return self._offer(choice)

    def _offer(self, choice: Choice) -> Act:
        seat, terms = self.seat, choice.terms
        if terms is None:
            return self._leave("walked_away", choice)
        veto = self._product.veto(terms, seat.session.opening.list_terms)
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
