"""One purchase, from the directory to payment, as a state machine that calls nobody.

`need` says what it waits for, and `take` is given the answers. Whoever fetches them is a driver: a
plain loop, an event loop, or the caller by hand. A purchase writes only to the journal and the
ledger that it is given, and a new one with the same id carries on from those.

Each stage ends in an event, and the table says where that leads. An event that is an outcome stops
the purchase. After one that is not `FINAL`, a new run begins at the top. What becomes of an order
that is not yet due is `settlement.orders`' business.
"""

from collections.abc import Awaitable, Callable, Sequence
from enum import StrEnum
from typing import Any

from msgspec import Struct

from buyer_agent import endings
from buyer_agent.allotter import Allotter
from buyer_agent.award import CANCELLED, Award, Settlement, StageSteps
from buyer_agent.brief import Brief
from buyer_agent.mandate import Mandate
from buyer_agent.needs import Decide, Need, Steps
from buyer_agent.negotiation import exchange
from buyer_agent.shortlist import Shortlist
from negotiation.journal import FINAL, NO_AWARD, NOT_CHOSEN, Ended, Finished
from negotiation.seat import Runtime
from negotiation.view import NegotiatorFailure
from protocol.errors import LocalRuleError
from protocol.text import clean
from settlement.deal import Deal
from settlement.gate import Gate
from settlement.ledger import Ledger
from settlement.payer import Past, Payer
from settlement.rails.rail import Rail


class Stage(StrEnum):
    SHORTLISTING = "shortlisting"
    BARGAINING = "bargaining"
    TRACING = "tracing"
    CHOOSING = "choosing"
    ASKING_AGAIN = "asking_again"
    ADMITTING = "admitting"
    RENEWING = "renewing"
    CONFIRMING = "confirming"
    MATCHING = "matching"
    PAYING = "paying"
    FINISHING = "finishing"
    FALLING_BACK = "falling_back"
    GIVING_UP = "giving_up"
    DISOWNING = "disowning"
    CANCELLING = "cancelling"
    STOPPED = "stopped"


def _stops(*outcomes: str) -> dict[str, Stage]:
    return dict.fromkeys(outcomes, Stage.STOPPED)


_LOST, _MATCHED = {"lost": Stage.FALLING_BACK}, {"matched": Stage.PAYING}
_BOUND, _UNCLOSABLE = {"bound": Stage.CONFIRMING}, {"unclosable": Stage.DISOWNING}
# A purchase that can buy no more has bought all the same, if it has an order for a part.
_ENDS = _stops(*FINAL)

TRANSITIONS: dict[Stage, dict[str, Stage]] = {
    Stage.SHORTLISTING: (
        {"seated": Stage.BARGAINING, "cancelled": Stage.CANCELLING} | _stops("no_deal", "failed")
    ),
    Stage.BARGAINING: {"done": Stage.TRACING} | _stops("handed_off", "failed") | _ENDS,
    Stage.TRACING: {"clear": Stage.CHOOSING} | _UNCLOSABLE | _ENDS,
    Stage.CHOOSING: (
        {"picked": Stage.ADMITTING, "ask_again": Stage.ASKING_AGAIN}
        | {"bought": Stage.FINISHING, "none_left": Stage.GIVING_UP}
        | _BOUND
        | _MATCHED
        | _ENDS
        | _stops("failed")
    ),
    Stage.ASKING_AGAIN: {"seated": Stage.BARGAINING},
    Stage.ADMITTING: (
        {"admitted": Stage.RENEWING, "refused": Stage.GIVING_UP}
        | _LOST
        | _ENDS
        | _stops("awaiting_approval", "failed")
    ),
    Stage.RENEWING: _BOUND | _LOST | _MATCHED | _stops("handed_off", "failed"),
    Stage.CONFIRMING: {"acknowledged": Stage.MATCHING} | _LOST | _MATCHED | _stops("failed"),
    Stage.MATCHING: _MATCHED | _stops("failed"),
    Stage.PAYING: {"paid": Stage.CHOOSING} | _stops("failed"),
    Stage.FINISHING: _ENDS,
    Stage.FALLING_BACK: {"done": Stage.CHOOSING} | _UNCLOSABLE,
    Stage.GIVING_UP: _ENDS | _stops("failed"),
    Stage.DISOWNING: _stops("failed"),
    Stage.CANCELLING: _ENDS,
}


