"""All that one approval binds, as JSON and for a person to read before ruling."""

from collections.abc import Iterator, Mapping
from typing import Any

from msgspec.structs import asdict

from higgle.cli.award import explanation, last_ask, losers, runner_up
from higgle.cli.output import say, say_fields, say_table
from higgle.operations.approvals import amounts_of, deal_fields, goods_of
from higgle.store.purchases import conditions_of
from higgle.store.result import Result
from higgle.store.result import describe as words
from higgle.store.store import Store
from protocol.a2cn import timestamp
from protocol.exchange import describe_rate
from protocol.money import format_money, to_decimal, to_total
from protocol.rulebook import BUYER
from settlement.approvals import status_at
from settlement.deal import Deal
from settlement.ledger import Approval

# The first line's figures, which stand for a deal only if it has no other.
_OF_A_LINE = ("item", "quantity", "unit_price")
_SAID_APART = ("lines", "deals", "custom_terms", "conditions", "rulings", "decided_by", "reason")


def describe(store: Store, approval: Approval) -> dict[str, Any]:
    """The fields of one deal are None if there are several, and `deals` has them for each."""
    purchase_id, opening = store.purchase_of(approval), approval.deal.opening
    own = [_terms(store, purchase_id, deal) for deal in approval.deals]
    shipping_minor = sum([deal.terms.shipping_minor for deal in approval.deals])
    po_number, need_by = approval.deal.terms.po_number, approval.deal.terms.need_by
    if purchase_id and approval.side is BUYER:
        # A supplier need not repeat them in its terms.
        buyer = store.purchase(purchase_id).scenario.buyer
        po_number, need_by = buyer.po_number, str(buyer.need_by or "")
    return {
        "id": approval.id,
        "side": approval.side,
        "deal_id": purchase_id,
        "status": status_at(approval, store.clock()),
        "why": approval.why,
        "buyer": opening.buyer.name,
        "what": goods_of(approval),
        "po_number": po_number or None,
        "need_by": need_by or None,
        **(dict.fromkeys(own[0]) if approval.others else own[0]),
        "shipping": to_decimal(shipping_minor, opening.currency),
        **amounts_of(approval),
        "deals": [
            {key: one[key] for key in one if key not in _OF_A_LINE} | deal_fields(deal)
            for one, deal in zip(own, approval.deals, strict=True)
        ],
        "policy_version": approval.policy_version,
        "digest": approval.digest,
        "expires_at": timestamp(approval.expires_at),
        "approvers_needed": approval.needed,
        "roles": approval.roles,
        "rulings": [asdict(ruling) | {"at": timestamp(ruling.at)} for ruling in approval.rulings],
        "decided_by": approval.decided_by or None,
        "reason": approval.reason or None,
    }


def _terms(store: Store, purchase_id: str | None, deal: Deal) -> dict[str, Any]:
    opening, terms = deal.opening, deal.terms
    first, *further = deal_fields(deal)["lines"]
    return {
        "supplier": opening.supplier.name,
        "payee": opening.payee,
        **first,
        "lines": further,
        "delivery_days": terms.delivery_days,
        "payment_terms": terms.payment_terms,
        "shipping_option": terms.shipping_option or None,
        "destination": terms.destination or None,
        "promotions": terms.promotions,
        "custom_terms": dict(terms.custom),
        "conditions": conditions_of(store, purchase_id or "", opening),
        "shipping": to_decimal(terms.shipping_minor, opening.currency),
    }


def say_approval(store: Store, approval: Approval, result: Result | None) -> None:
    """No line is left out. They come first, so that the whole is summed up at the end."""
    described = describe(store, approval)
    if (rate := approval.deal.exchange_rate) is not None:
        described["exchange_rate"] = describe_rate(described["currency"], rate)
    has_lines = bool(approval.others or described["lines"])
    if has_lines:
        for deal, own in zip(approval.deals, described["deals"], strict=True):
            if approval.others:
                say_fields(_fields(own))
            _say_lines(deal, result)
            say()
    fields = list(_fields(described | dict.fromkeys(_OF_A_LINE if has_lines else ["what"])))
    for deal in approval.deals if approval.others else ():
        total = format_money(deal.terms.total_minor, deal.opening.currency)
        fields.append(("deal", f"{deal.opening.supplier.name}, {total}"))
    for ruling in approval.rulings:
        role, reason = ruling.role and f" ({ruling.role})", ruling.reason and f": {ruling.reason}"
        label = "approved by" if ruling.approve else "rejected by"
        fields.append((label, f"{ruling.by}{role}{reason}"))
    say_fields([*fields, *(_context(approval, result) if result else ())])


def _fields(described: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    plain = [(key, value) for key, value in described.items() if key not in _SAID_APART]
    for key, value in [*plain, *(described["custom_terms"] or {}).items()]:
        if value not in (None, ()):
            yield key.replace("_", " "), ", ".join(value) if type(value) is tuple else str(value)
    yield from (("condition", one) for one in described["conditions"] or ())


def _say_lines(deal: Deal, result: Result | None) -> None:
    currency, supplier = deal.opening.currency, deal.opening.supplier.name
    awarded = result.award.lines if result and result.award else ()
    seconds = {one.item: runner_up(one, currency) for one in awarded if one.supplier == supplier}
    rows = [
        (
            line.item,
            f"{line.quantity:,}",
            format_money(line.unit_price_minor, currency),
            format_money(to_total(line.unit_price_minor * line.quantity), currency),
            seconds.get(line.item, ""),
        )
        for line in deal.terms.lines
    ]
    heading = ("item", "quantity", "each", "amount", "runner-up" if seconds else "")
    say_table([heading, *rows], right=(1, 2, 3))


def _context(approval: Approval, result: Result) -> Iterator[tuple[str, str]]:
    """The award is explained only while it is the one that was asked about."""
    if {deal.id for deal in approval.deals} <= {deal.deal_id for deal in result.deals}:
        yield from ((label.lower(), text) for label, text in explanation(result))
        yield from (("unbought", f"{one.quantity:,} of {one.item}") for one in result.unbought)
    chosen = {deal.opening.supplier.name for deal in approval.deals}
    for rival in losers(result.negotiations, chosen):
        if rival.last_price:
            yield "rival", f"{rival.supplier}, {last_ask(rival, result)} ({words(rival.cause)})"
