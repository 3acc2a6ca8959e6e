"""Which runs were lost to an outage. A lost run measures nothing, so no figure may count it."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest

import pyarrow as pa
from msgspec import Struct

from higgle.research.tables import SCHEMAS
from higgle.store.log import PurchaseLog, SessionLog
from higgle.world.simulation import Run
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
    if (loss := model_outage(run.log)) is not None:
        return loss
    if live := with_catalogues(scenario):
        for name in _silent_suppliers(run.log):
            if name in live:
                detail = f"The catalogue of {name} gave no answer. It is {live[name]}."
                return Loss(CATALOGUE_ERROR, detail)
    return None


def model_outage(log: PurchaseLog) -> Loss | None:
    calls = (call for call in log.calls if call.reply.failure in OUTAGES)
    return next((Loss(str(n.reply.failure), f"{n.party}: {n.reply.detail}") for n in calls), None)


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


def _silent_suppliers(log: PurchaseLog) -> Iterator[str]:
    """Those that left an enquiry, an offer or the binding acceptance unanswered."""
    yield from (one.supplier for one in log.declined if one.cause not in CANNOT_SUPPLY)
    for one in log.sessions.values():
        is_unconfirmed = one.is_bound and log.finished.cause in UNCONFIRMED
        if is_unconfirmed or (one.theirs is not None and _left_unanswered(one.theirs)):
            yield one.supplier


def _left_unanswered(sale: SessionLog) -> bool:
    acts = [move.act for move in sale.moves]
    return any(
        act.sender is BUYER and act.terms is not None and act.accepts is None
        for act, reply in zip_longest(acts, acts[1:])
        if reply is None or reply.sender is not SUPPLIER
    )
