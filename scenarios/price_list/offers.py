"""An entry's price and conditions of sale, still in the unit that its row sells."""

import re
from dataclasses import dataclass
from datetime import date
from fractions import Fraction
from functools import partial
from itertools import pairwise

from protocol.money import Price, to_total
from scenarios.amounts import names_currency
from scenarios.price_list.cells import parse_lead_time, parse_quantity
from scenarios.price_list.headings import Column, tier_start
from scenarios.price_list.packs import pack_of, priced_unit, sold_unit
from scenarios.price_list.prices import Pricer, finest
from scenarios.price_list.screening import Entry, freight_entries
from scenarios.price_list.table import Question, doubt
from scenarios.price_list.units import Unit, is_unit, parse_unit, split_per
from scenarios.problems import quoted


@dataclass(slots=True, eq=False)
class Offer:
    """Prices are for one `unit`, and quantities count it. A quantity of 0 is none given."""

    entry: Entry
    unit: Unit
    tiers: dict[Fraction, Price]
    """The price from each quantity up."""
    has_tax: bool | None
    cost: Price | None = None
    least: Fraction = Fraction(0)
    most: Fraction = Fraction(0)
    multiple: Fraction = Fraction(0)
    stock: Fraction = Fraction(0)
    min_order_minor: int = 0
    shipping_minor: int = 0
    free_shipping_from_minor: int = 0
    delivery_days: int | None = None
    unsure_pack: Column | None = None
    """The column of pack sizes, if the price could as well be for one thing in the pack."""

    @property
    def price(self) -> Price:
        return self.tiers[min(self.tiers)]


def offer_of(entry: Entry, pricer: Pricer, today: date) -> Offer:
    _check_agreement(entry)
    pack = pack_of(entry)
    column = _price_column(entry, pricer, pack)
    unit, multiple, unsure = sold_unit(entry, column, pack)
    unit, share = priced_unit(entry, column, unit)
    offer = Offer(entry, unit, {}, None, multiple=multiple, unsure_pack=unsure)
    _read_quantities(offer)
    for start, priced in _tier_columns(offer, column):
        price, offer.has_tax = pricer.payable(entry, priced)
        price = price if share == 1 else finest(Fraction(price) * share)
        # A buyer's own price holds at any quantity, so only a lower tier changes it.
        if not (offer.tiers and column.role == "price" and price >= offer.price):
            offer.tiers[start] = price
    for cost in entry.filled("cost")[:1]:
        offer.cost = finest(Fraction(pricer.charge(entry, cost)) * share) or None
    _read_charges(offer, pricer)
    for lead in entry.filled("delivery_days")[:1]:
        offer.delivery_days = entry.read(lead, partial(parse_lead_time, lead.text, today))
    return offer


def _check_agreement(entry: Entry) -> None:
    """Only one column of each of these roles is read, so a second must say the same."""
    for role in ("unit", "pack_size", "price_per", "currency", "multiple", "min_order"):
        for first, second in pairwise(entry.filled(role)):
            if parse_unit(entry.cell(first), ".") != parse_unit(entry.cell(second), "."):
                raise doubt(second, f"it differs from {quoted(first.title)}.", role)


def _price_column(entry: Entry, pricer: Pricer, pack: Unit | None) -> Column:
    """The buyer's own price goes before a list price. Between equals that differ, it asks."""
    plain = [one for one in entry.prices if one.role == "price"]
    if len(plain) < 2:
        return (plain or entry.prices)[0]
    first = plain[0]
    if first.is_named:
        rivals = [one for one in plain if one.rank < first.rank]
        for rival in rivals:
            if pricer.amount(entry, rival) != pricer.amount(entry, first):
                cause = f"this may be the price that you pay, and not {quoted(first.title)}."
                raise doubt(rival, cause, "price")
        return first
    equals = [one for one in plain if one.rank == first.rank]
    equals = [one for one in equals if one.has_tax] or equals
    if len({one.sign for one in equals}) > 1:
        equals = [one for one in equals if pricer.is_in_own_currency(one)] or equals
    chosen = max(equals, key=lambda one: pricer.amount(entry, one))
    price = Fraction(pricer.amount(entry, chosen))
    for other in equals:
        own = pricer.amount(entry, other)
        is_for_one = pack and pack.size and abs(price / pack.size - Fraction(own)) <= Fraction(1, 2)
        if own != price and not is_for_one:
            rivals_named = " or ".join(quoted(one.title) for one in equals[:5])
            raise Question(
                f"the price could be in {rivals_named}. Choose one, as in "
                f"columns: {{price: {quoted(equals[0].title)}}}."
            )
    return chosen


