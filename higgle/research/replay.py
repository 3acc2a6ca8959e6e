"""One purchase again, move by move, with what each side kept to itself if that is asked for."""

from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from msgspec import Struct
from msgspec.structs import replace

from higgle.store.journal import StoredJournal
from higgle.store.log import PurchaseLog
from higgle.store.purchases import suppliers_journal
from higgle.store.result import Ending, GuardAction, TranscriptLine
from higgle.store.store import Store
from higgle.world import parties
from negotiation.journal import Agreed, Event, Moved, Outcome
from protocol.errors import HiggleError, InputError
from protocol.money import Price, to_decimal
from protocol.rulebook import BUYER, SUPPLIER, Move, Side
from scenarios.schema import Scenario

if TYPE_CHECKING:
    from higgle.research.sweeps.results import Results
    from higgle.research.tables import Tables


class Step(TranscriptLine, frozen=True):
    """`why` is the mover's private reason, and None unless private values are revealed."""

    why: str | None = None


class SupplierSecrets(Struct, frozen=True):
    """`agreed_why` is the buyer's reason for taking this supplier's last word."""

    supplier: str
    cost: Decimal
    negotiator: str
    situation: str
    agreed_why: str


class Secrets(Struct, frozen=True):
    reservation_price: Decimal
    hard_cap: Decimal
    budget: Decimal | None
    negotiator: str
    suppliers: tuple[SupplierSecrets, ...]


class Replay(Struct, frozen=True, kw_only=True):
    """`source` is where the moves come from. `note` says what has changed since the sweep."""

    title: str
    source: Literal["played", "tables", "journals"]
    note: str = ""
    seed: int
    currency: str
    outcome: Outcome
    cause: str
    detail: str
    supplier: str | None
    unit_price: Decimal | None
    negotiations: tuple[Ending, ...]
    guards: tuple[GuardAction, ...]
    transcript: tuple[Step, ...]
    private: Secrets | None = None


async def replay_run(
    results: "Results", cell: int, run: int, reveal: bool, trusted: bool = False
) -> Replay:
    """A sweep's run, with the moves that were stored and never with others.

    It is played again from its seed, for its words. If that gives other rows because something has
    changed since the sweep, it is read from the tables instead. So it is if it needs a stranger's
    plugin, unless the folder is `trusted`.
    """
    from higgle.research.rows import Rows
    from higgle.research.runner.outages import loss_of

    stored, setting = _stored(results, cell, run), results.manifest.cells[cell]
    (row,) = stored["runs"].to_pylist()
    if row["cause"] in ("timeout", "process_exit") and not row["offers"]:
        # It hung, or ended its worker, and would do the same to this process.
        raise HiggleError(f"Run {run} failed, and has no moves to show. {row['detail']}")
    title, scenario, seed = f"{setting.label}, run {run}", setting.scenario, row["seed"]
    change = None
    try:
        player = results.player(cell)
        if not trusted and (plugin := player.foreign_plugin()) is not None:
            why = f"it needs the folder's {Path(plugin).name}, and only --run-plugins runs that"
            return _from_tables(title, scenario, stored, why, reveal)
        change = player.change()
        played = await player.play(seed)
    except HiggleError as error:
        return _from_tables(title, scenario, stored, change or str(error).rstrip("."), reveal)
    rows = Rows(cell, setting)
    rows.add(run, seed, played)
    if (difference := _difference(stored, rows.tables())) is None:
        told = _tell(title, "played", scenario, seed, played.events, played.journal.read, reveal)
        return replace(told, note=f"Its words and reasons may differ: {change}." if change else "")
    if (loss := loss_of(played, scenario)) is not None:
        change = change or loss.detail.rstrip(".")
    if change is not None:
        return _from_tables(title, scenario, stored, change, reveal)
    raise HiggleError(
        f"Run {run} did not come out as it was stored: {difference}. Either a negotiator does not "
        "draw its randomness from `view.seed`, or a catalogue now gives other figures. "
        "The moves that were made are in the sweep's `offers` table."
    )


def replay_purchase(store: Store, purchase_id: str, reveal: bool) -> Replay:
    """Read a stored purchase from its journals. Nothing is run."""
    order = store.order(purchase_id)
    buyer = store.identity(BUYER, order.scenario.buyer.name)
    events = StoredJournal(store.database, buyer.did).read(order.id)
    openings = PurchaseLog(events).openings

    def theirs(session_id: str) -> Sequence[Event]:
        return suppliers_journal(store, openings[session_id])

    title = f"{order.scenario.name}, {order.id}"
    return _tell(title, "journals", order.scenario, order.seed, events, theirs, reveal)


def _stored(results: "Results", cell: int, run: int) -> "Tables":
    from higgle.research.lookup import rows_of

    manifest = results.manifest
    if not 0 <= cell < len(manifest.cells):
        raise InputError(f"There is no cell {cell}. Give --cell 0 to {len(manifest.cells) - 1}.")
    if not 0 <= run < manifest.runs:
        raise InputError(f"There is no run {run}. Give --run 0 to {manifest.runs - 1}.")
    tables = rows_of(results, cell, [run])
    for lost in tables["lost"].to_pylist():
        raise HiggleError(
            f"Run {run} was lost ({lost['cause']}), and has no moves to show. {lost['detail']} "
            "Run the sweep's command again."
        )
    if not len(tables["runs"]):
        raise InputError(f"Run {run} has not been played yet. Run the sweep's command again.")
    return tables


