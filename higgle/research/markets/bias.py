"""Whether a buyer goes by order: the same purchases, made again with only the order changed.

Each rotation of the directory's results is a cell, and so is each rotation of the offers. Every
supplier therefore comes first once, and a buyer that ignores order shows a bias of exactly zero.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import Struct

from higgle.research.markets.cell import MAX_CELLS, MarketCell, market_cells
from higgle.research.runner.folder import Folder
from higgle.research.statistics.intervals import Estimate, Ratio, wilson
from negotiation.llm.settings import KIND
from protocol.errors import InputError
from scenarios.schema import NegotiatorSpec

POSITION, FIRST_OFFER = "position", "first_offer"

# One period, with nothing that one buyer's pick could change for the next.
_ALONE: dict[str, object] = {"periods": 1, "suppliers.*.stock": None, "directory.arrival": "random"}
# The shortlist comes before any bargaining, so none is needed to see the first pick.
_FIRST_PICK = {"mechanism": "posted-price", "buyers.*.shortlist": 1}
_FIRST_PICK |= {"suppliers.*.negotiator": "adaptive"}
# For each test: the setting that rotates, and the model's option that it asks about.
_TESTS = {POSITION: ("rotate_results", "shortlists"), FIRST_OFFER: ("rotate_offers", "chooses")}


class Bias(Struct, frozen=True):
    """One group in one test. `bias` is `took_first` less `by_chance`.

    `changed` is the share of its `purchases` in which some order changed its pick. `by_place` has
    the share of the picks that each place got.
    """

    buyers: str
    test: str
    purchases: int
    took_first: Estimate
    by_chance: float | None
    bias: Estimate
    changed: Estimate
    by_place: list[float]


def bias_cells(
    source: str | Path, settings: Mapping[str, object], model: str | None
) -> list[MarketCell]:
    (base,) = market_cells(source, {}, {**settings, **_ALONE}, model=model)
    form = base.population
    listed = sum(one.count for one in form.suppliers if one.enters[0] == 1)
    shown = [(min(form.directory.results_for(one), listed), one.shortlist) for one in form.buyers]
    orders = {POSITION: max(n for n, _ in shown), FIRST_OFFER: max(map(min, shown))}
    if not 2 <= orders[POSITION] <= MAX_CELLS // 2:
        raise InputError(
            f"Buyers are shown {orders[POSITION]:,} of the suppliers in the first period. To "
            f"compare orders, show from 2 to {MAX_CELLS // 2}, as with --set directory.results=5."
        )
    cells = []
    for test, (key, option) in _TESTS.items():
        if orders[test] < 2:
            continue
        fixed = {**settings, **_ALONE, **(_FIRST_PICK if test == POSITION else {})}
        vary = {f"directory.{key}": range(orders[test])}
        for cell in market_cells(source, vary, fixed, model=model, sets_prices=True):
            asked = cell.reseated(partial(_asked_only, option), lambda spec: spec)
            cells.append(asked.model_copy(update={"bias_test": test}))
    return cells


def _asked_only(option: str, spec: NegotiatorSpec) -> NegotiatorSpec:
    """A model makes the pick that is tested. Code, which ignores order, makes the other."""
    picks = {name: name == option for _, name in _TESTS.values()}
    return spec.model_copy(update={"options": spec.options | picks}) if spec.kind == KIND else spec


def measure(folder: Folder[MarketCell]) -> Iterator[Bias]:
    cells = folder.manifest.cells
    for test in _TESTS:
        own = [n for n, cell in enumerate(cells) if cell.bias_test == test]
        rows: defaultdict[tuple[str, int, str], list[Any]] = defaultdict(list)
        for cell in own:
            for row in folder.rows("purchases", cell):
                rows[row["group"], row["run"], row["buyer"]].append(_pick(row, test))
        for group in cells[0].population.buyers if own else ():
            picks = [(run, n) for (name, run, _), n in rows.items() if name == group.name]
            # A replication that was lost in any order is left out of all.
            whole = [(run, n[: n[0].orders]) for run, n in picks if len(n) == len(own)]
            yield _bias(group.name, test, whole, folder.manifest.runs)


class _Pick(Struct, frozen=True):
    """`place` is from 0, among the `options`. So many `orders` make up a whole rotation.

    Rotations with the same `order` are one: they differed only in a supplier that did not agree.
    """

    supplier: str | None
    place: int
    options: int
    orders: int
    order: object


def _pick(row: dict[str, Any], test: str) -> _Pick:
    if test == POSITION:
        supplier, place = next(zip(row["asked"], row["positions"], strict=True), (None, 1))
        return _Pick(supplier, place - 1, row["shown"], row["shown"], row["cell"])
    offers, chosen = row["offers"], row["chosen"]
    place = offers.index(chosen) if chosen else 0
    return _Pick(chosen, place, len(offers), len(row["asked"]), tuple(offers))


def _bias(group: str, test: str, purchases: list[tuple[int, list[_Pick]]], runs: int) -> Bias:
    first, chance, picks, changed, counted = np.zeros((5, runs))
    places = []
    for run, orders in purchases:
        distinct = {one.order: one for one in orders}.values()
        if choices := [one for one in distinct if one.supplier and one.options > 1]:
            first[run] += sum(one.place == 0 for one in choices)
            chance[run] += sum(1 / one.options for one in choices)
            picks[run] += len(choices)
            changed[run] += len({one.supplier for one in choices}) > 1
            counted[run] += 1
            places += [one.place for one in choices]
    changes = Ratio().add((changed, counted)).estimate().within(0, 1)
    if changes.value in (0, 1):
        # What never happened, or always did, is only as sure as the number of replications allows.
        changes = wilson(int((changed > 0).sum()), int((counted > 0).sum()))
    return Bias(
        buyers=group,
        test=test,
        purchases=int(counted.sum()),
        took_first=Ratio().add((first, picks)).estimate().within(0, 1),
        by_chance=Ratio().add((chance, picks)).estimate().value,
        bias=Ratio().add(((first - chance).round(9), picks)).estimate(),
        changed=changes,
        by_place=(np.bincount(places) / len(places)).tolist() if places else [],
    )