class Buyer(Struct, frozen=True):
    """`suppliers_journal` is read only once a purchase has failed, to say why a supplier left.

    A purchase's id goes on its papers, so the ids of its sessions depend on the `secret` too.
    Where nothing is ever delivered, as in a sweep, it `pays_at_once` whatever the terms.
    """

    brief: Brief
    mandate: Mandate
    runtime: Runtime
    ledger: Ledger
    suppliers_journal: endings.SuppliersJournal = lambda opening: ()
    secret: str = ""
    pays_at_once: bool = True


class Purchase:
    """`id` names its journal stream and its deals. Run one purchase in one process at a time.

    `stored_at` is for a purchase that was stored before this run, and so may have been copied.
    Such a one lets `ask_supplier` bring an order up to date before it is paid.
    Given a reason to `cancel`, it withdraws from everyone instead of going on.
    """

    finished: Finished
    _award: Award
    _allotter: Allotter

    def __init__(
        self,
        id: str,
        buyer: Buyer,
        rail: Rail,
        seed: int,
        *,
        stored_at: int | None = None,
        ask_supplier: Callable[[str], Awaitable[object]] | None = None,
        cancel: str | None = None,
    ) -> None:
        self.id = id
        self.seed = seed
        self.stage = Stage.SHORTLISTING
        self._shortlist = Shortlist(
            id, buyer.brief, buyer.mandate, buyer.runtime, seed, buyer.secret
        )
        self.negotiations = self._shortlist.negotiations
        self._buyer = buyer
        self._rail = rail
        self._stored_at = stored_at
        self._ask_supplier = ask_supplier
        self._cancel = cancel
        self._steps = self._go_through_stages()
        self.need: Need | None = next(self._steps, None)

    @property
    def deals(self) -> list[Deal]:
        """The deals that the buyer has set money aside for, or paid."""
        return [held.deal for held in self._buyer.ledger.reservations(self.id)]

    def take(self, answers: Sequence[Any]) -> None:
        """Go on to the next `need`. When that is None, `finished` says how things stand."""
        if (need := self.need) is None:
            raise LocalRuleError(f"The purchase {self.id} has stopped, and waits for nothing.")
        if type(need) is Decide and len(answers) != len(need.views):
            raise LocalRuleError(f"Give one decision for each of the {len(need.views)} views.")
        try:
            self.need = self._steps.send(answers)
        except StopIteration:
            self.need = None

    def _go_through_stages(self) -> Steps[None]:
        journal = self._buyer.runtime.journal
        ending = next(iter(journal.read(self.id)[-1:]), None)
        if type(ending) is Finished and ending.outcome in FINAL:
            self.stage, self.finished = Stage.STOPPED, ending
        while self.stage in _WORK:
            work = _WORK[self.stage](self)
            event = work if isinstance(work, str | Finished) else (yield from work)
            if isinstance(event, Finished):
                journal.append(self.id, event)
                self.finished, event = event, event.outcome
            self.stage = TRANSITIONS[self.stage][event]

    def _seat(self) -> StageSteps:
        buyer, runtime, past = self._buyer, self._buyer.runtime, None
        events = list(runtime.journal.read(self.id))
        # A cancellation that a crash cut short is finished, or the runner-up would be bought.
        begun = (one.detail for one in events if type(one) is Ended and one.cause == CANCELLED)
        self._cancel = next(begun, self._cancel)
        shortlist = self._shortlist
        try:
            yield from shortlist.seat_all(events, self._cancel is None)
        except NegotiatorFailure as failure:
            return Finished("failed", failure.cause, clean(str(failure)))
        if shortlist.picks.wants_nobody and not self.negotiations:
            return Finished("no_deal", NOT_CHOSEN, "The buyer's negotiator shortlisted nobody.")
        if self._stored_at is not None:
            past = Past(self._stored_at, shortlist.payees(), self._ask_supplier)
        gate = Gate(buyer.mandate, buyer.ledger, runtime.notary, runtime.clock)
        payer = Payer(buyer.ledger, self._rail, runtime.clock, past)
        settlement = Settlement(gate, payer, buyer.mandate.exchange_rate, buyer.pays_at_once)
        self._allotter = Allotter(buyer.brief, shortlist, runtime.journal.writer(self.id), events)
        self._award = Award(self.id, self.negotiations, self._allotter, settlement, runtime, events)
        return "seated" if self._cancel is None else "cancelled"

    def _bargain(self) -> StageSteps:
        brief, negotiations = self._buyer.brief, self.negotiations
        if (failure := (yield from brief.mechanism.reach(negotiations))) is not None:
            return (yield from self._fail(failure))
        may_stop = not brief.waits_for_all and any(one.wait for one in negotiations)
        if may_stop and self._allotter.is_covered(self._award.closed):
            for one in negotiations:
                one.stop_waiting("Another supplier has agreed, and `buyer.wait_hours` is not set.")
            yield from exchange(negotiations)
        if waits := [one.wait for one in negotiations if one.wait]:
            # The agreed offers wait too, so that a slow answer can still be the best one.
            details = dict.fromkeys(wait.detail for wait in waits)
            return Finished("handed_off", waits[0].cause, " ".join(details))
        return "done"

    def _choose(self) -> StageSteps:
        try:
            return (yield from self._award.choose())
        except NegotiatorFailure as failure:
            # As a failed decision is, so that a later run does not blame the suppliers.
            next(one for one in self.negotiations if one.is_agreed).follow(failure)
            return (yield from self._fail(failure))

    def _fail(self, failure: NegotiatorFailure) -> StageSteps:
        yield from self._award.release_all(failure.cause)
        return self._award.end(Finished("failed", failure.cause, clean(str(failure))))

    def _ask_again(self) -> StageSteps:
        yield from self._shortlist.ask_again(self._award.plan.parts)
        return "seated"

    def _fall_back(self) -> StageSteps:
        """The winner is out. In an auction only it was agreed, so another must be brought there."""
        if self._award.others.paid:
            return "unclosable"
        yield from self._buyer.brief.mechanism.reach(self.negotiations)
        return "done"

    def _give_up(self) -> StageSteps:
        buyer, award = self._buyer, self._award
        obstacle = self._allotter.obstacle(award.closed)
        yield from award.release_all(NOT_CHOSEN if self._shortlist.picks.wants_nobody else NO_AWARD)
        events, may_split = buyer.runtime.journal.read(self.id), buyer.brief.may_split
        return award.end(endings.no_deal(events, buyer.suppliers_journal, obstacle, may_split))


_WORK: dict[Stage, Callable[[Purchase], str | Finished | StageSteps]] = {
    Stage.SHORTLISTING: Purchase._seat,
    Stage.BARGAINING: Purchase._bargain,
    Stage.TRACING: lambda purchase: purchase._award.trace(),
    Stage.CHOOSING: Purchase._choose,
    Stage.ASKING_AGAIN: Purchase._ask_again,
    Stage.ADMITTING: lambda purchase: purchase._award.admit(),
    Stage.RENEWING: lambda purchase: purchase._award.renew(),
    Stage.CONFIRMING: lambda purchase: purchase._award.confirm(),
    Stage.MATCHING: lambda purchase: purchase._award.match(),
    Stage.PAYING: lambda purchase: purchase._award.pay(),
    Stage.FINISHING: lambda purchase: purchase._award.finish(),
    Stage.FALLING_BACK: Purchase._fall_back,
    Stage.GIVING_UP: Purchase._give_up,
    Stage.DISOWNING: lambda purchase: purchase._award.disown(),
    Stage.CANCELLING: lambda purchase: purchase._award.cancel(purchase._cancel or ""),
}
