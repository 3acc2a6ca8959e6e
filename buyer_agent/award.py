"""From the agreed offers to one binding acceptance, and from there to payment."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress

from buyer_agent import endings
from buyer_agent.bargaining import exchange
from buyer_agent.negotiation import Negotiation
from buyer_agent.renewal import REFUSALS, TRIES, renew
from negotiation.journal import ALREADY_PAID, Awarded, Finished, Guarded, Matched
from negotiation.seat import Choice, Runtime
from protocol.acts import Act
from protocol.errors import HiggleError, PeerError
from protocol.money import format_money
from protocol.record import Record
from protocol.rulebook import ACCEPT, State
from settlement.deal import Deal
from settlement.gate import Gate, Refusal
from settlement.payer import Payer, describe_unrecorded
from settlement.rails.rail import RailError, Request

CANCELLED = "cancelled"


class Award:
    """Every step is safe to repeat, so a later process can run it again from the journal.

    The journal may also be an older copy, put back after the deal was closed or paid. So the rail
    is asked before a winner is picked, and a winner that refuses a step is asked for its record.
    """

    def __init__(
        self,
        deal_id: str,
        negotiations: Sequence[Negotiation],
        gate: Gate,
        payer: Payer,
        runtime: Runtime,
        concurrent: bool,
    ) -> None:
        self._deal_id = deal_id
        self._negotiations = negotiations
        self._gate = gate
        self._payer = payer
        self._runtime = runtime
        self._concurrent = concurrent
        self._rail_error: RailError | None = None

    async def close(
        self, promote: Callable[[], Awaitable[object]] | None = None
    ) -> Finished | None:
        """How the purchase stands, or None if no agreed offer is left.

        `promote` may bring another offer to agreement once a winner is known to be out.
        """
        if (matched := self._matched()) is not None:
            by_session = {one.seat.session_id: one for one in self._negotiations}
            return await self._pay(by_session[str(matched.ours["session_id"])], matched)
        if moved := await self._unrecorded():
            return await self._take_over(moved)
        # Asked first, or a crash amid the withdrawals would bring the runner-up forward.
        refusal = self._gate.refusal(self._deal_id)
        if refusal is not None and not any(map(_is_committed, self._negotiations)):
            return await self._give_up(refusal)
        while agreed := [one for one in self._negotiations if one.agreed]:
            if (finished := await self._try(min(agreed, key=_rank))) is not None:
                return finished
            if promote is not None:
                await promote()
        await self.release_all("outbid")
        return None

    async def cancel(self, reason: str) -> Finished:
        """Withdraw from everyone, or raise if the buyer is bound or has a payment to record."""
        resume = f"`higgle resume {self._deal_id}`"
        if self._matched() or any(map(_is_committed, self._negotiations)):
            raise HiggleError(f"The buyer has accepted an offer, and is bound by it. Run {resume}.")
        moved = await self._unrecorded()
        caveat = f" {describe_unrecorded(moved)}" if moved else self._unasked()
        if moved and self._paid_for(moved):
            raise HiggleError(f"{caveat.strip()} Approve it if it waits, or else run {resume}.")
        await self.release_all(CANCELLED, detail=reason)
        detail = f"The purchase was cancelled: {reason.rstrip('.')}.{caveat}"
        return Finished("no_deal", CANCELLED, detail)

    async def release_all(
        self, cause: str, winner: Negotiation | None = None, detail: str = ""
    ) -> None:
        """Withdraw from everyone but the winner."""
        others = [one for one in self._negotiations if one is not winner]
        for one in others:
            if not one.ended:
                one.leave(cause, detail)
        await exchange(others, self._concurrent)
        if winner is None:
            self._gate.release(self._deal_id)

    async def _unrecorded(self) -> list[Request]:
        """A rail that cannot be asked holds up an acceptance, and no refusal."""
        try:
            return await self._payer.unrecorded(self._deal_id)
        except RailError as error:
            self._rail_error = error
            return []

    def _unasked(self) -> str:
        if self._rail_error is None:
            return ""
        return " The rail did not answer: if this store was restored, run `higgle reconcile` later."

    def _paid_for(self, moved: Sequence[Request]) -> Negotiation | None:
        """The negotiation whose deal these payments fit, if it can still be closed."""
        committed = list(filter(_is_committed, self._negotiations))
        agreed = [one for one in self._negotiations if one.agreed]
        for one in committed or sorted(agreed, key=_rank):
            if all(self._payer.is_for(request, self._deal(one)) for request in moved):
                return one
        return None

    async def _take_over(self, moved: Sequence[Request]) -> Finished:
        """Close the deal that was paid for, and no other. What is left of it needs its approval."""
        gate, news = self._gate, describe_unrecorded(moved)
        if (paid := self._paid_for(moved)) is not None:
            parts = {one.transfer.part for one in moved if one.receipt.status == "paid"}
            if len(parts) == moved[0].transfer.parts:
                gate.admit_paid(self._deal(paid))
            elif gate.refusal(self._deal_id) == "expired":
                with suppress(Refusal):
                    gate.ask_again(self._deal(paid), f"{news} Approving pays the rest.")
            if not gate.refusal(self._deal_id) and (finished := await self._try(paid)):
                return finished
        if not any(map(_is_committed, self._negotiations)):
            await self.release_all(ALREADY_PAID)
        advice = "This store cannot close that deal, and pays nothing more."
        return Finished("failed", ALREADY_PAID, f"{news} {advice}")

    async def _try(self, winner: Negotiation) -> Finished | None:
        """None means that the winner is known to be out, and the runner-up may be tried."""
        if not _is_committed(winner):
            finished = await self._commit(winner)
            if finished is not None or winner.ended:
                return finished
        if (error := await self._await_acknowledgement(winner)) is not None:
            closed = await self._closed_before(winner, error)
            return closed or endings.in_doubt(winner.seat.counterparty, error)
        if winner.ended:
            return None
        await self.release_all("outbid", winner)
        try:
            theirs = await _record_of(winner)
        except PeerError as silence:
            return endings.no_record(silence)
        return await self._match(winner, self._runtime.notary.record(winner.seat.session), theirs)

    async def _give_up(self, refusal: str) -> Finished:
        cause = f"approval_{refusal}"
        await self.release_all(cause)
        detail = "was rejected" if refusal == "rejected" else "expired with no answer"
        return Finished("no_deal", cause, f"The request for approval {detail}.{self._unasked()}")

    async def _commit(self, winner: Negotiation) -> Finished | None:
        deal = self._deal(winner)
        if (obstacle := self._payer.obstacle(deal.terms.total_minor)) is not None:
            winner.leave("unpayable", obstacle)
            return None
        try:
            admission = self._gate.admit(deal)
        except Refusal as refusal:
            self._note_guard(winner, refusal)
            winner.leave(refusal.guard, str(refusal))
            return None
        winner.seat.note(Awarded(winner.seat.session_id))
        if admission.status == "pending":
            return Finished("awaiting_approval", "approval_threshold", admission.why)
        if admission.status != "approved":
            return await self._give_up(admission.status)
        if self._rail_error is not None:
            return Finished("failed", "payment", str(self._rail_error))
        if (error := await renew(winner)) is not None:
            if error.code not in REFUSALS:
                return endings.awaiting_renewal(winner.seat.counterparty, error)
            if (closed := await self._closed_before(winner, error)) is not None:
                return closed
            winner.take(error)
        if not winner.ended:
            winner.say(Choice(ACCEPT))
        return None

    async def _await_acknowledgement(self, winner: Negotiation) -> PeerError | None:
        """An error means in doubt: the winner may hold the acceptance, so none frees the buyer."""
        offer = winner.seat.session.acts[-2]
        for _ in range(TRIES):
            reply = await winner.deliver()
            if isinstance(reply, PeerError):
                error = reply
                continue
            if isinstance(reply, Act):
                try:
                    winner.seat.hear(reply)
                except PeerError as unsound:
                    error = unsound
                    continue
                in_time = self._runtime.clock() <= offer.expires_at
                if in_time:
                    winner.breach("reneged")
                winner.leave("reneged" if in_time else "offer_expired")
            winner.unsent = None
            return None
        return error

    async def _closed_before(self, winner: Negotiation, error: PeerError) -> Finished | None:
        """Go on from the winner's record, if it holds an acceptance that this journal has lost.

        The buyer's own record went with the journal. Its signature in the winner's stands for it.
        """
        if error.code not in REFUSALS:
            return None
        try:
            record = await _record_of(winner)
        except PeerError as silence:
            if silence.code in REFUSALS or silence.code in ("no_record", "session_open"):
                return None
            return endings.no_record(silence)
        if not self._gate.is_signed(self._deal(winner), record):
            return None
        known = {act.reference.id for act in winner.seat.session.acts}
        if record["final_acceptance"]["message_id"] in known:
            return None
        await self.release_all("outbid", winner)
        return await self._match(winner, record, record)

    def _matched(self) -> Matched | None:
        """Once the records have matched, paying needs nothing more of the supplier."""
        events = reversed(self._runtime.journal.read(self._deal_id))
        return next((one for one in events if type(one) is Matched and one.match), None)

    async def _match(self, winner: Negotiation, ours: Record, theirs: Record) -> Finished:
        matched = Matched(ours == theirs, ours, theirs)
        winner.seat.note(matched)
        return await self._pay(winner, matched)

    async def _pay(self, winner: Negotiation, matched: Matched) -> Finished:
        try:
            clearance = self._gate.clear(self._deal(winner), matched.ours, matched.theirs)
            earlier_minor = await self._payer.pay(clearance)
        except Refusal as refusal:
            self._note_guard(winner, refusal)
            return Finished("failed", refusal.guard, f"{refusal} Nothing was paid.")
        except RailError as error:
            return Finished("failed", "payment", str(error))
        if not earlier_minor:
            return Finished("settled")
        news = f"Another copy of this store had paid {format_money(earlier_minor)}"
        return Finished("settled", detail=f"{news}, which is now recorded and was not paid again.")

    def _deal(self, one: Negotiation) -> Deal:
        return Deal(self._deal_id, one.seat.session.opening, one.seat.their_offers[-1].terms)

    def _note_guard(self, winner: Negotiation, refusal: Refusal) -> None:
        seat = winner.seat
        seat.note(Guarded(seat.session_id, seat.session.round, refusal.guard, str(refusal)))


async def _record_of(winner: Negotiation) -> Record:
    for _ in range(TRIES - 1):
        with suppress(PeerError):
            return await winner.channel.record(winner.seat.session_id)
    return await winner.channel.record(winner.seat.session_id)


def _is_committed(one: Negotiation) -> bool:
    return one.seat.session.state is State.COMMITTED


def _rank(one: Negotiation) -> tuple[bool, int, float]:
    """An acceptance already sent comes first, then the lowest cost to the buyer, then trust."""
    return not _is_committed(one), one.seat.cost_minor(), -one.seat.trust
