"""`--set path=value`: changing a scenario's tree before it is checked."""

import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from functools import partial
from numbers import Number
from pathlib import PurePath

from msgspec.structs import replace

from protocol.errors import InputError
from protocol.names import name_key
from scenarios.document import Node, Unquoted, key_form, read_document
from scenarios.limits import MAX_YAML_BYTES, MAX_YAML_DEPTH
from scenarios.problems import printable, quoted, suggest

# The keys beside `from` that have keys or items of their own.
_OF_A_PRICE_LIST = ("from", "columns", "negotiator", "terms", "exclude", "ignore", "statuses")


def apply_overrides(root: Node, overrides: Mapping[str, object] | None) -> Node:
    """A new tree; `root` is untouched, so a value shared through an alias changes in one place."""
    for path, value in (overrides or {}).items():
        root = _override(root, path, value)
    return root


def _override(root: Node, path: str, value: object) -> Node:
    where = f"--set {printable(path)}"
    steps = path.split(".")
    if len(steps) > MAX_YAML_DEPTH:
        raise InputError(f"{where}: nested deeper than the limit of {MAX_YAML_DEPTH} levels.")
    if not isinstance(value, str):
        return _set(root, steps, _from_python(value, where, depth=0))
    if len(value) > MAX_YAML_BYTES:
        raise InputError(f"{where}: the value is over the limit of {MAX_YAML_BYTES:,} characters.")
    return _set(root, steps, read_document(value, lambda _: where, overridden=True))


def _from_python(value: object, where: str, depth: int) -> Node:
    if depth > MAX_YAML_DEPTH:
        raise InputError(f"{where}: nested deeper than the limit of {MAX_YAML_DEPTH} levels.")
    node = partial(Node, where=where, overridden=True)
    inner = partial(_from_python, where=where, depth=depth + 1)
    if value is None:
        return node(None)
    if isinstance(value, str | PurePath):
        return node(str(value))
    if isinstance(value, Number):
        text = f"{value:f}" if isinstance(value, Decimal) else str(value)
        # Python's 1.234 has one reading, and with a zero after it so has the text.
        return node(Unquoted(re.sub(r"\.\d{3}$", r"\g<0>0", text)))
    if isinstance(value, Mapping):
        return node({str(key): inner(item) for key, item in value.items()})
    if isinstance(value, list | tuple):
        return node(list(map(inner, value)))
    raise InputError(
        f"{where}: a {type(value).__name__} cannot be a value. "
        "Give text, a number, a list or a mapping."
    )


def _set(node: Node, steps: list[str], new: Node) -> Node:
    if not steps:
        return new
    if isinstance(node.value, list):
        indexes, rest = _select(node.value, steps, new.where)
        items = list(node.value)
        for index in indexes:
            items[index] = _set(items[index], rest, new)
        return replace(node, value=items)
    step, rest = steps[0].strip(), steps[1:]
    if not step:
        raise InputError(f"{new.where}: a key is missing. Write a path such as buyer.hard_cap.")
    if isinstance(node.value, str):
        raise InputError(
            f"{new.where}: the value above {quoted(step)} is a single value, with no keys. "
            "Set that value as a whole."
        )
    if node.key("from") and rest:
        if step == "*":
            return _set(node, rest, new)
        if key_form(step) not in _OF_A_PRICE_LIST:
            raise InputError(
                f"{new.where}: suppliers from a price list cannot be set one by one. "
                "Edit the list, or set all of them, as in suppliers.*.negotiator."
            )
    child = node.child(step) or replace(new, value=None)
    if rest and key_form(step) == "negotiator" and isinstance(child.value, str):
        child = replace(child, value={"kind": child})
    entries = {**(node.value or {}), node.key(step) or step: _set(child, rest, new)}
    return replace(node, value=entries)


def _select(items: list[Node], steps: list[str], where: str) -> tuple[Iterable[int], list[str]]:
    """The entries of a list that the path picks, and the rest of the path."""
    first = steps[0].strip()
    if first == "*":
        return range(len(items)), steps[1:]
    positions = {str(index): index for index in range(len(items))}
    if first in positions:
        return [positions[first]], steps[1:]
    names = {
        name: index
        for index, item in enumerate(items)
        if isinstance(item.value, dict) and isinstance(name := item.at("name").value, str)
    }
    by_key = {name_key(name): index for name, index in names.items()}
    # A name may hold dots, as "Acme Co. Ltd" does, so the longest match wins.
    for length in range(len(steps), 0, -1):
        if (name := name_key(".".join(steps[:length]))) in by_key:
            return [by_key[name]], steps[length:]
    raise InputError(
        f"{where}: the list has no entry {quoted(first)}. Use a name, '*', or a position from 0 "
        f"to {max(len(items) - 1, 0)}. {suggest(first, names) if names else ''}".rstrip()
    )
