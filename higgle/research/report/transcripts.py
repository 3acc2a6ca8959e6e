"""The runs that a report shows in full, read from the sweep's tables. Nothing is played again."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from msgspec import Struct

from higgle.research.lookup import rows_of
from higgle.research.sweeps.results import Results

Row = dict[str, Any]


class Transcript(Struct, frozen=True):
    """`rounds` maps a round, and then a supplier and a sender, to that side's offer."""

    cell: int
    run: Row
    negotiations: list[Row]
    rounds: dict[int, dict[tuple[str, str], Row]]

    @property
    def anchor(self) -> str:
        return anchor(self.cell, self.run["run"])


def anchor(cell: int, run: int) -> str:
    return f"cell-{cell}-run-{run}"


def read_transcripts(results: Results, cell: int, runs: Collection[int]) -> list[Transcript]:
    lost = {run for table in results.chunks("lost", cell) for run in table["run"].to_pylist()}
    tables = rows_of(results, cell, set(runs) - lost)
    found = {
        row["run"]: Transcript(cell, row, [], defaultdict(dict))
        for row in tables["runs"].to_pylist()
    }
    for row in tables["negotiations"].to_pylist():
        found[row["run"]].negotiations.append(row)
    for row in tables["offers"].to_pylist():
        found[row["run"]].rounds[row["round"]][row["supplier"], row["sender"]] = row
    return list(found.values())
