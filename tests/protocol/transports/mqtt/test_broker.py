import asyncio
import socket
import sys
from pathlib import Path
from subprocess import PIPE

import pytest
from msgspec.structs import replace

from protocol.errors import InputError
from protocol.transports.mqtt import broker as brokers
from protocol.transports.mqtt.broker import (
    Broker,
    BrokerError,
    parse_broker,
    private_broker,
    run_mosquitto,
)
from protocol.transports.mqtt.link import check_broker

pytestmark = pytest.mark.anyio


def listeners(port):
    """The addresses that listen on a port, in the kernel's hexadecimal."""
    tables = [path for path in map(Path, ("/proc/net/tcp", "/proc/net/tcp6")) if path.exists()]
    if not tables:
        pytest.skip("this system has no /proc/net")
    rows = [line.split() for table in tables for line in table.read_text().splitlines()[1:]]
    return [row[1][:-5] for row in rows if row[3] == "0A" and row[1].endswith(f":{port:04X}")]


@pytest.mark.parametrize(
    ("url", "broker"),
    [
        ("mqtt://hub.example", Broker("hub.example", 1883)),
        (" MQTT://Hub.Example:1900/ ", Broker("hub.example", 1900)),
        ("localhost:1900", Broker("localhost", 1900)),
        ("mqtts://ann:p%40ss@[::1]", Broker("::1", 8883, True, "ann", "p@ss")),
    ],
)
def test_a_broker_is_read_as_people_type_it(url, broker):
    assert parse_broker(url) == broker


@pytest.mark.parametrize(
    "rest", ["", "hub:port", "hub:0", "hub:70000", "hub/topic", "[::1", "a..b", "hub?x=1"]
)
@pytest.mark.parametrize("scheme", ["mqtt", "http"])
def test_a_bad_url_is_refused_without_quoting_its_password(scheme, rest):
    with pytest.raises(InputError, match="mqtt://HOST:PORT") as refusal:
        parse_broker(f"{scheme}://ann:hunter2@{rest}")
    assert "hunter2" not in str(refusal.value)


async def test_the_private_broker_listens_on_loopback_alone_and_stops_with_a_failed_run(installed):
    ports = []

    async def run():
        async with private_broker() as broker:
            ports.append(broker.port)
            await check_broker(broker)
            assert listeners(broker.port) == ["0100007F"]
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        await run()
    assert listeners(ports[0]) == []


@pytest.mark.parametrize("login", [{"password": "guess"}, {"username": None, "password": None}])
async def test_the_private_broker_lets_no_stranger_in(installed, login):
    async with private_broker() as broker:
        with pytest.raises(BrokerError, match="Not authorized") as refusal:
            await check_broker(replace(broker, **login))
    assert "guess" not in str(refusal.value)


async def test_a_killed_run_leaves_no_broker_or_file_behind(installed, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    script = """
import asyncio
from protocol.transports.mqtt.broker import private_broker
async def main():
    async with private_broker() as broker:
        print(broker.port, flush=True)
        await asyncio.Event().wait()
asyncio.run(main())
"""
    run = await asyncio.create_subprocess_exec(sys.executable, "-c", script, stdout=PIPE)
    try:
        port = int(await run.stdout.readline())
        assert listeners(port)
    finally:
        run.kill()
        await run.wait()
    async with asyncio.timeout(20):
        while listeners(port):  # noqa: ASYNC110  (another process gives no event to wait for)
            await asyncio.sleep(0.02)
    assert list(tmp_path.iterdir()) == []


async def test_a_port_that_something_else_took_is_never_mistaken_for_the_broker(installed):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        broker = Broker("127.0.0.1", taken.getsockname()[1], False, "a", "b")
        with pytest.raises(BrokerError, match="Address already in use"):
            async with run_mosquitto(broker):
                pass


def test_without_mosquitto_the_error_says_how_to_get_it(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(brokers, "_SYSTEM_FOLDERS", ())
    with pytest.raises(BrokerError, match=r"apt install mosquitto.*--broker"):
        brokers.find_mosquitto()
