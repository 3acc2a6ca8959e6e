"""The buyer's side of one negotiation: the mandate on the way out, and trust on the way in."""

from buyer_agent.mandate import Mandate
from negotiation import trust
from negotiation.journal import Agreed, Breached, Ended, Event, Moved
from negotiation.seat import LEAVE, Choice, Seat
from negotiation.valuation import Valuation
from negotiation.view import NegotiatorFailure, NotYet
from protocol.acts import Act
from protocol.channel import PENDING, UNAVAILABLE, Channel
from protocol.errors import PeerError
from protocol.money import format_money
from protocol.rulebook import ACCEPT, BUYER, COUNTER, ENDED, FIRM, SUPPLIER, WALK_AWAY
from protocol.terms import LineItem, Terms

Reply = Act | PeerError | None

AWAITING_REPLY = "awaiting_reply"

_SILENCES = frozenset({"unreachable", "timeout"})


class Negotiation:
    """It is *bargaining* until it has ended, or is *agreed*: a firm offer that the buyer likes."""

    def __init__(self, seat: Seat, channel: Channel, mandate: Mandate) -> None:
        self.seat = seat
        self.channel = channel
        self.agreed = False
        self.ended = False
        # Why this run can take it no further: a person or a catalogue has yet to answer.
        self.waiting: NotYet | None = None
        # The journalled act that the supplier has not answered yet.
        self.unsent: Act | None = None
        # Set for a deal of many terms, whose options must be ones that the buyer takes.
        self.valuation: Valuation | None = None
        self.wait_seconds: int | None = None
        self._mandate = mandate

    def replay(self, event: Event) -> None:
        match event:
            case Moved(act=act):
                self.seat.replay(act)
                self.unsent = act if act.sender is BUYER else None
            case Breached():
                self.seat.trust = event.trust
            case Agreed():
                self.agreed = True
            case Ended():
                self.agreed, self.ended = False, True

    def catch_up(self) -> None:
        """After a replay, do what a crash between two journal entries left undone."""
        session = self.seat.session
        if self.ended:
            self._withdraw(LEAVE)
        elif session.acts and session.acts[-1].sender is SUPPLIER:
            self._conclude(session.acts[-1])

    def play(self, choice: Choice | NegotiatorFailure) -> None:
        """Make the negotiator's move, if the mandate allows it."""
        seat = self.seat
        if isinstance(choice, NegotiatorFailure):
            self._fail(choice)
            return
        closing = seat.session.state is FIRM
        if choice.terms is None:
            self.leave("deadline" if closing else "walked_away", choice=choice)
        elif closing and choice.move is not ACCEPT:
            self.leave("deadline")
        elif (limit := self._mandate.veto(choice.terms)) is not None:
            price = self._vetoed_price(choice.terms)
            seat.note_guard(limit, f"Vetoed the negotiator's {choice.move} at {price}.")
            self.leave(limit)
        elif (self.valuation or choice.move is ACCEPT) and (out := self._ruled_out(choice.terms)):
            detail = f"Vetoed the {choice.move} of terms that the buyer rules out ({out})."
            seat.note_guard("terms", detail)
            self.leave("terms")
        elif closing:
            self._agree(choice.why)
        else:
            self.unsent = seat.say(choice)

    def say(self, choice: Choice) -> None:
        self.unsent = self.seat.say(choice)

    def leave(self, cause: str, detail: str = "", choice: Choice = LEAVE) -> None:
        """End it. Whatever the cause, the supplier sees the same ordinary withdrawal."""
        self.seat.note(Ended(self.seat.session_id, cause, detail))
        self._withdraw(choice)

    async def deliver(self) -> Reply:
        """Send the unsent act. The reply is returned, so that replies can be taken in order."""
        if self.unsent is None:
            return None
        try:
            return await self.channel.send(self.seat.session_id, self.unsent)
        except PeerError as error:
            return error

    def take(self, reply: Reply) -> None:
        """Take the reply to an offer. A supplier's fault costs this negotiation and no other."""
        self.unsent = None
        if self.ended:
            return
        if isinstance(reply, Act):
            self._hear(reply)
        elif reply is None:
            self.leave("malformed", "The supplier answered an offer with no move.")
        elif reply.code in (PENDING, UNAVAILABLE):
            self._wait(reply.code)
        else:
            self.leave(reply.code, str(reply))
            if reply.code in _SILENCES:
                self.unsent = None

    def stop_waiting(self, why: str) -> None:
        """Leave, if it is the supplier that has yet to answer."""
        waiting = self.waiting
        if waiting is not None and waiting.cause in (AWAITING_REPLY, UNAVAILABLE):
            cause = UNAVAILABLE if waiting.cause == UNAVAILABLE else "no_answer"
            self.leave(cause, f"{waiting} {why}")

    def breach(self, breach: str) -> None:
        seat = self.seat
        seat.trust = trust.after_breach(seat.trust, breach)
        seat.note(Breached(seat.session_id, breach, seat.trust))

    def _vetoed_price(self, terms: Terms) -> str:
        """In an order of several lines, it is that of the line which broke its cap."""
        opening = self.seat.session.opening
        place = self._mandate.line_over_cap(terms) if terms.lines else None
        if place is None:
            return format_money(terms.unit_price_minor, opening.currency)
        line = (LineItem(opening.item, terms.quantity, terms.unit_price_minor), *terms.lines)[place]
        return f"{format_money(line.unit_price_minor, opening.currency)} for {line.item}"

    def _ruled_out(self, terms: Terms) -> str:
        """A buyer that named no terms takes only the listed ones, since it cannot weigh others."""
        options = terms.options
        if self.valuation is None:
            listed = self.seat.session.opening.list_terms.options
            names = [name for name in listed | options if options.get(name) != listed.get(name)]
        else:
            worths = self.valuation.worths
            names = [name for name in worths if options.get(name) not in worths[name]]
        return "; ".join(f"{name}: {options.get(name, 'not offered')}" for name in names)

    def _wait(self, code: str) -> None:
        seat, patience = self.seat, self.wait_seconds
        if code == PENDING:
            self.waiting = NotYet(AWAITING_REPLY, f"{seat.counterparty} has yet to answer.")
        else:
            self.waiting = NotYet(code, f"{seat.counterparty} cannot reach its catalogue.")
        if patience is not None and seat.now() - seat.session.acts[-1].at >= patience:
            self.stop_waiting(f"The buyer waits {patience // 3600} hours (`buyer.wait_hours`).")

    def _fail(self, failure: NegotiatorFailure) -> None:
        if isinstance(failure, NotYet):
            self.waiting = failure
        else:
            self.seat.note_failure(failure)
            self._withdraw(LEAVE)

    def _hear(self, act: Act) -> None:
        try:
            self.seat.hear(act)
        except PeerError as error:
            self.breach("broke_rule")
            self.leave(error.code, str(error))
            return
        acts = self.seat.session.acts
        if len(acts) > 2 and act.move is not ACCEPT and trust.raised_price(acts[-3], act):
            self.breach("raised_price")
        elif act.move is COUNTER:
            return
        self._conclude(act)

    def _conclude(self, act: Act) -> None:
        if act.move is WALK_AWAY:
            self.leave("supplier_left")
        elif self.seat.trust <= trust.LEAVE_AT_TRUST:
            self.leave("trust")
        elif act.move is ACCEPT and not self.agreed:
            self._agree()

    def _agree(self, why: str = "") -> None:
        self.seat.note(Agreed(self.seat.session_id, why))
        self.agreed = True

    def _withdraw(self, choice: Choice) -> None:
        self.agreed, self.ended, self.waiting = False, True, None
        if self.seat.session.state is not ENDED:
            self.say(choice)
