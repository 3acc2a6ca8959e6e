"""What a cell's runs depend on outside the cell, and the fingerprint of it.

Files are read once, when a job starts, and workers play from those copies. What cannot be sent
to a worker, such as a module or higgle itself, the worker checks against the fingerprint.
"""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from msgspec import Struct
from msgspec.json import encode

from higgle.research.cell import BaseCell
from higgle.research.inputs.code import (
    OWN_PACKAGES,
    code_digest,
    digest,
    imported_code,
    own_code,
    plugin_file,
)
from negotiation.llm.backends import address_of
from negotiation.llm.settings import KIND, read_settings
from negotiation.llm.templates import Templates, prompt_files
from negotiation.llm.token_prices import STAND_IN
from negotiation.people.seats import PERSON
from negotiation.registry import mover_of, reference_of
from negotiation.sources.passages import list_files, shareable_passages
from protocol.errors import InputError
from protocol.rulebook import Side
from scenarios.quotes.desk import read_policy
from scenarios.schema import NegotiatorSpec

# The content of each file, by its path or its module's name.
Files = Mapping[str, bytes]
# For each input, by its path or its name: a digest or a version of each of its parts.
Fingerprint = dict[str, dict[str, str]]

_C = TypeVar("_C", bound=BaseCell)

HIGGLE, PYTHON, NEGMAS = "higgle", "Python", "NegMAS"
# The option of each kind of negotiator that names a file or a folder.
_PATH_OPTIONS = {KIND: "prompts", "desk": "file", PERSON: "sources"}


class NamedInput(Struct, frozen=True):
    """A file, folder or module that a scenario names. `key` is the key that names it."""

    key: str
    source: str

    @property
    def is_plugin(self) -> bool:
        return self.key in ("negotiator", "catalogue")


def references(cell: BaseCell) -> list[NamedInput]:
    """In the scenario's own order, so that they pair up with those of a copy that was moved."""
    found = []
    for spec, _ in cell.seats():
        # A model's other options name no code, though "llama3:latest" looks as if it did.
        is_model = spec.kind == KIND
        kind = (
            read_settings(spec.options).strategy if is_model else mover_of(spec.kind, spec.options)
        )
        named = [kind and reference_of(kind), None if is_model else spec.options]
        found += [NamedInput("negotiator", source) for source in class_sources(named)]
        if (key := _path_option(spec)) is not None:
            found.append(NamedInput(key.lower(), spec.options[key]))
    found += [NamedInput("negotiator", source) for source in class_sources(cell.other_plugins())]
    return found + [NamedInput("catalogue", source) for source in class_sources(cell.catalogues())]


def class_sources(value: object) -> Iterator[str]:
    """The file or module of each `source:Class` in it, unless that is higgle's own."""
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from class_sources(item)
    elif isinstance(value, str) and (source := value.rpartition(":")[0]):
        is_module = "/" not in source and source.partition(".")[0] not in OWN_PACKAGES
        if source.endswith(".py") or is_module:
            yield source


def read_files(cells: Sequence[BaseCell]) -> dict[str, bytes]:
    """Every plugin, prompt and desk file that they name."""
    paths: dict[str, Path | None] = {}
    for one in _distinct_references(cells):
        if one.source == "__main__":
            raise InputError(
                "Workers cannot load a class from a notebook or from the running script. "
                "Save it in a file (a notebook has %%writefile), and name it as file.py:Class."
            )
        path = Path(one.source)
        if one.key == "prompts":
            paths |= {str(file): file for file in prompt_files(path)}
        elif one.key == "file":
            paths[one.source] = path
        elif one.is_plugin:
            paths[one.source] = plugin_file(one.source)
    try:
        return {name: path.read_bytes() for name, path in paths.items() if path and path.is_file()}
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from error


