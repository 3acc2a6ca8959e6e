"""From the agreed offers to one binding acceptance, and from there to payment."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress

from buyer_agent.bargaining import exchange
from buyer_agent.negotiation import Negotiation, Reply
from negotiation.journal import Awarded, Finished, Guarded, Matched
from negotiation.seat import Choice, Runtime
from protocol.acts import Act
from protocol.errors import LocalRuleError, PeerError
from protocol.record import Record
from protocol.rulebook import ACCEPT, HOLD, State
from settlement.deal import Deal
from settlement.gate import Gate, Refusal
from settlement.payer import Payer
from settlement.rails.rail import RailError

# An offer this close to its expiry is renewed first, so that it does not lapse on the way.
_RENEW_WITHIN_SECONDS = 60
_TRIES = 3
_OUTAGES = ("unreachable", "timeout", "internal_error")


class Award:
    """Every step is safe to repeat, so a later process can run it again from the journal."""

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

    async def close(
        self, promote: Callable[[], Awaitable[object]] | None = None
    ) -> Finished | None:
        """How the purchase stands, or None if no agreed offer is left.

        `promote` may bring another offer to agreement once a winner is known to be out.
        """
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

    async def resume_renewal(self) -> None:
        """A request to renew that an earlier run left unanswered gets its full tries once more."""
        for one in self._negotiations:
            if one.agreed and one.unsent is not None and not _is_committed(one):
                one.take(await _insist(one))

    async def release_all(self, cause: str, winner: Negotiation | None = None) -> None:
        """Withdraw from everyone but the winner."""
        others = [one for one in self._negotiations if one is not winner]
        for one in others:
            if not one.ended:
                one.leave(cause)
        await exchange(others, self._concurrent)
        if winner is None:
            self._gate.release(self._deal_id)

    async def _try(self, winner: Negotiation) -> Finished | None:
        """None means that the winner is known to be out, and the runner-up may be tried."""
        seat = winner.seat
        deal = Deal(self._deal_id, seat.session.opening, seat.their_offers[-1].terms)
        if not _is_committed(winner):
            finished = await self._commit(winner, deal)
            if finished is not None or winner.ended:
                return finished
        elif (matched := self._matched()) is not None:
            return await self._pay(winner, deal, matched)
        if not await self._await_acknowledgement(winner):
            detail = f"{seat.counterparty} has not acknowledged the acceptance."
            return Finished("failed", "in_doubt", f"{detail} Run `higgle resume` to ask again.")
        if winner.ended:
            return None
        await self.release_all("outbid", winner)
        try:
            return await self._pay(winner, deal, await self._match(winner))
        except PeerError as error:
            return Finished("failed", "no_record", f"The supplier gave no record. {error}")

    async def _give_up(self, refusal: str) -> Finished:
        cause = f"approval_{refusal}"
        await self.release_all(cause)
        detail = "was rejected" if refusal == "rejected" else "expired with no answer"
        return Finished("no_deal", cause, f"The request for approval {detail}.")

    async def _commit(self, winner: Negotiation, deal: Deal) -> Finished | None:
        if (obstacle := self._payer.obstacle(deal.terms.total_minor)) is not None:
            winner.leave("unpayable", obstacle)
            return None
        try:
            admission = self._gate.admit(deal)
        except Refusal as refusal:
            self._note_guard(winner, refusal)
            winner.leave(refusal.guard)
            return None
        winner.seat.note(Awarded(winner.seat.session_id))
        if admission.status == "pending":
            return Finished("awaiting_approval", "approval_threshold", admission.why)
        if admission.status != "approved":
            return await self._give_up(admission.status)
        if not await self._renew_if_lapsed(winner, deal):
            detail = f"{winner.seat.counterparty} did not answer the request to renew its offer."
            return Finished("failed", "unreachable", f"{detail} Run `higgle resume` to ask again.")
        if not winner.ended:
            winner.say(Choice(ACCEPT))
        return None

    async def _renew_if_lapsed(self, winner: Negotiation, deal: Deal) -> bool:
        """False if the supplier is down. Any answer but the very same terms puts it out."""
        acts = winner.seat.session.acts
        if acts[-1].expires_at - self._runtime.clock() > _RENEW_WITHIN_SECONDS:
            return True
        try:
            winner.say(Choice(HOLD, deal.terms))
        except LocalRuleError:
            winner.leave("offer_expired", "The session has no room for another renewal.")
            return True
        reply = await _insist(winner)
        if not _is_answer(reply, acts):
            return False
        winner.take(reply)
        if winner.waiting:
            winner.leave("offer_expired", "The supplier would not renew its offer at once.")
        elif not winner.ended and acts[-1].expires_at <= self._runtime.clock():
            winner.leave("offer_expired", "The renewed offer had already expired.")
        return True

    async def _await_acknowledgement(self, winner: Negotiation) -> bool:
        """False means in doubt: the winner may hold the acceptance, so no error frees us."""
        offer = winner.seat.session.acts[-2]
        for _ in range(_TRIES):
            reply = await winner.deliver()
            if isinstance(reply, PeerError):
                continue
            if isinstance(reply, Act):
                try:
                    winner.seat.hear(reply)
                except PeerError:
                    continue
                in_time = self._runtime.clock() <= offer.expires_at
                if in_time:
                    winner.breach("reneged")
                winner.leave("reneged" if in_time else "offer_expired")
            winner.unsent = None
            return True
        return False

    def _matched(self) -> Matched | None:
        """Once the records have matched, paying needs nothing more of the supplier."""
        events = reversed(self._runtime.journal.read(self._deal_id))
        return next((one for one in events if isinstance(one, Matched) and one.match), None)

    async def _match(self, winner: Negotiation) -> Matched:
        ours, theirs = self._runtime.notary.record(winner.seat.session), await _record_of(winner)
        matched = Matched(ours == theirs, ours, theirs)
        winner.seat.note(matched)
        return matched

    async def _pay(self, winner: Negotiation, deal: Deal, matched: Matched) -> Finished:
        try:
            await self._payer.pay(self._gate.clear(deal, matched.ours, matched.theirs))
        except Refusal as refusal:
            self._note_guard(winner, refusal)
            return Finished("failed", refusal.guard, f"{refusal} Nothing was paid.")
        except RailError as error:
            return Finished("failed", "payment", str(error))
        return Finished("settled")

    def _note_guard(self, winner: Negotiation, refusal: Refusal) -> None:
        seat = winner.seat
        seat.note(Guarded(seat.session_id, seat.session.round, refusal.guard, str(refusal)))


async def _record_of(winner: Negotiation) -> Record:
    for _ in range(_TRIES - 1):
        with suppress(PeerError):
            return await winner.channel.record(winner.seat.session_id)
    return await winner.channel.record(winner.seat.session_id)


async def _insist(one: Negotiation) -> Reply:
    for _ in range(_TRIES):
        reply = await one.deliver()
        if _is_answer(reply, one.seat.session.acts):
            break
    return reply


def _is_answer(reply: Reply, acts: Sequence[Act]) -> bool:
    """An outage is none, and nor is a late copy of something that the supplier said before."""
    if isinstance(reply, Act):
        return all(act.reference != reply.reference for act in acts)
    return reply is None or reply.code not in _OUTAGES


def _is_committed(one: Negotiation) -> bool:
    return one.seat.session.state is State.COMMITTED


def _rank(one: Negotiation) -> tuple[bool, int, float]:
    """An acceptance already sent comes first, then the lowest cost to the buyer, then trust."""
    return not _is_committed(one), one.seat.cost_minor(), -one.seat.trust
