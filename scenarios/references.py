"""What a file points to: other files, and classes in files or modules."""

import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from protocol.errors import InputError
from scenarios.document import Unquoted, key_form
from scenarios.problems import nearest, printable, quoted
from scenarios.reader import FileValue, Reader, read_all
from scenarios.values import PATH


def find_file(typed: str, entry: FileValue, exists: Callable[[Path], bool] = Path.is_file) -> Path:
    """A path is relative to the scenario; in an override, first to the folder it was typed in."""
    node = entry.node
    folders = [Path(), entry.folder] if node.overridden else [entry.folder]
    try:
        path = Path(typed.replace("\\", "/")).expanduser()
        for base in folders:
            if exists(base / path):
                return base / path
        missing = (folders[0] / path).absolute()
        match = nearest(missing.name, (file.name for file in missing.parent.glob("*.*")))
    except (OSError, RuntimeError) as error:
        raise InputError(f"{node.where}: {quoted(typed)} is not a usable path.") from error
    fix = f"Did you mean {quoted(match)}?" if match else "Paths are relative to the scenario file."
    raise InputError(f"{node.where}: there is no file {printable(str(missing))}. {fix}")


def read_kind(entry: FileValue) -> tuple[str, dict[str, Any]]:
    """A negotiator as it was typed: a name alone, or a `kind` and the options beside it."""
    if isinstance(entry.node.value, str):
        return PATH.read(entry), {}
    options = {key: node.plain() for key, node in entry.pairs().items()}
    if options.pop(entry.node.key("kind") or "kind", None) is None:
        raise InputError(f"{entry.at('kind').place}: a value is required. Add 'kind: ...'.")
    return read_all([(PATH, entry.at("kind"))])[0], _python_value(options)


def _read_negotiator(entry: FileValue) -> dict[str, Any]:
    """The fields of its `NegotiatorSpec`, with every path in them made absolute."""
    typed, options = read_kind(entry)
    kind = _resolve(typed, entry.at("kind"))
    for key, value in options.items():
        if isinstance(value, str):
            options[key] = _resolve_option(kind, key, value, entry.at(key))
    # An error about the options should name the override that set one, if any did.
    overrides = (node for node in map(entry.node.at, options) if node.overridden)
    where = next(overrides, entry.node.at("kind")).where
    return {"kind": kind, "options": options, "where": where}


def _resolve_option(kind: str, key: str, value: str, entry: FileValue) -> str:
    match kind, key_form(key) if kind == "llm" else key:
        case "llm" | "bluffer" | "candid" | "listener", "strategy":
            return _resolve(value, entry)
        case ("llm", "prompts") | ("person", "sources"):
            return str(find_file(value, entry, Path.is_dir).resolve())
        case "desk", "file":
            return str(find_file(value, entry).resolve())
    return value


def _resolve(kind: str, entry: FileValue) -> str:
    if ":" not in kind and not kind.endswith(".py"):
        return "-".join(kind.casefold().replace("_", " ").split())
    return _class_at(kind, entry, "a negotiator. Write a built-in's name,")


def _class_at(typed: str, entry: FileValue, wanted: str) -> str:
    source, _, class_name = (part.strip() for part in typed.rpartition(":"))
    if class_name.isidentifier():
        if source.endswith(".py"):
            return f"{find_file(source, entry).resolve()}:{class_name}"
        if all(part.isidentifier() for part in source.split(".")):
            return f"{source}:{class_name}"
    raise InputError(
        f"{entry.node.where}: {quoted(typed)} does not name {wanted} "
        "file.py:Class or package.module:Class."
    )


def _python_value(value: Any) -> Any:
    """A negotiator's option as YAML would type it, kept to what JSON can store."""
    if isinstance(value, dict):
        return {key: _python_value(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_python_value(item) for item in value]
    if not isinstance(value, Unquoted):
        return value
    if value.casefold() in ("true", "false"):
        return value.casefold() == "true"
    if re.fullmatch(r"[-+]?\d{1,60}", value):
        return int(value)
    if re.fullmatch(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?", value):
        return float(value) if math.isfinite(float(value)) else str(value)
    return str(value)


def _negotiator_schema() -> dict[str, Any]:
    kind = {"type": "string", "description": "A built-in's name, file.py:Class or module:Class."}
    return {"anyOf": [kind, {"type": "object", "properties": {"kind": kind}, "required": ["kind"]}]}


NEGOTIATOR = Reader(_read_negotiator, _negotiator_schema)
CATALOGUE = PATH.then(lambda typed, entry: _class_at(typed, entry, "a catalogue. Write"))
FILE = PATH.then(find_file)
