"""Which column of a price list holds what, from the headers together and the user's `columns`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from scenarios.price_list import tabulation
from scenarios.price_list.headings import (
    COST_AS_PRICE,
    RETAIL_PRICE,
    Column,
    tier_start,
    understand,
)
from scenarios.price_list.source import PriceFile
from scenarios.problems import quoted, refuse, suggest
from scenarios.tables.header import Header, Vocabulary, positions_of
from scenarios.tables.sheet import Row

_PRICES = ("price", "cost", "retail", "tier")
# Of these a list may have several, and so they do not compete with one that the user names.
_SEVERAL = ("sku", "status", "surcharge", "shipping", "price", "tier")
_OF_ANY_SUPPLIER = ("price", "cost", "currency", "stock", "shipping", "delivery_days")
_UNCLEAR = "no column is clearly the {0}. Name it, as in columns: {{{0}: HEADER}}. "
_A_PRICE = re.compile(r"(?!old|last|previous|target|estimated|total)[a-z]+ price|price unit")
_NUMBERED = re.compile(r"(\D*?) ?(\d\d?|bulk|volume) ?(\D*)")


@dataclass(frozen=True)
class PriceListVocabulary(Vocabulary):
    """Knows a header by a column of prices, or for a tabulation without one by its items."""

    source: PriceFile | None = field(default=None)

    def candidates(self, titles: list[str]) -> dict[str, list[int]]:
        assert self.source
        # A row of one cell is a title, whatever it says.
        columns = _columns(titles, self.source) if sum(map(bool, titles)) > 1 else []
        found = {
            key: [one.at for one in columns if one.role in roles or one.text == key]
            for key, roles in (("item", ("item", "sku")), ("name", ("name",)))
        }
        # Any row of whole numbers looks like tiers.
        priced = _PRICES if any(found.values()) else ("price", "cost")
        return found | {
            "price": [
                one.at for one in columns if one.role in priced or _A_PRICE.fullmatch(one.text)
            ]
        }

    def is_header(self, header: Header) -> bool:
        found = header.candidates
        if "price" not in self.required:
            return bool(found["item"]) and header.likeness[1] > 2
        return bool(found["price"]) and bool(found["item"] or found["name"] or found["price"][1:])


class Layout:
    """The columns by role. `fault` is why the table cannot be read without an answer."""

    def __init__(self, header: Header, source: PriceFile, sample: Sequence[Row]) -> None:
        self.header, self.source = header, source
        self.columns = _columns(_titles(header), source)
        self.supplier = source.name or _supplier_above(header.above)
        if not self._having("name"):
            self._find_bidders(sample)
        bidders = [one for one in self.columns if one.bidder]
        self.is_tabulation = bool(bidders)
        self.has_sure_bidders = len(bidders) > 1 or any(
            one.is_named or tabulation.is_surely_a_name(one.bidder) for one in bidders
        )
        """The words over a lone column of prices may be just a title."""
        self._settle_name()
        self._settle_prices()
        self._settle_by_neighbours()
        self._roles = defaultdict(list)
        for column in sorted(self.columns, key=lambda one: (not one.is_named, one.rank)):
            if not column.unused:
                self._roles[column.role].append(column)

    def all(self, *roles: str) -> list[Column]:
        if len(roles) == 1:
            return self._roles[roles[0]].copy()
        return [column for role in roles for column in self._roles[role]]

    def one(self, role: str) -> Column | None:
        return next(iter(self._roles[role]), None)

    def set_aside(self, column: Column, why: str) -> None:
        column.unused = why
        self._roles[column.role].remove(column)

    @property
    def fault(self) -> str:
        titles = [one.title for one in self.columns if one.title]
        choices = suggest("", titles)
        if not self.all("price", "tier") and not self.is_tabulation:
            return _UNCLEAR.format("price") + choices
        names = self.all("name")
        has_items = self.all("item", "sku") or not any(one.title for one in self.all(""))
        if not (names or self.supplier or self.has_sure_bidders):
            return (
                "no column is clearly the supplier name. If the list is one supplier's, add "
                f"name: SUPPLIER. Otherwise name it, as in columns: {{name: HEADER}}. {choices}"
            )
        if len(names) > 1 and not names[0].is_named and names[0].rank == names[1].rank:
            rivals = " or ".join(quoted(one.title) for one in names)
            return f"the name could be in {rivals}. Choose one, as in columns: {{name: HEADER}}."
        # An unknown column might be the item, and then all items' prices would run together.
        if not has_items and not self.source.columns.model_fields_set:
            others = ", ".join(quoted(one.title) for one in self.all("")[:10] if one.title)
            return (
                f"{_UNCLEAR.format('item')}{choices} If every row prices what you buy, add "
                f"ignore: [{others}]."
            )
        return ""

    def check_named(self) -> None:
        titles = [one.title for one in self.columns]
        faults = []
        for _, wanted, _ in _named(self.source):
            if not (found := positions_of(wanted, titles)):
                hint = suggest(wanted, filter(None, titles))
                faults.append(f"there is no column {quoted(wanted)}. {hint}")
            elif len(found) > 1 and not self.is_tabulation:
                faults.append(f"several columns are headed {quoted(wanted)}. Rename all but one.")
        refuse([f"{self.header.where}: {fault}" for fault in faults])

    def _having(self, *roles: str) -> list[Column]:
        return [one for one in self.columns if one.role in roles and not one.unused]

    def _find_bidders(self, sample: Sequence[Row]) -> None:
        prices = self._having("price", "cost")
        if not self.supplier or len({one.text for one in prices}) < len(prices):
            tabulation.name_from_above(self.columns, self.header.above)
        if not (self.supplier or self._having("price", "tier")):
            tabulation.name_from_titles(self.columns, sample)
        for column in self._having("price") if any(one.bidder for one in self.columns) else ():
            if not column.bidder:
                column.unused = "it is no bidder's"
            elif set(positions_of_any(self.source.ignore, [column.bidder])):
                column.unused = "'ignore' names it"

    def _settle_name(self) -> None:
        """A bare Name is the supplier's only if nothing else says who that is."""
        for column in self.columns:
            if column.text != "name" or column.role or column.unused:
                continue
            has_item = any(one.rank == 0 for one in self._having("item"))
            is_known = self._having("name") or self.supplier or self.is_tabulation
            titled = [one for one in self.columns if one.title and one is not column]
            is_bare = len(titled) < 3 or all(one.role in _OF_ANY_SUPPLIER for one in titled)
            if not is_known and (has_item or (is_bare and not self._having("sku"))):
                column.role = "name"
            elif not has_item:
                column.role = "item"

    def _settle_prices(self) -> None:
        """A cost is the price where no other is, and a retail price is the last resort."""
        for role, rank in (("cost", COST_AS_PRICE), ("retail", RETAIL_PRICE), ("total", 0)):
            if not self._having("price", "tier") and not self.is_tabulation:
                for column in self._having(role):
                    is_per_unit = role != "total" or (
                        column.text == "amount" and not self._having("quantity")
                    )
                    if is_per_unit and not column.is_named:
                        column.role, column.rank = "price", rank
        worded = [one for one in self._having("", "price_per") if _A_PRICE.fullmatch(one.text)]
        if len(worded) == 1 and not self._having("price", "tier") and not worded[0].per:
            worded[0].role, worded[0].rank = "price", 1
        prices, hidden = self._having("price", "tier"), self.header.table.hidden.columns
        if any(one.at not in hidden for one in prices):
            for column in prices:
                if column.at in hidden and not column.is_named:
                    column.unused = "it is hidden"

    def _settle_by_neighbours(self) -> None:
        # Beside a shelf, a quantity is what somebody holds there.
        is_inventory = any(re.search("storage|shelf$|^bin", one.text) for one in self.columns)
        for column in self._having("quantity") if is_inventory else ():
            column.unused = "beside a storage place, it is a count of the shelf"
        for column in self._having("min_either"):
            is_value = column.sign or self._having("min_quantity")
            column.role = "min_order" if is_value else "min_either"
        for column in self._having("price"):
            if "gross" in column.text and not self._having("discount"):
                column.has_tax = True


