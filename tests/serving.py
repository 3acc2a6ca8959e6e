"""Services for tests: in this event loop, or as processes of their own."""

import json
import subprocess
import sys
from contextlib import AsyncExitStack, ExitStack
from pathlib import Path

from starlette.routing import Router

from higgle.operations import purchases
from higgle.services.supplier import SupplierService, own_store
from higgle.store.store import Store
from protocol.http.server import serve
from scenarios.load import load_scenario
from scenarios.supplier_file import load_supplier
from tests import forked

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
BUYER_FILE = EXAMPLES / "network" / "buyer.yaml"
ITEM = "Selvedge denim jeans"


def supplier_file(folder, name, **keys):
    path = folder / f"{name}.yaml"
    path.write_text(json.dumps({"name": name, "item": ITEM, "list_price": 100, "cost": 80} | keys))
    return path


def started(*arguments):
    """Yields the first line that this Python program prints, such as its address, while it runs."""
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE, text=True) as one:
        try:
            yield one.stdout.readline().strip()
        finally:
            one.kill()


class Hosts(AsyncExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder

    async def app(self, app):
        return await self.enter_async_context(serve(app))

    async def supplier(self, name, wrap=lambda app, identity: app, **keys):
        """Its URL and its identity. `wrap` may put something in front of it."""
        store = self.enter_context(own_store(self.folder, name))
        # The default would not come down far enough in the three rounds of `buy`.
        keys.setdefault("negotiator", "linear")
        file = load_supplier(supplier_file(self.folder, name, **keys))
        return await self.service(SupplierService(file, store, 0), wrap)

    async def service(self, service, wrap=lambda app, identity: app):
        front = Router()
        url = await self.app(front)
        front.default = wrap(await self.enter_async_context(service.serve(url)), service.identity)
        return url, service.identity

    async def buy(self, suppliers, transport="a2a", **overrides):
        scenario = load_scenario(BUYER_FILE, {"suppliers": suppliers, "rounds": 3} | overrides)
        with Store(self.folder / "buyer") as store:
            return await purchases.start(
                store, await purchases.prepare(scenario, transport), 0, transport
            )


def fresh(arguments, **streams):
    """As `forked.Higgle`, in an interpreter that has imported nothing."""
    return subprocess.Popen([sys.executable, "-m", "higgle", *arguments], text=True, **streams)


class Service:
    """`higgle serve ...` on a free port, unless the arguments name one."""

    def __init__(self, log, arguments, launch):
        line = ["serve", *map(str, arguments), "--json"]
        line += [] if "--port" in arguments else ["--port", "0"]
        self._log, self._address = log, None
        with log.open("w") as errors:
            self.process = launch(line, stdout=subprocess.PIPE, stderr=errors)

    @property
    def url(self):
        """Waits until it listens."""
        if self._address is None:
            line = self.process.stdout.readline()
            assert "url" in line, self._log.read_text()
            self._address = json.loads(line)
        return self._address["url"]

    def events(self):
        return [json.loads(line)["event"] for line in self._log.read_text().splitlines()]

    def stop(self):
        self.process.terminate()
        self.process.stdout.close()
        return self.process.wait(30)


class Processes(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self._started = 0

    def start(self, *arguments, launch=forked.Higgle):
        self._started += 1
        log = self.folder / f"service-{self._started}.log"
        service = Service(log, [*arguments, "--state", self.folder / "services"], launch)
        self.callback(service.stop)
        return service


def causes(result):
    return {ending.supplier: ending.cause for ending in result.negotiations}
