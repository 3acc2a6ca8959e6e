"""From the typed terms to the checked ones, and what among them does not fit together."""

from collections.abc import Iterator, Sequence
from typing import Any

from protocol.money import format_money
from protocol.names import name_key
from protocol.options import DELIVERY_DAYS, SHIPPING_OPTION
from scenarios.document import Node
from scenarios.form import BuyerForm, ScenarioForm
from scenarios.problems import quoted
from scenarios.schema import Listing
from scenarios.terms_form import BuyerLineForm, SupplierLineForm, SupplierTermsForm
from scenarios.terms_schema import BuyerLine
from scenarios.validation import KeyPath, locate


def buyer_fields(form: BuyerForm) -> dict[str, Any]:
    lines = [
        BuyerLine(
            item=line.item,
            quantity=line.quantity,
            reservation_price_minor=line.reservation_price,
            hard_cap_minor=line.hard_cap,
        )
        for line in form.lines
    ]
    place = form.destination or ""
    return {
        "terms": form.terms,
        "destination": place,
        "promotions": form.promotions,
        "lines": lines,
    }


def listing_fields(form: SupplierTermsForm) -> dict[str, Any]:
    lines = [
        Listing(
            item=line.item,
            list_price_minor=line.list_price,
            cost=line.cost,
            stock=line.stock,
            breaks=tuple(line.quantity_breaks.items()),
        )
        for line in form.lines
    ]
    return {
        "terms": form.terms,
        "policy": form.policy and form.policy.checked(),
        "breaks": tuple(form.quantity_breaks.items()),
        "lines": lines,
    }


def buyer_contradictions(form: ScenarioForm, root: Node) -> Iterator[str]:
    buyer = form.buyer
    yield from _repeated_lines(form.item, buyer.lines, root, ("buyer",))
    if any(one.charge_minor or one.destinations for one in buyer.terms.get(SHIPPING_OPTION, ())):
        where = locate(root, "buyer", "terms", SHIPPING_OPTION)
        yield f"{where}: charges and destinations are the supplier's. Give each option's worth."
    sellers = form.suppliers if isinstance(form.suppliers, list) else []
    has_terms = buyer.terms or buyer.lines or any(one.terms or one.policy for one in sellers)
    if has_terms and form.mechanism != "haggle":
        where = locate(root, "mechanism")
        yield f"{where}: an auction is by price alone. Remove it, or 'terms', 'lines' and 'policy'."


def supplier_contradictions(
    form: SupplierTermsForm, item: str, cost_minor: int, root: Node, path: KeyPath
) -> Iterator[str]:
    yield from _repeated_lines(item, form.lines, root, path)
    if DELIVERY_DAYS in form.terms and root.at(*path).key(DELIVERY_DAYS):
        yield f"{locate(root, *path, DELIVERY_DAYS)}: this is under 'terms' too. Keep one."
    if any(price < cost_minor for price in form.quantity_breaks.values()):
        yield f"{locate(root, *path, 'quantity_breaks')}: a price is below the cost. Raise it."
    for index, line in enumerate(form.lines):
        if min([line.list_price, *line.quantity_breaks.values()]) < line.cost:
            yield f"{locate(root, *path, 'lines', index)}: a price is below the cost. Raise it."
    policy = form.policy
    if policy and (higher := policy.max_discount_with_approval) is not None:
        where = locate(root, *path, "policy", "max_discount_with_approval")
        if policy.max_discount is None or higher < policy.max_discount:
            yield f"{where}: this needs a 'max_discount' at or below it, for the agent alone."


def term_warnings(form: ScenarioForm) -> Iterator[str]:
    buyer = form.buyer
    goods_minor = buyer.reservation_range[1] * buyer.quantity
    most = sum(
        max(one.amount_minor + int(one.share * goods_minor) for one in options)
        for options in buyer.terms.values()
    )
    if 0 <= buyer.hard_cap * buyer.quantity - goods_minor < most and not buyer.lines:
        yield (
            f"The best terms are worth about {format_money(most, form.currency)} to the buyer, "
            "so its negotiator may bid over the hard cap for them, which ends that negotiation."
        )


def _repeated_lines(
    item: str, lines: Sequence[BuyerLineForm | SupplierLineForm], root: Node, path: KeyPath
) -> Iterator[str]:
    seen = {name_key(item)}
    for index, line in enumerate(lines):
        if name_key(line.item) in seen:
            yield f"{locate(root, *path, 'lines', index)}: {quoted(line.item)} is listed twice."
        seen.add(name_key(line.item))
