"""Reading a results folder: a manifest, copies of the inputs, and Parquet files for each chunk."""

import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from os import PathLike
from pathlib import Path
from typing import Any, Generic

import pyarrow as pa
from msgspec import Struct

from higgle.research.runner.job import AnyCell, Job
from higgle.research.runner.manifest import FORMAT, Manifest
from higgle.research.runner.outages import by_cause
from higgle.research.tables import SCHEMAS, from_parquet, joined, of_runs
from negotiation.llm.call import ModelFailure
from negotiation.llm.token_prices import format_usd
from protocol.errors import HiggleError, InputError

MANIFEST = "manifest.json"


class Completion(Struct, frozen=True, kw_only=True):
    """How much of a job is done. `losses` counts the lost runs by cause."""

    unit: str
    planned: int
    unplayed: int
    losses: dict[str, int]
    first_loss: str | None

    @property
    def lost(self) -> int:
        return sum(self.losses.values())

    @property
    def complete(self) -> bool:
        return not (self.lost or self.unplayed)

    @property
    def shortfall(self) -> str:
        """What an incomplete job lacks, for a terminal or a report."""
        lost = f"{self.lost:,} were lost ({by_cause(self.losses)})" if self.losses else ""
        unplayed = f"{self.unplayed:,} were not played" if self.unplayed else ""
        lacks = " and ".join(filter(None, (lost, unplayed)))
        return f"Of {self.planned:,} {self.unit}, {lacks}. No figure counts them."

    def fields(self) -> dict[str, Any]:
        """What every batch command's JSON says of it."""
        return {"complete": self.complete, "lost": self.lost, "unplayed": self.unplayed}


