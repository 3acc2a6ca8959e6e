"""What each column was taken to mean, and how costs were estimated, in words for the user."""

from collections import Counter
from collections.abc import Iterator

from scenarios.price_list.firms import is_estimate
from scenarios.price_list.headings import Column
from scenarios.price_list.history import Period
from scenarios.price_list.layout import Layout
from scenarios.price_list.listings import DEFAULT_COST_RATIO, ROOM_AMONG_LINES, Listed
from scenarios.price_list.report import ColumnUse
from scenarios.problems import counted, quoted

_MEANINGS = {
    "name": "the supplier",
    "item": "the item",
    "sku": "a number by which the item is also found",
    "variant": "tells apart goods of one name",
    "cost": "the supplier's cost",
    "currency": "the row's currency",
    "unit": "the unit that is sold",
    "pack_size": "how much is in a pack",
    "price_per": "how much the price is for",
    "multiple": "sold in multiples of this",
    "min_quantity": "the fewest units that get the row's price",
    "max_quantity": "the most units that get the row's price",
    "min_order": "the least that an order may come to",
    "min_either": "a minimum, of units or of money as the cell shows",
    "tier_start": "the quantity that a tier starts at",
    "stock": "the stock",
    "status": "whether the row may be bought from",
    "withdrawn": "whether the row is withdrawn",
    "valid_from": "the first day of the price",
    "valid_until": "the last day of the price",
    "date": "the day of the purchase",
    "shipping": "a charge for each order",
    "free_shipping_from": "the value of an order that is shipped free",
    "delivery_days": "the time to delivery",
    "discount": "taken off a price that does not have it yet",
    "discount_percent": "a percentage off the price",
    "discount_amount": "an amount off the price",
    "tax": "added to a price that does not include it",
    "tax_percent": "a percentage added to the price",
    "tax_amount": "an amount added to the price",
    "tax_included": "whether the price includes tax",
    "surcharge": "added to each unit's price",
}
_UNUSED = {
    "": "nothing in it bears on the price of what is bought",
    "retail": "a retail price is not the buyer's",
    "total": "a total follows from the price",
    "quantity": "it is the quantity that was bought or asked for",
    "described": "it only describes the row",
}


def uses(layout: Layout) -> list[ColumnUse]:
    return [_use(one, layout) for one in layout.columns if one.title]


def _use(column: Column, layout: Layout) -> ColumnUse:
    title = column.title
    if (bidder := column.bidder or column.owner) not in ("", title):
        title = f"{bidder}: {title}"
    role = "min_quantity" if column.is_tiered else column.role
    if why := column.unused or _UNUSED.get(role) or (is_estimate(column.bidder) and "it is no bid"):
        return ColumnUse(title, None, f"not used: {why}")
    if role == "tier":
        start = column.start
        at = quoted(start.title) if isinstance(start, Column) else f"{start:,}"
        return ColumnUse(title, role, f"the price from {at} up")
    first = layout.one(role)
    is_second = first and first is not column and (first.is_named or first.rank < column.rank)
    if first and is_second and role in ("price", "date") and not column.bidder:
        return ColumnUse(title, role, f"the {role} only where {quoted(first.title)} has none")
    if role == "price":
        per = f" per {column.per}" if column.per else ""
        tax = {True: ", with tax", False: ", before tax", None: ""}[column.has_tax]
        whose = "a bidder's" if column.bidder else "the"
        return ColumnUse(title, role, f"{whose} price{per}{tax}")
    return ColumnUse(title, role, _MEANINGS[role])


def layout_remarks(layout: Layout) -> Iterator[str]:
    if not layout.all("item", "sku"):
        yield "No item column: every row prices the item."
    if layout.source.name and (column := layout.one("name")):
        title = quoted(column.title)
        yield f"{title} names the suppliers. To use 'name' instead, add ignore: [{title}]."
    # Where a price column has no usual header, a number of another kind could be taken for one.
    if guessed := [
        one for one in layout.all("price") if one.bidder == one.title and not one.is_named
    ]:
        bidders = ", ".join(quoted(one.title) for one in guessed if not is_estimate(one.title))
        yield f"Read as a bid tabulation, with a column for each of {bidders}."


def cost_notices(listed: list[Listed], period: Period, has_ratio: bool) -> Iterator[str]:
    """Where a cost is an estimate that the user should know of."""

    def firms(basis: str) -> int:
        return len({one.offers[0].entry.name for one in listed if one.basis == basis})

    if (count := firms("ratio")) and not has_ratio:
        yield (
            f"For {counted(count, 'supplier')} with one price and no cost, the cost is taken to "
            f"be {DEFAULT_COST_RATIO:.0%} of the price. Set 'cost_ratio' to change that."
        )
    if count := firms("recent"):
        yield (
            f"For {counted(count, 'supplier')} in the history, the list price is the latest price "
            f"charged, and the cost is estimated as the lowest charged from {period}. Set 'as_of' "
            "or 'recent_days' to change that."
        )
    lines = Counter(one.offers[0].entry.name for one in listed)
    if any(one.among_lines != one.listing for one in listed if lines[one.offers[0].entry.name] > 1):
        room = float(ROOM_AMONG_LINES)
        yield f"A supplier of several lines may go {room:.0%} under its lowest prices."
    if count := firms("lowest"):
        yield (
            f"For {counted(count, 'supplier')} with several prices and no dates, the highest is "
            "the list price, and the cost is estimated as the lowest."
        )