def positions_of_any(wanted: Sequence[str], titles: list[str]) -> Iterator[int]:
    return (at for one in wanted for at in positions_of(one, titles))


def with_second_row(header: Header, row: Row) -> Header | None:
    """The header as it goes on in the row below it, if that row is of tiers or price titles."""
    line, cells = row
    titles = [" ".join(cell.split()) for cell in cells]
    filled = [
        one for one in _with_tiers([understand(*one) for one in enumerate(titles)]) if one.title
    ]
    keys = {*header.candidates["item"], *header.candidates["name"]}
    if len(filled) < 2 or any(
        one.at in keys or one.role not in (*_PRICES, "total") for one in filled
    ):
        return None
    return replace(
        header, line=line, cells=titles, above=(*header.above, (header.line, header.cells))
    )


def _titles(header: Header) -> list[str]:
    """In a header of two rows, the columns that need only one have their titles in the upper."""
    upper = next((cells for line, cells in header.above[::-1] if line < header.line), [])
    titles = header.cells + [""] * (len(upper) - len(header.cells))
    for at, title in enumerate(upper):
        if not titles[at] and understand(at, title).role:
            titles[at] = title
    return titles


def _supplier_above(above: Sequence[Row]) -> str | None:
    lines = (" ".join(filter(None, cells[:3])) for _, cells in above)
    found = (re.fullmatch(r"(?:supplier|vendor)(?: name)?: ?([^:]+)", one, re.I) for one in lines)
    return next((one[1] for one in found if one), None)


