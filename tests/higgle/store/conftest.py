import pytest

from higgle.store.store import Store
from tests.settlement.shop import Clock


@pytest.fixture
def store(tmp_path):
    """Where the `cli` fixture looks by default."""
    with Store(tmp_path / ".higgle", Clock()) as store:
        yield store
