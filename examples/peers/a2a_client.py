"""Talk to any A2A agent in plain text, with nothing but the a2a-sdk.

    python examples/peers/a2a_client.py http://127.0.0.1:8701

Each line that you type is one message, and an empty line begins a new conversation. Name an
interface after the address, such as `JSONRPC/1.0` or `HTTP+JSON/0.3`, to use just that one. With
several, each conversation uses the next.
"""

import asyncio
import sys
from itertools import cycle
from uuid import uuid4

import httpx
from a2a.client import A2ACardResolver, ClientConfig, ClientFactory
from a2a.types import AgentCard, Message, Part, Role, SendMessageRequest


async def main(url: str, *wanted: str) -> None:
    async with httpx.AsyncClient(timeout=120) as http:
        card = await A2ACardResolver(http, url).get_agent_card()
        offered = {
            f"{n.protocol_binding}/{n.protocol_version}": n for n in card.supported_interfaces
        }
        cards = [
            AgentCard(capabilities=card.capabilities, supported_interfaces=[offered[name]])
            for name in wanted
        ]
        config = ClientConfig(
            httpx_client=http, supported_protocol_bindings=["JSONRPC", "HTTP+JSON"]
        )
        clients = cycle([ClientFactory(config).create(one) for one in cards or [card]])
        client, context_id = next(clients), ""
        while line := await asyncio.to_thread(sys.stdin.readline):
            if not line.strip():
                client, context_id = next(clients), ""
                continue
            message = Message(message_id=str(uuid4()), context_id=context_id, role=Role.ROLE_USER)
            message.parts.append(Part(text=line.strip()))
            async for reply in client.send_message(SendMessageRequest(message=message)):
                context_id = reply.message.context_id
                print(" ".join(part.text for part in reply.message.parts), flush=True)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
