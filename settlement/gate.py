"""The two checks around a binding acceptance. No rail pays without the second one's clearance."""

from collections.abc import Callable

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

    def admit(self, deal: Deal) -> Admission:
        """Before the buyer commits: reserve the money, and ask for a person if one is needed."""
        self._check_limits(deal)
        ledger = self._ledger
        with ledger.transaction():
            now = self._clock()
            approvals.expire_overdue(ledger, now)
            reservation, approval = ledger.reservation(deal.id), ledger.last_approval(deal.id)
            if reservation is not None and self._still_holds(reservation, deal, now):
                return self._standing(reservation)
            why_again = ""
            if approval and approval.deal == deal:
                if approval.status in approvals.REFUSED:
                    return Admission(approval.status, approval.why)
                if approvals.has_lapsed(approval, now):
                    why_again = _LAPSED
            return self._standing(self._reserve(deal, now, why_again))

    def ask_again(self, deal: Deal, why: str) -> None:
        """Replace a request that expired. Raises `Refusal` if the money is no longer there."""
        with self._ledger.transaction():
            self._reserve(deal, self._clock(), why)

    def admit_paid(self, deal: Deal) -> None:
        """Enter a deal that the rail has paid in full. No ruling or budget can change that."""
        ledger = self._ledger
        with ledger.transaction():
            held, now = ledger.reservation(deal.id), self._clock()
            if held and self._still_holds(held, deal, now) and self._is_approved(held):
                return
            self.release(deal.id)
            account = paying_account(deal, self._limits.policy.shared_budget)
            version = approvals.policy_version(self._limits)
            ledger.reserve(Reservation(deal, now, None, 0, account, version))

    def refusal(self, deal_id: str) -> ApprovalStatus | None:
        """`rejected` or `expired`, if that is what became of the purchase's last request."""
        status = approvals.last_status(self._ledger, deal_id, self._clock())
        if status not in approvals.REFUSED:
            return None
        held = self._ledger.reservation(deal_id)
        needs_nobody = held is not None and held.approval_id is None
        return None if needs_nobody else status

    def release(self, deal_id: str) -> None:
        """Free the money of a deal that will not happen, and take its request off the queue."""
        ledger = self._ledger
        with ledger.transaction():
            if ledger.attempts(deal_id):
                raise Refusal("payment_begun", f"The payment of {deal_id} has already begun.")
            approval = ledger.last_approval(deal_id)
            if approval is not None and approval.status == "pending":
                waiting = approvals.status_at(approval, self._clock()) == "pending"
                ledger.save_approval(
                    replace(approval, status="superseded" if waiting else "expired")
                )
            ledger.release(deal_id)

    def clear(self, deal: Deal, ours: Record, theirs: Record) -> Clearance:
        """After both sides committed: check everything once more, or raise `Refusal`."""
        self._check_records(deal, ours, theirs)
        # A payment that has begun was cleared, and stopping it would leave the deal half paid.
        if not self._ledger.attempts(deal.id):
            self._check_limits(deal)
        self._check_approval(deal)
        return Clearance(deal, ours["record_hash"])

    def is_signed(self, deal: Deal, record: Record) -> bool:
        """Whether a record bears this deal's two parties' signatures, on this deal's terms."""
        opening = deal.opening
        try:
            self._check_records(deal, record, record)
            signers = [record["parties"][role]["did"] for role in ("initiator", "responder")]
        except (Refusal, KeyError):
            return False
        return signers == [opening.buyer.did, opening.supplier.did]

    def _reserve(self, deal: Deal, now: int, why_again: str) -> Reservation:
        ledger, limits = self._ledger, self._limits
        self.release(deal.id)
        account = paying_account(deal, limits.policy.shared_budget)
        self._check_shared_budget(deal, account)
        approval = approvals.request_if_needed(ledger, deal, limits, now, why_again)
        approval_id, approvers = (approval.id, approval.needed) if approval else (None, 0)
        version = approvals.policy_version(limits)
        reservation = Reservation(deal, now, approval_id, approvers, account, version)
        ledger.reserve(reservation)
        return reservation

    def _is_for(self, reservation: Reservation, deal: Deal) -> bool:
        version = approvals.policy_version(self._limits)
        return reservation.deal == deal and reservation.policy_version == version

    def _still_holds(self, reservation: Reservation, deal: Deal, now: int) -> bool:
        if not self._is_for(reservation, deal):
            return False
        return reservation.approval_id is None or not approvals.has_lapsed(
            approvals.find(self._ledger, reservation.approval_id), now
        )

    def _check_shared_budget(self, deal: Deal, account: str) -> None:
        budget = self._limits.policy.shared_budget
        if budget is None:
            return
        left = budget.limit_minor - deal.in_own_currency(
            self._ledger.balance(account).committed_minor
        )
        if deal.terms.total_minor > left:
            total, left_over = (
                format_money(amount, deal.opening.currency)
                for amount in (deal.terms.total_minor, max(left, 0))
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

    def _check_limits(self, deal: Deal) -> None:
        limit = self._limits.veto(deal.terms)
        if limit is not None:
            raise Refusal(limit, f"The deal is over the {limit.replace('_', ' ')}.")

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
