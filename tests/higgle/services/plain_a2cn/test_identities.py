"""DIDs that are not keys, and the calls that a stranger can make the supplier place."""

import json
import ssl
import threading
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest
from joserfc.jwk import OKPKey

from higgle.services.bindings import a2cn
from protocol.dids import find_key
from protocol.errors import PeerError
from protocol.record import verify_record
from protocol.transports.rest.plain.outbound import Outbound
from protocol.urls import HostPolicy
from tests.higgle.services.plain_a2cn.rig import MARKS, bid, refusal, terms, until
from tests.higgle.services.test_processes import self_signed
from tests.serving import ITEM

pytestmark = MARKS


@contextmanager
def host(answer, tls=None):
    """A loopback server's address, and the requests that it has had."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            seen.append((self.path, self.headers, body))
            status, reply = answer(len(seen))
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        def do_POST(self):
            self.do_GET()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*tls)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"127.0.0.1:{server.server_port}", seen
        finally:
            server.shutdown()


def rename(buyer, did):
    """Give the buyer another DID, and return its document."""
    buyer.me |= {"did": did, "verification_method": f"{did}#one"}
    jwk = OKPKey.import_key(buyer.key.public_key()).as_dict()
    return {"id": did, "verificationMethod": [{"id": "#one", "publicKeyJwk": jwk}]}


async def test_a_did_web_is_fetched_once_from_an_allowed_host_and_from_no_other(
    mill, tmp_path, monkeypatch
):
    tls = self_signed(tmp_path)
    trust = ssl.create_default_context(cafile=tls[0])
    monkeypatch.setattr(
        a2cn, "http_client", partial(httpx.AsyncClient, verify=trust, trust_env=False)
    )
    await mill.start()
    with host(lambda _: (200, document), tls) as (address, seen):
        buyer = mill.stranger()
        document = rename(buyer, f"did:web:{address.replace(':', '%3A')}:shop")
        assert (await refusal(buyer.open(ITEM)), seen) == ((503, "DID_RESOLUTION_FAILURE"), [])
        monkeypatch.setenv("HIGGLE_A2CN_ALLOWED_HOSTS", address)
        await mill.start()
        forger = mill.stranger()
        forger.me = buyer.me
        assert await refusal(forger.open(ITEM)) == (401, "INVALID_JWT")
        await buyer.open(ITEM)
    assert [path for path, *_ in seen] == ["/shop/did.json"]
    await mill.start()
    await bid(buyer, terms(100_00))
    assert (await mill.sale(buyer)).deal.opening.buyer.did == document["id"]


async def test_a_registered_did_deals_with_the_suppliers_did_web(mill, tmp_path, monkeypatch):
    mill.url = "https://mill.example"
    buyer = mill.stranger()
    documents = {"did:web:shop.invalid": rename(buyer, "did:web:shop.invalid")}
    (tmp_path / "dids.json").write_text(json.dumps(documents))
    monkeypatch.setenv("HIGGLE_A2CN_DIDS", str(tmp_path / "dids.json"))
    await mill.start(mill.url)
    card = (await mill.http.get(f"{mill.url}/.well-known/a2cn-agent")).json()
    assert card["agent_did"] == "did:web:mill.example"
    documents[card["agent_did"]] = (await mill.http.get(f"{mill.url}/.well-known/did.json")).json()
    token = buyer.token
    buyer.token = lambda: token() | {"aud": card["agent_did"]}
    await buyer.open(ITEM)
    assert (await bid(buyer, terms(100_00)))["sender_did"] == card["agent_did"]
    await mill.sale(buyer)
    verify_record(buyer.record(), partial(find_key, documents))


async def test_our_counter_is_posted_to_an_allowed_endpoint_until_it_is_taken(mill, monkeypatch):
    with host(lambda count: (409 if count == 1 else 200, {})) as (address, seen):
        monkeypatch.setenv("HIGGLE_A2CN_ALLOWED_HOSTS", address)
        await mill.start()
        buyer = mill.stranger()
        buyer.me["endpoint"] = f"http://{address}/a2cn"
        await buyer.open(ITEM)
        counter = await bid(buyer, terms(70_00))

        def a_second_later():
            mill.now += 1
            return len(seen) > 1

        await until(a_second_later)
    assert [json.loads(body) for *_, body in seen] == [counter, counter]
    path, headers, _ = seen[0]
    assert path == f"/a2cn/sessions/{counter['session_id']}/messages"
    assert headers["idempotency-key"] == counter["message_id"]


def outbound(addresses, reply=None):
    """Neither its lookups nor its calls leave this process."""
    calls = []

    def answer(request):
        calls.append(request)
        return reply or httpx.Response(200)

    async def lookup(name):
        return addresses

    http = httpx.AsyncClient(transport=httpx.MockTransport(answer))
    return Outbound(http, HostPolicy(()), lookup), calls


@pytest.mark.parametrize(
    ("url", "addresses"),
    [
        ("http://shop.example", ["1.2.3.4"]),
        ("https://user@shop.example", ["1.2.3.4"]),
        ("https://shop.example", ["1.2.3.4", "10.0.0.1"]),
        *[
            ("https://shop.example", [address])
            for address in (
                *("127.0.0.1", "169.254.0.1", "100.64.0.1", "224.0.0.1", "0.0.0.0"),
                *("::1", "fd00::1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::"),
            )
        ],
    ],
)
async def test_no_call_goes_to_a_host_that_is_not_public_https(url, addresses):
    caller, calls = outbound(addresses)
    with pytest.raises(PeerError) as caught:
        await caller.call("GET", url, {})
    assert (caught.value.code, calls) == ("host_not_allowed", [])


async def test_a_call_goes_to_the_address_that_was_judged_and_follows_no_redirect():
    moved = httpx.Response(302, headers={"location": "https://inside.example"})
    caller, calls = outbound(["1.2.3.4"], moved)
    with pytest.raises(PeerError, match="redirect"):
        await caller.call("GET", "https://shop.example/did.json", {})
    (call,) = calls
    names = (call.url.host, call.headers["host"], call.extensions["sni_hostname"])
    assert names == ("1.2.3.4", "shop.example", "shop.example")
