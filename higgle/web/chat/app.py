"""The chat service. It is apart from the console, so that no vendor can reach a sign-in page.

A link carries its token after `#`, which a browser sends to no server, log or referrer. The page's
script presents it as a bearer token, so there is no cookie and nothing for another site to forge.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TypeVar

import msgspec
from anyio import to_thread
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response, StreamingResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from higgle.operations.conversations import links, turns
from higgle.operations.conversations.room import enter
from higgle.operations.conversations.transcript import transcript_of
from higgle.services.logs import log_event
from higgle.services.throttle import Throttle
from higgle.store.conversations import Place
from higgle.store.database import wall_clock
from higgle.store.store import Store
from higgle.web.console.headers import StrictHeaders
from negotiation.people.screening import Refused
from negotiation.people.supervisor import Action
from protocol.errors import HiggleError, InputError
from protocol.urls import host_of, is_loopback

_T = TypeVar("_T")

REQUESTS_PER_SECOND = 50
_STATIC = Path(__file__).with_name("static")
_SHARED_STATIC = Path(__file__).parents[1] / "console" / "static"
_LOOK_EVERY_SECONDS = 0.2
_NO_ENTRY = "This link has expired or is not valid. Ask whoever sent it for a new one."


def check_url(url: str) -> None:
    if not url.startswith("https://") and not (
        url.startswith("http://") and is_loopback(host_of(url))
    ):
        raise InputError(
            f"At {url}, a link's token would cross the network in clear. Use an https:// address: "
            "serve with --tls-cert and --tls-key, or behind an HTTPS proxy with --public-url."
        )


@asynccontextmanager
async def chat_service(
    folder: Path, url: str, clock: Callable[[], int] = wall_clock
) -> AsyncIterator[ASGIApp]:
    check_url(url)
    chat = _Chat(folder, clock)
    routes = [
        Route("/", lambda request: FileResponse(_STATIC / "chat.html")),
        Route("/conversation", chat.show, methods=["GET"]),
        Route("/conversation", chat.act, methods=["POST"]),
        Mount("/static", StaticFiles(directory=_STATIC)),
        Mount("/shared", StaticFiles(directory=_SHARED_STATIC)),
    ]
    handlers = {HTTPException: _explain, HiggleError: _explain}
    # While one connection stays open, SQLite does not rebuild its log for each request's.
    with Store(folder, clock):
        app = Starlette(routes=routes, exception_handlers=handlers)
        yield StrictHeaders(Throttle(app, REQUESTS_PER_SECOND))
        await asyncio.gather(*chat.running)


class _Chat:
    def __init__(self, folder: Path, clock: Callable[[], int]) -> None:
        self._folder = folder
        self._clock = clock
        # A purchase goes on even if the person closes the page.
        self.running: set[asyncio.Task[None]] = set()

    async def show(self, request: Request) -> Response:
        return Response(await self._read(await self._admit(request)), media_type="application/json")

    async def act(self, request: Request) -> Response:
        place = await self._admit(request)
        try:
            action = msgspec.json.decode(await request.body(), type=Action)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise Refused("That message could not be read, so nothing was recorded.") from error

        def supervise(store: Store) -> None:
            with turns.supervising(store, place) as supervisor:
                supervisor.take(action)

        await self._with_store(supervise)
        task = asyncio.create_task(self._carry_on(place))
        self.running.add(task)
        task.add_done_callback(self.running.discard)
        return StreamingResponse(self._follow(place, task), media_type="application/x-ndjson")

    async def _follow(self, place: Place, task: asyncio.Task[None]) -> AsyncIterator[bytes]:
        """The transcript at once, and again whenever it grows, until the agent has answered."""
        sent = b""
        while True:
            finished = task.done()
            if (transcript := await self._read(place)) != sent:
                yield (sent := transcript) + b"\n"
            if finished:
                return
            await asyncio.wait([task], timeout=_LOOK_EVERY_SECONDS)

    async def _carry_on(self, place: Place) -> None:
        try:
            await self._with_store(lambda store: turns.carry_on(store, place))
        except HiggleError as error:
            # What the person did is stored, and `higgle resume` will act on it.
            log_event("failed", logging.ERROR, problem=str(error))

    async def _admit(self, request: Request) -> Place:
        token = request.headers.get("authorization", "").removeprefix("Bearer ")
        if (place := await self._with_store(lambda store: links.admit(store, token))) is None:
            raise HTTPException(401, _NO_ENTRY)
        return place

    async def _read(self, place: Place) -> bytes:
        return await self._with_store(
            lambda store: msgspec.json.encode(transcript_of(enter(store, place)))
        )

    async def _with_store(self, work: Callable[[Store], _T]) -> _T:
        def run() -> _T:
            with Store(self._folder, self._clock) as store:
                return work(store)

        return await to_thread.run_sync(run)


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    elif isinstance(error, Refused):
        status, message = 400, str(error)
    else:
        # Any other message may name a path or a limit, which are not for the person.
        log_event("failed", logging.ERROR, problem=str(error))
        status, message = 500, "Something went wrong on our side. Please try again later."
    return JSONResponse({"error": {"message": message}}, status)
