"""A supplier's agent on a broker as a `Channel`."""

import asyncio
import math
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from protocol.channel import Channel
from protocol.errors import PeerError
from protocol.signing import Identity
from protocol.transports.a2a import rpc
from protocol.transports.messages import (
    REPLY_TIMEOUT_SECONDS,
    SUPPLIER_PEER,
    Envelope,
    MessageChannel,
)
from protocol.transports.mqtt.broker import Broker
from protocol.transports.mqtt.link import Link, Listener, Packet, jitter
from protocol.transports.mqtt.payloads import UNAVAILABLE, is_negotiators_card
from protocol.transports.mqtt.topics import Address


class Patience(Struct, frozen=True):
    """The first three are the binding's defaults."""

    attempts: int = 3
    attempt_seconds: float = 15
    backoff_seconds: float = 1
    total_seconds: float = REPLY_TIMEOUT_SECONDS


_USUAL_PATIENCE = Patience()


class MqttConnector(Listener):
    """Makes channels that share one connection, to the agents of the buyer's own unit."""

    def __init__(self, link: Link, buyer: Identity, patience: Patience) -> None:
        self.reply_topic = link.address.reply(secrets.token_hex(16))
        self._link = link
        self._buyer = buyer
        self._patience = patience
        # For each card that says "online": a future that is done once that is in doubt.
        self._online: dict[str, asyncio.Future[None]] = {}
        self._news = asyncio.Event()
        self._in_flight: dict[bytes, asyncio.Future[bytes]] = {}

    def connect(self, did: str) -> Channel:
        here = self._link.address
        supplier = Address.of(here.organisation, here.unit, did)
        return MessageChannel(partial(self._carry, supplier), self._buyer, did)

    def disconnected(self) -> None:
        while self._online:
            self._online.popitem()[1].set_result(None)

    def received(self, packet: Packet) -> None:
        if packet.topic != self.reply_topic:
            self._note_card(packet)
        elif (reply := self._in_flight.get(packet.correlation)) and not reply.done():
            reply.set_result(packet.payload)

    def _note_card(self, card: Packet) -> None:
        # Even a card that says "online" again means that the agent was away, and missed requests.
        if (earlier := self._online.pop(card.topic, None)) is not None:
            earlier.set_result(None)
        is_online = card.user_properties.get("a2a-status") != "offline"
        if is_online and is_negotiators_card(card.payload):
            self._online[card.topic] = asyncio.Future()
            self._news.set()

    async def _carry(self, supplier: Address, envelope: Envelope) -> Envelope:
        patience = self._patience
        request = Packet(
            supplier.request,
            rpc.write_request(envelope),
            response_topic=self.reply_topic,
            expiry_seconds=math.ceil(patience.total_seconds),
        )
        # Each attempt has its own Correlation Data, and a late reply to any of them will do.
        attempts = [secrets.token_hex(16).encode() for _ in range(patience.attempts)]
        reply: asyncio.Future[bytes] = asyncio.Future()
        self._in_flight |= dict.fromkeys(attempts, reply)
        try:
            async with SUPPLIER_PEER.deadline(patience.total_seconds):
                packets = [replace(request, correlation=one) for one in attempts]
                await self._deliver(supplier, packets, reply)
        finally:
            for correlation in attempts:
                del self._in_flight[correlation]
        return rpc.read_response(reply.result(), UNAVAILABLE)

    async def _deliver(
        self, supplier: Address, attempts: list[Packet], reply: asyncio.Future[bytes]
    ) -> None:
        patience = self._patience
        for number, packet in enumerate(attempts):
            lost = await self._await_card(supplier)
            self._link.publish(packet)
            last = packet is attempts[-1]
            await asyncio.wait(
                (reply, lost),
                timeout=None if last else patience.attempt_seconds,
                return_when=asyncio.FIRST_COMPLETED,
            )
            if not reply.done():
                await asyncio.wait((reply,), timeout=jitter(patience.backoff_seconds * 2**number))
            if reply.done():
                return
        raise PeerError("unreachable", "The connection to the supplier keeps breaking.")

    async def _await_card(self, supplier: Address) -> asyncio.Future[None]:
        try:
            async with asyncio.timeout(self._patience.attempt_seconds):
                while supplier.discovery not in self._online:
                    self._news.clear()
                    await self._news.wait()
        except TimeoutError as error:
            raise PeerError("unreachable", "The supplier is not online at the broker.") from error
        return self._online[supplier.discovery]


@asynccontextmanager
async def open_connector(
    broker: Broker,
    organisation: str,
    unit: str,
    buyer: Identity,
    patience: Patience = _USUAL_PATIENCE,
) -> AsyncIterator[MqttConnector]:
    link = Link(broker, Address.of(organisation, unit, buyer.did))
    connector = MqttConnector(link, buyer, patience)
    cards = Address(organisation, unit, "+").discovery
    # Replies come first, so that no request can follow a card before its reply has a way back.
    async with link.open(connector, [connector.reply_topic, cards]):
        yield connector
