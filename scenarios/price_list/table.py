"""One sheet of prices: the rows of the items being bought, and what the other rows show."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import chain, islice

from protocol.errors import InputError
from scenarios.amounts import DecimalMark
from scenarios.dates import DateOrder, shown_order
from scenarios.limits import MAX_SUPPLIERS
from scenarios.price_list.headings import Column
from scenarios.price_list.items import ItemFinder
from scenarios.price_list.layout import Layout, PriceListVocabulary, with_second_row
from scenarios.price_list.report import Report
from scenarios.price_list.rows import ItemRow, RowSorter
from scenarios.price_list.source import PriceFile
from scenarios.problems import printable, quoted
from scenarios.tables.header import Header
from scenarios.tables.opening import find_headers
from scenarios.tables.sheet import NumericCell, Row, decimal_mark

_SAMPLE_ROWS = 50
_FREIGHT = re.compile(
    r"\s*(freight|shipping|carriage|delivery)( (and|&) handling)?( (charge|cost|fee)s?)?:?\s*", re.I
)
_NUMBERS = ("price", "tier", "cost", "shipping", "min_order", "surcharge", "stock", "discount")
_WATCHED = (*_NUMBERS, "tax", "discount_percent", "tax_percent", "valid_from", "valid_until")


class Question(ValueError):
    """What stops a row from being read, and what to type. One is asked for each `topic`."""

    def __init__(self, message: str, topic: str = "") -> None:
        super().__init__(message)
        self.topic = topic or message


def doubt(column: Column, cause: object, *answers: str) -> Question:
    """A question about a cell. Each answer is a role that the column could be named as."""
    title = quoted(column.title)
    fixes = " or ".join(f"columns: {{{role}: {title}}}" for role in answers)
    advice = f" To use it, add {fixes}." if answers else ""
    if column.role not in ("price", "name", "item") or answers:
        advice += f" To do without this column, add ignore: [{title}]."
    return Question(f"column {title}: {cause}{advice}", column.title)


class Table:
    def __init__(self, layout: Layout, rows: Iterable[Row]) -> None:
        self.layout, self.source, self._rows = layout, layout.source, rows
        header = layout.header
        self.report = Report(printable(self.source.file.name), header.table.sheet, header.line)
        self.rows: dict[int, list[ItemRow]] = defaultdict(list)
        """By the place in the order of the line that they price."""
        self.names = {one.bidder: None for one in layout.all("price") if one.bidder}
        self.notes = [" ".join(filter(None, cells)) for _, cells in header.above]
        self.values: dict[int, set[str]] = {one.at: set() for one in layout.all(*_WATCHED)}
        """The distinct cells of some columns, which show how the list writes them."""
        self.freight_rows: list[ItemRow] = []
        self.days: set[tuple[str, ...]] = set()

    def where(self, line: int) -> str:
        return self.layout.header.table.where(line)

    @cached_property
    def mark(self) -> DecimalMark | None:
        """The list's decimal mark, if the numbers that show one all show the same."""
        cells = (cell for one in self.layout.all(*_NUMBERS) for cell in self.values[one.at])
        return self.source.decimal or decimal_mark(cells)

    def mark_of(self, cell: str) -> DecimalMark | None:
        return "." if isinstance(cell, NumericCell) else self.mark

    @cached_property
    def date_order(self) -> DateOrder | None:
        limits = (self.values[one.at] for one in self.layout.all("valid_from", "valid_until"))
        return self.source.dates or shown_order(chain(*limits, chain.from_iterable(self.days)))

    def scan(self, finder: ItemFinder) -> None:
        """Read to the end, keeping only the rows of the order's items."""
        loose: dict[int, list[ItemRow]] = defaultdict(list)
        name, dates = self.layout.one("name"), self.layout.all("date")
        item = self.layout.one("item")
        sorter = RowSorter(self.layout, finder)
        for row, matches in sorter.item_rows(self._rows):
            cells = row.cells
            for at, values in self.values.items():
                values.add(cells[at])
            if dates:
                self.days.add(tuple(cells[one.at] for one in dates))
            if name and cells[name.at] not in self.names:
                self._add_name(cells[name.at], row.line)
                if not (item or name.is_named) and name.text == "name":
                    self._check_no_item(cells[name.at], row.line, finder)
            if item and not (matches or dates) and _FREIGHT.fullmatch(cells[item.at]):
                self.freight_rows.append(row)
            for place, is_exact in dict(sorted(matches)).items():
                (self.rows if is_exact else loose)[place].append(row)
        for place, rows in loose.items():
            # One supplier's exact name must not hide another's, which differs by a space.
            exact = {row.cells[name.at] if name else "" for row in self.rows.get(place, ())}
            self.rows[place] += [r for r in rows if (r.cells[name.at] if name else "") not in exact]
        header = self.layout.header
        self.notes += sorter.notes
        hidden = [line for line in header.table.hidden.lines if line > header.line]
        skipped = {"of totals or notes": sorter.skipped, "that the sheet hides": hidden}
        self.report.left_out.update({why: lines for why, lines in skipped.items() if lines})

    def _check_no_item(self, name: str, line: int, finder: ItemFinder) -> None:
        """A bare Name may head suppliers or items."""
        if finder.find(name):
            raise InputError(
                f"{self.where(line)}: {quoted(name)} is an item, so no column is the supplier "
                "name. Add it, as in name: SUPPLIER."
            )

    def _add_name(self, name: str, line: int) -> None:
        self.names[name] = None
        if len(self.names) > MAX_SUPPLIERS:
            raise InputError(
                f"{self.where(line)}: over the limit of {MAX_SUPPLIERS:,} suppliers. "
                "Check that the 'name' column is the right one, or shorten the list."
            )


def open_tables(source: PriceFile) -> tuple[list[Table], list[Header]]:
    """The file's sheets of prices, and the likeliest headers of its other sheets."""
    faulty: list[Table] = []
    for required in (("name", "item", "price"), ("item",)):
        usual = {"name": "supplier", "item": "item", "price": "price"}
        vocabulary = PriceListVocabulary(usual, required, source=source)
        headers = find_headers(source.file, source.sheet, vocabulary)
        true = list(filter(vocabulary.is_header, headers))
        tables = [_table(one, source) for one in true or [max(headers, key=lambda h: h.likeness)]]
        if any(one.layout.has_sure_bidders for one in tables):
            for table in tables:
                table.layout.has_sure_bidders = table.layout.is_tabulation
        if read := [one for one in tables if not one.layout.fault]:
            # Beside bidders' prices, those without a name are the buyer's own.
            read = [one for one in read if one.layout.is_tabulation] or read
            for table in read:
                table.layout.check_named()
            sheets = {one.report.sheet for one in read}
            return read, [one for one in headers if one.table.sheet not in sheets]
        faulty += tables
        if true:
            break
    layout = max((one.layout for one in faulty), key=lambda one: one.header.likeness)
    layout.check_named()
    raise InputError(f"{layout.header.where}: {layout.fault}")


def _table(header: Header, source: PriceFile) -> Table:
    rows = (row for row in header.table.rows if any(map(str.strip, row[1])))
    sample = list(islice(rows, _SAMPLE_ROWS))
    if sample and (longer := with_second_row(header, sample[0])):
        header, sample = longer, sample[1:]
    return Table(Layout(header, source, sample), chain(sample, rows))
