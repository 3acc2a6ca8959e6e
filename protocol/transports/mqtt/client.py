"""The agents of one unit on a broker: who is there, and each supplier as a `Channel`."""

import asyncio
import math
import secrets
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from uuid import uuid4

from a2a.types import AgentCard
from msgspec import Struct
from msgspec.structs import replace

from protocol.channel import BROKER_DOWN, RemoteChannel
from protocol.errors import PeerError
from protocol.signing import Identity
from protocol.transports.a2a.card import negotiates
from protocol.transports.messages import (
    REPLY_TIMEOUT_SECONDS,
    SUPPLIER_PEER,
    Envelope,
    MessageChannel,
)
from protocol.transports.mqtt import tasks
from protocol.transports.mqtt.broker import Broker, BrokerError
from protocol.transports.mqtt.link import RETURN_SECONDS, Link, Listener, Packet, jitter
from protocol.transports.mqtt.payloads import read_card
from protocol.transports.mqtt.topics import Address, agent_id

MAX_CARDS = 1000

# For one request. A broker that drops whoever sends so large a packet would do so for ever.
_MAX_RECONNECTIONS = 10
# Nothing marks the last retained card, so a silence of this long is taken to.
_QUIET_SECONDS = 0.3


class Patience(Struct, frozen=True):
    """The first three are the binding's defaults.

    The last two are how long the broker may be down, once it has been up and before that. With no
    `start_seconds`, opening raises `BrokerError` unless it is up.
    """

    attempts: int = 3
    attempt_seconds: float = 15
    backoff_seconds: float = 1
    total_seconds: float = REPLY_TIMEOUT_SECONDS
    outage_seconds: float = 30
    start_seconds: float = 0


_USUAL_PATIENCE = Patience()


class Presence(Struct, frozen=True):
    """An agent's retained card, and whether it says that the agent is connected."""

    card: AgentCard
    is_online: bool


class _LinkLost(Exception):
    """Our own connection broke, which is no fault of the supplier's."""


