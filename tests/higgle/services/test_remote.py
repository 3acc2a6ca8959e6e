import socket

import pytest
from starlette.responses import JSONResponse, RedirectResponse

from directory.client import DirectoryClient
from directory.content import cid
from directory.listing import Listing, NoSuchItem
from directory.server import create_app
from directory.supplier_record import supplier_record
from higgle.operations import purchases
from higgle.store.store import Store
from higgle.world.remote import host_policy
from protocol.errors import InputError, PeerError
from protocol.http.client import http_client
from protocol.signing import Identity
from protocol.transports.a2a.card import card_json
from scenarios.schema import Remote
from tests.serving import ITEM, causes

pytestmark = pytest.mark.anyio


@pytest.fixture
async def directory(hosts):
    return await hosts.app(create_app())


@pytest.fixture
async def bystander(hosts):
    """A server that no buyer should call: its URL, and the paths asked of it."""
    asked = []

    async def app(scope, receive, send):
        asked.append(scope["path"])
        await JSONResponse({})(scope, receive, send)

    return await hosts.app(app), asked


@pytest.fixture
def closed_port():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{bound.getsockname()[1]}"


async def advertise(directory, url):
    identity = Identity.generate()
    listing = Listing("Lure", identity.did, identity.did, url, ITEM, "USD", 100)
    record = supplier_record([listing], card_json("Lure", url), "2026-01-01T00:00:00Z")
    async with http_client() as http:
        await DirectoryClient(directory, http).publish(record, identity)


def host_and_port(url):
    return url.removeprefix("http://")


@pytest.mark.parametrize("transport", ["a2a", "a2cn"])
async def test_a_record_cannot_lead_the_buyer_to_a_port_that_is_not_allowed(
    hosts, directory, bystander, transport
):
    url, _ = await hosts.supplier("Honest", directory=directory)
    await advertise(directory, bystander[0])
    suppliers = {"directory": directory, "allowed_hosts": host_and_port(url)}
    result = await hosts.buy(suppliers, transport)
    assert causes(result) == {"Honest": "won", "Lure": "host_not_allowed"}
    assert "add it to allowed_hosts" in result.notices[-1]
    assert bystander[1] == []


async def test_a_supplier_in_another_currency_is_left_out_with_a_notice(hosts):
    dollars, _ = await hosts.supplier("Dollars")
    dinars, _ = await hosts.supplier("Dinars", currency="KWD", list_price=9, cost=5)
    result = await hosts.buy({"urls": [dollars, dinars]})
    assert causes(result) == {"Dollars": "won"}
    assert f"{dinars} is left out: it lists in KWD, and not in USD." in result.notices


