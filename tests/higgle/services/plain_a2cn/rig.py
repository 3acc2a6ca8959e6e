"""A served supplier in memory, under a clock that tests move, and the example buyer to call it."""

import asyncio
import runpy
import time
from contextlib import AsyncExitStack

import httpx
import pytest

from higgle.services.supplier import SupplierService
from higgle.store.store import Store
from protocol.record import verify_record
from scenarios.supplier_file import load_supplier
from tests.serving import EXAMPLES, ITEM, supplier_file

PEER = EXAMPLES / "peers" / "a2cn_buyer.py"
MARKS = [pytest.mark.anyio, pytest.mark.filterwarnings("ignore:EdDSA is deprecated")]
peer = runpy.run_path(str(PEER))


def terms(cents, quantity=100, **more):
    return peer["terms"](ITEM, quantity, cents) | more


class Mill(AsyncExitStack):
    """It lists its one item at 100.00, which costs it 80.00."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.now = folder, int(time.time())
        self.http = httpx.AsyncClient(transport=httpx.ASGITransport(self._route))

    async def _route(self, scope, receive, send):
        await self.app(scope, receive, send)

    async def start(self, url="http://127.0.0.1", **keys):
        """Each further call is a restart."""
        await self.aclose()
        self.url = url
        self.store = self.enter_context(Store(self.folder / "mill", lambda: self.now))
        file = supplier_file(self.folder, "Mill", **{"negotiator": "linear"} | keys)
        service = SupplierService(load_supplier(file), self.store, 0)
        self.app = await self.enter_async_context(service.serve(url))

    def stranger(self):
        return peer["Buyer"](self.http, self.url, lambda: self.now)

    async def buyer(self, subject=ITEM, **parameters):
        buyer = self.stranger()
        await buyer.open(subject, **parameters)
        return buyer

    def stock(self):
        """How much each session has taken, and whether that is sold."""
        return self.store.database.run("SELECT quantity, held_until IS NULL FROM stock")

    async def sale(self, buyer):
        """The entry in the order book, once it is seen to agree with the buyer's own record."""
        record = buyer.record()
        assert await buyer.call("/record") == record
        sale = self.store.orders.get(record["session_id"])
        assert sale.record_hash == record["record_hash"]
        assert sale.deal.terms.total_minor == record["agreed_terms"]["total_value"]
        if all(party["did"].startswith("did:key:") for party in record["parties"].values()):
            verify_record(record)
        return sale


async def bid(buyer, offer):
    await buyer.offer(offer)
    return await buyer.reply()


async def refusal(call):
    with pytest.raises(httpx.HTTPStatusError) as caught:
        await call
    return caught.value.response.status_code, caught.value.response.json()["error"]["code"]


async def until(holds):
    async with asyncio.timeout(20):
        while not holds():  # noqa: ASYNC110
            await asyncio.sleep(0.01)