class MqttConnector(Listener):
    """Makes channels that share one connection, to the agents of the buyer's own unit."""

    def __init__(self, link: Link, buyer: Identity, patience: Patience) -> None:
        self.reply_topic = link.address.reply(secrets.token_hex(16))
        self._link = link
        self._buyer = buyer
        self._patience = patience
        # By agent. A `Presence` is replaced whenever the agent may have missed a request.
        self._present: dict[str, Presence] = {}
        self._news = asyncio.Event()
        self._in_flight: dict[bytes, list[bytes]] = {}
        self._is_up = False
        self._losses = 0
        self._trouble = f"The MQTT broker at {link.broker!r} does not answer."
        self._give_up_at = time.monotonic() + patience.start_seconds
        self._all_back_at = self._quiet_at = 0.0

    def connect(self, did: str) -> RemoteChannel:
        return MessageChannel(partial(self.ask, agent_id(did)), self._buyer, did)

    def connected(self) -> None:
        self._is_up, now = True, time.monotonic()
        self._quiet_at = now + _QUIET_SECONDS
        if self._all_back_at:
            self._all_back_at = now + RETURN_SECONDS
        self._announce()

    def disconnected(self) -> None:
        self._is_up, self._losses = False, self._losses + 1
        self._give_up_at = time.monotonic() + self._patience.outage_seconds
        self._present.clear()
        self._announce()

    def failed(self, error: BrokerError, is_refusal: bool) -> None:
        self._trouble, self._all_back_at = str(error), math.inf
        if is_refusal:
            self._give_up_at = 0
            self._announce()

    def received(self, packet: Packet) -> None:
        if packet.topic != self.reply_topic:
            self._note_card(packet)
        elif (replies := self._in_flight.get(packet.correlation)) is not None and not replies:
            replies.append(packet.payload)
        self._announce()

    async def agents(self) -> dict[str, Presence]:
        """Every card, by its agent's id. A broker that restarted has none until they are back."""
        for _ in range(_MAX_RECONNECTIONS):
            await self._await_link()
            with suppress(_LinkLost):
                losses = self._losses
                if not await self._until(lambda: bool(self._present), _QUIET_SECONDS, losses):
                    self._all_back_at = self._quiet_at + RETURN_SECONDS
                latest = time.monotonic() + 2 * RETURN_SECONDS
                while (left := self._seconds_to_settle(latest)) > 0:
                    await self._until(lambda: False, left, losses)
                return dict(self._present)
        raise self._keeps_breaking()

    async def ask(self, agent: str, envelope: Envelope) -> Envelope:
        """One task. Each attempt has its own Correlation Data, and a reply to any will do."""
        patience, task_id = self._patience, str(uuid4())
        request = Packet(
            replace(self._link.address, agent=agent).request,
            tasks.write_request(envelope, task_id),
            response_topic=self.reply_topic,
            expiry_seconds=math.ceil(patience.total_seconds),
        )
        replies: list[bytes] = []
        try:
            for _ in range(_MAX_RECONNECTIONS):
                await self._await_link()
                with suppress(_LinkLost):
                    async with SUPPLIER_PEER.deadline(patience.total_seconds):
                        await self._deliver(agent, request, replies)
                if replies:
                    return tasks.read_response(replies[0], task_id)
        finally:
            self._in_flight = {k: v for k, v in self._in_flight.items() if v is not replies}
        raise self._keeps_breaking()

    async def _deliver(self, agent: str, request: Packet, replies: list[bytes]) -> None:
        patience, losses = self._patience, self._losses

        def is_over(since: Presence) -> bool:
            return bool(replies) or self._present.get(agent) is not since

        for number in range(patience.attempts):
            if not await self._until(partial(self._takes, agent), patience.attempt_seconds, losses):
                raise PeerError("unreachable", "The supplier is not online at the broker.")
            correlation = secrets.token_hex(16).encode()
            self._in_flight[correlation] = replies
            self._link.publish(replace(request, correlation=correlation))
            seconds = patience.attempt_seconds if number + 1 < patience.attempts else None
            await self._until(partial(is_over, self._present[agent]), seconds, losses)
            pause = jitter(patience.backoff_seconds * 2**number)
            if await self._until(lambda: bool(replies), pause, losses):
                return
        raise PeerError("unreachable", "The connection to the supplier keeps breaking.")

    def _takes(self, agent: str) -> bool:
        found = self._present.get(agent)
        return found is not None and found.is_online and negotiates(found.card)

    def _note_card(self, packet: Packet) -> None:
        agent = packet.topic.rpartition("/")[2]
        self._present.pop(agent, None)
        self._quiet_at = time.monotonic() + _QUIET_SECONDS
        if len(self._present) < MAX_CARDS and (card := read_card(packet.payload)) is not None:
            is_online = packet.user_properties.get("a2a-status") != "offline"
            self._present[agent] = Presence(card, is_online)

    def _seconds_to_settle(self, latest: float) -> float:
        return min(max(self._quiet_at, self._all_back_at), latest) - time.monotonic()

    async def _await_link(self) -> None:
        """The wait is for the outage as a whole, so once it is over every call fails at once."""
        while not self._is_up:
            if (left := self._give_up_at - time.monotonic()) <= 0:
                raise PeerError(BROKER_DOWN, self._trouble)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._news.wait(), left)

    async def _until(self, is_so: Callable[[], bool], seconds: float | None, losses: int) -> bool:
        """Whether it came to be so in time. Raises `_LinkLost` at any loss beyond `losses`."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while self._losses == losses and not is_so():
                    await self._news.wait()
        if self._losses != losses:
            raise _LinkLost
        return is_so()

    def _announce(self) -> None:
        self._news.set()
        self._news = asyncio.Event()

    def _keeps_breaking(self) -> PeerError:
        advice = "Check that it is stable, and takes packets as large as this order needs."
        broker = self._link.broker
        return PeerError(BROKER_DOWN, f"The MQTT broker at {broker!r} keeps dropping us. {advice}")


@asynccontextmanager
async def open_connector(
    broker: Broker,
    organisation: str,
    unit: str,
    buyer: Identity,
    patience: Patience = _USUAL_PATIENCE,
) -> AsyncIterator[MqttConnector]:
    address = Address.of(organisation, unit, buyer.did)
    # A broker keeps one connection for each id, and one buyer may be at work in several processes.
    link = Link(broker, address, f"{address}-{secrets.token_hex(4)}")
    connector = MqttConnector(link, buyer, patience)
    # Replies come first, so that no request can follow a card before its reply has a way back.
    topics = [connector.reply_topic, Address(organisation, unit, "+").discovery]
    async with link.open(connector, topics, must_be_up=not patience.start_seconds):
        yield connector
