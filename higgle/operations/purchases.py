"""Wire a stored purchase to its suppliers, its directory and its rail, and run it."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, nullcontext
from datetime import date
from functools import partial

from msgspec.structs import replace

from buyer_agent.purchase import Purchase
from higgle.operations import twins
from higgle.operations.orders.suppliers import Suppliers
from higgle.store.purchases import summarise
from higgle.store.result import Result
from higgle.store.store import Store, StoredPurchase, Transport
from higgle.world import parties, seating
from higgle.world.checks import check, require_guarded
from higgle.world.drivers import Driver, Network
from higgle.world.hosting import check_mqtt, hosted_network
from higgle.world.models import connect
from higgle.world.routing import purchase_rail, require_rail
from higgle.world.stored import StoredWorld, Watcher
from negotiation.llm.client import ModelClient
from protocol.currencies import USD
from protocol.errors import InputError
from protocol.exchange import NoRateError
from protocol.money import Price
from protocol.rulebook import BUYER, MAX_WIRE_ROUNDS
from protocol.signing import Identity
from scenarios.schema import NO_FREE_SPEECH, Scenario
from settlement.rails.rail import Rail


def obstacle(scenario: Scenario, transport: Transport) -> str | None:
    """Why a valid scenario cannot be run and paid for over this transport."""
    if scenario.speech == "free":
        return NO_FREE_SPEECH
    if scenario.currency != USD and scenario.exchange_rate is None:
        return f"A purchase is paid in USDC, and {NoRateError(scenario.currency)}"
    if scenario.remote is not None and transport in ("local", "mqtt"):
        return f"These suppliers are reached by their URLs. Leave out --transport {transport}."
    if scenario.remote is not None and scenario.mechanism_type.is_auction:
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


async def sellers(scenario: Scenario) -> tuple[list[tuple[str, Price]], list[str]]:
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
) -> Result:
    """Without a `rail`, it pays through the one that it began on."""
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
        await Driver(purchase, seating.buyers_negotiator(store, stored), network).run_async()
        await suppliers.tell_news(stored.id)
        return summarise(store, stored)


def _network(
    world: StoredWorld, stored: StoredPurchase, buyer: Identity
) -> AbstractAsyncContextManager[Network]:
    if stored.scenario.remote is None:
        return hosted_network(world, stored, buyer)
    from higgle.world.remote import remote_network

    return remote_network(world, stored.scenario.remote, buyer, stored.transport)
