import asyncio
import json
import socket
import sys
from subprocess import PIPE

import pytest

import higgle
from directory.client import DirectoryClient
from protocol.errors import PeerError
from protocol.signing import Identity
from protocol.terms import Enquiry, Line, Party
from protocol.transports.mqtt import broker as brokers
from protocol.transports.mqtt.client import open_connector

SHORT = ("--set", "rounds=4", "--json")
SUPPLIER = "{name: Mill, item: Twine, list_price: 10, cost: 6}"
BUYER = "{name: Shop, quantity: 5, reservation_price: 9, hard_cap: 9, approval_threshold: 99}"


def url_of(broker):
    return f"mqtt://{broker.username}:{broker.password}@127.0.0.1:{broker.port}"


@pytest.fixture
def _mosquitto(program):
    program("mosquitto", "sudo apt install mosquitto")


@pytest.mark.usefixtures("_mosquitto")
def test_one_seed_gives_the_same_moves_on_every_transport():
    local = higgle.run("demo", seed=7, transport="local")
    assert (local.outcome, len(local.transcript) > 40) == ("settled", True)
    assert higgle.run("demo", seed=8, transport="local").transcript != local.transcript
    for transport in ("a2a", "mqtt", "a2cn"):
        wire = higgle.run("demo", seed=7, transport=transport)
        assert (wire.transport, wire.outcome, wire.records_match) == (transport, "settled", True)
        assert (wire.transcript, wire.negotiations) == (local.transcript, local.negotiations)


@pytest.mark.usefixtures("_mosquitto")
@pytest.mark.parametrize("transport", ["mqtt", "a2cn"])
def test_a_deal_that_waited_for_a_person_is_finished_over_its_transport(cli, transport):
    low = ("--set", "buyer.approval_threshold=100")
    waiting = json.loads(cli("run", "--transport", transport, *low, *SHORT).stdout)
    assert waiting["outcome"] == "awaiting_approval"
    assert cli("approvals", "approve", waiting["approval_id"]).exit_code == 0
    assert [one["status"] for one in json.loads(cli("payments", "--json").stdout)] == ["paid"]


@pytest.mark.anyio
@pytest.mark.usefixtures("_mosquitto")
async def test_a_named_broker_needs_no_mosquitto_here(cli, monkeypatch):
    async with brokers.private_broker() as broker:
        monkeypatch.setattr(brokers.shutil, "which", lambda *_, **__: None)
        url = url_of(broker)
        run = await asyncio.to_thread(cli, "run", "--transport", "mqtt", "--broker", url, *SHORT)
    assert json.loads(run.stdout)["outcome"] == "settled"


@pytest.mark.anyio
@pytest.mark.usefixtures("_mosquitto")
async def test_a_supplier_in_its_own_process_answers_on_both_bindings(cli, tmp_path):
    (tmp_path / "mill.yaml").write_text(SUPPLIER)
    buyer = Identity.generate()
    async with brokers.private_broker() as broker:
        serve = ("serve", "supplier", "mill.yaml", "--port=0", "--json", "--broker", url_of(broker))
        mill = await asyncio.create_subprocess_exec(
            sys.executable, "-m", "higgle", *serve, stdout=PIPE
        )
        try:
            service = json.loads(await mill.stdout.readline())
            async with open_connector(broker, "higgle", "suppliers", buyer) as connector:
                enquiry = Enquiry("e1", Party("Shop", buyer.did), (Line("Twine", 5),), "USD", 4)
                opening = await connector.connect(service["did"]).open(enquiry)
            urls = json.dumps({"urls": [service["url"]]})
            scenario = f"name: twine\nitem: Twine\nbuyer: {BUYER}\nsuppliers: {urls}"
            (tmp_path / "shop.yaml").write_text(scenario)
            run = await asyncio.to_thread(cli, "run", "shop.yaml", "--transport", "a2cn", *SHORT)
        finally:
            mill.terminate()
            await mill.wait()
    result = json.loads(run.stdout)
    assert opening.list_terms.total_minor == 50_00
    assert (result["outcome"], result["records_match"], mill.returncode) == ("settled", True, 0)


def many_mills(tmp_path, **buyer):
    """Only the two dearest have the stock."""
    mills = [
        {"name": f"Mill {n}", "list_price": 10 + n / 10, "cost": 6, "stock": 5 if n > 3 else 1}
        for n in range(6)
    ]
    limits = {"quantity": 5, "reservation_price": 9, "hard_cap": 9, "approval_threshold": 1}
    scenario = {"item": "Twine", "rounds": 2, "buyer": limits | buyer, "suppliers": mills}
    (tmp_path / "mills.yaml").write_text(json.dumps(scenario))
    return "mills.yaml"


def test_a_supplier_behind_many_that_declined_is_hosted_again_on_resuming(cli, tmp_path):
    waiting = json.loads(cli("run", many_mills(tmp_path, shortlist=1), "--json").stdout)
    assert cli("approvals", "approve", waiting["approval_id"]).exit_code == 0
    assert [one["status"] for one in json.loads(cli("payments", "--json").stdout)] == ["paid"]


def test_failing_to_host_a_supplier_is_not_taken_for_the_markets_answer(cli, tmp_path, monkeypatch):
    publish, published = DirectoryClient.publish, []

    async def fails_once(self, record, identity):
        published.append(record)
        if len(published) == 2:
            raise PeerError("timeout", "The directory did not answer in time.")
        return await publish(self, record, identity)

    monkeypatch.setattr(DirectoryClient, "publish", fails_once)
    run = cli("run", many_mills(tmp_path, shortlist=1), "--transport", "a2a")
    assert run.exit_code == 1
    assert "Could not host 'Mill 1'" in run.stderr
    assert "Mill 4" in cli("resume").stdout


def test_a_broker_that_is_down_is_named_before_anything_is_stored(cli, tmp_path, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        monkeypatch.setenv("HIGGLE_BROKER", f"mqtt://ann:hunter2@{address}")
        run = cli("run", "--transport", "mqtt")
    assert (run.exit_code, list(tmp_path.iterdir())) == (1, [])
    assert f"mqtt://{address}" in run.stderr
    assert "hunter2" not in run.output


def test_a_broker_without_mqtt_is_bad_input(cli):
    run = cli("run", "--broker", "mqtt://127.0.0.1")
    assert run.exit_code == 2
    assert "--transport mqtt" in run.stderr
