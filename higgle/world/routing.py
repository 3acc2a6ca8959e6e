"""Keep each stored purchase on the rail that it began on, whatever the environment says later."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from higgle.store.store import Store
from protocol.withheld import whole_environment
from settlement.rails.rail import Rail
from settlement.rails.route import DEFAULT_ROUTE, RAILS, Route, Routes
from settlement.rails.wallet.kinds import check_can_pay


def routes_of(store: Store) -> Routes:
    """Raises `InputError` if the environment's key or URL cannot be used."""
    return Routes(store.folder, whole_environment())


async def require_rail(store: Store) -> None:
    """Fail before a purchase is stored, or a later `resume` would make it."""
    routes = routes_of(store)
    if RAILS[routes.chosen.kind].must_answer:
        async with routes.open(routes.chosen, to_pay=True) as rail:
            await rail.account()


@asynccontextmanager
async def purchase_rail(store: Store, purchase_id: str) -> AsyncIterator[Rail]:
    """The rail that the purchase is on. Its route is stored before anything is asked of it."""
    routes, stored = routes_of(store), store.route(purchase_id)
    deal_ids = [one.deal.id for one in store.ledger.reservations(purchase_id)]
    has_begun = any(one.reference for id in deal_ids for one in store.ledger.attempts(id))
    if stored is None and not has_begun:
        check_can_pay(whole_environment())
        if RAILS[routes.chosen.kind].must_answer:
            # Asking takes a while, and a purchase that dies with no route could go on without one.
            store.save_route(purchase_id, routes.chosen)
    if stored is None and has_begun:
        # Format 1 kept no route. The payer goes on only if this rail knows the payment.
        route = routes.chosen
    elif (route := await _settle_on(routes, stored, has_begun)) != stored:
        store.save_route(purchase_id, route)
    async with routes.open(route, to_pay=True) as rail:
        yield rail


async def _settle_on(routes: Routes, stored: Route | None, has_begun: bool) -> Route:
    """Until a payment begins, a route that nobody named, or that never answered, may be replaced.

    It is replaced only by one that is named: an unset variable is more often forgotten than meant.
    """
    if stored is not None and stored.account:
        return await routes.located(stored)
    is_free = not has_begun and routes.chosen != DEFAULT_ROUTE
    route = routes.chosen if stored is None or is_free else stored
    return route if route == DEFAULT_ROUTE else await routes.identified(route)
