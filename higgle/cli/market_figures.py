"""A market's findings on a terminal."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from higgle.cli.output import say, say_table
from higgle.research.markets.api import MarketResults
from higgle.research.markets.bias import Bias
from higgle.research.markets.cell import MarketCell
from higgle.research.markets.findings import (
    BUYER_FIGURES,
    KINDS,
    SUPPLIER_FIGURES,
    Findings,
    sample_size,
)
from higgle.research.runner.folder import Folder
from higgle.research.runner.outages import by_cause
from higgle.research.statistics.figures import with_interval
from higgle.research.statistics.speech import association_sentences, speech_rows
from higgle.research.studies.known import Finding, KnownResult
from negotiation.llm.token_prices import format_usd
from scenarios.population import Population

_BY_PERIOD = ("deal_rate", "mean_unit_price", "efficiency", "suppliers")
_MOST_PERIODS = 12


def say_market(results: MarketResults) -> None:
    manifest, found = results.manifest, results.findings
    form, purchases = manifest.cells[0].population, sum(one.purchases for one in found)
    say(f"{form.name}: {purchases:,} purchases. Amounts in {form.currency}.")
    say(_intervals(results))
    for cell, one in zip(manifest.cells, found, strict=True):
        say()
        if cell.params:
            say(cell.label)
        _say_cell(one, cell.population)


def say_biases(found: Sequence[Bias], folder: Folder[MarketCell]) -> None:
    say(f"Each purchase was made in every order. {_intervals(folder)}")
    rows = [["buyers", "test", "purchases", "took the first", "by chance", "bias", "changed pick"]]
    for one in found:
        chance = "-" if one.by_chance is None else f"{one.by_chance:.1%}"
        rates = [with_interval(one.took_first, "rate"), chance]
        rates += [with_interval(one.bias, "rate", signed=True), with_interval(one.changed, "rate")]
        rows.append([one.buyers, one.test, f"{one.purchases:,}", *rates])
    say()
    say_table(rows)
    if not all(one.purchases for one in found):
        say()
        say("Where no purchase is counted, the buyer never had two to pick from.")


def say_known(known: KnownResult, folder: Folder[MarketCell]) -> None:
    found = known.judge(folder)
    say(f"After {known.source}. {_intervals(folder)}")
    say(f"The control: {known.control}.")
    rows = [["", "published", "measured", "control"]]
    for one in found:
        figures = (with_interval(own, one.kind) for own in (one.measured, one.control))
        rows.append([one.figure, one.published, *figures])
    say()
    say_table(rows)
    say()
    for one in found:
        say(f"{one.figure}, {one.criterion}: {_verdict(one)}.")


def _verdict(found: Finding) -> str:
    if found.measured.low is None or (found.appears and found.control.low is None):
        return "there are too few replications with deals to tell"
    control = "goes away" if found.goes_away else "does NOT go away"
    return f"it appears, and {control} in the control" if found.appears else "it does NOT appear"


def _intervals(folder: Folder[MarketCell]) -> str:
    return f"95% intervals over {sample_size(folder)}."


def _say_cell(found: Findings, form: Population) -> None:
    columns = [("all periods", found.figures, False)]
    columns += [("less the first cell", found.change, True)] if found.change else []
    columns += [(f"from period {form.periods - form.final_periods + 1:,}", found.final, False)] * (
        form.periods > 1
    )
    rows = [["", *(heading for heading, *_ in columns)]]
    for name in found.figures:
        rows.append([name, *(_shown(own, name, signed) for _, own, signed in columns)])
    say_table(rows)
    say(f"Outcomes: {by_cause(found.outcomes) or 'none'}.")
    if found.model_calls:
        say(f"Models: {found.model_calls:,} calls, {format_usd(found.model_cost)}.")
    step = -(-len(found.periods) // _MOST_PERIODS) or 1
    _say_rows("period", "period", _BY_PERIOD, found.periods[::-step][::-1])
    _say_rows("suppliers", "name", SUPPLIER_FIGURES, found.groups)
    if len(found.buyer_groups) > 1:
        _say_rows("buyers", "name", BUYER_FIGURES, found.buyer_groups)
    if found.speech:
        say()
        say_table(speech_rows(found.speech))
        for sentence in association_sentences(found.speech):
            say(sentence)


def _say_rows(
    heading: str, key: str, names: Iterable[str], items: Sequence[dict[str, Any]]
) -> None:
    body = [[str(one[key]), *(_shown(one, name) for name in names)] for one in items]
    say()
    say_table([[heading, *names], *body])


def _shown(figures: Mapping[str, Any], name: str, signed: bool = False) -> str:
    return with_interval(figures[name], KINDS[name], signed=signed)
