"""Pay what falls due, and carry on what has stopped, for as long as the console runs."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

from anyio.from_thread import start_blocking_portal

from higgle.operations import purchases
from higgle.operations.orders.upkeep import Upkeep
from higgle.operations.repeating import repeating
from higgle.services.json_logging import log_event
from higgle.store.purchases import read_log
from higgle.store.store import Store
from protocol.errors import HiggleError
from settlement.orders.order import Order

_PAUSE_SECONDS = 3.0


@contextmanager
def keeping_up(folder: Path, clock: Callable[[], int]) -> Iterator[None]:
    """On a thread and a loop of its own, so that no page waits for a payment.

    Leaving cancels the order in hand. That is as safe as a crash: the next start carries it on.
    """
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(_repeated(folder, clock)),
    ):
        yield


@asynccontextmanager
async def _repeated(folder: Path, clock: Callable[[], int]) -> AsyncIterator[None]:
    async def tend() -> None:
        store.database.check_format()
        await _Batch(store).tend_all(patiently=True)

    with Store(folder, clock) as store:
        async with repeating("upkeep", tend, _PAUSE_SECONDS):
            yield


class _Batch(Upkeep):
    """It finishes each purchase as soon as it is paid, since the batch may never reach its end."""

    async def tend_safely(self, id: str, *, thoroughly: bool = False) -> Order:
        # A sale's work may never wait for anything, and so could not be cancelled.
        await asyncio.sleep(0)
        order = await super().tend_safely(id, thoroughly=thoroughly)
        if _lacked_only_payment(self.store, purchase_id := order.deal.purchase_id):
            try:
                await purchases.resume(self.store, purchase_id)
            except HiggleError as error:
                log_event("resume failed", logging.ERROR, deal_id=purchase_id, problem=str(error))
        return order


def _lacked_only_payment(store: Store, purchase_id: str) -> bool:
    if not store.is_unfinished(purchase_id):
        return False
    if any(one.needs_rail(store.clock()) for one in store.orders.of_purchase(purchase_id)):
        return False
    log = read_log(store, store.purchase(purchase_id), both_sides=False)
    return log.finished.cause == "payment"
