import ssl
import time
from contextlib import ExitStack, asynccontextmanager, contextmanager

import httpx
import pytest
from anyio.from_thread import start_blocking_portal
from argon2 import PasswordHasher
from bs4 import BeautifulSoup

from higgle import load_scenario
from higgle.operations import purchases, rulings
from higgle.store.store import Store
from higgle.web.console import operators
from higgle.web.console.app import console_service
from higgle.web.console.roles import Role
from higgle.world.drivers import block_on
from protocol.http.server import serve
from settlement.rails.memory import MemoryRail
from settlement.rails.rail import RailError
from settlement.rails.stripe import StripeRail
from settlement.rulings import Ruling
from tests.browser import browser, open_page  # noqa: F401

# Loading the usual certificates takes longer than most of these tests.
_NO_TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)

SCENARIO = """
name: restock
item: Denim jeans
rounds: 3
buyer:
  name: Northgate
  quantity: 200
  target_price: 70
  reservation_price: 88
  hard_cap: 90
  approval_threshold: 10000
  negotiator: linear
suppliers:
  - {name: Alder, list_price: 80, cost: 80, stock: 200, negotiator: linear}
  - {name: Birch, list_price: 85, cost: 85, negotiator: linear}
"""


@pytest.fixture(autouse=True)
def _cheap_hashes(monkeypatch):
    monkeypatch.setattr(operators, "_HASHER", PasswordHasher(1, 8, 1))


class Site:
    """A state folder with two approvers and a viewer, and a clock that a test can move on."""

    password = "four plain words here"

    def __init__(self, tmp_path):
        self.folder, self.file = tmp_path / "state", tmp_path / "scenario.yaml"
        self.file.write_text(SCENARIO)
        self.skipped_seconds = 0
        self.open_store = self.store()
        self.operators = operators.Operators(self.open_store)
        for name, role in (("one", Role.APPROVER), ("two", Role.APPROVER), ("guest", Role.VIEWER)):
            self.operators.add(name, role, self.password)

    def clock(self):
        return int(time.time()) + self.skipped_seconds

    def store(self):
        return Store(self.folder, self.clock)

    def buy(self, rail=MemoryRail, **settings):
        """By default Alder wins at $16,000.00, which waits for a person."""
        settings = {key.replace("__", "."): str(value) for key, value in settings.items()}

        async def purchase():
            scenario = await purchases.prepare(load_scenario(self.file, settings), "local")
            with self.store() as store:
                order = store.add_purchase(scenario, 0, "local")
                return await purchases.run_purchase(store, order, rail and rail())

        return block_on(purchase())

    def order(self, terms="net_30", **settings):
        """The id of an order of 200 from Alder for $16,000.00, which needed no approval."""
        usual = {f"{who}.terms.payment_terms": terms for who in ("buyer", "suppliers.*")}
        usual |= {"buyer__approval_threshold": 10**6, "suppliers__0__stock": 10**6}
        return self.buy(rail=None, **usual | settings).deal_id

    def stored(self, id):
        return self.open_store.orders.get(id)

    def approval(self, result):
        with self.store() as store:
            return store.ledger.last_approval(result.deal_id)

    def paid_minor(self, result):
        with self.store() as store:
            attempts = store.ledger.attempts(result.deal_id)
        return sum(one.transfer.amount_minor for one in attempts if one.status == "paid")

    def rule(self, result, choice="approve", reason=""):
        """Record a ruling, and do not act on it."""
        rulings.rule(self.open_store, result.approval_id, Ruling(choice, "two", reason=reason))

    def carry_on(self, result, cancel=None):
        async def run():
            with self.store() as store:
                purchase = store.purchase(result.purchase_id)
                return await purchases.run_purchase(store, purchase, MemoryRail(), cancel=cancel)

        return block_on(run())

    def lose_the_winner(self, result):
        """Once Alder's offer has lapsed, sell its stock, so that approval brings Birch's terms."""
        assert self.buy(buyer__name="Eastgate", buyer__approval_threshold=20000).supplier == "Alder"
        self.rule(result)
        changed = self.carry_on(result)
        assert (changed.outcome, changed.supplier) == ("awaiting_approval", "Birch")


class Client(httpx.Client):
    """Reads pages and sends their forms, as a browser without scripts does."""

    def read(self, path):
        return BeautifulSoup(self.get(path).raise_for_status().text, "html.parser")

    def words(self, path, selector="main"):
        return " ".join(self.read(path).select_one(selector).get_text().split())

    def hidden(self, path):
        return {one["name"]: one["value"] for one in self.read(path).select("[type=hidden]")}

    def submit(self, path, **fields):
        return self.post(path, data=self.hidden(path) | fields)

    def confirm(self, path, **fields):
        """Send an action's form, and again once it has been read back. Gives what that said."""
        page = BeautifulSoup(self.submit(path, **fields).raise_for_status().text, "html.parser")
        hidden = {one["name"]: one["value"] for one in page.select("[type=hidden]")}
        assert self.post(path, data=fields | hidden).is_redirect
        return " ".join(page.select_one("#consequences").get_text().split())


@pytest.fixture
def rail_down(monkeypatch):
    """Inside it, Stripe opens a transfer and then does not answer."""

    async def refuse(*arguments):
        raise RailError("Stripe did not answer.")

    @contextmanager
    def down():
        with monkeypatch.context() as patch:
            patch.setattr(StripeRail, "fund", refuse)
            patch.setattr(StripeRail, "void", refuse)
            yield

    return down


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path)
    with site.open_store:
        yield site


@pytest.fixture
def start_console(site):
    """Serve the site on loopback, from another thread, and return its address."""

    @asynccontextmanager
    async def served(public_url, receiver):
        async def forward(scope, receive, send):
            await app(scope, receive, send)

        async with (
            serve(forward) as url,
            console_service(site.folder, public_url or url, receiver, site.clock) as app,
        ):
            yield url

    with start_blocking_portal() as portal, ExitStack() as stack:
        yield lambda public_url=None, receiver=None: stack.enter_context(
            portal.wrap_async_context_manager(served(public_url, receiver))
        )


@pytest.fixture
def url(start_console):
    return start_console()


@pytest.fixture
def visitor(site, url):
    """Make a client, signed in if it is given a name."""
    with ExitStack() as stack:

        def visit(name=None, url=url):
            client = stack.enter_context(
                Client(base_url=url, trust_env=False, verify=_NO_TLS, timeout=60)
            )
            if name is not None:
                assert client.submit("/sign-in", name=name, password=site.password).is_redirect
            return client

        yield visit
