"""From a market's folder to its page."""

from collections.abc import Sequence

from markupsafe import Markup
from msgspec import Struct

from higgle.research.markets import findings
from higgle.research.markets.api import MarketResults
from higgle.research.markets.bias import measure
from higgle.research.markets.findings import Findings
from higgle.research.report import plots
from higgle.research.report.page import value_and_interval
from higgle.research.runner.outages import by_cause
from higgle.research.statistics.intervals import Estimate
from higgle.research.statistics.speech import association_sentences, speech_rows
from higgle.templating import templates_in
from negotiation.llm.token_prices import format_usd
from protocol.errors import InputError

_HEADLINES = ("deal_rate", "mean_unit_price", "price_gap", "efficiency", "buyers_share")
_PRICES = ("mean_unit_price", "mean_list_price", "competitive_low", "competitive_high")
# Each is plotted over time, with a line for each cell.
_CAPTIONS = {
    "efficiency": "Efficiency: the gains made, of those possible",
    "buyers_share": "The split of the surplus: the buyers' part",
    "concentration": "Concentration: the Herfindahl index",
    "deal_rate": "Purchases that ended in a deal",
    "suppliers": "Suppliers in the market",
    "supplier_profit": "A supplier's profit in a period",
}
# Every cell is in the tables. More would make the plots unreadable, or the page too heavy.
_MOST_LINES, _MOST_CELLS_DRAWN = 6, 24
_MOST_POINTS = 200


class Trend(Struct, frozen=True):
    caption: str
    plot: Markup


def render(results: MarketResults) -> str:
    cells = list(findings.summarise(results, _MOST_POINTS))
    played = [(n, one) for n, one in enumerate(cells) if one.periods]
    if not played:
        raise InputError(f"{results.path} has no finished replications. Run its command again.")
    environment = templates_in(__package__)
    environment.filters.update(thousands="{:,}".format, by_cause=by_cause, usd=format_usd)
    drawn, lines = played[:_MOST_CELLS_DRAWN], played[:_MOST_LINES]
    prices = [p[name].value for _, one in drawn for p in one.periods for name in _PRICES]
    known = [price for price in prices if price is not None]
    span = (min(known), max(known)) if known else None
    return environment.get_template("market.html").render(
        manifest=results.manifest,
        form=results.manifest.cells[0].population,
        completion=results.completion(),
        cells=cells,
        sample_size=findings.sample_size(results),
        biases=list(measure(results)),
        prices={n: _prices(one, span) for n, one in drawn},
        trends=[Trend(caption, _trend(name, lines)) for name, caption in _CAPTIONS.items()],
        legend=[(n, plots.series_colour(place)) for place, (n, _) in enumerate(lines)],
        band=plots.BAND,
        price_colour=plots.series_colour(0),
        headlines=_HEADLINES,
        figure=value_and_interval,
        findings=findings,
        speech_rows=speech_rows,
        association_sentences=association_sentences,
    )


def _prices(cell: Findings, span: plots.Span | None) -> Markup:
    price, listed, low, high = (_column(cell, name) for name in _PRICES)
    series = [(listed, plots.series_colour(5), True), (price, plots.series_colour(0), False)]
    return plots.over_time([one["period"] for one in cell.periods], series, (low, high), span)


def _trend(name: str, cells: Sequence[tuple[int, Findings]]) -> Markup:
    """Cells may differ in their periods, so each is drawn on those of them all."""
    periods = sorted({one["period"] for _, cell in cells for one in cell.periods})
    series = []
    for place, (_, cell) in enumerate(cells):
        own, later = [], iter(cell.periods)
        window = next(later, None)
        for period in periods:
            window = next(later, None) if window and window["period"] < period else window
            own.append(window[name] if window else Estimate())
        series.append((own, plots.series_colour(place), False))
    is_share = findings.KINDS[name] in ("rate", "share")
    ends = [one.value for own, *_ in series for one in own if one.value is not None]
    span = (min([0, *ends]), max([1, *ends])) if is_share or name == "suppliers" else None
    return plots.over_time(periods, series, span=span, is_rate=is_share and name != "concentration")


def _column(cell: Findings, name: str) -> list[Estimate]:
    return [one[name] for one in cell.periods]
