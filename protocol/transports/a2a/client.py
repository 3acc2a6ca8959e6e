"""A supplier's A2A agent as a `Channel`."""

import asyncio
from collections.abc import AsyncIterator

import httpx
from a2a.client import ClientCallContext, ClientConfig, ClientFactory
from a2a.client.errors import A2AClientTimeoutError
from a2a.client.service_parameters import ServiceParametersFactory, with_a2a_extensions
from a2a.types import Role, SendMessageRequest

from protocol.a2cn import EXTENSION_URI
from protocol.channel import Channel
from protocol.errors import PeerError
from protocol.transports.a2a.card import agent_card
from protocol.transports.a2a.parts import pack, unpack
from protocol.transports.messages import MAX_MESSAGE_BYTES, Envelope, MessageChannel

REPLY_TIMEOUT_SECONDS = 120.0


class _BoundedStream(httpx.AsyncByteStream):
    def __init__(self, stream: httpx.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            size += len(chunk)
            if size > MAX_MESSAGE_BYTES:
                raise PeerError("oversized", f"The reply is over {MAX_MESSAGE_BYTES:,} bytes.")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


async def _bound_reply(response: httpx.Response) -> None:
    # A small compressed body can unpack to any size, and we never ask for one.
    if response.headers.get("content-encoding", "identity") != "identity":
        raise PeerError("malformed", "The reply is compressed.")
    if isinstance(response.stream, httpx.AsyncByteStream):
        response.stream = _BoundedStream(response.stream)


class A2AConnector:
    """Makes channels that share one HTTP client, which it sets up to read bounded replies."""

    def __init__(
        self, http: httpx.AsyncClient, timeout_seconds: float = REPLY_TIMEOUT_SECONDS
    ) -> None:
        http.headers["accept-encoding"] = "identity"
        http.event_hooks["response"].append(_bound_reply)
        self._factory = ClientFactory(ClientConfig(streaming=False, httpx_client=http))
        self._timeout_seconds = timeout_seconds
        self._context = ClientCallContext(
            timeout=timeout_seconds,
            service_parameters=ServiceParametersFactory.create(
                [with_a2a_extensions([EXTENSION_URI])]
            ),
        )

    def connect(self, name: str, url: str) -> Channel:
        client = self._factory.create(agent_card(name, url))

        async def carry(envelope: Envelope) -> Envelope:
            request = SendMessageRequest(message=pack(envelope, Role.ROLE_USER))
            try:
                async with asyncio.timeout(self._timeout_seconds):
                    replies = [r async for r in client.send_message(request, context=self._context)]
            except PeerError:
                raise
            except (TimeoutError, A2AClientTimeoutError) as error:
                raise PeerError("timeout", "The supplier did not answer in time.") from error
            except Exception as error:
                # The SDK lets many kinds of error through when a peer's reply is not A2A.
                if isinstance(error.__cause__, httpx.RequestError):
                    raise PeerError("unreachable", "The supplier cannot be reached.") from error
                raise PeerError("malformed", "The reply is not an A2A message.") from error
            return unpack(replies[0].message)

        return MessageChannel(carry)
