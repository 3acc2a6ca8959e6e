"""What to do when a purchase is asked for that the store has already: the same goods, again.

Two purchases are *twins* if one buyer orders the same quantities of the same items to one place.
Prices, suppliers and seeds do not count, since the buyer would still get the goods twice.
"""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from higgle.store.purchases import read_log
from higgle.store.store import Store, StoredPurchase, Transport
from negotiation.client_seat import AWAITING_CLIENT
from protocol.a2cn import timestamp
from protocol.errors import InputError
from protocol.names import name_key
from protocol.signing import hash_json
from scenarios.schema import Scenario, substance
from settlement.approvals import REFUSED, last_status, status_at

_RECENT_SECONDS = 7 * 24 * 3600


class TwinInTheWay(InputError):
    """The same order is unfinished, and cannot be carried on."""


@asynccontextmanager
async def claim(
    store: Store,
    scenario: Scenario,
    seed: int,
    transport: Transport,
    again: bool,
    tell: Callable[[str], None],
    finish: Callable[[StoredPurchase], Awaitable[object]],
) -> AsyncIterator[tuple[StoredPurchase, bool]]:
    """The purchase to run, and whether it is new. Raises `TwinInTheWay`.

    Twins take turns, so two commands at once end as they would one after the other. `finish` is
    called for a twin that was refused and not yet closed, which may turn out to have been paid.
    """
    need = need_of(scenario)
    if store.is_running(name := f"order-{need}"):
        tell("The same order is being bought by another process. Waiting for that one to end.")
    async with store.holding(name):
        twins = await _unfinished_twins(store, need, finish)
        same = [one for one in twins if is_same_run(one, scenario, seed, transport)]
        if (earlier := _to_carry_on(store, same, again)) is not None:
            tell(f"Carrying on {earlier.id}, which is this same purchase and did not finish.")
            yield earlier, False
        elif twins and not again:
            raise TwinInTheWay(_refusal(store, twins[0]))
        else:
            repeated = _last_bought(store, scenario, need)
            if repeated is not None:
                began = timestamp(repeated.created_at)
                is_unpaid = any(one.is_unpaid for one in store.orders.of_purchase(repeated.id))
                state = "ordered" if is_unpaid else "paid"
                tell(
                    f"This buys the same order again: {repeated.id}, begun at {began}, is {state}."
                )
            purchase = store.add_purchase(
                scenario, seed, transport, repeated.id if repeated else None
            )
            yield purchase, True


def need_of(scenario: Scenario) -> str:
    """What twins have in common."""
    buyer = scenario.buyer
    lines = sorted((name_key(line.item), line.quantity) for line in scenario.order)
    return hash_json([name_key(buyer.name), name_key(buyer.destination), lines])[:22]


async def _unfinished_twins(
    store: Store, need: str, finish: Callable[[StoredPurchase], Awaitable[object]]
) -> list[StoredPurchase]:
    """Those that are left once refusals are acted on, and other processes have stopped."""
    twins = [
        one for one in map(store.purchase, store.unfinished()) if need_of(one.scenario) == need
    ]
    for twin in twins:
        async with store.lock(twin):
            is_refused = last_status(store.ledger, twin.id, store.clock()) in REFUSED
        if is_refused:
            await finish(twin)
    return [one for one in twins if store.is_unfinished(one.id)]


def _to_carry_on(store: Store, same: list[StoredPurchase], again: bool) -> StoredPurchase | None:
    """With `again`, only one that was cut short. Any other has had its say, and is left alone."""
    for purchase in same:
        is_wanted = not again or not read_log(store, purchase).has_stopped
        if is_wanted and last_status(store.ledger, purchase.id, store.clock()) != "pending":
            return purchase
    return None


def is_same_run(
    purchase: StoredPurchase, scenario: Scenario, seed: int, transport: Transport
) -> bool:
    """A purchase is never carried on under limits that the buyer has since changed."""
    stored = substance(purchase.scenario), purchase.seed, purchase.transport
    return stored == (substance(scenario), seed, transport)


def _last_bought(store: Store, scenario: Scenario, need: str) -> StoredPurchase | None:
    buyer, since = scenario.buyer, store.clock() - _RECENT_SECONDS
    paid = store.settled(buyer.name, scenario.item, buyer.quantity, since)
    return next((one for one in paid if need_of(one.scenario) == need), None)


def _refusal(store: Store, twin: StoredPurchase) -> str:
    approval = store.ledger.last_approval(twin.id)
    if approval is not None and status_at(approval, store.clock()) == "pending":
        state = f"waits for approval as {approval.id}. Rule on it with `higgle approvals`"
    elif AWAITING_CLIENT.detail in read_log(store, twin).finished.detail:
        state = (
            f"waits for an MCP client. End it with `higgle orders cancel {twin.id} --reason TEXT`"
        )
    else:
        state = (
            f"is unfinished, and was begun with other settings. Finish it with `higgle resume "
            f"{twin.id}`, or end it with `higgle orders cancel {twin.id} --reason TEXT`"
        )
    return (
        f"Nothing was bought: {twin.id} is for the same order, and {state}. "
        "To buy it a second time, add --again."
    )
