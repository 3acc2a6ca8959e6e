"""The environments from Python. Their libraries are imported only when one is asked for."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from negotiation.llm.token_prices import dollars
from negotiation.strategies.trained import TrainedPricing
from protocol.errors import InputError
from scenarios.schema import Scenario

if TYPE_CHECKING:
    from higgle.research.environments.market import MarketEnv
    from higgle.research.environments.purchase import PurchaseEnv


def env(
    scenario: Scenario | str | Path = "panel",
    seat: str = "buyer",
    *,
    overrides: Mapping[str, object] | None = None,
    max_cost: Decimal | float | None = None,
    render_mode: None = None,
) -> "PurchaseEnv":
    """A Gymnasium environment, in which an episode is a purchase and a step is a decision.

    `seat` is "buyer", "supplier" for the first one, or a supplier's name.
    """
    _require("gymnasium", "env")
    if render_mode is not None:
        raise InputError(
            "This environment draws nothing. Leave out render_mode, and read env.view."
        )
    from higgle.research.environments.purchase import PurchaseEnv

    return PurchaseEnv(scenario, seat, overrides, dollars(max_cost))


def market_env(
    population: str | Path = "denim",
    *,
    groups: Sequence[str] | None = None,
    prices: int = TrainedPricing.actions,
    overrides: Mapping[str, object] | None = None,
    max_cost: Decimal | float | None = None,
) -> "MarketEnv":
    """A parallel PettingZoo environment, in which suppliers set their list prices for a period.

    Its agents are the members of these supplier `groups`, or of all. Each picks among `prices`.
    """
    _require("pettingzoo", "market_env")
    from higgle.research.environments.market import MarketEnv

    return MarketEnv(population, groups, prices, overrides, dollars(max_cost))


class MissingExtra(InputError, ImportError):
    """An optional library is not installed."""


def _require(library: str, function: str) -> None:
    try:
        import_module(library)
    except ImportError as error:
        problem = f"higgle.{function} needs {library}, which is in an extra"
        raise MissingExtra(f"{problem}: pip install 'higgle[rl]'.") from error
