"""A summary as plain data: what `--json` prints, and what a notebook gets."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from msgspec.structs import asdict

from higgle.research.statistics.cell_summary import CellSummary, Occurrence
from higgle.research.statistics.figures import KINDS, Kind
from higgle.research.statistics.intervals import Estimate
from higgle.research.statistics.sweep_summary import Summary

_PLACES: Mapping[Kind, int] = {"money": 2, "cost": 6}


def document(summary: Summary) -> dict[str, Any]:
    return {
        **summary.fields(),
        "offers": summary.offers,
        "cells": [_cell(cell) for cell in summary.cells],
        "comparisons": [
            {"cell": one.cell, "baseline": one.baseline, "path": one.path, "runs": one.runs}
            | all_fields(one.figures)
            for one in summary.comparisons
        ],
        "diagnoses": [asdict(one) for one in summary.diagnoses],
        "leaks": [
            {"cells": list(one.cells)}
            | fields("leak", one.leak, "share")
            | fields("error_with_bids", one.error_with_bids, "money")
            | fields("error_without_bids", one.error_without_bids, "money")
            for one in summary.leaks
        ],
    }


def fields(name: str, estimate: Estimate, kind: Kind) -> dict[str, Any]:
    """A figure, with its interval beside it."""
    value, low, high = (plain(one, kind) for one in (estimate.value, estimate.low, estimate.high))
    return {name: value, f"{name}_interval": None if low is None else [low, high]}


def plain(value: float | None, kind: Kind) -> Decimal | float | None:
    if value is None or kind not in _PLACES:
        return value
    return Decimal(f"{value:z.{_PLACES[kind]}f}")


def _cell(cell: CellSummary) -> dict[str, Any]:
    return {
        "cell": cell.index,
        "params": cell.cell.params,
        "runs": cell.runs,
        "lost": cell.lost,
        "losses": cell.losses,
        "deals": cell.deals,
        "offers": cell.offers,
        "outcomes": cell.outcomes,
        **all_fields(cell.figures),
        "distinct_prices": len(cell.prices),
        "endings": _occurrences(cell.endings),
        "guards": _occurrences(cell.guards),
        "failures": _occurrences(cell.failures),
        "first_failure": cell.first_failure,
    }


def all_fields(
    figures: Mapping[str, Estimate], kinds: Mapping[str, Kind] = KINDS
) -> dict[str, Any]:
    pairs = (fields(name, estimate, kinds[name]) for name, estimate in figures.items())
    return {key: value for pair in pairs for key, value in pair.items()}


def _occurrences(found: Mapping[str, Occurrence]) -> dict[str, Any]:
    return {
        word: {"count": one.count, **fields("rate", one.rate, "rate"), "run": one.run}
        for word, one in found.items()
    }
