import asyncio

import httpx
import pytest

from directory.client import DirectoryClient
from directory.listing import Listing
from directory.server import create_app
from directory.supplier_record import supplier_record
from higgle.services.publishing import published
from protocol.signing import Identity

pytestmark = pytest.mark.anyio

IDENTITY = Identity.generate()
LISTING = Listing("Mill", IDENTITY.did, IDENTITY.did, "http://127.0.0.1:1", "Jeans", "USD", 100)
RECORD = supplier_record([LISTING], {"name": "Mill"}, "2026-01-01T00:00:00Z")


class Restartable(httpx.AsyncBaseTransport):
    """A directory that is down until `start`, which also empties it."""

    def __init__(self):
        self.directory = None
        self.answered = asyncio.Event()

    def start(self):
        self.directory = httpx.ASGITransport(create_app())
        self.answered.clear()

    async def handle_async_request(self, request):
        if self.directory is None:
            raise httpx.ConnectError("down")
        response = await self.directory.handle_async_request(request)
        self.answered.set()
        return response


async def test_a_record_reaches_a_late_or_emptied_directory_and_is_withdrawn_at_the_end():
    server = Restartable()
    async with httpx.AsyncClient(transport=server) as http, asyncio.timeout(20):
        directory = DirectoryClient("http://127.0.0.1", http)
        async with published(directory, RECORD, IDENTITY, renewal_seconds=0.01):
            for _ in range(2):
                server.start()
                await server.answered.wait()
                assert await directory.find("Jeans", "USD") == [LISTING]
        assert (await http.get("http://127.0.0.1/health")).json()["records"] == 0
