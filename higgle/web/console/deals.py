"""A purchase's deals, each with its lines, its payment and the documents that show it was made."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from higgle.store.log import PurchaseLog
from higgle.store.purchases import conditions_of, read_payment
from higgle.store.result import Payment
from higgle.store.store import Store
from higgle.web.console import record_rows
from negotiation.journal import Matched
from protocol.a2cn import message_of
from protocol.acts import Act
from protocol.rulebook import SUPPLIER
from settlement.deal import Deal
from settlement.ledger import Attempt

_LINES = "line_items"


class DealRow(Struct, frozen=True):
    """`offer` is the supplier's last, for as long as it is a winner's."""

    deal: Deal
    conditions: tuple[str, ...]
    payment: Payment | None
    attempts: Sequence[Attempt]
    offer: Act | None
    matched: Matched | None

    @property
    def supplier(self) -> str:
        return self.deal.opening.supplier.name

    def records(self, with_lines: bool) -> list[record_rows.RecordRow]:
        """Where the two sides differ, the lines are never left out."""
        if (matched := self.matched) is None or self.deal.opening.is_plain:
            return []
        if matched.match and not with_lines:
            return record_rows.compare(_lineless(matched.ours), _lineless(matched.theirs))
        return record_rows.compare(matched.ours, matched.theirs)

    def signed_offer(self, with_lines: bool) -> list[tuple[str, str]]:
        if not (self.offer and self.offer.proof) or self.deal.opening.is_plain:
            return []
        message = message_of(self.offer)
        return record_rows.flatten(message if with_lines else _lineless(message))


def read_deal(store: Store, log: PurchaseLog, deal: Deal) -> DealRow:
    session = log.sessions[deal.opening.session_id]
    offers = session.offers(SUPPLIER) if session.cause == "won" else []
    return DealRow(
        deal,
        conditions_of(store, deal.purchase_id, deal.opening),
        read_payment(store, deal.id),
        store.ledger.attempts(deal.id),
        offers[-1][0].act if offers else None,
        session.matched,
    )


def _lineless(document: Mapping[str, object]) -> dict[str, object]:
    return {
        key: _lineless(value) if isinstance(value, Mapping) else value
        for key, value in document.items()
        if key != _LINES
    }
