"""The buyer's way to suppliers that others run: through a directory, by their URLs, or both."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from itertools import chain

import httpx
from msgspec.structs import replace

from directory.client import DirectoryClient
from directory.listing import Listing, NoSuchItem, cheapest_first
from directory.nearest import MAX_NEAREST
from higgle.store.database import wall_clock
from higgle.store.store import Transport
from higgle.world.drivers import Network
from protocol.channel import RemoteChannel
from protocol.errors import PeerError
from protocol.http.client import http_client
from protocol.signing import Identity
from protocol.transports.a2a.client import A2AConnector
from protocol.transports.messages import Envelope, MessageChannel
from protocol.transports.rest.client import RestConnector
from protocol.urls import LOOPBACK_NAMES, HostPolicy, host_of, is_loopback
from scenarios.schema import Remote, Scenario


def host_policy(remote: Remote) -> HostPolicy:
    """The hosts of the suppliers that the user named, and `allowed_hosts` or the directory's."""
    named = list(remote.urls)
    if remote.directory and not remote.allowed_hosts:
        named.append(remote.directory)
    hosts = [host_of(url) for url in named]
    if any(map(is_loopback, hosts)):
        hosts += LOOPBACK_NAMES
    return HostPolicy((*hosts, *remote.allowed_hosts))


class RemoteDirectory:
    """Asks every source at once. One that fails costs only its own listings."""

    def __init__(self, remote: Remote, http: httpx.AsyncClient) -> None:
        self._remote = remote
        self._http = http
        self.other_currencies: dict[str, tuple[str, ...]] = {}
        """By URL, those of each source that lists the item, but not in the buyer's currency."""
        self.failures: dict[str, PeerError] = {}
        """Why each source gave no answer to the last search, by its URL."""

    async def find(self, item: str, currency: str, also: Sequence[str] = ()) -> list[Listing]:
        """A failed source is listed under its URL, so that the purchase's outcome names it."""
        remote = self._remote
        # Last, so that a supplier's own answer replaces the directory's.
        urls = [*filter(None, [remote.directory]), *remote.urls]
        answers = await asyncio.gather(*(self._ask(url, item, currency, also) for url in urls))
        self.failures = {
            url: one for url, one in zip(urls, answers, strict=True) if isinstance(one, PeerError)
        }
        found: dict[str, list[Listing]] = {}
        for answer in answers:
            own: dict[str, list[Listing]] = {}
            for one in answer if isinstance(answer, list) else ():
                own.setdefault(one.did, []).append(one)
            found |= own
        if not found:
            raise self._explain([one for one in answers if isinstance(one, NoSuchItem)])
        silent = [
            Listing(url, url, "", url, one, currency, 0)
            for url in self.failures
            for one in (item, *also)
        ]
        return cheapest_first([*chain.from_iterable(found.values()), *silent])

    async def _ask(
        self, url: str, item: str, currency: str, also: Sequence[str]
    ) -> list[Listing] | NoSuchItem | PeerError:
        is_supplier = url != self._remote.directory
        role = "supplier" if is_supplier else "directory"
        try:
            async with asyncio.timeout(self._remote.timeout_seconds):
                client = DirectoryClient(url, self._http, role=role)
                listings = await client.find(item, currency, also)
        except TimeoutError:
            return PeerError("timeout", f"The {role} at {url} did not answer in time.")
        except (NoSuchItem, PeerError) as error:
            if isinstance(error, NoSuchItem) and error.currencies:
                self.other_currencies[url] = error.currencies
            return error
        if not is_supplier:
            return listings
        if len({one.did for one in listings}) > 1:
            return PeerError("malformed", f"{url} lists several suppliers. Name it as `directory`.")
        # The user's URL reaches the supplier, whatever it believes its address to be.
        return [replace(one, url=url) for one in listings]

    def _explain(self, misses: list[NoSuchItem]) -> Exception:
        if self.failures:
            first = next(iter(self.failures.values()))
            return PeerError(first.code, "\n".join(map(str, self.failures.values())))
        nearest = list(dict.fromkeys(name for miss in misses for name in miss.nearest))
        currencies = sorted({currency for miss in misses for currency in miss.currencies})
        return NoSuchItem(misses[0].item, misses[0].currency, nearest[:MAX_NEAREST], currencies)


async def survey(scenario: Scenario, remote: Remote) -> tuple[list[Listing], list[str]]:
    """What is listed of the order now, and a notice for each supplier that cannot be called."""
    also = [line.item for line in scenario.buyer.lines]
    async with http_client(remote.timeout_seconds) as http:
        directory = RemoteDirectory(remote, http)
        listings = await directory.find(scenario.item, scenario.currency, also)
    policy, reachable = host_policy(remote), []
    notices = [str(failure) for failure in directory.failures.values()]
    notices += [
        f"{url} is left out: it lists in {', '.join(codes)}, and not in {scenario.currency}."
        for url, codes in directory.other_currencies.items()
    ]
    for listing in listings:
        if listing.did in directory.failures:
            continue
        if (objection := _objection(policy, listing.url)) is not None:
            notices.append(f"{listing.supplier!r} is left out: {objection}")
        else:
            reachable.append(listing)
    return reachable, list(dict.fromkeys(notices))


@asynccontextmanager
async def remote_network(
    remote: Remote, buyer: Identity, transport: Transport = "a2a"
) -> AsyncIterator[Network]:
    async with (
        http_client(remote.timeout_seconds) as searching,
        remote_channels(remote, buyer, transport) as channel_to,
    ):
        directory = RemoteDirectory(remote, searching)
        yield Network(
            lambda need: directory.find(need.items[0], need.currency, need.items[1:]),
            lambda one: channel_to(one.did, one.url, directory.failures.get(one.did)),
        )


@asynccontextmanager
async def remote_channels(
    remote: Remote, buyer: Identity, transport: Transport
) -> AsyncIterator[Callable[[str, str, PeerError | None], RemoteChannel]]:
    """Gives the channel to a DID at a URL. One that is known to fail, or not allowed, says so."""
    async with http_client() as http:
        policy, timeout = host_policy(remote), remote.timeout_seconds
        connector = (
            RestConnector(http, buyer, wall_clock, timeout)
            if transport == "a2cn"
            else A2AConnector(http, buyer, policy, timeout)
        )

        def channel_to(did: str, url: str, known: PeerError | None) -> RemoteChannel:
            if (failure := known or _objection(policy, url)) is None:
                return connector.connect(did, url)

            async def fail(envelope: Envelope) -> Envelope:
                raise failure

            return MessageChannel(fail, buyer, did)

        yield channel_to


def _objection(policy: HostPolicy, url: str) -> PeerError | None:
    try:
        policy.check(url)
    except PeerError as error:
        return error
    return None
