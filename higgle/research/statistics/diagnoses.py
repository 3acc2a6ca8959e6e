"""Faults that only show over many runs, each told in plain words with a run that has it.

A fault is named only when the whole interval is past its threshold, so few runs name few faults.
"""

from collections.abc import Iterator

import numpy as np
from msgspec import Struct

from higgle.research.statistics.cell_summary import CellSummary
from higgle.research.statistics.intervals import Column, Estimate, Ratio
from higgle.research.statistics.sample import Mask, Sample
from higgle.research.tables import exact
from protocol.money import format_money

NAMES = ("one_price", "follows_ceiling", "left_best_supplier", "holds_cost_trust", "first_wins")

_NEARLY_ALWAYS = 0.8
_TOO_OFTEN = 0.02
_PASSED_ON = 0.5
_NEAR_CEILING = 0.01
_HOLD_RISK = 3
_PRICES_NOTED = 100
# The endings that the buyer chose. A veto, or losing the award, is no choice of its negotiator's.
_LEFT_EARLY = ("walked_away", "trust")


class Diagnosis(Struct, frozen=True):
    name: str
    cell: int
    run: int
    message: str


class _Sign:
    """A rate, with the first run that counted towards it."""

    def __init__(self) -> None:
        self._ratio = Ratio()
        self.run = -1

    def add(self, sample: Sample, shown: Mask, among: Mask) -> None:
        shown = shown & among
        self._ratio.add((shown.astype(np.float64), among.astype(np.float64)))
        if self.run < 0 and shown.any():
            self.run = int(sample.run[shown.argmax()])

    def above(self, threshold: float) -> str | None:
        """The rate as a percentage, if it is surely above the threshold."""
        rate = self._ratio.rate()
        return f"{rate.value:.0%}" if _surely_above(rate, threshold) else None


class Examination:
    """Looks for faults in one cell."""

    def __init__(self) -> None:
        self._at_ceiling, self._left_best = _Sign(), _Sign()
        self._left_on_hold, self._first_won = _Sign(), _Sign()
        # The buyer's departures for each of the suppliers' holds, and for each of their other asks.
        self._after_hold, self._after_other = Ratio(), Ratio()
        self._first_run_at: dict[float, int] = {}
        self._stakes: set[tuple[float, float]] = set()

    def add(self, sample: Sample) -> None:
        everyone = np.ones(sample.size, np.bool_)
        room = sample.ceiling - sample.lowest_cost > 3 * _NEAR_CEILING * sample.ceiling
        near = abs(sample.total - sample.ceiling) <= _NEAR_CEILING * sample.ceiling
        self._at_ceiling.add(sample, near, sample.deal & room)
        self._left_best.add(sample, _left_best(sample), everyone)
        self._add_holds(sample, everyone)
        self._add_first(sample)
        # A price that nearly every deal has is sure to be among the first few.
        if len(self._first_run_at) < _PRICES_NOTED:
            runs = sample.run[sample.deal].tolist()
            for price, run in zip(sample.price[sample.deal], runs, strict=True):
                self._first_run_at.setdefault(float(price), run)
        if len(self._stakes) < 2:
            self._stakes.update(zip(sample.value, sample.lowest_cost, strict=True))

    def diagnoses(self, cell: CellSummary) -> Iterator[Diagnosis]:
        if _surely_above(cell.figures["top_price_rate"], _NEARLY_ALWAYS):
            yield self._one_price(cell)
        if rate := self._at_ceiling.above(_NEARLY_ALWAYS):
            message = (
                f"Prices follow the ceiling: {rate} of the deals that had room for a lower price "
                "closed within 1% of the buyer's limit."
            )
            yield Diagnosis("follows_ceiling", cell.index, self._at_ceiling.run, message)
        if rate := self._left_best.above(_TOO_OFTEN):
            message = (
                f"The buyer walks away from the best supplier: in {rate} of runs it left the one "
                "with the lowest ask, and then paid more or missed a deal that was there."
            )
            yield Diagnosis("left_best_supplier", cell.index, self._left_best.run, message)
        usual = self._after_other.estimate().high or 0.0
        holds_matter = _surely_above(self._after_hold.estimate(), _HOLD_RISK * usual)
        if holds_matter and (rate := self._left_on_hold.above(_TOO_OFTEN)):
            message = (
                f"Honest holds cost trust: in {rate} of runs the buyer left a supplier that had "
                "only held its price, and it seldom leaves one that moves."
            )
            yield Diagnosis("holds_cost_trust", cell.index, self._left_on_hold.run, message)
        if rate := self._first_won.above(_NEARLY_ALWAYS):
            message = (
                f"The first reply wins: the supplier that answers first took {rate} of the deals "
                "in which a rival had a lower cost."
            )
            yield Diagnosis("first_wins", cell.index, self._first_won.run, message)

    def _one_price(self, cell: CellSummary) -> Diagnosis:
        price = max(cell.prices, key=cell.prices.__getitem__)
        amount = format_money(exact(price), cell.cell.scenario.currency)
        why = (
            "although costs differ from run to run. The price comes from a rule, not the market."
            if len(self._stakes) > 1
            else "and the lowest cost never varies. Draw costs, as in cost: {uniform: [76, 92]}."
        )
        message = f"One price: {cell.prices[price]:,} of {cell.deals:,} deals closed at {amount}, "
        return Diagnosis("one_price", cell.index, self._first_run_at.get(price, 0), message + why)

    def _add_holds(self, sample: Sample, everyone: Mask) -> None:
        honest = ~sample.of_negotiations("breached")
        left, held = np.isin(sample.cause, _LEFT_EARLY), sample.of_negotiations("ended_on_hold")
        holds, asks = sample.of_negotiations("holds"), sample.of_negotiations("asks")
        on_hold = sample.by_run(left & held & honest)
        self._left_on_hold.add(sample, on_hold > 0, everyone)
        self._after_hold.add((on_hold, sample.by_run(holds)))
        self._after_other.add((sample.by_run(left & ~held), sample.by_run(asks - holds)))

    def _add_first(self, sample: Sample) -> None:
        first, cost = sample.of_negotiations("position") == 0, _landed(sample, "cost_minor")
        undercut = sample.by_run(first & (cost > _lowest_in_run(sample, cost))) > 0
        won = sample.by_run(first & (sample.cause == "won")) > 0
        self._first_won.add(sample, won, sample.deal & undercut)


