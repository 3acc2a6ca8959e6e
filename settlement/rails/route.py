"""The table of rails, and which of them a purchase pays through, in a form that can be stored."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from pathlib import Path
from typing import NoReturn

from msgspec import Struct
from msgspec.structs import replace

from settlement.rails import stripe_kinds
from settlement.rails.rail import Environment, Rail, RailError, RailKind
from settlement.rails.wallet import kinds as wallet_kinds

# The first that the environment asks for is chosen. Stores hold these names, so never change one.
RAILS: dict[str, RailKind] = {
    "wallet": wallet_kinds.BUNDLED,
    "wallet-served": wallet_kinds.SERVED,
    "wallet-sandbox": wallet_kinds.SANDBOX,
    "wallet-live": wallet_kinds.LIVE,
    "served": stripe_kinds.SERVED,
    "sandbox": stripe_kinds.SANDBOX,
    "bundled": stripe_kinds.BUNDLED,
}


class Route(Struct, frozen=True):
    """A row of `RAILS`, with its address. `account` is empty until the rail has answered.

    It holds no key.
    """

    kind: str
    url: str = ""
    account: str = ""


DEFAULT_ROUTE = Route("bundled")


def describe_rail(name: str, route: Route | None = None) -> str:
    """What a receipt calls the rail that the ledger has by this name."""
    for one in (route, DEFAULT_ROUTE, *map(Route, RAILS)):
        if one is not None and one.kind in RAILS and RAILS[one.kind].name == name:
            return RAILS[one.kind].on_receipt.format(url=one.url)
    return name


class Routes:
    """Opens the routes that a state folder and an environment give access to.

    `chosen` is the one that the environment asks for. A bad key or URL is refused at once.
    """

    def __init__(self, state_dir: Path, environment: Environment) -> None:
        self._state_dir = state_dir
        self._environment = environment
        urls = {name: kind.asked_for(environment) for name, kind in RAILS.items()}
        asked = (Route(name, url) for name, url in urls.items() if url is not None)
        self.chosen = next(asked, DEFAULT_ROUTE)

    async def identified(self, route: Route) -> Route:
        """The route with the account that answers there now, or with none if it cannot be asked."""
        if _kind_of(route).can_connect(self._environment):
            with suppress(RailError):
                async with self._connect(route) as rail:
                    return replace(route, account=await rail.account())
        return replace(route, account="")

    async def located(self, route: Route) -> Route:
        """The chosen route if it is this one at a new address, and otherwise this one."""
        is_same_rail = _kind_of(route).name == _kind_of(self.chosen).name
        if not (route.account and is_same_rail) or route.url == self.chosen.url:
            return route
        chosen = await self.identified(replace(self.chosen, account=route.account))
        return chosen if chosen.account == route.account else route

    @asynccontextmanager
    async def open(self, route: Route, *, to_pay: bool = False) -> AsyncIterator[Rail]:
        """If that very account cannot be had, the rail refuses every call and says why."""
        if absent := await self._absence(route, to_pay):
            yield absent
            return
        async with self._connect(route) as rail:
            yield rail

    async def _absence(self, route: Route, to_pay: bool) -> "_Absent | None":
        kind = _kind_of(route)
        if not kind.can_connect(self._environment):
            return _Absent(kind, route)
        if not (route.account or (to_pay and kind.must_answer)):
            return None
        try:
            async with self._connect(route) as rail:
                account = await rail.account()
        except RailError as error:
            return _Absent(kind, route, error if kind.must_answer else None)
        return None if route.account in ("", account) else _Absent(kind, route)

    def _connect(self, route: Route) -> AbstractAsyncContextManager[Rail]:
        kind, environment = _kind_of(route), self._environment
        if route.account:
            environment = kind.recall(environment, route.account)
        return kind.connect(self._state_dir, environment, route.url)


def _kind_of(route: Route) -> RailKind:
    if route.kind not in RAILS:
        raise RailError(
            f"This purchase began on the rail {route.kind!r}, which this higgle does not have. "
            "Carry it on with the version that began it."
        )
    return RAILS[route.kind]


class _Absent:
    """Stands in for a rail that is not there, so that all which needs no payment can go on."""

    def __init__(self, kind: RailKind, route: Route, cause: RailError | None = None) -> None:
        self.name = kind.name
        self.min_transfer_minor = kind.min_transfer_minor
        self.max_transfer_minor = kind.max_transfer_minor
        place = kind.place.format(url=route.url) + (f" ({route.account})" if route.account else "")
        self._problem = f"This purchase began on {place}, and pays nowhere else. {kind.remedy}"
        if cause is not None:
            self._problem = f"{cause} {self._problem}" if route.account else str(cause)

    async def _refuse(self, *arguments: object, **named: object) -> NoReturn:
        raise RailError(self._problem)

    account = open = fund = void = refund = look_up = requests = _refuse
