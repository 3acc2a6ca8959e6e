"""A price book in a spreadsheet, read as any price list is.

A row that raises a question makes its item unavailable, so that a request for it goes to a person
with that question, and the rest of the book can still be quoted.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from fractions import Fraction

from msgspec import Struct
from msgspec.structs import replace

from protocol.errors import InputError
from protocol.exchange import NoRateError
from protocol.money import Price
from protocol.names import name_key
from scenarios.price_list import merging, screening, unknown
from scenarios.price_list.offers import Offer, offer_of
from scenarios.price_list.prices import Pricer
from scenarios.price_list.rows import ItemRow
from scenarios.price_list.source import PriceFile
from scenarios.price_list.table import Question, doubt, open_tables
from scenarios.price_list.units import parse_unit
from scenarios.problems import counted, quoted
from scenarios.quotes.book_columns import BookTable, Identity
from scenarios.quotes.quantities import unit_of
from supplier_agents.quote_desk.book import Item
from supplier_agents.quote_desk.units import Unit, as_quantity

_QUESTIONS_SHOWN = 5


class Book(Struct, frozen=True):
    items: tuple[Item, ...] = ()
    notices: tuple[str, ...] = ()
    has_tax: bool = False


def read_spreadsheet(source: PriceFile, currency: str, details: Sequence[str]) -> Book:
    tables, _ = open_tables(source.model_copy(update={"name": "This book"}))
    sheets = [_Sheet(BookTable(table, details), currency) for table in tables]
    items = tuple(item for sheet in sheets for item in sheet.items())
    notices = tuple(notice for sheet in sheets for notice in sheet.notices())
    if all(item.unavailable for item in items):
        empty = f"{tables[0].layout.header.where}: no row can be quoted."
        raise InputError("\n".join([empty, *notices]))
    return Book(items, notices, any(sheet.has_tax for sheet in sheets))


class _Sheet:
    def __init__(self, book: BookTable, currency: str) -> None:
        self._book, self._table, self._today = book, book.table, date.today()
        self._currency, self._pricer = currency, Pricer(book.table, currency, {})
        self._lapsed = screening.expiry_note(book.table, self._today)
        self._questions: dict[str, list[str]] = {}
        self._line = 0
        self.has_tax = False

    def items(self) -> Iterator[Item]:
        found = self._book.items()
        makers = Counter(key[:2] for key in {(o.names[0], o.variants, o.makers) for o in found})
        for identity, rows in found.items():
            is_shared = makers[identity.names[0], identity.variants] > 1
            named = _named(identity, is_shared, self._book.aliases(rows))
            try:
                yield from self._priced(named, rows)
            except ValueError as error:
                asked = f"{self._table.where(self._line)}: {self._reworded(error)}"
                topic = error.topic if isinstance(error, Question) else str(error)
                self._questions.setdefault(topic, []).append(asked)
                yield replace(named, unavailable=asked)

    def notices(self) -> Iterator[str]:
        for asked in list(self._questions.values())[:_QUESTIONS_SHOWN]:
            yield f"{asked[0]} Until then, {counted(len(asked), 'item')} cannot be quoted."
        if (more := len(self._questions) - _QUESTIONS_SHOWN) > 0:
            yield f"... and {counted(more, 'more question')}, which `higgle quotes book` lists."
        said = [*self._table.report.notices(), *unknown.remarks_on_notes(self._table.notes)]
        if unused := self._book.unused():
            said.append(f"These columns are not used: {', '.join(map(quoted, unused))}.")
        yield from (f"{self._table.report.label}: {notice}" for notice in said)

    def _reworded(self, error: ValueError) -> str:
        """The reader words its answers for a scenario, which has other keys than a desk."""
        if isinstance(error.__cause__, NoRateError):
            return (
                f"an amount is not in {self._currency}, the desk's currency. "
                "Convert it, or set 'currency' in the desk's file."
            )
        return str(error).replace("under 'suppliers'", "under 'book'")

    def _priced(self, named: Item, rows: Sequence[ItemRow]) -> list[Item]:
        """One item for each unit that it is sold in."""
        offers, why = [], "has no price"
        for row in rows:
            self._line = row.line
            for entry in screening.entries_of(self._table, row, ()):
                reason = self._lapsed and f"of a list that says {quoted(self._lapsed)}"
                if reason := reason or screening.hindrance(entry, self._today, needs_stock=False):
                    entry.leave_out(reason)
                    why = f"is a row {reason}"
                else:
                    unknown.ask_of_unknown(entry, self._currency)
                    offers.append(offer_of(entry, self._pricer, self._today))
        if not offers:
            return [replace(named, unavailable=f"{self._table.where(self._line)} {why}.")]
        self.has_tax |= any(one.has_tax for one in offers)
        merging.read_quantity_column(1, offers)
        merging.start_after_ends(offers)
        by_unit = merging.grouped(offers, lambda one: one.unit).values()
        return [self._item(named, merging.current(own)) for own in by_unit]

    def _item(self, named: Item, offers: list[Offer]) -> Item:
        """Where its rows differ in a cost or a condition, the more cautious holds."""
        first, prices = offers[0], _tiers(offers)
        if first.unsure_pack:
            cause = "the price could be for the pack, or for one thing in it."
            raise doubt(first.unsure_pack, cause, "pack_size", "multiple")
        (start, price), *breaks = prices
        stocks = [one.stock for one in offers if one.stock or screening.lacks_stock(one.entry)]
        days = [one.delivery_days for one in offers if one.delivery_days is not None]
        least = max(start if start != 1 else 0, *(one.least for one in offers))
        return replace(
            named,
            price_minor=price,
            unit=_unit(first),
            breaks=tuple((as_quantity(start), price) for start, price in breaks),
            min_quantity=as_quantity(least),
            max_quantity=as_quantity(max(offers, key=lambda one: max(one.tiers)).most),
            multiple=as_quantity(max(one.multiple for one in offers)),
            min_order_minor=max(one.min_order_minor for one in offers),
            cost_minor=max(one.cost or 0 for one in offers) or None,
            stock=as_quantity(min(stocks)) if stocks else None,
            delivery_days=max(days, default=None),
            shipping_minor=max(one.shipping_minor for one in offers),
            free_shipping_from_minor=max(one.free_shipping_from_minor for one in offers),
            charges=tuple(
                (column.title, amount)
                for column in self._book.charges
                if (amount := max(self._pricer.charge(one.entry, column) for one in offers))
            ),
            valid_until=min(_last_days(offers), default=None),
        )


def _named(identity: Identity, is_shared: bool, aliases: Iterator[str]) -> Item:
    """An item with all its names, and no price yet."""
    names, numbers = identity.names, identity.numbers
    name = ", ".join([names[0], *identity.variants, *identity.makers * is_shared])
    number = "".join(numbers[:1])
    others = {name_key(one): one for one in (*names, *numbers, *aliases)}
    return Item(
        name=name,
        price_minor=0,
        part_number=number,
        aliases=tuple(one for one in others.values() if one not in (name, number)),
        details=dict(identity.details),
    )


def _tiers(offers: Sequence[Offer]) -> list[tuple[Fraction, Price]]:
    prices: dict[Fraction, Price] = {}
    for offer in offers:
        for start, price in offer.tiers.items():
            if prices.setdefault(start or Fraction(1), price) != price:
                raise Question(
                    f"lines {offers[0].entry.line} and {offer.entry.line} give one item two "
                    "prices. Remove one, or give each its own name, part number or least quantity."
                )
    return sorted(prices.items())


def _last_days(offers: Sequence[Offer]) -> Iterator[date]:
    for entry in (one.entry for one in offers):
        for column in entry.filled("valid_until"):
            yield from screening.days_of(entry, column)


def _unit(offer: Offer) -> Unit:
    """A weight or a volume is written as its row has it, since 50 lb is not known as 22680 g."""
    unit, entry = offer.unit, offer.entry
    if not unit.is_loose and unit.size and unit.base != "each":
        for cell in map(entry.cell, entry.filled("pack_size", "variant", "unit")):
            with suppress(ValueError):
                own = parse_unit(cell, entry.table.mark_of(cell))
                if (own.size, own.base) == (unit.size, unit.base):
                    holder = "" if own.container else f"{unit.container or 'pack'} of "
                    return unit_of(unit, holder + " ".join(cell.split()))
    return unit_of(unit, str(unit))
