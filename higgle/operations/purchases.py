"""Wire a stored purchase to its suppliers, its directory and its rail, and run it."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, nullcontext
from datetime import date
from functools import partial

from msgspec.structs import replace

from buyer_agent.purchase import Purchase
from higgle.operations import twins
from higgle.operations.orders.suppliers import Suppliers
from higgle.operations.preparing import prepare as prepare
from higgle.store.purchases import summarise
from higgle.store.result import Result
from higgle.store.store import Store, StoredPurchase, Transport
from higgle.world import parties, seating
from higgle.world.checks import require_guarded
from higgle.world.drivers import Driver, Network
from higgle.world.hosting import hosted_network
from higgle.world.models import connect
from higgle.world.routing import purchase_rail, require_rail
from higgle.world.stored import StoredWorld, Watcher
from negotiation.llm.client import ModelClient
from negotiation.registry import Factory
from protocol.rulebook import BUYER
from protocol.signing import Identity
from scenarios.schema import Scenario
from settlement.rails.rail import Rail


async def start(
    store: Store,
    scenario: Scenario,
    seed: int,
    transport: Transport,
    watch: Watcher | None = None,
    model_client: ModelClient | None = None,
    *,
    again: bool = False,
    tell: Callable[[str], None] = lambda notice: None,
) -> Result:
    """Make the purchase of a scenario that `prepare` returned, or carry on its unfinished twin.

    `tell` hears which it is before anything is sent. The result's notices say so too.
    """
    require_guarded(scenario.speech)
    model_client, notices = model_client or connect(scenario), []
    await require_rail(store)

    def note(notice: str) -> None:
        notices.append(notice)
        tell(notice)

    claim = twins.claim(store, scenario, seed, transport, again, note, partial(run_purchase, store))
    async with claim as (stored, is_new):
        result = await run_purchase(store, stored, None, watch, model_client, is_new=is_new)
    return replace(result, notices=(*result.notices, *notices))


async def resume(store: Store, purchase_id: str) -> Result:
    """Carry a purchase on from wherever it stopped."""
    return await run_purchase(store, store.purchase(purchase_id))


async def run_purchase(
    store: Store,
    stored: StoredPurchase,
    rail: Rail | None = None,
    watch: Watcher | None = None,
    model_client: ModelClient | None = None,
    *,
    is_new: bool = False,
    cancel: str | None = None,
    agent: Factory | None = None,
) -> Result:
    """Without a `rail`, it pays through the one that it began on.

    An `agent` is the buyer's negotiator for this run, as when it bears an MCP client's move.
    """
    if cancel is None:
        require_guarded(stored.scenario.speech)
    scenario, world = stored.scenario, StoredWorld(store, model_client)
    identity = store.identity(BUYER, scenario.buyer.name)
    world.watchers[identity.did] = watch
    brief = parties.brief_of(scenario, date.fromtimestamp(stored.created_at), explains=True)
    buyer = world.buyer(brief, parties.mandate_of(scenario))
    async with (
        store.lock(stored),
        nullcontext(rail) if rail else purchase_rail(store, stored.id) as paying,
        _network(world, stored, identity) as network,
    ):
        if watch is not None:
            for event in buyer.runtime.journal.read(stored.id):
                watch(event)
        stored_at = None if is_new else stored.created_at
        suppliers = Suppliers(store)
        purchase = Purchase(
            stored.id,
            buyer,
            paying,
            stored.seed,
            stored_at=stored_at,
            ask_supplier=suppliers.tell,
            cancel=cancel,
        )
        negotiator = seating.buyers_negotiator(store, stored, agent)
        await Driver(purchase, negotiator, network).run_async()
        await suppliers.tell_news(stored.id)
        return summarise(store, stored)


def _network(
    world: StoredWorld, stored: StoredPurchase, buyer: Identity
) -> AbstractAsyncContextManager[Network]:
    if stored.scenario.remote is None:
        return hosted_network(world, stored, buyer)
    from higgle.world.remote import remote_network

    return remote_network(world, stored.scenario.remote, buyer, stored.transport)
