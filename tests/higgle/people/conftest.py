import ssl
import time
from contextlib import asynccontextmanager

import httpx
import pytest
from anyio.from_thread import start_blocking_portal

from higgle.web.chat.app import chat_service
from protocol.http.server import serve
from tests.browser import browser, open_page  # noqa: F401
from tests.higgle.people.office import Office


@pytest.fixture
def office(tmp_path, monkeypatch):
    return Office(tmp_path, monkeypatch, lambda: int(time.time()))


@pytest.fixture
def client(office):
    """A client of the chat service, which runs on loopback in another thread."""

    @asynccontextmanager
    async def served():
        service = chat_service(office.folder, "http://127.0.0.1", office.clock)
        async with service as app, serve(app) as url:
            yield url

    no_tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(served()) as url,
        httpx.Client(base_url=url, trust_env=False, verify=no_tls, timeout=60) as client,
    ):
        yield client
