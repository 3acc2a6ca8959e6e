"""Tell an order's supplier how it stands, and take in the answer."""

from msgspec.structs import replace

from higgle.store.purchases import read_log
from higgle.store.store import Store
from higgle.world.order_book import keep_stock
from protocol.channel import OUTAGES
from protocol.errors import PeerError
from protocol.fulfilment import Report, Statement, read_statement
from protocol.rulebook import BUYER
from settlement.orders.order import Order
from settlement.orders.reports import after_statement, has_news, report_of

# How an agent that keeps no book of orders answers a report.
_TAKES_NO_REPORTS = ("malformed", "wrong_type", "no_record", "unknown_session")


class Suppliers:
    """One that could not be reached is not called again by the same object."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._down: dict[str, PeerError] = {}

    async def tell_news(self, purchase_id: str) -> None:
        for order in self._store.orders.of_purchase(purchase_id):
            if has_news(order):
                await self.tell(order.id)

    async def tell(self, order_id: str) -> None:
        """It never raises for the supplier's sake: what it could not say is kept, to say later."""
        store, order = self._store, self._order(order_id)
        report, did = report_of(order), order.deal.opening.supplier.did
        answer: Statement | PeerError
        try:
            answer = self._down.get(did) or await _ask(
                store, order, replace(report, sent_at=store.clock())
            )
        except PeerError as error:
            answer = error
            if error.code in OUTAGES:
                self._down[did] = error
            elif error.code in _TAKES_NO_REPORTS and order.request is None:
                answer = Statement(report.session_id)
        with store.database.transaction():
            before = self._order(order_id)
            if (order := _after(before, report, answer, store.clock())) != before:
                store.ledger.save_order(order, order.deal.opening.supplier.name)
                keep_stock(store, order)

    def _order(self, order_id: str) -> Order:
        order = self._store.orders.get(order_id)
        assert order is not None, "No order is ever removed."
        return order


def _after(order: Order, told: Report, answer: Statement | PeerError, now: int) -> Order:
    stoppage = order.stoppage
    if isinstance(answer, Statement):
        order = after_statement(order, told, answer, now)
        tried_at = now if order.request else order.tried_at
        return replace(order, trouble=stoppage, tried_at=tried_at)
    if stoppage or not (has_news(order) or order.request):
        return order
    detail = f"{order.deal.opening.supplier.name} could not be told how the order stands. {answer}"
    return order.in_trouble("supplier", detail, now)


async def _ask(store: Store, order: Order, report: Report) -> Statement:
    purchase, opening = store.purchase(order.id), order.deal.opening
    if (remote := purchase.scenario.remote) is None:
        # This store holds a hosted supplier's key and speaks for it, and it agrees to everything.
        asked = report.refund
        return Statement(report.session_id, granted_minor=asked.total_minor if asked else 0)
    if opening.is_plain:
        if report.closed or report.dispute or report.refund:
            raise PeerError("plain", "It is a plain A2A agent, so tell its people yourself.")
        return Statement(report.session_id)
    from higgle.world.remote import remote_channels

    url = read_log(store, purchase, both_sides=False).sessions[opening.session_id].url
    buyer = store.identity(BUYER, purchase.scenario.buyer.name)
    async with remote_channels(remote, buyer, purchase.transport) as channel_to:
        reply = await channel_to(opening.supplier.did, url, None).report(report)
    return read_statement(reply, opening.session_id, opening.supplier.did)
