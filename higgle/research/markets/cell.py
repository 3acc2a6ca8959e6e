"""One setting of a market, and the grid of them that a command asks for."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Self

from higgle.research.cell import BaseCell, Change, reseated, worded_alike
from higgle.research.markets.market import Market, Observer
from higgle.research.sweeps.grid import combinations, loaded_with, params_of, require_distinct
from higgle.world import models, parties
from higgle.world.world import World
from negotiation.llm.client import ModelClient
from negotiation.people.seats import PERSON
from negotiation.plugin import near_misses
from negotiation.pricing.registry import RULES, find_pricing
from negotiation.registry import load_class, reference_of
from protocol.errors import InputError
from protocol.rulebook import BUYER, SUPPLIER, Side
from scenarios.population import Population, load_population, why_no_trade
from scenarios.schema import NegotiatorSpec, Speech

MAX_CELLS = 100

# So many purchases are under way for each call that a server takes, and keep it busy.
_PURCHASES_A_CALL = 2


class MarketCell(BaseCell):
    """Unless it `keeps_moves`, the table `messages` has only those that have words.

    `bias_test` names the test of `higgle bias` in which it is one rotation.
    """

    population: Population
    keeps_moves: bool = True
    bias_test: str = ""

    @property
    def trade(self) -> Population:
        return self.population

    @property
    def speech(self) -> Speech:
        return self.population.research.speech

    @property
    def purchases(self) -> int:
        """How many a replication is expected to make."""
        each_period = sum(one.count * one.demand for one in self.population.buyers)
        return max(round(self.population.periods * each_period), 1)

    def seats(self) -> list[tuple[NegotiatorSpec, Side]]:
        sides = (self.population.buyers, BUYER), (self.population.suppliers, SUPPLIER)
        return [(group.negotiator, side) for groups, side in sides for group in groups]

    def other_plugins(self) -> list[str]:
        return [one.pricing.kind for one in self.population.suppliers]

    def notices(self) -> tuple[str, ...]:
        why = why_no_trade(self.population)
        notices = [f"There can be no deal where {self.label}. {why}"] * bool(why)
        needs = dict.fromkeys(self.other_plugins(), "set_price")
        needs |= {reference_of(spec.kind): "decide" for spec, _ in self.seats()}
        for kind in (kind for kind in needs if ":" in kind):
            for name, hook in near_misses(load_class(kind, needs[kind], "view")):
                notices.append(
                    f"{kind} has `{name}`, which is never called. Did you mean `{hook}`?"
                )
        return tuple(notices)

    def with_negotiators(self, change: Change) -> Self:
        return self.reseated(change, change)

    def with_models(self, buyers: str | None, suppliers: str | None) -> Self:
        """`--model` and `--supplier-model`, for every group on that side that is not hostile."""
        return self.reseated(
            lambda spec: models.seated(spec, buyers, "--model") if buyers else spec,
            lambda spec: models.seated_as_supplier(spec, suppliers) if suppliers else spec,
        )

    def live_estimate(self, runs: int) -> models.CostEstimate:
        """Each supplier group is taken to be asked in proportion to its size."""
        form, seats, sessions = self.population, [], 0
        listed = sum(one.count for one in form.suppliers)
        for group in form.buyers:
            purchases = round(runs * form.periods * group.count * group.demand)
            asked = min(group.shortlist, form.directory.results_for(group), listed)
            seats.append(
                (group.negotiator, purchases * models.buyers_turns(form, asked), purchases)
            )
            sessions += purchases * asked
        turns = sessions * form.rounds
        seats += [(one.negotiator, turns * one.count // listed, 0) for one in form.suppliers]
        return models.estimate_seats(seats)

    def begin(
        self, seed: int, model_client: ModelClient, observer: Observer | None = None
    ) -> Market:
        """A replication with the seed's draws, before its first period."""
        # A model reads the other side's words, so every move must have some.
        world = World(
            model_client,
            writes_text=self.writes_text or self.uses_models,
            free_speech=self.speech == "free",
        )
        at_once = _PURCHASES_A_CALL * models.concurrency(self.seats()) if self.uses_models else 1
        return Market(
            self.population, seed, world, observer, is_coded=self.is_coded, at_once=at_once
        )

    def reseated(self, buyers: Change, suppliers: Change) -> Self:
        """With each side's negotiators changed."""
        old = self.population
        groups = {
            "buyers": reseated(old.buyers, buyers),
            "suppliers": reseated(old.suppliers, suppliers),
        }
        return self.model_copy(update={"population": old.model_copy(update=groups)})


def market_cells(
    source: str | Path,
    vary: Mapping[str, Iterable[object]],
    settings: Mapping[str, object],
    *,
    model: str | None = None,
    supplier_model: str | None = None,
    sets_prices: bool = False,
    **options: bool,
) -> list[MarketCell]:
    """One checked cell for each combination of values. `options` are a cell's own.

    A caller that `sets_prices` itself is not held to the file's.
    """
    cells = []
    for choice in combinations(vary, MAX_CELLS):
        population = loaded_with(load_population, source, settings, choice)
        fields = {"params": params_of(choice), "population": population}
        cells.append(MarketCell.model_validate(options | fields))
    seated = [cell.with_models(model, supplier_model) for cell in cells]
    require_distinct(cells, seated, "buyers.0")
    for cell in seated:
        _check(cell)
    if all(reasons := [why_no_trade(cell.population, sets_prices) for cell in seated]):
        raise InputError(f"{Path(source).name}: there can be no deal. {reasons[0]}")
    return worded_alike(seated)


def _check(cell: MarketCell) -> None:
    """What the loader cannot: that each negotiator and pricing rule can be built."""
    for spec, _ in cell.seats():
        if spec.kind in RULES:
            raise InputError(
                f"{spec.where}: {spec.kind} sets list prices, and does not haggle. "
                f"Give it to a supplier group as `pricing: {spec.kind}`."
            )
        if spec.kind == "loyal":
            raise InputError(f"{spec.where}: any buyer can be loyal. Give it `loyalty: 5%`.")
        if spec.kind == PERSON:
            raise InputError(f"{spec.where}: a market waits for no person. Use `higgle run`.")
        parties.resolve(spec, isolated=True)
    for rule in (one.pricing for one in cell.population.suppliers):
        find_pricing(rule.kind, rule.options, rule.where)
