"""Find out what is at an address, and what would stop a purchase from it."""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress
from typing import TypeVar

import httpx
from a2a.types import AgentCard
from msgspec import Struct

from directory.client import DirectoryClient
from directory.errors import DirectoryError, InvalidRecord
from directory.listing import Listing, NoSuchItem
from directory.oasf import JSON_ERRORS
from higgle.operations.peers.enquiry import enquire
from higgle.operations.peers.findings import Findings, short
from higgle.world.brokers import Brokers
from higgle.world.plain import secret_of
from higgle.world.remote import objection
from higgle.world.remote_directory import RemoteDirectory, host_policy
from protocol.a2cn import Message
from protocol.currencies import USD
from protocol.errors import PeerError
from protocol.http.client import Peer, http_client
from protocol.signing import Identity
from protocol.transports.a2a.logins import log_in
from protocol.transports.a2a.peer_card import (
    base_of,
    fetch_card,
    is_card_url,
    signs_offers,
    usable_interface,
)
from protocol.transports.rest.bodies import parse_body
from protocol.transports.rest.discovery import DISCOVERY_PATH, MEDIA_TYPE, read_endpoint
from protocol.urls import host_of, is_broker_url
from scenarios.schema import Remote

_T = TypeVar("_T")

_MOST_ASKED = 5
_MAX_DOCUMENT_BYTES = 2**20
_SILENCES = ("unreachable", "timeout")


class Order(Struct, frozen=True):
    """With no `item`, nobody is sent an enquiry."""

    item: str | None = None
    quantity: int = 1
    currency: str | None = None


class _Records(DirectoryClient):
    async def listings(self) -> list[Listing]:
        """Those of every record that verifies, whatever their item."""
        found: dict[tuple[str, str, str], Listing] = {}
        async for page in self._pages({}):
            for raw in page.entries:
                with suppress(InvalidRecord, DirectoryError, *JSON_ERRORS):
                    found |= {(n.did, n.item, n.currency): n for n in self._verify(raw)[1]}
        return list(found.values())


async def check_peer(remote: Remote, order: Order) -> Findings:
    """`remote` has the one address to check, with what the buyer knows of it."""
    async with (
        http_client(remote.timeout_seconds) as http,
        Brokers(remote, Identity.generate()) as brokers,
    ):
        return await _Check(remote, http, brokers).run(order)


