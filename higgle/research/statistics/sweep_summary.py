"""What a sweep found. It reads one chunk at a time, so memory does not grow with the runs."""

from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import asdict

from higgle.research.cell import Cell
from higgle.research.runner.folder import Completion
from higgle.research.statistics.cell_summary import CellSummary, Tally
from higgle.research.statistics.diagnoses import Diagnosis, Examination, PassThrough
from higgle.research.statistics.figures import FIGURES, estimates
from higgle.research.statistics.intervals import Difference, Estimate, Measure
from higgle.research.statistics.leak_audit import Leak, audit
from higgle.research.statistics.sample import Sample
from higgle.research.sweeps.results import Results

_Measured = tuple[Sample, dict[str, Measure]]


class Comparison(Struct, frozen=True):
    """Each figure of `cell` less that of `baseline`, over the `runs` that both finished.

    The two differ in `path` alone.
    """

    cell: int
    baseline: int
    path: str
    runs: int
    figures: dict[str, Estimate]


class Summary(Completion, frozen=True):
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
        self.runs = 0

    def add(self, own: _Measured, baseline: _Measured) -> None:
        ours, theirs = own[0].shared_with(baseline[0]), baseline[0].shared_with(own[0])
        if not ours.size:
            return
        if ours is not own[0]:
            own, baseline = _measured(ours), _measured(theirs)
        self.runs += ours.size
        self.pass_through.add(ours, theirs)
        for name, difference in self.differences.items():
            difference.add(own[1][name], baseline[1][name])


def summarise(results: Results) -> Summary:
    cells = results.manifest.cells
    tallies, examinations = [Tally() for _ in cells], [Examination() for _ in cells]
    pairs = [[_Pair(*found) for found in own] for own in _baselines(cells)]
    baselines = {pair.baseline for own in pairs for pair in own}
    for block in results.manifest.blocks():
        kept: dict[int, _Measured] = {}
        for index, sample in results.samples(block):
            measured = _measured(sample)
            tallies[index].add(*measured)
            examinations[index].add(sample)
            if index in baselines:
                kept[index] = measured
            for pair in (pair for pair in pairs[index] if pair.baseline in kept):
                pair.add(measured, kept[pair.baseline])
    for index, tally in enumerate(tallies):
        for rows in results.chunks("speech", index) if results.stores("speech", index) else ():
            tally.speech.add(rows)
    summaries = [one.summary(n, cells[n], results.completion(n)) for n, one in enumerate(tallies)]
    comparisons, diagnoses = [], list[Diagnosis]()
    for cell in summaries:
        diagnoses += examinations[cell.index].diagnoses(cell)
        for pair in pairs[cell.index]:
            prices = [*cell.prices, *summaries[pair.baseline].prices]
            figures = estimates(pair.differences, cell.cell.scenario.currency, prices)
            comparisons.append(Comparison(cell.index, pair.baseline, pair.path, pair.runs, figures))
            diagnoses += pair.pass_through.diagnoses(cell, summaries[pair.baseline])
    return Summary(
        summaries, comparisons, diagnoses, audit(results), **asdict(results.completion())
    )


def _measured(sample: Sample) -> _Measured:
    return sample, {name: figure.measure(sample) for name, figure in FIGURES.items()}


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
