"""What another copy of the store has paid for a purchase, and which deals here that leaves open.

A store can be put back from an older copy, whose journal ends before a deal was closed or paid.
"""

from collections.abc import Sequence
from contextlib import suppress

from buyer_agent.needs import Steps, Trace
from settlement.deal import Deal
from settlement.gate import Gate, Refusal
from settlement.payer import Payer, describe_unrecorded
from settlement.rails.rail import PaymentRequest, RailError


class OtherCopies:
    """`paid` is the money that the rail has moved and the ledger lacks. It allows no other deals.

    A rail that cannot be asked leaves an `error`, which holds up an acceptance, and no refusal.
    """

    def __init__(self, purchase_id: str, gate: Gate, payer: Payer) -> None:
        self.paid: Sequence[PaymentRequest] = ()
        self.error: RailError | None = None
        self._purchase_id = purchase_id
        self._gate = gate
        self._payer = payer

    def ask_rail(self) -> Steps[None]:
        (moved,) = yield Trace(self._payer, self._purchase_id)
        if isinstance(moved, RailError):
            self.error = moved
        else:
            self.paid = moved

    @property
    def news(self) -> str:
        """What a person should know of them, if anything."""
        if self.paid:
            return describe_unrecorded(self.paid)
        advice = "if this store was restored, run `higgle reconcile` later."
        return f"The rail did not answer: {advice}" if self.error else ""

    def fitting(self, deals: Sequence[Deal]) -> list[Deal]:
        """For each deal that was paid, the first of these that it can be. None, if one has none."""
        found = []
        for id in dict.fromkeys(one.transfer.deal_id for one in self.paid):
            moved, alike = self._moved_for(id), [deal for deal in deals if deal.id == id]
            fits = [deal for deal in alike if all(self._payer.is_for(one, deal) for one in moved)]
            if not fits:
                return []
            found.append(fits[0])
        return found

    def is_paid_in_full(self, deal: Deal) -> bool:
        moved = self._moved_for(deal.id)
        paid = [one.transfer.amount_minor for one in moved if one.receipt.status == "paid"]
        return bool(paid) and sum(paid) >= deal.payable_minor

    def take_over(self, paid_for: Sequence[Deal], closed: Sequence[Deal]) -> bool:
        """Enter these deals, and say whether they can be closed. What is unpaid needs approval."""
        gate, id = self._gate, self._purchase_id
        whole = [deal for deal in paid_for if self.is_paid_in_full(deal)]
        partly = [deal for deal in paid_for if deal not in whole]
        closed = [*whole, *(deal for deal in closed if deal not in paid_for)]
        for deal in whole:
            gate.admit_paid(deal, [*closed, *partly])
        if partly and gate.refusal(id, closed) == "expired":
            with suppress(Refusal):
                gate.ask_again(partly, closed, f"{self.news} Approving pays the rest.")
        return not (partly and gate.refusal(id, closed))

    def _moved_for(self, deal_id: str) -> list[PaymentRequest]:
        return [one for one in self.paid if one.transfer.deal_id == deal_id]
