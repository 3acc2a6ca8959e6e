"""What higgle does for an order with no person: pay what is due, refund, and tell the supplier."""

import logging
from collections.abc import Collection, Container, Sequence
from contextlib import AbstractAsyncContextManager, suppress

from higgle.operations.orders.rail_lists import RailLists
from higgle.operations.orders.suppliers import Suppliers
from higgle.store.database import StoreError
from higgle.store.purchases import read_log
from higgle.store.store import Store, StoredPurchase
from higgle.world.order_book import OrderBook, named_rail
from higgle.world.parties import mandate_of
from higgle.world.routing import purchase_rail
from higgle.world.stored import StoredWorld
from protocol.errors import HiggleError, InputError
from protocol.rulebook import BUYER
from settlement.approvals import expire_overdue
from settlement.deal import purchase_id_of
from settlement.gate import Clearance, Gate
from settlement.orders import waits
from settlement.orders.order import Order
from settlement.orders.reports import has_news
from settlement.payer import Past, Payer
from settlement.rails.rail import PaymentRequest, Rail, RailError

# A payment is news to the supplier, whose answer may bring a refund, which is news again.
_MOST_ROUNDS = 3

_log = logging.getLogger(__name__)


class Upkeep:
    """Make one for each batch of work, since it remembers what rails and suppliers have said."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.suppliers = Suppliers(store)
        self._lists = RailLists(store)
        # When the oldest purchase of the batch began, once there is a batch.
        self._batch_since: int | None = None

    def rail_of(self, purchase_id: str) -> AbstractAsyncContextManager[Rail]:
        return purchase_rail(self.store, purchase_id)

    @property
    def order_book(self) -> OrderBook:
        return OrderBook(self.store, named_rail(self.store))

    def find(self, id: str) -> Order:
        """By its own id, or by that of a purchase that has just the one."""
        store = self.store
        if (order := store.orders.get(id)) is not None:
            return order
        if len(parts := store.orders.of_purchase(id)) == 1:
            return parts[0]
        if parts:
            raise InputError(
                f"{id} has several orders. Name one: {', '.join(n.id for n in parts)}."
            )
        if store.is_unfinished(purchase_id_of(id)):
            raise InputError(f"{id} is not an order yet. `higgle waiting` says what it waits for.")
        raise InputError(f"There is no order {id!r} in {store.folder}. See `higgle orders list`.")

    async def tend_all(
        self, *, patiently: bool = False, but_for: Container[str] = ()
    ) -> list[Order]:
        """Free what expired requests held, and tend each order that has work, whatever befalls one.

        The purchases in `but_for` are left alone, as are those that another process has.
        """
        store = self.store
        if store.ledger.overdue(now := store.clock()):
            expire_overdue(store.ledger, now)
        ids = store.orders.with_work(patiently=patiently)
        return await self.tend_each([id for id in ids if purchase_id_of(id) not in but_for])

    async def tend_each(self, ids: Sequence[str], *, thoroughly: bool = False) -> list[Order]:
        store, done = self.store, []
        began = {id: store.began(purchase_id_of(id)) for id in ids}
        if ids[1:]:
            self._batch_since = min([at for at in began.values() if at is not None], default=None)
        for id, at in began.items():
            if thoroughly or at is None or not store.is_running(purchase_id_of(id)):
                done.append(await self.tend_safely(id, thoroughly=thoroughly))
        return done

    async def tend_safely(self, id: str, *, thoroughly: bool = False) -> Order:
        try:
            return await self.tend(id, thoroughly=thoroughly)
        except StoreError:
            raise
        except Exception as error:
            if not isinstance(error, HiggleError):
                _log.exception("Could not carry on %s.", id)
            with self.store.database.transaction():
                problem, now = str(error) or repr(error), self.store.clock()
                self.store.ledger.save_order(self.find(id).in_trouble("payment", problem, now))
            return self.find(id)

    async def tend(self, id: str, *, thoroughly: bool = False) -> Order:
        """What goes wrong at the rail or the supplier is kept as the order's `trouble`.

        `thoroughly` asks both of them even if this store knows of no reason to.
        """
        if self.find(id).side is not BUYER:
            return await self.order_book.tend(id)
        async with self.store.lock(purchase := self.store.purchase(id)):
            return await self.tend_held(purchase, id, thoroughly=thoroughly)

    async def tend_held(
        self, purchase: StoredPurchase, id: str, *, thoroughly: bool = False
    ) -> Order:
        """As `tend`, for a caller that holds the purchase's lock."""
        order, clock = self.find(id), self.store.clock
        if thoroughly or has_news(order) or order.request or order.needs_rail(clock()):
            await self.suppliers.tell(id)
        order = self.find(id)
        if thoroughly or order.stoppage or waits.has_money_to_move(order, clock()):
            await self._move_money(purchase, order)
        for _ in range(_MOST_ROUNDS):
            if has_news(self.find(id)):
                await self.suppliers.tell(id)
            order = self.find(id)
            if order.trouble or not waits.has_money_to_move(order, clock()):
                break
            await self._move_money(purchase, order)
        return self.find(id)

    async def withdraw(self, purchase: StoredPurchase, order: Order) -> None:
        """Have the rail say what is paid, and stop whatever is not yet. Raises `RailError`."""
        async with self.rail_of(purchase.id) as rail:
            await self.payer(purchase, [order.deal.opening.payee], rail).withdraw(order.id)

    async def behind_the_rail(self) -> list[str]:
        """The orders that another copy of this store has paid more of, or anyone has refunded.

        It costs one list from each rail with an unpaid or recent order, unless that is down.
        """
        store, found = self.store, dict[str, None]()
        for purchase_id, since in store.orders.live_purchases():
            with suppress(RailError):
                async with self.rail_of(purchase_id) as rail:
                    lists = await self._lists.since(since, rail, purchase_id)
                for one in [n for own in lists.values() for n in own if n.receipt.has_moved]:
                    known = store.ledger.attempt_with(one.receipt.reference)
                    is_known = known and known.refunded_minor >= one.receipt.refunded_minor
                    if not is_known and store.orders.get(one.transfer.deal_id):
                        found[one.transfer.deal_id] = None
        return list(found)

    def gate(self, purchase: StoredPurchase) -> Gate:
        store, scenario = self.store, purchase.scenario
        notary = StoredWorld(store).notary(BUYER, scenario.buyer.name)
        return Gate(mandate_of(scenario), store.ledger, notary, store.clock)

    def payer(self, purchase: StoredPurchase, payees: Collection[str], rail: Rail) -> Payer:
        since = min(self._batch_since or purchase.created_at, purchase.created_at)

        async def listed() -> list[PaymentRequest]:
            return (await self._lists.since(since, rail, purchase.id)).get(purchase.id, [])

        past = Past(purchase.created_at, payees, listed=listed if self._batch_since else None)
        return Payer(self.store.ledger, rail, self.store.clock, past)

    async def _move_money(self, purchase: StoredPurchase, order: Order) -> None:
        """The payer keeps a rail's error as the order's trouble."""
        async with self.rail_of(purchase.id) as rail:
            payer = self.payer(purchase, [order.deal.opening.payee], rail)
            with suppress(RailError):
                if order.due_minor(self.store.clock()):
                    await payer.pay(self._clearance(purchase, order))
                else:
                    await payer.withdraw(order.id)
                order = self.find(order.id)
                if order.granted_minor > order.refunded_minor or order.trouble:
                    await payer.refund(order.id)

    def _clearance(self, purchase: StoredPurchase, order: Order) -> Clearance:
        """The gate checks the records and the approval again before every payment."""
        log = read_log(self.store, purchase, both_sides=False)
        matched = log.sessions[order.deal.opening.session_id].matched
        if matched is None:
            raise HiggleError(f"{order.id} has no matching records, so it was not paid.")
        return self.gate(purchase).clear(order.deal, matched.ours, matched.theirs)
