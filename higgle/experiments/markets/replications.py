"""Independent replications of a market, for each combination of the values that are varied."""

import random
import sys
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, redirect_stdout
from itertools import product
from math import prod
from multiprocessing import get_context

from msgspec import Struct

from higgle import parties
from higgle.api import block_on
from higgle.experiments.markets.tally import Tally
from higgle.experiments.markets.trading import Market
from higgle.experiments.sweep import Progress
from protocol.errors import HiggleError, InputError
from protocol.seeds import derive_seed
from scenarios.population import Population, load_population

MAX_CELLS = 100

# One replication: a tally for each period.
History = list[Tally]


class Setting(Struct, frozen=True):
    """One cell: the values that were varied, and the population that they give."""

    params: dict[str, str]
    population: Population


def build_settings(
    source: str, vary: Mapping[str, Sequence[str]], overrides: Mapping[str, object]
) -> list[Setting]:
    if (count := prod(map(len, vary.values()))) > MAX_CELLS:
        raise InputError(f"The grid has {count:,} cells, and a market's limit is {MAX_CELLS}.")
    settings = []
    for values in product(*vary.values()):
        params = dict(zip(vary, values, strict=True))
        population = load_population(source, {**overrides, **params})
        for spec in (*population.buyer_negotiators, *population.supplier_negotiators):
            if spec.kind == "llm":
                raise InputError(f"{spec.where}: a market takes no models. Use `higgle sweep`.")
            parties.resolve(spec)
        settings.append(Setting(params, population))
    return settings


def replicate(
    settings: Sequence[Setting],
    replications: int,
    seed: int,
    workers: int,
    progress: Progress | None = None,
) -> list[list[History]]:
    """Each setting's histories. Replication n has the same seed in every one, which pairs them."""
    own = [derive_seed(seed, "market", str(number)) for number in range(replications)]
    populations, seeds = zip(*product((one.population for one in settings), own), strict=True)
    total, histories = sum(map(_purchases, populations)), []
    with ExitStack() as stack:
        played: Iterable[History] = map(_play, populations, seeds)
        if workers > 1:
            pool = ProcessPoolExecutor(min(workers, len(seeds)), get_context("spawn"))
            stack.callback(pool.shutdown, cancel_futures=True)
            played = pool.map(_play, populations, seeds)
        report, done = progress or (lambda done, total: None), 0
        report(done, total)
        try:
            for population, history in zip(populations, played, strict=True):
                histories.append(history)
                done += _purchases(population)
                report(done, total)
        except BrokenProcessPool as error:
            raise HiggleError("A worker died. Run with --workers 1 to see why.") from error
    return [histories[start : start + replications] for start in range(0, len(seeds), replications)]


def _purchases(population: Population) -> int:
    """How many are expected, which is near enough for telling the time left."""
    form = population.form
    return max(round(form.periods * sum(one.count * one.demand for one in form.buyers)), 1)


def _play(population: Population, seed: int) -> History:
    # A plugin should draw from `view.seed` and print nothing, but many do otherwise.
    random.seed(seed)
    with redirect_stdout(sys.stderr):
        return block_on(Market(population, seed).run())
