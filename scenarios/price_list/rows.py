"""The rows below the header: which price an item, and which are totals, notes or another header."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from protocol.names import name_key
from scenarios.price_list.items import ItemFinder, Match
from scenarios.price_list.layout import Layout
from scenarios.tables.sheet import Row

_ENDS_AS_TOTAL = re.compile(r"(.* )?(sub-?)?totals?:?", re.IGNORECASE | re.DOTALL)
_BEGINS_AS_TOTAL = re.compile(r"(sub-?)?totals?\b", re.IGNORECASE)
_NO_ITEM = "the row has no item. Fill it in on every row."
_OVERFLOW = (
    "the row has more cells than the header. Put quotes around a value that holds the separator, "
    "such as 1,250.00."
)


class ItemRow(NamedTuple):
    line: int
    cells: list[str]
    fault: str = ""
    """Why it cannot be read, which matters only if its item is bought."""


class RowSorter:
    def __init__(self, layout: Layout, finder: ItemFinder) -> None:
        self._layout, self._finder = layout, finder
        self._name, self._keys = layout.one("name"), layout.all("item", "sku")
        self._variants = layout.all("variant") if self._keys else []
        self._anchors = [one for one in (self._name, *self._keys[:1]) if one]
        self.skipped: list[int] = []
        """The lines of totals, headings and footnotes."""
        self.notes: list[str] = []

    def item_rows(self, rows: Iterable[Row]) -> Iterator[tuple[ItemRow, list[Match]]]:
        """Each row of an item, with the lines of the order that it prices."""
        width, is_text = len(self._layout.columns), not self._layout.header.table.sheet
        above: list[str] = []
        matches: list[Match] = []
        fault = ""
        for line, cells in rows:
            cells += [""] * (width - len(cells))
            if any(name_key(cells[one.at]) == name_key(one.title) for one in self._anchors[:1]):
                fault = self._repeated_header(line, cells)
            elif self._is_furniture(cells):
                self.skipped.append(line)
            elif not self._keys or any(cells[one.at].strip() for one in self._keys):
                above, matches = cells, self._matches(cells)
                overflows = is_text and any(map(str.strip, cells[width:]))
                yield ItemRow(line, cells, _OVERFLOW if overflows else fault), matches
            elif matches:
                whole = self._further_tier(cells, above)
                yield ItemRow(line, whole or cells, fault if whole else _NO_ITEM), matches

    def _matches(self, cells: list[str]) -> list[Match]:
        if not self._keys:
            return [(0, True)]
        names = [cells[one.at] for one in self._keys]
        names += [f"{names[0]} {cells[one.at]}" for one in self._variants]
        return [match for name in names for match in self._finder.find(name)]

    def _further_tier(self, cells: list[str], above: list[str]) -> list[str] | None:
        """A row with just a quantity and a price has the rest from the row above it."""
        if not any(cells[one.at].strip() for one in self._layout.all("min_quantity", "quantity")):
            return None
        own = {one.at for one in self._layout.all("price", "max_quantity")}
        pairs = enumerate(zip(cells, above, strict=False))
        return [cell if cell.strip() or at in own else upper for at, (cell, upper) in pairs]

    def _repeated_header(self, line: int, cells: list[str]) -> str:
        """The header comes again at the top of each page. Another one begins another table."""
        titles = map(name_key, self._layout.header.cells)
        if all(a == name_key(b) or not a for a, b in zip(titles, cells, strict=False)):
            return ""
        return f"the row is under another header, at line {line}. Give that table its own sheet."

    def _is_furniture(self, cells: list[str]) -> bool:
        is_whole = all(cells[one.at].strip() for one in self._anchors)
        if is_whole and len(self._anchors) == 2:
            return False
        filled = [cell.strip() for cell in cells if cell.strip()]
        if len(filled) == 1:
            self.notes += filled
            return True
        # Total Care Wipes is an item, unless its row lacks what the others have.
        may_begin = not (is_whole and cells[0].strip())
        return any(
            _ENDS_AS_TOTAL.fullmatch(one) or (may_begin and _BEGINS_AS_TOTAL.match(one))
            for one in filled[:2]
        )
