"""From a sweep's folder to the page."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product

from markupsafe import Markup
from msgspec import Struct

from higgle.research.report import plots
from higgle.research.report.examples import examples_of
from higgle.research.report.offer_grid import OfferGrid, anchor, read_transcripts
from higgle.research.report.paths import concession_bands
from higgle.research.statistics.cell_summary import CellSummary
from higgle.research.statistics.figures import KINDS, Kind, with_interval
from higgle.research.statistics.intervals import Estimate
from higgle.research.statistics.speech import speech_rows
from higgle.research.statistics.sweep_findings import findings_of, speech_comparisons
from higgle.research.statistics.sweep_summary import Summary
from higgle.research.sweeps.results import Results
from higgle.research.tables import exact
from higgle.store.result import describe
from higgle.templating import templates_in
from higgle.world.parties import reservation_of
from protocol.errors import InputError
from protocol.money import format_money
from protocol.text import clean

HEADLINES = ("deal_rate", "mean_unit_price", "surplus_share", "efficiency")
# Every cell is in the tables. Plots and transcripts for more would make a page too heavy to open.
MOST_CELLS_DRAWN = 24
_MOST_SERIES = 6
_MOST_DIFFERENCES = 24
_FIRST_RUNS = 2
_SAID = {"leaks_sent": "leaked", "false_claims": "lied"}


class Drawn(Struct, frozen=True):
    cell: CellSummary
    prices: Markup
    paths: Markup
    transcripts: list[OfferGrid]


class Effect(Struct, frozen=True):
    """`legend` names each line, with its colour. `left_out` counts the lines not drawn."""

    path: str
    plots: dict[str, Markup]
    legend: list[tuple[str, str]]
    left_out: int


def render(results: Results, summary: Summary) -> str:
    if not any(cell.runs or cell.lost for cell in summary.cells):
        raise InputError(f"{results.path} has no finished runs yet. Run the sweep's command again.")
    drawn = _draw(results, summary)
    environment = templates_in(__package__)
    environment.filters.update(
        describe=describe,
        money=lambda minor, currency: format_money(exact(minor), currency),
        thousands="{:,}".format,
    )
    return environment.get_template("page.html").render(
        manifest=results.manifest,
        scenario=results.manifest.cells[0].scenario,
        folder=shlex.quote(str(results.path)),
        summary=summary,
        findings=list(findings_of(summary)),
        speech_rows=speech_rows,
        speech_plot=_speech_plot(summary),
        examples={one.cell.index: examples_of(results, one.cell) for one in drawn},
        drawn=drawn,
        effects=list(_effects(summary.cells)) if drawn else [],
        shown={one.anchor for cell in drawn for one in cell.transcripts},
        anchor=anchor,
        reservation_of=reservation_of,
        figure=value_and_interval,
        headlines=HEADLINES,
        kinds=KINDS,
    )


def value_and_interval(estimate: Estimate, kind: Kind, signed: bool = False) -> tuple[str, str]:
    """The value and its interval, as the terminal writes them."""
    value, _, interval = with_interval(estimate, kind, signed=signed).partition(" ")
    return value, interval.rstrip("*")


def _speech_plot(summary: Summary) -> Markup | None:
    """The effects of speech on the price, and under them the associations."""
    cells, rows = summary.cells, []
    for one in speech_comparisons(summary):
        own, baseline = (cells[index].cell.speech for index in (one.cell, one.baseline))
        label = f"{own} less {baseline} (cells {one.cell} and {one.baseline})"
        rows.append((label, one.figures["mean_unit_price"], True))
    for cell in cells:
        for (side, speech), name in product((cell.speech or {}).items(), _SAID):
            label = f"{side} {_SAID[name]}, less did not (cell {cell.index})"
            rows.append((label, speech.associations[name].price_difference, False))
    rows = [row for row in rows if row[1].value is not None]
    return plots.differences(rows[:_MOST_DIFFERENCES]) if rows else None


def _draw(results: Results, summary: Summary) -> list[Drawn]:
    """Where not all can be drawn, the cells with a fault come first."""
    faulty = {one.cell for one in summary.diagnoses}
    played = [cell for cell in summary.cells if cell.runs]
    played.sort(key=lambda cell: not (cell.index in faulty or cell.failures))
    cells = sorted(played[:MOST_CELLS_DRAWN], key=lambda cell: cell.index)
    if not cells:
        return []
    bands = [concession_bands(results, cell.index) for cell in cells]
    plotter = plots.Plotter(cells, bands)
    return [
        Drawn(
            cell,
            plotter.prices(cell),
            plotter.paths(cell, own),
            read_transcripts(results, cell.index, _examples(cell, summary)),
        )
        for cell, own in zip(cells, bands, strict=True)
    ]


def _examples(cell: CellSummary, summary: Summary) -> set[int]:
    """The first runs, which pair across cells, and one for each thing that happened."""
    happened = (*cell.endings.values(), *cell.guards.values(), *cell.failures.values())
    diagnosed = (one.run for one in summary.diagnoses if one.cell == cell.index)
    return {*range(_FIRST_RUNS), *(one.run for one in happened), *diagnosed}


def _effects(cells: Sequence[CellSummary]) -> Iterator[Effect]:
    for path in cells[0].cell.params:
        values = list(dict.fromkeys(str(cell.cell.params[path]) for cell in cells))
        lines: defaultdict[str, dict[str, CellSummary]] = defaultdict(dict)
        for cell in cells:
            others = (f"{p} = {value}" for p, value in cell.cell.params.items() if p != path)
            lines[", ".join(others)][str(cell.cell.params[path])] = cell
        labels = list(lines)[:_MOST_SERIES]
        drawings = {}
        for name in HEADLINES[:3]:
            series = [
                [lines[label][v].figures[name] if v in lines[label] else Estimate() for v in values]
                for label in labels
            ]
            drawings[name] = plots.effect(list(map(clean, values)), series, KINDS[name] == "rate")
        legend = [(label, plots.series_colour(n)) for n, label in enumerate(labels) if label]
        if len(values) > 1:
            yield Effect(path, drawings, legend, len(lines) - len(labels))
