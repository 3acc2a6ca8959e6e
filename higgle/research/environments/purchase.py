"""One seat of one purchase, as a Gymnasium environment."""

from collections.abc import Generator, Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.spaces import Box, Discrete
from gymnasium.utils import EzPickle

from buyer_agent.mechanisms.posted import PostedPrice
from higgle.research.environments.faults import tell_of_faults
from higgle.research.sweeps.grid import build_cells
from higgle.store.log import PurchaseLog
from higgle.world.checks import require_guarded
from higgle.world.drivers import ByHand, Driver
from higgle.world.simulation import Simulation
from negotiation.strategies.tactic import direction
from negotiation.strategies.trained import HIGHEST, LOWEST, Observation, TrainedNegotiator
from negotiation.view import Decision, View
from protocol.errors import HiggleError, InputError
from protocol.names import name_key
from scenarios.problems import quoted, suggest
from scenarios.schema import Scenario

# How many purchases in a row may pass the seat by before that is an error.
_MOST_DRAWS = 200
_SEEDS = 2**48

_Turns = Generator[View, object, None]


class PurchaseEnv(gymnasium.Env[Observation, Any], EzPickle):
    """The reward comes at the end: the seat's surplus, as a share of the list price.

    `view` is the `View` behind the last observation. `step` also takes a `Decision`. `reset` takes
    the option `purchase_seed`, to play the purchase that a sweep or `higgle run` has for that seed.
    """

    view: View

    def __init__(
        self,
        scenario: Scenario | str | Path,
        seat: str,
        overrides: Mapping[str, object] | None,
        max_cost_usd: Decimal | None,
    ) -> None:
        EzPickle.__init__(self, scenario, seat, overrides, max_cost_usd)
        (cell,) = build_cells(scenario, {}, overrides or {})
        require_guarded(cell.speech)
        self._simulation = Simulation(cell.scenario, model_client=cell.connect(max_cost_usd, None))
        self._supplier = _supplier_at(seat, cell.scenario)
        if self._supplier is None:
            self._simulation.buyer_negotiator = ByHand
        else:
            names = [one.name for one in cell.scenario.suppliers]
            self._simulation.supplier_negotiators[names.index(self._supplier)] = ByHand
        shape = (len(TrainedNegotiator.features),)
        self.observation_space = Box(LOWEST, HIGHEST, shape, np.float32)
        self.action_space = Discrete(TrainedNegotiator.actions)
        arguments = {
            "scenario": scenario,
            "seat": seat,
            "overrides": overrides,
            "max_cost": None if max_cost_usd is None else float(max_cost_usd),
        }
        self.spec = EnvSpec("higgle/Purchase-v0", "higgle:env", kwargs=arguments)
        self._turns: _Turns | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """A purchase that gives the seat no turn, as when it is not shortlisted, is passed over."""
        super().reset(seed=seed)
        self.close()
        given = (options or {}).get("purchase_seed")
        for _ in range(_MOST_DRAWS if given is None else 1):
            drawn = int(self.np_random.integers(_SEEDS)) if given is None else given
            self._world, self._driver = self._simulation.begin(drawn)
            driver, name = self._driver, self._supplier
            turns = _buyers_turns(driver) if name is None else driver.turns_of(name)
            if (view := next(turns, None)) is not None:
                self._turns, self.view, self._views = turns, view, {view.counterparty: view}
                return TrainedNegotiator.observe(view), {}
        raise InputError(
            f"{self._supplier or 'The buyer'} never gets a turn. {driver.purchase.finished.detail} "
            "Choose another seat, or raise `buyer.shortlist`."
        )

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if self._turns is None:
            raise HiggleError("No purchase is under way. Call reset() first.")
        if type(action) is not Decision:
            action = TrainedNegotiator.decision_for(self.view, action)
        try:
            self.view = view = self._turns.send(action)
        except StopIteration:
            self._turns = None
            reward, info = self._ending()
            return TrainedNegotiator.observe(self.view), reward, True, False, info
        self._views[view.counterparty] = view
        return TrainedNegotiator.observe(view), 0.0, False, False, {}

    def close(self) -> None:
        if self._turns is not None:
            self._turns.close()
            self._turns = None

    def _ending(self) -> tuple[float, dict[str, Any]]:
        """A supplier learns of its own deal, and of no other."""
        world, purchase = self._world, self._driver.purchase
        tell_of_faults(PurchaseLog(world.journal.read(purchase.id), world.suppliers_journal))
        for deal in purchase.deals:
            name = deal.opening.supplier.name
            if self._supplier in (None, name):
                view, terms = self._views.get(name, self.view), deal.terms
                worth = (
                    view.valuation.equivalent(terms) if view.valuation else terms.unit_price_minor
                )
                surplus = direction(view) * float(view.limit_minor - worth) / view.list_price_minor
                return surplus, {"deal": True, "unit_price_minor": terms.unit_price_minor}
        return 0.0, {"deal": False}


def _buyers_turns(driver: Driver) -> _Turns:
    """A round's views, one by one. None of its moves is sent until all are made."""
    while views := driver.views():
        decisions = []
        for view in views:
            decisions.append((yield view))
        driver.purchase.take(decisions)


def _supplier_at(seat: str, scenario: Scenario) -> str | None:
    """Its name, or None for the buyer's seat."""
    if scenario.buyer.max_suppliers > 1:
        raise InputError("An episode has one deal at most. Set `buyer.award.max_suppliers` to 1.")
    if scenario.mechanism_type is PostedPrice:
        raise InputError("At posted prices nobody haggles. To set them, use higgle.market_env.")
    if name_key(seat) == "buyer":
        if scenario.mechanism_type.is_auction:
            raise InputError(
                f"Code runs a {scenario.mechanism}, so the buyer has nothing to decide. "
                "Remove `mechanism`, or take a supplier's seat."
            )
        return None
    names = [one.name for one in scenario.suppliers]
    seats = {"supplier": names[0], "seller": names[0]} | {name_key(name): name for name in names}
    if name_key(seat) not in seats:
        raise InputError(
            f"There is no seat {quoted(seat)}. {suggest(seat, ['buyer', 'supplier', *names])}"
        )
    return seats[name_key(seat)]
