"""How an award compares with the bids that lost, from a purchase's log alone."""

from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal

from msgspec import Struct
from msgspec.structs import replace

from higgle.store.log import PurchaseLog
from higgle.store.result import AwardedLine, Comparison, Shortfall
from protocol.money import Price, to_decimal
from protocol.terms import Line, Terms, remainder


class Bid(Struct, frozen=True):
    """One supplier's last price for one item. `landed_minor` adds a unit's part of shipping."""

    supplier: str
    line: Line
    list_price_minor: Price
    landed_minor: Price
    has_won: bool
    did: str


def bids_by_item(log: PurchaseLog) -> dict[str, list[Bid]]:
    """The winners of each item, and then the other suppliers that priced it, cheapest first."""
    last: dict[str, dict[str, Bid]] = {}
    # A supplier that was asked twice is shown at its winning price, or else at its later one.
    for session in sorted(log.sessions.values(), key=lambda one: one.cause == "won"):
        if (ask := session.ask) is None or not (goods := ask.goods_minor):
            continue
        for line, listed in zip(ask.lines, session.opening.list_terms.lines, strict=True):
            landed = line.unit_price_minor * Decimal(ask.total_minor) / goods
            did, has_won = session.opening.supplier.did, session.cause == "won"
            bid = Bid(session.supplier, line, listed.unit_price_minor, landed, has_won, did)
            own = last.setdefault(line.item, {})
            # Only a supplier that made good another's deal can have won an item twice.
            own[session.opening.session_id if did in own and own[did].has_won else did] = bid
    return {
        item: sorted(bids.values(), key=lambda bid: (not bid.has_won, bid.landed_minor))
        for item, bids in last.items()
    }


def compare(log: PurchaseLog, order: Sequence[Line], currency: str) -> Comparison:
    """For a purchase that has a deal."""
    deals = [(one.opening.list_terms, one.ask) for one in log.winners if one.ask]
    total = sum([terms.total_minor for _, terms in deals])
    listed = sum([terms.total_minor for terms, _ in deals])
    bids, allotted = bids_by_item(log), log.allotted
    costs = allotted.constraint_costs if allotted else {}
    comparison = Comparison(
        lines=tuple([row for line in order for row in _rows(bids.get(line.item, ()), currency)]),
        list_total=to_decimal(listed, currency),
        saving_on_list=to_decimal(listed - total, currency),
        constraint_costs={name: to_decimal(cost, currency) for name, cost in costs.items()},
        gap=allotted.gap if allotted else 0.0,
    )
    whole = [
        (one.ask.total_minor, one.supplier)
        for one in log.sessions.values()
        if one.ask and _is_all(order, [one.ask]) and one.cause != "too_slow"
    ]
    if not whole or not _is_all(order, [terms for _, terms in deals]):
        return comparison
    best_minor, supplier = min(whole)
    return replace(
        comparison,
        best_single_supplier=supplier,
        best_single_total=to_decimal(best_minor, currency),
        saving_on_best_single=to_decimal(best_minor - total, currency),
    )


def unbought(log: PurchaseLog, order: Sequence[Line]) -> tuple[Shortfall, ...]:
    left = remainder(order, [one.ask for one in log.winners if one.ask])
    return tuple([Shortfall(line.item, line.quantity) for line in left if line.quantity])


def _is_all(order: Sequence[Line], deals: Iterable[Terms]) -> bool:
    return not any(line.quantity for line in remainder(order, deals))


def _rows(bids: Sequence[Bid], currency: str) -> Iterator[AwardedLine]:
    second = next((bid for bid in bids if not bid.has_won), None)
    for bid in bids:
        if bid.has_won:
            yield AwardedLine(
                bid.line.item,
                bid.line.quantity,
                bid.supplier,
                to_decimal(bid.line.unit_price_minor, currency),
                to_decimal(bid.list_price_minor, currency),
                second.supplier if second else None,
                to_decimal(second.line.unit_price_minor, currency) if second else None,
            )
