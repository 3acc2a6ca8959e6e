"""The buyer's side of one negotiation: the mandate on the way out, and trust on the way in."""

from collections.abc import Sequence
from enum import StrEnum

from buyer_agent.mandate import Mandate
from buyer_agent.needs import Send, Steps
from directory.listing import Listing
from negotiation import trust
from negotiation.failures import FAULTS, failure_from
from negotiation.journal import Agreed, Breached, Ended, Event, Moved
from negotiation.seat import LEAVE, Choice, Seat
from negotiation.view import NegotiatorFailure, Wait
from protocol.acts import Act
from protocol.channel import BROKER_DOWN, PENDING, UNAVAILABLE
from protocol.errors import PeerError
from protocol.money import format_money
from protocol.rulebook import ACCEPT, BUYER, COMMITTED, COUNTER, ENDED, FIRM, SUPPLIER, WALK_AWAY
from protocol.terms import Terms

Reply = Act | PeerError | None

AWAITING_REPLY, SUPPLIER_LEFT = "awaiting_reply", "supplier_left"

_SILENCES = frozenset({"unreachable", "timeout"})


class Standing(StrEnum):
    """Where a negotiation stands for the buyer. The session's own state is the rulebook's."""

    TO_MOVE = "to_move"
    SENT = "sent"  # The buyer's offer is journalled, and has no answer yet.
    WAITING = "waiting"  # For a person or a catalogue. This run can take it no further.
    AGREED = "agreed"  # The buyer is content with a firm offer.
    CLOSING = "closing"  # A renewal or the binding acceptance has no answer yet.
    LEAVING = "leaving"  # The withdrawal has no answer yet.
    LEFT = "left"


TO_MOVE, SENT, WAITING, AGREED, CLOSING, LEAVING, LEFT = Standing

TRANSITIONS: dict[Standing, dict[str, Standing]] = {
    TO_MOVE: {"said": SENT, "waited": WAITING, "agreed": AGREED, "left": LEFT},
    SENT: {"answered": TO_MOVE, "left": LEFT},
    WAITING: {"left": LEFT},
    AGREED: {"said": CLOSING, "agreed": AGREED, "left": LEFT},
    CLOSING: {"answered": AGREED, "left": LEFT},
    LEAVING: {"answered": LEFT, "left": LEAVING},
    LEFT: {"said": LEAVING, "left": LEFT},
}
_UNANSWERED = frozenset({SENT, LEAVING})


