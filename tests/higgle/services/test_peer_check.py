"""`higgle peer`, on agents of every manner."""

import asyncio
import json
from pathlib import Path

import pytest
from starlette.responses import JSONResponse
from starlette.routing import Route, Router

from buyer_agent.plain.wording import GOODBYE
from directory.server import create_app
from tests.higgle.services.test_plain_sellers import PAYEE, heard, started
from tests.serving import BUYER_FILE, ITEM

ENQUIRY = (f"--item={ITEM}", "--quantity=100", f"--payee={PAYEE}")


@pytest.fixture(scope="module")
def sellers():
    yield from started(Path(__file__).with_name("plain_sellers.py"))


@pytest.fixture
def check(cli):
    def run(*arguments):
        done = cli("peer", *arguments, "--json")
        found = json.loads(done.stdout)
        assert done.exit_code == (1 if found["obstacles"] else 0)
        return found | {"codes": [one["code"] for one in found["obstacles"]]}

    return run


def card(url, **fields):
    interface = {"url": url, "protocolBinding": "JSONRPC", "protocolVersion": "1.0"} | fields
    return {"name": "Mill\x1b[2J\nKind  native", "supportedInterfaces": [interface]}


def serving(path, document):
    return Router([Route(f"/.well-known/{path}", JSONResponse(document))])


def test_without_an_item_a_plain_agent_is_described_and_sent_nothing(check, sellers):
    found = check(f"{sellers}/streams/.well-known/agent-card.json")
    assert (found["kind"], found["name"], found["streaming"]) == ("plain", "Seller streams", True)
    assert found["codes"] == ["no_payee"]
    assert heard(sellers, "streams") == []


def test_an_enquiry_is_asked_in_words_and_ended_and_nothing_is_stored(check, sellers, tmp_path):
    found = check(f"{sellers}/asks", *ENQUIRY)
    (quote,) = found["enquiries"]
    assert (found["ok"], quote["unit_price"] in quote["said"]) == (True, True)
    assert heard(sellers, "asks")[1:] == [GOODBYE]
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("manner", "secret", "code"),
    [
        ("nobody", None, "no_card"),
        ("elsewhere", None, "host_not_allowed"),
        ("bearer", None, "needs_login"),
        ("bearer", "", "needs_login"),
        ("key", "wrong", "needs_login"),
        ("oauth", "id:s3cret", None),
        ("greets", None, "unclear"),
        ("sold-out", None, "not_sold"),
        ("huge", None, "oversized"),
        ("garbled", None, "malformed"),
    ],
)
def test_what_would_stop_a_purchase_is_named(check, sellers, monkeypatch, manner, secret, code):
    monkeypatch.setenv("SECRET", secret or "")
    found = check(f"{sellers}/{manner}", *ENQUIRY, *["--token-env=SECRET"] * (secret is not None))
    assert found["codes"] == [code] * bool(code)
    assert "s3cret" not in str(found)


@pytest.mark.anyio
async def test_the_lines_to_paste_buy_from_a_supplier_and_from_its_directory(hosts, cli, check):
    directory = await hosts.app(create_app())
    url, identity = await hosts.supplier("Mill", directory=directory)
    for address, kind in ((url, "native"), (directory, "directory")):
        found = await asyncio.to_thread(check, address, *ENQUIRY)
        assert (found["kind"], found["suppliers"][0]["did"]) == (kind, identity.did)
        assert found["enquiries"][0]["total"] == "10000.00"
        buyer = BUYER_FILE.read_text().partition("suppliers:")[0]
        (file := hosts.folder / "pasted.yaml").write_text(buyer + found["scenario"])
        assert "Mill" in (await asyncio.to_thread(cli, "check", file)).stdout
    for wrong in ("--item=Anvil", "--currency=EUR"):
        assert (await asyncio.to_thread(check, url, wrong))["codes"] == ["not_sold"]


@pytest.mark.anyio
async def test_what_cannot_be_bought_from_is_told_apart(hosts, check):
    a2cn = {"a2cn_version": "0.2", "organization": {"name": "Mill", "did": "did:web:mill"}}
    grpc = card("127.0.0.1:1", protocolBinding="GRPC")
    for app, kind, code in (
        (serving("agent-card.json", grpc), "plain", "no_interface"),
        (serving("a2cn-agent", a2cn), "a2cn", "no_extension"),
        (create_app(), "directory", "no_record"),
    ):
        found = await asyncio.to_thread(check, await hosts.app(app), f"--payee={PAYEE}")
        assert (found["kind"], found["codes"]) == (kind, [code])


@pytest.mark.anyio
async def test_the_address_of_an_a2cn_discovery_document_is_taken_for_its_agents(hosts, check):
    url = await hosts.app(serving("a2cn-agent", {"a2cn_version": "0.3"}))
    found = await asyncio.to_thread(check, f"{url}/.well-known/a2cn-agent")
    assert (found["address"], found["kind"]) == (url, "a2cn")


@pytest.mark.anyio
async def test_check_takes_an_address_too_and_a_cards_words_stay_text(hosts, cli):
    url = await hosts.app(serving("agent-card.json", card("http://127.0.0.1:1/")))
    done = await asyncio.to_thread(cli, "check", url)
    assert (done.exit_code, "\x1b" in done.stdout) == (1, False)
    assert "Mill Kind native\n" in done.stdout
    assert done.stdout.endswith(f"  - url: {url}\n      payee: acct_... # its Stripe account\n")
