import asyncio

import httpx
import pytest
from starlette.requests import Request
from starlette.responses import Response

from protocol.http.limits import RateLimit, RequestLimits

pytestmark = pytest.mark.anyio


async def echo(scope, receive, send):
    await Response(await Request(scope, receive).body())(scope, receive, send)


async def post(app, content=b"", address="a"):
    transport = httpx.ASGITransport(app, client=(address, 1))
    async with httpx.AsyncClient(transport=transport) as http:
        return await http.post("http://127.0.0.1/", content=content)


async def test_an_address_over_its_rate_waits_for_the_next_second_and_others_do_not():
    now = 0.0
    app = RequestLimits(echo, 0, 2, clock=lambda: now)
    assert [(await post(app)).status_code for _ in range(3)] == [200, 200, 429]
    assert (await post(app, address="b")).status_code == 200
    now = 1.0
    assert (await post(app)).status_code == 200


async def test_large_bodies_share_a_bound_that_small_ones_pass(monkeypatch):
    monkeypatch.setattr("protocol.http.limits.MAX_BYTES_IN_HAND", 150_000)
    app, large = RequestLimits(echo, 100_000), b"x" * 90_000
    beside = []

    async def lingering():
        yield large
        beside.extend([(await post(app, body)).status_code for body in (large, b"x" * 65_000)])

    assert (await post(app, lingering())).content == large
    assert beside == [429, 200]
    assert (await post(app, large)).content == large


async def test_a_body_may_reach_the_limit_and_an_endless_one_is_cut_off():
    async def endless():
        while True:
            yield b"x" * 1000

    body = b"x" * 2500
    assert (await post(RequestLimits(echo, 2500), body)).content == body
    assert (await post(RequestLimits(echo, 2500), endless())).json()["error"]["code"] == "oversized"


async def test_a_body_that_stalls_is_given_up():
    async def stalling():
        yield b"{"
        await asyncio.Event().wait()

    assert (await post(RequestLimits(echo, 9, body_seconds=0.01), stalling())).status_code == 408


def test_a_try_waits_until_the_oldest_that_fills_one_of_its_keys_leaves_the_window():
    times = iter([0, 4, 5, 6, 10, 11])
    rate = RateLimit(10, lambda: next(times))
    waits = [rate.admit({name: 1, "anyone": 2}) for name in "abbcca"]
    assert waits == [0, 0, 9, 4, 0, 3]


def test_a_forgiven_try_frees_its_place_under_every_key():
    rate = RateLimit(10, lambda: 0)
    assert [rate.admit({name: 1, "anyone": 2}) for name in "abc"] == [0, 0, 10]
    rate.forgive("a")
    assert [rate.admit({name: 1, "anyone": 2}) for name in "bcd"] == [10, 0, 10]