def _named(source: PriceFile) -> Iterator[tuple[str, str, int | None]]:
    """Each role under `columns`, with a header and, for a tier, its quantity."""
    for role in sorted(source.columns.model_fields_set):
        given = getattr(source.columns, role)
        if role == "tiers":
            yield from (("tier", title, start) for start, title in given.items())
        else:
            yield from ((role, one, None) for one in ([given] if isinstance(given, str) else given))


def _columns(titles: list[str], source: PriceFile) -> list[Column]:
    columns = _with_tiers([understand(at, title) for at, title in enumerate(titles)])
    for order, (role, wanted, start) in enumerate(_named(source)):
        for column in (columns[at] for at in positions_of(wanted, titles)):
            if role != "price" or column.role != "price":
                column.rank = 1 if role == "price" else order
            column.role, column.start, column.is_named = role, start, True
            if role == "bidders":
                column.role, column.bidder = "price", column.title
    named = {one.role: one for one in columns if one.is_named}
    for column in columns:
        chosen = named.get(column.role)
        # Prices of another rank stay, for rows in which the named one is empty or not the buyer's.
        is_rival = column.role not in _SEVERAL or (
            column.role == "price" and chosen and chosen.rank == column.rank and not chosen.bidder
        )
        if chosen and is_rival and not column.is_named:
            column.unused = f"'columns' names {quoted(chosen.title)} instead"
    for at in positions_of_any(source.ignore, titles):
        columns[at].unused = "'ignore' names it"
    return columns


def _with_tiers(columns: list[Column]) -> list[Column]:
    """Marks tiers: pairs such as `Qty 2` and `Price 2`, and titles such as `100+`."""
    unknown = [one for one in columns if one.title and not one.role]
    numbered: dict[str, dict[str, Column]] = defaultdict(dict)
    for column in unknown:
        if found := _NUMBERED.fullmatch(column.text):
            rest = f"{found[1]} {found[3]}"
            is_price = re.search("(price|cost) *$|price.*tier", rest)
            if is_price or (re.search(r"qty|break|moq|min", rest) and "discount" not in rest):
                numbered[found[2]]["price" if is_price else "start"] = column
    for pair in numbered.values():
        if len(pair) == 2:
            pair["price"].role, pair["price"].start = "tier", pair["start"]
            pair["start"].role = "tier_start"
    starts = {
        one.at: start
        for one in unknown
        if not one.role and (start := tier_start(_without_sign(one.title, one.sign)))
    }
    # Price 1 and Price 2 are levels of customer, and Price 2026 is a year's.
    is_marked = any(re.search(r"[+>≥@<]|\d ?(-|\u2013|to) ?\d", columns[at].title) for at in starts)
    is_series = len(starts) > 1 and max(starts.values()) >= 10
    is_dated = any(1990 <= start <= 2100 and start % 50 for start in starts.values())
    if (is_marked or is_series) and not is_dated:
        for at, start in starts.items():
            columns[at].role, columns[at].start = "tier", start
    return columns


def _without_sign(title: str, sign: str) -> str:
    text = title.replace("_", " ")
    return re.sub(rf"\(?{re.escape(sign)}\)?", "", text, flags=re.I) if sign else text