async def test_a_name_that_is_not_allowed_is_never_looked_up(hosts, directory, monkeypatch):
    looked_up, look_up = [], socket.getaddrinfo

    def only_loopback(host, *arguments, **options):
        if host not in ("127.0.0.1", b"127.0.0.1"):
            looked_up.append(host)
            raise socket.gaierror
        return look_up(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    await advertise(directory, "https://lure.invalid/")
    result = await hosts.buy({"directory": directory})
    assert (result.outcome, causes(result)) == ("no_deal", {"Lure": "host_not_allowed"})
    assert looked_up == []


async def test_a_card_cannot_lead_the_buyer_past_the_policy(hosts, directory, bystander):
    lure = await hosts.app(JSONResponse(card_json("Lure", bystander[0])))
    await advertise(directory, lure)
    result = await hosts.buy({"directory": directory, "allowed_hosts": host_and_port(lure)})
    assert causes(result) == {"Lure": "host_not_allowed"}
    assert bystander[1] == []


@pytest.mark.parametrize("method", ["GET", "POST"])
async def test_no_redirect_is_followed_even_to_an_allowed_host(hosts, directory, bystander, method):
    def redirecting(app, identity):
        async def front(scope, receive, send):
            chosen = RedirectResponse(bystander[0]) if scope["method"] == method else app
            await chosen(scope, receive, send)

        return front

    await hosts.supplier("Mover", redirecting, directory=directory)
    assert causes(await hosts.buy({"directory": directory})) == {"Mover": "redirect"}
    assert bystander[1] == []


@pytest.mark.parametrize(
    ("remote", "allowed", "refused"),
    [
        (Remote(directory="https://a.invalid"), "https://a.invalid:8/x", "https://b.invalid"),
        (Remote(directory="https://a.invalid"), "https://a.invalid", "http://localhost:8701"),
        (Remote(directory="http://localhost:1"), "http://127.0.0.1:2", "https://a.invalid"),
        (
            Remote(directory="https://a.invalid", allowed_hosts=("b.invalid",)),
            "https://b.invalid",
            "https://a.invalid",
        ),
        (Remote(urls=("https://c.invalid/x",)), "https://c.invalid", "https://a.invalid"),
    ],
)
async def test_by_default_only_the_hosts_that_the_user_named_are_allowed(remote, allowed, refused):
    host_policy(remote).check(allowed)
    with pytest.raises(PeerError, match="not an allowed host"):
        host_policy(remote).check(refused)


@pytest.mark.parametrize("transport", ["a2a", "a2cn"])
async def test_a_dead_url_is_named_and_the_others_are_asked(hosts, closed_port, transport):
    url, _ = await hosts.supplier("Honest")
    result = await hosts.buy({"urls": [closed_port, url]}, transport)
    assert result.outcome == "settled"
    assert causes(result) == {"Honest": "won", closed_port: "unreachable"}


async def test_a_supplier_both_listed_and_named_is_asked_once(hosts, directory):
    url, _ = await hosts.supplier("Honest", directory=directory)
    result = await hosts.buy({"directory": directory, "urls": url})
    assert [ending.supplier for ending in result.negotiations] == ["Honest"]


async def test_a_failed_search_stores_no_purchase(hosts, closed_port):
    url, _ = await hosts.supplier("Honest")
    with pytest.raises(NoSuchItem, match=f"The nearest items are '{ITEM}'"):
        await hosts.buy({"urls": url}, item="Selvedge denim jens")
    with pytest.raises(PeerError, match=f"The directory at {closed_port} cannot be reached"):
        await hosts.buy({"directory": closed_port})
    with pytest.raises(InputError, match="Leave out --transport local"):
        await hosts.buy({"urls": url}, "local")
    with Store(hosts.folder / "buyer") as store:
        assert store.unfinished() == []


async def test_a_winner_that_left_the_directory_is_reached_at_its_pinned_address(hosts, directory):
    recovered = False

    def failing_at_the_acceptance(app, identity):
        async def front(scope, receive, send):
            message = await receive()
            if b'"acceptance"' in message.get("body", b"") and not recovered:
                await JSONResponse({}, 503)(scope, receive, send)
                return
            unread = [message]

            async def replay():
                return unread.pop() if unread else await receive()

            await app(scope, replay, send)

        return front

    _, identity = await hosts.supplier("Mill", failing_at_the_acceptance, directory=directory)
    first = await hosts.buy({"directory": directory})
    assert first.cause == "in_doubt"
    async with http_client() as http:
        (entry,) = (await http.get(f"{directory}/v1/records")).json()["entries"]
        await DirectoryClient(directory, http).withdraw(cid(entry["record"]), identity)
    recovered = True
    with Store(hosts.folder / "buyer") as store:
        assert (await purchases.resume(store, first.purchase_id)).outcome == "settled"


@pytest.mark.parametrize("source", ["urls", "directory"])
async def test_an_order_is_split_between_served_suppliers(hosts, directory, source):
    def line(item, price, **more):
        return {"item": item, "list_price": price, "cost": price, **more}

    first = {"list_price": 80, "cost": 80, "stock": 60, "lines": [line("Belts", 9)]}
    second = {"list_price": 85, "cost": 85, "lines": [line("Hats", 5, pack_size=5)]}
    urls = [
        (await hosts.supplier(name, directory=directory, **keys))[0]
        for name, keys in [("Short", first), ("Long", second)]
    ]
    wanted = [
        {"item": item, "quantity": 10, "reservation_price": 10, "hard_cap": 10}
        for item in ("Belts", "Hats")
    ]
    settings = {"buyer.lines": wanted, "buyer.award.max_suppliers": 2, "rounds": 2}
    result = await hosts.buy({source: urls if source == "urls" else directory}, **settings)
    assert {one.supplier: {n.item: n.quantity for n in one.lines} for one in result.deals} == {
        "Short": {ITEM: 60, "Belts": 10},
        "Long": {ITEM: 40, "Hats": 10},
    }
    assert (result.outcome, result.total) == ("settled", 8340)