@contextmanager
def from_copies(cell: _C, files: Files) -> Iterator[_C]:
    """The cell, with its prompts and desk files taken from `files` while the block lasts."""
    if all(one.is_plugin for one in references(cell)):
        yield cell
        return
    with TemporaryDirectory(prefix="higgle-") as folder:
        yield cell.with_negotiators(lambda spec: _copied(spec, files, Path(folder)))


def fingerprint(
    cells: Sequence[BaseCell], files: Files, own: Callable[[], dict[str, str]] = own_code
) -> Fingerprint:
    """Of everything but the cells themselves, as this process sees it."""
    found = {HIGGLE: own(), PYTHON: {"": f"{sys.version_info.major}.{sys.version_info.minor}"}}
    for one in _distinct_references(cells):
        if one.is_plugin:
            found[one.source] = _plugin_parts(one.source, files)
    seats = {
        (side, spec.kind, repr(spec.options), cell.speech): (spec, side, cell.speech == "free")
        for cell in cells
        for spec, side in cell.seats()
    }
    with TemporaryDirectory(prefix="higgle-") as folder:
        for spec, side, free_speech in seats.values():
            copied = _copied(spec, files, Path(folder))
            for name, parts in _negotiator_inputs(spec, copied, side, free_speech):
                found.setdefault(name, {}).update(parts)
    return found


def _distinct_references(cells: Sequence[BaseCell]) -> list[NamedInput]:
    return list(dict.fromkeys(one for cell in cells for one in references(cell)))


def _path_option(spec: NegotiatorSpec) -> str | None:
    wanted = _PATH_OPTIONS.get(spec.kind)
    return next(
        (key for key, typed in spec.options.items() if typed and key.lower() == wanted), None
    )


def _copied(spec: NegotiatorSpec, files: Files, folder: Path) -> NegotiatorSpec:
    if spec.kind == PERSON or (key := _path_option(spec)) is None:
        return spec
    source = Path(spec.options[key])
    copy = folder / digest(bytes(source))
    for name, content in files.items():
        if Path(name) == source:
            copy.write_bytes(content)
        elif Path(name).parent == source and name.lower().endswith(".txt"):
            copy.mkdir(exist_ok=True)
            (copy / Path(name).name).write_bytes(content)
    if not copy.exists():
        # A folder of format 1 kept no copy.
        return spec
    return spec.model_copy(update={"options": spec.options | {key: str(copy)}})


def _plugin_parts(source: str, files: Files) -> dict[str, str]:
    if not source.endswith(".py"):
        parts = imported_code(b"", source)
        return {"": parts.pop(source, ""), **parts}
    code = files.get(source, b"")
    return {"": code_digest(code), **imported_code(code)}


def _negotiator_inputs(
    spec: NegotiatorSpec, copied: NegotiatorSpec, side: Side, free_speech: bool
) -> Iterator[tuple[str, dict[str, str]]]:
    """Data is digested as it is parsed, so that a comment or a line ending changes nothing."""
    key, strategy = _path_option(spec), ""
    source = spec.options[key] if key else None
    if spec.kind == KIND:
        settings = read_settings(copied.options)
        prompts = Templates(settings.prompts).used_by(settings, side, free_speech)
        parts = {f"{name}.txt": digest(text.encode()) for name, text in prompts.items()}
        yield source or "negotiation/llm/prompts", parts
        setting, url = address_of(settings)
        if settings.base_url is None and settings.served_by != STAND_IN:
            # A digest, since an address may hold a token.
            yield setting, {"": digest((url or "").rstrip("/").encode())}
        strategy = settings.strategy or ""
    elif source and spec.kind == PERSON:
        for name in list_files(Path(source)) if Path(source).is_dir() else ():
            if passages := shareable_passages(Path(source), name):
                yield source, {name: digest(encode([(one.title, one.text) for one in passages]))}
    elif source:
        yield source, {"": digest(encode(read_policy(Path(copied.options["file"]))))}
    if "negmas" in (mover_of(spec.kind, spec.options), strategy):
        yield NEGMAS, {"": version("negmas")}
