"""The stages from the agreed offers to binding acceptances, and from there to orders.

The deals of one purchase are admitted together, and then closed one after another. Each becomes an
order, and whatever of it is due at once is paid.

Each stage is safe to repeat, so a later process can go through them again from the journal. The
journal may also be an older copy, put back after a deal was closed or paid. So the rail is asked
before a winner is picked, and a winner that refuses a step is asked for its record.
"""

from collections.abc import Sequence
from decimal import Decimal

from msgspec import Struct
from msgspec.structs import replace

from buyer_agent import endings
from buyer_agent.allotter import Allotter, Plan, rank
from buyer_agent.closing import REFUSALS, fetch_record, have_acknowledged, is_unsure, renew
from buyer_agent.needs import Pay, Steps
from buyer_agent.negotiation import Negotiation, exchange
from buyer_agent.other_copies import OtherCopies
from negotiation.journal import (
    ALREADY_PAID,
    NOT_CHOSEN,
    SUPERSEDED,
    Awarded,
    Event,
    Finished,
    Guarded,
    Matched,
)
from negotiation.seat import Choice, Runtime
from protocol.currencies import USD
from protocol.errors import HiggleError, PeerError
from protocol.money import format_money
from protocol.record import Record
from protocol.rulebook import ACCEPT
from settlement.deal import Deal, part_id
from settlement.gate import Gate, Refusal
from settlement.orders.order import Order
from settlement.payer import Payer
from settlement.rails.rail import RailError

CANCELLED = "cancelled"

_UNSURE = "unsure_order"
_NO_CLEAR_ANSWER = (
    "was sent the order, and has neither clearly taken nor refused it. Ask its people, and then "
    "resolve this to pay, or cancel."
)

# A stage ends in an event of the purchase's table, or in the outcome that the purchase stops at.
StageSteps = Steps[str | Finished]


class Settlement(Struct, frozen=True):
    gate: Gate
    payer: Payer
    exchange_rate: Decimal | None
    pays_at_once: bool


