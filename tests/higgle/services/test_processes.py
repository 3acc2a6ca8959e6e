"""Each party as a real process."""

import datetime
import ipaddress
import json
import os
import signal
import socket
import sqlite3
import ssl
from contextlib import closing

import httpx
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from higgle.services.supplier import own_store
from tests import forked
from tests.serving import BUYER_FILE, EXAMPLES, fresh, supplier_file

# A supplier's plugin runs in its process, so it can kill it at an exact point.
DIES_AT_THE_SALE = """
import os, signal
from higgle.store.inventory import StoredInventory
from negotiation.strategies.time_based import TimeBased as Doomed

sell = StoredInventory.sell

def die(*arguments):
    if {sells}:
        sell(*arguments)
    os.kill(os.getpid(), signal.SIGKILL)

StoredInventory.sell = die
"""


def units_taken(folder, name):
    (path,) = folder.glob(f"services/suppliers/{name.lower()}-*/higgle.sqlite")
    with closing(sqlite3.connect(path)) as database:
        return database.execute("SELECT quantity, held_until FROM stock").fetchall()


def demo_suppliers(folder):
    for name, list_price, costs, tactic, voice in (
        ("Alder Mills", 104, [80, 92], "boulware", "formal"),
        ("Brightwater Denim", 101, [76, 84], "linear", "warm"),
        ("Cinder Loom Works", 106, [76, 82], "holder", "blunt"),
    ):
        own = {"cost": {"uniform": costs}, "negotiator": tactic, "voice": voice}
        yield supplier_file(folder, name, list_price=list_price, **own)


def test_the_example_network_makes_a_deal(processes, cli):
    served = [
        processes.start("supplier", EXAMPLES / f"network/{name}.yaml")
        for name in ("alder", "brightwater", "cinder")
    ]
    urls = json.dumps({"urls": [one.url for one in served]})
    assert "Settled." in cli("run", BUYER_FILE, "--set", f"suppliers={urls}").stdout


def test_six_processes_complete_the_purchase_that_one_process_would(
    processes, command, cli, tmp_path
):
    directory, stripe = (processes.start(one, launch=fresh) for one in ("directory", "stripe-sim"))
    suppliers = [
        processes.start("supplier", file, "--directory", directory.url, "--seed", 0)
        for file in demo_suppliers(tmp_path)
    ]
    services = [*suppliers, directory, stripe]
    for service in services:
        assert httpx.get(f"{service.url}/health", trust_env=False).json()["status"] == "ok"

    where = f"suppliers.directory={directory.url}"
    environment = os.environ | {"HIGGLE_STRIPE_URL": stripe.url}
    result = json.loads(
        command("run", BUYER_FILE, "--set", where, "--json", env=environment).stdout
    )

    assert (result["outcome"], result["records_match"]) == ("settled", True)
    no_points = [f"--set={party}.talking_points=[]" for party in ("buyer", "suppliers.*")]
    alone = json.loads(
        cli("run", "demo", *no_points, "--transport", "local", "--json", "--state", "s").stdout
    )
    assert result["transcript"] == alone["transcript"]
    key = {"authorization": "Bearer sk_test_any"}
    intents = httpx.get(f"{stripe.url}/v1/payment_intents", headers=key, trust_env=False).json()
    assert [(one["id"], one["status"]) for one in intents["data"]] == [
        (result["payment"]["references"][0], "succeeded")
    ]
    assert [supplier.stop() for supplier in suppliers] == [0, 0, 0]
    assert httpx.get(f"{directory.url}/health", trust_env=False).json()["records"] == 0
    assert [directory.stop(), stripe.stop()] == [0, 0]
    assert {service.events()[-1] for service in services} == {"stopped"}


