"""An order as the console shows it: its state, its amounts, its actions and its story."""

import re

from msgspec import Struct

from higgle.operations.orders.fields import own_minor
from higgle.store.audit import AuditEntry, Kind
from higgle.store.store import Store
from protocol.currencies import USD
from protocol.money import format_money, to_decimal
from protocol.rulebook import BUYER
from settlement.orders import life, waits
from settlement.orders.life import Action
from settlement.orders.order import Order

_MOST_ENTRIES = 200
_STORY: tuple[Kind, ...] = ("ruling", "order", "payment")


class OrderRow(Struct, frozen=True):
    order: Order
    now: int

    @property
    def is_sale(self) -> bool:
        return self.order.side is not BUYER

    @property
    def other(self) -> str:
        """The other party's name."""
        opening = self.order.deal.opening
        return (opening.buyer if self.is_sale else opening.supplier).name

    @property
    def stoppage(self) -> str:
        """Why a payment or a refund has stopped, if one has."""
        return trouble.detail if (trouble := self.order.stoppage) else ""

    @property
    def state(self) -> str:
        """Its status, as its own side says it. That money has stopped comes before any status."""
        if self.stoppage and (trouble := self.order.trouble):
            return f"{trouble.kind}_stopped"
        return status_word(life.status(self.order, self.now), self.is_sale)

    @property
    def waits(self) -> list[waits.Wait]:
        """Those that have begun. That a payment is due goes without saying once it has stopped."""
        begun = waits.begun(self.order, self.now)
        if not self.stoppage or self.is_sale:
            return begun
        return [one for one in begun if one.kind != "payment" or one.why == self.stoppage]

    @property
    def can_resume(self) -> bool:
        return any("resume" in one.ways_out for one in self.waits)

    @property
    def actions(self) -> dict[Action, str]:
        """Those that can work now, with their labels. The ways out of its waits come first."""
        able = life.actions(self.order, self.now)
        ways = [way for one in self.waits for way in one.ways_out]
        first = [one for way in ways for one in able if way.split()[0] == one]
        return {one: self.label(one) for one in (*first, *able)}

    def label(self, action: Action) -> str:
        order, noun = self.order, "sale" if self.is_sale else "order"
        resolve = {
            "pause": "Let it be paid after all",
            "dispute": "End the dispute",
            "request": "Decline the refund" if self.is_sale else "Drop the request for a refund",
            "check": "Mark as checked",
            "report": "Stop trying to tell the supplier",
        }[life.to_resolve(order) or "dispute"]
        return {
            "receive": "Record a delivery",
            "pay": "Record the payment" if self.is_sale else "Pay now",
            "dispute": "Dispute",
            "resolve": resolve,
            "refund": "Give a refund" if self.is_sale else "Ask for a refund",
            "cancel": "Cancel the rest"
            if order.deliveries and not order.dispute
            else f"Cancel the {noun}",
            "write-off": "Write off",
        }[action]

    def own(self, paid_minor: int) -> str:
        """An amount as it is paid, in the deal's own currency."""
        return format_money(own_minor(self.order, paid_minor), self.order.deal.opening.currency)

    def amount(self, paid_minor: int) -> str:
        """As `own`, and with what it comes to in USDC if that differs."""
        if self.order.deal.exchange_rate is None:
            return self.own(paid_minor)
        return f"{self.own(paid_minor)} ({to_decimal(paid_minor, USD):,} USDC)"


def status_word(status: str, is_sale: bool) -> str:
    return status.replace("received", "delivered") if is_sale else status


def status_labels(is_sale: bool) -> dict[life.Status, str]:
    return {one: status_word(one, is_sale).replace("_", " ").capitalize() for one in life.STATUSES}


def story_of(store: Store, order: Order) -> list[AuditEntry]:
    """Its latest entries, newest first. The trail files all a purchase's orders under one id."""
    subject = order.deal.purchase_id
    found = [
        entry
        for kind in _STORY
        for entry in store.audit.page(subject=subject, kind=kind, limit=_MOST_ENTRIES)
    ]
    references = [one.reference for one in store.ledger.attempts(order.id) if one.reference]
    names = re.compile("|".join([rf"{re.escape(one)}(?!\.?\w)" for one in (order.id, *references)]))
    own = [one for one in found if one.kind == "ruling" or names.search(one.detail)]
    return sorted(own, key=lambda one: -one.number)[:_MOST_ENTRIES]
