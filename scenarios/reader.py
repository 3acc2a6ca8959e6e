"""Readers, which turn a file's values into Python's, and the ways to combine them.

A reader raises `ValueError` with a cause and a fix. Whoever called it adds the file, the line and
the key, and reads on, so that one attempt shows the user all there is to fix.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from msgspec import Struct, structs

from protocol.errors import InputError
from protocol.exchange import Rates
from scenarios.document import Node
from scenarios.problems import printable, refuse


class FileValue(Struct, frozen=True):
    """A value in a file, with its path of keys, and what the file as a whole says of it.

    `decimal_comma` is a price in the file such as 0,035, beside which 1,234 has two readings.
    Only a supplier's amounts may be in another currency. They are converted at `rates`, and
    those with no sign are in `priced_in`, which no other value has.
    """

    node: Node
    path: tuple[str | int, ...] = ()
    currency: str = "USD"
    folder: Path = Path()
    decimal_comma: Node | None = None
    rates: Rates = {}
    priced_in: str | None = None

    @property
    def text(self) -> str:
        return single(self.node.value)

    @property
    def place(self) -> str:
        """`file:line: buyer.hard_cap`, or just the override's name, which is already a path."""
        if self.node.overridden or not self.path:
            return self.node.where
        return f"{self.node.where}: {printable('.'.join(map(str, self.path)))}"

    def at(self, *steps: str | int) -> FileValue:
        """The entry at this path. One that is not there has the line of the nearest above it."""
        return self.below(self.node.at(*steps), *steps)

    def below(self, node: Node, *steps: str | int) -> FileValue:
        return structs.replace(self, node=node, path=self.path + steps)

    def items(self) -> list[FileValue]:
        """A list's entries. Any other value stands for a list of one."""
        if not isinstance(self.node.value, list):
            return [self]
        return [self.below(node, index) for index, node in enumerate(self.node.value)]

    def cut(self, separators: str) -> list[FileValue]:
        """The parts of a text, as if they had been typed as a list."""
        node, parts = self.node, re.split(f"[{separators}]", self.text)
        return [self.below(Node(part, node.where, node.overridden)) for part in parts]

    def pairs(self) -> dict[str, Node]:
        if not isinstance(self.node.value, dict):
            raise ValueError("expected 'key: value' lines here, with a space after each colon.")
        return self.node.value


@dataclass(frozen=True, eq=False)
class Reader:
    """`schema` makes its JSON Schema. `key` is the key to type, if not the field's own name.

    `inner` holds the keys that may be typed below it.
    """

    read: Callable[[FileValue], Any]
    schema: Callable[[], dict[str, Any]] = dict
    key: str = ""
    inner: Mapping[str, object] = field(default_factory=dict)

    def then(self, finish: Callable[[Any, FileValue], Any]) -> Reader:
        """A reader that goes on to check or reshape what this one has read."""
        return replace(self, read=lambda entry: finish(self.read(entry), entry))

    def typed_as(self, key: str) -> Reader:
        return replace(self, key=key)

    def load(self, root: FileValue) -> Any:
        """Read a whole file, or raise one `InputError` for all its problems."""
        try:
            return read_all([(self, root)])[0]
        except _Problems as problems:
            refuse(problems.args)
            raise


class _Problems(Exception):
    """Messages that already say where, on their way up to `Reader.load`."""


def read_all(pairs: Iterable[tuple[Reader, FileValue]], problems: Iterable[str] = ()) -> list[Any]:
    """Each entry's value. Raises if one has a problem, or if there were `problems` already."""
    values, found = [], list(problems)
    for reader, entry in pairs:
        try:
            values.append(reader.read(entry))
        except _Problems as inner:
            found += inner.args
        except InputError as error:
            found.append(str(error))
        except ValueError as error:
            found.append(f"{entry.place}: {error}")
    if found:
        raise _Problems(*found)
    return values


def single(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("give a single value here. Put text in quotes if it holds ': '.")
    return value


def scalar(parse: Callable[[str], Any], **schema: Any) -> Reader:
    """A reader of one piece of text."""
    return Reader(lambda entry: parse(entry.text), lambda: schema or {"type": "string"})


def many(
    one: Reader,
    most: int | None = None,
    if_empty: str = "",
    split: Callable[[FileValue], list[FileValue]] = FileValue.items,
) -> Reader:
    """A reader of a list, or of one value in its place. `if_empty` is why a list may not be."""

    def read(entry: FileValue) -> tuple[Any, ...]:
        items = split(entry)
        if most is not None and len(items) > most:
            raise ValueError(f"over the limit of {most:,} entries.")
        if if_empty and not items:
            raise ValueError(if_empty)
        return tuple(read_all((one, item) for item in items))

    limit = {} if most is None else {"maxItems": most}
    return Reader(
        read, lambda: {"anyOf": [one.schema(), {"type": "array", "items": one.schema(), **limit}]}
    )


def dashed(fix: str) -> Callable[[FileValue], list[FileValue]]:
    """A `split` for `many` that takes only a true list, with something in it."""

    def split(entry: FileValue) -> list[FileValue]:
        if not isinstance(entry.node.value, list) or not entry.node.value:
            raise ValueError(fix)
        return entry.items()

    return split


def table(keys: Reader, values: Reader, if_empty: str = "") -> Reader:
    """A reader of a mapping whose keys are the user's own, such as the codes of promotions."""

    def read(entry: FileValue) -> dict[Any, Any]:
        cells = []
        for key, node in entry.pairs().items():
            cells.append((keys, entry.below(Node(key, node.where, node.overridden), key)))
            cells.append((values, entry.below(node, key)))
        if if_empty and not cells:
            raise ValueError(if_empty)
        found = read_all(cells)
        return dict(zip(found[::2], found[1::2], strict=True))

    return Reader(read, lambda: {"type": "object", "additionalProperties": values.schema()})
