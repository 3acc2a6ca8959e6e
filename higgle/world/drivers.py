"""What runs the I/O that a purchase waits for."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

_T = TypeVar("_T")


def block_on(work: Coroutine[Any, Any, _T]) -> _T:
    """Run it to its end, on a thread of its own if this one has a loop, as a notebook's does."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        return _on_own_thread(work)
    return asyncio.run(work)


def _on_own_thread(work: Coroutine[Any, Any, _T]) -> _T:
    started: Future[asyncio.Task[_T]] = Future()

    async def watched() -> _T:
        task = asyncio.create_task(work)
        started.set_result(task)
        return await task

    with ThreadPoolExecutor(1) as thread:
        done = thread.submit(asyncio.run, watched())
        try:
            return done.result()
        finally:
            # Interrupting a notebook reaches this thread alone. The purchase must not go on to pay.
            if not done.done():
                task = started.result()
                with suppress(RuntimeError):  # Its loop has just closed.
                    task.get_loop().call_soon_threadsafe(task.cancel)