def _difference(stored: "Tables", played: "Tables") -> str | None:
    for name in ("runs", "negotiations", "offers"):
        before, now = stored[name].to_pylist(), played[name].to_pylist()
        if len(before) != len(now):
            return f"it had {len(before)} {name}, and now has {len(now)}"
        for old, new in zip(before, now, strict=True):
            # A replay pays for no model, and a crash's detail names a line of a file.
            for column in sorted(old.keys() - {"model_cost", "detail"}):
                if old[column] != new.get(column):
                    return f"{name}.{column} was {old[column]}, and is now {new.get(column)}"
    return None


def _from_tables(
    title: str, scenario: Scenario, stored: "Tables", why: str, reveal: bool
) -> Replay:
    """The tables hold every move that names a price, and neither words nor private reasons."""
    (row,), sides = stored["runs"].to_pylist(), stored["negotiations"].to_pylist()
    steps = [
        Step(
            one["round"], one["supplier"], Side(one["sender"]), Move(one["move"]), price, "", False
        )
        for one in stored["offers"].to_pylist()
        for price in [to_decimal(one["unit_price_minor"])]
    ]
    endings = [
        Ending(
            one["supplier"],
            one["cause"],
            f"Guards that acted: {', '.join(one['guards'])}." if one["guards"] else "",
            to_decimal(one["list_price_minor"]),
            _amount(one["last_ask_minor"]),
            one["trust"],
        )
        for one in sides
    ]
    known = {one["supplier"]: (one["cost_minor"], "") for one in sides}
    return Replay(
        title=title,
        source="tables",
        note=f"It was not played again: {why}.",
        seed=row["seed"],
        currency=scenario.currency,
        outcome=row["outcome"],
        cause=row["cause"],
        detail=row["detail"],
        supplier=row["supplier"],
        unit_price=_amount(row["unit_price_minor"]),
        negotiations=tuple(endings),
        guards=(),
        transcript=tuple(steps),
        private=_secrets(scenario, row["seed"], known) if reveal else None,
    )


def _amount(minor: int | None) -> Decimal | None:
    return None if minor is None else to_decimal(minor)


def _tell(
    title: str,
    source: Literal["played", "journals"],
    scenario: Scenario,
    seed: int,
    events: Sequence[Event],
    theirs: Callable[[str], Sequence[Event]],
    reveal: bool,
) -> Replay:
    story = PurchaseLog(events)
    sides = {session_id: theirs(session_id) for session_id in story.openings}
    for session_id, side in sides.items():
        story.add_suppliers_side(session_id, side)
    winner = story.endings[story.winner] if story.winner else None
    steps = [
        Step(*(getattr(line, f) for f in TranscriptLine.__struct_fields__))
        for line in story.transcript
    ]
    if reveal:
        whys = _reasons(events, sides)
        steps = [replace(step, why=why) for step, why in zip(steps, whys, strict=True)]
    return Replay(
        title=title,
        source=source,
        seed=seed,
        currency=scenario.currency,
        outcome=story.finished.outcome,
        cause=story.finished.cause,
        detail=story.finished.detail,
        supplier=winner.supplier if winner else None,
        unit_price=winner.last_price if winner else None,
        negotiations=(*story.endings.values(), *story.declined),
        guards=tuple(story.guards),
        transcript=tuple(steps),
        private=_secrets(scenario, seed, _known(scenario, seed, story, events)) if reveal else None,
    )


def _reasons(events: Sequence[Event], sides: dict[str, Sequence[Event]]) -> Iterator[str]:
    """One for each move. A supplier's reason is in its own journal, and never in the buyer's."""
    suppliers = {
        (session_id, event.act.sequence): event.why
        for session_id, side in sides.items()
        for event in side
        if isinstance(event, Moved) and event.act.sender is SUPPLIER
    }
    for event in events:
        if isinstance(event, Moved):
            key = (event.session_id, event.act.sequence)
            yield event.why if event.act.sender is BUYER else suppliers.get(key, "")


def _known(
    scenario: Scenario, seed: int, story: PurchaseLog, events: Sequence[Event]
) -> dict[str, tuple[Price, str]]:
    """Only of the suppliers that the scenario describes: others' costs are their own."""
    agreed = {event.session_id: event.why for event in events if isinstance(event, Agreed)}
    sessions = {opening.supplier.name: id for id, opening in story.openings.items()}
    return {
        spec.name: (
            parties.product_of(spec, spec.listings[0], scenario.currency, seed).cost_minor,
            agreed.get(sessions[spec.name], ""),
        )
        for spec in scenario.suppliers
        if spec.name in sessions
    }


def _secrets(scenario: Scenario, seed: int, known: dict[str, tuple[Price, str]]) -> Secrets:
    """`known` has each supplier's cost, and the buyer's reason for agreeing with it."""
    buyer = scenario.buyer
    return Secrets(
        to_decimal(parties.reservation_of(scenario, seed)),
        to_decimal(buyer.hard_cap_minor),
        None if buyer.budget_minor is None else to_decimal(buyer.budget_minor),
        buyer.negotiator.kind,
        tuple(
            SupplierSecrets(spec.name, to_decimal(cost), spec.negotiator.kind, spec.situation, why)
            for spec in scenario.suppliers
            if spec.name in known
            for cost, why in [known[spec.name]]
        ),
    )
