"""A chat of 1,000 messages against one of 100: `python benchmarks/chat_length.py`.

A vendor writes half of them, and the agent answers each. They go through the chat service and a
store on disk, as from the page. One long chat and ten short ones take turns, message by message,
so that both meet the same machine. The time is the process's CPU time.
"""

import asyncio
import itertools
import json
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
from starlette.types import ASGIApp

from higgle import load_scenario
from higgle.operations import purchases
from higgle.operations.conversations import chat_links, room
from higgle.store.store import Store
from higgle.web.chat.app import REQUESTS_PER_SECOND, chat_service

URL = "http://127.0.0.1"
SHORT, TIMES = 50, 10
# An offer is changed, questioned, remarked on and taken back, at another price each time.
TALK = (
    "We can do {price}",
    "Markdown at 3%",
    "Why is the markdown so high?",
    "Our clay costs have gone up, so make it {price}",
    "The glaze of batch {price} is blue",
    "no",
    "We need to close this by Friday. {price} each",
    "Hello",
    "sounds good",
    "cancel",
)


class VendorsPage:
    """A vendor's page at an address of its own. It asks only for the messages that it lacks."""

    def __init__(self, app: ASGIApp, token: str, number: int) -> None:
        transport = httpx.ASGITransport(app, client=(f"127.0.0.{number}", 1))
        headers = {"Authorization": f"Bearer {token}"}
        self._client = httpx.AsyncClient(transport=transport, base_url=URL, headers=headers)
        self._start = self._sent = 0

    async def send(self) -> float:
        """The CPU seconds that the next message takes."""
        lap, place = divmod(self._sent, len(TALK))
        message = {"action": "say", "text": TALK[place].format(price=f"{99 - lap / 20:.2f}")}
        path, began = f"/conversation?start={self._start}", time.process_time()
        reply = await self._client.post(path, json=message)
        transcript = json.loads(reply.raise_for_status().text.splitlines()[-1])
        took = time.process_time() - began
        if transcript["human"]:
            raise SystemExit(f"The agent handed off at {message['text']!r}, and answers no more.")
        self._start, self._sent = transcript["next"], self._sent + 1
        return took


async def open_chats(folder: Path, count: int) -> list[str]:
    scenario = await purchases.prepare(load_scenario("vendor-rates"), "local")
    with Store(folder) as store:
        for _ in range(count):
            await purchases.start(store, scenario, 0, "local", again=True)
        return [chat_links.issue(store, one.place, 10**9)[0] for one in room.current(store)]


async def compare(folder: Path) -> float:
    tokens = await open_chats(folder, 2 + TIMES)
    # A clock that runs ahead keeps a vendor within the limit on messages a minute.
    clock = itertools.count(int(time.time())).__next__
    async with chat_service(folder, URL, clock) as app:
        warming, long, *short = (VendorsPage(app, token, n) for n, token in enumerate(tokens, 1))
        for _ in TALK:
            await warming.send()
        long_seconds = short_seconds = 0.0
        for number in range(SHORT * TIMES):
            pause = asyncio.create_task(asyncio.sleep(1.1 / REQUESTS_PER_SECOND))
            long_seconds += await long.send()
            short_seconds += await short[number // SHORT].send()
            await pause
    return long_seconds / (short_seconds / TIMES)


def measure() -> float:
    with TemporaryDirectory() as folder:
        return asyncio.run(compare(Path(folder)))


if __name__ == "__main__":
    print(f"A chat {TIMES} times as long takes {measure():.1f} times as long.")
