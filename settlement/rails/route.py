"""Which Stripe a purchase pays through, in a form that can be stored and followed later."""

from collections.abc import AsyncIterator, Collection
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NoReturn

from msgspec import Struct
from msgspec.structs import replace

from settlement.rails.connect import check_key, check_url, open_rail
from settlement.rails.rail import Rail, RailError, Transfer

if TYPE_CHECKING:
    from settlement.rails.stripe import StripeRail


class Route(Struct, frozen=True):
    """It holds no key. `account` is Stripe's own id for it, and is empty until it has answered."""

    kind: Literal["bundled", "served", "sandbox"]
    url: str = ""
    account: str = ""

    def __str__(self) -> str:
        place = {
            "bundled": "the state folder's own Stripe simulator",
            "served": f"the Stripe simulator at {self.url}",
            "sandbox": "a Stripe sandbox",
        }[self.kind]
        return f"{place} ({self.account})" if self.account else place


BUNDLED = Route("bundled")


class Routes:
    """Opens the routes that a state folder and a key give access to.

    `chosen` is the one that the key and the URL ask for. A bad key or URL is refused at once.
    """

    def __init__(self, state_dir: Path, key: str | None, url: str | None) -> None:
        self._state_dir = state_dir
        self._key = check_key(key) if key else None
        self.chosen = (
            Route("served", check_url(url)) if url else Route("sandbox") if key else BUNDLED
        )

    async def identified(self, route: Route) -> Route:
        """The route with the account that answers there now, or with none if it cannot be asked."""
        try:
            async with self._connect(route) as rail:
                return replace(route, account=await rail.account())
        except RailError:
            return replace(route, account="")

    async def located(self, route: Route) -> Route:
        """The chosen route if it is this one at a new address, and otherwise this one."""
        if not route.account or route.url == self.chosen.url:
            return route
        chosen = await self.identified(self.chosen)
        return chosen if chosen.account == route.account else route

    @asynccontextmanager
    async def open(self, route: Route) -> AsyncIterator[Rail]:
        """If that very account cannot be had, the rail refuses every call and says why."""
        is_there = self._key is not None or route.kind != "sandbox"
        if is_there and route.account:
            is_there = await self.identified(route) == route
        if not is_there:
            yield _Absent(route)
            return
        async with self._connect(route) as rail:
            yield rail

    def _connect(self, route: Route) -> AbstractAsyncContextManager["StripeRail"]:
        if route.kind != "sandbox":
            return open_rail(self._state_dir, None, route.url)
        if self._key is None:
            raise RailError("STRIPE_SECRET_KEY is not set.")
        return open_rail(self._state_dir, self._key)


class _Absent:
    """Stands in for a rail that is not there, so that all which needs no payment can go on."""

    def __init__(self, route: Route) -> None:
        from settlement.rails.stripe import StripeRail

        is_sandbox = route.kind == "sandbox"
        self.name = "stripe-sandbox" if is_sandbox else "stripe-simulator"
        self.min_transfer_minor = StripeRail.min_transfer_minor
        self.max_transfer_minor = StripeRail.max_transfer_minor
        self._problem = f"This purchase began on {route}, and pays nowhere else. " + (
            "Set STRIPE_SECRET_KEY to that sandbox's key, and check that Stripe can be reached."
            if is_sandbox
            else "That simulator does not answer there. Serve it again with the state that it had, "
            "and if its address has changed, set HIGGLE_STRIPE_URL."
        )

    async def open(self, transfer: Transfer) -> NoReturn:
        raise RailError(self._problem)

    async def fund(self, transfer: Transfer, reference: str) -> NoReturn:
        raise RailError(self._problem)

    async def look_up(self, reference: str, payee: str) -> NoReturn:
        raise RailError(self._problem)

    async def requests(self, since: int, payees: Collection[str] | None = None) -> NoReturn:
        raise RailError(self._problem)
