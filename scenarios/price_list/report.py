"""How a table of prices was understood, for notices and for `higgle check`."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from scenarios.problems import counted


class ColumnUse(NamedTuple):
    header: str
    role: str | None
    """None for a column that is not used."""
    meaning: str


@dataclass
class Report:
    """Apart from totals and hidden rows, only rows of what is bought count as left out."""

    file: str
    sheet: str = ""
    header_line: int | None = None
    """None for a sheet that was not read."""
    columns: list[ColumnUse] = field(default_factory=list)
    left_out: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    """The lines for each reason, which is worded to follow `3 rows`."""
    remarks: dict[str, None] = field(default_factory=dict)

    @property
    def label(self) -> str:
        return self.file + (f" (sheet {self.sheet!r})" if self.sheet else "")

    def remark(self, text: str) -> None:
        self.remarks[text] = None

    def notices(self) -> Iterator[str]:
        yield from self.remarks
        for reason, lines in self.left_out.items():
            yield f"Skipped {counted(len(set(lines)), 'row')} {reason}, first at line {min(lines)}."
