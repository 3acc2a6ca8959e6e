"""A purchase from Python."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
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
) -> Result:
    """Make one purchase. `scenario` is a loaded one, a path or a bundled name.

    Without a `state` folder nothing is kept, so a deal that waits for a person cannot be approved.
    """
    if transport not in get_args(Transport):
        raise InputError(f"The transport must be one of {', '.join(get_args(Transport))}.")
    loaded = scenario if isinstance(scenario, Scenario) else load_scenario(scenario)

    async def purchase() -> Result:
        prepared = await market.prepare(loaded, transport)
        place = TemporaryDirectory() if state is None else nullcontext(state)
        with place as folder, Store(Path(folder)) as store:
            return await market.start(store, prepared, seed, transport)

    return block_on(purchase())


def block_on(work: Coroutine[Any, Any, _T]) -> _T:
    """Run it to its end, on a thread of its own if this one has a loop, as a notebook's does."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, work).result()
    return asyncio.run(work)
