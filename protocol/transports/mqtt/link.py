"""One agent's connection to the broker, made again whenever it is lost."""

import asyncio
import logging
import random
import socket
import ssl
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

import aiomqtt
from msgspec import Struct
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from protocol.transports.messages import MAX_MESSAGE_BYTES
from protocol.transports.mqtt.broker import Broker, BrokerError
from protocol.transports.mqtt.topics import Address

_AT_LEAST_ONCE = 1
_FIRST_PAUSE_SECONDS = 0.05
_LONGEST_PAUSE_SECONDS = 2.0
# By then, after a broker has come back, so has every agent.
RETURN_SECONDS = 1.5 * _LONGEST_PAUSE_SECONDS
# A broker that has vanished is noticed in twice this, which is well inside the wait for a reply.
_KEEPALIVE_SECONDS = 20
# MQTT 5's "bad user name or password" and "not authorized".
_LOGIN_REFUSED = (134, 135)
_FAREWELL_SECONDS = 2.0
# The broker drops a larger packet unread. Below this, an oversized message is refused by name.
_MAX_PACKET_BYTES = 2 * MAX_MESSAGE_BYTES

_log = logging.getLogger(__name__)
# aiomqtt would print each socket error, and warn of ten messages in flight, which is usual here.
_client_log = logging.getLogger(f"{__name__}.aiomqtt")
_client_log.setLevel(logging.CRITICAL)


class Packet(Struct, frozen=True):
    """An MQTT message, with the properties that the binding uses."""

    topic: str
    payload: bytes
    retain: bool = False
    response_topic: str = ""
    correlation: bytes = b""
    user_properties: dict[str, str] = {}
    expiry_seconds: int = 0


class Listener:
    """Hears what happens on a link. By default it does nothing."""

    def connected(self) -> None:
        """The link is up and subscribed, for the first time or again."""

    def received(self, packet: Packet) -> None:
        """A packet came on one of the topics."""

    def disconnected(self) -> None:
        """The link is down, and whatever is sent to it meanwhile is lost."""

    def failed(self, error: BrokerError, is_refusal: bool) -> None:
        """It broke or could not be made, and will be tried again. A refusal is of the login."""


class Link:
    """It starts a clean session each time. What is lost meanwhile, the requester sends again."""

    def __init__(self, broker: Broker, address: Address, client_id: str = "") -> None:
        self.broker = broker
        self.address = address
        self._client_id = client_id or str(address)
        self._client: aiomqtt.Client | None = None
        self._sending: set[asyncio.Task[None]] = set()

    @asynccontextmanager
    async def open(
        self,
        listener: Listener,
        topics: Sequence[str],
        will: Packet | None = None,
        farewell: Packet | None = None,
        must_be_up: bool = True,
    ) -> AsyncIterator[None]:
        """`farewell` is published on a clean exit, and `will` by the broker on any other."""
        first: asyncio.Future[None] = asyncio.Future()
        if not must_be_up:
            first.set_result(None)
        keeping = asyncio.create_task(self._keep(listener, topics, will, first))
        try:
            if must_be_up:
                await asyncio.wait((keeping, first), return_when=asyncio.FIRST_COMPLETED)
            if keeping.done():
                keeping.result()
            yield
        finally:
            if farewell is not None:
                self.publish(farewell)
            if self._sending:
                await asyncio.wait(self._sending, timeout=_FAREWELL_SECONDS)
            # aiomqtt can swallow a cancellation that meets an acknowledgement or a lost socket.
            while keeping.cancel():
                await asyncio.wait((keeping,), timeout=_FAREWELL_SECONDS)

    def publish(self, packet: Packet) -> None:
        """Returns at once. While the link is down, the packet is dropped."""
        if self._client is not None:
            task = asyncio.create_task(_publish(self._client, packet))
            self._sending.add(task)
            task.add_done_callback(self._sending.discard)

    async def _keep(
        self,
        listener: Listener,
        topics: Sequence[str],
        will: Packet | None,
        first: asyncio.Future[None],
    ) -> None:
        pause = _FIRST_PAUSE_SECONDS
        while True:
            try:
                async with _client(self.broker, self._client_id, will) as client:
                    await _subscribe(client, topics)
                    pause = _FIRST_PAUSE_SECONDS
                    if not first.done():
                        first.set_result(None)
                    await self._listen(client, listener)
            except aiomqtt.MqttError as error:
                if not first.done():
                    raise _unusable(self.broker, error) from error
                _log.debug("%s has no connection to %r: %s", self.address, self.broker, error)
                listener.failed(_unusable(self.broker, error), _is_refusal(error))
            await asyncio.sleep(jitter(pause))
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)

    async def _listen(self, client: aiomqtt.Client, listener: Listener) -> None:
        self._client = client
        try:
            listener.connected()
            async for message in client.messages:
                listener.received(_read(message))
        finally:
            self._client = None
            for task in self._sending:
                task.cancel()
            listener.disconnected()


