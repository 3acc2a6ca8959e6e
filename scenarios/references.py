"""What a scenario points to: price lists, and negotiators in files or modules."""

from collections.abc import Callable
from pathlib import Path

from protocol.errors import InputError
from scenarios.document import Node, key_form
from scenarios.form import NegotiatorForm
from scenarios.problems import nearest, printable, quoted
from scenarios.schema import NegotiatorSpec
from scenarios.values import python_value


def find_file(
    typed: str, node: Node, folder: Path, exists: Callable[[Path], bool] = Path.is_file
) -> Path:
    """A path is relative to the scenario; in an override, first to the folder it was typed in."""
    folders = [Path(), folder] if node.overridden else [folder]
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


def negotiator_spec(
    form: NegotiatorForm | None, owner: Node, folder: Path, default: str
) -> NegotiatorSpec:
    """`owner` is the buyer or supplier mapping that has, or lacks, the `negotiator` key."""
    if form is None:
        return NegotiatorSpec(kind=default, where=owner.where)
    node = owner.at("negotiator")
    options = python_value(form.model_extra or {})
    # An error about the options should name the override that set one, if any did.
    where = next(
        (node.at(key) for key in options if node.at(key).overridden), node.at("kind")
    ).where
    kind = _resolve(form.kind, node.at("kind"), folder)
    if kind == "llm":
        options = {key: _model_option(value, key, node, folder) for key, value in options.items()}
    if kind == "person" and isinstance(sources := options.get("sources"), str):
        found = find_file(sources, node.at("sources"), folder, Path.is_dir)
        options["sources"] = str(found.resolve())
    if kind == "desk" and isinstance(file := options.get("file"), str):
        options["file"] = str(find_file(file, node.at("file"), folder).resolve())
    return NegotiatorSpec(kind=kind, options=options, where=where)


def catalogue_reference(typed: str | None, owner: Node, folder: Path) -> str | None:
    node = owner.at("catalogue")
    reference = typed and _class_at(typed, node, folder)
    if typed and not reference:
        raise InputError(
            f"{node.where}: {quoted(typed)} does not name a catalogue. "
            "Write file.py:Class or package.module:Class."
        )
    return reference


def _model_option(value: object, key: str, node: Node, folder: Path) -> object:
    """Two of a model's options are paths."""
    if isinstance(value, str) and key_form(key) == "strategy":
        return _resolve(value, node.at(key), folder)
    if isinstance(value, str) and key_form(key) == "prompts":
        return str(find_file(value, node.at(key), folder, Path.is_dir).resolve())
    return value


def _resolve(kind: str, node: Node, folder: Path) -> str:
    if ":" not in kind and not kind.endswith(".py"):
        return "-".join(kind.casefold().replace("_", " ").split())
    if reference := _class_at(kind, node, folder):
        return reference
    raise InputError(
        f"{node.where}: {quoted(kind)} does not name a negotiator. "
        "Write a built-in's name, file.py:Class or package.module:Class."
    )


def _class_at(typed: str, node: Node, folder: Path) -> str | None:
    source, _, class_name = (part.strip() for part in typed.rpartition(":"))
    if class_name.isidentifier():
        if source.endswith(".py"):
            return f"{find_file(source, node, folder).resolve()}:{class_name}"
        if all(part.isidentifier() for part in source.split(".")):
            return f"{source}:{class_name}"
    return None