class Folder(Generic[AnyCell]):
    """The stored runs of a job, which may be unfinished or have lost some.

    If a job has just been run into it: what its models `spent_usd`, and the runs that it `added`.
    """

    spent_usd, added = Decimal(0), 0

    def __init__(self, place: str | PathLike[str], job: type[Job[AnyCell]]) -> None:
        # The place is kept, since a temporary folder lasts only while something refers to it.
        self.path, self.job, self._place = Path(place), job, place
        self.manifest = self._read_manifest()

    def __fspath__(self) -> str:
        return str(self.path)

    @property
    def scratch(self) -> Path:
        """Where unfinished files lie while a job runs. Parquet readers pass over the name."""
        return self.path.absolute() / ".scratch"

    def chunks(
        self, name: str, cell: int | None = None, columns: Sequence[str] | None = None
    ) -> Iterator[pa.Table]:
        """A table in pieces that each fit in memory, ordered by cell and run."""
        for index, block in self.written(cell):
            table = self.read(name, index, block)
            yield table if columns is None else table.select(columns)

    def table(self, name: str = "runs", cell: int | None = None) -> pa.Table:
        """All of one table, or of `lost`. `to_pandas()` gives a data frame."""
        schemas = {**self.job.schemas, "lost": SCHEMAS["lost"]}
        if name not in schemas:
            raise InputError(f"There is no table {name!r}. The tables are {', '.join(schemas)}.")
        return joined(list(self.chunks(name, cell)) or [schemas[name].empty_table()])

    def rows(self, name: str = "runs", cell: int | None = None) -> Iterator[dict[str, Any]]:
        return (row for table in self.chunks(name, cell) for row in table.to_pylist())

    def completion(self, cell: int | None = None) -> Completion:
        """Of the job, or of one cell. It reads no table if nothing was lost."""
        losses, first = Counter[str](), None
        for row in self.rows("lost", cell):
            losses[row["cause"]] += 1
            first = first or row["detail"]
        planned = self.manifest.runs * (len(self.manifest.cells) if cell is None else 1)
        return Completion(
            unit=self.job.unit,
            planned=planned,
            unplayed=planned - sum(len(block) for _, block in self.written(cell)),
            losses=dict(losses.most_common()),
            first_loss=first,
        )

    def advice_on_cost(self) -> str:
        """For a job that has just stopped at its ceiling. Lost runs are in no figure of cost."""
        if ModelFailure.MAX_COST not in self.completion().losses:
            return ""
        spent = f"It stopped at --max-cost, having spent up to {format_usd(self.spent_usd)}"
        if self.added:
            return f"{spent}, and may spend as much again."
        return f"{spent}, and finished nothing. Raise that, or it will only spend as much again."

    def failures(self) -> str:
        """A sentence on the purchases in which something failed, if the job counts them."""
        counts = "failed" in self.job.schemas["runs"].names
        if not (rows := [row for row in self.rows() if row["failed"]] if counts else []):
            return ""
        count, first = sum(row["failed"] for row in rows), rows[0]["first_failure"]
        return f"Something failed in {count:,} purchases. The first: {first}"

    def written(self, cell: int | None = None) -> Iterator[tuple[int, range]]:
        """The cell and the block of each chunk that was written."""
        for index in range(len(self.manifest.cells)) if cell is None else [cell]:
            yield from ((index, one) for one in self.manifest.blocks() if self.has(index, one))

    def has(self, cell: int, block: range) -> bool:
        """Whether the chunk was written. Some of its runs may still be lost."""
        needed = (name for name in self.job.schemas if name not in self.job.optional_tables)
        return all(self.file(name, cell, block).is_file() for name in needed)

    def stores(self, name: str, cell: int) -> bool:
        """Whether any chunk of the cell has a file of this optional table."""
        return any(self.file(name, *chunk).is_file() for chunk in self.written(cell))

    def missing(self, cell: int, block: range) -> Sequence[int]:
        """The chunk's runs that were lost, or never played."""
        if not self.has(cell, block):
            return block
        if not self.file("lost", cell, block).is_file():
            return ()
        return sorted(set(block).difference(self.finished(cell, block)))

    def finished(self, cell: int, block: range) -> list[int]:
        return list(self.stored("runs", cell, block)["run"].to_pylist())

    def read(self, name: str, cell: int, block: range) -> pa.Table:
        """One table of a chunk that was written. A lost run is in `lost`, and in no other."""
        if not self.file("lost", cell, block).is_file():
            return (
                SCHEMAS["lost"].empty_table() if name == "lost" else self.stored(name, cell, block)
            )
        # A retry that was stopped half way leaves rows that `runs` does not bear out.
        wanted = self.missing(cell, block) if name == "lost" else self.finished(cell, block)
        return of_runs(self.stored(name, cell, block), wanted)

    def stored(self, name: str, cell: int, block: range) -> pa.Table:
        """The file's every row, whatever became of its run."""
        path = self.file(name, cell, block)
        if name in self.job.optional_tables and not path.exists():
            return self.job.schemas[name].empty_table()
        try:
            return from_parquet(path.read_bytes())
        except (OSError, pa.ArrowException) as error:
            delete = self.file("runs", cell, block) if name == "lost" else "it"
            raise HiggleError(
                f"{path} is damaged. Delete {delete}, and run the command that made it again."
            ) from error

    def file(self, name: str, cell: int, block: range) -> Path:
        return self.path / name / f"{cell:04}-{block.start:010}.parquet"

    def recording(self, cell: int, seed: int) -> Path:
        return self.path / "recordings" / f"{cell:04}-{seed}.jsonl"

    def copy(self, name: str) -> Path:
        """Where a plugin, prompt or desk file is kept, as the job ran it."""
        suffix = Path(name).suffix if Path(name).is_absolute() else ".py"
        return self.path / "plugins" / f"{self.manifest.plugins[name]}{suffix}"

    def _read_manifest(self) -> Manifest[AnyCell]:
        file, command = self.path / MANIFEST, self.job.command
        try:
            document = json.loads(file.read_bytes())
            if document["format"] > FORMAT:
                raise InputError(f"{file} was written by a newer higgle. Upgrade to read it.")
            if (made_by := document.get("command", "sweep")) != command:
                raise InputError(
                    f"{self.path} holds the results of `higgle {made_by}`, and not of "
                    f"`higgle {command}`. Choose another folder."
                )
            return manifest_type(self.job).model_validate(document)
        except OSError as error:
            is_there = os.path.isdir(self.path)  # noqa: PTH112 (it answers for any string)
            what = (
                f"{self.path} holds no {command}" if is_there else f"There is no folder {self.path}"
            )
            raise InputError(
                f"{what}. Give the folder that `higgle {command} --out` wrote."
            ) from error
        except (ValueError, LookupError, TypeError) as error:
            raise InputError(f"{file} is not higgle's manifest. Choose another folder.") from error


def command_of(path: Path) -> str | None:
    """The command that made a folder, if its manifest can be read."""
    with suppress(OSError, ValueError, AttributeError):
        return str(json.loads((path / MANIFEST).read_bytes()).get("command", "sweep"))
    return None


def manifest_type(job: type[Job[AnyCell]]) -> type[Manifest[AnyCell]]:
    return Manifest[job.cell_type]  # type: ignore[name-defined]
