"""A supplier as it is typed: in a scenario's list, or in a file of its own, to be served."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from msgspec.structs import replace

from protocol.errors import InputError
from protocol.names import name_key
from scenarios.consistency import listing_contradictions
from scenarios.document import key_form, read_file
from scenarios.exchange_rates import in_own_currency
from scenarios.problems import printable, quoted, refuse
from scenarios.reader import FileValue, Reader, dashed, many
from scenarios.schema import SHARED_FIELDS, Currency, ListingSpec, SupplierSpec
from scenarios.sections import DERIVED, FileSection, Key, keys_of, mapping
from scenarios.talking_points import unsayable
from scenarios.values import URL, count, root_entry, text

MAX_ITEMS = 10_000

_Limit = Annotated[int, count(1, 1_000_000)]
_NEEDED = ("item", "list_price", "cost")
_LISTS = ("lines", "items")


class ServiceLimits(FileSection):
    """What one supplier takes on. docs/services.md says what happens at each."""

    open_sessions: _Limit = 1000
    sessions_per_buyer: _Limit = 250
    further_lines: _Limit = 20_000
    requests_per_second: _Limit = 1000
    idle_seconds: _Limit = 300
    payment_hours: _Limit = 72
    conversations: _Limit = 10_000


class SupplierFile(FileSection):
    """A served supplier. The keys of the `supplier` are typed beside the others."""

    supplier: Annotated[SupplierSpec, DERIVED]
    currency: Currency = "USD"
    directory: Annotated[str | None, URL] = None
    limits: ServiceLimits = ServiceLimits()
    plain_text: bool = True
    """Whether it also sells to clients that write in words, and sign nothing."""
    how_to_pay: Annotated[str, text(500, may_be_empty=True)] = ""
    """What such a client is told once it has ordered."""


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
    if key := root.key("research"):
        raise InputError(
            f"{root.at(key).where}: a served supplier makes real deals, so it takes no `research` "
            "setting, such as free speech. Remove it. To study one, use `higgle sweep`."
        )
    entry = root_entry(root, path.parent)
    given = supplier_reader(**keys_of(SupplierFile)).load(entry)
    own = {name: given.pop(name) for name in SupplierFile.model_fields if name in given}
    return SupplierFile(supplier=supplier_of(given, None, entry), **own)


def supplier_reader(**further: Key) -> Reader:
    """A reader of a supplier's keys. One with a list of items needs no price of its own."""
    keys = keys_of(SupplierSpec) | _with_lists(_ITEM, *_LISTS) | further
    listing, alone = mapping(keys), mapping(keys, required=_NEEDED[1:])
    return Reader(
        lambda entry: (listing if any(map(entry.node.key, _LISTS)) else alone).read(entry),
        listing.schema,
        inner=keys,
    )


def supplier_of(given: dict[str, Any], item: str | None, entry: FileValue) -> SupplierSpec:
    """From what was read of a supplier's keys. `item` is what a price with no item is for."""
    own = {name: given.pop(name) for name in given.keys() & SupplierSpec.model_fields}
    typed = list(_flattened(given if item is None else {"item": item} | given, entry, {}))
    refuse([problem for fields, place in typed for problem in _missing(fields, place)])
    # One further item may be given under each of several others.
    listings, firsts, problems = [], dict[str, tuple[ListingSpec, FileValue]](), list[str]()
    for fields, place in typed:
        listing = ListingSpec(**fields)
        first, at = firsts.setdefault(name_key(listing.item), (listing, place))
        if first is listing:
            listings.append(listing)
            problems += listing_contradictions(listing, place)
        elif at.path[-2:-1] != ("lines",) or at.path[:-1] == place.path[:-1] or first != listing:
            where, name = place.at("item").place, quoted(listing.item)
            problems.append(f"{where}: {name} is already at {at.node.where}. Keep one.")
    supplier = SupplierSpec(**own, listings=tuple(listings))
    if supplier.talking_points:
        problems += unsayable(supplier, listings[0].item, entry)
    refuse(problems)
    return supplier


def _flattened(
    given: dict[str, Any], entry: FileValue, inherited: dict[str, Any]
) -> Iterator[tuple[dict[str, Any], FileValue]]:
    """The fields of a listing, and then those of each below it, with where they were typed."""
    below = {key: given.pop(key, ()) for key in _LISTS}
    given = inherited | given
    shared = {name: given[name] for name in SHARED_FIELDS if name in given}
    if given.keys() - {"item", *shared} or not any(below.values()):
        yield given, entry
    for key, listings in below.items():
        for one, place in zip(listings, entry.at(key).items(), strict=False):
            yield from _flattened(one, place, shared)


def _missing(given: dict[str, Any], entry: FileValue) -> Iterator[str]:
    for name in _NEEDED:
        if _OWN_KEYS[name].field not in given:
            yield f"{entry.at(name).place}: a value is required. Add '{name}: ...'."


def _with_lists(entry: Reader, *names: str) -> dict[str, Key]:
    """A listing's keys, and these lists of further ones."""
    fix = "list what the supplier sells, each beginning '- item:'."
    about = "Further items that it sells."
    split = {"items": dashed(fix), "lines": FileValue.items}
    own = {name: replace(key, required=False) for name, key in _OWN_KEYS.items()}
    return own | {
        n: Key(n, many(in_own_currency(entry), MAX_ITEMS, split=split[n]), about) for n in names
    }


_OWN_KEYS = keys_of(ListingSpec)
_ITEM = mapping(_with_lists(mapping(_OWN_KEYS), "lines"), required=_NEEDED)
