"""A sweep as a job: each run is a purchase, with a row for each negotiation and each offer."""

from functools import partial
from typing import ClassVar

import pyarrow as pa
from msgspec import Struct

from higgle.research.cell import Cell
from higgle.research.rows import Rows
from higgle.research.runner.job import MODEL_RUN_SECONDS, RUN_SECONDS, Chunk, PurchaseJob
from higgle.research.runner.recordings import origin_of
from higgle.research.sweeps import format_1
from higgle.research.tables import FINISHED, SCHEMAS, SPOKEN
from higgle.world.simulation import Run
from negotiation.llm.usage import tally
from negotiation.view import Decision, NegotiatorFailure, View
from protocol.seeds import derive_seed


def run_seed(seed: int, run: int) -> int:
    """Sweeps with different seeds share no run."""
    return derive_seed(seed, "run", str(run))


class SweepJob(PurchaseJob[Cell]):
    command, unit = "sweep", "purchases"
    schemas: ClassVar = {name: SCHEMAS[name] for name in FINISHED}
    optional_tables = ("journals", *SPOKEN)
    forfeits = keeps_recordings = takes_free_speech = True
    run_seed, upgrade = staticmethod(run_seed), staticmethod(format_1.upgrade)
    origin = staticmethod(origin_of)

    def __init__(self, chunk: Chunk[Cell]) -> None:
        super().__init__(chunk, writes_text=chunk.cell.writes_text)
        self._purchases = Rows(chunk.index, chunk.cell)
        if (forfeit := chunk.forfeit) is not None:
            # The run has its draws and no moves, so that what was at stake in it still counts.
            failure = NegotiatorFailure(forfeit.cause, forfeit.detail)
            self.simulation.buyer_negotiator = partial(_Absent, failure)

    @staticmethod
    def most_runs(cell: Cell) -> int:
        # The journal of an order of many lines spells them all out at every move.
        lines = 1 + len(cell.scenario.buyer.lines)
        return 1 if cell.uses_models else PurchaseJob.most_runs(cell) // lines

    @staticmethod
    def time_limit(cell: Cell) -> float:
        return MODEL_RUN_SECONDS if cell.uses_models else RUN_SECONDS

    @staticmethod
    def workers(cell: Cell) -> None:
        return None

    def keep(self, run: int, seed: int, played: Run) -> None:
        cost: float | None = 0.0
        if self.uses_models:
            # What a run spent before it took its worker down is not known.
            usd = None if self.chunk.forfeit else tally(self.calls[seed]).cost_usd
            cost = None if usd is None else float(usd)
        self._purchases.add(run, seed, played, cost)

    def tables(self) -> dict[str, pa.Table]:
        return self._purchases.tables()


class _Absent(Struct):
    failure: NegotiatorFailure

    def decide(self, view: View) -> Decision:
        raise self.failure
