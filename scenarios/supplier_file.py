"""A supplier as it is typed: in a scenario's list, or in a file of its own, to be served."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from protocol.errors import InputError
from protocol.options import MAX_LINES
from scenarios.consistency import listing_contradictions, repeats
from scenarios.document import key_form, read_file
from scenarios.problems import printable, quoted, refuse
from scenarios.reader import FileValue, dashed, many
from scenarios.schema import Currency, ListingSpec, SupplierSpec
from scenarios.sections import DERIVED, FileSection, Key, keys_of, mapping
from scenarios.values import PRICE, URL, count, root_entry

MAX_ITEMS = 10_000

_Limit = Annotated[int, count(1, 1_000_000)]
_LINE_KEYS = ("item", "list_price", "cost", "stock", "quantity_breaks")


class ServiceLimits(FileSection):
    """What one supplier takes on. docs/services.md says what happens at each."""

    open_sessions: _Limit = 1000
    sessions_per_buyer: _Limit = 250
    requests_per_second: _Limit = 1000
    idle_seconds: _Limit = 300


class SupplierFile(FileSection):
    """A served supplier. The keys of the `supplier` are typed beside the others."""

    supplier: Annotated[SupplierSpec, DERIVED]
    currency: Currency = "USD"
    directory: Annotated[str | None, URL] = None
    limits: ServiceLimits = ServiceLimits()


def load_supplier(path: Path) -> SupplierFile:
    """Read and check the file, or raise `InputError`."""
    root = read_file(path)
    needs = "a supplier's file needs the keys 'name', 'item', 'list_price' and 'cost'"
    if not isinstance(root.value, dict):
        raise InputError(f"{root.where}: {needs}, with no dash before them.")
    if {"buyer", "suppliers"} & set(map(key_form, root.value)):
        raise InputError(
            f"{printable(str(path))}: this is a scenario, and {needs}. "
            "Copy one supplier to a file of its own."
        )
    entry = root_entry(root, path.parent)
    sold = {"items": Key("listings", _ITEMS, required=True)} if root.key("items") else LISTING_KEYS
    given = mapping(SUPPLIER_KEYS | keys_of(SupplierFile) | sold).load(entry)
    own = {name: given.pop(name) for name in SupplierFile.model_fields if name in given}
    supplier = supplier_of(given)
    entries = entry.at("items").items() if root.key("items") else [entry]
    refuse(list(_contradictions(supplier.listings, entries)))
    return SupplierFile(supplier=supplier, **own)


def supplier_of(given: dict[str, Any]) -> SupplierSpec:
    """From what was read of `SUPPLIER_KEYS`, beside its `listings` or the keys of its one."""
    if "listings" in given:
        return SupplierSpec(**given)
    own = {name: given.pop(name) for name in given.keys() & _SUPPLIER_FIELDS}
    return SupplierSpec(**own, listings=(ListingSpec(**given),))


def _contradictions(listings: tuple[ListingSpec, ...], entries: list[FileValue]) -> Iterator[str]:
    for index, first in repeats(one.item for one in listings):
        where, item = entries[index].at("item").place, quoted(listings[index].item)
        yield f"{where}: {item} is already at {entries[first].node.where}. Keep one."
    for listing, entry in zip(listings, entries, strict=True):
        yield from listing_contradictions(listing, entry)


def _listing(given: dict[str, Any], _: FileValue) -> ListingSpec:
    return ListingSpec(**given)


# A further line has a fixed cost, and goes on the terms of the main one.
_LINE = {
    name: key for name, key in keys_of(ListingSpec, {"cost": PRICE}).items() if name in _LINE_KEYS
}
LISTING_KEYS = keys_of(ListingSpec, {"lines": many(mapping(_LINE).then(_listing), MAX_LINES)})
SUPPLIER_KEYS = keys_of(SupplierSpec)
_SUPPLIER_FIELDS = set(SupplierSpec.model_fields)
_ITEMS = many(
    mapping(LISTING_KEYS).then(_listing),
    MAX_ITEMS,
    split=dashed("list what the supplier sells, each beginning '- item:'."),
)
