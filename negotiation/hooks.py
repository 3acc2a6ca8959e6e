"""The methods that a negotiator may have beside `decide`, and what each is given.

`shortlist` and `choose` are asked in any purchase from one supplier. `learn` and `set_price` are
asked in a market, where a negotiator that has any of the four lasts for the whole replication.
"""

from bisect import bisect_left
from collections.abc import Awaitable, Callable, Sequence
from inspect import isawaitable
from typing import TYPE_CHECKING, Any, Protocol

from msgspec import Struct

from negotiation.failures import FAULTS, failure_from
from negotiation.llm.call import Call
from negotiation.text.guards import Guards
from protocol.money import Price
from protocol.terms import Line

if TYPE_CHECKING:
    from negotiation.llm.client import ModelClient

# Each method, with the name of its one argument.
HOOKS = {"learn": "outcome", "set_price": "view", "shortlist": "listings", "choose": "offers"}


class Listed(Protocol):
    """What a model is told of a directory's listing."""

    @property
    def supplier(self) -> str: ...
    @property
    def list_price_minor(self) -> Price: ...
    @property
    def shipping_minor(self) -> int: ...
    @property
    def reputation(self) -> float | None: ...
    @property
    def sponsored(self) -> bool: ...
    @property
    def claim(self) -> str: ...


class Dealing(Struct, frozen=True, gc=False):
    """What one side got from a purchase, for `learn`.

    `surplus_minor` is for the whole order. `counterparty` is the buyer, or the supplier that won.
    A buyer is told who `breached` its trust.
    """

    deal: bool
    unit_price_minor: int | None
    surplus_minor: int
    quantity: int
    counterparty: str | None
    period: int
    breached: tuple[str, ...] = ()


class PriceView(Struct, frozen=True, gc=False, kw_only=True):
    """What a supplier knows as a period begins, for `set_price`. `docs/agents.md` has each field.

    The counts are of the last period, and are 0 while the supplier `is_new`.
    """

    period: int
    periods: int
    currency: str
    seed: int
    cost_minor: int
    first_price_minor: int
    list_price_minor: int
    stock: int | None = None
    reputation: float
    is_new: bool = True
    asked: int = 0
    deals: int = 0
    sold: int = 0
    sold_out: bool = False
    revenue_minor: int = 0
    profit_minor: int = 0
    market_demand: int = 0
    market_sold: int = 0
    market_prices_minor: tuple[int, ...] = ()
    mean_price_minor: float | None = None

    @property
    def limit_minor(self) -> int:
        """The cost, by the name that a `View` gives it."""
        return self.cost_minor

    @property
    def rival_prices_minor(self) -> tuple[int, ...]:
        """The others' list prices in the last period, lowest first."""
        return self._without_own(self.market_prices_minor)

    @property
    def lowest_rival_minor(self) -> int | None:
        return next(iter(self._without_own(self.market_prices_minor[:2])), None)

    def _without_own(self, prices: tuple[int, ...]) -> tuple[int, ...]:
        place = len(prices) if self.is_new else bisect_left(prices, self.list_price_minor)
        return prices[:place] + prices[place + 1 :]


class Errand(Struct, frozen=True):
    """What a purchase lends for one pick. Its `lines` are at their reservation prices."""

    party: str
    lines: Sequence[Line]
    currency: str
    most_suppliers: int
    seed: int
    guards: Guards
    model_client: "ModelClient | None"
    note_call: Callable[[Call], None]


class DeferredPick(Struct, frozen=True):
    """A pick that takes the `Errand` to make, as a model's does."""

    make: Callable[[Errand], Awaitable[Any]]


def consult(hook: Callable[[Any], object], options: object, errand: Callable[[], Errand]) -> object:
    """What `shortlist` or `choose` gives, a `NegotiatorFailure`, or a coroutine for either."""
    try:
        answer = hook(options)
    except FAULTS as error:
        return failure_from(error)
    return _when_made(answer, errand()) if _comes_later(answer) else answer


def amended(answer: object, amend: Callable[[Any], object]) -> object:
    """Amend another negotiator's pick, whenever it comes."""

    async def later(errand: Errand) -> object:
        return amend(await _made(answer, errand))

    return DeferredPick(later) if _comes_later(answer) else amend(answer)


def _comes_later(answer: object) -> bool:
    return type(answer) is not list and (type(answer) is DeferredPick or isawaitable(answer))


async def _made(answer: Any, errand: Errand) -> object:
    return await (answer.make(errand) if type(answer) is DeferredPick else answer)


async def _when_made(answer: object, errand: Errand) -> object:
    try:
        return await _made(answer, errand)
    except FAULTS as error:
        return failure_from(error)
