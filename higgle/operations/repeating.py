"""Work that a service does again and again, for as long as it runs."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from protocol.errors import HiggleError

_PAUSE_AFTER_FAILURE_SECONDS = 60

_log = logging.getLogger(__name__)


@asynccontextmanager
async def repeating(
    name: str, work: Callable[[], Awaitable[object]], pause_seconds: float
) -> AsyncIterator[None]:
    """A failure is logged, and never ends the repeats."""

    async def repeat() -> None:
        while True:
            try:
                await work()
            except HiggleError as error:
                _log.warning("%s failed", name, extra={"fields": {"problem": str(error)}})
                await asyncio.sleep(_PAUSE_AFTER_FAILURE_SECONDS)
            except Exception:
                _log.exception("%s failed", name)
                await asyncio.sleep(_PAUSE_AFTER_FAILURE_SECONDS)
            await asyncio.sleep(pause_seconds)

    task = asyncio.create_task(repeat())
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])
