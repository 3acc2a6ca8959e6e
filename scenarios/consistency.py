"""Values that are each valid, but do not fit together."""

from collections.abc import Iterable, Iterator
from datetime import date
from decimal import Decimal

from protocol.currencies import coin_of
from protocol.money import MAX_AMOUNT_MINOR, Price, format_money
from protocol.names import name_key
from protocol.options import DELIVERY_DAYS, SHIPPING_OPTION
from scenarios.mandates import ceilings_fault
from scenarios.problems import counted, quoted
from scenarios.reader import FileValue
from scenarios.schema import BuyerSpec, ListingSpec, Scenario, Trade
from scenarios.talking_points import unsayable


def contradictions(scenario: Scenario, root: FileValue) -> Iterator[str]:
    """Of a scenario with the suppliers that its own file lists."""
    buyer, suppliers = scenario.buyer, scenario.suppliers
    yield from too_few_rounds(scenario, root)
    yield from _buyer_contradictions(buyer, root.at("buyer"))
    yield from _award_contradictions(scenario, root)
    yield from unsayable(buyer, scenario.item, root.at("buyer"))
    listings = [listing for one in suppliers for listing in one.listings]
    has_terms = buyer.terms or buyer.lines or any(one.terms or one.policy for one in listings)
    if has_terms and scenario.mechanism_type.is_auction:
        where = root.at("mechanism").place
        yield f"{where}: an auction is by price alone. Remove it, or 'terms', 'lines' and 'policy'."
    entries = root.at("suppliers").items()
    for index, first in repeats(one.name for one in suppliers):
        yield (
            f"{entries[index].at('name').place}: {quoted(suppliers[index].name)} is already a "
            f"supplier, at {entries[first].node.where}. Give each its own name."
        )
    for supplier, entry in zip(suppliers, entries, strict=False):
        own = supplier.listings[0]
        price_minor, shipping_minor = own.list_price_minor, own.shipping_minor
        if name_key(own.item) == name_key(scenario.item) and (
            cause := oversized_order(price_minor, buyer.quantity, shipping_minor, root.currency)
        ):
            yield f"{_blame(entry, 'list_price', 'shipping')}: {cause}"


def _award_contradictions(scenario: Scenario, root: FileValue) -> Iterator[str]:
    buyer, where = scenario.buyer, root.at("buyer", "award").place
    if buyer.max_suppliers * buyer.award.max_share < 1:
        yield (
            f"{where}: {counted(buyer.max_suppliers, 'supplier')} with at most "
            f"{buyer.award.max_share:.0%} each cannot fill the order. Raise one of the two."
        )
    if buyer.max_suppliers > 1 and scenario.mechanism_type.is_auction:
        yield f"{where}: an auction has one winner. Remove 'award', or 'mechanism'."
    seats = (buyer.negotiator, *(one.negotiator for one in scenario.suppliers))
    if buyer.max_suppliers > 1 and any(seat.kind == "person" for seat in seats):
        yield f"{where}: a chat with a person is about one whole order. Remove 'award', or them."
    if buyer.need_by is not None and buyer.need_by < date.today():
        yield f"{root.at('buyer', 'need_by').place}: {buyer.need_by} has passed. Give a later day."


def too_few_rounds(trade: Trade, root: FileValue) -> Iterator[str]:
    if trade.mechanism_type.is_auction and trade.rounds < 2:
        yield f"{_blame(root, 'rounds', 'mechanism')}: an auction needs two rounds or more."


def too_fine(scenario: Scenario, root: FileValue) -> Iterator[str]:
    """Of a price that is finer than a cent, beside something that counts whole ones."""
    buyer, item = scenario.buyer, name_key(scenario.item)
    seats = (buyer.negotiator, *(one.negotiator for one in scenario.suppliers))
    if scenario.mechanism_type.is_auction:
        what = f"{root.at('mechanism').place}: an auction"
    elif seat := next((one for one in seats if one.kind == "person"), None):
        what = f"{seat.where}: a {seat.kind}'s bargaining"
    else:
        return
    prices = [buyer.target_price_minor, buyer.reservation_price_minor]
    prices.append(buyer.lowest_reservation_minor)
    for supplier in scenario.suppliers:
        for one in supplier.listings:
            if name_key(one.item) == item:
                prices += [one.list_price_minor, *one.cost_range, *dict(one.breaks).values()]
    if fine := next((one for one in prices if isinstance(one, Decimal)), None):
        yield (
            f"{what} is in whole {coin_of(root.currency, plural=True)}, and "
            f"{format_money(fine, root.currency)} is not. Remove it, or price a pack of several."
        )


