"""What keeps a supplier from the buyer's order at any price, as far as the file shows it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime

from negotiation.valuation import worths_of
from protocol.names import name_key
from protocol.options import DELIVERY_DAYS, PAYMENT_TERMS
from protocol.terms import PREPAID
from scenarios.problems import counted, nearest, quoted, suggest
from scenarios.schema import BuyerSpec, ListingSpec, Scenario, SupplierSpec
from supplier_agents.authority.mandate import covers

_MOST_NAMED = 5


def obstacles(scenario: Scenario, now: float) -> Iterator[str]:
    """One warning for each cause, however many suppliers share it."""
    buyer, items = scenario.buyer, {name_key(line.item) for line in scenario.order}
    sellers = [
        (supplier, min(wanted, key=lambda one: one.delivery_days))
        for supplier in scenario.suppliers
        if (wanted := [one for one in supplier.listings if name_key(one.item) in items])
    ]
    if not sellers:
        return
    listings = [listing for _, listing in sellers]
    known = {PAYMENT_TERMS, DELIVERY_DAYS, *(name for one in listings for name in one.terms)}
    yield from _unknown("requires the term", buyer.terms, known)
    codes = {code for one in listings if one.policy for code in one.policy.promotions}
    yield from _unknown("claims the promotion", buyer.promotions, codes)
    yield from _unsold(scenario)
    stopped = defaultdict[str, list[str]](list)
    for supplier, listing in sellers:
        causes = [*_order_faults(buyer, listing), *_term_faults(buyer, listing, known)]
        if supplier.mandates:
            causes += _mandate_faults(scenario, supplier, now)
        for cause in causes:
            stopped[cause].append(supplier.name)
    for cause, (first, *rest) in stopped.items():
        others = f" and {counted(len(rest), 'other supplier')}" if rest else ""
        yield f"{quoted(first)}{others} cannot take this order: {cause}"


def _unknown(does: str, names: Iterable[str], known: set[str]) -> Iterator[str]:
    for name in names:
        if name not in known:
            yield f"The buyer {does} {quoted(name)}, which no supplier has.{_hint(name, known)}"


def _order_faults(buyer: BuyerSpec, listing: ListingSpec) -> Iterator[str]:
    if listing.policy:
        yield from _place_faults("the policy", listing.policy.destinations, buyer.destination)


def _unsold(scenario: Scenario) -> Iterator[str]:
    sold = {name_key(one.item): one.item for s in scenario.suppliers for one in s.listings}
    missing = [line for line in scenario.order if name_key(line.item) not in sold]
    for line in missing[:_MOST_NAMED]:
        hint = _hint(line.item, sold.values())
        yield line.placed(f"No supplier sells {quoted(line.item)}.{hint}")
    if others := missing[_MOST_NAMED:]:
        yield f"No supplier sells {counted(len(others), 'further line')} either."


def _term_faults(buyer: BuyerSpec, listing: ListingSpec, known: set[str]) -> Iterator[str]:
    offered = {PAYMENT_TERMS: [PREPAID], DELIVERY_DAYS: [str(listing.delivery_days)]}
    for name, options in listing.terms.items():
        offered[name] = [o.name for o in options if covers(o.destinations, buyer.destination)]
        if not offered[name]:
            places = list(dict.fromkeys(place for one in options for place in one.destinations))
            yield from _place_faults(quoted(name), places, buyer.destination)
    for name, own in buyer.priorities.items():
        if name in known and name not in offered:
            yield f"the buyer requires the term {quoted(name)}, which is not under its 'terms'."
        elif theirs := offered.get(name):
            taken = worths_of(name, own, theirs, listing.list_price_minor * buyer.quantity)
            if taken.keys().isdisjoint(theirs) and name == DELIVERY_DAYS:
                yield f"delivery takes longer than the buyer's {max(map(int, own))} days."
            elif taken.keys().isdisjoint(theirs):
                hint = suggest("", theirs)
                yield f"the buyer takes none of its options for {quoted(name)}. {hint}"


def _mandate_faults(scenario: Scenario, supplier: SupplierSpec, now: float) -> Iterator[str]:
    # The last is the narrowest, and has inherited the rest.
    mandate, sold = supplier.mandates[-1], {name_key(one.item) for one in supplier.listings}
    buyer, subject = scenario.buyer, f"the mandate {quoted(mandate.name)}"
    if mandate.expires_at < now:
        day = datetime.fromtimestamp(max(mandate.expires_at, 0), UTC).date()
        yield f"{subject} expired on {day}. Give it a later 'expires'."
    if mandate.uses == 0:
        yield f"{subject} allows no deals. Raise its 'uses'."
    for item in (line.item for line in scenario.order):
        if name_key(item) in sold and not covers(mandate.products, item):
            yield f"{subject} omits {quoted(item)}. Add it to 'products'."
    # A DID comes from the state folder, so the file cannot tell whose it is.
    by_name = not any(one.startswith("did:") for one in mandate.buyers)
    if by_name and not covers(mandate.buyers, buyer.name):
        yield f"{subject} omits {quoted(buyer.name)}. Add it to 'buyers'."
    yield from _place_faults(subject, mandate.destinations, buyer.destination)


def _place_faults(subject: str, places: Sequence[str], destination: str) -> Iterator[str]:
    if not covers(places, destination):
        given = quoted(destination) if destination else "missing"
        hint = suggest(destination, places)
        yield f"{subject} has 'destinations', and 'buyer.destination' is {given}. {hint}"


def _hint(word: str, choices: Iterable[str]) -> str:
    near = nearest(word, choices)
    return f" Did you mean {quoted(near)}?" if near else ""