@pytest.mark.parametrize("sells", [False, True], ids=["before the sale", "after the sale"])
def test_a_winner_killed_before_its_acknowledgement_restarts_to_one_deal(
    processes, cli, tmp_path, sells
):
    (tmp_path / "doomed.py").write_text(DIES_AT_THE_SALE.format(sells=sells))
    winner = processes.start(
        "supplier", supplier_file(tmp_path, "Winner", cost=72, negotiator="doomed.py:Doomed")
    )
    runner_up = supplier_file(tmp_path, "Second", cost=86, negotiator="linear")
    second = processes.start("supplier", runner_up)
    urls = f"suppliers={{urls: [{winner.url!r}, {second.url!r}]}}"

    first = json.loads(cli("run", BUYER_FILE, "--set", urls, "--set", "rounds=3", "--json").stdout)

    assert winner.process.wait(30) == -signal.SIGKILL
    assert (first["outcome"], first["cause"]) == ("failed", "in_doubt")
    assert {one["supplier"]: one["cause"] for one in first["negotiations"]}["Second"] == "agreed"
    assert json.loads(cli("payments", "--json").stdout) == []

    file, port = supplier_file(tmp_path, "Winner", cost=72), winner.url.rpartition(":")[2]
    assert processes.start("supplier", file, "--port", port).url == winner.url
    for _ in range(2):
        assert cli("resume").exit_code == 0
    (payment,) = json.loads(cli("payments", "--json").stdout)
    assert (payment["supplier"], payment["status"]) == ("Winner", "paid")
    assert payment["total"] == first["total"]
    assert units_taken(tmp_path, "Winner") == [(100, None)]
    assert units_taken(tmp_path, "Second") == []


def self_signed(folder):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=test")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(1)
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = builder.add_extension(address, False).sign(key, hashes.SHA256())
    pem, form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    (folder / "cert.pem").write_bytes(certificate.public_bytes(pem))
    (folder / "key.pem").write_bytes(key.private_bytes(pem, form, serialization.NoEncryption()))
    return folder / "cert.pem", folder / "key.pem"


def test_a_buyer_reaches_a_tls_supplier_only_if_it_trusts_the_certificate(processes, cli, tmp_path):
    cert, key = self_signed(tmp_path)
    file = supplier_file(tmp_path, "Mill", negotiator="linear")
    supplier = processes.start("supplier", file, "--tls-cert", cert, "--tls-key", key)
    url = supplier.url
    arguments = ("run", BUYER_FILE, "--set", f"suppliers={{urls: {url!r}}}", "--set", "rounds=2")

    assert url.startswith("https://")
    assert "CERTIFICATE_VERIFY_FAILED" in cli(*arguments).stderr
    trusting = os.environ | {"SSL_CERT_FILE": str(cert)}
    assert "Settled." in forked.run(*arguments, env=trusting).stdout
    with httpx.Client(verify=ssl.create_default_context(cafile=cert), trust_env=False) as idle:
        idle.get(f"{url}/health")
        assert supplier.stop() == 0
    assert supplier.events()[-2:] == ["request", "stopped"], "an idle client must not hold it up"


@pytest.mark.parametrize(
    ("arguments", "fix"),
    [
        (["--tls-cert", "cert.pem"], "--tls-cert and --tls-key together"),
        (["--tls-cert", "Mill.yaml", "--tls-key", "Mill.yaml"], "Give a PEM certificate"),
        (["--host", "0.0.0.0"], "--public-url"),
        (["--public-url", "mill.example"], "--public-url: 'mill.example' is not a service's URL"),
        (["--directory", "8700"], "--directory: '8700' is not a service's URL"),
    ],
)
def test_bad_options_are_refused_before_anything_listens(cli, tmp_path, arguments, fix):
    done = cli("serve", "supplier", supplier_file(tmp_path, "Mill"), *arguments)
    assert done.exit_code == 2
    assert fix in done.stderr


def test_a_port_in_use_is_explained(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = cli("serve", "directory", "--port", taken.getsockname()[1])
    assert done.exit_code == 1
    assert "choose another --port" in done.stderr


def test_one_supplier_is_served_by_one_process(cli, tmp_path):
    with own_store(tmp_path, "MILL"):
        done = cli("serve", "supplier", supplier_file(tmp_path, "Mill"), "--state", tmp_path)
    assert done.exit_code == 1
    assert "Another process is serving Mill" in done.stderr
