"""Which column of a requisition holds what, and which others must be asked about."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from protocol.names import name_key
from scenarios.problems import quoted, refuse
from scenarios.requisition.source import Requisition
from scenarios.tables.header import Header, Vocabulary, spelling, words
from scenarios.tables.sheet import Row

LIMITS = ("reservation_price", "hard_cap")


_FOR_ONE = "unit {}, {} each, {} ea, {} per unit, {}/unit, {} per item, {}/item, {} per piece"


def _per_unit(*leads: str) -> str:
    """Each way to say that a price is for one unit, after each of these words."""
    prices = ", ".join(_FOR_ONE.replace("{}", noun) for noun in ("price", "cost")).split(", ")
    return ", ".join(f"{lead} {price}" for lead in leads for price in prices)


def _prices(*leads: str) -> str:
    return ", ".join([*(f"{lead} price" for lead in leads), _per_unit(*leads)])


def _in_any_currency(headers: str) -> str:
    """A currency does not count in a header, so "Price in EUR" is left as "price in"."""
    return f"{headers}, {headers.replace(',', ' in,')} in"


_RESERVATION = _in_any_currency(
    f"reservation, reservation per unit, {_prices('reservation', 'reserve', 'walk away')}"
)
_ESTIMATE = _in_any_currency(
    f"{_prices('target', 'budget')}, {_per_unit('', 'estimated', 'est', 'expected', 'budgeted')}, "
    "budget per unit, unit budget, budget each, unit rate, valuation price"
)
# In a bill of materials these are as often the whole line's.
_UNSURE = _in_any_currency(
    "price, cost, rate, estimated cost, est cost, estimated price, est price"
)
_CAP = _in_any_currency(
    "hard cap, hard cap each, hard cap per unit, unit cap, cap, price cap, price limit, "
    "not to exceed, nte, ceiling, "
    f"price ceiling, {_prices('hard cap', 'max', 'maximum', 'ceiling', 'limit', 'not to exceed')}"
)
USUAL_HEADERS = {
    "item": "item, item name, product, product name, part name, component, component name, "
    "article, material name, goods, items, product/service, item/service; description of items, "
    "description of item, item description, product description, part description, "
    "material description, description of goods, component description, short text; name, part; "
    "description, desc, particulars, material; manufacturer part number, mpn; "
    "part number, part no, p/n, sku, item code, item number, item id, material id",
    "part_number": "manufacturer part number, mfr part number, mfr part no, mfr part #, mpn; "
    "part number, part no, part #, p/n; catalog number, catalogue number, catalog #, cat no, "
    "sku, supplier part number, vendor part number",
    "quantity": "quantity, qty, qnty, order quantity, order qty, quantity to order, qty to order, "
    "quantity required, qty required, required quantity, required qty, quantity requested, "
    "qty requested, requested quantity, requested qty, quantity needed, qty needed, "
    "req qty, qty req, qty reqd, "
    "item quantity, part quantity; total quantity, total qty, count, pcs, "
    "number of units, no of units; units",
    "unit": "unit, uom, u/m, unit of measure, unit of measurement, unit of issue; units",
    "reservation_price": f"{_RESERVATION}; {_ESTIMATE}; {_UNSURE}",
    "hard_cap": _CAP,
    "currency": "currency, currency code, ccy",
    "status": "status, line status, approval status, approved",
    "need_by": "need by, needed by, need by date, date needed, required by, required by date, "
    "need date, "
    "date required, required date, deliver by, delivery date, due date, requested delivery date",
    "po_number": "po, po number, po no, po #, purchase order, purchase order number",
    "destination": "destination, ship to, deliver to, delivery address, delivery location",
}

# A column that is not read, and has one of these words in its header, could change the order.
_TELLING = re.compile(
    r"\b(?:q(?:uanti)?ty|quantities|amount|count|units?|uom|pack\w*|pkg|moq|per|stock|hand|"
    r"received|ordered|purchased|bought|owned|spares?|prices?|costs?|rate|cap|limit|max\w*|"
    r"min\w*|exceed|nte|budget|ceiling|target|discount|tax|vat|gst|shipping|freight|currency|"
    r"size|colou?r|variant|grade|length|dimensions?|spec\w*|value|"
    r"status|approved|cancel\w*|delet\w*|dn[pf]|populate|optional|need\w*|required|due|deadline)\b"
)
_HARMLESS = re.compile(
    r"\b(?:cent(?:er|re)|code|account|links?|url|approved by|business unit|holder|owner|"
    r"stock (?:no|number)|(?:last|previous)(?: \w+)? (?:price|cost|paid))\b"
)
# What is in the store has been allowed for, in a quantity that is called the one to order.
_OF_THE_STORE = re.compile(r"\b(?:on hand|stock|(?:min|max)\w* level)\b")
_TOTAL = re.compile(
    r"(?=.*(?:total|ext|amount|line(?:price|cost|value|budget)))(?:sub|total|ext|ended|ension|"
    r"line|amount|price|cost|value|budget|est|imated|net|item|part|max|in)+"
)
_LINE_NUMBER = re.compile(r"#?\d{1,4}(?:\.\d{0,3})*\)?")
_NOTHING = re.compile(r"[\W0]*|n/a", re.IGNORECASE)
_ESTIMATES = {spelling(one) for one in _ESTIMATE.split(",")}
_UNSURES = {spelling(one) for one in _UNSURE.split(",")}


@dataclass(frozen=True)
class Layout:
    """The columns of one requisition, by position."""

    header: Header
    items: list[int]
    fields: dict[str, int]
    totals: list[int]
    """Those that should be the quantity times a price."""
    unused: list[int]
    margin: Decimal | None
    """Between the limits, for a row that has only one. A file's only limit is both by default."""

    @property
    def estimates(self) -> list[int]:
        """The unused columns of prices, of which a total may also be made."""
        return [
            at for at in self.unused if spelling(self.header.cells[at]) in _ESTIMATES | _UNSURES
        ]

    def title(self, position: int) -> str:
        return quoted(self.header.cells[position])

    @property
    def may_be_line_totals(self) -> bool:
        """Whether the reservation price's header leaves open that it is for the whole line."""
        at = self.fields.get("reservation_price")
        return at is not None and spelling(self.header.cells[at]) in _UNSURES

    @property
    def has_estimates(self) -> bool:
        """Whether the reservation price is in a column that goes by another name."""
        at = self.fields.get("reservation_price")
        return at is not None and spelling(self.header.cells[at]) in _ESTIMATES | _UNSURES


