"""The chat service. It is apart from the console, so that no vendor can reach a sign-in page.

A link carries its token after `#`, which a browser sends to no server, log or referrer. The page's
script presents it as a bearer token, so there is no cookie and nothing for another site to forge.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path

import msgspec
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route
from starlette.types import ASGIApp

from higgle.operations.conversations import chat_links, turns
from higgle.operations.conversations.room import enter
from higgle.operations.conversations.transcript import transcript_of
from higgle.services.json_logging import log_event
from higgle.store.conversations import Place
from higgle.store.database import wall_clock
from higgle.web.rendering import render_page
from higgle.web.site import Site, number_in, require_https
from negotiation.people.screening import Refused
from negotiation.people.supervisor import Action
from protocol.errors import HiggleError
from protocol.http.limits import RequestLimits
from protocol.http.replies import HttpError

MAX_BODY_BYTES = 64 * 1024
REQUESTS_PER_SECOND = 50
_LOOK_EVERY_SECONDS = 0.2
_LINES = "application/x-ndjson"
_NO_ENTRY = "This link has expired or is not valid. Ask whoever sent it for a new one."


@asynccontextmanager
async def chat_service(
    folder: Path, url: str, clock: Callable[[], int] = wall_clock
) -> AsyncIterator[ASGIApp]:
    require_https(url, "a link's token")
    chat = _Chat(folder, clock)
    routes = [
        Route("/", lambda request: render_page("chat.html")),
        Route("/conversation", chat.show, methods=["GET"]),
        Route("/conversation", chat.act, methods=["POST"]),
    ]
    limits = Middleware(RequestLimits, MAX_BODY_BYTES, REQUESTS_PER_SECOND)
    with chat.app(routes, _explain, limits) as app:
        yield app
        await asyncio.gather(*chat.running)


class _Chat(Site):
    def __init__(self, folder: Path, clock: Callable[[], int]) -> None:
        super().__init__(folder, clock)
        # A purchase goes on even if the person closes the page.
        self.running: set[asyncio.Task[None]] = set()

    async def show(self, request: Request) -> Response:
        transcript = await self._read(await self._admit(request), _start(request))
        return Response(transcript, media_type="application/json")

    async def act(self, request: Request) -> Response:
        place, start = await self._admit(request), _start(request)
        try:
            action = msgspec.json.decode(await request.body(), type=Action)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise Refused("That message could not be read, so nothing was recorded.") from error
        if not await self.with_store(turns.take, place, action):
            return Response(await self._read(place, start) + b"\n", media_type=_LINES)
        task = asyncio.create_task(self._carry_on(place))
        self.running.add(task)
        task.add_done_callback(self.running.discard)
        news = self._follow(place, start, task)
        return StreamingResponse(news, media_type=_LINES)

    async def _follow(
        self, place: Place, start: int, task: asyncio.Task[None]
    ) -> AsyncIterator[bytes]:
        """The transcript at once, and again whenever it grows, until the agent has answered."""
        sent = b""
        while True:
            finished = task.done()
            if (transcript := await self._read(place, start)) != sent:
                yield (sent := transcript) + b"\n"
            if finished:
                return
            await asyncio.wait([task], timeout=_LOOK_EVERY_SECONDS)

    async def _carry_on(self, place: Place) -> None:
        try:
            await self.with_store(turns.carry_on, place)
        except HiggleError as error:
            # What the person did is stored, and `higgle resume` will act on it.
            log_event("failed", logging.ERROR, problem=str(error))

    async def _admit(self, request: Request) -> Place:
        token = request.headers.get("authorization", "").removeprefix("Bearer ")
        if (place := await self.with_store(chat_links.admit, token)) is None:
            raise HTTPException(401, _NO_ENTRY)
        return place

    async def _read(self, place: Place, start: int) -> bytes:
        return msgspec.json.encode(transcript_of(await self.with_store(enter, place, start)))


def _start(request: Request) -> int:
    """The page asks only for the messages that it does not have."""
    return number_in(request, "start") or 0


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return HttpError(error.status_code, "refused", error.detail).response()
    if isinstance(error, Refused):
        return HttpError(400, "refused", str(error)).response()
    # Any other message may name a path or a limit, which are not for the person.
    log_event("failed", logging.ERROR, problem=str(error))
    problem = "Something went wrong on our side. Please try again later."
    return HttpError(500, "internal_error", problem).response()
