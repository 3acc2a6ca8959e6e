import socket
from contextlib import AsyncExitStack

from protocol.transports.mqtt.broker import Broker, run_mosquitto


class Mosquitto:
    """A real broker, which a test can stop and start again on the same port."""

    def __init__(self, password="p@ss word"):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.broker = Broker("127.0.0.1", probe.getsockname()[1], False, "tester", password)
        self._running = AsyncExitStack()

    async def start(self):
        await self._running.enter_async_context(run_mosquitto(self.broker))

    async def stop(self):
        await self._running.aclose()
