import json

import pytest

from directory import limits
from protocol.errors import PeerError

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize(
    ("name", "upstream_cid"),
    [
        ("record_080_v4", "baeareih4lnfmd4rzl4banzcts7qr7f4h2rkhhnxu4wxvvh4lmmw7mryone"),
        ("record_100", "baeareiabbog2umgduqhlcb64fzt6adn34kblzvru3fdzkl75hjhwt6h3da"),
        ("record_110", None),
    ],
)
async def test_upstream_samples_are_kept_under_upstream_cids(
    http, alder, public_data, name, upstream_cid
):
    entry = alder.entry(json.loads((public_data / "oasf" / f"{name}.json").read_bytes()))
    cid = (await http.post("/v1/records", json=entry)).json()["cid"]
    assert (await http.get(f"/v1/records/{upstream_cid or cid}")).json() == entry


async def test_the_invalid_upstream_sample_is_refused_by_its_fault(client, alder, public_data):
    record = json.loads((public_data / "oasf" / "record_invalid.json").read_bytes())
    with pytest.raises(PeerError, match=r"skills\[0\]\.id") as error:
        await client.publish(record, alder.identity)
    assert error.value.code == "invalid_record"


@pytest.mark.parametrize(
    ("query", "count"),
    [
        ({"name": "ALDER*"}, 1),
        ({"name": "alder"}, 0),
        ({"name": "[ab]*"}, 0),
        ({"author": "b?rch & co"}, 1),
        ({"version": "2.?"}, 2),
        ({"description": "*of birch*"}, 1),
        ({"skill": "1201"}, 2),
        ({"skill": "*/procurement"}, 0),
        ({"domain": "retail*"}, 2),
        ({"module": "integration/a2a"}, 2),
        ({"locator": "*/agent"}, 2),
        ({"annotation": "higgle.payee=0x*"}, 2),
        ({"item": "JEANS", "name": "birch*"}, 1),
        ({"item": "Jeans", "currency": "EUR"}, 0),
    ],
)
async def test_search_matches_patterns_ignoring_case(http, alder, birch, query, count):
    for one in (alder, birch):
        await http.post("/v1/records", json=one.entry())
    assert len((await http.get("/v1/records", params=query)).json()["entries"]) == count


@pytest.mark.parametrize(("page_bytes", "sizes"), [(10**6, [2, 2, 1]), (1, [1] * 5)])
async def test_pages_give_each_record_once(http, seller, monkeypatch, page_bytes, sizes):
    monkeypatch.setattr(limits, "MAX_PAGE_BYTES", page_bytes)
    for name in "ABCDE":
        await http.post("/v1/records", json=seller(name).entry())
    pages = [(await http.get("/v1/records?limit=2")).json()]
    while after := pages[-1]["next"]:
        pages.append((await http.get(f"/v1/records?limit=2&after={after}")).json())
    assert [len(page["entries"]) for page in pages] == sizes
    assert {e["record"]["name"] for page in pages for e in page["entries"]} == set("ABCDE")


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "code"),
    [
        ("GET", "/v1/records?limit=101", b"", 400, "bad_request"),
        ("GET", "/v1/records?colour=red", b"", 400, "bad_request"),
        ("GET", "/v1/records?name=a&name=b", b"", 400, "bad_request"),
        ("GET", "/v1/records/nothing", b"", 404, "not_found"),
        ("GET", "/nowhere", b"", 404, "not_found"),
        ("PUT", "/v1/records", b"", 405, "method_not_allowed"),
        ("POST", "/v1/records", b"", 400, "bad_request"),
        ("POST", "/v1/records", b"[]", 400, "bad_request"),
        ("POST", "/v1/records", b'{"record": {"a": "\xff"}}', 400, "bad_request"),
        pytest.param(
            "POST",
            "/v1/records",
            b'{"record":' + b'{"a":' * 10**5,
            422,
            "invalid_record",
            id="deep",
        ),
    ],
)
async def test_every_error_has_one_shape(http, method, path, body, status, code):
    reply = await http.request(method, path, content=body)
    assert (reply.status_code, reply.json()["code"]) == (status, code)
    assert reply.json().keys() == {"code", "message"}


@pytest.mark.parametrize(("headers", "read"), [({"content-length": str(2**26)}, 0), ({}, 5)])
async def test_an_oversized_body_is_refused_without_being_read(http, headers, read):
    sent = []

    async def mebibytes():
        for number in range(64):
            sent.append(number)
            yield b" " * 2**20

    reply = await http.post("/v1/records", content=mebibytes(), headers=headers)
    assert (reply.status_code, len(sent)) == (413, read)
