"""A Stripe simulator on a thread of its own, for commands that find it by its URL."""

import asyncio
import json
import sqlite3
from concurrent.futures import Future
from contextlib import closing
from threading import Thread

from protocol.http.server import serve
from settlement.rails.stripe_sim.app import Simulator


class StripeServer:
    """It refuses to open intents once it has `room` of them. Each start is on a new port."""

    def __init__(self, path):
        self.path, self.room, self._thread = path, None, None
        self.start()

    def start(self):
        started = Future()
        self._thread = Thread(target=lambda: asyncio.run(self._serve(started)), daemon=True)
        self._thread.start()
        self.url, self._loop, self._stopping = started.result(30)

    def stop(self):
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._stopping.set)
            self._thread.join()

    async def _serve(self, started):
        async def app(scope, receive, send):
            is_opening = (scope["method"], scope["path"]) == ("POST", "/v1/payment_intents")
            if is_opening and self.room is not None and len(intents(self.path)) >= self.room:
                simulator.faults.add("create", "lost_request")
            await simulator.app(scope, receive, send)

        with Simulator(self.path, processing_seconds=0) as simulator:
            async with serve(app) as url:
                started.set_result((url, asyncio.get_running_loop(), stopping := asyncio.Event()))
                await stopping.wait()

    def forget_keys(self):
        """As Stripe may, a day later."""
        with closing(sqlite3.connect(self.path)) as connection, connection:
            connection.execute("DELETE FROM replies")

    def become_another(self):
        """As a simulator would that was started at this address with a new state."""
        with closing(sqlite3.connect(self.path)) as connection, connection:
            connection.execute("DELETE FROM intents")
            connection.execute("UPDATE own_account SET id = 'acct_another'")

    def paid_minor(self):
        return sum(deposits(self.path))


def intents(path):
    if not path.exists():
        return []
    with closing(sqlite3.connect(path)) as connection:
        return [json.loads(body) for (body,) in connection.execute("SELECT body FROM intents")]


def deposits(path):
    """The amount of each intent that took money, by the simulator's own account."""
    return [one["amount"] for one in intents(path) if one["status"] in ("processing", "succeeded")]
