"""What the two SDKs share: one call's connection, its deadline, and its failures' names."""

import asyncio
import ssl
from collections.abc import Awaitable, Callable
from functools import cache

import httpx2
from msgspec.structs import replace

from negotiation.llm.call import ModelFailure, Reply
from protocol.text import clean

_BY_STATUS = {
    401: ModelFailure.KEY_REFUSED,
    403: ModelFailure.KEY_REFUSED,
    408: ModelFailure.TIMEOUT,
    429: ModelFailure.RATE_LIMIT,
    503: ModelFailure.OVERLOADED,
    529: ModelFailure.OVERLOADED,
}
_DETAIL_CHARACTERS = 300


class Attempts:
    """The SDK retries by itself, and sleeps for as long as `Retry-After` asks. This bounds it.

    Each call has a connection of its own. That costs a handshake, which is little beside a model's
    reply, and leaves nothing to be closed when a purchase, a server or a worker ends.
    """

    def __init__(self, key: str | None, key_variable: str) -> None:
        self._key = key
        self._key_variable = key_variable
        self._turned_away: httpx2.Response | None = None

    async def run(
        self,
        send: Callable[[httpx2.AsyncClient], Awaitable[Reply]],
        timeout_seconds: float,
        sdk_error: type[Exception],
    ) -> Reply:
        http = httpx2.AsyncClient(
            verify=_tls(), event_hooks={"request": [self._sent], "response": [self._answered]}
        )
        try:
            async with http, asyncio.timeout(timeout_seconds):
                reply = await send(http)
            # JSON can spell half of a surrogate pair, which no journal could store.
            return replace(reply, text=reply.text.encode(errors="replace").decode())
        except TimeoutError:
            detail = f"No reply came within {timeout_seconds:g} seconds."
            return self._refusal() or Reply(failure=ModelFailure.TIMEOUT, detail=detail)
        except sdk_error:
            detail = "The model's server could not be reached, or dropped the connection."
            return self._refusal() or Reply(failure=ModelFailure.UNREACHABLE, detail=detail)
        except (AttributeError, LookupError, TypeError, ValueError):
            # Neither SDK validates a response, so a wrong one fails wherever it is first read.
            detail = "The answer was not a model's reply. Check the server's address."
            return Reply(failure=ModelFailure.SERVER_ERROR, detail=detail)

    async def _sent(self, request: httpx2.Request) -> None:
        self._turned_away = None

    async def _answered(self, response: httpx2.Response) -> None:
        if not response.is_success:
            await response.aread()
            self._turned_away = response

    def _refusal(self) -> Reply | None:
        if self._turned_away is None:
            return None
        status, said = self._turned_away.status_code, self._turned_away.text
        otherwise = ModelFailure.SERVER_ERROR if status >= 500 else ModelFailure.BAD_REQUEST
        failure = _BY_STATUS.get(status, otherwise)
        if failure is ModelFailure.KEY_REFUSED:
            # Some servers quote part of the key that they refuse.
            said = f"Set {self._key_variable}."
        elif self._key:
            said = said.replace(self._key, "[key]")
        if status == 400 and any(sign in said for sign in ("context", "prompt is too long")):
            failure = ModelFailure.CONTEXT_EXCEEDED
        detail = f"The model's server answered {status}. {clean(said, _DETAIL_CHARACTERS)}"
        return Reply(failure=failure, detail=detail.strip())


def stopped(failure: ModelFailure | None, reason: object) -> str:
    """The detail for a reply that ended for `reason`."""
    fix = " Raise max_tokens." if failure is ModelFailure.CUT_OFF else ""
    return f"The reply ended with {clean(str(reason), 40)}.{fix}" if failure else ""


@cache
def _tls() -> ssl.SSLContext:
    return httpx2.create_ssl_context()
