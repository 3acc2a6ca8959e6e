"""A cell's finished replications, read from its tables as sums with a row for each replication."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from msgspec import Struct
from numpy.typing import NDArray

from higgle.research.markets.cell import MarketCell
from higgle.research.markets.traders import Book
from higgle.research.runner.folder import Folder

Sums = dict[str, NDArray[np.float64]]

_ROWS_AT_ONCE = 100_000
# Each of these is missing in some periods, so the periods that have it are counted too.
_OPTIONAL = ("competitive_low_minor", "mean_list_price_minor", "concentration")
_AGENTS_SUMS = (*Book.__struct_fields__, "reputation")


class History(Struct, frozen=True):
    """`windows` has a column for each stretch of periods, and `ends` the last period of each."""

    runs: list[int]
    ends: list[int]
    windows: Sums
    final: Sums
    whole: Sums

    def window(self, place: int) -> Sums:
        return {name: sums[:, place] for name, sums in self.windows.items()}


def read_history(folder: Folder[MarketCell], cell: int, most_windows: int = 1) -> History:
    form, runs = folder.manifest.cells[cell].population, list(folder.rows("runs", cell))
    periods = form.periods
    numbers, count = np.array([one["run"] for one in runs]), min(periods, most_windows)
    names = [
        *folder.job.schemas["periods"].names[3:],
        *(f"has_{n}" for n in (*_OPTIONAL, "period")),
    ]
    windows = {name: np.zeros((len(runs), count)) for name in names}
    final, listed = {name: np.zeros(len(runs)) for name in names}, np.zeros(len(runs))
    for columns in _columns(folder, cell):
        row, period = np.searchsorted(numbers, columns["run"]), columns["period"].astype(np.int64)
        is_final = period > periods - form.final_periods
        for name in names:
            np.add.at(windows[name], (row, (period - 1) * count // periods), columns[name])
            np.add.at(final[name], row[is_final], columns[name][is_final])
        listed[row[period == periods]] = (columns["suppliers"] - columns["left"])[period == periods]
    whole = {name: sums.sum(axis=1) for name, sums in windows.items()}
    for sums, name in ((whole, "concentration"), (final, "final_concentration")):
        # These two are not means over the periods: all sales are pooled, and the end is counted.
        sums["concentration"] = np.array([one[name] or 0 for one in runs], np.float64)
        sums["has_concentration"] = (sums["concentration"] > 0).astype(np.float64)
        sums["listed"] = listed * sums["has_period"]
    windows["listed"] = windows["suppliers"]
    ends = [-(-(place + 1) * periods // count) for place in range(count)]
    return History(numbers.tolist(), ends, windows, final, whole)


def read_groups(
    folder: Folder[MarketCell], cell: int, runs: list[int]
) -> dict[str, dict[str, Sums]]:
    """By side, for each group: its books, its `members`, and those that `stayed`."""
    form, rows = folder.manifest.cells[cell].population, {run: n for n, run in enumerate(runs)}
    names = (*_AGENTS_SUMS, "members", "stayed")
    found = {
        side: {one.name: {name: np.zeros(len(runs)) for name in names} for one in groups}
        for side, groups in (("buyer", form.buyers), ("supplier", form.suppliers))
    }
    wanted = [(name, "sum") for name in _AGENTS_SUMS]
    for table in folder.chunks("agents", cell):
        grouped = table.group_by(["run", "side", "group"], use_threads=False)
        for one in grouped.aggregate([*wanted, ("name", "count"), ("left", "count")]).to_pylist():
            sums = {name: one[f"{name}_sum"] or 0 for name in _AGENTS_SUMS}
            members = one["name_count"]
            sums |= {"members": members, "stayed": members - one["left_count"]}
            for name, value in sums.items():
                found[one["side"]][one["group"]][name][rows[one["run"]]] = value
    return found


def _columns(folder: Folder[MarketCell], cell: int) -> Iterator[Sums]:
    for table in folder.chunks("periods", cell):
        for batch in table.to_batches(_ROWS_AT_ONCE):
            columns = {name: _numbers(batch[name]) for name in batch.schema.names}
            known = {f"has_{n}": np.isfinite(columns[n]) * 1.0 for n in (*_OPTIONAL, "period")}
            yield {name: np.nan_to_num(column) for name, column in columns.items()} | known


def _numbers(column: pa.Array) -> NDArray[np.float64]:
    return np.asarray(column.to_numpy(zero_copy_only=False), np.float64)
