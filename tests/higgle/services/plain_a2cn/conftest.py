import pytest

from higgle.services.bindings import a2cn
from tests.higgle.services.plain_a2cn.rig import Mill


@pytest.fixture
async def unstarted(tmp_path, monkeypatch):
    monkeypatch.setattr(a2cn, "_UPKEEP_SECONDS", 0.01)
    async with Mill(tmp_path) as mill:
        yield mill


@pytest.fixture
async def mill(unstarted):
    await unstarted.start(stock=150)
    return unstarted
