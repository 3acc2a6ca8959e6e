"""Which of a supplier's goods a plain offer is for. A2CN has only free text to name them."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NoReturn

from msgspec import Struct

from protocol.errors import PeerError
from protocol.money import MAX_QUANTITY
from protocol.names import name_key
from protocol.terms import Line

# A looser match reads every item's name, so a long order must name its items exactly.
_MOST_LINES_SEARCHED = 20
_NUMBER = r"([1-9][0-9]{0,2}(?:,[0-9]{3}){1,2}|[1-9][0-9]{0,8})"
_BEFORE = re.compile(rf"(?:^|\s){_NUMBER}\s*(?:[x\u00d7]\s|\s(?:units? of\s)?)\Z")
_AFTER = re.compile(rf"\A,? (?:[x\u00d7] ?{_NUMBER}|{_NUMBER} units?)(?![\w.,])")


class Wanted(Struct, frozen=True):
    """`is_exact` says that the lines are all that the text asks for, and none is a guess."""

    lines: tuple[Line, ...]
    is_exact: bool


def wanted(
    subject: str, listed: Sequence[tuple[str, int | None]], items: Mapping[str, str]
) -> Wanted:
    """`listed` has each line item's description and quantity, and `items` is by `name_key`."""
    if len(listed) > 1:
        return _several(listed, items)
    description, quantity = listed[0] if listed else ("", None)
    described = _named(description, items)
    item, stated, is_whole = described or _named(subject, items) or _not_sold()
    is_whole = is_whole and (described is not None or not description)
    is_counted = len({quantity, stated} - {None}) == 1 and quantity != 0
    return Wanted((Line(item, quantity or stated or 1),), is_whole and is_counted)


def _several(listed: Sequence[tuple[str, int | None]], items: Mapping[str, str]) -> Wanted:
    quantities, is_exact = Counter[str](), True
    for description, quantity in listed:
        item = items.get(name_key(description))
        is_exact = is_exact and bool(item and quantity) and item not in quantities
        if item is None and len(listed) <= _MOST_LINES_SEARCHED:
            item, *_ = _named(description, items) or (None,)
        if item is not None and quantity != 0:
            quantities[item] += quantity or 1
    if not quantities or max(quantities.values()) > MAX_QUANTITY:
        _not_sold()
    return Wanted(tuple([Line(*line) for line in quantities.items()]), is_exact)


def _named(text: str, items: Mapping[str, str]) -> tuple[str, int | None, bool] | None:
    """The longest item that the text names, any quantity beside it, and whether that is all."""
    key = name_key(text)
    if key in items:
        return items[key], None, True
    near = [name for name in items if name[:-1] in key]
    for name in sorted(near, key=lambda name: (len(name), name in key), reverse=True):
        if found := re.search(rf"(?<!\w)(?:{_with_plural(name)})(?!\w)", key):
            before, after = key[: found.start()], key[found.end() :]
            number = _BEFORE.search(before) or _AFTER.search(after)
            if number is None:
                return items[name], None, False
            quantity = int(next(filter(None, number.groups())).replace(",", ""))
            return items[name], quantity, number[0] == before + after and found[0] == name
    return None


def _with_plural(name: str) -> str:
    """A pattern. A plural is only a guess at the item, since glasses are not glass."""
    forms = [name, f"{name}s", f"{name}es", re.sub("y$", "ies", name)]
    return "|".join(map(re.escape, forms))


def _not_sold() -> NoReturn:
    raise PeerError("not_sold", "Neither the subject nor a line item names an item on sale.")
