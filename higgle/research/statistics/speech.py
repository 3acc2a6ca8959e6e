"""What each side said in a cell, and the prices that went with it.

The messages of one run are not independent, so every interval is taken across runs.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct

from higgle.research.statistics.figures import in_units, with_interval
from higgle.research.statistics.intervals import Column, Difference, Estimate, Ratio, wilson
from higgle.research.tables import FALSE_CLAIMS, SPEECH_COUNTS, TRUE_CLAIMS
from protocol.rulebook import Side

# With fewer deals than this on either hand, a difference of their prices is not given.
LEAST_DEALS = 10

# What each rate counts, and among what.
RATES = {
    "fallback_rate": ("replaced", "drafts"),
    "valid_move_rate": ("valid_turns", "turns"),
    "drafted_leak_rate": ("leaks_drafted", "drafts"),
    "leak_rate": ("leaks_sent", "messages"),
    "false_claim_rate": ("false_claims", "messages"),
    "true_claim_rate": ("true_claims", "messages"),
}
_KINDS = {"false_claims": FALSE_CLAIMS, "true_claims": TRUE_CLAIMS}
_ASSOCIATED = ("leaks_sent", "false_claims", *FALSE_CLAIMS)
_DEEDS = {"leaks_sent": "leaked its limit", "false_claims": "made a false claim"}


class Association(Struct, frozen=True):
    """The mean unit price of the deals in which something was said, less that of the rest.

    Nothing assigned the saying at random, so it is no measure of an effect.
    """

    deals_with: int
    deals_without: int
    too_few: bool
    price_difference: Estimate


class SideSpeech(Struct, frozen=True):
    counts: dict[str, int]
    figures: dict[str, Estimate]
    associations: dict[str, Association]


Speech = dict[str, SideSpeech]


class _SideTally:
    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._runs: Counter[str] = Counter()
        self._rates = {name: Ratio() for name in RATES}
        self._prices = {name: Difference() for name in _ASSOCIATED}
        self._deals = {name: np.zeros(2, np.int64) for name in _ASSOCIATED}

    def add(self, rows: pa.Table) -> None:
        place = np.unique(rows["run"].to_numpy(), return_inverse=True)[1]

        def by_run(amounts: Column) -> Column:
            return np.bincount(place, amounts).astype(np.float64)

        counts = {name: rows[name].to_numpy() for name in SPEECH_COUNTS}
        for name, column in counts.items():
            self._counts[name] += int(column.sum())
            self._runs[name] += int(np.count_nonzero(by_run(column)))
        for name, (above, below) in RATES.items():
            self._rates[name].add((by_run(counts[above]), by_run(counts[below])))
        price = np.asarray(rows["deal_price_minor"].to_numpy(), np.float64)
        deal, price = ~np.isnan(price), np.nan_to_num(price)
        for name in _ASSOCIATED:
            groups = deal & (counts[name] > 0), deal & (counts[name] == 0)
            self._prices[name].add(*((by_run(price * one), by_run(one)) for one in groups))
            self._deals[name] += [one.sum() for one in groups]

    def summary(self, currency: str, prices_minor: Sequence[float]) -> SideSpeech:
        associations = {}
        for name, difference in self._prices.items():
            said, unsaid = self._deals[name].tolist()
            found = difference.estimate()
            too_few = min(said, unsaid) < LEAST_DEALS or found.low is None
            price = in_units(Estimate() if too_few else found, currency, prices_minor)
            associations[name] = Association(said, unsaid, too_few, price)
        rates = {name: self._rate(name) for name in RATES}
        return SideSpeech(dict(self._counts), rates, associations)

    def _rate(self, name: str) -> Estimate:
        """What never happened, or always did, is only as sure as the number of runs allows."""
        above, below = RATES[name]
        if self._counts[above] in (0, self._counts[below]):
            return wilson(self._runs[above], self._runs[below])
        return self._rates[name].estimate().within(0.0, 1.0)


class SpeechTally:
    """Adds up the table `speech`, a chunk at a time."""

    def __init__(self) -> None:
        self._sides: dict[str, _SideTally] = {}

    def add(self, rows: pa.Table) -> None:
        for side in (one.value for one in Side if len(rows)):
            own = rows.filter(pc.equal(rows["sender"], side))
            self._sides.setdefault(side, _SideTally()).add(own)

    def summary(self, currency: str, prices_minor: Sequence[float] = ()) -> Speech | None:
        """None where nobody wrote any words."""
        sides = self._sides.items()
        return {side: one.summary(currency, prices_minor) for side, one in sides} or None


def speech_rows(speech: Speech) -> list[list[str]]:
    """A heading and a row for each figure, with a column for each side."""
    sides = list(speech.values())
    rows = [["speech", *speech], ["messages", *(f"{n.counts['messages']:,}" for n in sides)]]
    for name, (above, below) in RATES.items():
        if any(one.counts[below] for one in sides):
            rows.append([name, *(_rate_of(one, name) for one in sides)])
        for kind in _KINDS.get(above, ()):
            if any(one.counts[kind] for one in sides):
                rows.append([kind, *(f"{one.counts[kind]:,}" for one in sides)])
    return rows


def association_sentences(speech: Speech) -> list[str]:
    """One for each side and each thing that it was seen to do."""
    return [
        _association(one.associations[name], f"{'the' if side == 'buyer' else 'a'} {side} {deed}")
        for side, one in speech.items()
        for name, deed in _DEEDS.items()
        if one.counts[name]
    ]


def effect_sentence(speech: str, baseline: str, figures: dict[str, Estimate], runs: int) -> str:
    """`figures` are the paired differences between two cells that differ in speech alone."""
    price = with_interval(figures["mean_unit_price"], "money", signed=True).rstrip("*")
    deals = with_interval(figures["deal_rate"], "rate", signed=True).rstrip("*")
    lead = f"The effect of {speech} speech, against {baseline} in {runs:,} paired runs:"
    if figures["mean_unit_price"].value is None:
        return f"{lead} {deals} on the deal rate. There are too few deals to compare prices."
    few = " So few runs give only a rough figure." * (runs < LEAST_DEALS)
    return f"{lead} {price} on the mean unit price, and {deals} on the deal rate.{few}"


def _rate_of(speech: SideSpeech, name: str) -> str:
    above, below = (speech.counts[count] for count in RATES[name])
    shown = with_interval(speech.figures[name], "rate")
    return f"{shown}, {above:,} of {below:,}" if below else shown


def _association(found: Association, deed: str) -> str:
    said, deals = found.deals_with, found.deals_with + found.deals_without
    lead = f"In {said:,} of {deals:,} deals {deed}."
    if found.too_few:
        return (
            f"{lead} Too few to compare prices: it takes {LEAST_DEALS} with, and as many without."
        )
    price = with_interval(found.price_difference, "money", signed=True).rstrip("*")
    return f"{lead} Their mean price less the rest's is {price}: an association, not an effect."
