"""The agent card that tells others how to reach a supplier."""

from typing import Any

from a2a.types import AgentCapabilities, AgentCard, AgentExtension, AgentInterface, AgentSkill
from google.protobuf.json_format import MessageToDict

from protocol.a2cn import EXTENSION_URI


def agent_card(name: str, url: str) -> AgentCard:
    return AgentCard(
        name=name,
        description="A supplier's agent that negotiates signed offers.",
        version="1.0.0",
        supported_interfaces=[
            AgentInterface(url=url, protocol_binding="JSONRPC", protocol_version="1.0")
        ],
        capabilities=AgentCapabilities(
            streaming=False,
            extensions=[AgentExtension(uri=EXTENSION_URI, description="A2CN acts as data parts")],
        ),
        default_input_modes=["application/json", "text/plain"],
        default_output_modes=["application/json", "text/plain"],
        skills=[
            AgentSkill(
                id="negotiate",
                name="Negotiate a purchase",
                description="Offer, counter, hold, accept or walk away.",
                tags=["negotiation", "procurement", "a2cn"],
            )
        ],
    )


def card_json(name: str, url: str) -> dict[str, Any]:
    return MessageToDict(agent_card(name, url))