async def check_broker(broker: Broker) -> None:
    """Raise `BrokerError` unless the broker lets us in."""
    try:
        async with _client(broker, None, None):
            pass
    except aiomqtt.MqttError as error:
        raise _unusable(broker, error) from error


def jitter(seconds: float) -> float:
    """So that agents that failed together do not try again together. It decides no move."""
    return seconds * random.SystemRandom().uniform(0.8, 1.2)


def _is_refusal(error: aiomqtt.MqttError) -> bool:
    return getattr(getattr(error, "rc", None), "value", None) in _LOGIN_REFUSED


def _unusable(broker: Broker, error: aiomqtt.MqttError) -> BrokerError:
    if not _is_refusal(error):
        advice = "Check that it is running and speaks MQTT 5, and its address (mqtts:// for TLS)."
    elif broker.username:
        advice = "It refused the login. Check the user and the password."
    else:
        with_login = repr(broker).replace("://", "://USER:PASSWORD@")
        advice = f"It wants a login, and none was given. Set HIGGLE_BROKER to {with_login}."
    return BrokerError(f"Cannot use the MQTT broker at {broker!r}: {error}. {advice}")


def _client(broker: Broker, identifier: str | None, will: Packet | None) -> aiomqtt.Client:
    last_will = None
    if will is not None:
        properties = _properties(will, PacketTypes.WILLMESSAGE)
        last_will = aiomqtt.Will(will.topic, will.payload, _AT_LEAST_ONCE, will.retain, properties)
    return aiomqtt.Client(
        broker.host,
        broker.port,
        username=broker.username,
        password=broker.password,
        identifier=identifier,
        protocol=aiomqtt.ProtocolVersion.V5,
        will=last_will,
        keepalive=_KEEPALIVE_SECONDS,
        properties=_with(PacketTypes.CONNECT, {"MaximumPacketSize": _MAX_PACKET_BYTES}),
        tls_context=ssl.create_default_context() if broker.tls else None,
        # Nagle's algorithm would hold each small packet back for the last one's acknowledgement.
        socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
        logger=_client_log,
    )


async def _subscribe(client: aiomqtt.Client, topics: Sequence[str]) -> None:
    for topic in topics:
        (code,) = await client.subscribe(topic, _AT_LEAST_ONCE)
        if getattr(code, "is_failure", False):
            raise aiomqtt.MqttError(f"it refused the topic {topic} ({code})")


async def _publish(client: aiomqtt.Client, packet: Packet) -> None:
    properties = _properties(packet, PacketTypes.PUBLISH)
    with suppress(aiomqtt.MqttError):
        await client.publish(
            packet.topic, packet.payload, _AT_LEAST_ONCE, packet.retain, properties
        )


def _properties(packet: Packet, kind: int) -> Properties:
    values = {
        "ResponseTopic": packet.response_topic,
        "CorrelationData": packet.correlation,
        "UserProperty": list(packet.user_properties.items()),
        "MessageExpiryInterval": packet.expiry_seconds,
    }
    return _with(kind, values)


def _with(kind: int, values: dict[str, object]) -> Properties:
    properties = Properties(kind)  # type: ignore[no-untyped-call]
    for name, value in values.items():
        if value:
            setattr(properties, name, value)
    return properties


def _read(message: aiomqtt.Message) -> Packet:
    properties = message.properties
    return Packet(
        message.topic.value,
        message.payload,
        message.retain,
        getattr(properties, "ResponseTopic", ""),
        getattr(properties, "CorrelationData", b""),
        dict(getattr(properties, "UserProperty", ())),
    )
