import httpx
import msgspec
import pytest

from directory.client import DirectoryClient
from directory.content import cid
from directory.listing import Listing
from directory.proof import MICROSECONDS, issue
from directory.server import create_app
from directory.supplier_record import supplier_record
from protocol.signing import Identity

URL = "http://127.0.0.1"


class Clock:
    now = 1_800_000_000

    def __call__(self):
        return self.now


class Seller:
    """A supplier that writes its own requests, as a client in another language would."""

    def __init__(self, name, clock):
        self.name = name
        self.identity = Identity.derive(b"test", name)
        self.clock = clock

    def listing(self, item="Jeans", price=10400, currency="USD"):
        url = f"{URL}/agent"
        return Listing(self.name, self.identity.did, "0xpayee", url, item, currency, price)

    def record(self, *listings):
        card = {"name": self.name, "version": "2.0"}
        return supplier_record(listings or [self.listing()], card, "2026-01-01T00:00:00Z")

    def proof(self, action, record, lifetime=3600):
        self.clock.now += 1
        now_us = self.clock.now * MICROSECONDS
        proof = issue(f"directory.{action}", cid(record), self.identity, now_us, lifetime)
        return msgspec.to_builtins(proof)

    def entry(self, record=None, lifetime=3600):
        record = record or self.record()
        return {"record": record, "proof": self.proof("publish", record, lifetime)}


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def seller(clock):
    return lambda name: Seller(name, clock)


@pytest.fixture
def alder(seller):
    return seller("Alder Mills")


@pytest.fixture
def birch(seller):
    return seller("Birch & Co")


@pytest.fixture
def connect(clock):
    def start(path=None):
        transport = httpx.ASGITransport(create_app(path, clock=clock))
        return httpx.AsyncClient(transport=transport, base_url=URL)

    return start


@pytest.fixture
def http(connect):
    return connect()


@pytest.fixture
def client(http, clock):
    return DirectoryClient(URL, http, clock=clock)
