"""Values that are each valid, but do not fit together."""

from collections.abc import Iterator

from protocol.money import MAX_AMOUNT_MINOR, format_money
from protocol.names import name_key
from scenarios.document import Node
from scenarios.form import ScenarioForm, SupplierForm, UniformForm
from scenarios.problems import quoted
from scenarios.terms import buyer_contradictions, supplier_contradictions, term_warnings
from scenarios.validation import locate


def contradictions(form: ScenarioForm, root: Node) -> Iterator[str]:
    buyer = form.buyer
    lowest, highest = buyer.reservation_range
    if lowest > highest:
        yield f"{locate(root, 'buyer', 'reservation_price')}: the range runs backwards."
    if form.mechanism != "haggle" and form.rounds < 2:
        yield f"{_blame(root, (), 'rounds', 'mechanism')}: an auction needs two rounds or more."
    yield from _above_the_reservation(form, root)
    second = buyer.second_approval_threshold
    if second is not None and second < buyer.approval_threshold:
        yield (
            f"{_blame(root, ('buyer',), 'second_approval_threshold', 'approval_threshold')}: the "
            f"second approval threshold, {format_money(second, form.currency)}, is below the "
            f"first, {format_money(buyer.approval_threshold, form.currency)}. Raise it."
        )
    if cause := oversized_order(highest, buyer.quantity, 0, form.currency):
        yield f"{_blame(root, ('buyer',), 'quantity', 'reservation_price')}: {cause}"
    yield from buyer_contradictions(form, root)
    first_places: dict[str, str] = {}
    for index, supplier in enumerate(form.suppliers if isinstance(form.suppliers, list) else []):
        path = ("suppliers", index)
        if (key := name_key(supplier.name)) in first_places:
            yield (
                f"{locate(root, *path, 'name')}: {quoted(supplier.name)} is already a supplier, "
                f"at {first_places[key]}. Give each its own name."
            )
        first_places.setdefault(key, root.at(*path).where)
        if cause := _cost_fault(supplier, form.currency):
            yield f"{_blame(root, path, 'cost', 'list_price')}: {cause}"
        cost = supplier.cost.uniform[1] if isinstance(supplier.cost, UniformForm) else supplier.cost
        yield from supplier_contradictions(supplier, supplier.item or form.item, cost, root, path)
        price_minor, shipping_minor = supplier.list_price, supplier.shipping
        if cause := oversized_order(price_minor, buyer.quantity, shipping_minor, form.currency):
            yield f"{_blame(root, path, 'list_price', 'shipping')}: {cause}"


def warnings(form: ScenarioForm) -> Iterator[str]:
    buyer = form.buyer
    _, highest = buyer.reservation_range
    yield from term_warnings(form)
    limits = [("", highest, buyer.hard_cap)]
    limits += [(f" of {one.item}", one.reservation_price, one.hard_cap) for one in buyer.lines]
    for of, reservation, cap in limits:
        if reservation > cap:
            yield (
                f"The reservation price{of}, {format_money(reservation, form.currency)}, is "
                f"above the hard cap, {format_money(cap, form.currency)}. The negotiator "
                "does not know the cap, and a move above it ends that negotiation."
            )
    if buyer.published_reserve and form.mechanism != "reverse-auction":
        yield "Only a reverse auction uses `published_reserve`, so nobody is told of it."
    if buyer.budget and buyer.quantity > 1 and buyer.budget <= highest:
        yield (
            f"The budget, {format_money(buyer.budget, form.currency)}, is for all "
            f"{buyer.quantity:,} units, yet it is no more than the reservation price of one."
        )


def oversized_order(price_minor: int, quantity: int, shipping_minor: int, currency: str) -> str:
    """Why this order's total cannot be carried, or an empty string if it can."""
    if price_minor * quantity + shipping_minor <= MAX_AMOUNT_MINOR:
        return ""
    return (
        f"an order of {quantity:,} at {format_money(price_minor, currency)} comes to more than "
        f"the limit of {format_money(MAX_AMOUNT_MINOR, currency)}. Lower the quantity or the price."
    )


def cost_above_price(cost_minor: int, price_minor: int, currency: str) -> str:
    """Why a supplier could not sell at its own list price, or an empty string if it can."""
    if cost_minor <= price_minor:
        return ""
    return (
        f"a cost of {format_money(cost_minor, currency)} is above the list price, "
        f"{format_money(price_minor, currency)}, and a supplier never sells below its cost. "
        "Lower the cost or raise the price."
    )


def _above_the_reservation(form: ScenarioForm, root: Node) -> Iterator[str]:
    buyer, lowest = form.buyer, form.buyer.reservation_range[0]
    for key, noun in (("target_price", "target price"), ("published_reserve", "published reserve")):
        if (price := getattr(buyer, key)) and price > lowest:
            yield (
                f"{_blame(root, ('buyer',), key, 'reservation_price')}: the {noun}, "
                f"{format_money(price, form.currency)}, is above the reservation price, "
                f"{format_money(lowest, form.currency)}. Lower the {noun.removesuffix(' price')}."
            )


def _cost_fault(supplier: SupplierForm, currency: str) -> str:
    cost = supplier.cost
    low, high = cost.uniform if isinstance(cost, UniformForm) else (cost, cost)
    if low > high:
        return "the range runs backwards. Put the lower cost first."
    return cost_above_price(high, supplier.list_price, currency)


def _blame(root: Node, owner: tuple[str | int, ...], *keys: str) -> str:
    """Of the keys that clash, the one that an override changed, or else the first."""
    key = next((key for key in keys if root.at(*owner, key).overridden), keys[0])
    return locate(root, *owner, key)
