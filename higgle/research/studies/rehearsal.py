"""A sweep of simulated vendors through a person's seat. No operator ever answers."""

from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from typing import ClassVar

import pyarrow as pa
from msgspec import Struct

from higgle.research.cell import Cell
from higgle.research.runner.folder import Folder
from higgle.research.runner.job import FAILURES, Chunk, PurchaseJob, failures_of
from higgle.research.runner.outages import Loss
from higgle.research.statistics.intervals import Estimate, mean, wilson
from higgle.research.tables import schema
from higgle.world.simulation import Run
from negotiation.people.conversation import Conversation
from negotiation.people.entries import HandedOff
from negotiation.people.seats import PERSON, Attended, read_settings
from negotiation.people.simulated import SimulatedVendor
from negotiation.people.supervisor import Supervisor
from negotiation.people.table import Table
from negotiation.view import View
from protocol.currencies import currency_of
from protocol.errors import InputError
from protocol.money import minor_per_unit
from protocol.rulebook import SUPPLIER
from protocol.seeds import derive_seed
from protocol.terms import Opening, Party, Terms

_HOUR = 3600
_CHUNK_RUNS = 100


class RehearsalReport(Struct, frozen=True):
    """`turns` and `value_gained` are over the completed conversations."""

    simulated: bool
    runs: int
    complete: bool
    lost: int
    unplayed: int
    currency: str
    completion_rate: Estimate
    escalation_rate: Estimate
    escalations: dict[str, int]
    turns: Estimate
    value_gained: Estimate
    messages: int
    misread: int

    def fields(self) -> Iterator[tuple[str, str]]:
        causes = ", ".join(
            f"{n} {cause.replace('_', ' ')}" for cause, n in self.escalations.items()
        )
        form = f",.{currency_of(self.currency).places}f"
        yield "Completed without escalation", _spell(self.completion_rate, ".1%")
        yield "Escalated", _spell(self.escalation_rate, ".1%") + (f": {causes}" if causes else "")
        yield "Vendor's messages to agreement", _spell(self.turns, ".1f")
        yield f"Gained on list terms, {self.currency}", _spell(self.value_gained, form)
        yield "Offers not read as meant", f"{self.misread:,} in {self.messages:,} messages"


class RehearsalJob(PurchaseJob[Cell]):
    command, unit = "conversations simulate", "vendors"
    schemas: ClassVar = {
        "runs": schema(
            seed=pa.int64(),
            escalation=pa.string(),
            gained_minor=pa.int64(),
            messages=pa.int32(),
            misread=pa.int32(),
            **FAILURES,
        )
    }

    def __init__(self, chunk: Chunk[Cell]) -> None:
        scenario = chunk.cell.scenario
        seats = [n for n, one in enumerate(scenario.suppliers) if one.negotiator.kind == PERSON]
        if len(seats) != 1 or scenario.buyer.negotiator.kind == PERSON:
            raise InputError(
                "To simulate vendors, give exactly one supplier `negotiator: person`, and the "
                "buyer an agent."
            )
        super().__init__(chunk)
        self._name = scenario.suppliers[seats[0]].name
        self._sources = read_settings(scenario.suppliers[seats[0]].negotiator.options).sources
        make_agent = self.simulation.buyer_negotiator
        self.simulation.supplier_negotiators[seats[0]] = lambda: self._vendor
        self.simulation.buyer_negotiator = lambda: Attended(
            make_agent(),
            lambda other: nullcontext(self._talk if other == self._name else None),
            int,
        )

    @staticmethod
    def run_seed(seed: int, run: int) -> int:
        return derive_seed(seed, "vendor", str(run))

    @staticmethod
    def most_runs(cell: Cell) -> int:
        return min(PurchaseJob.most_runs(cell), _CHUNK_RUNS)

    async def play(self, run: int, seed: int) -> Loss | None:
        self._talk = talk = Conversation()
        self._vendor = SimulatedVendor(
            talk,
            self._table,
            lambda table: Supervisor(talk, table, table.step * _HOUR, self._sources),
        )
        return await super().play(run, seed)

    def keep(self, run: int, seed: int, played: Run) -> None:
        talk = self._talk
        escalation = next((entry.cause for entry in talk.all(HandedOff)), "")
        gained = None
        for session in played.log.sessions.values():
            if session.supplier == self._name and session.agreed and talk.stake and not escalation:
                opening, (_, terms) = session.opening, session.offers()[-1]
                saving = talk.stake.equivalent(opening.list_terms) - talk.stake.equivalent(terms)
                gained = saving * terms.quantity
        counts = failures_of(played) | {"messages": talk.messages, "misread": self._vendor.misread}
        self.add("runs", run, seed=seed, escalation=escalation, gained_minor=gained, **counts)

    def _table(self, view: View) -> Table:
        """A negotiator is not shown the opening, so one is made from its view."""
        bid = view.their_offers[0].terms
        listed: Terms = (
            view.valuation.list_terms if view.valuation else bid.at_price(view.list_price_minor)
        )
        buyer, supplier = Party(view.counterparty, ""), Party(self._name, "")
        opening = Opening(
            "",
            0,
            buyer,
            supplier,
            "",
            view.currency,
            view.rounds,
            listed,
            view.negotiable,
        )
        offers = sorted((*view.their_offers, *view.my_offers), key=lambda offer: offer.round)
        return Table(opening, SUPPLIER, tuple(offers))


def summarise(folder: Folder[Cell]) -> RehearsalReport:
    rows = list(folder.rows())
    escalations = Counter(row["escalation"] for row in rows if row["escalation"])
    agreed = [row for row in rows if row["gained_minor"] is not None]
    return RehearsalReport(
        simulated=True,
        runs=len(rows),
        currency=(currency := folder.manifest.cells[0].scenario.currency),
        completion_rate=wilson(len(agreed), len(rows)),
        escalation_rate=wilson(escalations.total(), len(rows)),
        escalations=dict(escalations.most_common()),
        turns=mean([row["messages"] for row in agreed]),
        value_gained=mean([row["gained_minor"] / minor_per_unit(currency) for row in agreed]),
        messages=sum(row["messages"] for row in rows),
        misread=sum(row["misread"] for row in rows),
        **folder.completion().fields(),
    )


def _spell(estimate: Estimate, form: str) -> str:
    if estimate.value is None:
        return "none to measure"
    if estimate.low is None or estimate.high is None:
        return f"{estimate.value:{form}}"
    return f"{estimate.value:{form}} (95% interval {estimate.low:{form}} to {estimate.high:{form}})"
