import json
import re

import pytest

from directory.content import cid
from directory.server import create_app

pytestmark = pytest.mark.anyio


@pytest.fixture
async def description(http):
    return (await http.get("/openapi.json")).json()


async def test_the_described_routes_are_the_served_ones(description):
    served = {route.path: route.methods - {"HEAD"} for route in create_app().routes}
    assert {path: set(map(str.upper, ops)) for path, ops in description["paths"].items()} == served


async def test_every_reference_resolves(description):
    names = set(re.findall(r"#/components/schemas/(\w+)", json.dumps(description)))
    assert names == description["components"]["schemas"].keys()


async def test_real_exchanges_have_the_described_statuses_and_fields(
    http, description, alder, birch
):
    def fields(part):
        name = part["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]
        return description["components"]["schemas"][name]["properties"].keys()

    record, stale, withdrawal = alder.record(), alder.entry(), "/v1/records/{cid}/withdrawal"
    for method, path, body, status in [
        ("get", "/health", None, 200),
        ("get", "/v1/records/{cid}", None, 404),
        ("post", withdrawal, alder.proof("withdraw", record), 404),
        ("post", "/v1/records", alder.entry(), 200),
        ("post", "/v1/records", stale | {"proof": birch.entry()["proof"]}, 401),
        ("post", "/v1/records", birch.entry(record), 403),
        ("post", "/v1/records", stale, 409),
        ("post", "/v1/records", alder.entry({"name": "Alder"}), 422),
        ("get", "/v1/records", None, 200),
        ("get", "/v1/records/{cid}", None, 200),
        ("post", withdrawal, alder.proof("withdraw", record), 200),
    ]:
        operation = description["paths"][path][method]
        reply = await http.request(method, path.format(cid=cid(record)), json=body)
        assert reply.status_code == status
        assert reply.json().keys() == fields(operation["responses"][str(status)])
        assert body is None or body.keys() == fields(operation["requestBody"])
