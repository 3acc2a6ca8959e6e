"""Calls to an address that a stranger chose: to a public HTTPS host, or one that is allowed."""

import asyncio
import socket
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from ipaddress import IPv6Address, IPv6Network, ip_address

import httpx

from protocol.errors import PeerError
from protocol.http.client import Peer
from protocol.urls import HostPolicy, read_url

Lookup = Callable[[str], Awaitable[Sequence[str]]]

NOT_ALLOWED = "host_not_allowed"

_PEER = Peer("The initiator's host", 64 * 1024)
_TIMEOUT_SECONDS = 5
_MOST_CALLS = 32
_MOST_ADDRESSES = 3
# The rest of IPv6 is local, or is a way to write an IPv4 address that may be.
_GLOBAL_UNICAST = IPv6Network("2000::/3")


async def look_up(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


def is_public(address: str) -> bool:
    ip = ip_address(address)
    if isinstance(ip, IPv6Address) and (ip not in _GLOBAL_UNICAST or ip.sixtofour or ip.teredo):
        return False
    return ip.is_global and not ip.is_multicast


class Outbound:
    """A host that the operator has `allowed` may be private, and may speak plain HTTP."""

    def __init__(
        self, http: httpx.AsyncClient, allowed: HostPolicy, lookup: Lookup = look_up
    ) -> None:
        self._http = http
        self._allowed = allowed
        self._lookup = lookup
        self._calls = asyncio.Semaphore(_MOST_CALLS)

    async def call(
        self, method: str, url: str, headers: dict[str, str], body: bytes | None = None
    ) -> httpx.Response:
        """A reply of any status. Raises `PeerError`."""
        try:
            target = httpx.URL(read_url(url))
        except (ValueError, httpx.InvalidURL) as error:
            raise PeerError(NOT_ALLOWED, str(error)) from error
        # A kept connection is known by its address, and would serve another name unchecked.
        headers = headers | {"host": target.netloc.decode(), "connection": "close"}
        options = {"content": body, "extensions": {"sni_hostname": target.host}}
        async with _PEER.deadline(_TIMEOUT_SECONDS), self._calls:
            *others, last = await self._judged(target)
            for other in others:
                with suppress(PeerError):
                    return await _PEER.fetch(self._http, method, other, headers, **options)
            return await _PEER.fetch(self._http, method, last, headers, **options)

    async def _judged(self, url: httpx.URL) -> list[str]:
        """The URL with each address in place of its host, so that no second lookup can differ."""
        with suppress(PeerError):
            self._allowed.check(str(url))
            return [str(url)]
        refusal = _PEER.error(NOT_ALLOWED, f"{url.host} is not a public HTTPS host.")
        if url.scheme != "https":
            raise refusal
        try:
            addresses = await self._lookup(url.host)
        except (OSError, ValueError) as error:
            raise _PEER.explain(error) from error
        if not addresses or not all(map(is_public, addresses)):
            raise refusal
        return [str(url.copy_with(host=address)) for address in addresses[:_MOST_ADDRESSES]]
