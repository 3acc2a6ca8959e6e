"""One purchase again, move by move, from a store or from a sweep's folder. Nothing is run."""

from collections import defaultdict
from collections.abc import Container, Mapping
from decimal import Decimal
from typing import TYPE_CHECKING, Literal

from msgspec import DecodeError, Struct
from msgspec.structs import asdict

from higgle.research import journals
from higgle.research.tables import exact
from higgle.store.comparison import compare, unbought
from higgle.store.log import PurchaseLog
from higgle.store.purchases import read_log
from higgle.store.result import Comparison, Ending, GuardAction, Shortfall, TranscriptLine
from higgle.store.store import Store
from higgle.world import parties
from negotiation.journal import Outcome
from protocol.errors import HiggleError, InputError
from protocol.money import Price, to_decimal
from protocol.terms import Line
from scenarios.schema import Scenario

if TYPE_CHECKING:
    from higgle.research.sweeps.results import Results

Source = Literal["journals", "tables"]


class Step(TranscriptLine, frozen=True):
    """`why` is the mover's private reason, and None unless private values are revealed."""

    why: str | None = None


class SupplierSecrets(Struct, frozen=True):
    """`cost` is its first item's. `agreed_why` is the buyer's reason for taking its last word."""

    supplier: str
    cost: Decimal
    negotiator: str
    situation: str
    agreed_why: str


class LineSecrets(Struct, frozen=True):
    """`costs` is by supplier."""

    item: str
    reservation_price: Decimal
    hard_cap: Decimal
    costs: dict[str, Decimal]


class Secrets(Struct, frozen=True):
    """The prices are the first line's. An order of several has all of them in `lines`."""

    reservation_price: Decimal
    hard_cap: Decimal
    budget: Decimal | None
    negotiator: str
    suppliers: tuple[SupplierSecrets, ...]
    lines: tuple[LineSecrets, ...]


class Replay(Struct, frozen=True, kw_only=True):
    """`source` is `tables` for a run whose folder kept its prices, and not its journals.

    `supplier` and its first line's `unit_price` are None unless there is just one deal.
    """

    title: str
    source: Source
    seed: int
    currency: str
    outcome: Outcome
    cause: str
    detail: str
    supplier: str | None
    unit_price: Decimal | None
    total: Decimal | None
    award: Comparison | None
    unbought: tuple[Shortfall, ...]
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
            log = journals.unpack(stored[0]["journal"], offers, setting.scenario)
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
    # A run that kept only its prices has no items to compare, and no shipping to add up.
    deals = [one.ask for one in log.winners if one.ask and source == "journals"]
    order, currency = [Line(one.item, one.quantity) for one in scenario.order], scenario.currency
    steps = (
        Step(**asdict(one.line(move)), why=None if costs is None else one.why(move))
        for move in log.moves
        for one in [log.sessions[move.session_id]]
    )
    return Replay(
        title=title,
        source=source,
        seed=seed,
        currency=currency,
        **asdict(log.finished),
        supplier=winner.supplier if winner else None,
        unit_price=winner.last_price if winner else None,
        total=to_decimal(sum([one.total_minor for one in deals]), currency) if deals else None,
        award=compare(log, order, currency) if deals else None,
        unbought=unbought(log, order) if deals else (),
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
        _line_secrets(scenario, seed, whys) if buyer.lines else (),
    )


def _line_secrets(scenario: Scenario, seed: int, asked: Container[str]) -> tuple[LineSecrets, ...]:
    currency, order = scenario.currency, scenario.order
    costs: defaultdict[str, dict[str, Decimal]] = defaultdict(dict)
    for one in scenario.suppliers:
        for listing in one.listings if one.name in asked else ():
            cost = parties.product_of(one, listing, currency, seed).cost_minor
            costs[listing.item][one.name] = to_decimal(cost, currency)
    prices = [line.reservation_price_minor for line in order]
    prices[0] = parties.reservation_of(scenario, seed)
    return tuple(
        LineSecrets(
            line.item,
            to_decimal(price, currency),
            to_decimal(line.hard_cap_minor, currency),
            costs[line.item],
        )
        for line, price in zip(order, prices, strict=True)
    )
