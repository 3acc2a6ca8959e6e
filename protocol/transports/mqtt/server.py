"""A supplier as an agent on a broker: a retained card, and an answer to each request."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from protocol.http.limits import has_room
from protocol.terms import Party
from protocol.transports.a2a import rpc
from protocol.transports.a2a.server import sales_agent
from protocol.transports.messages import Responder
from protocol.transports.mqtt.broker import Broker
from protocol.transports.mqtt.link import Link, Listener, Packet
from protocol.transports.mqtt.payloads import NO_CORRELATION, UNAVAILABLE, write_card
from protocol.transports.mqtt.topics import Address, is_reply_topic

MAX_REQUESTS_IN_HAND = 256
# Nobody else would ever take a dead agent's card off a shared broker.
_OFFLINE_CARD_SECONDS = 3600


class _Requests(Listener):
    def __init__(self, link: Link, agent: rpc.Agent, card: Packet) -> None:
        self._link = link
        self._agent = agent
        self._card = card
        # These outlive a lost connection, so that a negotiator is not asked twice for one move.
        # Each has its request's size beside it.
        self.in_hand: dict[asyncio.Task[None], int] = {}

    def connected(self) -> None:
        """The card follows the subscription, so whoever sees it can send a request."""
        self._link.publish(self._card)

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
        self._reply(request, await rpc.answer(self._agent, call))

    def _reply(self, request: Packet, payload: bytes) -> None:
        self._link.publish(Packet(request.response_topic, payload, correlation=request.correlation))


@asynccontextmanager
async def serve_supplier(
    broker: Broker, address: Address, party: Party, responder: Responder
) -> AsyncIterator[None]:
    """A repeated request needs no care here: the supplier gives a repeated act its first reply."""
    topic, card = address.discovery, write_card(party, f"{broker!r}/{address}")
    online = Packet(topic, card, True, user_properties=_status("online", "agent"))
    offline = Packet(
        topic,
        card,
        True,
        user_properties=_status("offline", "lwt"),
        expiry_seconds=_OFFLINE_CARD_SECONDS,
    )
    link = Link(broker, address)
    requests = _Requests(link, sales_agent(responder, party), online)
    try:
        async with link.open(requests, [address.request], offline, Packet(topic, b"", True)):
            yield
    finally:
        for task in requests.in_hand:
            task.cancel()
        await asyncio.gather(*requests.in_hand, return_exceptions=True)


def _status(status: str, source: str) -> dict[str, str]:
    return {"a2a-status": status, "a2a-status-source": source}
