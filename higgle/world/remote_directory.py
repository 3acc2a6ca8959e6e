"""Who sells an item, among suppliers that others run: by a directory, URLs or brokers."""

import asyncio
from collections.abc import Callable, Sequence
from itertools import chain

import httpx
from msgspec.structs import replace

from directory.client import DirectoryClient
from directory.index import Index
from directory.listing import Listing, NoSuchItem, cheapest_first
from directory.nearest import MAX_NEAREST
from higgle.world.brokers import Brokers
from higgle.world.plain import plain_listing, secret_of
from protocol.errors import PeerError
from protocol.names import name_key
from protocol.transports.a2a.peer_card import (
    base_of,
    fetch_card,
    is_card_url,
    signs_offers,
    usable_interface,
)
from protocol.urls import LOOPBACK_NAMES, HostPolicy, host_of, is_broker_url, is_loopback
from scenarios.schema import PeerSpec, Remote

_Answer = list[Listing] | NoSuchItem | PeerError

_SEVERAL = "wrong_identity"
# Asking for the agent's card would end in the same way, or the answer was a record's.
_NOT_ABOUT_THE_PATH = ("unreachable", "timeout", "bad_signature", _SEVERAL)


def host_policy(remote: Remote) -> HostPolicy:
    """The hosts of the suppliers that the user named, and `allowed_hosts` or the directory's."""
    named = [one.url for one in remote.peers if not is_broker_url(one.url)]
    if remote.directory and not remote.allowed_hosts:
        named.append(remote.directory)
    hosts = [host_of(url) for url in named]
    if any(map(is_loopback, hosts)):
        hosts += LOOPBACK_NAMES
    return HostPolicy((*hosts, *remote.allowed_hosts))


class RemoteDirectory:
    """Asks every source at once. One that fails costs only its own listings.

    `did_of` gives the DID under which the plain agent at a URL is listed.
    """

    def __init__(
        self,
        remote: Remote,
        http: httpx.AsyncClient,
        brokers: Brokers,
        did_of: Callable[[str], str] = "plain {}".format,
    ) -> None:
        self._did_of = did_of
        self._peers = {one.url: one for one in remote.peers}
        self._remote = remote
        self._http = http
        self.brokers = brokers
        self.other_currencies: dict[str, tuple[str, ...]] = {}
        """By URL, those of each source that lists the item, but not in the buyer's currency."""
        self.failures: dict[str, PeerError] = {}
        """Why each source gave no answer to the last search, by its URL."""

    async def find(self, item: str, currency: str, also: Sequence[str] = ()) -> list[Listing]:
        """A failed source is listed under its URL, so that the purchase's outcome names it."""
        remote = self._remote
        # Last, so that a supplier's own answer replaces the directory's.
        urls = [*filter(None, [remote.directory]), *self._peers]
        asked = await asyncio.gather(*(self._ask_all(url, item, currency, also) for url in urls))
        by_url = dict(chain.from_iterable(asked))
        answers = list(by_url.values())
        self.failures = {url: one for url, one in by_url.items() if isinstance(one, PeerError)}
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
        return cheapest_first([*_named_apart([*chain.from_iterable(found.values())]), *silent])

    async def _ask_all(
        self, url: str, item: str, currency: str, also: Sequence[str]
    ) -> list[tuple[str, _Answer]]:
        """A broker stands for every supplier that is on it, and each answers for itself."""
        try:
            urls = await self.brokers.suppliers(url) if is_broker_url(url) else [url]
        except PeerError as error:
            return [(url, error)]
        answers = await asyncio.gather(*(self._ask(one, item, currency, also) for one in urls))
        return list(zip(urls, answers, strict=True))

    async def _ask(self, url: str, item: str, currency: str, also: Sequence[str]) -> _Answer:
        is_supplier = url != self._remote.directory
        role = "supplier" if is_supplier else "directory"
        try:
            if is_broker_url(url):
                return Index(await self.brokers.listings(url)).look_up(item, currency, also)
            async with asyncio.timeout(self._remote.timeout_seconds):
                if is_supplier:
                    return await self._ask_agent(self._peers[url], item, currency, also)
                return await DirectoryClient(url, self._http).find(item, currency, also)
        except TimeoutError:
            return PeerError("timeout", f"The {role} at {url} did not answer in time.")
        except (NoSuchItem, PeerError) as error:
            if isinstance(error, NoSuchItem) and error.currencies:
                self.other_currencies[url] = error.currencies
            return error

    async def _ask_agent(
        self, peer: PeerSpec, item: str, currency: str, also: Sequence[str]
    ) -> list[Listing]:
        """One of ours lists what it sells. Any other has only a card, and is asked in words."""
        url, http = base_of(peer.url), self._http
        if not is_card_url(url):
            try:
                return await self._own_listings(url, item, currency, also)
            except PeerError as error:
                if error.code in _NOT_ABOUT_THE_PATH:
                    raise
                failure = error
        card = await fetch_card(http, peer.url, secret_of(peer))
        if not signs_offers(card):
            if peer.token_env and not secret_of(peer):
                raise PeerError("needs_login", f"{peer.token_env}, for {peer.url}, is not set.")
            wanted = (item, *also)
            return [plain_listing(peer, card, self._did_of(peer.url), n, currency) for n in wanted]
        if not is_card_url(url):
            raise failure
        url = usable_interface(card, host_policy(self._remote)).url.rstrip("/")
        return await self._own_listings(url, item, currency, also)

    async def _own_listings(
        self, url: str, item: str, currency: str, also: Sequence[str]
    ) -> list[Listing]:
        client = DirectoryClient(url, self._http, role="supplier")
        listings = await client.find(item, currency, also)
        if len({one.did for one in listings}) > 1:
            raise PeerError(_SEVERAL, f"{url} lists several suppliers. Name it as `directory`.")
        # The user's URL reaches the supplier, whatever it believes its address to be.
        return [replace(one, url=url) for one in listings]

    def _explain(self, misses: list[NoSuchItem]) -> Exception:
        if self.failures:
            first = next(iter(self.failures.values()))
            return PeerError(first.code, "\n".join(map(str, self.failures.values())))
        nearest = list(dict.fromkeys(name for miss in misses for name in miss.nearest))
        currencies = sorted({currency for miss in misses for currency in miss.currencies})
        return NoSuchItem(misses[0].item, misses[0].currency, nearest[:MAX_NEAREST], currencies)


def _named_apart(listings: list[Listing]) -> list[Listing]:
    """A card may bear any name, so a plain agent that shares one is known by its address too."""
    owners: dict[str, set[str]] = {}
    for one in listings:
        owners.setdefault(name_key(one.supplier), set()).add(one.did)
    return [
        replace(one, supplier=f"{one.supplier} ({one.url})")
        if one.is_plain and len(owners[name_key(one.supplier)]) > 1
        else one
        for one in listings
    ]
