"""From a class to the reader of its section of a file, so that a setting is declared once.

Each field is a key, under its own name less any `_minor` or `_at`. It is required unless it has a
default, and its docstring is its description in `higgle schema`. Its type says how it is read,
unless a `Reader` is annotated on it. The class is a `FileSection`, or a struct of the engine's.

An `int` named `..._minor` is an amount, any other `int` a whole number, and a `Decimal` a
percentage. A tuple takes one value or a list. Give a new field a default, so that stored scenarios
still open.
"""

import ast
import inspect
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from itertools import pairwise
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace
from pydantic import BaseModel, ConfigDict, GetPydanticSchema
from pydantic_core import core_schema

from protocol.money import MAX_QUANTITY
from scenarios import values
from scenarios.document import Node, key_form
from scenarios.problems import nearest, quoted, suggest
from scenarios.reader import FileValue, Reader, many, read_all, table

DERIVED = Reader(lambda _: None)
"""Marks a field that the loader works out, and that nobody types."""

STRUCT = GetPydanticSchema(
    lambda struct, _: core_schema.no_info_plain_validator_function(
        lambda stored: msgspec.convert(stored, struct),
        serialization=core_schema.plain_serializer_function_ser_schema(msgspec.to_builtins),
    )
)
"""Lets a `FileSection` hold, store and restore a struct of the engine's as it is."""

# Readers to use in place of the usual ones, by a field's name or by a type.
Readers = Mapping[Any, Reader]


class FileSection(BaseModel):
    """A section of a file, once it is read. Its JSON is what stores and sweep folders keep."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Key(Struct, frozen=True):
    """How one key is read. `about` is its description, or the class whose field has that."""

    field: str
    reader: Reader
    about: type | str = ""
    required: bool = False
    default: object = None

    def schema(self) -> dict[str, Any]:
        about = self.about
        schema = self.reader.schema()
        if not self.required:
            schema = {"anyOf": [*schema.get("anyOf", [schema]), {"type": "null"}]}
        if isinstance(self.default, int | float | str):
            schema["default"] = self.default
        text = about if isinstance(about, str) else _docstrings(about).get(self.field)
        return schema | ({"description": text} if text else {})


def keys_of(model: type, readers: Readers | None = None) -> dict[str, Key]:
    keys, readers = {}, readers or {}
    for name, kind, required, default in _fields(model):
        reader = readers.get(name) or _reader_of(kind, name, readers)
        if reader is not DERIVED:
            key = reader.key or name.removesuffix("_minor").removesuffix("_at")
            keys[key] = Key(name, reader, model, required, default)
    return keys


def section(model: type, readers: Readers | None = None) -> Reader:
    """A reader of a mapping with the keys of this class, which gives one of the class."""
    return mapping(keys_of(model, readers)).then(lambda given, _: model(**given))


def mapping(
    keys: Mapping[str, Key], optional: Collection[str] = (), required: Collection[str] = ()
) -> Reader:
    """A reader of these keys in any spelling, which gives what was typed, by field.

    `optional` and `required` name the keys that are so here, whatever their class says.
    """
    changed = {
        name: replace(keys[name], required=name in required) for name in (*optional, *required)
    }
    keys = {**keys, **changed}
    needed = [name for name, key in keys.items() if key.required]

    def read(entry: FileValue) -> dict[str, Any]:
        given, problems, misspelt = {}, [], set()
        for typed, node in entry.pairs().items():
            if (name := key_form(typed)) not in keys:
                problems.append(
                    f"{node.where}: unknown key {quoted(typed)}. {_fix(typed, node, keys)}"
                )
                misspelt.add(nearest(typed, keys))
            elif node.value is not None:
                given[name] = keys[name].reader, entry.below(node, name)
        # A misspelt key is one mistake, not an unknown key and a missing one.
        for name in needed:
            if name not in given and name not in misspelt:
                problems.append(f"{entry.at(name).place}: a value is required. Add '{name}: ...'.")
        found = read_all(given.values(), problems)
        return {keys[name].field: value for name, value in zip(given, found, strict=True)}

    def schema() -> dict[str, Any]:
        properties = {name: key.schema() for name, key in keys.items()}
        closed = {"required": needed, "additionalProperties": False}
        return {"type": "object", "properties": properties, **closed}

    return Reader(read, schema, inner=keys)


def _fix(typed: str, node: Node, keys: Mapping[str, Key]) -> str:
    for name, key in keys.items():
        if key_form(typed) in key.reader.inner:
            return f"It belongs under '{name}': indent it there."
    if node.value is not None or nearest(typed, keys):
        return suggest(typed, keys)
    cut = "If it is the rest of a text with a comma in it, put that text in quotes."
    return f"{cut} {suggest(typed, keys)}"


def _fields(model: Any) -> Iterator[tuple[str, Any, bool, object]]:
    """Each field's name and type, whether it is required, and its default."""
    if issubclass(model, BaseModel):
        for name, field in model.model_fields.items():
            yield name, field.rebuild_annotation(), field.is_required(), field.default
    else:
        for one in msgspec.structs.fields(model):
            yield one.name, one.type, one.required, one.default


def _reader_of(kind: Any, name: str, readers: Readers) -> Reader:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Annotated:
        for note in arguments[1:]:
            if isinstance(note, Reader):
                return note
            if isinstance(note, Meta) and note.le:
                return values.count(int(note.ge or 0), int(note.le))
    if origin in (Annotated, Union, UnionType):
        return _reader_of(arguments[0], name, readers)
    return readers.get(kind) or values.BY_TYPE.get(kind) or _usual_reader(kind, name, readers)


def _usual_reader(kind: Any, name: str, readers: Readers) -> Reader:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Literal:
        return values.one_of(*arguments)
    if origin is tuple:
        return many(_reader_of(arguments[0], name, readers))
    if origin is dict:
        key, value = (_reader_of(one, name, readers) for one in arguments)
        return table(key, value)
    if kind is int:
        return values.AMOUNT if name.endswith("_minor") else values.count(0, MAX_QUANTITY)
    return section(kind, readers)


@cache
def _docstrings(model: type) -> dict[str, str]:
    """The string below each field. Python keeps none of them, so they are read from the source."""
    found = {}
    for owner in reversed(model.__mro__):
        if owner not in (BaseModel, Struct) and issubclass(owner, BaseModel | Struct):
            (source,) = ast.parse(inspect.getsource(owner)).body
            for pair in pairwise(ast.iter_child_nodes(source)):
                match pair:
                    case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                        found[name] = " ".join(text.split())
    return found
