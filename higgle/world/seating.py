"""Give a stored purchase's people their seats, and put an operator behind the agents they face."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from higgle.store import conversations
from higgle.store.conversations import Place
from higgle.store.store import Store, StoredPurchase
from higgle.world import parties
from negotiation.people.conversation import Conversation
from negotiation.people.seats import PERSON, Attended, Find, Person
from negotiation.registry import Factory
from protocol.rulebook import BUYER, SUPPLIER, Side
from scenarios.schema import NegotiatorSpec, Scenario, SupplierSpec


def person_at(scenario: Scenario, supplier: str, side: Side) -> NegotiatorSpec | None:
    if side is BUYER:
        specs = [scenario.buyer.negotiator]
    else:
        specs = [one.negotiator for one in scenario.suppliers if one.name == supplier]
    return next((spec for spec in specs if spec.kind == PERSON), None)


def has_people(scenario: Scenario) -> bool:
    specs = (scenario.buyer.negotiator, *(one.negotiator for one in scenario.suppliers))
    return any(spec.kind == PERSON for spec in specs)


def buyers_negotiator(
    store: Store, purchase: StoredPurchase, agent: Factory | None = None
) -> Factory:
    """An `agent` sits in the place of the one that the scenario would build."""
    spec = purchase.scenario.buyer.negotiator
    return _negotiator(store, purchase, spec, BUYER, lambda other: other, agent)


def suppliers_negotiator(store: Store, purchase: StoredPurchase, spec: SupplierSpec) -> Factory:
    return _negotiator(store, purchase, spec.negotiator, SUPPLIER, lambda other: spec.name)


def _negotiator(
    store: Store,
    purchase: StoredPurchase,
    spec: NegotiatorSpec,
    side: Side,
    supplier_of: Callable[[str], str],
    given: Factory | None = None,
) -> Factory:
    def finder(persons_side: Side) -> Find:
        def find(counterparty: str) -> AbstractContextManager[Conversation | None]:
            supplier = supplier_of(counterparty)
            if person_at(purchase.scenario, supplier, persons_side) is None:
                return nullcontext()
            return conversations.editing(store, Place(purchase.id, supplier, persons_side))

        return find

    agent = given or parties.on_demand(spec, store)
    if not has_people(purchase.scenario):
        return agent
    if spec.kind == PERSON:
        return lambda: Person(finder(side))
    return lambda: Attended(agent(), finder(SUPPLIER if side is BUYER else BUYER), store.clock)
