"""A round against three suppliers, over a round against one: `python benchmarks/model_round.py`.

Claude plays every party through the real SDK, against a loopback server that takes a second a call.
"""

import asyncio
import os
import statistics
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

from higgle.operations import purchases
from higgle.store.store import Store
from higgle.world.models import with_models
from negotiation.journal import Moved
from scenarios.load import load_scenario
from tests.model_server import model_server

MODEL = "claude-haiku-5-5"
ROUNDS = 4
TARGET = 1.2


async def round_seconds(suppliers: int) -> float:
    """From one round's first move to the next one's. Costs are too high for an early deal."""
    mills = [{"name": f"Mill {n}", "list_price": 120, "cost": 100} for n in range(suppliers)]
    scenario = load_scenario("demo", {"rounds": ROUNDS, "suppliers": mills})
    scenario = await purchases.prepare(with_models(scenario, MODEL, MODEL), "a2a")
    starts: dict[int, float] = {}

    def watch(event: object) -> None:
        if isinstance(event, Moved):
            starts.setdefault(event.round, time.perf_counter())

    with tempfile.TemporaryDirectory() as folder, Store(Path(folder)) as store:
        result = await purchases.start(store, scenario, 0, "a2a", watch)
    if result.models.failures or len(starts) != ROUNDS:
        sys.exit(f"The purchase did not play every round: {result.models.failures}")
    return statistics.mean(later - earlier for earlier, later in pairwise(starts.values()))


def main() -> None:
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "STRIPE_", "HIGGLE_")):
            del os.environ[name]
    with model_server(os.environ.__setitem__) as server:
        server.delay_seconds = 1
        one, three = (asyncio.run(round_seconds(count)) for count in (1, 3))
    print(f"A round takes {one:.2f} s against one supplier and {three:.2f} s against three.")
    print(f"The ratio is {three / one:.2f}; the target is at most {TARGET}.")


if __name__ == "__main__":
    main()
