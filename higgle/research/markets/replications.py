"""Independent replications of a market, for each combination of the values that are varied."""

import random
import sys
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import redirect_stdout
from functools import partial
from itertools import product
from math import prod
from multiprocessing import get_context

from msgspec import Struct

from higgle.research.inputs.fingerprint import Files, read_files, references_of
from higgle.research.markets.tally import Tally
from higgle.research.markets.trading import Market
from higgle.research.runner.batch import Progress
from higgle.world import parties
from higgle.world.drivers import block_on
from negotiation.registry import files_from
from protocol.errors import HiggleError, InputError
from protocol.seeds import derive_seed
from scenarios.population import Population, load_population
from scenarios.schema import NegotiatorSpec

MAX_CELLS = 100

# One replication: a tally for each period.
History = list[Tally]
# What it is played from: a population and a seed.
_Market = tuple[Population, int]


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
        for spec in _negotiators(population):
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
    markets = list(product((one.population for one in settings), own))
    specs = (spec for one in settings for spec in _negotiators(one.population))
    files = read_files(one for spec in specs for one in references_of(spec))
    total, histories = sum(_purchases(population) for population, _ in markets), []
    report, done = progress or (lambda done, total: None), 0
    report(done, total)
    for history, (population, _) in zip(_play_all(markets, files, workers), markets, strict=True):
        histories.append(history)
        done += _purchases(population)
        report(done, total)
    starts = range(0, len(markets), replications)
    return [histories[start : start + replications] for start in starts]


def _play_all(markets: Sequence[_Market], files: Files, workers: int) -> Iterator[History]:
    """In order. What a dead worker took with it is played again, unless it does so twice."""
    play, done, died_at = partial(_play, files), 0, None
    if workers == 1:
        yield from map(play, markets)
        return
    while done < len(markets):
        pool = ProcessPoolExecutor(min(workers, len(markets) - done), get_context("spawn"))
        try:
            for history in pool.map(play, markets[done:]):
                done += 1
                yield history
        except BrokenProcessPool as error:
            if died_at == done:
                raise HiggleError(
                    f"A worker died twice, and {len(markets) - done:,} of {len(markets):,} "
                    "replications were lost, so no figure is given. Run the command again, "
                    "with --workers 1 to see why."
                ) from error
            died_at = done
        finally:
            pool.shutdown(cancel_futures=True)


def _negotiators(population: Population) -> tuple[NegotiatorSpec, ...]:
    return tuple(one.negotiator for one in population.buyers + population.suppliers)


def _purchases(population: Population) -> int:
    """How many are expected, which is near enough for telling the time left."""
    each_period = sum(one.count * one.demand for one in population.buyers)
    return max(round(population.periods * each_period), 1)


def _play(files: Files, market: _Market) -> History:
    population, seed = market
    # A plugin should draw from `view.seed` and print nothing, but many do otherwise.
    random.seed(seed)
    with redirect_stdout(sys.stderr), files_from(files):
        return block_on(Market(population, seed).run())
