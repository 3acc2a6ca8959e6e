"""One A2A server on loopback, under which suppliers are mounted as they are needed."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import httpx
from starlette.routing import Router

from protocol.channel import Channel
from protocol.http.client import http_client
from protocol.http.server import serve
from protocol.signing import Identity
from protocol.terms import Party
from protocol.transports.a2a.client import A2AConnector
from protocol.transports.a2a.server import supplier_app
from protocol.urls import HostPolicy, host_of


class Wire:
    def __init__(self, router: Router, url: str, http: httpx.AsyncClient) -> None:
        self._router = router
        self._url = url
        self._http = http
        self._connectors: dict[str, A2AConnector] = {}

    def host(self, supplier: Channel, party: Party) -> str:
        path = f"/{len(self._router.routes)}"
        url = f"{self._url}{path}/"
        self._router.mount(path, supplier_app(supplier, party, url))
        return url

    def connect(self, buyer: Identity, did: str, url: str) -> Channel:
        if buyer.did not in self._connectors:
            policy = HostPolicy((host_of(self._url),))
            self._connectors[buyer.did] = A2AConnector(self._http, buyer, policy)
        return self._connectors[buyer.did].connect(did, url)


@asynccontextmanager
async def open_wire() -> AsyncIterator[Wire]:
    router = Router()
    async with serve(router) as url, http_client() as http:
        yield Wire(router, url, http)
