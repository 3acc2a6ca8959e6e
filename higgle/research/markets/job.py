"""A market as a job: each run is a replication, with a row for each of its periods."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import pyarrow as pa

from higgle.research.cell import BaseCell, Change, reseated, worded_alike
from higgle.research.markets.tally import MarketTally
from higgle.research.markets.trading import Market
from higgle.research.runner.folder import Folder
from higgle.research.runner.job import FAILURES, RUN_SECONDS, Job
from higgle.research.sweeps.grid import combinations
from higgle.research.tables import SPOKEN, schema, spoken_schemas
from higgle.world import parties
from negotiation.llm.settings import KIND
from protocol.errors import InputError
from protocol.rulebook import BUYER, SUPPLIER, Side
from protocol.seeds import derive_seed
from scenarios.population import Population, load_population
from scenarios.schema import NegotiatorSpec, Speech, substance

MAX_CELLS = 100

# Some thirty times what the built-in negotiators need.
_PURCHASE_SECONDS = 0.1
_CHUNK_PURCHASES = 100
_SUMS = (
    *("suppliers", "purchases", "deals", "reneged"),
    *("paid_minor", "value_minor", "cost_minor", "best_gains_minor"),
)
_COUNTERS = {"outcomes": pa.string(), "sold": pa.string(), "sold_by_group": pa.int32()}


class MarketCell(BaseCell):
    population: Population

    @property
    def speech(self) -> Speech:
        return self.population.research.speech

    @property
    def purchases(self) -> int:
        """How many a replication is expected to make."""
        each_period = sum(one.count * one.demand for one in self.population.buyers)
        return max(round(self.population.periods * each_period), 1)

    def seats(self) -> list[tuple[NegotiatorSpec, Side]]:
        sides = (self.population.buyers, BUYER), (self.population.suppliers, SUPPLIER)
        return [(group.negotiator, side) for groups, side in sides for group in groups]

    def substance(self) -> dict[str, Any]:
        return {**substance(self.population), "name": ""}

    def with_negotiators(self, change: Change) -> Self:
        old = self.population
        groups = {
            "buyers": reseated(old.buyers, change),
            "suppliers": reseated(old.suppliers, change),
        }
        return self.model_copy(update={"population": old.model_copy(update=groups)})


class MarketJob(Job[MarketCell]):
    command, unit, cell_type = "market", "replications", MarketCell
    optional_tables, takes_free_speech = SPOKEN, True
    schemas: ClassVar = {
        **spoken_schemas(period=pa.int32(), buyer=pa.string()),
        "periods": schema(
            period=pa.int32(),
            **dict.fromkeys(_SUMS, pa.int64()),
            **{name: pa.map_(key, pa.int64()) for name, key in _COUNTERS.items()},
            reputations=pa.map_(pa.int32(), pa.float64()),
            first_failure=pa.string(),
        ),
        "runs": schema(seed=pa.int64(), **FAILURES),
    }

    @staticmethod
    def run_seed(seed: int, run: int) -> int:
        return derive_seed(seed, "market", str(run))

    @staticmethod
    def most_runs(cell: MarketCell) -> int:
        return _CHUNK_PURCHASES // cell.purchases

    @staticmethod
    def time_limit(cell: MarketCell) -> float:
        return round(RUN_SECONDS + _PURCHASE_SECONDS * cell.purchases)

    async def play(self, run: int, seed: int) -> None:
        market = Market(self.cell.population, seed, self.cell.writes_text)
        periods = market.run() if self.cell.is_coded else await market.run_async()
        for period, tally in enumerate(periods, 1):
            self.add("periods", run, period=period, **vars(tally))
        for table, row in market.spoken:
            self.add(table, run, **row)
        failed = sum(one.outcomes["failed"] for one in periods)
        first = next((one.first_failure for one in periods if one.first_failure), "")
        self.add("runs", run, seed=seed, failed=failed, first_failure=first)


def market_cells(
    source: str, vary: Mapping[str, Sequence[str]], overrides: Mapping[str, object]
) -> list[MarketCell]:
    cells = [
        MarketCell(params=params, population=load_population(source, {**overrides, **params}))
        for params in combinations(vary, MAX_CELLS)
    ]
    for spec, _ in (seat for cell in cells for seat in cell.seats()):
        if spec.kind == KIND:
            raise InputError(f"{spec.where}: a market takes no models. Use `higgle sweep`.")
        parties.resolve(spec, isolated=True)
    return worded_alike(cells)


def histories(folder: Folder[MarketCell], cell: int) -> dict[int, list[MarketTally]]:
    """For each of the cell's finished replications, a tally for each period."""
    found: dict[int, list[MarketTally]] = {}
    for row in folder.rows("periods", cell):
        values = {name: row[name] for name in (*_SUMS, "first_failure")}
        values |= {name: Counter(dict(row[name])) for name in _COUNTERS}
        tally = MarketTally(**values, reputations=dict(row["reputations"]))
        found.setdefault(row["run"], []).append(tally)
    return found
