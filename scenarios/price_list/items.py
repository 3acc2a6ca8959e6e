"""Finding the lines of an order among a list's names, descriptions and part numbers."""

import re
from collections import defaultdict
from collections.abc import Sequence

from protocol.names import name_key
from scenarios.schema import BuyerLine

Match = tuple[int, bool]
"""A line's place in the order, and whether a cell gives its item exactly."""
# A short run of digits is some part's number in every catalogue.
_DISTINCT = re.compile(r"[^\W\d].*\d|\d.*[^\W\d]|[\d-]{7}")


class ItemFinder:
    def __init__(self, order: Sequence[BuyerLine]) -> None:
        self._by_outline = defaultdict(list)
        # A part number is the surer name, so it goes first where a supplier has both.
        self._names = [
            one.part_number if _DISTINCT.search(one.part_number) else one.item for one in order
        ]
        for place, line in enumerate(order):
            for outline in {_outline(line.item), _outline(self._names[place])}:
                self._by_outline[outline].append(place)
        self._found: dict[str, list[Match]] = {}

    @property
    def seen(self) -> list[str]:
        """Every name that was looked up, from which to suggest one."""
        return [" ".join(cell.split()) for cell in self._found if cell.strip()]

    def find(self, cell: str) -> list[Match]:
        """A cell of several lines is also known by its first, as the rest is often a reference."""
        if (found := self._found.get(cell)) is None:
            outlines = {_outline(cell), _outline(cell.strip().partition("\n")[0])}
            found = self._found[cell] = [
                (place, name_key(self._names[place]) == name_key(cell))
                for outline in outlines
                for place in self._by_outline.get(outline, ())
            ]
        return found


def other_name(line: BuyerLine, names: Sequence[str]) -> str:
    """What a row calls the line, if only its part number can have found it."""
    is_alike = not line.part_number or _outline(line.item) in map(_outline, names)
    return "" if is_alike else next(iter(names), "")


def _outline(item: str) -> str:
    """An item without the spaces and commas, except between digits, where they change a size."""
    return re.sub(r"(?<!\d)[ ,]|[ ,](?!\d)", "", name_key(item).replace("\u200b", "").rstrip("*"))
