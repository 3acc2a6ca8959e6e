import asyncio

import httpx
import pytest
from starlette.requests import Request
from starlette.responses import Response

from higgle.services.throttle import Throttle
from protocol.transports.messages import MAX_MESSAGE_BYTES

pytestmark = pytest.mark.anyio


async def echo(scope, receive, send):
    await Response(await Request(scope, receive).body())(scope, receive, send)


async def post(app, content=b"", address="a"):
    transport = httpx.ASGITransport(app, client=(address, 1))
    async with httpx.AsyncClient(transport=transport) as http:
        return await http.post("http://127.0.0.1/", content=content)


async def test_an_address_over_its_rate_waits_for_the_next_second_and_others_do_not():
    now = 0.0
    app = Throttle(echo, 2, clock=lambda: now)
    assert [(await post(app)).status_code for _ in range(3)] == [200, 200, 429]
    assert (await post(app, address="b")).status_code == 200
    now = 1.0
    assert (await post(app)).status_code == 200


async def test_a_body_may_reach_the_limit_and_an_endless_one_is_cut_off():
    async def endless():
        while True:
            yield b"x" * 1000

    body = b"x" * MAX_MESSAGE_BYTES
    assert (await post(Throttle(echo, 9), body)).content == body
    assert (await post(Throttle(echo, 9), endless())).json()["error"]["code"] == "oversized"


async def test_a_body_that_stalls_is_given_up():
    async def stalling():
        yield b"{"
        await asyncio.Event().wait()

    assert (await post(Throttle(echo, 9, 0.01), stalling())).status_code == 408
