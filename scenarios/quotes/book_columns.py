"""A price list's table as its seller reads it: every row is wanted, and tax is left out."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from protocol.errors import InputError
from protocol.names import name_key
from scenarios.amounts import parse_text
from scenarios.limits import MAX_BOOK_ROWS, MAX_ITEM_LENGTH
from scenarios.price_list.headings import COST_AS_PRICE, Column
from scenarios.price_list.items import ItemFinder, Match
from scenarios.price_list.rows import ItemRow
from scenarios.price_list.table import Table
from scenarios.problems import quoted
from scenarios.tables.header import spelling

_ALIASES = ("alias", "aliases", "synonyms", "othernames", "alsoknownas", "aka")
_TAXES = ("tax", "tax_percent", "tax_amount")
# These are part of an item's name only where it would otherwise be another item's too.
_MAKERS = ("brand", "manufacturer")


class Identity(NamedTuple):
    """What makes rows those of one item."""

    names: tuple[str, ...]
    numbers: tuple[str, ...]
    variants: tuple[str, ...]
    makers: tuple[str, ...]
    details: tuple[tuple[str, str], ...]


class BookTable:
    """`charges` are the columns of amounts for each unit, which no discount may lower."""

    def __init__(self, table: Table, details: Sequence[str]) -> None:
        self.table, layout = table, table.layout
        self._check()
        used = [one for one in layout.columns if not (one.unused or one.is_named)]
        self._aliases = [one for one in used if spelling(one.title) in _ALIASES]
        self._details = {
            name: one for name in details for one in used if spelling(one.title) == spelling(name)
        }
        self.charges = layout.all("surcharge")
        self._own = [*self._aliases, *self._details.values(), *self.charges]
        prices = layout.all("price")
        taxed = [one for one in prices if one.has_tax and not one.is_named]
        # A supplier in a seller's own list is the one that it buys from.
        others = [*layout.all("name", "date"), *(taxed if taxed != prices else ())]
        for column in (*self._own, *others):
            layout.set_aside(column, "the desk reads it otherwise, or has no use for it")
        table.scan(_EveryRow(table))
        for column in layout.all(*_TAXES):
            if not any("inc" in cell.casefold() for cell in table.values.get(column.at, ())):
                layout.set_aside(column, "a quote leaves taxes out")

    def _check(self) -> None:
        layout = self.table.layout
        where, price = layout.header.where, layout.one("price")
        if layout.is_tabulation:
            raise InputError(f"{where}: this has several bidders' prices. A book has one seller's.")
        if not layout.all("item", "sku"):
            raise InputError(
                f"{where}: no column is clearly the item. Name it, as in columns: {{item: HEADER}}."
            )
        if price and price.rank == COST_AS_PRICE and not price.is_named:
            raise InputError(
                f"{where}: {quoted(price.title)} may be what you pay, and not what you charge. "
                "Name the column to quote from, as in columns: {price: HEADER}."
            )

    def items(self) -> dict[Identity, list[ItemRow]]:
        layout, found = self.table.layout, defaultdict(list)
        makers = [one for one in layout.all("variant") if one.text in _MAKERS]
        variants = [one for one in layout.all("variant") if one not in makers]
        groups = layout.all("item"), layout.all("sku"), variants, makers
        for row in self.table.rows[0]:
            try:
                names, numbers, own, made = (_texts(row, columns) for columns in groups)
                details = [(n, t) for n, one in self._details.items() for t in _texts(row, [one])]
            except ValueError as error:
                raise InputError(f"{self.table.where(row.line)}: {error}") from error
            if not (names or numbers):
                raise InputError(f"{self.table.where(row.line)}: {row.fault}")
            found[Identity(names or numbers[:1], numbers, own, made, tuple(details))].append(row)
        return found

    def aliases(self, rows: Sequence[ItemRow]) -> Iterator[str]:
        for cell in (row.cells[one.at] for row in rows for one in self._aliases):
            parts = re.split("[;|\n]" if re.search("[;|\n]", cell) else ",", cell)
            yield from filter(None, (" ".join(part.split())[:MAX_ITEM_LENGTH] for part in parts))

    def unused(self) -> list[str]:
        """The titles of the columns that have no part in a quote."""
        return [
            one.title
            for one in self.table.layout.columns
            if one.title and one not in self._own and (one.unused or one.role in ("", "retail"))
        ]


class _EveryRow(ItemFinder):
    """Takes each row for the same line of an order, so that a table keeps them all."""

    def __init__(self, table: Table) -> None:
        super().__init__(())
        self._table = table

    def find(self, cell: str) -> list[Match]:
        if len(self._table.rows[0]) >= MAX_BOOK_ROWS:
            raise InputError(
                f"{self._table.layout.header.where}: a price book has at most "
                f"{MAX_BOOK_ROWS:,} rows. Leave out what this desk does not quote."
            )
        return [(0, True)]


def _texts(row: ItemRow, columns: Sequence[Column]) -> tuple[str, ...]:
    """The filled cells, each once. A long description is cut short, since it is only a name."""
    cells = (parse_text(row.cells[one.at][:MAX_ITEM_LENGTH], MAX_ITEM_LENGTH) for one in columns)
    return tuple({name_key(cell): cell for cell in cells if cell.strip("-")}.values())
