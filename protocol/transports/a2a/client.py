"""A supplier's A2A agent as a `Channel`."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial

import httpx
from a2a.client import A2ACardResolver, Client, ClientCallContext, ClientConfig, ClientFactory
from a2a.types import AgentCard, AgentInterface, SendMessageRequest

from protocol.a2cn import EXTENSION_URI
from protocol.channel import RemoteChannel
from protocol.errors import PeerError
from protocol.http.client import UNCOMPRESSED, retry
from protocol.signing import Identity
from protocol.transports.a2a import rpc
from protocol.transports.a2a.card import negotiates
from protocol.transports.a2a.parts import from_protobuf, pack, to_protobuf, unpack
from protocol.transports.a2a.peer_card import BINDINGS, usable_interface
from protocol.transports.messages import (
    REPLY_TIMEOUT_SECONDS,
    SUPPLIER_PEER,
    Envelope,
    MessageChannel,
)
from protocol.urls import HostPolicy

RETRY_PAUSES_SECONDS = (0.2, 0.8, 2.0)

_EXTENSIONS = {"A2A-Extensions": EXTENSION_URI}
_HEADERS = {"content-type": "application/json", rpc.VERSION_HEADER: rpc.VERSION, **_EXTENSIONS}

_Carrier = Callable[[Envelope], Awaitable[Envelope]]


async def _screen_reply(response: httpx.Response) -> None:
    """Runs before the body is read, and before httpx could follow a redirect."""
    if response.is_redirect:
        raise SUPPLIER_PEER.error("redirect", "sent a redirect, and none is followed.")
    if response.status_code == 413:
        raise SUPPLIER_PEER.error("oversized", "takes no message as large as this order needs.")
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
        self._carriers: dict[str, _Carrier] = {}
        self._factory = ClientFactory(
            ClientConfig(streaming=False, httpx_client=http, supported_protocol_bindings=BINDINGS)
        )
        self._context = ClientCallContext(timeout=timeout_seconds, service_parameters=_EXTENSIONS)

    def connect(self, did: str, url: str) -> RemoteChannel:
        """Nothing is sent, or looked up, until the channel is used."""
        return MessageChannel(partial(self._carry, url), self._buyer, did)

    async def _carry(self, url: str, envelope: Envelope) -> Envelope:
        """Every message is safe to repeat, so a supplier that restarts loses nothing."""
        send = partial(self._try, url, envelope)
        return await retry(send, ("unreachable", "rate_limited"), self._pauses_seconds)

    async def _try(self, url: str, envelope: Envelope) -> Envelope:
        try:
            async with SUPPLIER_PEER.deadline(self._timeout_seconds):
                if url not in self._carriers:
                    self._carriers[url] = self._carrier(await self._discover(url))
                return await self._carriers[url](envelope)
        except PeerError:
            raise
        except Exception as error:
            # The SDK wraps what httpx raises, and lets many kinds through if a reply is not A2A.
            for cause in (error, error.__cause__):
                if isinstance(cause, httpx.RequestError):
                    raise SUPPLIER_PEER.explain(cause) from error
            raise PeerError("malformed", "The reply is not an A2A message.") from error

    def _carrier(self, interface: AgentInterface) -> _Carrier:
        """The SDK speaks every interface but the usual one."""
        kind = (interface.protocol_binding, interface.protocol_version, interface.tenant)
        if kind == ("JSONRPC", rpc.VERSION, ""):
            return partial(self._post, interface.url)
        client = self._factory.create(AgentCard(supported_interfaces=[interface]))
        return partial(self._send_by_sdk, client)

    async def _post(self, url: str, envelope: Envelope) -> Envelope:
        body = rpc.write_request(envelope)
        response = await self._http.post(url, content=body, headers=_HEADERS, timeout=None)
        return rpc.read_response(response.raise_for_status().content)

    async def _send_by_sdk(self, client: Client, envelope: Envelope) -> Envelope:
        request = SendMessageRequest(message=to_protobuf(pack(envelope, "ROLE_USER")))
        (reply,) = [one async for one in client.send_message(request, context=self._context)]
        return unpack(from_protobuf(reply.message))

    async def _discover(self, url: str) -> AgentInterface:
        """Read the agent's card, and take the first interface on it that we speak and may call."""
        self._policy.check(url)
        resolver = A2ACardResolver(self._http, url)
        card = await resolver.get_agent_card(http_kwargs={"timeout": self._timeout_seconds})
        if not negotiates(card):
            raise PeerError("not_a2cn", "The agent's card does not declare the A2CN extension.")
        return usable_interface(card, self._policy)
