"""A cell of a sweep, and the seeds of its runs."""

from pydantic import BaseModel, ConfigDict

from protocol.seeds import derive_seed
from scenarios.schema import Scenario

Param = str | int | float


class Cell(BaseModel):
    """One point of the grid: the values that were varied, and the scenario that they give."""

    model_config = ConfigDict(frozen=True)

    params: dict[str, Param]
    scenario: Scenario

    @property
    def label(self) -> str:
        pairs = ", ".join(f"{path}={value}" for path, value in self.params.items())
        return pairs or self.scenario.name


def run_seed(seed: int, run: int) -> int:
    """The same in every cell, which pairs the runs. Sweeps with different seeds share none."""
    return derive_seed(seed, "run", str(run))
