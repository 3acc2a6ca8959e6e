"""An estimate of what each option is worth to the other side, from its offers alone.

From one offer to the next, its total moves by a concession, which changes smoothly, and by what the
changed options are worth to it. A Gaussian process (Rasmussen and Williams, 2006, chapter 2) tells
the two apart. Its cost depends on the offers seen, and not on how many options there are.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from math import exp, sqrt
from operator import mul

# One option for each term, by its place among the term's options.
Package = tuple[int, ...]

# Until shown otherwise, an option costs them a little less than it gains us, or the reverse.
_OPPOSED = 0.9
# As shares of the order's list total: how far a term's worth may slope, bend and jump.
_SLOPE, _BEND, _JUMP = 0.05, 0.02, 0.004
# As a share of the list total: what a side concedes over all the rounds.
_ROOM = 0.25
# As a share of one round's concession: how far it may stray from a smooth path.
_JITTER = 0.1
_MOST_OFFERS = 48


class TheirPriorities:
    """`own` is what each option gains this side. All amounts are shares of the list total."""

    def __init__(self, own: Sequence[Mapping[int, float]], sizes: Sequence[int], rounds: int):
        self._own = own
        self._spans = [max(size - 1, 1) for size in sizes]
        self._step = _ROOM / rounds
        self._memory = max(rounds / 4, 2)
        self._last: tuple[Package, float] | None = None
        # For each pair of offers in a row, the (term, option before, option after) that changed.
        self._changes: list[list[tuple[int, int, int]]] = []
        self._cholesky: list[list[float]] = []
        self._whitened: list[float] = []
        self._weights: dict[int, dict[int, float]] = {}

    def observe(self, package: Package, given: float) -> None:
        """`given` is the money that the offer gives us: a bid's total, or minus an ask's."""
        last, self._last = self._last, (package, given)
        if last is None or len(self._changes) >= _MOST_OFFERS:
            return
        pairs = enumerate(zip(last[0], package, strict=True))
        change = [(term, old, new) for term, (old, new) in pairs if old != new]
        expected = sum(self._prior(term, new) - self._prior(term, old) for term, old, new in change)
        self._changes.append(change)
        self._learn(given - last[1] - expected - self._step / 2)

    def worth(self, term: int, option: int) -> float:
        """Only differences between the options of one term mean anything."""
        weights = self._weights.get(term, {}).items()
        learnt = sum(weight * self._kernel(term, option, seen) for seen, weight in weights)
        return self._prior(term, option) + learnt

    def _prior(self, term: int, option: int) -> float:
        return -_OPPOSED * self._own[term].get(option, 0.0)

    def _kernel(self, term: int, one: int, other: int) -> float:
        x, y = one / self._spans[term], other / self._spans[term]
        return (
            _SLOPE**2 * x * y
            + _BEND**2 * exp(-2 * (x - y) ** 2)
            + _JUMP**2 * exp(-5 * abs(x - y))
            + self._prior(term, one) * self._prior(term, other)
        )

    def _covariance(self, first: int, second: int) -> float:
        apart = (first - second) / self._memory
        total = self._step**2 * (0.5 + 0.5 * exp(-apart * apart / 2) + _JITTER**2 * (not apart))
        kernel = self._kernel
        others = {term: (old, new) for term, old, new in self._changes[second]}
        for term, a, b in self._changes[first]:
            if term in others:
                c, d = others[term]
                total += kernel(term, b, d) - kernel(term, b, c)
                total += kernel(term, a, c) - kernel(term, a, d)
        return total

    def _learn(self, surprise: float) -> None:
        """Add one row to the Cholesky factor, and solve for each offer's weight again."""
        lower, count = self._cholesky, len(self._cholesky)
        row: list[float] = []
        for place, earlier in enumerate(lower):
            row.append((self._covariance(count, place) - _dot(row, earlier)) / earlier[place])
        pivot = sqrt(max(self._covariance(count, count) - _dot(row, row), 1e-18))
        self._whitened.append((surprise - _dot(row, self._whitened)) / pivot)
        lower.append([*row, pivot])
        rest = list(self._whitened)
        weights: dict[int, dict[int, float]] = defaultdict(lambda: defaultdict(float))
        for place in range(count, -1, -1):
            weight = rest[place] / lower[place][place]
            rest = [left - weight * part for left, part in zip(rest, lower[place], strict=False)]
            for term, old, new in self._changes[place]:
                weights[term][new] += weight
                weights[term][old] -= weight
        self._weights = weights


def _dot(left: Sequence[float], right: Sequence[float]) -> float:
    return float(sum(map(mul, left, right)))
