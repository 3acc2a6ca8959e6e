"""What a sweep is: all that is needed to resume it, or to play any of its runs again."""

import platform
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

from pydantic import BaseModel, ConfigDict

from protocol.seeds import derive_seed
from scenarios.schema import Scenario

FORMAT = 1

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


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True)

    format: int = FORMAT
    versions: dict[str, str]
    seed: int
    runs: int
    """In each cell."""
    chunk_runs: int
    plugins: dict[str, str]
    """The SHA-256 of each plugin's file, by its path or its module's name."""
    cells: tuple[Cell, ...]

    def blocks(self) -> Iterator[range]:
        """The ranges of runs. One block of one cell is a chunk, which is written at once."""
        for start in range(0, self.runs, self.chunk_runs):
            yield range(start, min(start + self.chunk_runs, self.runs))

    def difference(self, other: "Manifest") -> str | None:
        """Why `other` would not give the same results, or None if it would."""
        if self.seed != other.seed:
            return f"its seed is {self.seed}"
        if self.runs != other.runs:
            return f"it has {self.runs:,} runs a cell"
        if self.versions["higgle"] != other.versions["higgle"]:
            return f"higgle {self.versions['higgle']} made it"
        if [cell.label for cell in self.cells] != [cell.label for cell in other.cells]:
            return "it has another scenario, or varies other values"
        pairs = zip(self.cells, other.cells, strict=True)
        if any(substance(a.scenario) != substance(b.scenario) for a, b in pairs):
            return "its scenario differs"
        changed = [name for name, hash in self.plugins.items() if other.plugins.get(name) != hash]
        return f"{changed[0]} has changed since" if changed else None


def run_seed(seed: int, run: int) -> int:
    """The same in every cell, which pairs the runs. Sweeps with different seeds share none."""
    return derive_seed(seed, "run", str(run))


def versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("higgle", "numpy", "pyarrow")}
    return {**libraries, "python": platform.python_version()}


def substance(scenario: Scenario) -> Any:
    """The scenario, without the notes that name a file as it was typed or a line in it."""

    def strip(value: Any) -> Any:
        if isinstance(value, dict):
            return {k: strip(v) for k, v in value.items() if k not in ("where", "notices")}
        return [strip(item) for item in value] if isinstance(value, list) else value

    return strip(scenario.model_dump(mode="json"))
