"""A seller that learns its prices from its profits, and is told nothing of how to compete."""

from math import exp
from random import Random
from typing import Annotated, Literal

from msgspec import Meta, Struct

from negotiation.hooks import PriceView
from negotiation.strategies.time_based import Share

# The chance of a random price falls by a factor of e this many times while it explores.
_DECAYS = 7
# Of the most that a period could bring: the range of an optimist's first guesses.
_OPTIMISM = (1.25, 2.5)


class QLearner(Struct, forbid_unknown_fields=True, dict=True):
    """Tabular Q-learning, as in Calvano and others, 2020, and Asker, Fershtman and Pakes, 2022.

    It has `prices` even steps from its cost up to its first list price. With `memory`, its state is
    its own last price and the lowest rival's. It `explores` for that share of the periods. With
    `counterfactual`, it also learns what every other price would have earned.
    """

    prices: Annotated[int, Meta(ge=2, le=1000)] = 6
    rate: Annotated[float, Meta(gt=0, le=1)] = 0.15
    discount: Annotated[float, Meta(ge=0, lt=1)] = 0.95
    memory: bool = True
    explores: Share = 0.8
    start: Literal["neutral", "optimistic"] = "neutral"
    counterfactual: bool = False

    def __post_init__(self) -> None:
        self._values: dict[tuple[int, ...], list[float]] = {}
        self._state: tuple[int, ...] = ()
        self._action = 0
        self._draws = Random()

    def set_price(self, view: PriceView) -> int:
        draws = self._draws
        if view.is_new:
            draws.seed(view.seed)
        else:
            self._learn(view)
        explored = (view.period - 1) / view.periods
        if self.explores and draws.random() < exp(-_DECAYS * explored / self.explores):
            self._action = draws.randrange(self.prices)
        else:
            values = self._values_in(self._state)
            self._action = values.index(max(values))
        return self._price(self._action, view)

    def _learn(self, view: PriceView) -> None:
        rival, values = view.lowest_rival_minor, self._values_in(self._state)
        self._state = self._state_after(self._action, rival, view)
        if not view.market_demand:
            return
        tried = range(self.prices) if self.counterfactual else (self._action,)
        for action, target in [(one, self._target(one, rival, view)) for one in tried]:
            values[action] += self.rate * (target - values[action])

    def _target(self, action: int, rival: int | None, view: PriceView) -> float:
        """Profit is counted as a share of that from selling to everyone at its top price."""
        sold = view.sold if action == self._action else self._would_sell(action, rival, view)
        profit = (action + 1) / self.prices * sold / view.market_demand
        if not self.discount:
            return profit
        return profit + self.discount * max(self._values_in(self._state_after(action, rival, view)))

    def _would_sell(self, action: int, rival: int | None, view: PriceView) -> float:
        """It takes it that buyers go to the lowest price, and buy as much as they did."""
        price, units = self._price(action, view), float(view.market_sold or view.market_demand)
        if rival is not None and price >= rival:
            units = units / (1 + view.rival_prices_minor.count(rival)) if price == rival else 0
        return units if view.stock is None else min(units, view.stock)

    def _state_after(self, action: int, rival: int | None, view: PriceView) -> tuple[int, ...]:
        if not self.memory or rival is None:
            return ()
        place = (rival - view.cost_minor) / max(view.first_price_minor - view.cost_minor, 1)
        return action, min(max(round(place * self.prices) - 1, -1), self.prices)

    def _values_in(self, state: tuple[int, ...]) -> list[float]:
        if (values := self._values.get(state)) is None:
            values = self._values[state] = [
                self._first_guess(action) / (1 - self.discount) for action in range(self.prices)
            ]
        return values

    def _first_guess(self, action: int) -> float:
        """A neutral one is what the price would earn against a rival that picks at random."""
        if self.start == "optimistic":
            return self._draws.uniform(*_OPTIMISM)
        return (action + 1) / self.prices * (self.prices - action - 0.5) / self.prices

    def _price(self, action: int, view: PriceView) -> int:
        margin = view.first_price_minor - view.cost_minor
        return view.cost_minor + margin * (action + 1) // self.prices
