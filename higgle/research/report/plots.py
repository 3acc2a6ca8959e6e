"""The report's plots, as SVG. This is the one module that imports matplotlib."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from io import StringIO
from typing import Any

import matplotlib
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from higgle.research.report.paths import Band
from higgle.research.statistics.cell_summary import CellSummary
from higgle.research.statistics.intervals import Estimate
from protocol.money import minor_per_unit

_COLOURS = {"buyer": "#1f6fb2", "supplier": "#c8641b"}
_ACCENT, _MUTED, _LINE = "#17665a", "#5b6561", "#e2e0d9"
_SERIES = (_ACCENT, "#7b4fa3", "#b8860b", "#ad2b22", "#1f6fb2", "#5b6561")
BAND = "#d9d4c3"
_BINS = 40
_MOST_MARKED = 30
_LEAST_RATE_SPAN = 0.06
_MOST_TICKS = 8
_LONGEST_TICK = 16
_LEVEL_CHARACTERS = 36
_STYLE: dict[Any, Any] = {
    # Text stays text, for the browser to draw, and a "$" in a user's label is no formula.
    "svg.fonttype": "none",
    "text.parse_math": False,
    "svg.hashsalt": "higgle",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8b918e",
    "axes.labelcolor": _MUTED,
    "axes.formatter.useoffset": False,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "grid.color": _LINE,
    "xtick.color": _MUTED,
    "ytick.color": _MUTED,
}

Span = tuple[float, float]


class Plotter:
    """Draws every cell on the same scales, so that cells can be compared by eye."""

    def __init__(self, cells: Sequence[CellSummary], bands: Sequence[Mapping[str, Band]]) -> None:
        ceilings = [_ceiling(cell) for cell in cells]
        prices = [price / _per(cell) for cell in cells for price in cell.prices]
        self._edges = np.linspace(*_padded([*prices, *ceilings]), _BINS + 1)
        self._tallest = max(self._shares(cell).max() for cell in cells) or 1.0
        ends = [e for own in bands for b in own.values() for e in (b.low.min(), b.high.max())]
        self._offers = _padded([*ends, *ceilings])
        self._rounds = max((b.rounds[-1] for own in bands for b in own.values()), default=1)

    def prices(self, cell: CellSummary) -> Markup:
        with _drawing() as (axes, svg):
            axes.stairs(self._shares(cell), self._edges, fill=True, color=_ACCENT)
            axes.axvline(_ceiling(cell), color=_MUTED, linestyle="--", linewidth=1)
            axes.set(xlim=self._edges[[0, -1]], ylim=(0, self._tallest * 1.05))
            axes.set(xlabel="unit price", ylabel="share of runs")
            axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5]))
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        return _inline(svg)

    def paths(self, cell: CellSummary, bands: Mapping[str, Band]) -> Markup:
        with _drawing() as (axes, svg):
            for sender, band in bands.items():
                colour = _COLOURS[sender]
                axes.fill_between(band.rounds, band.low, band.high, color=colour, alpha=0.16, lw=0)
                axes.plot(band.rounds, band.median, color=colour, marker=".", markersize=4)
            axes.axhline(_ceiling(cell), color=_MUTED, linestyle="--", linewidth=1)
            axes.set(xlim=(0.5, self._rounds + 0.5), ylim=self._offers)
            axes.set(xlabel="round", ylabel="unit price")
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        return _inline(svg)

    def _shares(self, cell: CellSummary) -> np.ndarray:
        """Of all runs, so that a cell with few deals looks it."""
        prices = np.array(list(cell.prices)) / _per(cell)
        counts, _ = np.histogram(prices, self._edges, weights=list(cell.prices.values()))
        return np.asarray(counts / max(cell.runs, 1))


def effect(values: Sequence[str], series: Sequence[Sequence[Estimate]], is_rate: bool) -> Markup:
    """One figure against one parameter, with a line for each setting of the others."""
    with _drawing() as (axes, svg):
        for number, estimates in enumerate(series):
            points = np.array([(one.value, one.low, one.high) for one in estimates], np.float64)
            # Side by side, so that one interval does not hide another.
            places = np.arange(len(values)) + 0.12 * (number - (len(series) - 1) / 2) / len(series)
            colour = series_colour(number)
            axes.plot(places, points[:, 0], "o-", color=colour, markersize=4, lw=1, clip_on=False)
            axes.vlines(places, points[:, 1], points[:, 2], color=colour, linewidth=2)
        ticks = range(0, len(values), -(-len(values) // _MOST_TICKS))
        labels = [_short(values[tick]) for tick in ticks]
        if sum(map(len, labels)) > _LEVEL_CHARACTERS:
            axes.set_xticks(ticks, labels, rotation=25, ha="right")
        else:
            axes.set_xticks(ticks, labels)
        axes.set_xlim(-0.4, len(values) - 0.6)
        if is_rate:
            low, high = axes.get_ylim()
            # Without a least span, a rate that hardly moves would fill the plot.
            low = max(min(low, high - _LEAST_RATE_SPAN), -0.002)
            axes.set_ylim(low, max(high, low + _LEAST_RATE_SPAN))
            axes.yaxis.set_major_formatter(PercentFormatter(1))
    return _inline(svg)


def differences(rows: Sequence[tuple[str, Estimate, bool]]) -> Markup:
    """Labelled differences in price, from the top down. One that is an effect has a full dot."""
    with _drawing((7.2, 0.75 + 0.3 * len(rows))) as (axes, svg):
        axes.axvline(0, color=_MUTED, linestyle="--", linewidth=1)
        for place, (_, one, is_effect) in enumerate(rows):
            value, low, high = np.array([one.value, one.low, one.high], np.float64)
            colour = _ACCENT if is_effect else _MUTED
            axes.hlines(place, low, high, color=colour, linewidth=2)
            axes.plot(value, place, "o", color=colour, mfc=colour if is_effect else "white", ms=5)
        axes.set_yticks(range(len(rows)), [label for label, *_ in rows])
        axes.set(ylim=(len(rows) - 0.5, -0.5), xlabel="difference in the mean unit price")
    return _inline(svg)


def over_time(
    periods: Sequence[int],
    series: Sequence[tuple[Sequence[Estimate], str, bool]],
    band: tuple[Sequence[Estimate], Sequence[Estimate]] | None = None,
    span: Span | None = None,
    is_rate: bool = False,
) -> Markup:
    """Each series has its colour, and is a line with its interval shaded, or else a dashed one."""

    def ends(estimates: Sequence[Estimate]) -> np.ndarray:
        return np.array([(one.value, one.low, one.high) for one in estimates], np.float64).T

    # One period has no width to shade.
    places = np.array([0.6, 1.4] if len(periods) == 1 else periods)
    marker = "o" if 1 < len(periods) <= _MOST_MARKED else ""
    with _drawing() as (axes, svg):
        if band is not None:
            low, high = (np.broadcast_to(ends(one)[0], places.shape) for one in band)
            axes.fill_between(places, low, high, color=BAND, lw=2)
        for estimates, colour, is_dashed in series:
            value, low, high = np.broadcast_to(ends(estimates), (3, len(places)))
            if is_dashed:
                axes.plot(places, value, "--", color=colour, lw=1)
            else:
                axes.fill_between(places, low, high, color=colour, alpha=0.18, lw=0)
                axes.plot(places, value, color=colour, lw=1.4, marker=marker, markersize=3)
        axes.set(xlabel="period", ylim=span and _padded(span))
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
        axes.xaxis.set_major_formatter("{x:,.0f}")
        if is_rate:
            axes.yaxis.set_major_formatter(PercentFormatter(1))
    return _inline(svg)


def series_colour(number: int) -> str:
    return _SERIES[number % len(_SERIES)]


@contextmanager
def _drawing(inches: Span = (3.9, 2.5)) -> Iterator[tuple[Axes, StringIO]]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        # The browser has the fonts that matplotlib lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure, svg = Figure(figsize=inches, layout="constrained"), StringIO()
        yield figure.add_subplot(), svg
        blank = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(svg, format="svg", transparent=True, metadata=blank)


def _inline(svg: StringIO) -> Markup:
    """Matplotlib has escaped the text in it."""
    document = svg.getvalue()
    return Markup(document[document.index("<svg") :])


def _per(cell: CellSummary) -> int:
    return minor_per_unit(cell.cell.scenario.currency)


def _ceiling(cell: CellSummary) -> float:
    return float(cell.cell.scenario.buyer.reservation_price_minor) / _per(cell)


def _padded(values: Sequence[float]) -> Span:
    low, high = min(values), max(values)
    margin = 0.04 * (high - low) or 0.02 * high
    return low - margin, high + margin


def _short(label: str) -> str:
    return label if len(label) <= _LONGEST_TICK else f"…{label[1 - _LONGEST_TICK :]}"
