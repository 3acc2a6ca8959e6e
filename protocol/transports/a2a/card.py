"""The agent card that tells others how to reach a supplier."""

from typing import Any

from a2a.types import AgentCapabilities, AgentCard, AgentExtension, AgentInterface, AgentSkill
from google.protobuf.json_format import MessageToDict

from protocol.a2cn import EXTENSION_URI, PROTOCOL_VERSION

# The SDK's REST routes end in a catch-all, so they get a prefix of their own.
REST_PATH = "/rest"


def agent_card(name: str, url: str, did: str = "") -> AgentCard:
    """`did` names the key that signs the supplier's offers."""
    base = url.rstrip("/")
    return AgentCard(
        name=name,
        description="A supplier's sales agent. Ask what it sells, and for a price.",
        version="1.0.0",
        supported_interfaces=[
            AgentInterface(url=base + path, protocol_binding=binding, protocol_version=version)
            for version in ("1.0", "0.3")
            for binding, path in (("JSONRPC", "/"), ("HTTP+JSON", REST_PATH))
        ],
        capabilities=AgentCapabilities(
            streaming=True,
            extensions=[
                AgentExtension(
                    uri=EXTENSION_URI,
                    description="Each message is one signed A2CN message, as a data part.",
                    params={"protocol_version": PROTOCOL_VERSION, "did": did},
                )
            ],
        ),
        default_input_modes=["application/json", "text/plain"],
        default_output_modes=["application/json", "text/plain"],
        skills=[
            AgentSkill(
                id="negotiate",
                name="Negotiate a purchase",
                description="Offer, counter, hold, accept or walk away.",
                tags=["negotiation", "procurement", "a2cn"],
                examples=["What do you sell?"],
            )
        ],
    )


def negotiates(card: AgentCard) -> bool:
    return any(extension.uri == EXTENSION_URI for extension in card.capabilities.extensions)


def card_json(name: str, url: str, did: str = "") -> dict[str, Any]:
    return MessageToDict(agent_card(name, url, did))
