"""The runs that a report shows in full, read from the sweep's tables. Nothing is played again."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from msgspec import Struct

from higgle.research.sweeps.results import Results

Row = dict[str, Any]


class OfferGrid(Struct, frozen=True):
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


def read_transcripts(results: Results, cell: int, runs: Collection[int]) -> list[OfferGrid]:
    runs = set(runs) - {row["run"] for row in results.rows_of("lost", cell, runs)}
    found = {
        row["run"]: OfferGrid(cell, row, [], defaultdict(dict))
        for row in results.rows_of("runs", cell, runs)
    }
    for row in results.rows_of("negotiations", cell, runs):
        found[row["run"]].negotiations.append(row)
    for row in results.rows_of("offers", cell, runs):
        found[row["run"]].rounds[row["round"]][row["supplier"], row["sender"]] = row
    return list(found.values())
