import asyncio

import pytest

from higgle.world.simulation import Simulation
from negotiation.llm.backends import open_backend
from negotiation.llm.backends.quirks import learnt
from negotiation.llm.call import object_schema
from negotiation.llm.settings import read_settings
from scenarios.load import load_scenario
from tests.model_server import model_server


@pytest.fixture
def server(monkeypatch):
    learnt.cache_clear()
    with model_server(monkeypatch.setenv) as running:
        yield running


@pytest.fixture
def quick_retries(monkeypatch):
    """With no `Retry-After`, the SDK waits for over a second in all."""
    monkeypatch.setattr("anthropic._base_client.INITIAL_RETRY_DELAY", 0.001)


@pytest.fixture
def ask(server):
    """One call, straight to a back end."""

    def call(model="claude-haiku-5-5", timeout=30, **options):
        settings = read_settings({"model": model, "max_tokens": 300, **options})
        schema = object_schema(text={"type": "string", "maxLength": 9})
        request = settings.request(7, "Be brief.", "Say hello.", schema)
        return asyncio.run(open_backend(settings).complete(request, timeout))

    return call


@pytest.fixture
def buy():
    """A purchase in memory by a model, from one linear supplier unless `changes` say otherwise."""

    def purchase(changes=None, *, seed=0, model_client=None, **options):
        overrides = {
            "rounds": 3,
            "suppliers": [
                {"name": "Alder Mills", "list_price": 104, "cost": 76, "negotiator": "linear"}
            ],
            "buyer.negotiator": {"kind": "llm", "model": "stand-in", **options},
        }
        scenario = load_scenario("hostile", overrides | (changes or {}))
        return asyncio.run(Simulation(scenario, model_client=model_client).run(seed)).log

    return purchase
