"""The agents among a scenario's URLs that speak only words, and their interpreters."""

import os
from typing import TYPE_CHECKING

from a2a.types import AgentCard

from buyer_agent.plain.interpreter import Interpreter
from directory.listing import Listing
from negotiation.text.voices import Persona
from protocol.rulebook import SUPPLIER
from protocol.text import clean
from protocol.transports.a2a.plain_client import PlainAgent
from protocol.urls import HostPolicy
from scenarios.schema import PeerSpec, Remote

if TYPE_CHECKING:
    from higgle.world.world import World

_MAX_NAME_CHARACTERS = 80


def secret_of(peer: PeerSpec) -> str:
    return os.environ.get(peer.token_env or "", "").strip()


def plain_listing(peer: PeerSpec, card: AgentCard, did: str, item: str, currency: str) -> Listing:
    """Its payee is the buyer's own word, and never the agent's."""
    name = peer.name or clean(card.name, _MAX_NAME_CHARACTERS) or peer.url
    return Listing(name, did, peer.payee or "", peer.url, item, currency, 0, is_plain=True)


class Interpreters:
    """One for each URL, under a key that the world derives from that URL."""

    def __init__(self, world: "World", remote: Remote, policy: HostPolicy) -> None:
        self._world = world
        self._remote = remote
        self._policy = policy

    def did_of(self, url: str) -> str:
        return self._world.notary(SUPPLIER, _label(url)).did

    def of(self, listing: Listing) -> Interpreter | None:
        """None for a supplier that speaks for itself."""
        for peer in self._remote.peers:
            if peer.url == listing.url and listing.did == self.did_of(peer.url):
                timeout = self._remote.timeout_seconds
                agent = PlainAgent(peer.url, secret_of(peer), self._policy, timeout)
                runtime = self._world.runtime(SUPPLIER, _label(peer.url), Persona())
                return Interpreter(agent, listing, runtime)
        return None


def _label(url: str) -> str:
    """In hex, since a key does not depend on letter case and a URL does."""
    return f"interpreter for {url.encode().hex()}"
