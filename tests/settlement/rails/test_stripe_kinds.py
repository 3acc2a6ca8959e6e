import asyncio
import json
import subprocess
import sys
from pathlib import Path

import pytest

from protocol.errors import InputError
from protocol.http.server import serve
from settlement.rails.rail import RailError
from settlement.rails.route import Route, Routes
from settlement.rails.stripe_kinds import SIMULATOR_FILE, SIMULATOR_KEY
from settlement.rails.stripe_sim.app import Simulator

ROOT = Path(__file__).resolve().parents[3]

PAY = """
import asyncio, pathlib, sys
from settlement.rails.rail import Transfer
from settlement.rails.route import DEFAULT_ROUTE, Routes

async def pay():
    transfer = Transfer("k", "deal-1", 1, 1, 5000, "did:key:zAlder", "ab")
    async with Routes(pathlib.Path(sys.argv[1]), {}).open(DEFAULT_ROUTE) as rail:
        receipt = await rail.fund(transfer, await rail.open(transfer))
    print(receipt.status, receipt.reference)

asyncio.run(pay())
"""


def routes_for(key="", url="", folder=None):
    return Routes(folder, {"STRIPE_SECRET_KEY": key, "HIGGLE_STRIPE_URL": url})


def open_rail(folder, key, url=""):
    routes = routes_for(key, url, folder)
    return routes.open(routes.chosen)


@pytest.mark.parametrize(
    ("key", "told"),
    [
        ("sk_live_hush", "needs a wallet .* docs.wallet.md"),
        (" rk_live_hush\n", "needs a wallet"),
        ("pk_test_hush", "publishable"),
        ("whsec_hush", "not a sandbox key"),
        ("'sk_test_hush'", "no quotes"),
        ("sk_test_hush more", "not a sandbox key"),
        ("sk_test_", "not a sandbox key"),
    ],
)
def test_a_wrong_key_is_refused_and_not_repeated(key, told):
    with pytest.raises(InputError, match=told) as raised:
        routes_for(key)
    assert "hush" not in str(raised.value)


def test_a_pasted_sandbox_key_is_accepted():
    for key in (" sk_test_51Abc\n", "rk_test_51Abc"):
        assert routes_for(key).chosen == Route("sandbox")


def test_a_simulators_address_is_on_loopback():
    assert routes_for(url="http://localhost:80/").chosen == Route("served", "http://localhost:80")
    for text in ("http://simulator.invalid:80", "http://127.0.0.1:99999", "127.0.0.1", "port 80"):
        with pytest.raises(InputError, match="on this computer"):
            routes_for(url=text)


@pytest.mark.anyio
@pytest.mark.parametrize("key", [None, ""])
async def test_with_no_key_a_later_rail_sees_the_same_intents(tmp_path, transfer, key):
    async with open_rail(tmp_path / "new", key) as rail:
        assert rail.name == "stripe-simulator"
        reference = await rail.open(transfer)
    async with open_rail(tmp_path / "new", key) as rail:
        assert (await rail.fund(transfer, reference)).status == "paid"


@pytest.mark.anyio
async def test_a_simulator_gets_no_users_key_and_no_telemetry(tmp_path, simulator, transfer):
    seen = []

    async def watched(scope, receive, send):
        seen.append(dict(scope["headers"]))
        await simulator.app(scope, receive, send)

    async with serve(watched) as url, open_rail(tmp_path, "sk_test_hush", url) as rail:
        assert (await rail.fund(transfer, await rail.open(transfer))).status == "paid"
    assert {headers[b"authorization"].decode() for headers in seen} == {f"Bearer {SIMULATOR_KEY}"}
    assert {headers[b"stripe-version"] for headers in seen} == {b"2026-07-29.preview"}
    assert "telemetry" not in str(seen)
    assert not (tmp_path / SIMULATOR_FILE).exists()


@pytest.mark.anyio
async def test_a_live_key_opens_no_rail(tmp_path, url):
    with pytest.raises(InputError, match="live key"):
        await open_rail(tmp_path, "sk_live_hush", url).__aenter__()


@pytest.mark.anyio
async def test_a_sandbox_purchase_without_its_key_pays_nowhere(tmp_path, transfer):
    async with routes_for(folder=tmp_path).open(Route("sandbox", "", "acct_1")) as rail:
        assert (rail.name, rail.max_transfer_minor) == ("stripe-sandbox", 1_000_000)
        with pytest.raises(RailError, match=r"a Stripe sandbox \(acct_1\).*Set STRIPE_SECRET_KEY"):
            await rail.open(transfer)


@pytest.mark.anyio
async def test_proxy_settings_do_not_divert_the_simulator(tmp_path, transfer, monkeypatch):
    async with await asyncio.start_server(lambda _, out: out.close(), "127.0.0.1", 0) as proxy:
        for name in ("http_proxy", "HTTP_PROXY"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.sockets[0].getsockname()[1]}")
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        async with open_rail(tmp_path, None) as rail:
            assert (await rail.open(transfer)).startswith("pi_")


@pytest.mark.anyio
async def test_damaged_state_is_named_and_left_alone(tmp_path):
    (tmp_path / SIMULATOR_FILE).write_text("not a database")
    with pytest.raises(RailError, match=SIMULATOR_FILE):
        await open_rail(tmp_path, None).__aenter__()
    assert (tmp_path / SIMULATOR_FILE).read_text() == "not a database"


def test_processes_that_share_a_new_folder_pay_once(tmp_path):
    command = [sys.executable, "-c", PAY, tmp_path]
    payers = [subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE) for _ in range(4)]
    (said,) = {payer.communicate()[0] for payer in payers}
    assert said.startswith(b"paid pi_")
    with Simulator(tmp_path / SIMULATOR_FILE) as simulator:
        events = [json.loads(body)["type"] for _, body in simulator.state.unsent_events()]
    assert events.count("payment_intent.created") == events.count("payment_intent.processing") == 1


def test_checking_a_key_loads_no_sdk():
    script = "import sys, settlement.rails.route; sys.exit('stripe' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], cwd=ROOT).returncode == 0
