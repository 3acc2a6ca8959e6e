"""A desk's price book: items in its own file, a grid of rates, or a spreadsheet."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from typing import Any

from msgspec.structs import replace

from protocol.money import Price
from protocol.names import name_key
from scenarios.limits import MAX_DELIVERY_DAYS
from scenarios.price_list.source import PriceFile
from scenarios.problems import quoted, refuse
from scenarios.quotes.quantities import QUANTITY, UNIT, packed
from scenarios.quotes.spreadsheet import Book, read_spreadsheet
from scenarios.quotes.values import NAMES, filled
from scenarios.reader import FileValue, Reader, many, table
from scenarios.references import FILE
from scenarios.sections import DERIVED, Key, keys_of, mapping, section
from scenarios.values import ITEM, NAME, PRICE, count
from supplier_agents.quote_desk.book import Item
from supplier_agents.quote_desk.desk import spoken
from supplier_agents.quote_desk.spelling import letters

_FILE = section(PriceFile, {"name": DERIVED, "tax": DERIVED})
ITEM_KEYS = keys_of(
    Item,
    {
        "name": ITEM.typed_as("item"),
        "price_minor": PRICE.typed_as("list_price"),
        "aliases": NAMES,
        "unit": UNIT,
        "breaks": table(QUANTITY, PRICE)
        .then(lambda prices, _: tuple(sorted(prices.items())))
        .typed_as("quantity_breaks"),
        "charges": table(NAME, PRICE).then(lambda amounts, _: tuple(amounts.items())),
        "cost_minor": PRICE,
        "delivery_days": count(0, MAX_DELIVERY_DAYS),
    }
    | dict.fromkeys(("min_quantity", "max_quantity", "multiple", "stock"), QUANTITY)
    | dict.fromkeys(("unavailable", "details"), DERIVED),
) | {"pack_size": Key("pack_size", UNIT)}


def book_reader(item_word: str, details: Sequence[str]) -> Reader:
    """Of a list of items, a file's name, or `from` with the answers that a price list may need."""
    items = _items_reader(item_word, details)

    def read(entry: FileValue) -> Book:
        if isinstance(entry.node.value, str):
            source = PriceFile(file=FILE.read(entry))
        elif entry.node.key("from"):
            source = _FILE.read(entry)
        else:
            return Book(items.read(entry))
        return read_spreadsheet(source, entry.currency, details)

    return Reader(read)


def _items_reader(item_word: str, details: Sequence[str]) -> Reader:
    """Of a list of items. Each may give any of the `details` for which alone it is priced."""
    keys = {item_word if key == "item" else key: one for key, one in ITEM_KEYS.items()}
    keys |= {name: Key(name, NAME) for name in details}

    def item(given: dict[str, Any], _: FileValue) -> Item:
        own = {name: given.pop(name) for name in details if name in given}
        if "pack_size" in given:
            given |= packed(given.get("unit"), given.pop("pack_size"), given.get("multiple", 0))
        return Item(**given, details=own)

    return many(mapping(keys).then(item), None, "give at least one item.", filled).then(_distinct)


def rates_reader(details: Sequence[str]) -> Reader:
    """Of a grid of list prices: by the first of the `details`, and then by item."""

    def items(rates: dict[str, dict[str, Price]], entry: FileValue) -> tuple[Item, ...]:
        if not details:
            raise ValueError("rates go by the first of the 'details'. Name one, or use 'book'.")
        alike = [*_alike(list(rates), entry)]
        refuse(alike + [one for key in rates for one in _alike(list(rates[key]), entry.at(key))])
        return tuple(
            Item(name=name, price_minor=price, details={details[0]: value})
            for value, prices in rates.items()
            for name, price in prices.items()
        )

    prices = table(ITEM, PRICE, "give at least one item, with its rate.")
    return table(NAME, prices, f"give at least one {spoken(''.join(details[:1]))}.").then(items)


def as_of(item: Item, today: date, valid_days: int) -> Item:
    """An item keeps its `valid_until` only if that comes while a quote made today is open."""
    if item.valid_until is None:
        return item
    if item.valid_until < today:
        return replace(item, unavailable=f"its price expired on {item.valid_until}.")
    outlasts = item.valid_until >= today + timedelta(valid_days)
    return replace(item, valid_until=None) if outlasts else item


def _distinct(items: tuple[Item, ...], entry: FileValue) -> tuple[Item, ...]:
    firsts: dict[object, FileValue] = {}
    problems = []
    for item, own in zip(items, filled(entry), strict=True):
        key = name_key(item.label), item.packing, *sorted(item.details.items())
        if (first := firsts.setdefault(key, own)) is not own:
            problems.append(
                f"{own.place}: {quoted(item.label)} is also at {first.node.where}. Keep one, and "
                "give its prices for larger quantities as 'quantity_breaks'."
            )
    refuse(problems)
    return items


def _alike(names: Sequence[str], entry: FileValue) -> Iterator[str]:
    seen: dict[str, str] = {}
    for name in names:
        if (first := seen.setdefault(letters(name), name)) != name:
            yield f"{entry.place}: {quoted(first)} and {quoted(name)} are one name. Keep one."
