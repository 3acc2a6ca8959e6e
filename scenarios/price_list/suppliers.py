"""From a price list's rows to each supplier's listings."""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from fractions import Fraction
from functools import cache
from math import ceil

from protocol.errors import InputError
from protocol.money import format_money, scaled
from protocol.names import name_key
from scenarios.consistency import cost_above_price, oversized_order
from scenarios.limits import MAX_SUPPLIERS
from scenarios.price_list.header import vocabulary
from scenarios.price_list.rows import PriceListFaults, PriceRow, RowReader
from scenarios.price_list.source import PriceList
from scenarios.problems import counted, printable, refuse
from scenarios.schema import ListingSpec, Scenario, SupplierSpec
from scenarios.tables.header import Header
from scenarios.tables.opening import open_table

DEFAULT_COST_RATIO = Decimal("0.8")
# A lowest price under a tenth of the highest is more often a slip or a sample than a cost.
_IMPLAUSIBLE_SPREAD = 10
_DELIVERY_DAYS = ListingSpec.model_fields["delivery_days"].default


def read_price_list(source: PriceList, scenario: Scenario) -> Scenario:
    """The scenario with the list's suppliers, each named as it is first spelled, and notices."""
    header = open_table(source.file, source.sheet, vocabulary(source.columns))
    findings = PriceListFaults(header, scenario.item)
    reader = RowReader(findings, source, scenario.currency)
    histories = _group(reader.read(), header)
    listings: dict[str, list[ListingSpec]] = {}
    notices = [] if "item" in reader.positions else ["No item column: every row prices the item."]
    for name, rows in histories:
        listing = _listing(rows, source.cost_ratio or DEFAULT_COST_RATIO)
        if cause := _fault(listing, scenario):
            findings.fault(max(rows, key=lambda row: row.price).line, listing.item, cause)
            continue
        listings.setdefault(name, []).append(listing)
    refuse(findings.errors)
    if not listings and source.exclude:
        raise InputError(
            f"{header.table.where(header.line)}: no row below this header has a price and a "
            "supplier that 'exclude' leaves in."
        )
    if not listings:
        raise InputError(
            f"{header.table.where(header.line)}: no row below this header has a supplier and a "
            "price. If the prices are formulas, save the file from a spreadsheet program."
            + "".join(f" {notice}" for notice in findings.notices())
        )
    wanted = [rows for _, rows in histories if name_key(rows[0].item) == name_key(scenario.item)]
    notices += [*findings.notices(), *_cost_notices(wanted, source, scenario.currency)]
    suppliers = tuple(
        SupplierSpec(name=name, listings=tuple(own), negotiator=source.negotiator)
        for name, own in listings.items()
    )
    labelled = tuple(f"{printable(source.file.name)}: {notice}" for notice in notices)
    return scenario.model_copy(update={"suppliers": suppliers, "notices": labelled})


def _group(rows: Iterable[PriceRow], header: Header) -> list[tuple[str, list[PriceRow]]]:
    """The rows for each supplier and item, beside the supplier's name."""
    key = cache(name_key)
    names: dict[str, str] = {}
    groups: dict[tuple[str, str], list[PriceRow]] = {}
    for row in rows:
        name = names.setdefault(key(row.name), row.name)
        if len(names) > MAX_SUPPLIERS:
            raise InputError(
                f"{header.table.where(row.line)}: over the limit of {MAX_SUPPLIERS:,} suppliers. "
                "Check that the 'name' column is the right one, or shorten the list."
            )
        groups.setdefault((name, key(row.item)), []).append(row)
    return [(name, group) for (name, _), group in groups.items()]


def _listing(rows: list[PriceRow], cost_ratio: Decimal) -> ListingSpec:
    list_price_minor = max(row.price for row in rows)
    if costs := [row.cost for row in rows if row.cost]:
        cost_minor = min(costs)
    elif len(rows) > 1:
        cost_minor = min(row.price for row in rows)
    else:
        cost_minor = scaled(list_price_minor, Fraction(cost_ratio), ceil)
    delivery_days = [row.delivery_days for row in rows if row.delivery_days is not None]
    return ListingSpec(
        item=rows[0].item,
        list_price_minor=list_price_minor,
        cost=cost_minor,
        stock=max((row.stock for row in rows if row.stock is not None), default=None),
        shipping_minor=max(row.shipping or 0 for row in rows),
        delivery_days=max(delivery_days, default=_DELIVERY_DAYS),
    )


def _fault(listing: ListingSpec, scenario: Scenario) -> str:
    price_minor, currency = listing.list_price_minor, scenario.currency
    return cost_above_price(listing.cost_range[1], price_minor, currency) or oversized_order(
        price_minor, scenario.buyer.quantity, listing.shipping_minor, currency
    )


def _cost_notices(
    histories: list[list[PriceRow]], source: PriceList, currency: str
) -> Iterator[str]:
    """Where the cost of the item being bought is a guess that the user should know of."""
    uncosted = [rows for rows in histories if not any(row.cost for row in rows)]
    if (single := sum(len(rows) == 1 for rows in uncosted)) and source.cost_ratio is None:
        yield (
            f"For {counted(single, 'supplier')} with one price and no cost, the cost is taken to "
            f"be {DEFAULT_COST_RATIO:.0%} of the price. Set 'cost_ratio' to change that."
        )
    for rows in uncosted:
        lowest = min(rows, key=lambda row: row.price)
        highest_minor = max(row.price for row in rows)
        if lowest.price * _IMPLAUSIBLE_SPREAD < highest_minor:
            yield (
                f"{lowest.name} lists at {format_money(highest_minor, currency)}, but its lowest "
                f"price, {format_money(lowest.price, currency)} at line {lowest.line}, is taken "
                "as its cost. Remove that row if it is not a real price."
            )
