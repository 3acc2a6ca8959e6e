"""The two checks around a binding acceptance. No rail pays without the second one's clearance."""

from collections.abc import Callable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from protocol import a2cn
from protocol.errors import HiggleError, PeerError
from protocol.money import format_money
from protocol.notary import Notary
from protocol.record import Record
from settlement import approvals
from settlement.books import paying_account
from settlement.deal import Deal, Limits
from settlement.ledger import ApprovalStatus, Ledger, Reservation
from settlement.orders.order import Note, place

_LAPSED = "It was approved before, but the deal could not be closed while that approval lasted."


class Refusal(HiggleError):
    """The gate will not let a deal be paid. `guard` names the check that failed."""

    def __init__(self, guard: str, message: str) -> None:
        super().__init__(message)
        self.guard = guard


class Admission(Struct, frozen=True):
    """A deal under the threshold is "approved" with no person, and has no `why`."""

    status: ApprovalStatus
    why: str = ""


class Clearance(Struct, frozen=True):
    """Leave to pay one deal. Only `Gate.clear` makes one."""

    deal: Deal
    record_hash: str


class Gate:
    def __init__(
        self, limits: Limits, ledger: Ledger, notary: Notary, clock: Callable[[], int]
    ) -> None:
        self._limits = limits
        self._ledger = ledger
        self._notary = notary
        self._clock = clock

    def admit(self, *deals: Deal, closed: Sequence[Deal] = ()) -> Admission:
        """Before the buyer commits: reserve the money, and ask for a person if one is needed.

        The deals are those of one purchase, which has already `closed` any others.
        """
        self._check_limits(*closed, *deals)
        if not deals:
            return Admission("approved")
        ledger, purchase_id = self._ledger, deals[0].purchase_id
        with ledger.transaction():
            now = self._clock()
            approvals.expire_overdue(ledger, now)
            held = [one for one in map(self._holding, deals) if one is not None]
            if len(held) == len(deals) and len({one.approval_id for one in held}) == 1:
                admission = self._standing(held[0])
                # What has been approved stays so if a deal falls through. A question does not.
                if admission.status == "approved" or self._is_asked(held[0], deals):
                    self._free(purchase_id, [*closed, *deals])
                    return admission
            approval, why_again = ledger.last_approval(purchase_id), ""
            if approval and approval.deals == deals and approval.status in approvals.REFUSED:
                return Admission(approval.status, approval.why)
            if approval and deals[0] in approval.deals and approvals.has_lapsed(approval, now):
                why_again = _LAPSED
            return self._standing(self._reserve(deals, closed, why_again))

    def ask_again(self, deals: Sequence[Deal], closed: Sequence[Deal], why: str) -> None:
        """Replace a request that expired. Raises `Refusal` if the money is no longer there."""
        with self._ledger.transaction():
            self._reserve(deals, closed, why)

    def admit_paid(self, deal: Deal, others: Sequence[Deal] = ()) -> Reservation:
        """Enter a deal that the rail has paid for. No ruling or budget can change that."""
        ledger = self._ledger
        with ledger.transaction():
            held = ledger.reservation(deal.id) if ledger.order(deal.id) else self._holding(deal)
            if held and self._is_approved(held):
                return held
            self.release(deal.purchase_id, [one for one in others if one != deal])
            account = paying_account(deal, self._limits.policy.shared_budget)
            version = approvals.policy_version(self._limits)
            ledger.reserve(held := Reservation(deal, self._clock(), None, 0, account, version))
            return held

    def refusal(self, purchase_id: str, closed: Sequence[Deal] = ()) -> ApprovalStatus | None:
        """`rejected` or `expired`, if that is what became of the purchase's last request."""
        status = approvals.last_status(self._ledger, purchase_id, self._clock())
        if status not in approvals.REFUSED:
            return None
        held = [one for one in self._ledger.reservations(purchase_id) if one.deal not in closed]
        needs_nobody = any(one.approval_id is None for one in held)
        return None if needs_nobody else status

    def release(self, purchase_id: str, kept: Sequence[Deal] = ()) -> None:
        """Free the money of deals that will not happen, and take their request off the queue."""
        ledger = self._ledger
        with ledger.transaction():
            self._free(purchase_id, kept)
            approval = ledger.last_approval(purchase_id)
            is_pending = approval is not None and approval.status == "pending"
            if approval and is_pending and any(deal not in kept for deal in approval.deals):
                waiting = approvals.status_at(approval, self._clock()) == "pending"
                ledger.save_approval(
                    replace(approval, status="superseded" if waiting else "expired")
                )

    def clear(self, deal: Deal, ours: Record, theirs: Record) -> Clearance:
        """After both sides committed: check everything once more, or raise `Refusal`."""
        self._check_records(deal, ours, theirs)
        # An order was cleared as it was placed, and stopping it could leave the deal half paid.
        if self._ledger.order(deal.id) is None:
            held = self._ledger.reservations(deal.purchase_id)
            self._check_limits(deal, *(one.deal for one in held if one.deal.id != deal.id))
        self._check_approval(deal)
        return Clearance(deal, ours["record_hash"])

    def place(self, clearance: Clearance, *, at_once: bool = False, doubt: str = "") -> None:
        """Make a cleared deal an order, unless it is one.

        `at_once` makes it all due now. With a `doubt` it begins in dispute, so nothing is paid.
        """
        ledger, deal = self._ledger, clearance.deal
        with ledger.transaction():
            if ledger.order(deal.id) is None and (held := ledger.reservation(deal.id)):
                now, hash = self._clock(), clearance.record_hash
                order = place(deal, hash, now, held.account, at_once=at_once)
                dispute = Note(now, "higgle", doubt) if doubt else None
                ledger.save_order(replace(order, dispute=dispute))

    def is_signed(self, deal: Deal, record: Record) -> bool:
        """Whether a record bears this deal's two parties' signatures, on this deal's terms."""
        opening = deal.opening
        try:
            self._check_records(deal, record, record)
            signers = [record["parties"][role]["did"] for role in ("initiator", "responder")]
        except (Refusal, KeyError):
            return False
        return signers == [opening.buyer.did, opening.supplier.did]

    def _reserve(
        self, deals: Sequence[Deal], closed: Sequence[Deal], why_again: str
    ) -> Reservation:
        """Returns the first deal's. All of them stand or fall with one approval."""
        ledger, limits, now = self._ledger, self._limits, self._clock()
        self.release(deals[0].purchase_id, closed)
        account = paying_account(deals[0], limits.policy.shared_budget)
        self._check_shared_budget(deals, account)
        approval = approvals.request_if_needed(ledger, deals, closed, limits, now, why_again)
        approval_id, approvers = (approval.id, approval.needed) if approval else (None, 0)
        version = approvals.policy_version(limits)
        held = [Reservation(deal, now, approval_id, approvers, account, version) for deal in deals]
        for reservation in held:
            ledger.reserve(reservation)
        return held[0]

    def _free(self, purchase_id: str, kept: Sequence[Deal]) -> None:
        for deal in [one.deal for one in self._ledger.reservations(purchase_id)]:
            # An order's money is freed only as the order ends.
            if deal not in kept and self._ledger.order(deal.id) is None:
                self._ledger.release(deal.id)

    def _is_asked(self, reservation: Reservation, deals: Sequence[Deal]) -> bool:
        approval = approvals.find(self._ledger, str(reservation.approval_id))
        return approval.status == "pending" and approval.deals == tuple(deals)

    def _is_for(self, reservation: Reservation, deal: Deal) -> bool:
        version = approvals.policy_version(self._limits)
        return reservation.deal == deal and reservation.policy_version == version

    def _holding(self, deal: Deal) -> Reservation | None:
        """The deal's reservation, if it is for these very terms and its approval has not lapsed."""
        held = self._ledger.reservation(deal.id)
        if held is None or not self._is_for(held, deal):
            return None
        approval = held.approval_id and approvals.find(self._ledger, held.approval_id)
        return None if approval and approvals.has_lapsed(approval, self._clock()) else held

    def _check_shared_budget(self, deals: Sequence[Deal], account: str) -> None:
        deal, total_minor = deals[0], sum([one.terms.total_minor for one in deals])
        budget = self._limits.policy.shared_budget
        if budget is None:
            return
        left = budget.limit_minor - deal.in_own_currency(
            self._ledger.balance(account).committed_minor
        )
        if total_minor > left:
            total, left_over = (
                format_money(amount, deal.opening.currency)
                for amount in (total_minor, max(left, 0))
            )
            problem = f"The total of {total} is over the {left_over} left in {budget.name}."
            raise Refusal("shared_budget", problem)

    def _check_records(self, deal: Deal, ours: Record, theirs: Record) -> None:
        if ours != theirs:
            fields = sorted(k for k in ours.keys() | theirs.keys() if ours.get(k) != theirs.get(k))
            raise Refusal("record_match", f"The two records differ in {', '.join(fields):.200}.")
        try:
            self._notary.verify_record(theirs)
        except PeerError as error:
            raise Refusal("record_match", str(error)) from error
        if ours["session_id"] != deal.opening.session_id or not _states(ours, deal):
            raise Refusal("record_match", "The records are not of the deal that was awarded.")

    def _check_limits(self, *deals: Deal) -> None:
        limit = self._limits.veto_together([deal.terms for deal in deals])
        if limit is not None:
            total = format_money(
                sum([n.terms.total_minor for n in deals]), deals[0].opening.currency
            )
            what = f"The deals, at {total} together, are" if deals[1:] else "The deal is"
            raise Refusal(limit, f"{what} over the {limit.replace('_', ' ')}.")

    def _check_approval(self, deal: Deal) -> None:
        reservation = self._ledger.reservation(deal.id)
        if reservation is None or not self._is_for(reservation, deal):
            raise Refusal("approval", "This exact deal is not admitted under this policy.")
        if not self._is_approved(reservation):
            raise Refusal("approval", "No person has approved this exact deal.")

    def _is_approved(self, reservation: Reservation) -> bool:
        return self._standing(reservation).status == "approved"

    def _standing(self, reservation: Reservation) -> Admission:
        if reservation.approval_id is None:
            return Admission("approved")
        approval = approvals.find(self._ledger, reservation.approval_id)
        status, why = approvals.status_at(approval, self._clock()), approval.why
        if status == "pending" and approval.rulings:
            why += f" {approval.rulings[0].by} has approved it."
        return Admission(status, why)


def _states(record: Record, deal: Deal) -> bool:
    """Whether the record's terms are the deal's: item, payee, currency and every amount."""
    expected, agreed = a2cn.write_terms(deal.opening, deal.terms), record["agreed_terms"]
    custom = expected.pop("custom_terms")
    return bool(
        expected.items() <= agreed.items() and custom.items() <= agreed["custom_terms"].items()
    )
