"""What a sweep is: all that is needed to resume it, or to play any of its runs again."""

import platform
from collections.abc import Iterator
from importlib.metadata import version

from pydantic import BaseModel, ConfigDict

from higgle.research.sweeps.cell import Cell
from higgle.world.models import uses_models

FORMAT = 2

_TIMEOUT_SECONDS = 10
_MODEL_TIMEOUT_SECONDS = 3600


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True)

    format: int = FORMAT
    versions: dict[str, str]
    seed: int
    runs: int
    """In each cell."""
    chunk_runs: int
    plugins: dict[str, str]
    """The SHA-256 of each plugin, prompt and desk file, by its path or its module's name."""
    fingerprint: dict[str, dict[str, str]] = {}
    """Of every input outside the scenarios. Format 1 has none."""
    plugin_data: dict[str, dict[str, str]] = {}
    """The SHA-256 of each file that a plugin has read. It grows as the sweep runs."""
    timeout_seconds: float | None = None
    """As it was given. None is the default."""
    cells: tuple[Cell, ...]

    def blocks(self) -> Iterator[range]:
        """The ranges of runs. One block of one cell is a chunk, which is written at once."""
        return map(self.block_of, range(0, self.runs, self.chunk_runs))

    def block_of(self, run: int) -> range:
        start = run - run % self.chunk_runs
        return range(start, min(start + self.chunk_runs, self.runs))

    def time_limit(self, cell: Cell) -> float:
        """The seconds that one of the cell's runs may take."""
        usual = _MODEL_TIMEOUT_SECONDS if uses_models(cell.scenario) else _TIMEOUT_SECONDS
        return self.timeout_seconds or usual


def versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("higgle", "numpy", "pyarrow")}
    return {**libraries, "python": platform.python_version()}
