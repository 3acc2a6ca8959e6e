import pytest

from tests.protocol.transports.rest.rig import Initiator
from tests.world import World


@pytest.fixture
def stranger():
    """An initiator that has not opened a session yet."""
    world = World(signed=True)
    return Initiator(world, world.add_supplier(80_00, stock=100))


@pytest.fixture
async def buyer(stranger):
    await stranger.open()
    return stranger
