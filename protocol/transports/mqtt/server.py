"""A supplier as an agent on a broker: a retained card, and an answer to each request."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import msgspec

from protocol.http.limits import has_room
from protocol.terms import Party
from protocol.transports.a2a import rpc
from protocol.transports.mqtt.broker import Broker
from protocol.transports.mqtt.link import Link, Listener, Packet
from protocol.transports.mqtt.payloads import NO_CORRELATION, UNAVAILABLE, card_fields
from protocol.transports.mqtt.tasks import Tasks
from protocol.transports.mqtt.topics import Address, is_reply_topic

MAX_REQUESTS_IN_HAND = 256
# Nobody else would ever take a dead agent's card off a shared broker.
_OFFLINE_CARD_SECONDS = 3600

_log = logging.getLogger(__name__)


class _Requests(Listener):
    def __init__(self, link: Link, agent: rpc.Agent, card: Packet) -> None:
        self._link = link
        self._tasks = Tasks(agent)
        self._card = card
        # These outlive a lost connection, so that a negotiator is not asked twice for one move.
        # Each has its request's size beside it.
        self.in_hand: dict[asyncio.Task[None], int] = {}

    def connected(self) -> None:
        """The card follows the subscription, so whoever sees it can send a request."""
        self._link.publish(self._card)
        _log.info("on the broker", extra={"fields": {"broker": repr(self._link.broker)}})

    def disconnected(self) -> None:
        _log.info("off the broker", extra={"fields": {"broker": repr(self._link.broker)}})

    def received(self, packet: Packet) -> None:
        if packet.retain or not is_reply_topic(packet.response_topic):
            return
        call, size, in_hand = rpc.read_request(packet.payload), len(packet.payload), self.in_hand
        if not packet.correlation:
            self._reply(packet, rpc.refuse(call, NO_CORRELATION))
        elif len(in_hand) >= MAX_REQUESTS_IN_HAND or not has_room(size, sum(in_hand.values())):
            self._reply(packet, rpc.refuse(call, UNAVAILABLE))
        else:
            task = asyncio.create_task(self._answer(packet, call))
            in_hand[task] = size
            task.add_done_callback(in_hand.pop)

    async def _answer(self, request: Packet, call: rpc.Call) -> None:
        self._reply(request, await self._tasks.answer(call, request.payload))

    def _reply(self, request: Packet, payload: bytes) -> None:
        self._link.publish(Packet(request.response_topic, payload, correlation=request.correlation))


@asynccontextmanager
async def serve_agent(
    broker: Broker, address: Address, party: Party, agent: rpc.Agent
) -> AsyncIterator[None]:
    topic = address.discovery
    card = msgspec.json.encode(card_fields(party, f"{broker!r}/{address}"))
    online = Packet(topic, card, True, user_properties=_status("online", "agent"))
    offline = Packet(
        topic,
        card,
        True,
        user_properties=_status("offline", "lwt"),
        expiry_seconds=_OFFLINE_CARD_SECONDS,
    )
    link = Link(broker, address)
    requests = _Requests(link, agent, online)
    try:
        async with link.open(requests, [address.request], offline, Packet(topic, b"", True)):
            yield
    finally:
        for task in requests.in_hand:
            task.cancel()
        await asyncio.gather(*requests.in_hand, return_exceptions=True)


def _status(status: str, source: str) -> dict[str, str]:
    return {"a2a-status": status, "a2a-status-source": source}
