"""The flags, files and lines that commands share when models play."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from higgle.cli import options
from higgle.cli.output import warn
from protocol.errors import InputError

if TYPE_CHECKING:
    from higgle.research.runner.folder import Folder
    from higgle.world.models import CostEstimate
    from negotiation.llm.call import Call
    from negotiation.llm.client import ModelClient
    from negotiation.llm.recording import Recording
    from negotiation.llm.usage import Totals, Usage
    from scenarios.schema import Scenario


def _dollars(typed: str) -> Decimal:
    import re

    plain = typed.strip().upper().removeprefix("USD").removesuffix("USD").strip().removeprefix("$")
    if not re.fullmatch(r"(\d{1,9}|[1-9]\d{0,2}(,\d{3}){1,2})(\.\d{0,9})?|\.\d{1,9}", plain):
        raise typer.BadParameter("give US dollars, with a point for decimals, as in 0.50.")
    return Decimal(plain.replace(",", ""))


Model = Annotated[str | None, typer.Option(metavar="NAME", help="Let this model play the buyer.")]
SupplierModel = Annotated[
    str | None, typer.Option(metavar="NAME", help="Let this model play the suppliers.")
]
MaxCost = Annotated[
    Decimal | None,
    typer.Option(parser=_dollars, metavar="USD", help="Stop before models cost more than this."),
]
Record = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Write every model call to a new file.")
]
Replay = Annotated[
    str | None,
    typer.Option(metavar="FILE|ID", help="Take models' replies from a recording or a purchase."),
]


@contextmanager
def connected(
    scenario: "Scenario",
    runs: int,
    max_cost: Decimal | None,
    replay: "Recording | None",
    record: Path | None,
    resumed: bool = False,
) -> Iterator["ModelClient"]:
    """Check keys, open the recording, and say what the job should cost.

    A job that is `resumed` adds to the recording that it began.
    """
    from higgle.world.models import connect, estimate, uses_models

    if replay or record:
        require_model(uses_models(scenario))
    model_client = connect(scenario, max_cost, replay)
    with recorder(record, resumed) as model_client.record:
        if replay is None and (expected := estimate(scenario, runs)).cost_usd != 0:
            warn(str(expected))
        yield model_client


def require_model(has_model: bool) -> None:
    """For --record and --replay."""
    if not has_model:
        raise InputError(
            "No party is a model, so no call can be recorded or replayed. Add --model."
        )


def say_cost(each: Sequence["CostEstimate"]) -> None:
    """What a job's cells should cost together, unless that is nothing."""
    from higgle.world.models import CostEstimate

    costs = [one.cost_usd for one in each if one.cost_usd is not None]
    cost = sum(costs, Decimal(0)) if len(costs) == len(each) else None
    if cost != 0:
        warn(str(CostEstimate(sum(one.calls for one in each), cost)))


def find_recording(source: str | None, state: Path) -> "Recording | None":
    """`source` is a file, or the id of a purchase whose journal holds the calls."""
    from higgle.store.purchases import read_log
    from negotiation.llm.recording import Recording, read_calls

    if source is None:
        return None
    if not source.startswith("deal_") or Path(source).exists():
        return Recording(read_calls(Path(source)), source, warn)
    with options.open_store(state) as store:
        return Recording(read_log(store, store.purchase(source)).calls, source, warn)


def rehearse(scenario: "Scenario", seed: int, recording: "Recording | None") -> None:
    """Replay in memory first, so that a miss is an error before anything is stored or paid."""
    import asyncio

    from higgle.world.models import connect
    from higgle.world.simulation import Simulation

    if recording is not None and scenario.remote is None:
        model_client = connect(scenario, replay=recording)
        asyncio.run(Simulation(scenario, model_client=model_client).run(seed))
        model_client.raise_on_miss()


def usage_lines(usage: "Usage | None") -> list[str]:
    if usage is None or not usage.calls:
        return []
    lines = [f"{one.party} ({one.model}): {_totals(one)}" for one in usage.parties]
    if len(lines) > 1:
        lines.append(f"in all: {_totals(usage)}")
    return lines + ["replayed from a recording, at no cost"] * usage.replayed


def _totals(totals: "Totals") -> str:
    from negotiation.llm.token_prices import format_usd

    tokens = f"{totals.input_tokens:,} tokens in, {totals.output_tokens:,} out"
    calls = f"{totals.calls:,} call{'s' * (totals.calls != 1)}"
    failures = "".join(f"; {count:,} {name}" for name, count in totals.failures.items())
    return f"{calls}, {tokens}, {format_usd(totals.cost_usd)}{failures}"


@contextmanager
def recorded(path: Path | None, out: Path | None) -> Iterator[Callable[["Folder[Any]"], None]]:
    """The folder keeps each run's calls as it goes, so they are copied from there at the end."""
    from higgle.research.runner.folder import MANIFEST
    from higgle.research.runner.recordings import calls_of
    from negotiation.llm.recording import read_calls

    if path is None:
        yield lambda folder: None
        return

    def keep(folder: "Folder[Any]") -> None:
        earlier = {call.origin for call in read_calls(path)}
        for call in calls_of(folder):
            if record and call.origin not in earlier:
                record(call)

    # A command that was refused leaves an empty file, which must not stop the corrected one.
    is_empty = path.is_file() and not path.stat().st_size
    with recorder(path, is_empty or bool(out and (out / MANIFEST).exists())) as record:
        yield keep


@contextmanager
def recorder(path: Path | None, resumed: bool) -> Iterator["Callable[[Call], None] | None"]:
    from negotiation.llm.recording import encode, read_calls

    if path is None:
        yield None
        return
    if resumed and path.exists():
        # Refuses a file of any other kind, which adding to would spoil.
        read_calls(path)
    try:
        # Unbuffered, so that an interrupted job keeps the calls that were paid for.
        file = path.open("ab" if resumed else "xb", buffering=0)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Name another file.") from error

    def record(call: "Call") -> None:
        file.write(encode([call]))

    with file:
        yield record
