"""The two checks around a binding acceptance. No rail pays without the second one's clearance."""

from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from protocol import a2cn
from protocol.errors import HiggleError, PeerError
from protocol.notary import Notary
from protocol.record import Record
from settlement import approvals
from settlement.deal import Deal, Limits
from settlement.ledger import ApprovalStatus, Ledger, Reservation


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
        ledger, now = self._ledger, self._clock()
        with ledger.transaction():
            reservation = ledger.reservation(deal.id)
            if reservation is None or reservation.deal != deal:
                self.release(deal.id)
                approval = approvals.request_if_needed(ledger, deal, self._limits, now)
                reservation = Reservation(deal, now, approval.id if approval else None)
                ledger.reserve(reservation)
            return self._standing(reservation)

    def release(self, deal_id: str) -> None:
        """Free the money of a deal that will not happen, and take its request off the queue."""
        ledger = self._ledger
        with ledger.transaction():
            reservation = ledger.reservation(deal_id)
            if reservation is not None and reservation.approval_id is not None:
                approval = approvals.find(ledger, reservation.approval_id)
                if approvals.status_at(approval, self._clock()) == "pending":
                    ledger.save_approval(replace(approval, status="superseded"))
            ledger.release(deal_id)

    def clear(self, deal: Deal, ours: Record, theirs: Record) -> Clearance:
        """After both sides committed: check everything once more, or raise `Refusal`."""
        self._check_records(deal, ours, theirs)
        self._check_limits(deal)
        self._check_approval(deal)
        return Clearance(deal, ours["record_hash"])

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
        if reservation is None or reservation.deal != deal:
            raise Refusal("approval", "This exact deal was never admitted.")
        if self._standing(reservation).status != "approved":
            raise Refusal("approval", "No person has approved this exact deal.")

    def _standing(self, reservation: Reservation) -> Admission:
        if reservation.approval_id is None:
            return Admission("approved")
        approval = approvals.find(self._ledger, reservation.approval_id)
        return Admission(approvals.status_at(approval, self._clock()), approval.why)


def _states(record: Record, deal: Deal) -> bool:
    """Whether the record's terms are the deal's: item, payee, currency and every amount."""
    expected, agreed = a2cn.write_terms(deal.opening, deal.terms), record["agreed_terms"]
    custom = expected.pop("custom_terms")
    return bool(
        expected.items() <= agreed.items() and custom.items() <= agreed["custom_terms"].items()
    )