class Negotiation:
    """`listing` says where the supplier is. `wait` says why, while it stands at `WAITING`.

    `part` is the lines that it is about, and is empty for the whole order. `cause` is why it ended.
    """

    part: frozenset[tuple[str, int]] = frozenset()
    cause = ""

    def __init__(
        self, seat: Seat, listing: Listing, mandate: Mandate, wait_seconds: int | None
    ) -> None:
        self.seat = seat
        self.listing = listing
        self.standing = TO_MOVE
        self.wait: Wait | None = None
        self._mandate = mandate
        self._wait_seconds = wait_seconds

    @property
    def is_agreed(self) -> bool:
        return self.standing is AGREED or self.standing is CLOSING

    @property
    def is_over(self) -> bool:
        return self.standing is LEFT or self.standing is LEAVING

    @property
    def is_binding(self) -> bool:
        """Whether the buyer has accepted, and the supplier has not withdrawn."""
        return self.seat.session.state is COMMITTED

    @property
    def ask(self) -> Terms:
        """The supplier's last offer, or its list terms."""
        seat = self.seat
        return seat.their_offers[-1].terms if seat.their_offers else seat.session.opening.list_terms

    def replay(self, event: Event) -> None:
        match event:
            case Moved(act=act):
                self.seat.replay(act)
                self.mark("said" if act.sender is BUYER else "answered")
            case Breached():
                self.seat.trust = event.trust
            case Agreed():
                self.mark("agreed")
            case Ended():
                self.cause = event.cause
                self.mark("left")

    def catch_up(self) -> None:
        """After a replay, do what a crash between two journal entries left undone."""
        acts = self.seat.session.acts
        if self.is_over:
            self._withdraw(LEAVE)
        elif acts and acts[-1].sender is SUPPLIER:
            self._conclude(acts[-1])

    def mark(self, event: str) -> None:
        self.standing = TRANSITIONS[self.standing][event]

    def follow(self, decided: object) -> NegotiatorFailure | None:
        """Act on what the negotiator gave. If that was a failure, it is returned as well."""
        if type(decided) is Wait:
            self._hold_for(decided)
            return None
        try:
            choice = self.seat.resolve(decided)
        except FAULTS as error:
            failure = failure_from(error)
            self.seat.note_failure(failure)
            self.cause = failure.cause
            self._withdraw(LEAVE)
            return failure
        self.play(choice)
        return None

    def play(self, choice: Choice) -> None:
        """Make a move, if the mandate allows it."""
        seat, terms = self.seat, choice.terms
        closing = seat.session.state is FIRM
        if terms is None:
            self.leave("deadline" if closing else "walked_away", choice=choice)
        elif closing and choice.move is not ACCEPT:
            self.leave("deadline")
        elif (limit := self._mandate.veto(terms)) is not None:
            price = self._vetoed_price(terms)
            seat.note_guard(limit, f"Vetoed the negotiator's {choice.move} at {price}.")
            self.leave(limit)
        elif (seat.valuation or choice.move is ACCEPT) and (out := self._ruled_out(terms)):
            detail = f"Vetoed the {choice.move} of terms that the buyer rules out ({out})."
            seat.note_guard("terms", detail)
            self.leave("terms")
        elif closing:
            self._agree(choice.why)
        else:
            self.say(choice)

    def say(self, choice: Choice) -> None:
        self.seat.say(choice)
        self.standing = TRANSITIONS[self.standing]["said"]

    def leave(self, cause: str, detail: str = "", choice: Choice = LEAVE) -> None:
        """End it. Whatever the cause, the supplier sees the same ordinary withdrawal."""
        self.seat.note(Ended(self.seat.session_id, cause, detail))
        self.cause = cause
        self._withdraw(choice)

    def take(self, reply: Reply) -> None:
        """Take the reply to an offer. A supplier's fault costs this negotiation and no other."""
        self.standing = standing = TRANSITIONS[self.standing]["answered"]
        if standing is LEFT:
            return
        if type(reply) is Act:
            self._hear(reply)
        elif not isinstance(reply, PeerError):
            self.leave("malformed", "The supplier answered an offer with no move.")
        elif reply.code in (PENDING, UNAVAILABLE, BROKER_DOWN):
            self._wait_for_supplier(reply)
        else:
            self.leave(reply.code, str(reply))
            if reply.code in _SILENCES:
                # A withdrawal would only meet the same silence.
                self.mark("answered")

    def stop_waiting(self, why: str) -> None:
        """Leave, if it is the supplier that has yet to answer."""
        wait = self.wait
        if wait is not None and wait.cause in (AWAITING_REPLY, UNAVAILABLE, BROKER_DOWN):
            cause = "no_answer" if wait.cause == AWAITING_REPLY else wait.cause
            self.leave(cause, f"{wait.detail} {why}")

    def breach(self, breach: str) -> None:
        seat = self.seat
        seat.trust = trust.after_breach(seat.trust, breach)
        seat.note(Breached(seat.session_id, breach, seat.trust))

    def _vetoed_price(self, terms: Terms) -> str:
        """In an order of several lines, it is that of the line which broke its cap."""
        over = self._mandate.line_over_cap(terms, terms.total_minor)
        line = over or terms.lines[0]
        price = format_money(line.unit_price_minor, self.seat.session.opening.currency)
        return f"{price} for {line.item}" if over and len(terms.lines) > 1 else price

    def _ruled_out(self, terms: Terms) -> str:
        """A buyer that named no terms takes only the listed ones, since it cannot weigh others."""
        options, valuation = terms.options, self.seat.valuation
        if valuation is not None and valuation.worths:
            names = [n for n, own in valuation.worths.items() if options.get(n) not in own]
        else:
            listed = self.seat.session.opening.list_terms.options
            names = [name for name in listed | options if options.get(name) != listed.get(name)]
        return "; ".join([f"{name}: {options.get(name, 'not offered')}" for name in names])

    def _hold_for(self, wait: Wait) -> None:
        self.wait = wait
        self.mark("waited")

    def _wait_for_supplier(self, error: PeerError) -> None:
        seat, patience, code = self.seat, self._wait_seconds, error.code
        if code == PENDING:
            self._hold_for(Wait(AWAITING_REPLY, f"{seat.counterparty} has yet to answer."))
        elif code == BROKER_DOWN:
            self._hold_for(Wait(code, str(error)))
        else:
            self._hold_for(Wait(code, f"{seat.counterparty} cannot reach its catalogue."))
        if patience is not None and seat.now() - seat.session.acts[-1].at >= patience:
            self.stop_waiting(f"The buyer waits {patience // 3600} hours (`buyer.wait_hours`).")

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
            self.leave(SUPPLIER_LEFT)
        elif self.seat.trust <= trust.LEAVE_AT_TRUST:
            self.leave("trust")
        elif act.move is ACCEPT and not self.is_agreed:
            self._agree()

    def _agree(self, why: str = "") -> None:
        self.seat.note(Agreed(self.seat.session_id, why))
        self.mark("agreed")

    def _withdraw(self, choice: Choice) -> None:
        self.wait = None
        self.mark("left")
        if self.seat.session.state is not ENDED:
            self.say(choice)


def exchange(negotiations: Sequence[Negotiation]) -> Steps[None]:
    """Send each unanswered offer and withdrawal. Replies are taken in the shortlist's order."""
    while negotiations := [n for n in negotiations if n.standing in _UNANSWERED]:
        for one, reply in zip(negotiations, (yield Send(negotiations))):  # noqa: B905 (strict is slow)
            one.take(reply)
