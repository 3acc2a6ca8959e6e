"""`--assert`: a figure as a pass or a fail."""

import operator
import re
from collections.abc import Callable, Collection, Iterable, Sequence

from msgspec import Struct

from higgle.research.statistics import diagnoses, speech
from higgle.research.statistics.cell_summary import CellSummary
from higgle.research.statistics.figures import FIGURES, KINDS
from higgle.research.statistics.intervals import Estimate, wilson
from higgle.research.statistics.sweep_summary import Summary
from protocol.errors import InputError
from protocol.rulebook import Side
from scenarios.problems import quoted, suggest

_OPERATORS: dict[str, Callable[[float, float], bool]] = {
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}
_FORM = re.compile(
    rf"(?P<name>[a-z0-9_.]+?)(?:\.(?P<end>low|high))?(?P<operator>{'|'.join(_OPERATORS)})"
    r"(?P<sign>-?)[$€£₹]?(?P<number>(?:[1-9]\d{0,2}(?:,\d{3})+|\d+|(?=\.))(?:\.\d+)?)(?P<percent>%?)"
)

# A word that never occurs has a rate of 0, so a misspelt one would pass unless it were refused.
_GUARDS = ("hard_cap", "budget", "floor", "sanitizer", "cleaner")
_ENDINGS = (
    *("superseded", "no_award", "not_chosen", "too_slow"),
    *("won", "outbid", "deadline", "walked_away", "supplier_left", "trust", "out_of_stock"),
    *("hard_cap", "budget", "floor"),
)
_COUNTS = ("runs", "lost", "deals", "offers", "distinct_prices", "diagnoses")
_EXACT = (*_COUNTS, *(f"diagnoses.{name}" for name in diagnoses.NAMES))
_RATES = (*(f"guards.{word}" for word in _GUARDS), *(f"endings.{word}" for word in _ENDINGS))
_SPEECH = tuple(f"{side}.{name}" for side in Side for name in speech.RATES)
_CHANGES = tuple(f"change.{name}" for name in FIGURES)


class Verdict(Struct, frozen=True):
    """`value` is None when the runs do not give the figure, which is a fail."""

    assertion: str
    cell: int
    value: float | None
    passed: bool


class Check:
    """Such as `deal_rate>=0.9`, or `surplus_share.low>0.5` for an end of the interval.

    It is about one of `names`, of which the `shares` are at most 1.
    """

    def __init__(self, text: str, names: Sequence[str], shares: Collection[str]) -> None:
        self.text = text
        found = _FORM.fullmatch("".join(text.lower().split()).replace("≥", ">=").replace("≤", "<="))
        if found is None or not found["number"]:
            raise InputError(
                f"--assert {quoted(text)}: write a figure, a comparison and a number, in quotes, "
                "as in 'deal_rate>=0.9' or 'mean_unit_price.high<85'."
            )
        self._name, self._end = found["name"], found["end"] or "value"
        if self._name not in names:
            raise InputError(
                f"--assert {quoted(text)}: there is no figure {quoted(self._name)}. "
                f"{suggest(self._name, names)}"
            )
        self._compare = _OPERATORS[found["operator"]]
        number = found["sign"] + found["number"].replace(",", "")
        self._bound = float(number + ("e-2" if found["percent"] else ""))
        if self._name in shares and self._bound > 1:
            raise InputError(f"--assert {quoted(text)}: write a share as 0.9 or as 90%.")

    @property
    def compares_cells(self) -> bool:
        return "change." in self._name

    def require_cells(self, cells: int) -> None:
        if cells == 1 and self.compares_cells:
            raise InputError("--assert: a change needs two cells. Give --vary two values or more.")

    def _judged(self, found: Iterable[tuple[int, Estimate]]) -> list[Verdict]:
        values = [(cell, getattr(estimate, self._end)) for cell, estimate in found]
        return [Verdict(self.text, cell, value, self._holds(value)) for cell, value in values]

    def _holds(self, value: float | None) -> bool:
        # Rounding keeps the last bits of a float sum from failing `mean_unit_price<=83.10`.
        return value is not None and self._compare(round(value, 9), self._bound)


class Assertion(Check):
    """A check of a sweep."""

    def __init__(self, text: str) -> None:
        shares = [name for name, kind in KINDS.items() if kind in ("rate", "share")]
        names = [*KINDS, *_EXACT, *_RATES, *_SPEECH, *_CHANGES]
        super().__init__(text, names, [*shares, *_RATES, *_SPEECH])

    def verdicts(self, summary: Summary) -> list[Verdict]:
        """One for each cell, or for each comparison."""
        if self.compares_cells:
            name = self._name.partition(".")[2]
            return self._judged((one.cell, one.figures[name]) for one in summary.comparisons)
        return self._judged((cell.index, self._estimate(summary, cell)) for cell in summary.cells)

    def _estimate(self, summary: Summary, cell: CellSummary) -> Estimate:
        group, _, word = self._name.partition(".")
        if group in cell.figures:
            return cell.figures[group]
        if self._name in _SPEECH:
            return cell.speech[group].figures[word] if cell.speech else Estimate()
        if not cell.runs and group not in ("runs", "lost"):
            return Estimate()
        if group in ("guards", "endings"):
            found = getattr(cell, group).get(word)
            return found.rate if found else wilson(0, cell.runs)
        if group == "diagnoses":
            own = [one.name for one in summary.diagnoses if one.cell == cell.index]
            count = own.count(word) if word else len(own)
        else:
            count = len(cell.prices) if group == "distinct_prices" else getattr(cell, group)
        return Estimate(count, count, count)
