"""`--assert` for a market."""

from collections.abc import Sequence

from higgle.research.markets.findings import FIGURES, Findings
from higgle.research.statistics.assertions import Check, Verdict


class MarketAssertion(Check):
    """A figure of all the periods, or one after `final.`, `change.` or `final_change.`."""

    def __init__(self, text: str) -> None:
        shares = [name for name, (kind, _) in FIGURES.items() if kind in ("rate", "share")]
        parts = ("", "final.", "change.", "final_change.")
        names, at_most_1 = ([p + n for p in parts for n in some] for some in (FIGURES, shares))
        super().__init__(text, names, at_most_1)

    def verdicts(self, cells: Sequence[Findings]) -> list[Verdict]:
        part, _, name = self._name.rpartition(".")
        figures = enumerate(getattr(one, part or "figures") for one in cells)
        return self._judged((cell, own[name]) for cell, own in figures if own)
