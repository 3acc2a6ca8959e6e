"""Which of one item's offers belong together, and which replace or contradict others."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from datetime import date
from itertools import accumulate, pairwise
from math import inf
from statistics import median_high
from typing import TypeVar

from protocol.names import name_key
from scenarios.price_list.offers import Offer, tier_start_of
from scenarios.price_list.table import Question, doubt
from scenarios.price_list.units import count_in
from scenarios.price_list.unknown import tells_apart
from scenarios.problems import quoted

K = TypeVar("K", bound=Hashable)

# A past price this many times lower than the supplier's usual one, or than everybody's, is a slip
# or a sample.
_UNDER_OWN, _UNDER_ALL = 3, 10


def grouped(offers: Iterable[Offer], key: Callable[[Offer], K]) -> dict[K, list[Offer]]:
    groups = defaultdict(list)
    for offer in offers:
        groups[key(offer)].append(offer)
    return groups


def read_quantity_column(wanted: int, offers: list[Offer]) -> None:
    """A plain Quantity is a tier's where a supplier's price falls as it rises."""
    counted = {
        one: tier_start_of(one, column)
        for one in offers
        if not (one.entry.day or one.entry.table.layout.is_tabulation)
        for column in one.entry.filled("quantity")[:1]
    }
    having = [one for one in offers if one in counted]
    ladders = [
        sorted((counted[one], one.price) for one in own)
        for own in grouped(having, lambda one: (one.entry.name, one.unit)).values()
        if not any(max(one.tiers) for one in own)
    ]
    steps = [step for ladder in ladders for step in pairwise(ladder)]
    if steps and all(few < many and high >= low for (few, high), (many, low) in steps):
        for offer in having:
            offer.tiers = {counted[offer]: offer.price}
            offer.entry.filled("quantity")[0].is_tiered = True
    elif not steps:
        for offer in having:
            entry, quantity = offer.entry, counted[offer]
            if quantity not in (1, wanted) and not entry.filled("total"):
                column = entry.filled("quantity")[0]
                cause = f"{quoted(entry.cells[column.at])} could be a minimum, a pack or the stock."
                raise doubt(column, cause, "min_quantity", "pack_size", "stock")


def start_after_ends(offers: list[Offer]) -> None:
    """Tiers that give only their upper ends each start where the one below has ended."""
    for own in grouped(offers, lambda one: (one.entry.name, one.unit)).values():
        if any(one.most for one in own) and not any(max(one.tiers) for one in own):
            for lower, upper in pairwise(sorted(own, key=lambda one: one.most or inf)):
                if lower.most and lower.most != upper.most:
                    upper.tiers = {lower.most + 1: upper.price}


def without_sums(offers: list[Offer]) -> list[Offer]:
    """Total is also a firm's name, so such a row is known by its price."""
    sums = {
        offer
        for offer, above in zip(offers[1:], accumulate(one.price for one in offers), strict=False)
        if name_key(offer.entry.name).rstrip(":s") in ("total", "sum")
        if offer.price == above or offer.entry.name.endswith(":")
    }
    return _keep(offers, lambda one: one not in sums, "of totals or notes")


def without_slips(offers: list[Offer]) -> list[Offer]:
    past = [one for one in offers if one.entry.day]
    groups = [(own, _UNDER_ALL) for own in grouped(past, lambda one: one.unit).values()]
    for own in grouped(offers, lambda one: (one.unit, one.entry.name, min(one.tiers))).values():
        groups.append((own, _UNDER_OWN if own[0].entry.day else _UNDER_ALL))
    slips = set()
    for own, factor in groups:
        usual = median_high(one.price for one in own)
        slips |= {one for one in own if one.price * factor < usual}
    return _keep(offers, lambda one: one not in slips, "whose price is far below the usual one")


