"""Everything that a sweep has to say in words. The terminal and the report both show this list."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from higgle.research.runner.outages import by_cause
from higgle.research.statistics.cell_summary import CellSummary
from higgle.research.statistics.speech import association_sentences, effect_sentence
from higgle.research.statistics.sweep_summary import Comparison, Summary

Kind = Literal["effect", "association", "leak", "approval", "fault", "lost"]


class Finding(Struct, frozen=True):
    """`run` is one that shows it, in the first of the `cells`."""

    kind: Kind
    cells: tuple[CellSummary, ...]
    lines: tuple[str, ...]
    run: int | None = None

    @property
    def heading(self) -> str:
        if len(self.cells) == 1:
            return f"Cell {self.cells[0].index} ({self.cells[0].cell.label})"
        return f"Cells {', '.join(str(one.index) for one in self.cells)}" if self.cells else ""


def findings_of(summary: Summary) -> Iterator[Finding]:
    """What a table of averages would hide."""
    cells = summary.cells
    for one in speech_comparisons(summary):
        pair = cells[one.cell], cells[one.baseline]
        own, baseline = (cell.cell.scenario.speech for cell in pair)
        sentence = effect_sentence(own, baseline, one.figures, one.runs)
        yield Finding("effect", pair[::-1], (sentence,))
    for cell in cells:
        if cell.speech and (sentences := association_sentences(cell.speech)):
            yield Finding("association", (cell,), tuple(sentences))
    for leak in summary.leaks:
        yield Finding("leak", tuple(cells[index] for index in leak.cells), (leak.sentence,))
    if waiting := sum(cell.outcomes.get("awaiting_approval", 0) for cell in cells):
        line = f"{waiting:,} deals would wait for a person's approval. They count as deals."
        yield Finding("approval", (), (line,))
    yield from (_failure(cell) for cell in cells if cell.failures)
    for fault in summary.diagnoses:
        yield Finding("fault", (cells[fault.cell],), (fault.message,), fault.run)
    for cell in (cell for cell in cells if cell.lost):
        lost = f"Lost runs, which count in no figure: {by_cause(cell.losses)}."
        yield Finding("lost", (cell,), (lost, f"The first: {cell.first_loss}"))


def speech_comparisons(summary: Summary) -> list[Comparison]:
    """Those between a cell whose speech is free and one whose speech is guarded."""
    speech = [one.cell.scenario.speech for one in summary.cells]
    played = (one for one in summary.comparisons if one.runs)
    return [one for one in played if speech[one.cell] != speech[one.baseline]]


def _failure(cell: CellSummary) -> Finding:
    causes = ", ".join(f"{found.count:,} {cause}" for cause, found in cell.failures.items())
    line = f"Failed runs, which count as no deal: {causes}. The first: {cell.first_failure}"
    return Finding("fault", (cell,), (line,), min(found.run for found in cell.failures.values()))
