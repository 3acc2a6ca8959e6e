"""A summary as plain data: what `--json` prints, and what a notebook gets."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from higgle.research.statistics.cell_summary import CellSummary
from higgle.research.statistics.figures import KINDS, Kind, MoneyEstimate, money_places
from higgle.research.statistics.intervals import Estimate
from higgle.research.statistics.sweep_summary import Summary

_PLACES: Mapping[Kind | None, int] = {"cost": 6}
_KINDS: Mapping[str, Kind] = KINDS | dict.fromkeys(
    ("error_with_bids", "error_without_bids", "price_difference"), "money"
)


def document(summary: Summary) -> dict[str, Any]:
    found = {name: plain(getattr(summary, name)) for name in ("comparisons", "diagnoses", "leaks")}
    cells = [plain(_cell(cell)) for cell in summary.cells]
    return {**summary.fields(), "offers": summary.offers, "cells": cells, **found}


def plain(value: Any) -> Any:
    """Dicts and lists. An estimate becomes NAME and NAME_interval.

    `figures` and `counts` are spread out.
    """
    if isinstance(value, list | tuple):
        return list(map(plain, value))
    if not isinstance(value, Struct | dict):
        return value
    fields: dict[str, Any] = {}
    for name, item in (asdict(value) if isinstance(value, Struct) else value).items():
        if isinstance(item, Estimate):
            kind = "money" if isinstance(item, MoneyEstimate) else _KINDS.get(name)
            places = money_places(item) if kind == "money" else _PLACES.get(kind)
            middle, *ends = (_amount(one, places) for one in (item.value, item.low, item.high))
            fields |= {name: middle, f"{name}_interval": None if item.low is None else ends}
        else:
            fields |= plain(item) if name in ("figures", "counts") else {name: plain(item)}
    return fields


def _amount(value: float | None, places: int | None) -> Decimal | float | None:
    return value if value is None or places is None else Decimal(f"{value:z.{places}f}")


def _cell(cell: CellSummary) -> dict[str, Any]:
    counts = ("runs", "lost", "losses", "deals", "offers", "outcomes", "figures")
    events = ("endings", "guards", "failures", "first_failure", "speech")
    return {
        "cell": cell.index,
        "params": cell.cell.params,
        **{name: getattr(cell, name) for name in counts},
        "distinct_prices": len(cell.prices),
        **{name: getattr(cell, name) for name in events},
    }
