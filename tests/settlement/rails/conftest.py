import time

import pytest

from protocol.http.client import http_client
from protocol.http.server import serve
from settlement.rails.rail import Transfer
from settlement.rails.stripe import StripeRail
from settlement.rails.stripe_kinds import SIMULATOR_KEY
from settlement.rails.stripe_sim.app import Simulator


class Clock:
    """Stands still until a test moves it."""

    def __init__(self):
        self.now = time.time()

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def transfer():
    return Transfer("k7f3", "deal-1", 1, 2, 885_000, "did:key:zAlder", "ab" * 32)


@pytest.fixture
async def simulator(tmp_path, clock):
    with Simulator(tmp_path / "stripe.sqlite", processing_seconds=0, clock=clock) as simulator:
        yield simulator


@pytest.fixture
async def url(simulator):
    async with serve(simulator.app) as url:
        yield url


@pytest.fixture
async def http():
    async with http_client() as http:
        yield http


@pytest.fixture
def rail(http, url):
    return StripeRail(http, SIMULATOR_KEY, url)


@pytest.fixture
def make_wallet_rail(chain, wallet, simulator, http, url):
    """Each is as a new process would have it. They share a wallet, and a simulator with a chain."""
    from settlement.rails.stripe_sim.chain_watcher import ChainWatcher
    from settlement.rails.wallet.node import Node
    from settlement.rails.wallet.rail import WalletRail

    simulator.watcher = ChainWatcher(simulator.state, Node(http, chain.url))

    def make(chain_url=chain.url, key=bytes.fromhex(wallet.key[2:]), **options):  # noqa: B008
        stripe, node = StripeRail(http, SIMULATOR_KEY, url), Node(http, chain_url)
        return WalletRail("wallet-simulator", stripe, node, wallet.address, key, **options)

    return make


@pytest.fixture
def wallet_rail(make_wallet_rail):
    return make_wallet_rail()


@pytest.fixture
def deposits(simulator):
    """How many deposits the simulator has taken, by its own events."""

    def count():
        events = simulator.state.unsent_events()
        return sum('"payment_intent.processing"' in body for _, body in events)

    return count
