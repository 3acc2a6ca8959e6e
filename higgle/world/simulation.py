"""Purchases in memory: the one engine, with nothing signed, stored or sent, and no real rail."""

from collections.abc import Sequence
from functools import cached_property

from msgspec import Struct

from buyer_agent.mandate import Mandate
from buyer_agent.purchase import Purchase
from higgle.store.log import PurchaseLog
from higgle.world import parties
from higgle.world.drivers import Driver
from higgle.world.mandates import simulated_warrant
from higgle.world.models import connect, uses_models
from higgle.world.world import World
from negotiation.journal import Event, Finished, MemoryJournal
from negotiation.llm.client import ModelClient
from negotiation.text.guards import Guards
from protocol.errors import InputError
from scenarios.schema import Scenario
from settlement.ledger import Ledger
from settlement.rails.memory import MemoryRail
from supplier_agents.authority.authority import Authority
from supplier_agents.authority.claims import MemoryClaims
from supplier_agents.supplier import Supplier

_PURCHASE_ID = "simulated"


class Run(Struct, frozen=True, dict=True):
    """`events` is the buyer's journal. `journal` also has each supplier's, by session id."""

    finished: Finished
    events: Sequence[Event]
    journal: MemoryJournal
    suppliers: Sequence[Supplier]
    ledger: Ledger

    @cached_property
    def log(self) -> PurchaseLog:
        """Both sides of the purchase."""
        return PurchaseLog(self.events, lambda opening: self.journal.read(opening.session_id))


class Simulation:
    """One scenario, ready to run with any seed. Pass it what `check` returned.

    For research, `guards` and `mandate` may be weaker ones. Only here, where no real rail is.
    """

    def __init__(
        self,
        scenario: Scenario,
        *,
        writes_text: bool = False,
        model_client: ModelClient | None = None,
        guards: Guards | None = None,
        mandate: Mandate | None = None,
    ) -> None:
        if scenario.remote is not None:
            raise InputError(
                "Suppliers that others run cannot be simulated: their costs are their own. "
                "List the suppliers in the scenario, or make one purchase with `higgle run`."
            )
        self.scenario = scenario
        self.buyer_negotiator = parties.resolve(scenario.buyer.negotiator)
        self.supplier_negotiators = [parties.resolve(one.negotiator) for one in scenario.suppliers]
        self._warrants = [
            simulated_warrant(one, scenario, f"supplier {one.name}", f"buyer {scenario.buyer.name}")
            for one in scenario.suppliers
        ]
        self._brief = parties.brief_of(scenario)
        self._mandate = mandate or parties.mandate_of(scenario)
        # A model reads the other side's words, so they must be those of a stored run.
        self._writes_text = writes_text or uses_models(scenario)
        self._model_client = model_client or connect(scenario)
        self._guards = guards or Guards()

    def play(self, seed: int) -> Run:
        """In a plain loop."""
        world, driver = self.begin(seed)
        return _run_of(world, driver.run())

    async def run(self, seed: int) -> Run:
        """In the event loop, where models and `async` plugins answer at the same time."""
        world, driver = self.begin(seed)
        return _run_of(world, await driver.run_async())

    def begin(self, seed: int) -> tuple[World, Driver]:
        """A new world with the seed's draws, and its one purchase, not yet begun."""
        scenario = self.scenario
        world = World(
            self._model_client,
            guards=self._guards,
            writes_text=self._writes_text,
            free_speech=scenario.speech == "free",
        )
        for spec, negotiator, warrant in zip(
            scenario.suppliers, self.supplier_negotiators, self._warrants, strict=True
        ):
            authority = Authority(warrant, MemoryClaims(), None, world.clock) if warrant else None
            world.add_from_file(spec, scenario.currency, seed, negotiator, authority)
        purchase = Purchase(
            _PURCHASE_ID, world.buyer(self._brief, self._mandate), MemoryRail(), seed
        )
        return world, Driver(purchase, self.buyer_negotiator, world.network())


def _run_of(world: World, finished: Finished) -> Run:
    events, suppliers = world.journal.read(_PURCHASE_ID), list(world.suppliers.values())
    return Run(finished, events, world.journal, suppliers, world.ledger)
