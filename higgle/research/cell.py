"""A cell: one setting, of which a job plays many independent runs."""

from abc import abstractmethod
from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import Any, Self, TypeVar

from pydantic import BaseModel, ConfigDict

from higgle.world import models
from negotiation.llm.client import ModelClient
from negotiation.llm.recording import Recording
from negotiation.llm.settings import KIND, read_settings
from negotiation.llm.token_prices import STAND_IN
from negotiation.registry import BUILT_IN, mover_of
from protocol.entry_points import plain_name
from protocol.rulebook import Side
from scenarios.schema import NegotiatorSpec, Scenario, Speech, Trade, substance

Param = str | int | float
Change = Callable[[NegotiatorSpec], NegotiatorSpec]


class BaseCell(BaseModel):
    """What the runner needs of any cell. `params` has the values that were varied.

    With `writes_text`, every move is worded as it is made, even one that nobody drafted. Models'
    replies come from the recording that `replay` names.
    """

    model_config = ConfigDict(frozen=True)

    params: dict[str, Param] = {}
    writes_text: bool = False
    replay: str | None = None

    @property
    @abstractmethod
    def trade(self) -> Trade:
        """The scenario or the population."""

    @property
    @abstractmethod
    def speech(self) -> Speech: ...

    @abstractmethod
    def seats(self) -> list[tuple[NegotiatorSpec, Side]]: ...

    @abstractmethod
    def with_negotiators(self, change: Change) -> Self: ...

    @abstractmethod
    def live_estimate(self, runs: int) -> models.CostEstimate:
        """What its models would cost if every round were played, and none were replayed."""

    def catalogues(self) -> list[str]:
        return []

    def other_plugins(self) -> list[str]:
        """The `source:Class` of each that is no negotiator and no catalogue."""
        return []

    def notices(self) -> tuple[str, ...]:
        """Warnings from loading it."""
        return ()

    def substance(self) -> dict[str, Any]:
        """All of it that bears on a result, as plain data."""
        options = self.model_dump(mode="json", exclude={"params", "scenario", "population"})
        return {**substance(self.trade), "name": "", **options}

    def connect(self, max_cost_usd: Decimal | None, replay: Recording | None) -> ModelClient:
        return models.connect_seats(self.seats(), self.trade, max_cost_usd, replay)

    def estimate(self, runs: int = 1) -> models.CostEstimate:
        live = self.live_estimate(runs)
        return live if self.replay is None else models.CostEstimate(live.calls, Decimal(0))

    @property
    def label(self) -> str:
        pairs = ", ".join(f"{path}={value}" for path, value in self.params.items())
        return pairs or self.trade.name

    @property
    def uses_models(self) -> bool:
        return any(spec.kind == KIND for spec, _ in self.seats())

    @property
    def is_coded(self) -> bool:
        """Whether every negotiator is a built-in one, which answers at once."""
        movers = (mover_of(spec.kind, spec.options) for spec, _ in self.seats())
        return all(plain_name(kind) in BUILT_IN for kind in movers)

    @property
    def calls_servers(self) -> bool:
        """Whether it asks a model other than the stand-in, which answers at once."""
        specs = (spec for spec, _ in self.seats() if spec.kind == KIND and self.replay is None)
        return any(read_settings(spec.options).served_by != STAND_IN for spec in specs)


class Cell(BaseCell):
    """A cell whose runs are played from a scenario."""

    scenario: Scenario

    @property
    def trade(self) -> Scenario:
        return self.scenario

    @property
    def speech(self) -> Speech:
        return self.scenario.speech

    def seats(self) -> list[tuple[NegotiatorSpec, Side]]:
        return models.seats_of(self.scenario)

    def catalogues(self) -> list[str]:
        return [one.catalogue for one in self.scenario.suppliers if one.catalogue]

    def notices(self) -> tuple[str, ...]:
        return self.scenario.notices

    def with_negotiators(self, change: Change) -> Self:
        buyer, *sellers = reseated((self.scenario.buyer, *self.scenario.suppliers), change)
        scenario = self.scenario.model_copy(update={"buyer": buyer, "suppliers": tuple(sellers)})
        return self.model_copy(update={"scenario": scenario})

    def live_estimate(self, runs: int) -> models.CostEstimate:
        return models.estimate(self.scenario, runs)


_Cell = TypeVar("_Cell", bound=BaseCell)


def worded_alike(cells: list[_Cell]) -> list[_Cell]:
    """Free speech words every move. So must the cells beside it, or they would differ in more."""
    if all(cell.speech == "guarded" for cell in cells):
        return cells
    return [cell.model_copy(update={"writes_text": True}) for cell in cells]


def reseated(parties: Iterable[Any], change: Change) -> tuple[Any, ...]:
    """Buyers, suppliers or a market's groups, each with its negotiator changed."""
    return tuple(one.model_copy(update={"negotiator": change(one.negotiator)}) for one in parties)