class PassThrough:
    """How much of a change in the ceiling reaches the price, in runs with a deal in both cells."""

    def __init__(self) -> None:
        self._ratio = Ratio()
        self._clearest = (0.0, 0)

    def add(self, sample: Sample, baseline: Sample) -> None:
        both = sample.deal & baseline.deal
        raised = (sample.ceiling / sample.quantity - baseline.ceiling / baseline.quantity) * both
        paid = (sample.price - baseline.price) * np.sign(raised)
        self._ratio.add((paid, abs(raised)))
        if paid.max() > self._clearest[0]:
            self._clearest = (paid.max(), int(sample.run[paid.argmax()]))

    def diagnoses(self, cell: CellSummary, baseline: CellSummary) -> Iterator[Diagnosis]:
        share = self._ratio.estimate()
        if _surely_above(share, _PASSED_ON):
            message = (
                f"Prices follow the ceiling: against cell {baseline.index}, {share.value:.0%} of "
                "the change in the buyer's limit went into the price, with the same costs."
            )
            yield Diagnosis("follows_ceiling", cell.index, self._clearest[1], message)


def _left_best(sample: Sample) -> Mask:
    ask = _landed(sample, "last_ask_minor")
    ask[np.isnan(ask)] = np.inf
    best = np.isfinite(ask) & (ask == _lowest_in_run(sample, ask))
    best &= ~sample.of_negotiations("breached")
    ceiling, deal = sample.ceiling[sample.place], sample.deal[sample.place]
    early = np.isin(sample.cause, _LEFT_EARLY)
    # Before the deadline, a supplier whose cost is within the ceiling might yet have come down.
    missed = (ask <= ceiling) | (early & (_landed(sample, "cost_minor") <= ceiling))
    worse = np.where(deal, ask < sample.total[sample.place], missed)
    left = early | (sample.cause == "deadline")
    return np.asarray((sample.by_run(best & left & worse) > 0) & (sample.outcome != "failed"))


def _landed(sample: Sample, column: str) -> Column:
    goods = sample.of_negotiations(column) * sample.quantity[sample.place]
    return np.asarray(goods + sample.of_negotiations("shipping_minor"), np.float64)


def _lowest_in_run(sample: Sample, amounts: Column) -> Column:
    lowest = np.full(sample.size, np.inf)
    np.minimum.at(lowest, sample.place, amounts)
    return lowest[sample.place]


def _surely_above(estimate: Estimate, threshold: float) -> bool:
    return estimate.low is not None and estimate.low > threshold
