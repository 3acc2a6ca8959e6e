"""A purchase from Python."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext, suppress
from numbers import Integral
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar, get_args

from higgle import market
from higgle.result import Result
from higgle.store.store import Store, Transport
from protocol.errors import InputError
from scenarios.load import load_scenario
from scenarios.schema import Scenario

_T = TypeVar("_T")


def run(
    scenario: Scenario | str | Path = "demo",
    *,
    seed: int = 0,
    transport: Transport = "a2a",
    state: str | Path | None = None,
    again: bool = False,
) -> Result:
    """Make one purchase. `scenario` is a loaded one, a path or a bundled name.

    Without a `state` folder nothing is kept, so a deal that waits for a person cannot be approved.
    With one, an unfinished purchase of the same order is carried on or named in an `InputError`,
    unless `again` asks for a second.
    """
    if transport not in get_args(Transport):
        raise InputError(f"The transport must be one of {', '.join(get_args(Transport))}.")
    if not isinstance(seed, Integral):
        raise InputError(f"The seed must be a whole number, not {seed!r}.")
    loaded = scenario if isinstance(scenario, Scenario) else load_scenario(scenario)

    async def purchase() -> Result:
        prepared = await market.prepare(loaded, transport)
        place = TemporaryDirectory() if state is None else nullcontext(state)
        with place as folder, Store(Path(folder)) as store:
            return await market.start(store, prepared, int(seed), transport, again=again)

    return block_on(purchase())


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
