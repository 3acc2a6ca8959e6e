"""A buyer as it is typed: with one item of its own, a list of lines, or both."""

from dataclasses import replace
from typing import Any

from protocol.errors import InputError
from protocol.options import MAX_LINES
from scenarios.consistency import repeats
from scenarios.limits import MAX_SHORTLIST
from scenarios.problems import quoted, refuse
from scenarios.reader import FileValue, Reader, many
from scenarios.requisition.order import read_requisition
from scenarios.requisition.source import Requisition
from scenarios.schema import BuyerLine, BuyerSpec
from scenarios.sections import keys_of, mapping, section
from scenarios.values import PRICE, span

_LISTED, _REQUISITION = many(section(BuyerLine), MAX_LINES), section(Requisition)


def _read_lines(entry: FileValue) -> Any:
    is_file = any(map(entry.node.key, _REQUISITION.inner))
    return (_REQUISITION if is_file else _LISTED).read(entry)


_LINES = Reader(_read_lines, lambda: {"anyOf": [*_LISTED.schema()["anyOf"], _REQUISITION.schema()]})
_KEYS = keys_of(BuyerSpec, {"reservation_price_minor": span(PRICE), "lines": _LINES})
# Those of the scenario's own item. With `lines`, all may be left out.
_LINE_KEYS = ("quantity", "reservation_price", "hard_cap")
_FIRST_LINE_ONLY = ("target_price", "published_reserve", "unit")

_ALONE, _WITH_LINES = mapping(_KEYS), mapping(_KEYS, optional=_LINE_KEYS)


def _read(entry: FileValue) -> Any:
    is_all_lines = entry.node.key("lines") and not any(map(entry.node.key, _LINE_KEYS))
    return (_WITH_LINES if is_all_lines else _ALONE).read(entry)


BUYER = replace(_WITH_LINES, read=_read)


def with_requisition(given: dict[str, Any], currency: str) -> tuple[dict[str, Any], list[str]]:
    """What `BUYER` read, with the lines of the file that it names, and that file's notices."""
    if not isinstance(source := given.get("lines"), Requisition):
        return given, []
    order = read_requisition(source, currency, given)
    return given | order.details | {"lines": order.lines}, order.notices


def buyer_of(given: dict[str, Any], item: str | None, root: FileValue) -> tuple[str, BuyerSpec]:
    """The order's first item and the buyer, from what `BUYER` read and the scenario's `item`."""
    entry, lines = root.at("buyer"), given.get("lines", ())
    items = [line.item for line in lines]
    if "quantity" not in given:
        item = _take_first_line(given, entry)
    elif item is None:
        raise InputError(f"{root.at('item').place}: a value is required. Add 'item: ...'.")
    else:
        items.insert(0, item)
        lowest, given["reservation_price_minor"] = given["reservation_price_minor"]
        if lowest < given["reservation_price_minor"]:
            given["lowest_reservation_minor"] = lowest
    if len(items) > MAX_LINES:
        raise InputError(
            f"{entry.at('lines').place}: over the limit of {MAX_LINES:,} lines in all."
        )
    skipped = len(items) - len(lines)
    places = [root.at("item").place] * skipped
    places += [line.where or entry.at("lines", at).place for at, line in enumerate(lines)]
    refuse(
        [
            f"{places[index]}: {quoted(items[index])} is listed twice, first at {places[first]}. "
            "Make one line of the two, or tell them apart by name."
            for index, first in repeats(items)
        ]
    )
    buyer = BuyerSpec(**given)
    if "shortlist" not in given:
        # Each place in a split award needs rivals, as the one place in any other has.
        wider = min(max(buyer.shortlist, 2 * buyer.max_suppliers), MAX_SHORTLIST)
        buyer = buyer.model_copy(update={"shortlist": wider})
    return item, buyer


def _take_first_line(given: dict[str, Any], entry: FileValue) -> str:
    """Make the first of the lines the buyer's own, and return its item."""
    if not given.get("lines"):
        raise InputError(f"{entry.at('lines').place}: give at least one line.")
    refuse(
        [
            f"{entry.at(key).place}: this is for the scenario's own item, which has no 'quantity' "
            "here. Remove it, or give that item its quantity and prices."
            for key in _FIRST_LINE_ONLY
            if _KEYS[key].field in given
        ]
    )
    first: BuyerLine = given["lines"][0]
    given |= first.model_dump(exclude={"item"}) | {"lines": given["lines"][1:]}
    return first.item
