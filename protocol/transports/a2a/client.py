"""A supplier's A2A agent as a `Channel`."""

from collections.abc import Sequence
from functools import partial

import httpx
from a2a.client import A2ACardResolver, Client, ClientCallContext, ClientConfig, ClientFactory
from a2a.client.service_parameters import ServiceParametersFactory, with_a2a_extensions
from a2a.types import AgentCard, Role, SendMessageRequest

from protocol.a2cn import EXTENSION_URI
from protocol.channel import Channel
from protocol.errors import PeerError
from protocol.http.client import UNCOMPRESSED, retry
from protocol.signing import Identity
from protocol.transports.a2a.card import negotiates
from protocol.transports.a2a.parts import pack, unpack
from protocol.transports.messages import (
    REPLY_TIMEOUT_SECONDS,
    SUPPLIER_PEER,
    Envelope,
    MessageChannel,
)
from protocol.urls import HostPolicy

RETRY_PAUSES_SECONDS = (0.2, 0.8, 2.0)

_BINDINGS = ["JSONRPC", "HTTP+JSON"]


async def _screen_reply(response: httpx.Response) -> None:
    """Runs before the body is read, and before httpx could follow a redirect."""
    if response.is_redirect:
        raise SUPPLIER_PEER.error("redirect", "sent a redirect, and none is followed.")
    if response.status_code == 429:
        raise SUPPLIER_PEER.error("rate_limited", "takes no more requests for now.")
    if response.status_code in (502, 503, 504):
        raise SUPPLIER_PEER.error("unreachable", f"is down (HTTP {response.status_code}).")
    SUPPLIER_PEER.screen(response)


class A2AConnector:
    """Makes one buyer's channels. It sets `http` up to screen replies, so give it its own."""

    def __init__(
        self,
        http: httpx.AsyncClient,
        buyer: Identity,
        policy: HostPolicy,
        timeout_seconds: float = REPLY_TIMEOUT_SECONDS,
        pauses_seconds: Sequence[float] = RETRY_PAUSES_SECONDS,
    ) -> None:
        http.headers.update(UNCOMPRESSED)
        http.event_hooks["response"] = [_screen_reply]
        self._http = http
        self._buyer = buyer
        self._policy = policy
        self._timeout_seconds = timeout_seconds
        self._pauses_seconds = pauses_seconds
        self._clients: dict[str, Client] = {}
        self._factory = ClientFactory(
            ClientConfig(streaming=False, httpx_client=http, supported_protocol_bindings=_BINDINGS)
        )
        self._context = ClientCallContext(
            timeout=timeout_seconds,
            service_parameters=ServiceParametersFactory.create(
                [with_a2a_extensions([EXTENSION_URI])]
            ),
        )

    def connect(self, did: str, url: str) -> Channel:
        """Nothing is sent, or looked up, until the channel is used."""
        return MessageChannel(partial(self._carry, url), self._buyer, did)

    async def _carry(self, url: str, envelope: Envelope) -> Envelope:
        """Every message is safe to repeat, so a supplier that restarts loses nothing."""
        send = partial(self._try, url, envelope)
        return await retry(send, ("unreachable", "rate_limited"), self._pauses_seconds)

    async def _try(self, url: str, envelope: Envelope) -> Envelope:
        request = SendMessageRequest(message=pack(envelope, Role.ROLE_USER))
        try:
            async with SUPPLIER_PEER.deadline(self._timeout_seconds):
                client = self._clients.get(url) or await self._discover(url)
                (reply,) = [r async for r in client.send_message(request, context=self._context)]
        except PeerError:
            raise
        except Exception as error:
            # The SDK wraps what httpx raises, and lets many kinds through if a reply is not A2A.
            if isinstance(error.__cause__, httpx.RequestError):
                raise SUPPLIER_PEER.explain(error.__cause__) from error
            raise PeerError("malformed", "The reply is not an A2A message.") from error
        return unpack(reply.message)

    async def _discover(self, url: str) -> Client:
        """Read the agent's card, and take the first interface on it that we speak and may call."""
        self._policy.check(url)
        resolver = A2ACardResolver(self._http, url)
        card = await resolver.get_agent_card(http_kwargs={"timeout": self._timeout_seconds})
        if not negotiates(card):
            raise PeerError("not_a2cn", "The agent's card does not declare the A2CN extension.")
        refusal = PeerError("not_a2cn", "The agent's card offers neither JSON-RPC nor REST.")
        for interface in card.supported_interfaces:
            if interface.protocol_binding not in _BINDINGS:
                continue
            try:
                self._policy.check(interface.url)
            except PeerError as error:
                refusal = error
            else:
                self._clients[url] = self._factory.create(
                    AgentCard(supported_interfaces=[interface])
                )
                return self._clients[url]
        raise refusal