def _quantity(offer: Offer, column: Column) -> Fraction:
    """In the offer's units, even where the cell names others."""
    number, word = offer.entry.read(column, parse_quantity)
    if word and not is_unit(word) and parse_unit(word) != offer.unit:
        raise doubt(column, f"{quoted(word)} is not a known unit.")
    if not word or word.casefold().startswith("unit") or offer.unit == Unit():
        return number
    named = parse_unit(word)
    if offer.unit.could_be_a(named.container):
        return number
    if inside := offer.unit.holds(named):
        return number / inside
    if named.container and offer.multiple:
        return number * offer.multiple
    cell = quoted(offer.entry.cells[column.at])
    raise doubt(column, f"{cell} is not counted by the {offer.unit}, as the price is.")


def _read_quantities(offer: Offer) -> None:
    entry = offer.entry
    for column in entry.filled("multiple"):
        offer.multiple = _quantity(offer, column)
    for column in entry.filled("max_quantity"):
        if re.search(r"\d", entry.cells[column.at]):
            offer.most = _quantity(offer, column)
    for column in entry.filled("stock")[:1]:
        if re.search(r"\d", entry.cells[column.at]) and not _is_flag(entry, column):
            offer.stock = _quantity(offer, column)
    for column in entry.filled("min_either"):
        if not _is_money(cell := entry.cells[column.at]):
            offer.least = _quantity(offer, column)
            if offer.least > 1 and not entry.read(column, parse_quantity)[1]:
                cause = f"{quoted(cell)} could be a quantity or an amount."
                raise doubt(column, cause, "min_quantity", "min_order")
    # Beside a column of breaks, a second minimum is that of the whole order.
    for column in entry.filled("min_quantity")[1:]:
        offer.least = tier_start_of(offer, column)


def _is_flag(entry: Entry, column: Column) -> bool:
    """Whether a column such as Available says only yes and no, as 1 and 0."""
    is_count = "qty" in column.text or column.text == "stock"
    return not is_count and all(
        one.strip() in ("0", "1", "") for one in entry.table.values[column.at]
    )


def _is_money(cell: str) -> bool:
    return any(map(names_currency, re.findall(r"[^\W\d]+|[^\w\s]", cell)))


def tier_start_of(offer: Offer, column: Column) -> Fraction:
    cell = offer.entry.cells[column.at]
    if re.search(r"[-\u2013<>+]|to|up", cell) and (start := tier_start(cell)):
        return Fraction(start)
    return _quantity(offer, column)


def _tier_columns(offer: Offer, column: Column) -> list[tuple[Fraction, Column]]:
    """Each price of the row, with the quantity that it starts at."""
    entry = offer.entry
    least = max(
        (tier_start_of(offer, one) for one in entry.filled("min_quantity")[:1]), default=Fraction(0)
    )
    tiers = [(least, column)] if column.role == "price" else []
    for tier in (one for one in entry.prices if one.role == "tier"):
        if isinstance(start := tier.start, Column) and not entry.cell(start):
            raise doubt(tier, f"its price has no quantity in {quoted(start.title)}.")
        from_here = (
            tier_start_of(offer, start) if isinstance(start, Column) else Fraction(start or 0)
        )
        tiers.append((max(from_here, least), tier))
    return sorted(tiers, key=lambda tier: tier[0])


def _read_charges(offer: Offer, pricer: Pricer) -> None:
    entry = offer.entry
    for column in entry.filled("shipping"):
        if split_per(entry.cells[column.at])[1]:
            raise doubt(column, f"{quoted(entry.cells[column.at])} is not per order.", "surcharge")
        offer.shipping_minor += to_total(pricer.charge(entry, column))
    if not (offer.shipping_minor or entry.day):
        charges = (pricer.charge(one, one.prices[0]) for one in freight_entries(entry))
        offer.shipping_minor = to_total(max(charges, default=0))
    for column in entry.filled("free_shipping_from"):
        offer.free_shipping_from_minor = to_total(pricer.charge(entry, column))
    for column in entry.filled("min_order", "min_either"):
        if column.role == "min_order" or _is_money(entry.cells[column.at]):
            offer.min_order_minor = to_total(pricer.charge(entry, column))
