"""What the two SDKs share: one call's connection, its deadline, and its failures' names."""

import asyncio
import re
import ssl
from collections.abc import Awaitable, Callable
from functools import cache

import httpx2
from msgspec.structs import replace

from negotiation.llm.backends.quirks import Quirk, Quirks, learnt, quirk_in
from negotiation.llm.call import ModelFailure, Reply, Request
from protocol.text import clean

_Send = Callable[[httpx2.AsyncClient, Quirks], Awaitable[Reply]]

_BY_STATUS = {
    401: ModelFailure.KEY_REFUSED,
    403: ModelFailure.KEY_REFUSED,
    408: ModelFailure.TIMEOUT,
    429: ModelFailure.RATE_LIMIT,
    503: ModelFailure.OVERLOADED,
    529: ModelFailure.OVERLOADED,
}
_INVALID = (400, 422)
# Some of a model's own failures come as an invalid request.
_BY_WORDS = {
    r"context[ _](length|size|window|limit)|prompt is too long": ModelFailure.CONTEXT_EXCEEDED,
    r"output limit was reached": ModelFailure.CUT_OFF,
    r"content_filter|invalid_prompt": ModelFailure.REFUSAL,
}
_RAISE_MAX_TOKENS = "Thinking counts towards max_tokens: raise it, or lower effort."
_DETAIL_CHARACTERS = 300


class Attempts:
    """The SDK retries by itself, and sleeps for as long as `Retry-After` asks. This bounds it.

    Each call has a connection of its own. That costs a handshake, which is little beside a model's
    reply, and leaves nothing to be closed when a purchase, a server or a worker ends.
    """

    def __init__(self, request: Request, address: str, key: str | None, key_variable: str) -> None:
        self._request = request
        self._quirks = learnt(address, request.model)
        self._key = key
        self._key_variable = key_variable
        self._turned_away: httpx2.Response | None = None

    async def run(self, send: _Send, timeout_seconds: float, sdk_error: type[Exception]) -> Reply:
        http = httpx2.AsyncClient(
            verify=_tls(), event_hooks={"request": [self._sent], "response": [self._answered]}
        )
        try:
            async with http, asyncio.timeout(timeout_seconds):
                reply = await self._adapting(send, http, sdk_error)
            # JSON can spell half of a surrogate pair, which no journal could store.
            return replace(reply, text=_answer(reply.text).encode(errors="replace").decode())
        except TimeoutError:
            detail = (
                f"No reply came within {timeout_seconds:g} seconds. Give a slow model "
                f"`timeout: {min(10 * timeout_seconds, 3600):g}`, and `concurrency: 1` so that "
                "calls do not queue at its server."
            )
            return self._refusal() or Reply(failure=ModelFailure.TIMEOUT, detail=detail)
        except sdk_error:
            detail = "The model's server could not be reached, or dropped the connection."
            return self._refusal() or Reply(failure=ModelFailure.UNREACHABLE, detail=detail)
        except (AttributeError, LookupError, TypeError, ValueError):
            # Neither SDK validates a response, so a wrong one fails wherever it is first read.
            detail = "The answer was not a model's reply. Check the server's address."
            return Reply(failure=ModelFailure.SERVER_ERROR, detail=detail)

    async def _adapting(
        self, send: _Send, http: httpx2.AsyncClient, sdk_error: type[Exception]
    ) -> Reply:
        """Each try knows one quirk more than the last, so there can be only a few."""
        while True:
            known = frozenset(self._quirks)
            try:
                return await send(http, known)
            except sdk_error:
                quirk = quirk_in(self._objection())
                is_the_users = quirk is Quirk.EFFORT and self._request.effort is not None
                if quirk is None or quirk in known or is_the_users:
                    raise
                self._quirks.add(quirk)

    async def _sent(self, request: httpx2.Request) -> None:
        self._turned_away = None

    async def _answered(self, response: httpx2.Response) -> None:
        if not response.is_success:
            await response.aread()
            self._turned_away = response

    def _objection(self) -> str:
        """What the server said, if it found the request invalid."""
        response = self._turned_away
        return response.text if response and response.status_code in _INVALID else ""

    def _refusal(self) -> Reply | None:
        if self._turned_away is None:
            return None
        status, said = self._turned_away.status_code, self._turned_away.text
        otherwise = ModelFailure.SERVER_ERROR if status >= 500 else ModelFailure.BAD_REQUEST
        worded = (one for words, one in _BY_WORDS.items() if re.search(words, self._objection()))
        failure = next(worded, _BY_STATUS.get(status, otherwise))
        if failure is ModelFailure.KEY_REFUSED:
            # Some servers quote part of the key that they refuse.
            said = f"Set {self._key_variable}."
        elif self._key:
            said = said.replace(self._key, "[key]")
        answered = f"The model's server answered {status}. {clean(said, _DETAIL_CHARACTERS)}"
        return Reply(failure=failure, detail=f"{self._fix(failure)} {answered}".strip())

    def _fix(self, failure: ModelFailure) -> str:
        request, objection = self._request, self._objection()
        if failure is ModelFailure.CUT_OFF:
            return _RAISE_MAX_TOKENS
        if request.temperature is not None and "temperature" in objection:
            return f"{request.model} refuses `temperature: {request.temperature:g}`. Remove it."
        if request.effort is not None and quirk_in(objection) is Quirk.EFFORT:
            return f"{request.model} refuses `effort: {request.effort}`. Remove it, or change it."
        return ""


def stopped(failure: ModelFailure | None, reason: object) -> str:
    """The detail for a reply that ended for `reason`."""
    fix = f" {_RAISE_MAX_TOKENS}" if failure is ModelFailure.CUT_OFF else ""
    return f"The reply ended with {clean(str(reason), 40)}.{fix}" if failure else ""


def _answer(text: str) -> str:
    """Without the thinking that an open model puts first, or a code fence round the rest."""
    # A tag inside the JSON is part of what was said. A chat template may have opened the thinking.
    if not text.lstrip().startswith(("{", "```")):
        thinking, closed, rest = text.partition("</think>")
        text = rest.strip() if closed else thinking.partition("<think>")[0]
    fenced = re.fullmatch(r"```(?:json)?(.*)```", text.strip(), re.DOTALL)
    return fenced[1].strip() if fenced else text


@cache
def _tls() -> ssl.SSLContext:
    return httpx2.create_ssl_context()
