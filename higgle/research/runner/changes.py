"""What differs between two jobs that would bear on their results, in words for a refusal."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from higgle.research.cell import BaseCell
from higgle.research.inputs.code import own_code
from higgle.research.inputs.fingerprint import (
    HIGGLE,
    NEGMAS,
    PYTHON,
    Files,
    Fingerprint,
    fingerprint,
    references,
)
from higgle.research.inputs.plugin_data import changed_data
from higgle.research.runner.job import AnyCell, Job
from higgle.research.runner.manifest import Manifest
from negotiation.llm.settings import KIND, read_settings
from scenarios.schema import NegotiatorSpec

_SHOWN_CHARACTERS = 60
_OF_WORDS = re.compile(r"\S+\.(?:voice|talking_points) was ")

# A process loads higgle once, whatever becomes of the files afterwards.
_loaded_code = cache(own_code)


def changes(
    job: type[Job[AnyCell]], earlier: Manifest[AnyCell], now: Manifest[AnyCell]
) -> Iterator[str]:
    """Each reason why `now` would not give the results that `earlier` gave."""
    if earlier.seed != now.seed:
        yield f"its seed is {earlier.seed}"
    if earlier.runs != now.runs:
        yield f"it has {earlier.runs:,} runs a cell"
    if [[*cell.params] for cell in earlier.cells] != [[*cell.params] for cell in now.cells]:
        yield "it varies other values"
        return
    moved = moves(earlier, now)
    for old, new in zip(earlier.cells, now.cells, strict=True):
        found = list(_differences(_comparable(old, moved), _comparable(new, {}), ""))
        if earlier.format == 1:
            # It kept no words, and the bundled scenarios have gained voices since.
            found = [one for one in found if not _OF_WORDS.match(one)]
        if found:
            what = "its scenario differs" if old.params == new.params else "it varies other values"
            yield from (f"{what} ({one})" for one in found)
            return
    if earlier.format == 1:
        # It kept its plugins' digests, and nothing else.
        digests = {moved.get(name, name): old for name, old in earlier.plugins.items()}
        yield from (f"{n} has changed" for n in digests if digests[n] != now.plugins.get(n))
        return
    # In any other job a run that takes too long is lost, and so may be given longer.
    usual = sorted(set(map(job.time_limit, now.cells))) if job.forfeits else []
    limits = [(earlier.timeout_seconds or one, now.timeout_seconds or one) for one in usual]
    yield from (f"its --timeout is {old:g} seconds" for old, new in limits if old != new)
    before = {moved.get(name, name): parts for name, parts in earlier.fingerprint.items()}
    for name in before | now.fingerprint:
        yield from _changed_parts(name, before.get(name, {}), now.fingerprint.get(name, {}))
    yield from changed_data(earlier.plugin_data, moved)


def moves(earlier: Manifest[Any], now: Manifest[Any]) -> dict[str, str]:
    """For each path in the earlier scenarios, the one that stands in its place now."""
    moved: dict[str, str] = {}
    for old, new in zip(earlier.cells, now.cells, strict=True):
        for before, after in zip(references(old), references(new), strict=False):
            if Path(before.source).is_absolute() and Path(after.source).is_absolute():
                moved.setdefault(before.source, after.source)
    return moved


def changes_here(expected: Fingerprint, cell: BaseCell, files: Files) -> Iterator[str]:
    """How this process sees the cell's inputs otherwise than the job's fingerprint says."""
    for name, parts in fingerprint([cell], files, _loaded_code).items():
        if (theirs := expected.get(name)) is None:
            continue
        # A folder of prompts may serve other cells too, which use other files in it.
        shared = theirs if "" in parts else {part: theirs.get(part, "") for part in parts}
        yield from _changed_parts(name, shared, {part: parts.get(part, "") for part in shared})


def _changed_parts(name: str, old: Mapping[str, str], new: Mapping[str, str]) -> Iterator[str]:
    changed = sorted(part for part in {*old, *new} if old.get(part) != new.get(part))
    if changed and name == HIGGLE:
        yield f"higgle's own code has changed (in {', '.join(changed)})"
    elif changed and name in (PYTHON, NEGMAS):
        yield f"{name} was {old.get('')}, and is now {new.get('')}"
    elif "" in changed:
        yield f"{name} has changed"
    elif "" in old:
        yield from (f"{part}, which {name} uses, has changed" for part in changed)
    else:
        yield from (f"{Path(name, part)} has changed" for part in changed)


def _comparable(cell: BaseCell, moved: Mapping[str, str]) -> Any:
    """The cell as plain data, with its files' new paths, and without what no run depends on."""

    def relocated(value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            items = {name: relocated(item, name) for name, item in value.items()}
            # Terms are offered in the order in which they are written.
            return list(items.items()) if key == "terms" else items
        if isinstance(value, list):
            return list(map(relocated, value))
        if isinstance(value, str):
            source, colon, name = value.rpartition(":")
            return moved.get(value) or moved.get(source, source) + colon + name
        return value

    return relocated(cell.with_negotiators(_spelt_out).substance())


def _spelt_out(spec: NegotiatorSpec) -> NegotiatorSpec:
    """Neither the calls in flight nor their time changes a reply, and each cures an outage."""
    if spec.kind != KIND:
        return spec
    options = msgspec.to_builtins(read_settings(spec.options))
    options |= {"concurrency": None, "timeout": None}
    return spec.model_copy(update={"options": options})


def _differences(old: Any, new: Any, path: str) -> Iterator[str]:
    if old == new:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _differences(old.get(key), new.get(key), f"{path}.{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from _differences(*pair, f"{path}.{index}")
    else:
        yield f"{path[1:]} was {_shown(old)}, and is now {_shown(new)}"


def _shown(value: object) -> str:
    if isinstance(value, list):
        return f"a list of {len(value):,}"
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _SHOWN_CHARACTERS else f"…{text[1 - _SHOWN_CHARACTERS :]}"
