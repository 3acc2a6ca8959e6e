"""One chunk's results, as arrays to calculate with."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from higgle.experiments.intervals import Column
from scenarios.schema import Scenario

Mask = NDArray[np.bool_]


class Sample:
    """Amounts are in minor units. Those of a deal are 0 in a run without one."""

    def __init__(self, scenario: Scenario, runs: pa.Table, negotiations: pa.Table) -> None:
        self.runs, self.negotiations = runs, negotiations
        self.size: int = len(runs)
        self.first_run: int = runs["run"][0].as_py()
        self.deal: Mask = runs["deal"].to_numpy()
        self.outcome = self.words("outcome")
        self.price, self.total = self.numbers("unit_price_minor"), self.numbers("total_minor")
        self.value, self.quantity = self.numbers("value_minor"), self.numbers("quantity")
        self.winner_cost = self.numbers("winner_cost_minor")
        self.lowest_cost = self.numbers("lowest_cost_minor", missing=np.inf)
        self.ceiling: Column = np.minimum(self.value, scenario.buyer.budget_minor or np.inf)
        # For each negotiation, its run's place in the arrays above.
        self.place: NDArray[np.int64] = negotiations["run"].to_numpy() - self.first_run
        self.cause = self.of_negotiations("cause")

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
