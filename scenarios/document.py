"""YAML as a tree in which every value knows its line.

The tree is built from the parser's events, for two reasons. Scalars stay as they were typed, so
88.10 never becomes a float and a supplier called No never becomes False. And limits apply while
reading, before an alias is expanded or a deep nest is recursed into.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace
from yaml import CBaseLoader, YAMLError, parse

from protocol.errors import InputError
from scenarios.files import decode, read_bytes
from scenarios.limits import MAX_YAML_BYTES, MAX_YAML_CHARACTERS, MAX_YAML_DEPTH, MAX_YAML_VALUES
from scenarios.problems import printable, quoted, refuse

_SYNTAX_FIX = (
    "Line up the indentation, put a space after each colon, close every quote and bracket, "
    "and quote text that holds ': ' or starts with a sign."
)


class Unquoted(str):
    """A scalar typed without quotes, which YAML would read as a number or a truth value."""

    __slots__ = ()


class Node(Struct, frozen=True):
    value: str | list[Node] | dict[str, Node] | None
    where: str
    overridden: bool = False

    def key(self, name: str) -> str | None:
        """How this mapping spells the key, if it has it."""
        keys = self.value if isinstance(self.value, dict) else {}
        if name in keys:
            return name
        wanted = key_form(name)
        return next((key for key in keys if key_form(key) == wanted), None)

    def child(self, step: str | int) -> Node | None:
        if isinstance(self.value, list) and isinstance(step, int):
            return self.value[step] if step < len(self.value) else None
        key = self.key(str(step))
        return self.value[key] if isinstance(self.value, dict) and key is not None else None

    def at(self, *steps: str | int) -> Node:
        """The node at this path, or the nearest one above it."""
        node = self
        for step in steps:
            node = node.child(step) or node
        return node

    def find(self, pattern: re.Pattern[str]) -> Node | None:
        """The first text in the tree that matches."""
        if isinstance(self.value, str):
            return self if pattern.fullmatch(self.value) else None
        below = self.value.values() if isinstance(self.value, dict) else self.value or ()
        return next(filter(None, (node.find(pattern) for node in below)), None)

    def plain(self) -> Any:
        if isinstance(self.value, dict):
            return {key: node.plain() for key, node in self.value.items()}
        if isinstance(self.value, list):
            return [node.plain() for node in self.value]
        return self.value


@lru_cache(maxsize=1024)
def key_form(key: str) -> str:
    """`Hard Cap`, `hard-cap` and `hardCap` are all `hard_cap`."""
    return "_".join(re.sub(r"(?<=[a-z])(?=[A-Z])|[-_]", " ", key).casefold().split())


def read_file(path: Path) -> Node:
    label = printable(str(path))
    return read_document(decode(read_bytes(path, MAX_YAML_BYTES)), lambda line: f"{label}:{line}")


def read_document(text: str, where: Callable[[int], str], *, overridden: bool = False) -> Node:
    """`where` words a line number, counted from 1, for messages."""
    # YAML forbids indenting with tabs or no-break spaces, but editors and web pages supply them.
    text = re.sub(r"\r\n?", "\n", text).replace("\u00a0", " ").expandtabs(2)
    # libyaml is many times the faster. But it knows only YAML 1.1, in which JSON's escape for an
    # emoji is a fault, and it says little of a fault's cause. So ruamel has the last word.
    with suppress(YAMLError, UnicodeError):
        return _Builder(parse(text, CBaseLoader), where, overridden).document()
    from ruamel.yaml import YAML
    from ruamel.yaml.error import MarkedYAMLError
    from ruamel.yaml.reader import ReaderError

    try:
        return _Builder(YAML(typ="safe", pure=True).parse(text), where, overridden).document()
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1
        began = error.context_mark.line + 1 if error.context_mark else line
        context = f" ({error.context} from line {began})" if began != line else ""
        raise InputError(
            f"{where(line)}: not valid YAML: {error.problem}{context}. {_SYNTAX_FIX}"
        ) from error
    except ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise InputError(
            f"{where(line)}: has a control character. Remove it, or save the file as plain text."
        ) from error
    except (AssertionError, ValueError, OverflowError) as error:
        # The parser raises these for an unknown %YAML version and an impossible \U escape.
        raise InputError(f"{where(1)}: not valid YAML: {error}.") from error


@dataclass
class _Builder:
    """Takes the events of either parser, whose classes differ but have the same names.

    `values` and `characters` count all that has been read, with its aliases expanded. `deepest` is
    the greatest depth within the value that is being read. Each anchor keeps its share of these.
    """

    stream: Iterator[Any]
    where: Callable[[int], str]
    overridden: bool
    anchors: dict[str, tuple[Node, int, int, int]] = field(default_factory=dict)
    repeats: list[str] = field(default_factory=list)
    values: int = 0
    characters: int = 0
    deepest: int = 0

    def document(self) -> Node:
        found = Node(None, self.where(1), self.overridden)
        for event in self.stream:
            if _kind(event) == "DocumentStartEvent":
                node = self._node(next(self.stream), depth=0)
                if found.value is not None and node.value is not None:
                    raise InputError(
                        f"{node.where}: a second document begins here. "
                        "Remove the '---' above it, or give it a file of its own."
                    )
                found = found if node.value is None else node
        refuse(self.repeats)
        return found

    def _node(self, event: Any, depth: int, key: str = "") -> Node:
        where = self.where(event.start_mark.line + 1)
        if _kind(event) == "AliasEvent":
            if event.anchor not in self.anchors:
                raise InputError(
                    f"{where}: no anchor {quoted(event.anchor)} is complete above this alias. "
                    "Define it first, or quote text that starts with '*'."
                )
            node, values, characters, height = self.anchors[event.anchor]
            self._grow(values, characters, depth + height, where)
            return node
        if event.tag and not re.fullmatch(r"tag:yaml.org,2002:(str|int|float|map|seq)", event.tag):
            raise InputError(f"{where}: tags are not read. Remove {quoted(event.tag)}.")
        values, characters, deepest, self.deepest = self.values, self.characters, self.deepest, 0
        self._grow(1, len(getattr(event, "value", "")), depth, where)
        node = Node(self._value(event, depth, key), where, self.overridden)
        if event.anchor:
            size = self.values - values, self.characters - characters, self.deepest - depth
            self.anchors[event.anchor] = node, *size
        self.deepest = max(self.deepest, deepest)
        return node

    def _grow(self, values: int, characters: int, depth: int, where: str) -> None:
        self.values += values
        self.characters += characters
        self.deepest = max(self.deepest, depth)
        if depth > MAX_YAML_DEPTH:
            raise InputError(f"{where}: nested deeper than the limit of {MAX_YAML_DEPTH} levels.")
        if self.values > MAX_YAML_VALUES or self.characters > MAX_YAML_CHARACTERS:
            raise InputError(
                f"{where}: over the limit of {MAX_YAML_VALUES:,} values or {MAX_YAML_CHARACTERS:,} "
                "characters, with aliases expanded. Put a long list of suppliers in a CSV file."
            )

    def _value(self, event: Any, depth: int, key: str) -> str | list[Node] | dict[str, Node] | None:
        if _kind(event) == "MappingStartEvent":
            return self._mapping(depth + 1)
        if _kind(event) == "SequenceStartEvent":
            return self._sequence(depth + 1, is_range=key_form(key) == "uniform")
        if event.style or event.tag == "tag:yaml.org,2002:str":
            # JSON, which is also YAML, escapes an emoji as two halves that must be joined.
            return str(event.value).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return None if event.value in ("", "~", "null") else Unquoted(event.value)

    def _sequence(self, depth: int, *, is_range: bool) -> list[Node]:
        items: list[Node] = []
        rejoined: list[Node] = []
        previous = None
        while _kind(event := next(self.stream)) != "SequenceEndEvent":
            items.append(self._node(event, depth))
            if is_range and _cut_by_comma(previous, event):
                rejoined[-1] = _rejoin(rejoined[-1], event.value)
            else:
                rejoined.append(items[-1])
            previous = event
        # A range has two ends, so [100,200] is whole as it stands and [5,000, 6,000] is not.
        return rejoined if len(items) > 2 else items

    def _mapping(self, depth: int) -> dict[str, Node]:
        entries: dict[str, Node] = {}
        inherited: dict[str, tuple[str, Node]] = {}
        first_lines: dict[str, int] = {}
        previous, last_key = None, ""
        while _kind(event := next(self.stream)) != "MappingEndEvent":
            key_node = self._node(event, depth)
            if not isinstance(key := key_node.value, str):
                raise InputError(f"{key_node.where}: a key must be a word, as in 'quantity: 100'.")
            value_event = next(self.stream)
            node = replace(self._node(value_event, depth, key), where=key_node.where)
            if node.value is None and last_key in entries and _cut_by_comma(previous, event):
                entries[last_key] = _rejoin(entries[last_key], key)
                previous = event
                continue
            previous, last_key = value_event, key
            if key == "<<":
                inherited = _merged(node) | inherited
            elif (form := key_form(key)) in first_lines:
                self.repeats.append(
                    f"{node.where}: the key {quoted(key)} is repeated from line "
                    f"{first_lines[form]}. Keep one of them."
                )
            else:
                entries[str(key)], first_lines[form] = node, event.start_mark.line + 1
        return dict(pair for form, pair in inherited.items() if form not in first_lines) | entries


def _kind(event: object) -> str:
    return type(event).__name__


def _merged(node: Node) -> dict[str, tuple[str, Node]]:
    """What `<<: *anchor` brings in, by key form. In a list of anchors the first wins."""
    merged: dict[str, tuple[str, Node]] = {}
    for source in reversed(node.value) if isinstance(node.value, list) else [node]:
        if not isinstance(source.value, dict):
            raise InputError(f"{node.where}: '<<' takes the alias of a mapping, as in '<<: *base'.")
        merged |= {key_form(key): (key, child) for key, child in source.value.items()}
    return merged


def _cut_by_comma(left: Any, right: Any) -> bool:
    """Inside brackets, YAML takes the comma of 5,000 for the end of a value."""
    return (
        all(_kind(side) == "ScalarEvent" and not side.style for side in (left, right))
        and right.start_mark.index == left.end_mark.index + 1
        and left.value[-1:].isdigit()
        and right.value[:1].isdigit()
    )


def _rejoin(node: Node, rest: str) -> Node:
    return replace(node, value=Unquoted(f"{node.value},{rest}"))
