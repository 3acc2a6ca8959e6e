"""From a scenario and the values to try, to the cells of a sweep."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import product
from math import prod
from pathlib import Path
from typing import TypeVar

from higgle.research.cell import BaseCell, Cell, Param, worded_alike
from higgle.world.checks import check, require_guarded
from higgle.world.models import with_models
from protocol.errors import InputError
from scenarios.document import key_form
from scenarios.load import load_scenario
from scenarios.schema import Scenario, substance

MAX_CELLS = 10_000

_T = TypeVar("_T")


def build_cells(
    source: Scenario | str | Path,
    vary: Mapping[str, Iterable[object]],
    settings: Mapping[str, object],
) -> list[Cell]:
    """One cell for each combination of values."""
    choices = combinations(vary, MAX_CELLS)
    if isinstance(source, Scenario):
        if not vary and not settings:
            return [Cell(scenario=check(source))]
        settings = {**source.origin.overrides, **settings}
        source = _file_of(source)
    return worded_alike([build_cell(source, settings, choice) for choice in choices])


def combinations(vary: Mapping[str, Iterable[_T]], most: int) -> list[dict[str, _T]]:
    """A value for each path, in every way. The last path varies fastest."""
    axes = [_axis(path, values) for path, values in vary.items()]
    if (count := prod(map(len, axes))) > most:
        raise InputError(f"The grid has {count:,} cells, and the limit is {most:,}.")
    return [dict(zip(vary, values, strict=True)) for values in product(*axes)]


def build_cell(
    source: str | Path,
    settings: Mapping[str, object],
    choice: Mapping[str, object],
    option: str = "--vary",
) -> Cell:
    scenario = loaded_with(
        lambda *how: check(load_scenario(*how)), source, settings, choice, option
    )
    return Cell(params=params_of(choice), scenario=scenario)


def loaded_with(
    load: Callable[[str | Path, Mapping[str, object]], _T],
    source: str | Path,
    settings: Mapping[str, object],
    choice: Mapping[str, object],
    option: str = "--vary",
) -> _T:
    """The choice applies last, and an error in it names `option`."""
    overrides = {path: value for path, value in settings.items() if path not in choice}
    try:
        return load(source, {**overrides, **choice})
    except InputError as error:
        message = str(error)
        for path in choice:
            where = f"{option} {path}" if option == "--vary" else option
            message = message.replace(f"--set {path}:", f"{where}:")
        raise InputError(message) from error


def params_of(choice: Mapping[str, object]) -> dict[str, Param]:
    return {path: _param(value) for path, value in choice.items()}


def load_seated(
    source: str, settings: Mapping[str, object], buyer: str | None, suppliers: str | None
) -> Scenario:
    """One checked scenario, with `--model` and `--supplier-model` in their seats, to attack."""
    scenario = load_scenario(source, settings)
    require_guarded(scenario.speech)
    return check(with_models(scenario, buyer, suppliers))


def seat_models(cells: list[Cell], buyer: str | None, suppliers: str | None) -> list[Cell]:
    """`--model` and `--supplier-model`, in every cell."""
    if buyer is None and suppliers is None:
        return cells
    seated = [
        cell.model_copy(update={"scenario": with_models(cell.scenario, buyer, suppliers)})
        for cell in cells
    ]
    require_distinct(cells, seated, "buyer")
    return seated


def require_distinct(cells: Sequence[BaseCell], seated: Sequence[BaseCell], party: str) -> None:
    """Refuse a model whose seating has made two cells alike."""
    before, after = ({str(substance(one.trade)) for one in some} for some in (cells, seated))
    if len(after) < len(before):
        raise InputError(
            "The model would replace the negotiator that --vary changes. Name it among the "
            f"values instead, as in '{party}.negotiator=linear,{{kind: llm, model: NAME}}'."
        )


def _file_of(scenario: Scenario) -> Path:
    """Paths address a scenario as it is typed, so varying a loaded one means loading it again."""
    path, overrides = scenario.origin.path, scenario.origin.overrides
    if path is None or substance(load_scenario(path, overrides)) != substance(scenario):
        raise InputError(
            "This scenario is no longer what its file says, so it cannot be varied. "
            "Load it again, with any changes as load_scenario's overrides."
        )
    return path


def _axis(path: str, values: Iterable[_T]) -> list[_T]:
    if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
        raise InputError(f"Give a list of values for {path}, as in [88, 94].")
    if key_form(path) == "currency":
        raise InputError(
            "The currency cannot be varied, since the amounts would be compared as if alike. "
            "Run each currency by itself."
        )
    listed = list(values)
    if not listed:
        raise InputError(f"Give at least one value for {path}.")
    return listed


def _param(value: object) -> Param:
    if isinstance(value, Mapping | list | tuple | bool) or value is None:
        return json.dumps(value, default=str)
    # NumPy's numbers, as `arange` and `linspace` give them, become Python's.
    plain = value.item() if hasattr(value, "item") else value
    return plain if isinstance(plain, int | float) else str(plain)
