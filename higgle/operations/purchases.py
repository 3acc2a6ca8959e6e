"""Wire a stored purchase to its suppliers, its directory and its rail, and run it."""

from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from functools import partial

from msgspec.structs import replace

from buyer_agent.purchase import Buyer, Network, Purchase
from higgle.operations import twins
from higgle.store.inventory import StoredInventory
from higgle.store.journal import StoredJournal
from higgle.store.purchases import summarise, suppliers_journal
from higgle.store.result import Result
from higgle.store.store import Order, Store, Transport
from higgle.world import parties, seating
from higgle.world.bindings import a2cn_network, check_mqtt, mqtt_network
from higgle.world.checks import check
from higgle.world.mandates import stored_authority
from higgle.world.models import connect
from higgle.world.networks import a2a_network, local_network
from higgle.world.routing import purchase_rail, routes_of
from negotiation.journal import Event
from negotiation.llm.client import ModelClient
from negotiation.seat import Runtime
from protocol.errors import HiggleError, InputError
from protocol.notary import SigningNotary
from protocol.rulebook import BUYER, MAX_WIRE_ROUNDS, SUPPLIER
from protocol.signing import Identity
from scenarios.schema import Scenario
from settlement.rails.rail import Rail

Watcher = Callable[[Event], None]


def obstacle(scenario: Scenario, transport: Transport) -> str | None:
    """Why a valid scenario cannot be run and paid for over this transport."""
    if scenario.currency != "USD":
        return (
            f"A purchase is paid in USDC, and higgle has no exchange rate for {scenario.currency}. "
            "Give the prices in US dollars, with `currency: USD`."
        )
    if scenario.remote is not None and transport in ("local", "mqtt"):
        return f"These suppliers are reached by their URLs. Leave out --transport {transport}."
    if scenario.remote is not None and scenario.mechanism != "haggle":
        return "Suppliers that others run haggle. Remove `mechanism`, or list the suppliers."
    if transport != "local" and scenario.rounds > MAX_WIRE_ROUNDS:
        return (
            f"A2CN allows {MAX_WIRE_ROUNDS} rounds on the wire, and this scenario has "
            f"{scenario.rounds}. Lower `rounds`, or use --transport local."
        )
    return None


async def prepare(scenario: Scenario, transport: Transport) -> Scenario:
    """Refuse bad input before anything is stored or served."""
    if (problem := obstacle(scenario, transport)) is not None:
        raise InputError(problem)
    scenario = check(scenario)
    if transport == "mqtt":
        await check_mqtt()
    _, notices = await sellers(scenario)
    return scenario.model_copy(update={"notices": (*scenario.notices, *notices)})


async def sellers(scenario: Scenario) -> tuple[list[tuple[str, int]], list[str]]:
    """Each seller's name and list price, and notices, for a scenario that `check` returned."""
    if scenario.remote is None:
        return [(one.name, one.listings[0].list_price_minor) for one in scenario.suppliers], []
    from higgle.world.remote import survey

    listings, notices = await survey(scenario, scenario.remote)
    return [(one.supplier, one.list_price_minor) for one in listings], notices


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
    model_client, notices = model_client or connect(scenario), []
    routes_of(store)

    def note(notice: str) -> None:
        notices.append(notice)
        tell(notice)

    claim = twins.claim(store, scenario, seed, transport, again, note, partial(run_order, store))
    async with claim as (order, is_new):
        result = await run_order(store, order, None, watch, model_client, is_new=is_new)
    return replace(result, notices=(*result.notices, *notices))


async def resume(store: Store, purchase_id: str) -> Result:
    """Carry a purchase on from wherever it stopped."""
    return await run_order(store, store.order(purchase_id))


async def cancel(store: Store, purchase_id: str, reason: str) -> Result:
    """End an unfinished purchase that does not bind the buyer yet, and free what it held."""
    order = store.order(purchase_id)
    if not store.is_unfinished(order.id):
        raise HiggleError(f"{order.id} is over, so there is nothing to cancel.")
    return await run_order(store, order, cancel=reason)


async def run_order(
    store: Store,
    order: Order,
    rail: Rail | None = None,
    watch: Watcher | None = None,
    model_client: ModelClient | None = None,
    *,
    is_new: bool = False,
    cancel: str | None = None,
) -> Result:
    """Without a `rail`, it pays through the one that it began on."""
    scenario = order.scenario
    runtime = _runtime(store, store.identity(BUYER, scenario.buyer.name), model_client, watch)
    async with (
        store.lock(order),
        nullcontext(rail) if rail else purchase_rail(store, order.id) as paying,
        _network(store, order, model_client) as network,
    ):
        if watch is not None:
            for event in runtime.journal.read(order.id):
                watch(event)
        buyer = Buyer(
            parties.brief_of(scenario),
            parties.mandate_of(scenario),
            seating.buyers_negotiator(store, order),
            runtime,
            store.ledger,
            paying,
        )
        network = replace(network, suppliers_journal=partial(suppliers_journal, store))
        stored_at = None if is_new else order.created_at
        await Purchase(order.id, buyer, network, order.seed, stored_at).run(cancel)
        return summarise(store, order)


def _network(
    store: Store, order: Order, model_client: ModelClient | None
) -> AbstractAsyncContextManager[Network]:
    buyer = store.identity(BUYER, order.scenario.buyer.name)
    if order.scenario.remote is None:
        return _host_suppliers(store, order, buyer, model_client)
    from higgle.world.remote import remote_network

    return remote_network(order.scenario.remote, buyer, order.transport)


@asynccontextmanager
async def _host_suppliers(
    store: Store, order: Order, buyer: Identity, model_client: ModelClient | None
) -> AsyncIterator[Network]:
    hosted = []
    for spec in order.scenario.suppliers:
        identity = store.identity(SUPPLIER, spec.name)
        supplier = parties.build_supplier(
            spec,
            order.scenario.currency,
            order.seed,
            seating.suppliers_negotiator(store, order, spec),
            StoredInventory(store.database, identity.did),
            _runtime(store, identity, model_client),
            stored_authority(store, spec, order.scenario.currency, identity.did),
        )
        hosted.append((supplier, identity))
    suppliers = [supplier for supplier, _ in hosted]
    if order.transport == "local":
        yield local_network(suppliers, concurrent=True)
    elif order.transport == "mqtt":
        async with mqtt_network(suppliers, buyer) as network:
            yield network
    elif order.transport == "a2cn":
        journal_of = partial(StoredJournal, store.database)
        async with a2cn_network(suppliers, buyer, journal_of, store.clock) as network:
            yield network
    else:
        async with a2a_network(hosted, buyer, store.clock()) as network:
            yield network


def _runtime(
    store: Store, identity: Identity, model_client: ModelClient | None, watch: Watcher | None = None
) -> Runtime:
    journal = StoredJournal(store.database, identity.did, watch)
    return Runtime(SigningNotary(identity), journal, store.clock, model_client=model_client)
