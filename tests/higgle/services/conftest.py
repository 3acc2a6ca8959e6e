from functools import partial

import pytest

from protocol.transports.a2a.client import A2AConnector
from tests.serving import Hosts, Processes


@pytest.fixture
async def hosts(tmp_path):
    async with Hosts(tmp_path) as hosts:
        yield hosts


@pytest.fixture
def processes(tmp_path):
    with Processes(tmp_path) as processes:
        yield processes


@pytest.fixture(autouse=True)
def _no_pauses(monkeypatch):
    monkeypatch.setattr(
        "higgle.world.remote.A2AConnector", partial(A2AConnector, pauses_seconds=())
    )
