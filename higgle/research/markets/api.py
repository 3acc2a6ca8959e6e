"""A market from Python."""

from collections.abc import Iterable, Mapping
from decimal import Decimal
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any
from warnings import warn

from higgle.research.markets.cell import MarketCell, market_cells
from higgle.research.markets.findings import Findings, summarise
from higgle.research.markets.job import MarketJob
from higgle.research.runner.api import Arguments, Field
from higgle.research.runner.folder import Folder
from higgle.research.statistics.json_fields import plain


class MarketResults(Folder[MarketCell]):
    """A market's tables, and the fields of `higgle market --json`. It is made from a folder."""

    complete = Field[bool]()
    lost, unplayed = Field[int](), Field[int]()
    cells = Field[list[dict[str, Any]]]()

    def __init__(self, folder: str | PathLike[str]) -> None:
        super().__init__(folder, MarketJob)

    @cached_property
    def findings(self) -> list[Findings]:
        return list(summarise(self))

    @cached_property
    def _document(self) -> dict[str, Any]:
        return self.document()

    def document(self) -> dict[str, Any]:
        manifest = self.manifest
        name = manifest.cells[0].population.name
        head = {"name": name, "seed": manifest.seed, "replications": manifest.runs}
        return {**head, **self.completion().fields(), "cells": plain(self.findings)}

    def __repr__(self) -> str:
        lines = [
            f"  {cell.label}: {found['purchases']:,} purchases, "
            f"mean unit price {found['mean_unit_price']}"
            for cell, found in zip(self.manifest.cells, self.cells, strict=True)
        ]
        lacks = [] if self.complete else [f"  Incomplete. {self.completion().shortfall}"]
        return "\n".join([f"Market in {self.path}", *lines, *lacks])


def market(
    population: str | Path = "denim",
    *,
    vary: Mapping[str, Iterable[object]] | None = None,
    overrides: Mapping[str, object] | None = None,
    replications: int = 10,
    seed: int = 0,
    out: str | Path | None = None,
    words: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
    max_cost: Decimal | float | None = None,
    replay: str | Path | None = None,
    progress: bool = True,
) -> MarketResults:
    """Run `replications` independent markets for each combination of the values in `vary`.

    `population` is a path or a bundled name, and `overrides` change its keys as `--set` does. With
    `words`, coded agents word their messages too. The rest is as for `sweep`.
    """
    cells = market_cells(population, vary or {}, overrides or {}, writes_text=words)
    for notice in (notice for cell in cells for notice in cell.notices()):
        warn(notice, stacklevel=2)
    how = Arguments(out, workers, scheduler, timeout, max_cost, replay, progress)
    return MarketResults(how.run(MarketJob, cells, replications, seed))
