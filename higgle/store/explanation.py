"""Why an award is the one that it is, in the words of the receipt and the console."""

from collections.abc import Iterator
from decimal import Decimal

from higgle.store.result import Comparison, money

_CONSTRAINTS = {
    "max_suppliers": "the limit on the number of suppliers",
    "max_share": "the limit on one supplier's share",
    "delivery": "the delivery date",
    "stock": "short stock",
    "minimums": "minimum orders and pack sizes",
}


def savings(award: Comparison, currency: str) -> Iterator[str]:
    listed = f"the list prices, {money(award.list_total, currency)}"
    yield _against(award.saving_on_list, award.list_total, listed, currency)
    winners, best = {line.supplier for line in award.lines}, award.best_single_supplier
    if award.saving_on_best_single is None or award.best_single_total is None:
        if len(winners) > 1:
            yield "no single supplier bid for all of it"
    elif winners != {best}:
        single = f"the best single bid, {money(award.best_single_total, currency)} from {best}"
        yield _against(award.saving_on_best_single, award.best_single_total, single, currency)


def limits(award: Comparison, currency: str) -> Iterator[str]:
    """What may have stood between this award and a cheaper one, the dearest first."""
    for name, cost in sorted(award.constraint_costs.items(), key=lambda pair: -pair[1]):
        if cost > 0:
            yield f"{_CONSTRAINTS[name]} added about {money(cost, currency)}"
    if award.gap:
        share = max(award.gap, 0.0001)
        yield f"the search ran out of time, so an award up to {share:.2%} cheaper may exist"


def _against(saving: Decimal, base: Decimal, what: str, currency: str) -> str:
    if not (saving and base):
        return f"the same as {what}"
    size = f"{money(abs(saving), currency)} ({abs(saving) / base:.1%})"
    return f"{size} {'under' if saving > 0 else 'over'} {what}"
