"""A market's suppliers, as a parallel PettingZoo environment."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from gymnasium.spaces import Box, Discrete
from gymnasium.utils import EzPickle
from pettingzoo import ParallelEnv

from higgle.research.environments.faults import tell_of_faults
from higgle.research.markets.cell import market_cells
from higgle.research.markets.period import Period
from higgle.research.markets.traders import Book, Stall
from higgle.research.markets.trip import Trip
from higgle.world.checks import require_guarded
from higgle.world.drivers import at_once, block_on
from negotiation.strategies.trained import HIGHEST, LOWEST, Observation, TrainedPricing
from protocol.errors import HiggleError, InputError
from protocol.money import minor_per_unit
from scenarios.problems import quoted, suggest

_SEEDS = 2**48
_MOST_PRICES = 10_000

Infos = dict[str, dict[str, Any]]


class _Watch:
    def on_trip(self, period: Period, trip: Trip) -> None:
        if trip.shown:
            tell_of_faults(trip.log)

    def on_period(self, period: Period) -> None:
        """The agents' books are read afterwards."""


class MarketEnv(ParallelEnv, EzPickle):  # type: ignore[misc]
    """An episode is a replication, and a step a period. A reward is that period's profit.

    An agent appears when its supplier enters, and is terminated when that leaves. Periods with no
    agent pass by themselves. `reset` takes the option `market_seed`: a replication's `seed`.
    """

    metadata: ClassVar = {"name": "higgle_market_v0", "render_modes": []}
    render_mode = None

    def __init__(
        self,
        population: str | Path,
        groups: Sequence[str] | None,
        prices: int,
        overrides: Mapping[str, object] | None,
        max_cost_usd: Decimal | None,
    ) -> None:
        EzPickle.__init__(self, population, groups, prices, overrides, max_cost_usd)
        (self._cell,) = market_cells(population, {}, overrides or {}, sets_prices=True)
        require_guarded(self._cell.speech)
        if not isinstance(prices, int) or not 2 <= prices <= _MOST_PRICES:
            raise InputError(f"prices must be from 2 to {_MOST_PRICES:,}, not {prices!r}.")
        counts = {one.name: one.count for one in self._cell.population.suppliers}
        chosen = [groups] if isinstance(groups, str) else list(groups or counts)
        for name in (name for name in chosen if name not in counts):
            raise InputError(f"There is no supplier group {quoted(name)}. {suggest(name, counts)}")
        self.possible_agents = [
            f"{n} {k + 1}" for n in counts if n in chosen for k in range(counts[n])
        ]
        self.agents: list[str] = []
        seen = Box(LOWEST, HIGHEST, (len(TrainedPricing.features),), np.float32)
        self.observation_spaces = dict.fromkeys(self.possible_agents, seen)
        self.action_spaces = {name: Discrete(prices) for name in self.possible_agents}
        self._prices = prices
        self._model_client = self._cell.connect(max_cost_usd, None)
        self._draws = np.random.default_rng()
        self._stalls: dict[str, Stall] = {}
        never_waits = self._cell.is_coded and not any(":" in n for n in self._cell.other_plugins())
        self._play = at_once if never_waits else block_on

    def observation_space(self, agent: str) -> Box:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Discrete[Any]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Observation], Infos]:
        if seed is not None:
            self._draws = np.random.default_rng(seed)
        drawn = (options or {}).get("market_seed", int(self._draws.integers(_SEEDS)))
        self._market = self._cell.begin(drawn, self._model_client, _Watch())
        self._open()
        if not self.agents:
            raise InputError("None of these suppliers entered. Lower `enters`, or add `groups`.")
        return self._observe(self._stalls), {name: {} for name in self.agents}

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[dict[str, Observation], dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        if not self.agents:
            raise HiggleError("No market is under way. Call reset() first.")
        for name in (name for name in self.agents if name not in actions):
            raise InputError(f"{name} has no action. Give one for each of env.agents.")
        market, acted = self._market, self._stalls
        prices = {
            one: TrainedPricing.price_for(market.view_of(one), actions[name], self._prices)
            for name, one in acted.items()
        }
        # If the period fails, the episode is over.
        self.agents = []
        self._play(market.trade(prices))
        # Before any later period passes by itself.
        last_seen = self._observe({name: one for name, one in acted.items() if one.left})
        self._open()
        stalls, per = acted | self._stalls, minor_per_unit(market.form.currency)
        books = {name: one.last or Book() for name, one in stalls.items()}
        left = {name: one.left is not None for name, one in stalls.items()}
        return (
            self._observe({name: one for name, one in stalls.items() if not one.left}) | last_seen,
            {name: book.profit_minor / per for name, book in books.items()},
            left,
            {name: not (left[name] or name in self._stalls) for name in stalls},
            {
                n: {"list_price_minor": stalls[n].price_minor, "sold": books[n].units}
                for n in stalls
            },
        )

    def _open(self) -> None:
        """Go on to the next period that has an agent in it, if there is one."""
        market, self._stalls = self._market, {}
        while not (self._stalls or market.is_over):
            market.open()
            self._stalls = {n.name: n for n in market.roster.listed if n.name in self.action_spaces}
            if not self._stalls:
                self._play(market.trade())
        self.agents = list(self._stalls)

    def _observe(self, stalls: Mapping[str, Stall]) -> dict[str, Observation]:
        views = {name: self._market.view_of(one) for name, one in stalls.items()}
        return {name: TrainedPricing.observe(view) for name, view in views.items()}
