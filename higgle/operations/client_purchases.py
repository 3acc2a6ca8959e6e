"""How many purchases an MCP client may make: one of any item, until a person allows another.

Every price that it names tells it on which side of the cap that price lies, whether it is vetoed
or passes. So a purchase counts from its first price, however it ends. Counting only those with a
veto or a deal would leave walking away as a free search.
"""

from collections.abc import Iterator

from higgle.operations.twins import need_of
from higgle.store.purchases import read_log
from higgle.store.store import Store, StoredPurchase
from negotiation.client_seat import CLIENT
from protocol.errors import InputError
from protocol.names import name_key
from scenarios.schema import NegotiatorSpec, Scenario

# Held from the look at what is in the way until the new purchase is stored.
LOCK = "mcp-clients"

_ALLOWED = "Allowed the MCP client another purchase of these items."
_CLIENTS = (
    "SELECT id FROM purchases WHERE instr(scenario, ?1)"
    " AND json_extract(scenario, '$.buyer.negotiator.kind') = ?1"
)
_NOT_ALLOWED_AGAIN = (
    " AND NOT (finished AND EXISTS (SELECT 1 FROM audit"
    " WHERE subject = purchases.id AND +kind = 'operator' AND detail = ?2))"
)


def with_client(scenario: Scenario) -> Scenario:
    """The client takes the place of the scenario's negotiator, in the stored purchase too."""
    if scenario.mechanism_type.is_auction:
        raise InputError(
            f"Code runs a {scenario.mechanism}, so a client would have no move to make. "
            "Remove `mechanism`."
        )
    buyer = scenario.buyer.model_copy(update={"negotiator": NegotiatorSpec(kind=CLIENT)})
    return scenario.model_copy(update={"buyer": buyer})


def latest(store: Store, scenario: Scenario) -> StoredPurchase | None:
    """A client's newest purchase of this order."""
    need = need_of(scenario)
    return next((one for one in _found(store, _CLIENTS) if need_of(one.scenario) == need), None)


def in_the_way(store: Store, scenario: Scenario) -> list[StoredPurchase]:
    """The buyer's purchases that a client made of any of these items, and that still count."""
    items = _items(scenario)
    return [
        one
        for one in _found(store, _CLIENTS + _NOT_ALLOWED_AGAIN, _ALLOWED)
        if items & _items(one.scenario) and (store.is_unfinished(one.id) or _has_bid(store, one))
    ]


def allow_again(store: Store, scenario: Scenario, by: str) -> list[str]:
    """Stop the earlier purchases counting, and give their ids. Twice over allows no more."""
    with store.holding_now(LOCK), store.database.transaction():
        ids = [one.id for one in in_the_way(store, scenario)]
        for id in filter(store.is_unfinished, ids):
            raise InputError(
                f"{id} is unfinished. `higgle waiting` says what it waits for, and "
                f"`higgle orders cancel {id} --reason TEXT` ends it."
            )
        for id in ids:
            store.audit.append("operator", id, by, _ALLOWED)
    return ids


def _found(store: Store, query: str, *values: str) -> Iterator[StoredPurchase]:
    rows = store.database.run(f"{query} ORDER BY rowid DESC", CLIENT, *values)
    return (store.purchase(id) for (id,) in rows)


def _items(scenario: Scenario) -> set[tuple[str, str]]:
    buyer = name_key(scenario.buyer.name)
    return {(buyer, name_key(line.item)) for line in scenario.order}


def _has_bid(store: Store, purchase: StoredPurchase) -> bool:
    """A bid that was vetoed is in the journal only as its guard's entry."""
    log = read_log(store, purchase, both_sides=False)
    return bool(log.guards) or any(move.act.terms for move in log.moves)
