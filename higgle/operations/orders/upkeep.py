"""What higgle does for an order with no person: pay what is due, refund, and tell the supplier."""

import logging
from collections.abc import Callable, Collection, Container
from contextlib import AbstractAsyncContextManager, suppress
from functools import partial

from msgspec.structs import replace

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
from settlement.orders.order import Order, Trouble
from settlement.orders.reports import has_news
from settlement.payer import CLOCK_SKEW_SECONDS, Past, Payer
from settlement.rails.rail import Rail, RailError

RailOf = Callable[[str], AbstractAsyncContextManager[Rail]]

# A payment is news to the supplier, whose answer may bring a refund, which is news again.
_MOST_ROUNDS = 3

_log = logging.getLogger(__name__)


class Upkeep:
    """Make one for each batch of work. `rail_of` opens a purchase's rail, given its id."""

    def __init__(
        self, store: Store, rail_of: RailOf | None = None, suppliers: Suppliers | None = None
    ) -> None:
        self.store = store
        self.rail_of = rail_of or partial(purchase_rail, store)
        self.suppliers = suppliers or Suppliers(store)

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
        done = []
        if self.store.ledger.overdue(now := self.store.clock()):
            expire_overdue(self.store.ledger, now)
        for id in self.store.orders.with_work(patiently=patiently):
            purchase_id = purchase_id_of(id)
            is_taken = self.store.has_purchase(purchase_id) and self.store.is_running(purchase_id)
            if purchase_id not in but_for and not is_taken:
                done.append(await self.tend_safely(id))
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
                order, now = self.find(id), self.store.clock()
                since = order.trouble.since if order.trouble else now
                trouble = Trouble("payment", since, str(error) or repr(error))
                self.store.ledger.save_order(replace(order, trouble=trouble, tried_at=now))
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
        for round in range(_MOST_ROUNDS):
            order, now = self.find(id), self.store.clock()
            is_first = round == 0
            if has_news(order) or (
                is_first and (thoroughly or order.request or order.needs_rail(now))
            ):
                await self.suppliers.tell(id)
            order = self.find(id)
            is_stuck = order.trouble is not None and order.trouble.kind != "supplier"
            if is_stuck and not is_first:
                break
            if (is_first and thoroughly) or is_stuck or waits.has_money_to_move(order, now):
                with suppress(RailError):
                    await self._move_money(purchase, order)
            if not has_news(order := self.find(id)) or (order.trouble and not is_first):
                break
        return self.find(id)

    async def withdraw(self, purchase: StoredPurchase, order: Order) -> None:
        """Have the rail say what is paid, and stop whatever is not yet. Raises `RailError`."""
        async with self.rail_of(purchase.id) as rail:
            await self.payer(purchase, [order.deal.opening.payee], rail).withdraw(order.id)

    async def behind_the_rail(self) -> list[str]:
        """The orders that another copy of this store has paid or refunded more of.

        It costs one list from each rail that has an unpaid order. One that is down is passed over.
        """
        store, found = self.store, dict[str, None]()
        for purchase_id, since in store.orders.live_purchases():
            with suppress(RailError):
                async with self.rail_of(purchase_id) as rail:
                    requests = await rail.requests(max(since - CLOCK_SKEW_SECONDS, 0))
                for one in [one for one in requests if one.receipt.has_moved]:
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
        return Payer(self.store.ledger, rail, self.store.clock, Past(purchase.created_at, payees))

    async def _move_money(self, purchase: StoredPurchase, order: Order) -> None:
        async with self.rail_of(purchase.id) as rail:
            payer = self.payer(purchase, [order.deal.opening.payee], rail)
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
