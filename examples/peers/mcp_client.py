"""An MCP client that haggles through `higgle serve mcp`. It needs only the `mcp` SDK.

python mcp_client.py higgle serve mcp demo
"""

import asyncio
import json
import os
import sys
from decimal import Decimal

from mcp import Client, StdioServerParameters


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    if result.is_error:
        raise RuntimeError(result.content[0].text)
    return result.structured_content


def choose(seat):
    """Open at the target, and then go a third of the way to the limit each round."""
    if seat.get("their_offer_is_within_your_limit"):
        return {"move": "accept"}
    if "counter" not in seat["moves"]:
        return {"move": "walk_away"}
    limit = Decimal(seat["your_limit"])
    price = min(Decimal(seat["your_target"]), limit)
    if "your_offer" in seat:
        last = Decimal(seat["your_offer"]["unit_price"])
        price = last + ((limit - last) / 3).quantize(limit)
    return {"move": "counter", "unit_price": str(price), "text": "We can order today."}


async def buy(client):
    view = await call(client, "start_purchase")
    while view["status"] == "your_move":
        seat = next(one for one in view["suppliers"] if one["status"] == "your_move")
        view = await call(client, "move", supplier=seat["supplier"], **choose(seat))
    print(json.dumps(await call(client, "receipt"), indent=2))


async def main(command, *arguments):
    server = StdioServerParameters(command=command, args=list(arguments), env=dict(os.environ))
    async with Client(server) as client:
        try:
            await buy(client)
        except RuntimeError as refusal:
            return str(refusal)


if __name__ == "__main__":
    sys.exit(asyncio.run(main(*sys.argv[1:])))
