"""What a folder holds: all that is needed to read its job, or to resume it."""

import platform
from collections.abc import Iterator
from importlib.metadata import version
from typing import Generic, Self

from pydantic import BaseModel, ConfigDict

from higgle.research.runner.job import AnyCell

FORMAT = 2


class Manifest(BaseModel, Generic[AnyCell]):
    model_config = ConfigDict(frozen=True)

    format: int = FORMAT
    command: str = "sweep"
    versions: dict[str, str]
    seed: int
    runs: int
    """In each cell."""
    chunk_runs: int
    plugins: dict[str, str]
    """The SHA-256 of each plugin, prompt and desk file, by its path or its module's name."""
    fingerprint: dict[str, dict[str, str]] = {}
    """Of every input outside the cells. Format 1 has none."""
    plugin_data: dict[str, dict[str, str]] = {}
    """The SHA-256 of each file that a plugin has read. It grows as the job runs."""
    timeout_seconds: float | None = None
    """As it was given. None is the default."""
    cells: tuple[AnyCell, ...]

    def blocks(self) -> Iterator[range]:
        """The ranges of runs. One block of one cell is a chunk, which is written at once."""
        return map(self.block_of, range(0, self.runs, self.chunk_runs))

    def block_of(self, run: int) -> range:
        start = run - run % self.chunk_runs
        return range(start, min(start + self.chunk_runs, self.runs))

    def continuing(self, earlier: Self) -> Self:
        """With the earlier chunks and labels, which its rows have, and the files' paths of now."""
        pairs = zip(earlier.cells, self.cells, strict=True)
        cells = tuple(new.model_copy(update={"params": old.params}) for old, new in pairs)
        return self.model_copy(update={"chunk_runs": earlier.chunk_runs, "cells": cells})


def versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("higgle", "numpy", "pyarrow")}
    return {**libraries, "python": platform.python_version()}
