"""Purchases in memory: the one engine, with nothing signed, stored or sent, and no real rail."""

from collections.abc import Sequence
from inspect import iscoroutinefunction

from msgspec import Struct

from buyer_agent.purchase import Buyer, Purchase
from higgle import parties
from higgle.networks import local_network
from negotiation.catalogue import Factory
from negotiation.journal import Event, Finished, MemoryJournal
from negotiation.seat import Runtime
from protocol.errors import InputError
from protocol.notary import TrustingNotary
from scenarios.schema import Scenario
from settlement.ledger import MemoryLedger
from settlement.rails.memory import MemoryRail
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
    """One scenario, ready to run with any seed. Pass it what `market.check` returned."""

    def __init__(self, scenario: Scenario, *, writes_text: bool = False) -> None:
        if scenario.remote is not None:
            raise InputError(
                "Suppliers that others run cannot be simulated: their costs are their own. "
                "List the suppliers in the scenario, or make one purchase with `higgle run`."
            )
        self.scenario = scenario
        self.buyer_negotiator = parties.resolve(scenario.buyer.negotiator)
        self.supplier_negotiators = [parties.resolve(one.negotiator) for one in scenario.suppliers]
        self._brief = parties.brief_of(scenario)
        self._mandate = parties.mandate_of(scenario)
        self._writes_text = writes_text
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
            )
            for spec, negotiator in zip(scenario.suppliers, self.supplier_negotiators, strict=True)
        ]
        runtime = self._runtime("buyer", journal)
        buyer = Buyer(
            self._brief, self._mandate, self.buyer_negotiator, runtime, ledger, MemoryRail()
        )
        network = local_network(suppliers, self._concurrent)
        finished = await Purchase(_PURCHASE_ID, buyer, network, seed).run()
        return Run(finished, journal.read(_PURCHASE_ID), journal, suppliers, ledger)

    def _runtime(self, did: str, journal: MemoryJournal) -> Runtime:
        return Runtime(TrustingNotary(did), journal, _stopped_clock, self._writes_text)


def _waits(factory: Factory) -> bool:
    """Whether the factory's negotiators are async, told without building one."""
    return iscoroutinefunction(getattr(getattr(factory, "func", factory), "decide", None))


def _stopped_clock() -> int:
    return 0
