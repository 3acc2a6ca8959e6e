"""A market as a job: each run is a replication."""

from collections.abc import Iterable
from typing import ClassVar

import pyarrow as pa

from higgle.research.markets.cell import MarketCell
from higgle.research.markets.period import Period
from higgle.research.markets.recorder import Recorder
from higgle.research.markets.tables import SCHEMAS
from higgle.research.markets.trip import Trip
from higgle.research.runner.batch import MAX_TIMEOUT_SECONDS
from higgle.research.runner.job import MODEL_RUN_SECONDS, RUN_SECONDS, Chunk, Job
from higgle.research.runner.outages import Loss, model_outage
from higgle.research.runner.recordings import origin_of
from higgle.research.runner.spool import Row, Spool, Spooled
from protocol.seeds import derive_seed

# Some fifty times what the built-in negotiators need for a purchase, and a supplier for a period.
_PURCHASE_SECONDS, _LISTING_SECONDS = 0.1, 0.001
_CHUNK_PURCHASES = 100


class _Outage(Exception):
    """Ends a replication at once. All that came after would follow from the outage."""


class MarketJob(Job[MarketCell]):
    command, unit, cell_type = "market", "replications", MarketCell
    schemas: ClassVar = SCHEMAS
    optional_tables = ("speech",)
    keeps_recordings = takes_free_speech = True
    origin = staticmethod(origin_of)

    def __init__(self, chunk: Chunk[MarketCell]) -> None:
        super().__init__(chunk)
        self._spools = self._empty_spools()

    @staticmethod
    def run_seed(seed: int, run: int) -> int:
        return derive_seed(seed, "market", str(run))

    @staticmethod
    def most_runs(cell: MarketCell) -> int:
        return 1 if cell.uses_models else _CHUNK_PURCHASES // cell.purchases

    @staticmethod
    def time_limit(cell: MarketCell) -> float:
        form = cell.population
        each = _PURCHASE_SECONDS
        if cell.calls_servers:
            each = MODEL_RUN_SECONDS
        elif cell.uses_models:
            each = RUN_SECONDS
        listings = form.periods * sum(one.count for one in form.suppliers)
        seconds = RUN_SECONDS + each * cell.purchases + _LISTING_SECONDS * listings
        return min(round(seconds), MAX_TIMEOUT_SECONDS)

    async def play(self, run: int, seed: int) -> Loss | None:
        self._recorder = Recorder(self._add, (self.chunk.index, run), self.cell.keeps_moves)
        if self.cell.uses_models:
            self.calls[seed] = []
        self._calls = self.calls.get(seed, [])
        market = self.cell.begin(seed, self.model_client, self)
        try:
            await market.run()
        except _Outage as outage:
            self.model_client.raise_on_miss()
            # A chunk with a model has this one run.
            self._spools = self._empty_spools()
            loss: Loss = outage.args[0]
            return loss
        self._recorder.on_end(market)
        return None

    def on_trip(self, period: Period, trip: Trip) -> None:
        self._calls += trip.log.calls
        if (loss := model_outage(trip.log)) is not None:
            raise _Outage(loss)
        self._recorder.on_trip(period, trip)

    def on_period(self, period: Period) -> None:
        self._recorder.on_period(period)

    def tables(self) -> dict[str, pa.Table | Spooled]:
        return {name: spool.close() for name, spool in self._spools.items()}

    def _add(self, table: str, rows: Iterable[Row]) -> None:
        self._spools[table].extend(rows)

    def _empty_spools(self) -> dict[str, Spool]:
        return {name: Spool(schema, self.chunk.scratch) for name, schema in SCHEMAS.items()}
