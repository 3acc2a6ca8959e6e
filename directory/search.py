"""Search by OASF's fields, with the `*` and `?` of the AGNTCY directory, ignoring case."""

from collections.abc import Callable, Iterable
from typing import Any

from directory.content import Record
from directory.messages import Query
from directory.supplier_record import locator_urls


def _classes(classes: Iterable[dict[str, Any]]) -> list[str]:
    return [str(one[key]) for one in classes for key in ("name", "id") if key in one]


def _locators(record: Record) -> list[str]:
    return [v for one in record.get("locators", ()) for v in (one["type"], *locator_urls(one))]


_FIELDS: dict[str, Callable[[Record], Iterable[str]]] = {
    "name": lambda record: [record["name"]],
    "version": lambda record: [record["version"]],
    "description": lambda record: [record["description"]],
    "author": lambda record: record["authors"],
    "skill": lambda record: _classes(record["skills"]),
    "domain": lambda record: _classes(record.get("domains", ())),
    "module": lambda record: _classes(record.get("modules", ())),
    "locator": _locators,
    "annotation": lambda record: (f"{k}={v}" for k, v in record.get("annotations", {}).items()),
}


def terms(record: Record) -> set[tuple[str, str]]:
    """Each field and value by which a valid record can be found."""
    return {(field, value.casefold()) for field, read in _FIELDS.items() for value in read(record)}


def globs(query: Query) -> list[tuple[str, str]]:
    """Each field that the query names, with its pattern as SQLite's GLOB reads it."""
    return [
        (field, pattern.casefold().replace("[", "[[]"))
        for field in _FIELDS
        if (pattern := getattr(query, field)) is not None
    ]
