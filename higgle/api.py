"""A purchase from Python."""

from contextlib import nullcontext
from numbers import Integral
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

from msgspec.structs import replace

from higgle.operations import notifications, purchases
from higgle.store.result import Result
from higgle.store.store import Store, Transport
from higgle.world.drivers import block_on
from protocol.errors import InputError
from scenarios.load import load_scenario
from scenarios.schema import Scenario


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
    unless `again` asks for a second, and a failure to notify an approver is among the `notices`.
    """
    if transport not in get_args(Transport):
        raise InputError(f"The transport must be one of {', '.join(get_args(Transport))}.")
    if not isinstance(seed, Integral):
        raise InputError(f"The seed must be a whole number, not {seed!r}.")
    loaded = scenario if isinstance(scenario, Scenario) else load_scenario(scenario)
    if state is not None:
        notifications.configured()

    async def purchase() -> Result:
        prepared = await purchases.prepare(loaded, transport)
        place = TemporaryDirectory() if state is None else nullcontext(state)
        with place as folder, Store(Path(folder)) as store:
            result = await purchases.start(store, prepared, int(seed), transport, again=again)
            warnings = [] if state is None else await notifications.notify_briefly(store)
            return replace(result, notices=(*result.notices, *warnings))

    return block_on(purchase())
