"""The buyer's way to suppliers on MQTT brokers: their cards, their signed records and channels."""

import time
from collections.abc import Sequence
from contextlib import AsyncExitStack
from functools import partial
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from directory.errors import DirectoryError, InvalidRecord
from directory.listing import Listing
from directory.oasf import JSON_ERRORS, fault
from directory.proof import MICROSECONDS, Entry, verified_listings
from higgle.world.plain import secret_of
from protocol.channel import BROKER_DOWN, RemoteChannel
from protocol.errors import PeerError
from protocol.signing import Identity
from protocol.transports.a2a.peer_card import signs_offers
from protocol.transports.messages import Envelope, MessageChannel
from protocol.transports.mqtt.broker import Broker, named_broker, parse_broker
from protocol.transports.mqtt.topics import ORGANISATION, SUPPLIERS, agent_id
from protocol.urls import is_broker_url, is_loopback, split_broker_url
from scenarios.schema import Remote

if TYPE_CHECKING:
    from protocol.transports.mqtt.client import MqttConnector, Presence

LISTING_REQUEST = "listing_request"

# Long enough for a broker that is restarting just then, and short for one that is not there.
_START_SECONDS = 5
_OUTAGE_SECONDS = 30


class Brokers(AsyncExitStack):
    """One connection for each broker and unit, made when it is first needed."""

    def __init__(self, remote: Remote, buyer: Identity) -> None:
        super().__init__()
        self._remote = remote
        self._buyer = buyer
        self._connectors: dict[tuple[Broker, str, str], MqttConnector] = {}

    def carrying(self, url: str) -> str | None:
        """The URL of the broker that carries messages for the supplier at `url`, if one does."""
        if is_broker_url(url):
            return url
        if self._remote.broker is None:
            return None
        return repr(named_broker() or parse_broker(self._remote.broker))

    def logs_in(self, url: str) -> bool:
        return bool(self._with_login(split_broker_url(url)[0]).username)

    def connect(self, did: str, url: str) -> RemoteChannel:
        carry = partial(self._ask, url, agent_id(did))
        return MessageChannel(carry, self._buyer, did)

    async def agents(self, url: str) -> dict[str, "Presence"]:
        """The cards at a broker's URL, or the one at an agent's, each by its agent's URL."""
        base, path = split_broker_url(url)
        found = await (await self._connector(url)).agents()
        unit = "/".join(path[:2] or (ORGANISATION, SUPPLIERS))
        return {
            f"{base}/{unit}/{agent}": found[agent]
            for agent in sorted(found)
            if path[2:] in ([], [agent]) and is_broker_url(f"{base}/{unit}/{agent}")
        }

    async def suppliers(self, url: str) -> list[str]:
        """The URLs of those that are online there, and sign their offers. There is at least one."""
        agents = await self.agents(url)
        if found := [at for at, one in agents.items() if one.is_online and signs_offers(one.card)]:
            return found
        advice = f"Start one with `higgle serve supplier FILE --broker {split_broker_url(url)[0]}`."
        raise PeerError("unreachable", f"No supplier is online at {url}. {advice}")

    async def absent(self, listings: Sequence[Listing]) -> list[Listing]:
        """Of suppliers that were found over HTTP, those that the broker cannot carry to."""
        found = [one for one in listings if not (one.is_plain or is_broker_url(one.url))]
        if not found or (url := self.carrying("")) is None:
            return []
        agents = await (await self._connector(url)).agents()
        online = {agent for agent, one in agents.items() if one.is_online}
        return [one for one in found if agent_id(one.did) not in online]

    async def listings(self, url: str) -> list[Listing]:
        """All that the supplier at `url` sells, from a record that the key in that URL signed."""
        agent = url.rpartition("/")[2]
        try:
            reply = await self._ask(url, agent, Envelope({"message_type": LISTING_REQUEST}))
        except PeerError as error:
            raise PeerError(error.code, f"{url} gave no record. {error}") from error
        if "error" in reply.message:
            advice = "Name its HTTP address instead, with --transport mqtt."
            raise PeerError("malformed", f"{url} gave no record. {advice}")
        try:
            return [replace(one, url=url) for one in _verified(reply, agent)]
        except (InvalidRecord, DirectoryError, *JSON_ERRORS) as error:
            problem = f"{url} sent a record that failed verification: {fault(error)}"
            raise PeerError("bad_signature", problem) from error

    async def _ask(self, url: str, agent: str, envelope: Envelope) -> Envelope:
        return await (await self._connector(url)).ask(agent, envelope)

    async def _connector(self, url: str) -> "MqttConnector":
        from protocol.transports.mqtt.client import Patience, open_connector

        base, path = split_broker_url(url)
        organisation, unit = path[:2] or (ORGANISATION, SUPPLIERS)
        if (key := (self._with_login(base), organisation, unit)) not in self._connectors:
            seconds = self._remote.timeout_seconds
            patience = Patience(
                total_seconds=seconds,
                outage_seconds=min(seconds, _OUTAGE_SECONDS),
                start_seconds=min(seconds, _START_SECONDS),
            )
            # It connects in the background, so no other call can come between these two steps.
            opening = open_connector(*key, self._buyer, patience)
            self._connectors[key] = await self.enter_async_context(opening)
        return self._connectors[key]

    def _with_login(self, base: str) -> Broker:
        """A login goes only to the broker that it was given for."""
        broker = parse_broker(base)
        for peer in self._remote.peers:
            if peer.token_env and is_broker_url(peer.url) and split_broker_url(peer.url)[0] == base:
                if not (broker.tls or is_loopback(broker.host)):
                    problem = f"No secret is sent to {base}, since that is not mqtts://."
                    raise PeerError(BROKER_DOWN, problem)
                username, _, password = secret_of(peer).partition(":")
                if username:
                    return replace(broker, username=username, password=password or None)
        named = named_broker()
        return named if named is not None and repr(named) == repr(broker) else broker


def _verified(reply: Envelope, agent: str) -> list[Listing]:
    entry = msgspec.convert(reply.message, Entry)
    listings, claim = verified_listings(entry), entry.proof.claim
    if claim.expires_at_us <= time.time() * MICROSECONDS:
        raise InvalidRecord("The record has expired.")
    # Or anybody could put another's record under a card of their own, and draw off its buyers.
    if agent_id(claim.owner) != agent:
        raise InvalidRecord("It is another supplier's.")
    return listings
