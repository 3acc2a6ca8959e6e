"""Which runs were lost to an outage. A lost run measures nothing, so no figure may count it."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Any

import pyarrow as pa
from msgspec import Struct

from higgle.world.simulation import Run, calls_of
from negotiation.journal import Declined, Event, Moved, Opened
from negotiation.llm.call import OUTAGES
from negotiation.people.seats import PERSON
from protocol.channel import CANNOT_SUPPLY
from protocol.rulebook import BUYER, SUPPLIER
from scenarios.schema import Scenario

CATALOGUE_ERROR = "catalogue_error"
WORKER_DIED = "worker_died"

# How a purchase ends when the winner stops answering.
_UNCONFIRMED = ("in_doubt", "unreachable", "no_record", CATALOGUE_ERROR)


class Loss(Struct, frozen=True):
    cause: str
    detail: str


def loss_of(run: Run, scenario: Scenario) -> Loss | None:
    """The run's first outage, on either side, even if the purchase went on to a deal."""
    for call in calls_of(run):
        if (failure := call.reply.failure) in OUTAGES:
            return Loss(str(failure), f"{call.party}: {call.reply.detail}")
    if live := _with_catalogues(scenario):
        for name in _silent_suppliers(run):
            if name in live:
                return Loss(CATALOGUE_ERROR, f"The catalogue of {name} gave no answer.")
    return None


def losses_in_rows(scenario: Scenario, runs: pa.Table, negotiations: pa.Table) -> dict[int, Loss]:
    """By run. Format 1 stored lost runs among the rest, and kept no journals to tell them by."""
    live = _with_catalogues(scenario)
    rows: dict[int, dict[str, Any]] = {row["run"]: row for row in runs.to_pylist()}
    losses = {}
    for one in negotiations.select(["run", "supplier", "cause"]).to_pylist():
        row, cause = rows[one["run"]], one["cause"]
        left_waiting = cause == "open" and row["cause"] == "awaiting_reply"
        silent = left_waiting or cause == "no_answer" or row["cause"] in _UNCONFIRMED
        if cause in OUTAGES:
            losses[one["run"]] = Loss(cause, row["detail"])
        elif silent and one["supplier"] in live:
            losses[one["run"]] = Loss(CATALOGUE_ERROR, row["detail"])
    return losses


def by_cause(losses: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {cause}" for cause, count in losses.items())


def _with_catalogues(scenario: Scenario) -> set[str]:
    """A person never answers in a simulation, so their silence says nothing of a catalogue."""
    sellers = scenario.suppliers
    return {one.name for one in sellers if one.catalogue and one.negotiator.kind != PERSON}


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
        elif isinstance(event, Moved) and event.act.accepts and run.finished.cause in _UNCONFIRMED:
            yield names[event.session_id]


def _left_unanswered(suppliers_events: Sequence[Event]) -> bool:
    acts = [event.act for event in suppliers_events if isinstance(event, Moved)]
    return any(
        act.sender is BUYER and act.terms is not None and act.accepts is None
        for act, reply in zip_longest(acts, acts[1:])
        if reply is None or reply.sender is not SUPPLIER
    )
