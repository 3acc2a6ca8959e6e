"""A served supplier's sales, in its store: what is paid for them, and the stock that they take.

With a rail named in its environment, it believes only that rail about money. With none, payments
happen in each buyer's own simulator, where no money is real, and it takes the buyer's signed word.
A buyer that knows nothing of higgle pays outside it, and only an operator says that it has.
"""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager

from msgspec.structs import replace

from higgle.store.inventory import StoredInventory
from higgle.store.sales import deal_of, is_to_a_stranger, sale_in
from higgle.store.store import Store
from higgle.world.routing import routes_of
from protocol.errors import PeerError
from protocol.fulfilment import Report, Statement
from protocol.rulebook import SUPPLIER
from settlement.orders.order import Order
from settlement.payer import CLOCK_SKEW_SECONDS, refunds_to_make
from settlement.rails.rail import PaymentRequest, Rail, RailError
from supplier_agents import order_book

RailOpener = Callable[[], AbstractAsyncContextManager[Rail]]

# The rails whose Stripe is the state folder's own, and so has no buyer's payments.
_IN_THE_FOLDER = ("bundled", "wallet")
_NO_RAIL = (
    "This sale was made with a rail to check its payment, and none is named now. "
    "Set HIGGLE_STRIPE_URL or STRIPE_SECRET_KEY as the supplier's service had them."
)


def named_rail(store: Store) -> RailOpener | None:
    routes = routes_of(store)
    return None if routes.chosen.kind in _IN_THE_FOLDER else lambda: routes.open(routes.chosen)


def keep_stock(store: Store, order: Order) -> None:
    """Let the order take from its supplier's stock, if that is in this store, only what it must."""
    opening = order.deal.opening
    inventory = StoredInventory(store.database, opening.supplier.did)
    inventory.keep_sold(opening.session_id, *order_book.taken_from_stock(order))


class OrderBook:
    def __init__(self, store: Store, rail: RailOpener | None) -> None:
        self._store = store
        self._rail = rail

    def inventory(self, supplier_did: str, grace_seconds: int) -> StoredInventory:
        """The supplier's stock, in which each sale enters this book as it is made."""

        def enter(session_id: str) -> None:
            if (found := sale_in(self._store.database, supplier_did, session_id)) is not None:
                deal, record_hash, _ = deal_of(found)
                sale = order_book.new_sale(deal, record_hash, self._store.clock(), grace_seconds)
                is_by_hand = is_to_a_stranger(self._store.database, found)
                is_verified = self._rail is not None and not is_by_hand
                sale = replace(sale, is_verified=is_verified, is_by_hand=is_by_hand)
                self._store.ledger.save_order(sale)

        return StoredInventory(self._store.database, supplier_did, enter)

    async def answer(self, report: Report, caller: str) -> Statement:
        """A stranger learns nothing, not even whether there is such a sale."""
        id, now = report.session_id, self._store.clock()
        sale = self._store.orders.get(id)
        if sale is None or sale.side is not SUPPLIER or sale.deal.opening.buyer.did != caller:
            raise PeerError("no_record")
        sale = self.change(id, lambda sale: order_book.with_rate(sale, report, now))
        claimed = (report.paid_minor, report.refunded_minor)
        if not (sale.is_verified or sale.is_by_hand):
            paid, refunded = min(claimed[0], sale.deal.payable_minor), claimed[1]
            self.change(id, lambda sale: order_book.with_payments(sale, paid, refunded, now))
        elif claimed[0] > sale.paid_minor or claimed[1] > sale.refunded_minor:
            try:
                await self.ask_rail(id)
            except RailError as error:
                raise PeerError("unavailable") from error
        return order_book.statement_of(
            self.change(id, lambda sale: order_book.after_report(sale, report, now))
        )

    def note_contact(self, id: str, words: str) -> None:
        self.change(id, lambda sale: order_book.with_contact(sale, words, self._store.clock()))

    async def tend(self, id: str) -> Order:
        """Make the refunds that are granted, and end a sale that was not paid in time."""
        try:
            await self.ask_rail(id)
        except RailError:
            return self._sale(id)
        return self.change(id, lambda sale: order_book.lapsed(sale, self._store.clock()))

    async def ask_rail(self, id: str) -> None:
        """Take in what the rail has for a sale. Raises `RailError` while money is on its way."""
        sale, now = self._sale(id), self._store.clock()
        if not sale.is_verified:
            return
        try:
            if self._rail is None:
                raise RailError(_NO_RAIL)
            async with self._rail() as rail:
                await self._follow(rail, sale)
        except RailError as error:
            problem = str(error)
            self.change(id, lambda sale: sale.in_trouble("payment", problem, now))
            raise
        self.change(id, lambda sale: replace(sale, trouble=None))

    def change(self, id: str, step: Callable[[Order], Order], by: str = "higgle") -> Order:
        with self._store.database.transaction():
            before = self._sale(id)
            if (sale := step(before)) != before:
                self._store.ledger.save_order(sale, by)
                keep_stock(self._store, sale)
            return sale

    async def _follow(self, rail: Rail, sale: Order) -> None:
        payee, since = sale.deal.opening.payee, max(sale.placed_at - CLOCK_SKEW_SECONDS, 0)
        own = [
            one
            for one in await rail.requests(since, [payee])
            if one.transfer.record_hash == sale.record_hash and one.receipt.payee == payee
        ]
        sale = self._count(sale.id, own)
        for one, level in list(refunds_to_make(own, sale.granted_minor)):
            receipt = await rail.refund(one.transfer, one.receipt.reference, level)
            own[own.index(one)] = PaymentRequest(one.transfer, receipt)
            sale = self._count(sale.id, own)
        is_processing = any(one.receipt.status == "processing" for one in own)
        if is_processing or sale.granted_minor > sale.refunded_minor:
            raise RailError("Money is on its way, and the rail has yet to confirm it.")

    def _count(self, id: str, requests: list[PaymentRequest]) -> Order:
        receipts = [one.receipt for one in requests if one.receipt.status == "paid"]
        paid = sum([one.amount_minor for one in receipts])
        refunded, now = sum([one.refunded_minor for one in receipts]), self._store.clock()
        return self.change(id, lambda sale: order_book.with_payments(sale, paid, refunded, now))

    def _sale(self, id: str) -> Order:
        sale = self._store.orders.get(id)
        assert sale is not None, "No sale is ever removed."
        return sale
