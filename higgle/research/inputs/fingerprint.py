"""What a scenario's runs depend on outside the scenario, and the fingerprint of it.

Files are read once, when a sweep starts, and workers play from those copies. What cannot be sent
to a worker, such as a module or higgle itself, the worker checks against the fingerprint.
"""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import Struct
from msgspec.json import encode

from higgle.research.inputs.code import (
    OWN_PACKAGES,
    code_digest,
    digest,
    imported_code,
    own_code,
    plugin_file,
)
from negotiation.llm.backends import address_of
from negotiation.llm.prices import STAND_IN
from negotiation.llm.settings import KIND, read_settings
from negotiation.llm.templates import Templates, prompt_files
from negotiation.people.seats import PERSON
from negotiation.sources.folder import list_files, shareable_passages
from protocol.errors import InputError
from protocol.rulebook import BUYER, SUPPLIER, Side
from scenarios.quotes.desk import read_policy
from scenarios.schema import Buyer, NegotiatorSpec, Scenario, Supplier

# The content of each file, by its path or its module's name.
Files = Mapping[str, bytes]
# For each input, by its path or its name: a digest or a version of each of its parts.
Fingerprint = dict[str, dict[str, str]]

HIGGLE, PYTHON, NEGMAS = "higgle", "Python", "NegMAS"
# The option of each kind of negotiator that names a file or a folder.
_PATH_OPTIONS = {KIND: "prompts", "desk": "file", PERSON: "sources"}


class Reference(Struct, frozen=True):
    """A file, folder or module that a scenario names. `key` is the key that names it."""

    key: str
    source: str

    @property
    def is_plugin(self) -> bool:
        return self.key in ("negotiator", "catalogue")


def references(scenario: Scenario) -> list[Reference]:
    """In the scenario's own order, so that they pair up with those of a copy that was moved."""
    found = [one for spec, _ in _seats(scenario) for one in references_of(spec)]
    catalogues = [one.catalogue for one in scenario.suppliers if one.catalogue]
    return found + [Reference("catalogue", source) for source in class_sources(catalogues)]


def references_of(spec: NegotiatorSpec) -> Iterator[Reference]:
    """Its plugins, those among its options included, and the data that it reads."""
    # A model's other options name no code, though "llama3:latest" looks as if it did.
    options = read_settings(spec.options).strategy if spec.kind == KIND else spec.options
    for source in class_sources([spec.kind, options]):
        yield Reference("negotiator", source)
    if (key := _path_option(spec)) is not None:
        yield Reference(key.lower(), spec.options[key])


def class_sources(value: object) -> Iterator[str]:
    """The file or module of each `source:Class` in it, unless that is higgle's own."""
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from class_sources(item)
    elif isinstance(value, str) and (source := value.rpartition(":")[0]):
        is_module = "/" not in source and source.partition(".")[0] not in OWN_PACKAGES
        if source.endswith(".py") or is_module:
            yield source


def read_files(named: Iterable[Reference]) -> dict[str, bytes]:
    """Every plugin, prompt and desk file among them."""
    paths: dict[str, Path | None] = {}
    for one in dict.fromkeys(named):
        if one.source == "__main__":
            raise InputError(
                "A sweep's workers cannot load a class from a notebook or from the running script. "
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
def from_copies(scenario: Scenario, files: Files) -> Iterator[Scenario]:
    """The scenario, with its prompts and desk files taken from `files` while the block lasts."""
    if all(one.is_plugin for one in references(scenario)):
        yield scenario
        return
    with TemporaryDirectory(prefix="higgle-") as folder:
        yield with_negotiators(scenario, lambda spec: _copied(spec, files, Path(folder)))


def with_negotiators(
    scenario: Scenario, change: Callable[[NegotiatorSpec], NegotiatorSpec]
) -> Scenario:
    def changed(party: Buyer | Supplier) -> Buyer | Supplier:
        return party.model_copy(update={"negotiator": change(party.negotiator)})

    buyer, sellers = changed(scenario.buyer), map(changed, scenario.suppliers)
    return scenario.model_copy(update={"buyer": buyer, "suppliers": tuple(sellers)})


def fingerprint(
    scenarios: Sequence[Scenario], files: Files, own: Callable[[], dict[str, str]] = own_code
) -> Fingerprint:
    """Of everything but the scenarios themselves, as this process sees it."""
    found = {HIGGLE: own(), PYTHON: {"": f"{sys.version_info.major}.{sys.version_info.minor}"}}
    for one in dict.fromkeys(one for scenario in scenarios for one in references(scenario)):
        if one.is_plugin:
            found[one.source] = _plugin_parts(one.source, files)
    seats = {
        (side, spec.kind, repr(spec.options)): (spec, side)
        for scenario in scenarios
        for spec, side in _seats(scenario)
    }
    with TemporaryDirectory(prefix="higgle-") as folder:
        for spec, side in seats.values():
            for name, parts in _negotiator_inputs(spec, _copied(spec, files, Path(folder)), side):
                found.setdefault(name, {}).update(parts)
    return found


def _seats(scenario: Scenario) -> list[tuple[NegotiatorSpec, Side]]:
    sellers = ((one.negotiator, SUPPLIER) for one in scenario.suppliers)
    return [(scenario.buyer.negotiator, BUYER), *sellers]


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
    spec: NegotiatorSpec, copied: NegotiatorSpec, side: Side
) -> Iterator[tuple[str, dict[str, str]]]:
    """Data is digested as it is parsed, so that a comment or a line ending changes nothing."""
    key, strategy = _path_option(spec), ""
    source = spec.options[key] if key else None
    if spec.kind == KIND:
        settings = read_settings(copied.options)
        prompts = Templates(settings.prompts).used_by(settings, side)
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
    if "negmas" in (spec.kind, strategy):
        yield NEGMAS, {"": version("negmas")}
