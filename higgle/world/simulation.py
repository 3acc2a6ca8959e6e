"""Purchases in memory: the one engine, with nothing signed, stored or sent, and no real rail."""

from collections.abc import Sequence
from inspect import iscoroutinefunction

from msgspec import Struct

from buyer_agent.mandate import Mandate
from buyer_agent.purchase import Buyer, Purchase
from higgle.world import parties
from higgle.world.mandates import simulated_warrant
from higgle.world.models import connect, uses_models
from higgle.world.networks import local_network
from negotiation.guards import Guards
from negotiation.journal import Called, Event, Finished, MemoryJournal, Opened
from negotiation.llm.call import Call
from negotiation.llm.client import ModelClient
from negotiation.registry import Factory
from negotiation.seat import Runtime
from protocol.errors import InputError
from protocol.notary import TrustingNotary
from scenarios.schema import Scenario
from settlement.ledger import MemoryLedger
from settlement.rails.memory import MemoryRail
from supplier_agents.authority.authority import Authority
from supplier_agents.authority.claims import MemoryClaims
from supplier_agents.inventory import MemoryInventory
from supplier_agents.supplier import Supplier

_PURCHASE_ID = "simulated"


class Run(Struct, frozen=True):
    """`events` is the buyer's journal. `journal` also has each supplier's, by session id."""

    finished: Finished
    events: Sequence[Event]
    journal: MemoryJournal
    suppliers: Sequence[Supplier]
    ledger: MemoryLedger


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
            simulated_warrant(one, scenario, f"supplier {one.name}", "buyer")
            for one in scenario.suppliers
        ]
        self._brief = parties.brief_of(scenario)
        self._mandate = mandate or parties.mandate_of(scenario)
        # A model reads the other side's words, so they must be those of a stored run.
        self._writes_text = writes_text or uses_models(scenario)
        self._model_client = model_client or connect(scenario)
        self._guards = guards or Guards()
        self._concurrent = any(map(_waits, self.supplier_negotiators))

    async def run(self, seed: int) -> Run:
        scenario, journal, ledger = self.scenario, MemoryJournal(), MemoryLedger()
        suppliers = [
            parties.build_supplier(
                spec,
                scenario.currency,
                seed,
                negotiator,
                MemoryInventory(),
                self._runtime(f"supplier {spec.name}", journal),
                Authority(warrant, MemoryClaims(), None, _stopped_clock) if warrant else None,
            )
            for spec, negotiator, warrant in zip(
                scenario.suppliers, self.supplier_negotiators, self._warrants, strict=True
            )
        ]
        runtime = self._runtime("buyer", journal)
        buyer = Buyer(
            self._brief, self._mandate, self.buyer_negotiator, runtime, ledger, MemoryRail()
        )
        network = local_network(suppliers, self._concurrent, journal)
        finished = await Purchase(_PURCHASE_ID, buyer, network, seed).run()
        return Run(finished, journal.read(_PURCHASE_ID), journal, suppliers, ledger)

    def _runtime(self, did: str, journal: MemoryJournal) -> Runtime:
        return Runtime(
            TrustingNotary(did),
            journal,
            _stopped_clock,
            self._writes_text,
            self._guards,
            self._model_client,
        )


def calls_of(run: Run) -> list[Call]:
    """Every call to a model: the buyer's, and then each supplier's."""
    sessions = [event.opening.session_id for event in run.events if isinstance(event, Opened)]
    streams = [run.events, *map(run.journal.read, sessions)]
    return [event.call for stream in streams for event in stream if isinstance(event, Called)]


def _waits(factory: Factory) -> bool:
    """Whether the factory's negotiators are async, told without building one."""
    return iscoroutinefunction(getattr(getattr(factory, "func", factory), "decide", None))


def _stopped_clock() -> int:
    return 0
