"""Which column of a requisition holds what, and which others must be asked about."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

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


_RESERVATION = _in_any_currency(f"reservation, {_prices('reservation', 'reserve', 'walk away')}")
_ESTIMATE = _in_any_currency(
    f"{_prices('target', 'budget')}, {_per_unit('', 'estimated', 'est', 'expected')}"
)
# In a bill of materials these are as often the whole line's.
_UNSURE = _in_any_currency(
    "price, cost, rate, estimated cost, est cost, estimated price, est price"
)
_CAP = _in_any_currency(
    "hard cap, hard cap each, hard cap per unit, unit cap, cap, price cap, price limit, "
    f"price ceiling, {_prices('hard cap', 'max', 'maximum', 'ceiling', 'limit', 'not to exceed')}"
)
USUAL_HEADERS = {
    "item": "item, item name, product, product name, part name, component, component name, "
    "article, material name, goods; item description, product description, part description, "
    "material description, description of goods, component description, short text; name, part; "
    "description, desc, particulars, material; manufacturer part number, mpn; "
    "part number, part no, p/n, sku, item code, item number, item id, material id",
    "quantity": "quantity, qty, qnty, order quantity, order qty, quantity to order, qty to order, "
    "quantity required, qty required, required quantity, required qty, quantity requested, "
    "qty requested, requested quantity, requested qty, quantity needed, qty needed, "
    "item quantity, part quantity; total quantity, total qty, count, pcs",
    "unit": "unit, uom, u/m, unit of measure, unit of measurement, unit of issue; units",
    "reservation_price": f"{_RESERVATION}; {_ESTIMATE}; {_UNSURE}",
    "hard_cap": _CAP,
    "currency": "currency, currency code, ccy",
    "status": "status, line status, approval status, approved",
    "need_by": "need by, needed by, need by date, date needed, required by, required by date, "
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
_HARMLESS = re.compile(r"\b(?:cent(?:er|re)|code|account|links?|url|approved by|business unit)\b")
_TOTAL = re.compile(
    r"(?=.*(?:total|ext|line|amount))"
    r"(?:sub|total|ext|ended|ension|line|amount|price|cost|value|est|imated|net|item|part|in)+"
)
_LINE_NUMBER = re.compile(r"#?\d{1,4}(?:\.\d{0,3})*\)?")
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
    left_out = (empty | numbering) - named
    found = known.candidates(["" if at in left_out else title for at, title in enumerate(titles)])
    for key in found:
        if key in (*known.required, *LIMITS):
            found[key] = found[key] or header.candidates[key]
        elif key.startswith("ignore"):
            found[key] = found[key][:1]
    chosen = known.positions(replace(header, candidates=found))
    items = [at for key, at in chosen.items() if key.startswith("item")]
    fields = {key: at for key, at in chosen.items() if key in USUAL_HEADERS and key != "item"}
    rest = sorted(set(range(len(titles))) - {*chosen.values(), *named, *left_out})
    totals = [at for at in rest if _TOTAL.fullmatch(spelling(titles[at]))]
    if source.cap_margin is not None:
        totals += [at for at in rest if spelling(titles[at]) in _UNSURES]
    layout = Layout(header, items, fields, totals, [at for at in rest if at not in totals])
    doubts = [*_missing_limits(layout, source), *_questions(layout, source)]
    refuse([f"{header.where}: {doubt}" for doubt in doubts])
    return layout


def _missing_limits(layout: Layout, source: Requisition) -> Iterator[str]:
    missing = [key for key in LIMITS if key not in layout.fields]
    if len(missing) == 1 and source.cap_margin is not None:
        return
    for key in missing:
        yield (
            f"no column is clearly the {key.replace('_', ' ')} for one unit. Add one, or name it "
            f"under 'lines', as in columns: {{{key}: HEADER}}."
            + " To set the cap so far above the reservation price, add 'cap_margin: 5%' there."
            * (len(missing) == 1)
        )


def _questions(layout: Layout, source: Requisition) -> Iterator[str]:
    titles = layout.header.cells
    # Beside both limits, given outright, an estimate changes nothing.
    is_outright = source.columns.reservation_price or not layout.has_estimates
    spare = _ESTIMATES | _UNSURES if is_outright and source.cap_margin is None else ()
    asked = [
        layout.title(at)
        for at in layout.unused
        if _TELLING.search(text := " ".join(words(titles[at]))) and not _HARMLESS.search(text)
        if spelling(titles[at]) not in spare
    ]
    if asked:
        yield (
            f"{' and '.join(asked[:10])} could change what is bought, or a limit. Under 'lines', "
            f"say what each holds in 'columns', or else add ignore: [{', '.join(asked[:10])}]."
        )