def current(offers: list[Offer]) -> list[Offer]:
    """Of one supplier's offers in one unit, those that no other replaces."""
    if len(offers) == 1:
        return offers
    if not all(one.entry.day for one in offers):
        offers = _keep(offers, lambda one: not one.entry.day, "of a supplier with a current list")
    kept = []
    for own in grouped(offers, lambda one: min(one.tiers)).values():
        newest = max(one.entry.since or date.min for one in own)
        rivals = [one for one in own if (one.entry.since or date.min) == newest]
        kept += _keep(own, set(rivals).__contains__, "that a newer price replaces")
        if any(one.tiers != rivals[0].tiers for one in rivals):
            _check_alike(rivals)
    return kept


def _check_alike(offers: list[Offer]) -> None:
    """Several prices for one thing are what it has cost at times. These may be of other things."""
    first = offers[0].entry
    for entry in (one.entry for one in offers[1:]):
        if entry.table is not first.table and not first.day:
            is_one_file = entry.table.source is first.table.source
            sheets = f"{quoted(first.table.report.sheet)}, {quoted(entry.table.report.sheet)}"
            raise Question(
                f"{quoted(first.name)} has other prices on several sheets: {sheets}. "
                "Name one as 'sheet'."
                if is_one_file
                else f"{quoted(first.name)} has another price at {entry.where}. Keep one of them.",
            )
        roles = ("item", "variant") if first.day else ("sku", "item", "variant")
        for column in first.table.layout.all(*roles) if entry.table is first.table else ():
            cells = first.cell(column), entry.cell(column)
            if len({name_key(cell) for cell in cells}) > 1 and not (
                first.day and column.text != "size"
            ):
                name = cells[0]
                if column.role == "variant":
                    name = f"{first.cell(first.table.layout.one('item'))} {name}"
                raise doubt(
                    column,
                    f"{quoted(first.name)} has both {' and '.join(map(quoted, cells))}, "
                    f"at different prices. Say which to buy, as in item: {quoted(name.strip())}.",
                )
        for column in first.table.layout.all("") if not first.day else ():
            if tells_apart(column) and name_key(first.cell(column)) != name_key(entry.cell(column)):
                cause = f"{quoted(first.name)} has different prices for different values of it."
                answers = ("min_quantity", "pack_size") * first.cell(column).isdigit()
                raise doubt(column, f"{cause} Keep only the rows that apply to you.", *answers)
        if first.table.layout.is_tabulation:
            raise Question(f"the item has other prices at {entry.where}. Give each its own name.")


def check_described_packs(offers: list[Offer]) -> None:
    """A box of 50 is not compared with a box of 100 just because only their descriptions say so."""
    counts = {
        count: (offer.entry, column)
        for offer in offers
        if not offer.unit.size
        for column in offer.entry.filled("item", "variant", "")
        if (count := count_in(offer.entry.cells[column.at]))
    }
    if len(counts) > 1:
        (one, (first, _)), (other, (second, column)) = list(counts.items())[:2]
        raise Question(
            f"{first.where} describes a pack of {one}, and {second.where} one of {other}. Give "
            f"the sizes a column headed Pack size, or add ignore: [{quoted(column.title)}]."
        )


def check_taxes(offers: list[Offer]) -> None:
    """A price with tax is not compared with one that lacks it, or whose list says nothing."""
    taxed = [one.entry for one in offers if one.has_tax]
    tables = {entry.table for entry in taxed}
    for offer in offers if taxed else ():
        if offer.has_tax is False or offer.entry.table not in tables:
            raise Question(
                f"the price at {taxed[0].where} includes tax, and that at {offer.entry.where} "
                "may not. Give the rate to add where a list has none, as in tax: 20% or tax: 0%.",
                "tax",
            )


def _keep(offers: list[Offer], keeps: Callable[[Offer], bool], reason: str) -> list[Offer]:
    for offer in offers:
        if not keeps(offer):
            offer.entry.leave_out(reason)
    return list(filter(keeps, offers))
