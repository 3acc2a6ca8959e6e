"""What a sweep found. It reads one chunk at a time, so memory does not grow with the runs."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from higgle.experiments.diagnoses import Diagnosis, Examination, PassThrough
from higgle.experiments.figures import FIGURES
from higgle.experiments.intervals import Difference, Estimate, Measure
from higgle.experiments.leak import Leak, audit
from higgle.experiments.manifest import Cell
from higgle.experiments.results import Results
from higgle.experiments.sample import Sample
from higgle.experiments.tally import CellSummary, Tally, known


class Comparison(Struct, frozen=True):
    """Each figure of `cell` less that of `baseline`. The two differ in `path` alone."""

    cell: int
    baseline: int
    path: str
    figures: dict[str, Estimate]


class Summary(Struct, frozen=True):
    cells: list[CellSummary]
    comparisons: list[Comparison]
    diagnoses: list[Diagnosis]
    leaks: list[Leak]

    @property
    def offers(self) -> int:
        return sum(cell.offers for cell in self.cells)


class _Pair:
    def __init__(self, baseline: int, path: str) -> None:
        self.baseline, self.path = baseline, path
        self.differences = {name: Difference() for name in FIGURES}
        self.pass_through = PassThrough()


def summarise(results: Results) -> Summary:
    cells = results.manifest.cells
    tallies, examinations = [Tally() for _ in cells], [Examination() for _ in cells]
    pairs = [[_Pair(*found) for found in own] for own in _baselines(cells)]
    baselines = {pair.baseline for own in pairs for pair in own}
    for block in results.manifest.blocks():
        kept: dict[int, tuple[Sample, dict[str, Measure]]] = {}
        for index, sample in results.samples(block):
            measures = {name: figure.measure(sample) for name, figure in FIGURES.items()}
            tallies[index].add(sample, measures)
            examinations[index].add(sample)
            if index in baselines:
                kept[index] = sample, measures
            for pair in (pair for pair in pairs[index] if pair.baseline in kept):
                their_sample, their_measures = kept[pair.baseline]
                pair.pass_through.add(sample, their_sample)
                for name, difference in pair.differences.items():
                    difference.add(measures[name], their_measures[name])
    summaries = [tally.summary(index, cells[index]) for index, tally in enumerate(tallies)]
    comparisons, diagnoses = [], list[Diagnosis]()
    for cell in summaries:
        diagnoses += examinations[cell.index].diagnoses(cell)
        for pair in pairs[cell.index]:
            figures = {n: known(FIGURES[n].estimate(sums)) for n, sums in pair.differences.items()}
            comparisons.append(Comparison(cell.index, pair.baseline, pair.path, figures))
            diagnoses += pair.pass_through.diagnoses(cell, summaries[pair.baseline])
    return Summary(summaries, comparisons, diagnoses, audit(results))


def _baselines(cells: Sequence[Cell]) -> Iterator[list[tuple[int, str]]]:
    """For each cell and varied path: the first cell that is the same in every other path."""
    firsts: dict[object, int] = {}
    for index, cell in enumerate(cells):
        found = []
        for path in cell.params:
            others = tuple(item for item in cell.params.items() if item[0] != path)
            if (first := firsts.setdefault((path, others), index)) != index:
                found.append((first, path))
        yield found