class _Check:
    def __init__(self, remote: Remote, http: httpx.AsyncClient, brokers: Brokers) -> None:
        (self._peer,) = remote.peers
        self._remote = remote
        self._http = http
        self._brokers = brokers
        self._found = Findings(self._peer.url)
        self._agent = Peer(f"The agent at {self._peer.url}", _MAX_DOCUMENT_BYTES)

    async def run(self, order: Order) -> Findings:
        found, peer = self._found, self._peer
        if peer.token_env and not secret_of(peer):
            unset = PeerError("needs_login", f"The variable {peer.token_env} is empty or not set.")
            found.stop(unset, "Set it here, and wherever the purchase will run.")
        try:
            listings = await (self._broker() if is_broker_url(peer.url) else self._service())
            found.take_listings(listings)
            await self._try(order, listings)
        except PeerError as error:
            found.stop(error)
        if found.kind == "plain" and not peer.payee:
            found.stop(PeerError("no_payee", "It signs nothing, so it is paid only where you say."))
        if found.kind not in ("unknown", "a2cn"):
            found.write_scenario(self._remote)
        return found

    async def _broker(self) -> list[Listing]:
        found, agents = self._found, await self._brokers.agents(self._peer.url)
        found.kind = "broker"
        if not self._peer.token_env and self._brokers.logs_in(self._peer.url):
            found.note(
                "These lines leave out the login. Set HIGGLE_BROKER wherever the purchase runs, "
                "or name a variable with user:password as `token_env` (here, --token-env)."
            )
        for url, one in agents.items():
            if url == self._peer.url:
                found.take_card(one.card)
            if not one.is_online:
                found.note(f"{short(one.card.name)!r} is offline.")
            elif not signs_offers(one.card):
                found.note(f"{short(one.card.name)!r} is plain, and can be asked only over HTTP.")
        asked = map(self._brokers.listings, await self._brokers.suppliers(self._peer.url))
        answers = await asyncio.gather(*map(_outcome, asked))
        return [one for own in answers if isinstance(own, list) for one in own]

    async def _service(self) -> list[Listing]:
        found, url = self._found, base_of(self._peer.url)
        card = await self._in_time(fetch_card(self._http, self._peer.url, secret_of(self._peer)))
        if isinstance(card, PeerError):
            if card.code in _SILENCES or is_card_url(url):
                raise card
            return await self._without_a_card(url, card)
        found.take_card(card)
        found.kind = "native" if signs_offers(card) else "plain"
        endpoint = await self._way_in(card)
        if found.kind == "plain":
            return []
        await self._a2cn(url := endpoint if is_card_url(url) and endpoint else url)
        listings = await self._in_time(_Records(url, self._http).listings())
        return [] if isinstance(listings, PeerError) else listings

    async def _way_in(self, card: AgentCard) -> str | None:
        """The address that a purchase would call, if it could."""
        found, policy, peer = self._found, host_policy(self._remote), self._peer
        try:
            url = usable_interface(card, policy).url
            if found.kind == "native" and found.login:
                problem = f"It wants {found.login}, and one that signs its offers is sent none."
                found.stop(PeerError("needs_login", problem), "Ask whoever runs it to open it.")
            elif found.kind == "plain" and found.ok:
                async with self._agent.deadline(self._remote.timeout_seconds):
                    await log_in(self._http, card, secret_of(peer), url, policy)
        except PeerError as error:
            found.stop(error)
            return None
        return url.rstrip("/")

    async def _without_a_card(self, url: str, no_card: PeerError) -> list[Listing]:
        found, remote = self._found, self._remote
        listings = await self._in_time(_Records(url, self._http).listings())
        if (document := await self._a2cn(url)) is not None:
            found.kind, party = "a2cn", document.get("organization")
            party = party if isinstance(party, dict) else {}
            found.name = short(str(party.get("name", "")))
            read_endpoint(document, str(party.get("did")), url)
            if isinstance(listings, PeerError):
                raise PeerError("no_record", "It has no signed record of its items and its payee.")
            found.kind = "native"
            found.stop(no_card, "It speaks only A2CN's REST binding: buy with --transport a2cn.")
        elif isinstance(listings, PeerError):
            raise no_card
        else:
            # Naming any host takes the place of the directory's own.
            hosts = remote.allowed_hosts and (host_of(url), *remote.allowed_hosts)
            changes = {"directory": url, "urls": (), "allowed_hosts": hosts}
            found.kind, self._remote = "directory", remote.model_copy(update=changes)
        return listings

    async def _a2cn(self, url: str) -> Message | None:
        """Its discovery document, if it has one."""
        asking = self._agent.fetch(self._http, "GET", url + DISCOVERY_PATH, {"accept": MEDIA_TYPE})
        if not isinstance(reply := await self._in_time(asking), PeerError) and reply.is_success:
            with suppress(PeerError):
                if "a2cn_version" in (document := parse_body(reply.content)):
                    self._found.a2cn_version = short(str(document["a2cn_version"]))
                    return document
        return None

    async def _try(self, order: Order, listings: list[Listing]) -> None:
        """Search as a purchase would: for the order's item, or else for one that is listed."""
        found, policy = self._found, host_policy(self._remote)
        if found.kind == "plain" and not found.ok:
            return
        sellers = await self._search(order, listings)
        may_ask, failures = found.ok and order.item is not None, list[PeerError]()
        if found.kind == "directory" and order.item is None:
            sellers = list({one.did: one for one in listings}.values())
        for one in sellers:
            try:
                if not is_broker_url(one.url) and (refusal := objection(policy, one.url)):
                    raise refusal
                if may_ask and len(found.enquiries) + len(failures) < _MOST_ASKED:
                    if one.tariff.fit(order.quantity) != order.quantity:
                        raise PeerError("minimums", f"It does not sell {order.quantity:,} at once.")
                    found.enquiries.append(await enquire(self._remote, one, order.quantity))
            except PeerError as error:
                failures.append(PeerError(error.code, f"{short(one.supplier)!r}: {error}"))
        for failure in failures:
            if found.enquiries or (not may_ask and len(failures) < len(sellers)):
                found.note(str(failure))
            else:
                found.stop(failure)

    async def _search(self, order: Order, listings: list[Listing]) -> list[Listing]:
        directory = RemoteDirectory(self._remote, self._http, self._brokers)
        listed = [one for one in listings if order.currency in (None, one.currency)] or listings
        item = order.item or (listed[0].item if listed else "anything")
        currency = order.currency or (listed[0].currency if listed and not order.item else USD)
        try:
            found = await directory.find(item, currency)
        except NoSuchItem as miss:
            if not listings:
                raise PeerError("no_record", "It lists no supplier.") from miss
            raise PeerError("not_sold", str(miss)) from miss
        for failure in directory.failures.values():
            self._found.note(str(failure))
        return [one for one in found if one.did not in directory.failures]

    async def _in_time(self, work: Awaitable[_T]) -> _T | PeerError:
        async def timed() -> _T:
            async with self._agent.deadline(self._remote.timeout_seconds):
                return await work

        return await _outcome(timed())


async def _outcome(work: Awaitable[_T]) -> _T | PeerError:
    try:
        return await work
    except PeerError as error:
        return error
