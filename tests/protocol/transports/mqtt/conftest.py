import pytest

from tests.mosquitto import Mosquitto


@pytest.fixture
def installed(program):
    return program("mosquitto", "sudo apt install mosquitto")


@pytest.fixture
async def mosquitto(installed):
    running = Mosquitto()
    await running.start()
    yield running
    await running.stop()
