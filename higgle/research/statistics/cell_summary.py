"""One cell's runs, added up a chunk at a time."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow.compute as pc
from msgspec import Struct
from numpy.typing import NDArray

from higgle.research.cell import Cell
from higgle.research.runner.folder import Completion
from higgle.research.statistics.figures import FIGURES, PRICE_QUANTILES, estimates, in_units
from higgle.research.statistics.intervals import Estimate, Measure, Ratio, quantile, wilson
from higgle.research.statistics.sample import Sample
from higgle.research.statistics.speech import Speech, SpeechTally


class Occurrence(Struct, frozen=True):
    """How often something happened, the share of runs that it happened in, and the first."""

    count: int
    rate: Estimate
    run: int


class CellSummary(Struct, frozen=True):
    """`runs` are those that finished, and only they are in the figures, which are in whole units.

    `prices` counts the deals at each unit price, in minor units, and `losses` lost runs by cause.
    """

    index: int
    cell: Cell
    runs: int
    deals: int
    offers: int
    outcomes: dict[str, int]
    figures: dict[str, Estimate]
    prices: dict[float, int]
    endings: dict[str, Occurrence]
    guards: dict[str, Occurrence]
    failures: dict[str, Occurrence]
    first_failure: str | None
    losses: dict[str, int]
    first_loss: str | None
    speech: Speech | None

    @property
    def lost(self) -> int:
        return sum(self.losses.values())


class _Words:
    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._runs: Counter[str] = Counter()
        self._first: dict[str, int] = {}

    def add(self, words: NDArray[Any], runs: NDArray[Any]) -> None:
        for word in set(words):
            found = runs[words == word]
            self._counts[word] += len(found)
            self._runs[word] += len(np.unique(found))
            self._first.setdefault(word, int(found[0]))

    def occurrences(self, runs: int) -> dict[str, Occurrence]:
        return {
            word: Occurrence(count, wilson(self._runs[word], runs), self._first[word])
            for word, count in _commonest_first(self._counts).items()
        }


class Tally:
    def __init__(self) -> None:
        self._ratios = {name: Ratio() for name in FIGURES}
        self._outcomes: Counter[str] = Counter()
        self._prices: Counter[float] = Counter()
        self._offers = 0
        self.speech = SpeechTally()
        self._endings, self._guards, self._failures = _Words(), _Words(), _Words()
        self._first_failure: str | None = None

    def add(self, sample: Sample, measures: Mapping[str, Measure]) -> None:
        for name, measure in measures.items():
            self._ratios[name].add(measure)
        self._outcomes.update(sample.outcome)
        self._prices.update(sample.price[sample.deal].tolist())
        self._offers += int(sample.numbers("offers").sum())
        runs = sample.run[sample.place]
        self._endings.add(sample.cause, runs)
        guards = sample.negotiations["guards"].combine_chunks()
        acted = runs[pc.list_parent_indices(guards).to_numpy()]
        self._guards.add(guards.flatten().to_numpy(zero_copy_only=False), acted)
        failed = np.flatnonzero(sample.outcome == "failed")
        self._failures.add(sample.words("cause")[failed], sample.run[failed])
        if len(failed) and self._first_failure is None:
            self._first_failure = sample.words("detail")[failed[0]]

    def figures(self, currency: str) -> dict[str, Estimate]:
        figures = estimates(self._ratios, currency, self._prices)
        for name, share in PRICE_QUANTILES.items():
            figures[name] = in_units(quantile(self._prices, share), currency, self._prices)
        commonest = max(self._prices.values(), default=0)
        figures["top_price_rate"] = wilson(commonest, self._prices.total())
        return figures

    def summary(self, index: int, cell: Cell, done: Completion) -> CellSummary:
        runs = self._outcomes.total()
        return CellSummary(
            index=index,
            cell=cell,
            runs=runs,
            deals=self._prices.total(),
            offers=self._offers,
            outcomes=_commonest_first(self._outcomes),
            figures=self.figures(cell.scenario.currency),
            prices=dict(sorted(self._prices.items())),
            endings=self._endings.occurrences(runs),
            guards=self._guards.occurrences(runs),
            failures=self._failures.occurrences(runs),
            first_failure=self._first_failure,
            losses=done.losses,
            first_loss=done.first_loss,
            speech=self.speech.summary(cell.scenario.currency, list(self._prices)),
        )


def _commonest_first(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))
