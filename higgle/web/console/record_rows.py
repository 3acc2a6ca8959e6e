"""Set two transaction records side by side, field by field."""

import json
from collections.abc import Iterator, Mapping

from msgspec import Struct


class RecordRow(Struct, frozen=True):
    """Values are spelled as JSON, so that 1 and "1" differ. None means that a side lacks it."""

    field: str
    ours: str | None
    theirs: str | None

    @property
    def differs(self) -> bool:
        return self.ours != self.theirs

    @property
    def is_key(self) -> bool:
        """Whether it is shown without asking."""
        return self.differs or self.field.startswith(("agreed_terms", "record_hash"))


def compare(ours: Mapping[str, object], theirs: Mapping[str, object]) -> list[RecordRow]:
    """Differences come first."""
    left, right = dict(_leaves(ours)), dict(_leaves(theirs))
    rows = [RecordRow(_name(path), left.get(path), right.get(path)) for path in left | right]
    return sorted(rows, key=lambda row: not row.differs)


def flatten(document: Mapping[str, object]) -> list[tuple[str, str]]:
    return [(_name(path), value) for path, value in _leaves(document)]


def _name(path: tuple[str, ...]) -> str:
    return ".".join(path).replace(".[", "[")


def _leaves(value: object, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], str]]:
    if isinstance(value, Mapping) and value:
        for key, inner in value.items():
            yield from _leaves(inner, (*path, str(key)))
    elif isinstance(value, list) and value:
        for index, inner in enumerate(value):
            yield from _leaves(inner, (*path, f"[{index}]"))
    else:
        yield path, json.dumps(value, ensure_ascii=False)
