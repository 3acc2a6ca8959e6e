"""A sweep's findings on a terminal."""

import shlex
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from higgle.cli.output import say, say_table
from higgle.research.statistics.assertions import Verdict
from higgle.research.statistics.cell_summary import CellSummary
from higgle.research.statistics.figures import KINDS, with_interval
from higgle.research.statistics.speech import speech_rows
from higgle.research.statistics.sweep_findings import Finding, findings_of
from higgle.research.statistics.sweep_summary import Summary

_HEADLINES = ("deal_rate", "mean_unit_price", "surplus_share", "efficiency")
# More cells than this do not fit side by side, so each gets a row with the headline figures.
_SIDE_BY_SIDE = 3
_MOST_LISTED = 10


def say_summary(summary: Summary, out: Path) -> None:
    cells = summary.cells
    runs, currency = sum(cell.runs for cell in cells), cells[0].cell.scenario.currency
    say(f"{runs:,} purchases, {summary.offers:,} offers. Amounts in {currency}; 95% intervals.")
    say()
    say_table(_columns(cells) if len(cells) <= _SIDE_BY_SIDE else _rows(cells))
    if summary.comparisons:
        say()
        say("Paired differences (* where the interval excludes zero)")
        say_table(_differences(summary))
    say_notes(summary, out)


def say_notes(summary: Summary, out: Path) -> None:
    """Each cell's speech, and the findings."""
    speaking = [(cell, cell.speech) for cell in summary.cells if cell.speech]
    for cell, speech in speaking[:_MOST_LISTED]:
        say()
        say(f"What was said in cell {cell.index} ({cell.cell.label})")
        say_table(speech_rows(speech))
    kinds = Counter[str]({"cells' speech": len(speaking)})
    for finding in findings_of(summary):
        kinds[finding.kind] += 1
        if kinds[finding.kind] <= _MOST_LISTED:
            _say_finding(finding, out)
    if more := sum(max(count - _MOST_LISTED, 0) for count in kinds.values()):
        say()
        say(f"There are {more:,} more notes, which --json and `higgle report` give.")


def _say_finding(finding: Finding, out: Path) -> None:
    say()
    if finding.heading:
        say(finding.heading)
    for line in finding.lines:
        say(f"  {line}" if finding.heading else line)
    if finding.run is not None:
        cell = finding.cells[0].index
        say(f"  higgle replay {shlex.quote(str(out))} --cell {cell} --run {finding.run}")


def say_verdicts(verdicts: Sequence[Verdict]) -> None:
    for text in dict.fromkeys(verdict.assertion for verdict in verdicts):
        failed = [one for one in verdicts if one.assertion == text and not one.passed]
        say()
        say(f"{'FAIL' if failed else 'PASS'} {text}")
        for one in failed:
            found = "the runs do not give it" if one.value is None else f"it is {one.value:.8g}"
            say(f"  In cell {one.cell}, {found}.")


def _columns(cells: Sequence[CellSummary]) -> list[list[str]]:
    rows = [["cell", *(str(cell.index) for cell in cells)]]
    rows += [[path, *(str(c.cell.params[path]) for c in cells)] for path in cells[0].cell.params]
    rows.append(["runs", *(f"{cell.runs:,}" for cell in cells)])
    if any(cell.lost for cell in cells):
        rows.append(["lost, and not counted", *(f"{cell.lost:,}" for cell in cells)])
    rows.append(["runs without a deal", *(f"{cell.runs - cell.deals:,}" for cell in cells)])
    for name, kind in KINDS.items():
        if name in _HEADLINES or any(_says_something(name, cell) for cell in cells):
            rows.append([name, *(with_interval(cell.figures[name], kind) for cell in cells)])
    rows.append(["distinct_prices", *(f"{len(cell.prices):,}" for cell in cells)])
    rows += _occurrences("endings", cells)
    return rows + _occurrences("guards", cells)


def _says_something(name: str, cell: CellSummary) -> bool:
    """A zero is left out, unless it is a distance, where it is the best that can be."""
    value = cell.figures[name].value
    if name == "model_cost" and cell.runs:
        # An unknown cost that was left out would look like none.
        return value != 0
    return value is not None if name.endswith("_distance") else bool(value)


def _occurrences(group: str, cells: Sequence[CellSummary]) -> list[list[str]]:
    words = dict.fromkeys(word for cell in cells for word in getattr(cell, group) if word != "won")
    return [
        [f"{group}.{word}", *(_how_often(word, group, cell) for cell in cells)] for word in words
    ]


def _how_often(word: str, group: str, cell: CellSummary) -> str:
    found = getattr(cell, group).get(word)
    return with_interval(found.rate, "rate") if found else "never" if cell.runs else "-"


def _rows(cells: Sequence[CellSummary]) -> list[list[str]]:
    counts = ("runs", "lost") if any(cell.lost for cell in cells) else ()
    rows = [["cell", *cells[0].cell.params, *counts, *_HEADLINES]]
    for cell in cells:
        figures = [f"{getattr(cell, name):,}" for name in counts]
        figures += [with_interval(cell.figures[name], KINDS[name]) for name in _HEADLINES]
        rows.append([str(cell.index), *map(str, cell.cell.params.values()), *figures])
    return rows


def _differences(summary: Summary) -> list[list[str]]:
    names = _HEADLINES[:3]
    rows = [["cells", *names]]
    for one in summary.comparisons:
        figures = (with_interval(one.figures[name], KINDS[name], signed=True) for name in names)
        rows.append([f"{one.cell} less {one.baseline}", *figures])
    return rows
