"""The stages from the agreed offers to one binding acceptance, and from there to payment.

Each is safe to repeat, so a later process can go through them again from the journal. The journal
may also be an older copy, put back after the deal was closed or paid. So the rail is asked before a
winner is picked, and a winner that refuses a step is asked for its record.
"""

from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal

from buyer_agent import endings
from buyer_agent.closing import REFUSALS, fetch_record, have_acknowledged, renew
from buyer_agent.needs import Pay, Steps, Trace
from buyer_agent.negotiation import Negotiation, exchange
from negotiation.journal import ALREADY_PAID, Awarded, Event, Finished, Guarded, Matched
from negotiation.seat import Choice, Runtime
from protocol.currencies import USD
from protocol.errors import HiggleError, PeerError
from protocol.money import Price, format_money
from protocol.record import Record
from protocol.rulebook import ACCEPT
from settlement.deal import Deal
from settlement.gate import Gate, Refusal
from settlement.payer import Payer, describe_unrecorded
from settlement.rails.rail import PaymentRequest, RailError

CANCELLED = "cancelled"

# A stage ends in an event of the purchase's table, or in the outcome that the purchase stops at.
StageSteps = Steps[str | Finished]


class Award:
    """`earlier` is the journal as this run found it.

    `paid_elsewhere` is what another copy of the store has paid. It allows no other winner.
    """

    winner: Negotiation

    def __init__(
        self,
        deal_id: str,
        negotiations: Sequence[Negotiation],
        gate: Gate,
        payer: Payer,
        runtime: Runtime,
        earlier: Sequence[Event],
        exchange_rate: Decimal | None,
    ) -> None:
        # Once the records have matched, paying needs nothing more of the supplier.
        self._matches = [one for one in earlier if type(one) is Matched and one.match]
        self.paid_elsewhere: Sequence[PaymentRequest] = ()
        self._deal_id = deal_id
        self._negotiations = negotiations
        self._exchange_rate = exchange_rate
        self._gate = gate
        self._payer = payer
        self._runtime = runtime
        self._rail_error: RailError | None = None

    def deal(self, one: Negotiation) -> Deal:
        terms = one.seat.their_offers[-1].terms
        return Deal(self._deal_id, one.seat.session.opening, terms, self._exchange_rate)

    def trace(self) -> StageSteps:
        """Find out how far the purchase had come, here or in another copy of the store."""
        if self._matches:
            by_session = {one.seat.session_id: one for one in self._negotiations}
            self.winner = by_session[str(self._matches[-1].ours["session_id"])]
            return "matched"
        yield from self._ask_rail()
        if self.paid_elsewhere:
            return self._take_over()
        # Asked first, or a crash amid the withdrawals would bring the runner-up forward.
        refusal = self._gate.refusal(self._deal_id)
        if refusal is not None and not self._is_bound():
            return (yield from self._give_up(refusal))
        return "clear"

    def choose(self) -> str:
        if not (agreed := [one for one in self._negotiations if one.is_agreed]):
            return "none_left"
        return self._pick(min(agreed, key=_rank))

    def admit(self) -> StageSteps:
        """Reserve the money, and get a person's approval if the deal needs one."""
        winner, deal = self.winner, self.deal(self.winner)
        if (obstacle := self._payer.obstacle(deal.payable_minor)) is not None:
            winner.leave("unpayable", obstacle)
            return "lost"
        try:
            admission = self._gate.admit(deal)
        except Refusal as refusal:
            self._note_guard(refusal)
            winner.leave(refusal.guard, str(refusal))
            return "lost"
        winner.seat.note(Awarded(winner.seat.session_id))
        if admission.status == "pending":
            return Finished("awaiting_approval", "approval_threshold", admission.why)
        if admission.status != "approved":
            return (yield from self._give_up(admission.status))
        if self._rail_error is not None:
            return Finished("failed", "payment", str(self._rail_error))
        return "admitted"

    def renew(self) -> StageSteps:
        """Have a lapsed offer made again, and then accept it."""
        winner = self.winner
        if (error := (yield from renew(winner))) is not None:
            if error.code not in REFUSALS:
                return endings.awaiting_renewal(winner.seat.counterparty, error)
            if (closed := (yield from self._closed_before())) is not None:
                return closed
            winner.take(error)
        if winner.is_over:
            return "lost"
        winner.say(Choice(ACCEPT))
        return "bound"

    def confirm(self) -> StageSteps:
        winner = self.winner
        if (error := (yield from have_acknowledged(winner))) is None:
            return "lost" if winner.is_over else "acknowledged"
        closed = (yield from self._closed_before()) if error.code in REFUSALS else None
        return closed or endings.in_doubt(winner.seat.counterparty, error)

    def match(self) -> StageSteps:
        yield from self.release_all("outbid", self.winner)
        theirs = yield from fetch_record(self.winner)
        if isinstance(theirs, PeerError):
            return endings.no_record(theirs)
        return self._compare(self._runtime.notary.record(self.winner.seat.session), theirs)

    def pay(self) -> StageSteps:
        matched = self._matches[-1]
        try:
            clearance = self._gate.clear(self.deal(self.winner), matched.ours, matched.theirs)
        except Refusal as refusal:
            self._note_guard(refusal)
            return Finished("failed", refusal.guard, f"{refusal} Nothing was paid.")
        (earlier_minor,) = yield Pay(self._payer, clearance)
        if isinstance(earlier_minor, RailError):
            return Finished("failed", "payment", str(earlier_minor))
        if not earlier_minor:
            return Finished("settled")
        news = f"Another copy of this store had paid {format_money(earlier_minor, USD)}"
        return Finished("settled", detail=f"{news}, which is now recorded and was not paid again.")

    def disown(self) -> StageSteps:
        if not self._is_bound():
            yield from self.release_all(ALREADY_PAID)
        advice = "This store cannot close that deal, and pays nothing more."
        news = describe_unrecorded(self.paid_elsewhere)
        return Finished("failed", ALREADY_PAID, f"{news} {advice}")

    def cancel(self, reason: str) -> StageSteps:
        """Withdraw from everyone, or raise if the buyer is bound or has a payment to record."""
        resume = f"`higgle resume {self._deal_id}`"
        if self._matches or self._is_bound():
            raise HiggleError(f"The buyer has accepted an offer, and is bound by it. Run {resume}.")
        yield from self._ask_rail()
        moved = self.paid_elsewhere
        caveat = f" {describe_unrecorded(moved)}" if moved else self._unasked()
        if moved and self._paid_for():
            raise HiggleError(f"{caveat.strip()} Approve it if it waits, or else run {resume}.")
        yield from self.release_all(CANCELLED, detail=reason)
        detail = f"The purchase was cancelled: {reason.rstrip('.')}.{caveat}"
        return Finished("no_deal", CANCELLED, detail)

    def release_all(
        self, cause: str, winner: Negotiation | None = None, detail: str = ""
    ) -> Steps[None]:
        """Withdraw from everyone but the winner."""
        others = [one for one in self._negotiations if one is not winner]
        for one in others:
            if not one.is_over:
                one.leave(cause, detail)
        yield from exchange(others)
        if winner is None:
            self._gate.release(self._deal_id)

    def _pick(self, winner: Negotiation) -> str:
        self.winner = winner
        return "bound" if winner.is_binding else "picked"

    def _is_bound(self) -> bool:
        return any(one.is_binding for one in self._negotiations)

    def _ask_rail(self) -> Steps[None]:
        """A rail that cannot be asked holds up an acceptance, and no refusal."""
        (moved,) = yield Trace(self._payer, self._deal_id)
        if isinstance(moved, RailError):
            self._rail_error = moved
        else:
            self.paid_elsewhere = moved

    def _unasked(self) -> str:
        if self._rail_error is None:
            return ""
        return " The rail did not answer: if this store was restored, run `higgle reconcile` later."

    def _paid_for(self) -> Negotiation | None:
        """The negotiation whose deal the payments fit, if it can still be closed."""
        binding = [one for one in self._negotiations if one.is_binding]
        agreed = [one for one in self._negotiations if one.is_agreed]
        for one in binding or sorted(agreed, key=_rank):
            if all(self._payer.is_for(request, self.deal(one)) for request in self.paid_elsewhere):
                return one
        return None

    def _take_over(self) -> str:
        """Close the deal that was paid for, and no other. What is left of it needs its approval."""
        if (paid := self._paid_for()) is None:
            return "unclosable"
        gate, moved = self._gate, self.paid_elsewhere
        parts = {one.transfer.part for one in moved if one.receipt.status == "paid"}
        if len(parts) == moved[0].transfer.parts:
            gate.admit_paid(self.deal(paid))
        elif gate.refusal(self._deal_id) == "expired":
            why = f"{describe_unrecorded(moved)} Approving pays the rest."
            with suppress(Refusal):
                gate.ask_again(self.deal(paid), why)
        return "unclosable" if gate.refusal(self._deal_id) else self._pick(paid)

    def _give_up(self, refusal: str) -> Steps[Finished]:
        cause = f"approval_{refusal}"
        yield from self.release_all(cause)
        detail = "was rejected" if refusal == "rejected" else "expired with no answer"
        return Finished("no_deal", cause, f"The request for approval {detail}.{self._unasked()}")

    def _closed_before(self) -> Steps[str | Finished | None]:
        """Go on from the winner's record, if it holds an acceptance that this journal has lost.

        The buyer's own record went with the journal. Its signature in the winner's stands for it.
        """
        winner = self.winner
        record = yield from fetch_record(winner)
        if isinstance(record, PeerError):
            has_none = record.code in REFUSALS or record.code in ("no_record", "session_open")
            return None if has_none else endings.no_record(record)
        if not self._gate.is_signed(self.deal(winner), record):
            return None
        known = {act.reference.id for act in winner.seat.session.acts}
        if record["final_acceptance"]["message_id"] in known:
            return None
        yield from self.release_all("outbid", winner)
        return self._compare(record, record)

    def _compare(self, ours: Record, theirs: Record) -> str:
        self._matches.append(Matched(ours == theirs, ours, theirs))
        self.winner.seat.note(self._matches[-1])
        return "matched"

    def _note_guard(self, refusal: Refusal) -> None:
        seat = self.winner.seat
        seat.note(Guarded(seat.session_id, seat.session.round, refusal.guard, str(refusal)))


def _rank(one: Negotiation) -> tuple[bool, Price, float]:
    """An acceptance already sent comes first, then the lowest cost to the buyer, then trust."""
    return not one.is_binding, one.seat.cost_minor(), -one.seat.trust
