"""Checking a document against the form, and turning each fault into a line, a cause and a fix."""

from collections.abc import Iterator
from contextlib import suppress
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from scenarios.document import Node, key_form
from scenarios.form import SHAPES, ScenarioForm
from scenarios.form_base import UnknownKey
from scenarios.problems import nearest, printable, quoted, refuse, suggest
from scenarios.values import read_currency

KeyPath = tuple[str | int, ...]
_TAGS = (*SHAPES, "[key]")
_F = TypeVar("_F", bound=BaseModel)


def validate(root: Node) -> ScenarioForm:
    return validate_as(ScenarioForm, root)


def validate_as(form: type[_F], root: Node) -> _F:
    currency = "USD"
    with suppress(ValueError):  # the form reports a bad currency, along with everything else
        currency = read_currency(root.at("currency").value)
    try:
        return form.model_validate(root.plain(), context={"currency": currency})
    except ValidationError as error:
        refuse(list(_describe_all(root, error.errors())))
        raise


def locate(root: Node, *path: str | int) -> str:
    """`file:line: buyer.hard_cap`, or just the override's name, which is already a path."""
    node = root.at(*path)
    if node.overridden or not path:
        return node.where
    return f"{node.where}: {printable('.'.join(map(str, path)))}"


def _describe_all(root: Node, faults: list[ErrorDetails]) -> Iterator[str]:
    # A misspelt key is one mistake, not an unknown key and a missing one.
    misspelt = {
        (*fault["loc"][:-1], nearest(str(fault["loc"][-1]), fault["input"].known))
        for fault in faults
        if isinstance(fault["input"], UnknownKey)
    }
    for fault in faults:
        if fault["type"] != "missing" or fault["loc"] not in misspelt:
            yield _describe(root, tuple(step for step in fault["loc"] if step not in _TAGS), fault)


def _describe(root: Node, path: KeyPath, fault: ErrorDetails) -> str:
    if isinstance(fault["input"], UnknownKey):
        key = str(path[-1])
        return f"{root.at(*path).where}: unknown key {quoted(key)}. {_fix(key, fault['input'])}"
    if fault["type"] == "missing":
        return f"{locate(root, *path)}: a value is required. Add '{path[-1]}: ...'."
    if fault["type"] == "model_type":
        cause = "expected 'key: value' lines here, with a space after each colon."
    elif fault["type"] == "too_long":
        cause = f"over the limit of {fault['ctx']['max_length']:,} entries."
    else:
        cause = fault["msg"].removeprefix("Value error, ")
    return f"{locate(root, *path)}: {cause}"


def _fix(key: str, unknown: UnknownKey) -> str:
    # Only the top level has a `buyer`, and a key that slipped there has lost its indentation.
    if "buyer" in unknown.known and not nearest(key, unknown.known):
        buyer_form = ScenarioForm.model_fields["buyer"].annotation
        if key_form(key) in getattr(buyer_form, "model_fields", ()):
            return "It belongs under 'buyer': indent it there."
    fix = suggest(key, unknown.known)
    if unknown.has_value or nearest(key, unknown.known):
        return fix
    return f"If it is the rest of a text with a comma in it, put that text in quotes. {fix}"
