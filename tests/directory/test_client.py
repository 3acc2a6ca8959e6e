import asyncio
import gzip

import httpx
import pytest

from directory import limits
from directory.client import DirectoryClient
from directory.errors import InvalidRecord
from directory.listing import NoSuchItem
from directory.server import create_app
from protocol.errors import InputError, PeerError
from protocol.http.client import http_client
from protocol.http.server import serve

pytestmark = pytest.mark.anyio


@pytest.fixture
def ask(clock):
    """Search for jeans in a directory that answers as the test says."""

    async def find(answer):
        transport = httpx.MockTransport(answer if callable(answer) else lambda request: answer)
        http = httpx.AsyncClient(transport=transport, follow_redirects=True)
        return await DirectoryClient("http://127.0.0.1", http, clock=clock).find("Jeans", "USD")

    return find


def page(*entries, **fields):
    return httpx.Response(200, json={"entries": entries, **fields})


async def test_publish_find_and_withdraw_over_a_real_socket(alder, birch):
    async with serve(create_app()) as url, http_client() as http:
        client = DirectoryClient(url + "/", http)
        cid = await client.publish(
            alder.record(alder.listing(), alder.listing("Hats")), alder.identity
        )
        await client.publish(birch.record(birch.listing(price=1)), birch.identity)
        assert await client.find("jeans", "USD") == [birch.listing(price=1), alder.listing()]
        await client.withdraw(cid, alder.identity)
        assert await client.find("jeans", "USD") == [birch.listing(price=1)]
        with pytest.raises(NoSuchItem, match="nearest items are 'Jeans'"):
            await client.find("jaens", "USD")
        with pytest.raises(NoSuchItem, match="sold in USD"):
            await client.find("jeans", "EUR")


async def test_every_page_is_read(client, seller, monkeypatch):
    monkeypatch.setattr(limits, "MAX_PAGE_BYTES", 1)
    sellers = [seller(name) for name in "ABC"]
    for one in sellers:
        await client.publish(one.record(), one.identity)
    assert await client.find("Jeans", "USD") == [one.listing() for one in sellers]


async def test_changes_within_one_tick_of_the_clock_keep_their_order(client, alder):
    for price in (3, 2, 1):
        await client.publish(alder.record(alder.listing(price=price)), alder.identity)
    assert await client.find("Jeans", "USD") == [alder.listing(price=1)]


async def test_an_oversized_record_is_refused_before_it_is_sent(client, alder, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BODY_BYTES", 100)
    with pytest.raises(InvalidRecord, match="List fewer items"):
        await client.publish(alder.record(), alder.identity)


async def test_records_that_fail_verification_are_dropped(ask, alder, birch, caplog):
    redirected, forged = birch.entry(), birch.entry()
    redirected["record"]["annotations"]["higgle.payee"] = "0xother"
    forged["proof"]["signature"] = alder.entry()["proof"]["signature"]
    bad = [redirected, forged, alder.entry(birch.record()), birch.entry(lifetime=0), {}, 7]
    assert await ask(page(*bad, alder.entry())) == [alder.listing()]
    assert "6 record(s) that failed" in caplog.text
    with pytest.raises(PeerError, match="failed verification"):
        await ask(page(*bad))


async def test_only_a_suppliers_newest_record_counts(ask, alder, birch):
    entries = [alder.entry(alder.record(alder.listing(price=price))) for price in (1, 2)]
    entries += [birch.entry(), birch.entry(birch.record(birch.listing("Hats")))]
    for order in (entries, entries[::-1]):
        assert await ask(page(*order, *order)) == [alder.listing(price=2)]


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (httpx.Response(307, headers={"location": "/elsewhere"}), "sent a redirect"),
        (httpx.Response(200, text="<html>"), "did not answer as a directory"),
        (httpx.Response(502, text="Bad gateway"), "HTTP 502"),
        (httpx.Response(400, json={"code": "odd", "message": "\x1b[2J"}), r"\x1b[2J"),
        (page(next="b" + "a" * 58), "do not advance"),
        (
            httpx.Response(200, content=gzip.compress(b"{}"), headers={"content-encoding": "gzip"}),
            "compressed",
        ),
    ],
)
async def test_a_strange_reply_is_named(ask, answer, words):
    with pytest.raises(PeerError) as error:
        await ask(answer)
    assert error.value.code == ("redirect" if "redirect" in words else "malformed")
    assert words in str(error.value)


async def test_an_endless_reply_is_cut_off(ask):
    async def endless():
        while True:
            yield b" " * 2**20

    with pytest.raises(PeerError, match="sent over"):
        await ask(httpx.Response(200, content=endless()))


@pytest.mark.parametrize(("limit", "value"), [("MAX_CALL_PAGES", 3), ("MAX_CALL_BYTES", 200)])
async def test_endless_pages_are_cut_off(ask, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    pages = (page(next="b" + letter * 58) for letter in "abcdef")
    with pytest.raises(PeerError, match="more results"):
        await ask(lambda request: next(pages))


async def test_a_stalled_directory_times_out(ask, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CALL_SECONDS", 0.01)
    with pytest.raises(PeerError, match="in time"):
        await ask(lambda request: asyncio.Event().wait())


async def test_an_unreachable_directory_is_named(ask):
    def refuse(request):
        raise httpx.ConnectError("Connection refused")

    with pytest.raises(PeerError, match=r"127\.0\.0\.1 cannot be reached"):
        await ask(refuse)


@pytest.mark.parametrize("url", ["", "localhost:80", "http://", "http://a:b", "http://a:99999"])
def test_a_mistyped_url_is_bad_input(http, url):
    with pytest.raises(InputError, match="not a service's URL"):
        DirectoryClient(url, http)
