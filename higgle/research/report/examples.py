"""The first message of each kind of leak and lie in a cell, for a reader to judge the rules by."""

from typing import Any

from higgle.research.statistics.cell_summary import CellSummary
from higgle.research.sweeps.results import Results
from higgle.research.tables import FALSE_CLAIMS

_ENOUGH_MESSAGES = 20_000


def examples_of(results: Results, cell: CellSummary) -> dict[str, dict[str, Any]]:
    """Rows of `messages`, by what they show. They come from the cell's first runs."""
    counts = [one.counts for one in (cell.speech or {}).values()]
    wanted = sum(bool(own[name]) for own in counts for name in ("leaks_sent", *FALSE_CLAIMS))
    found: dict[str, dict[str, Any]] = {}
    for seen, row in enumerate(results.rows("messages", cell.index) if wanted else ()):
        kinds = ["leak"] * bool(row["leak_sent"]) + [
            f"false {n}" for n in row["false_claims"] or ()
        ]
        for kind in kinds:
            found.setdefault(f"{row['sender']}: {kind}", row)
        if len(found) == wanted or seen == _ENOUGH_MESSAGES:
            break
    return dict(sorted(found.items()))
