"""One chunk's results, as arrays to calculate with."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from higgle.research.statistics.intervals import Column
from higgle.research.tables import of_runs
from scenarios.schema import Scenario

Mask = NDArray[np.bool_]


class Sample:
    """Amounts are in minor units. Those of a deal are 0 in a run without one."""

    def __init__(self, scenario: Scenario, runs: pa.Table, negotiations: pa.Table) -> None:
        self._scenario, self.runs, self.negotiations = scenario, runs, negotiations
        self.size: int = len(runs)
        # Each run's number, in order. A lost run leaves a gap.
        self.run: NDArray[np.int64] = runs["run"].to_numpy()
        self.deal: Mask = runs["deal"].to_numpy()
        self.outcome = self.words("outcome")
        self.price, self.total = self.numbers("unit_price_minor"), self.numbers("total_minor")
        self.value, self.quantity = self.numbers("value_minor"), self.numbers("quantity")
        self.winner_cost = self.numbers("winner_cost_minor")
        self.lowest_cost = self.numbers("lowest_cost_minor", missing=np.inf)
        self.ceiling: Column = np.minimum(self.value, scenario.buyer.budget_minor or np.inf)
        # For each negotiation, its run's place in the arrays above.
        self.place: NDArray[np.int64] = np.searchsorted(self.run, negotiations["run"].to_numpy())
        self.cause = self.of_negotiations("cause")

    def shared_with(self, other: "Sample") -> "Sample":
        """The runs that the other has too, so that the two pair up."""
        if np.array_equal(self.run, other.run):
            return self
        tables = (of_runs(table, other.run) for table in (self.runs, self.negotiations))
        return Sample(self._scenario, *tables)

    def numbers(self, column: str, missing: float = 0.0) -> Column:
        values = np.asarray(self.runs[column].to_numpy(), np.float64)
        return np.where(np.isnan(values), missing, values)

    def words(self, column: str) -> NDArray[Any]:
        return np.asarray(self.runs[column].to_numpy())

    def of_negotiations(self, column: str) -> NDArray[Any]:
        return np.asarray(self.negotiations[column].to_numpy())

    def by_run(self, amounts: NDArray[Any]) -> Column:
        """Something of each negotiation, added up for each run."""
        return np.bincount(self.place, amounts, self.size).astype(np.float64)
