"""A sweep of simulated vendors through a person's seat. No operator ever answers."""

from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext

from msgspec import Struct

from higgle.research.statistics.intervals import Estimate, mean, wilson
from higgle.world.checks import check
from higgle.world.simulation import Simulation
from negotiation.journal import Agreed, Opened
from negotiation.people.conversation import Conversation, HandedOff, Said
from negotiation.people.seats import PERSON, Attended, read_settings
from negotiation.people.simulated import SimulatedVendor
from negotiation.people.supervisor import Supervisor
from negotiation.people.table import Table, table_of
from negotiation.view import View
from protocol.errors import InputError
from protocol.money import MINOR_PER_UNIT
from protocol.rulebook import SUPPLIER
from protocol.seeds import derive_seed
from protocol.terms import Opening, Party, Terms
from scenarios.schema import Scenario

_HOUR = 3600


class Report(Struct, frozen=True):
    """`turns` and `value_gained` are over the completed conversations."""

    simulated: bool
    runs: int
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
        yield "Completed without escalation", _spell(self.completion_rate, ".1%")
        yield "Escalated", _spell(self.escalation_rate, ".1%") + (f": {causes}" if causes else "")
        yield "Vendor's messages to agreement", _spell(self.turns, ".1f")
        yield f"Gained on list terms, {self.currency}", _spell(self.value_gained, ",.2f")
        yield "Offers not read as meant", f"{self.misread:,} in {self.messages:,} messages"


class _Outcome(Struct, frozen=True):
    escalation: str
    gained_minor: int | None
    messages: int
    misread: int


async def rehearse(scenario: Scenario, runs: int, seed: int) -> Report:
    rehearsal = _Rehearsal(check(scenario))
    outcomes = [await rehearsal.run(derive_seed(seed, "vendor", str(n))) for n in range(runs)]
    escalations = Counter(one.escalation for one in outcomes if one.escalation)
    gains = [(one.gained_minor, one.messages) for one in outcomes if one.gained_minor is not None]
    return Report(
        simulated=True,
        runs=runs,
        currency=scenario.currency,
        completion_rate=wilson(len(gains), runs),
        escalation_rate=wilson(escalations.total(), runs),
        escalations=dict(escalations.most_common()),
        turns=mean([messages for _, messages in gains]),
        value_gained=mean([gained / MINOR_PER_UNIT for gained, _ in gains]),
        messages=sum(one.messages for one in outcomes),
        misread=sum(one.misread for one in outcomes),
    )


class _Rehearsal:
    def __init__(self, scenario: Scenario) -> None:
        seats = [n for n, one in enumerate(scenario.suppliers) if one.negotiator.kind == PERSON]
        if len(seats) != 1 or scenario.buyer.negotiator.kind == PERSON:
            raise InputError(
                "To simulate vendors, give exactly one supplier `negotiator: person`, and the "
                "buyer an agent."
            )
        self._seat = seats[0]
        self._vendor = scenario.suppliers[self._seat]
        self._sources = read_settings(self._vendor.negotiator.options).sources
        self._simulation = Simulation(scenario)
        self._make_agent = self._simulation.buyer_negotiator

    async def run(self, seed: int) -> _Outcome:
        simulation, name, talk = self._simulation, self._vendor.name, Conversation()
        vendor = SimulatedVendor(
            talk,
            self._table,
            lambda table: Supervisor(talk, table, table.step * _HOUR, self._sources),
        )
        simulation.supplier_negotiators[self._seat] = lambda: vendor
        simulation.buyer_negotiator = lambda: Attended(
            self._make_agent(), lambda other: nullcontext(talk if other == name else None), int
        )
        events = (await simulation.run(seed)).events
        escalation = next((entry.cause for entry in talk.all(HandedOff)), "")
        agreed = {event.session_id for event in events if isinstance(event, Agreed)}
        gained = None
        for opened in (event for event in events if isinstance(event, Opened)):
            opening = opened.opening
            is_done = opening.supplier.name == name and opening.session_id in agreed
            if is_done and talk.stake and not escalation:
                terms = table_of(opened, SUPPLIER, events).offers[-1].terms
                saving = talk.stake.equivalent(opening.list_terms) - talk.stake.equivalent(terms)
                gained = saving * terms.quantity
        messages = sum(said.author == "person" for said in talk.all(Said))
        return _Outcome(escalation, gained, messages, vendor.misread)

    def _table(self, view: View) -> Table:
        """A negotiator is not shown the opening, so one is made from its view."""
        bid = view.their_offers[0].terms
        listed: Terms = (
            view.valuation.list_terms if view.valuation else bid.at_price(view.list_price_minor)
        )
        buyer, supplier = Party(view.counterparty, ""), Party(self._vendor.name, "")
        opening = Opening(
            "",
            0,
            buyer,
            supplier,
            "",
            view.item,
            view.currency,
            view.rounds,
            listed,
            view.negotiable,
        )
        offers = sorted((*view.their_offers, *view.my_offers), key=lambda offer: offer.round)
        return Table(opening, SUPPLIER, tuple(offers))


def _spell(estimate: Estimate, form: str) -> str:
    if estimate.value is None:
        return "none to measure"
    if estimate.low is None or estimate.high is None:
        return f"{estimate.value:{form}}"
    return f"{estimate.value:{form}} (95% interval {estimate.low:{form}} to {estimate.high:{form}})"