class Award:
    """`earlier` is the journal as this run found it. `winner` is the deal that is being closed."""

    winner: Negotiation

    def __init__(
        self,
        purchase_id: str,
        negotiations: Sequence[Negotiation],
        allotter: Allotter,
        settlement: Settlement,
        runtime: Runtime,
        earlier: Sequence[Event],
    ) -> None:
        self.plan = Plan()
        self.others = OtherCopies(purchase_id, settlement.gate, settlement.payer)
        self._id = purchase_id
        self._negotiations = negotiations
        self._allotter = allotter
        self._gate, self._payer = settlement.gate, settlement.payer
        self._exchange_rate = settlement.exchange_rate
        self._pays_at_once = settlement.pays_at_once
        self._runtime = runtime
        # Once the records have matched, paying needs nothing more of the supplier.
        matches = (one for one in earlier if type(one) is Matched and one.match)
        self._matches = {str(one.ours["session_id"]): one for one in matches}
        guards = (one for one in earlier if type(one) is Guarded and one.guard == _UNSURE)
        self._doubts = {one.session_id: one.detail for one in guards}
        self._awarded: set[Negotiation] = set()
        self._taken_over: list[Negotiation] = []
        self._taken_over_minor = 0

    @property
    def closed(self) -> list[Negotiation]:
        """Those that bind the buyer."""
        matches = self._matches
        return [n for n in self._negotiations if n.is_binding or n.seat.session_id in matches]

    def deal(self, one: Negotiation) -> Deal:
        id = part_id(self._id, self._negotiations.index(one) + 1) if one.part else self._id
        return Deal(id, one.seat.session.opening, one.ask, self._exchange_rate)

    def trace(self) -> StageSteps:
        """Find out how far the purchase had come, here or in another copy of the store."""
        matched = [one for one in self._negotiations if one.seat.session_id in self._matches]
        if matched and not self._allotter.unbought(matched):
            return "clear"
        yield from self.others.ask_rail()
        if self.others.paid:
            self._taken_over = self._paid_for()
            paid, bound = ([*map(self.deal, some)] for some in (self._taken_over, self.closed))
            return "clear" if paid and self.others.take_over(paid, bound) else "unclosable"
        # Asked first, or a crash amid the withdrawals would bring the runner-up forward.
        closed = self.closed
        refusal = self._gate.refusal(self._id, [self.deal(one) for one in closed])
        if refusal is not None and not self._owed(closed):
            return (yield from self._give_up(refusal))
        return "clear"

    def choose(self) -> Steps[str]:
        """Finish what binds the buyer, and only then look to the rest of the order."""
        closed = self.closed
        if owed := self._owed(closed):
            self.winner = owed[0]
            return "matched" if self.winner.seat.session_id in self._matches else "bound"
        paid_for = [one for one in self._taken_over if one not in closed]
        if closed and not paid_for and not self._allotter.unbought(closed):
            return "bought"
        self.plan = Plan(paid_for) if paid_for else (yield from self._allotter.plan(closed))
        return "picked" if self.plan.winners else "ask_again" if self.plan.parts else "none_left"

    def admit(self) -> StageSteps:
        """Reserve the money, and get a person's approval if the whole purchase needs one."""
        winners = self.plan.winners
        for one in winners:
            self._drop_if_unfit(one)
        if any(one.is_over for one in winners):
            return "lost"
        deals, closed = list[Deal](), [self.deal(one) for one in self.closed]
        for deal in map(self.deal, winners):
            (closed if self.others.is_paid_in_full(deal) else deals).append(deal)
        try:
            admission = self._gate.admit(*deals, closed=closed)
        except Refusal as refusal:
            self._note_guard(winners[0], refusal)
            for one in winners:
                one.leave(refusal.guard, str(refusal))
            # Any other split would cost more still.
            return "refused" if winners[0].part and not self.others.paid else "lost"
        for one in [one for one in winners if one not in self._awarded]:
            self._awarded.add(one)
            one.seat.note(Awarded(one.seat.session_id))
        if admission.status == "pending":
            is_plain = any(one.opening.is_plain for one in deals)
            cause = "approval_unsigned" if is_plain else "approval_threshold"
            return Finished("awaiting_approval", cause, admission.why)
        if admission.status != "approved":
            return (yield from self._give_up(admission.status))
        if self.others.error is not None:
            return Finished("failed", "payment", str(self.others.error))
        return "admitted"

    def renew(self) -> StageSteps:
        """Have every lapsed offer made again, and only then accept the first."""
        for winner in self.plan.winners:
            self.winner = winner
            if (error := (yield from renew(winner))) is not None:
                if error.code not in REFUSALS:
                    return endings.awaiting_renewal(winner.seat.counterparty, error)
                if (closed := (yield from self._closed_before())) is not None:
                    return closed
                winner.take(error)
            if winner.is_over:
                return "lost"
        self.winner = self.plan.winners[0]
        self.winner.say(Choice(ACCEPT))
        return "bound"

    def confirm(self) -> StageSteps:
        winner = self.winner
        if (error := (yield from have_acknowledged(winner))) is None:
            return "lost" if winner.is_over else "acknowledged"
        if is_unsure(winner, error):
            # Only a person can find out, and the order's own ways out then serve either answer.
            if (id := winner.seat.session_id) not in self._doubts:
                self._doubts[id] = f"{winner.seat.counterparty} {_NO_CLEAR_ANSWER} {error}"
                self._note_guard(winner, Refusal(_UNSURE, self._doubts[id]))
            return "acknowledged"
        closed = (yield from self._closed_before()) if error.code in REFUSALS else None
        return closed or endings.in_doubt(winner.seat.counterparty, error)

    def match(self) -> StageSteps:
        yield from self._release_if_bought(self.closed)
        theirs = yield from fetch_record(self.winner)
        if isinstance(theirs, PeerError):
            return endings.no_record(theirs)
        return self._compare(self._runtime.notary.record(self.winner.seat.session), theirs)

    def pay(self) -> StageSteps:
        matched = self._matches[self.winner.seat.session_id]
        try:
            clearance = self._gate.clear(self.deal(self.winner), matched.ours, matched.theirs)
        except Refusal as refusal:
            self._note_guard(self.winner, refusal)
            nothing = "That deal was not paid." if self.closed[1:] else "Nothing was paid."
            return Finished("failed", refusal.guard, f"{refusal} {nothing}")
        doubt = self._doubts.get(self.winner.seat.session_id, "")
        self._gate.place(clearance, at_once=self._pays_at_once, doubt=doubt)
        (earlier_minor,) = yield Pay(self._payer, clearance)
        if isinstance(earlier_minor, RailError):
            return Finished("failed", "payment", str(earlier_minor))
        self._taken_over_minor += earlier_minor
        return "paid"

    def finish(self) -> StageSteps:
        orders = self._orders()
        if any(one.closed for one in orders):
            # One that was written off in doubt never came as far as releasing the others.
            yield from self.release_all(CANCELLED)
        finished = endings.of_orders(orders)
        if not self._taken_over_minor:
            return finished
        news = f"Another copy of this store had paid {format_money(self._taken_over_minor, USD)}"
        news += ", which is now recorded and was not paid again."
        return replace(finished, detail=f"{finished.detail} {news}".strip())

    def end(self, ending: Finished) -> Finished:
        """How a purchase ends that can buy no more, given how it would with nothing bought."""
        if not (closed := self.closed):
            return ending
        if (finished := endings.of_orders(self._orders())).outcome == "no_deal":
            return finished
        live = [one for one in closed if not self._is_void(one)]
        unbought = self._allotter.unbought(live)
        return endings.partly_bought(finished, unbought, ending) if unbought else finished

    def disown(self) -> StageSteps:
        if not self._owed(self.closed):
            yield from self.release_all(ALREADY_PAID)
        advice = "This store cannot close that deal, and pays nothing more."
        return Finished("failed", ALREADY_PAID, f"{self.others.news} {advice}")

    def cancel(self, reason: str) -> StageSteps:
        """Withdraw from everyone, or raise if the buyer owes for a deal or has one to record."""
        resume, closed = f"`higgle resume {self._id}`", self.closed
        live = [one for one in closed if not self._is_void(one)]
        if self._owed(closed) or (live and not self._allotter.unbought(live)):
            raise HiggleError(
                f"The buyer has an order that stands, and is bound by it. Run {resume}."
            )
        yield from self.others.ask_rail()
        news = self.others.news
        if self._paid_for():
            raise HiggleError(f"{news} Approve it if it waits, or else run {resume}.")
        yield from self.release_all(CANCELLED, reason)
        detail = f"The purchase was cancelled: {reason.rstrip('.')}. {news}".strip()
        return self.end(Finished("no_deal", CANCELLED, detail))

    def release_all(
        self, cause: str, detail: str = "", kept: Sequence[Negotiation] = ()
    ) -> Steps[None]:
        """Withdraw from everyone that does not bind the buyer, and free their money."""
        kept = kept or self.closed
        others = [one for one in self._negotiations if one not in kept]
        winners = {one.listing.did for one in kept}
        for one in others:
            if not one.is_over:
                one.leave(SUPERSEDED if one.listing.did in winners else cause, detail)
        yield from exchange(others)
        self._gate.release(self._id, [self.deal(one) for one in kept])

    def _release_if_bought(self, closed: Sequence[Negotiation]) -> Steps[None]:
        """Until the last deal is closed, the runners-up may be needed."""
        if not self._allotter.unbought(closed):
            for one in self._allotter.passed_over(closed):
                one.leave(NOT_CHOSEN)
            yield from self.release_all("outbid", kept=closed)

    def _owed(self, closed: Sequence[Negotiation]) -> list[Negotiation]:
        return [one for one in closed if self._payer.is_owed(self.deal(one))]

    def _orders(self) -> list[Order]:
        return [order for one in self.closed if (order := self._payer.order(self.deal(one)))]

    def _is_void(self, one: Negotiation) -> bool:
        return (order := self._payer.order(self.deal(one))) is not None and order.is_void

    def _drop_if_unfit(self, one: Negotiation) -> None:
        if (obstacle := self._payer.obstacle(self.deal(one).payable_minor)) is not None:
            one.leave("unpayable", obstacle)
        elif one not in self._taken_over and self._allotter.is_too_late(one):
            one.leave("too_slow")

    def _paid_for(self) -> list[Negotiation]:
        """Those that another copy's payments are for, if they can all still be closed."""
        closed = self.closed
        candidates = [*closed, *sorted([n for n in self._negotiations if n.is_agreed], key=rank)]
        deals = [self.deal(one) for one in candidates]
        found = [candidates[deals.index(deal)] for deal in self.others.fitting(deals)]
        return [] if self._allotter.is_over_demand({*closed, *found}) else found

    def _give_up(self, refusal: str) -> Steps[Finished]:
        cause = f"approval_{refusal}"
        yield from self.release_all(cause)
        detail = "was rejected" if refusal == "rejected" else "expired with no answer"
        why = f"The request for approval {detail}. {self.others.news}".strip()
        return self.end(Finished("no_deal", cause, why))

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
        yield from self._release_if_bought(list(dict.fromkeys([*self.closed, winner])))
        return self._compare(record, record)

    def _compare(self, ours: Record, theirs: Record) -> str:
        seat = self.winner.seat
        self._matches[seat.session_id] = Matched(ours == theirs, ours, theirs)
        seat.note(self._matches[seat.session_id])
        return "matched"

    def _note_guard(self, one: Negotiation, refusal: Refusal) -> None:
        seat = one.seat
        seat.note(Guarded(seat.session_id, seat.session.round, refusal.guard, str(refusal)))