def listing_contradictions(listing: ListingSpec, entry: FileValue) -> Iterator[str]:
    _, cost_minor = listing.cost_range
    if cause := cost_above_price(cost_minor, listing.list_price_minor, entry.currency):
        yield f"{_blame(entry, 'cost', 'list_price')}: {cause}"
    if DELIVERY_DAYS in listing.terms and entry.node.key(DELIVERY_DAYS):
        yield f"{entry.at(DELIVERY_DAYS).place}: this is under 'terms' too. Keep one."
    if any(price < cost_minor for _, price in listing.breaks):
        yield f"{entry.at('quantity_breaks').place}: a price is below the cost. Raise it."
    if listing.policy and (cause := ceilings_fault(listing.policy)):
        yield f"{entry.at('policy', 'max_discount_with_approval').place}: {cause}"


def warnings(scenario: Scenario) -> Iterator[str]:
    buyer, currency = scenario.buyer, scenario.currency
    goods_minor = buyer.reservation_price_minor * buyer.quantity
    most = sum(
        max(one.amount_minor + int(one.share * goods_minor) for one in options)
        for options in buyer.terms.values()
    )
    if 0 <= buyer.hard_cap_minor * buyer.quantity - goods_minor < most and not buyer.lines:
        yield (
            f"The best terms are worth about {format_money(most, currency)} to the buyer, "
            "so its negotiator may bid over the hard cap for them, which ends that negotiation."
        )
    for line in scenario.order:
        if (reservation := line.reservation_price_minor) > line.hard_cap_minor:
            of = f" of {line.item}" if buyer.lines else ""
            yield line.placed(
                f"The reservation price{of}, {format_money(reservation, currency)}, is "
                f"above the hard cap, {format_money(line.hard_cap_minor, currency)}. The "
                "negotiator does not know the cap, and a move above it ends that negotiation."
                + " With must_buy it bids up to the reservation price."
                * buyer.must_buy
            )
    if buyer.published_reserve_minor and not scenario.mechanism_type.publishes_reserve:
        yield "Only a reverse auction uses `published_reserve`, so nobody is told of it."
    budget = buyer.budget_minor
    if budget and buyer.quantity > 1 and budget <= buyer.reservation_price_minor:
        yield (
            f"The budget, {format_money(budget, currency)}, is for all "
            f"{buyer.quantity:,} units, yet it is no more than the reservation price of one."
        )


def repeats(names: Iterable[str]) -> Iterator[tuple[int, int]]:
    """The position of each name that has come before, with the position where it first did."""
    firsts: dict[str, int] = {}
    for index, name in enumerate(names):
        if (first := firsts.setdefault(name_key(name), index)) != index:
            yield index, first


def oversized_order(price_minor: Price, quantity: int, shipping_minor: int, currency: str) -> str:
    """Why this order's total cannot be carried, or an empty string if it can."""
    if price_minor * quantity + shipping_minor <= MAX_AMOUNT_MINOR:
        return ""
    return (
        f"an order of {quantity:,} at {format_money(price_minor, currency)} comes to more than "
        f"the limit of {format_money(MAX_AMOUNT_MINOR, currency)}. Lower the quantity or the price."
    )


def cost_above_price(cost_minor: Price, price_minor: Price, currency: str) -> str:
    """Why a supplier could not sell at its own list price, or an empty string if it can."""
    if cost_minor <= price_minor:
        return ""
    return (
        f"a cost of {format_money(cost_minor, currency)} is above the list price, "
        f"{format_money(price_minor, currency)}, and a supplier never sells below its cost. "
        "Lower the cost or raise the price."
    )


def _buyer_contradictions(buyer: BuyerSpec, entry: FileValue) -> Iterator[str]:
    currency, highest = entry.currency, buyer.reservation_price_minor
    lowest = buyer.lowest_reservation_minor or highest
    for key, noun in (("target_price", "target price"), ("published_reserve", "published reserve")):
        if (price := getattr(buyer, f"{key}_minor")) and price > lowest:
            yield (
                f"{_blame(entry, key, 'reservation_price')}: the {noun}, "
                f"{format_money(price, currency)}, is above the reservation price, "
                f"{format_money(lowest, currency)}. Lower the {noun.removesuffix(' price')}."
            )
    first, second = buyer.approval_threshold_minor, buyer.second_approval_threshold_minor
    if second is not None and second < first:
        yield (
            f"{_blame(entry, 'second_approval_threshold', 'approval_threshold')}: the "
            f"second approval threshold, {format_money(second, currency)}, is below the "
            f"first, {format_money(first, currency)}. Raise it."
        )
    if cause := oversized_order(highest, buyer.quantity, 0, currency):
        yield f"{_blame(entry, 'quantity', 'reservation_price')}: {cause}"
    if any(one.charge_minor or one.destinations for one in buyer.terms.get(SHIPPING_OPTION, ())):
        where = entry.at("terms", SHIPPING_OPTION).place
        yield f"{where}: charges and destinations are the supplier's. Give each option's worth."


def _blame(owner: FileValue, *keys: str) -> str:
    """Of the keys that clash, the place of one that an override changed, or else of the first."""
    entries = [owner.at(key) for key in keys]
    return next((one for one in entries if one.node.overridden), entries[0]).place