def vocabulary(source: Requisition) -> Vocabulary:
    """Further item columns and ignored ones are named too, so that no field takes them."""
    named = source.columns.model_dump(exclude_none=True, exclude={"item"})
    named |= {f"item{at or ''}": title for at, title in enumerate(source.columns.item)}
    named |= {f"ignore{at}": title for at, title in enumerate(source.ignore)}
    return Vocabulary(USUAL_HEADERS, ("item", "quantity"), named)


def lay_out(header: Header, rows: Sequence[Row], source: Requisition) -> Layout:
    """`rows` are those with a quantity. Raises `InputError` with a question for each doubt."""
    known, titles = vocabulary(source), header.cells
    named = {at for key in known.named for at in header.candidates[key]}
    empty = {at for at in range(len(titles)) if not any(cells[at] for _, cells in rows)}
    # "Item" often heads the lines' numbers, and a form has columns that nobody filled in.
    numbering = {
        at
        for at in header.candidates["item"]
        if all(_LINE_NUMBER.fullmatch(cells[at] or "0") for _, cells in rows)
    }
    # A Price unit says how many the price is for, where a Price/unit is the price.
    bases = {at for at, title in enumerate(titles) if name_key(title) == "price unit"} - named
    plain = {at for at in bases if all(cells[at] in ("", "1") for _, cells in rows)}
    left_out = (empty | numbering | plain) - named
    found = known.candidates(
        ["" if at in left_out | bases else one for at, one in enumerate(titles)]
    )
    for key in found:
        if key in (*known.required, *LIMITS):
            found[key] = found[key] or [at for at in header.candidates[key] if at not in bases]
        elif key.startswith("ignore") or key == "part_number":
            found[key] = found[key][:1]
    found["unit"] = [at for at in found["unit"] if at not in found["quantity"]]
    # A form's column for the other limit, left empty, is no limit.
    if filled := [key for key in LIMITS if set(found[key]) - empty]:
        found |= {key: [] for key in LIMITS if key not in (*filled, *known.named)}
    chosen = known.positions(replace(header, candidates=found))
    items = [at for key, at in chosen.items() if key.startswith("item")]
    fields = {key: at for key, at in chosen.items() if key in USUAL_HEADERS and key != "item"}
    rest = sorted(set(range(len(titles))) - {*chosen.values(), *named, *left_out})
    totals = [at for at in rest if _TOTAL.fullmatch(spelling(titles[at]))]
    margin = source.cap_margin if fields.keys() >= {*LIMITS} else source.cap_margin or Decimal(0)
    if margin is not None:
        totals += [at for at in rest if spelling(titles[at]) in _UNSURES]
    layout = Layout(header, items, fields, totals, [at for at in rest if at not in totals], margin)
    doubts = _questions(layout, source, rows)
    refuse([f"{header.where}: {doubt}" for doubt in doubts])
    return layout


def _questions(layout: Layout, source: Requisition, rows: Sequence[Row]) -> Iterator[str]:
    if not layout.fields.keys() & LIMITS:
        yield (
            "no column is clearly the most to pay for one unit. Add one headed Max price, or name "
            "it under 'lines', as in columns: {hard_cap: HEADER}."
        )
    texts = [" ".join(words(title)) for title in layout.header.cells]
    if source.cap_margin is None and "reservation_price" not in layout.fields:
        cap = layout.fields.get("hard_cap")
        if cap is not None and "cap" in texts[cap].split():
            yield (
                f"{layout.title(cap)} is for code alone, and the negotiator needs a limit of its "
                "own. Add a column headed Reservation price, or 'cap_margin: 5%' under 'lines'."
            )
    # Beside a limit that is given outright, an estimate changes nothing.
    is_outright = source.columns.reservation_price or not layout.has_estimates
    spare = layout.estimates if is_outright else ()
    is_net = re.search("order", texts[layout.fields["quantity"]])
    asked = [
        layout.title(at)
        for at in layout.unused
        if _TELLING.search(texts[at]) and not _HARMLESS.search(texts[at]) and at not in spare
        if not (is_net and _OF_THE_STORE.search(texts[at]))
        if not all(_NOTHING.fullmatch(cells[at]) for _, cells in rows)
    ]
    if asked:
        yield (
            f"{' and '.join(asked[:10])} could change what is bought, or a limit. Under 'lines', "
            f"say what each holds in 'columns', or else add ignore: [{', '.join(asked[:10])}]."
        )
