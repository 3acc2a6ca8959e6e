"""One purchase again, move by move, from a store or from a sweep's folder. Nothing is run."""

from collections.abc import Mapping
from decimal import Decimal
from typing import TYPE_CHECKING, Literal

from msgspec import DecodeError, Struct
from msgspec.structs import asdict

from higgle.research import journals
from higgle.research.tables import exact
from higgle.store.log import PurchaseLog
from higgle.store.purchases import read_log
from higgle.store.result import Ending, GuardAction, TranscriptLine
from higgle.store.store import Store
from higgle.world import parties
from negotiation.journal import Outcome
from protocol.errors import HiggleError, InputError
from protocol.money import Price, to_decimal
from scenarios.schema import Scenario

if TYPE_CHECKING:
    from higgle.research.sweeps.results import Results

Source = Literal["journals", "tables"]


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
    """`source` is `tables` for a run whose folder kept its prices, and not its journals."""

    title: str
    source: Source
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
    private: Secrets | None


def replay_run(results: "Results", cell: int, run: int, reveal: bool) -> Replay:
    """A sweep's run, from its rows."""
    manifest = results.manifest
    if not 0 <= cell < len(manifest.cells):
        raise InputError(f"There is no cell {cell}. Give --cell 0 to {len(manifest.cells) - 1}.")
    if not 0 <= run < manifest.runs:
        raise InputError(f"There is no run {run}. Give --run 0 to {manifest.runs - 1}.")
    for lost in results.rows_of("lost", cell, [run]):
        raise HiggleError(
            f"Run {run} was lost ({lost['cause']}), and has no moves to show. {lost['detail']} "
            "Run the sweep's command again."
        )
    runs, sides, offers, stored = (
        results.rows_of(name, cell, [run])
        for name in ("runs", "negotiations", "offers", "journals")
    )
    if not runs:
        raise InputError(f"Run {run} has not been played yet. Run the sweep's command again.")
    row, setting = runs[0], manifest.cells[cell]
    if row["cause"] in ("timeout", "process_exit") and not offers:
        raise HiggleError(f"Run {run} failed, and has no moves to show. {row['detail']}")
    try:
        if stored:
            log = journals.unpack(stored[0]["journal"], offers)
        else:
            log = journals.from_tables(row, sides, offers, setting.scenario.currency)
    except (DecodeError, LookupError, ValueError) as error:
        raise HiggleError(
            f"The tables in {results.path} disagree about run {run} ({error}). "
            "Run the sweep's command again, with a new --out."
        ) from error
    costs = {one["supplier"]: exact(one["cost_minor"]) for one in sides} if reveal else None
    title = f"{setting.label}, run {run}"
    return _tell(
        title, "journals" if stored else "tables", setting.scenario, row["seed"], log, costs
    )


def replay_purchase(store: Store, purchase_id: str, reveal: bool) -> Replay:
    """A stored purchase, from its journals. Suppliers that others run keep their costs."""
    purchase = store.purchase(purchase_id)
    scenario, seed = purchase.scenario, purchase.seed
    costs = {
        one.name: parties.product_of(one, one.listings[0], scenario.currency, seed).cost_minor
        for one in scenario.suppliers
    }
    title, log = f"{scenario.name}, {purchase.id}", read_log(store, purchase)
    return _tell(title, "journals", scenario, seed, log, costs if reveal else None)


def _tell(
    title: str,
    source: Source,
    scenario: Scenario,
    seed: int,
    log: PurchaseLog,
    costs: Mapping[str, Price] | None,
) -> Replay:
    """With the suppliers' `costs`, it reveals all that is private."""
    winner = log.sessions[log.winner].ending if log.winner else None
    steps = (
        Step(**asdict(one.line(move)), why=None if costs is None else one.why(move))
        for move in log.moves
        for one in [log.sessions[move.session_id]]
    )
    return Replay(
        title=title,
        source=source,
        seed=seed,
        currency=scenario.currency,
        **asdict(log.finished),
        supplier=winner.supplier if winner else None,
        unit_price=winner.last_price if winner else None,
        negotiations=(*log.endings.values(), *log.declined),
        guards=tuple(log.guards),
        transcript=tuple(steps),
        private=None if costs is None else _secrets(scenario, seed, log, costs),
    )


def _secrets(
    scenario: Scenario, seed: int, log: PurchaseLog, costs: Mapping[str, Price]
) -> Secrets:
    buyer = scenario.buyer
    whys = {one.supplier: one.agreed.why if one.agreed else "" for one in log.sessions.values()}
    return Secrets(
        to_decimal(parties.reservation_of(scenario, seed), scenario.currency),
        to_decimal(buyer.hard_cap_minor, scenario.currency),
        None if buyer.budget_minor is None else to_decimal(buyer.budget_minor, scenario.currency),
        buyer.negotiator.kind,
        tuple(
            SupplierSecrets(
                name,
                to_decimal(costs[name], scenario.currency),
                one.negotiator.kind,
                one.situation,
                whys[name],
            )
            for one in scenario.suppliers
            if (name := one.name) in whys
        ),
    )
