"""Which runs were lost to an outage. A lost run measures nothing, so no figure may count it."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest

import pyarrow as pa
from msgspec import Struct

from higgle.research.tables import SCHEMAS
from higgle.world.simulation import Run, calls_of
from negotiation.journal import Declined, Event, Moved, Opened
from negotiation.llm.call import OUTAGES
from negotiation.people.seats import PERSON
from protocol.channel import CANNOT_SUPPLY
from protocol.rulebook import BUYER, SUPPLIER
from protocol.text import clean
from scenarios.schema import Scenario

CATALOGUE_ERROR = "catalogue_error"
WORKER_DIED = "worker_died"

# How a purchase ends when the winner stops answering.
UNCONFIRMED = ("in_doubt", "unreachable", "no_record", CATALOGUE_ERROR)


class Loss(Struct, frozen=True):
    cause: str
    detail: str


def loss_of(run: Run, scenario: Scenario) -> Loss | None:
    """The run's first outage, on either side, even if the purchase went on to a deal."""
    for call in calls_of(run):
        if (failure := call.reply.failure) in OUTAGES:
            return Loss(str(failure), f"{call.party}: {call.reply.detail}")
    if live := with_catalogues(scenario):
        for name in _silent_suppliers(run):
            if name in live:
                detail = f"The catalogue of {name} gave no answer. It is {live[name]}."
                return Loss(CATALOGUE_ERROR, detail)
    return None


def lost_table(cell: int, lost: Sequence[tuple[int, int, Loss]]) -> pa.Table:
    """From each lost run's number, seed and loss."""
    rows = [(cell, run, seed, loss.cause, clean(loss.detail)) for run, seed, loss in lost]
    schema = SCHEMAS["lost"]
    return pa.table([*zip(*rows, strict=True)], schema=schema) if rows else schema.empty_table()


def by_cause(losses: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {cause}" for cause, count in losses.items())


def with_catalogues(scenario: Scenario) -> dict[str, str]:
    """A person never answers in a simulation, so their silence says nothing of a catalogue."""
    sellers = (one for one in scenario.suppliers if one.negotiator.kind != PERSON)
    return {one.name: one.catalogue for one in sellers if one.catalogue}


def _silent_suppliers(run: Run) -> Iterator[str]:
    """Those that left an enquiry, an offer or the binding acceptance unanswered."""
    names = {}
    for event in run.events:
        if isinstance(event, Declined) and event.cause not in CANNOT_SUPPLY:
            yield event.supplier
        elif isinstance(event, Opened):
            session_id = event.opening.session_id
            names[session_id] = event.opening.supplier.name
            if _left_unanswered(run.journal.read(session_id)):
                yield names[session_id]
        elif isinstance(event, Moved) and event.act.accepts and run.finished.cause in UNCONFIRMED:
            yield names[event.session_id]


def _left_unanswered(suppliers_events: Sequence[Event]) -> bool:
    acts = [event.act for event in suppliers_events if isinstance(event, Moved)]
    return any(
        act.sender is BUYER and act.terms is not None and act.accepts is None
        for act, reply in zip_longest(acts, acts[1:])
        if reply is None or reply.sender is not SUPPLIER
    )
