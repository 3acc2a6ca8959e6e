"""What a scenario points to: price lists, and negotiators in files or modules."""

from pathlib import Path

from protocol.errors import InputError
from scenarios.document import Node
from scenarios.form import NegotiatorForm
from scenarios.problems import nearest, printable, quoted
from scenarios.schema import NegotiatorSpec
from scenarios.values import python_value


def find_file(typed: str, node: Node, folder: Path) -> Path:
    """A path is relative to the scenario; in an override, first to the folder it was typed in."""
    folders = [Path(), folder] if node.overridden else [folder]
    try:
        path = Path(typed.replace("\\", "/")).expanduser()
        for base in folders:
            if (base / path).is_file():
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
    return NegotiatorSpec(
        kind=_resolve(form.kind, node.at("kind"), folder), options=options, where=where
    )


def _resolve(kind: str, node: Node, folder: Path) -> str:
    source, colon, class_name = (part.strip() for part in kind.rpartition(":"))
    if not colon and not kind.endswith(".py"):
        return "-".join(kind.casefold().replace("_", " ").split())
    if class_name.isidentifier():
        if source.endswith(".py"):
            return f"{find_file(source, node, folder).resolve()}:{class_name}"
        if all(part.isidentifier() for part in source.split(".")):
            return f"{source}:{class_name}"
    raise InputError(
        f"{node.where}: {quoted(kind)} does not name a negotiator. "
        "Write a built-in's name, file.py:Class or package.module:Class."
    )
