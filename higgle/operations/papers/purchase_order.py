"""A deal as one printable page for its supplier.

The template is given a `PurchaseOrder` and nothing else, so no limit or rival can reach the page.
"""

from collections.abc import Iterator
from datetime import date, datetime, timedelta
from functools import cache

from jinja2 import Template
from msgspec import Struct

from higgle.store import conversations
from higgle.store.log import PurchaseLog
from higgle.store.result import Result
from higgle.store.store import Store, StoredPurchase
from higgle.templating import templates_in
from protocol.currencies import coin_of
from protocol.money import Price, format_money, to_total
from protocol.options import DELIVERY_DAYS, PAYMENT_TERMS, SHIPPING_OPTION
from protocol.terms import Terms
from scenarios.schema import Scenario

_TERM_LABELS = {PAYMENT_TERMS: "Payment", SHIPPING_OPTION: "Shipping"}


class Row(Struct, frozen=True):
    item: str
    quantity: int
    unit: str
    unit_price_minor: Price
    amount_minor: int


class PurchaseOrder(Struct, frozen=True, kw_only=True):
    """`reference` is the buyer's own for the whole purchase. `part` is 0 unless that is split."""

    reference: str
    part: int
    deal_id: str
    record_hash: str
    buyer: str
    supplier: str
    day: date
    need_by: date | None
    currency: str
    terms: Terms
    rows: tuple[Row, ...]
    conditions: tuple[str, ...]

    @property
    def number(self) -> str:
        return f"{self.reference}-{self.part}" if self.part else self.reference

    @property
    def goods_minor(self) -> int:
        return sum([row.amount_minor for row in self.rows])

    @property
    def rounding_minor(self) -> int:
        """The signed total is rounded once, and the amounts each by themselves."""
        return self.terms.total_minor - self.terms.shipping_minor - self.goods_minor

    @property
    def is_rounded(self) -> bool:
        return any(row.amount_minor != row.unit_price_minor * row.quantity for row in self.rows)

    @property
    def due(self) -> date:
        return self.day + timedelta(self.terms.delivery_days)

    @property
    def other_terms(self) -> Iterator[tuple[str, str]]:
        for name, option in self.terms.options.items():
            if name != DELIVERY_DAYS:
                label = _TERM_LABELS.get(name) or name.replace("_", " ").capitalize()
                yield label, option.replace("_", " ")
        if self.terms.promotions:
            yield "Promotions", ", ".join(self.terms.promotions)


def purchase_orders(
    store: Store, purchase: StoredPurchase, result: Result, log: PurchaseLog
) -> list[PurchaseOrder]:
    """One for each deal that is accepted, and of which both sides hold the same record.

    Parts are numbered as they were accepted, so a later deal never renumbers a paper that is sent.
    """
    closed = [
        (datetime.fromisoformat(str(session.matched.ours["generated_at"])), deal, session.ask)
        for deal, session in zip(result.deals, log.winners, strict=True)
        if session.matched and session.matched.match and session.ask
    ]
    return [
        PurchaseOrder(
            reference=result.po_number or purchase.id,
            part=0 if deal.deal_id == purchase.id else part,
            deal_id=deal.deal_id,
            record_hash=deal.record_hash or "None: the terms were confirmed in words",
            buyer=purchase.scenario.buyer.name,
            supplier=deal.supplier,
            day=accepted_at.astimezone().date(),
            need_by=result.need_by,
            currency=result.currency,
            terms=terms,
            rows=tuple(_rows(terms, purchase.scenario, deal.supplier)),
            conditions=conversations.agreed_conditions(store, purchase.id, deal.supplier),
        )
        for part, (accepted_at, deal, terms) in enumerate(sorted(closed, key=lambda one: one[0]), 1)
    ]


def render(order: PurchaseOrder) -> bytes:
    return _template().render(order=order).encode()


def _rows(terms: Terms, scenario: Scenario, supplier: str) -> Iterator[Row]:
    """In the requisition's order, which the signed lines need not keep."""
    signed = {line.item: line for line in terms.lines}
    labels = {
        listing.item: (listing.listed_unit, listing.part_number)
        for one in scenario.suppliers
        if one.name == supplier
        for listing in one.listings
    }
    for wanted in scenario.order:
        if (line := signed.get(wanted.item)) is not None:
            unit, number = labels.get(line.item, ("", ""))
            item = line.item if number in line.item else f"{line.item} (part {number})"
            price, unit = line.unit_price_minor, wanted.unit or unit
            yield Row(item, line.quantity, unit, price, to_total(price * line.quantity))


@cache
def _template() -> Template:
    environment = templates_in(__package__)
    environment.filters.update(
        money=format_money,
        coin=coin_of,
        grouped="{:,}".format,
        day=lambda day: f"{day.day} {day:%B %Y}",
    )
    return environment.get_template("purchase_order.html")
