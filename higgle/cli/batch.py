"""What every batch command shares: its options, its progress, and how it stops and ends."""

import inspect
import signal
import sys
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from higgle.cli import models
from higgle.cli.output import quietly, warn

if TYPE_CHECKING:
    from higgle.research.runner.folder import Folder
    from higgle.research.runner.job import AnyCell, Job

_RESUMES = "Where results go. The same command resumes there."

Out = Annotated[Path, typer.Option(metavar="DIR", help=_RESUMES)]
OptionalOut = Annotated[
    Path | None, typer.Option(metavar="DIR", help=f"{_RESUMES}  [default: nothing is kept]")
]
Replay = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Take models' replies from this command's recording."),
]
Runs = Annotated[int, typer.Option(metavar="N", help="Purchases in each cell.")]


class Batch:
    """How the user asked for a command's jobs to be run. Its parameters are the shared options."""

    def __init__(
        self,
        workers: Annotated[
            int | None, typer.Option(metavar="N", help="Processes to use.  [default: one a core]")
        ] = None,
        scheduler: Annotated[
            str | None,
            typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers."),
        ] = None,
        timeout: Annotated[
            float | None,
            typer.Option(
                metavar="SECONDS",
                help="The longest that one run may take.  [default: 10 for a purchase; "
                "3600 with models]",
            ),
        ] = None,
    ) -> None:
        self._options = (workers, scheduler, timeout)
        self._folder: Folder[Any] | None = None
        self.out: Path | None = None

    def run(
        self,
        job: "type[Job[AnyCell]]",
        cells: "Sequence[AnyCell]",
        runs: int,
        seed: int,
        out: Path | None,
        max_cost: Decimal | None = None,
        **calls: Any,
    ) -> "Folder[AnyCell]":
        """`calls` may have the `replay` and the `record` of an `Execution`."""
        from higgle.research.runner.batch import Execution, run_job
        from higgle.research.runner.progress import ProgressLine

        with quietly():
            notices = dict.fromkeys(notice for cell in cells for notice in cell.notices())
        for notice in notices:
            warn(notice)
        self.out = out
        with quietly(), ProgressLine(sys.stderr, job.unit) as progress:
            execution = Execution(*self._options, max_cost, progress, **calls)
            self._folder = folder = run_job(job, cells, runs, seed, out, execution)
        if failures := folder.failures():
            warn(failures)
        return folder

    def run_with_models(
        self,
        job: "type[Job[AnyCell]]",
        cells: "Sequence[AnyCell]",
        runs: int,
        seed: int,
        out: Path | None,
        max_cost: Decimal | None = None,
        record: Path | None = None,
        replay: Path | None = None,
    ) -> "Folder[AnyCell]":
        """For a job that keeps recordings. It first says what the models should cost."""
        from higgle.research.runner.recordings import replaying
        from negotiation.llm.recording import Recording, read_calls

        if record or replay:
            models.require_model(any(cell.uses_models for cell in cells))
        recording = Recording(read_calls(replay), str(replay), warn) if replay else None
        if recording:
            cells = replaying(job, cells, recording, runs, seed)
        with models.recorded(record, out) as keep:
            models.say_cost([cell.estimate(runs) for cell in cells])
            keep(folder := self.run(job, cells, runs, seed, out, max_cost, replay=recording))
        return folder

    def warn_if_incomplete(self) -> bool:
        """Whether the last job lost runs, or left some unplayed."""
        if self._folder is None or (done := self._folder.completion()).complete:
            return False
        again = "The same command plays them again." if self.out else "Run the command again."
        lines = [f"{done.shortfall} {again} {self._folder.advice_on_cost()}".strip()]
        lines += [f"  The first: {done.first_loss}"] * bool(done.first_loss)
        warn("\n".join(lines), "Incomplete")
        return True


class _Terminated(KeyboardInterrupt):
    """SIGTERM, which unwinds the command just as Ctrl-C does."""


def batch_command(command: Callable[..., bool | None]) -> Callable[..., None]:
    """Give the command a `Batch` as its first argument, and the options that make one.

    It exits with 1 if its job is incomplete, or if it returns False, as for a failed check.
    """
    shared = inspect.signature(Batch).parameters

    @wraps(command)
    def run(**options: Any) -> None:
        batch = Batch(**{name: options.pop(name) for name in shared})
        batch.out = options["out"]
        earlier = signal.signal(signal.SIGTERM, _terminate)
        try:
            passed = command(batch, **options) is not False
            if batch.warn_if_incomplete() or not passed:
                raise typer.Exit(1)
        except KeyboardInterrupt as stop:
            kept = f"the finished runs are in {batch.out}, and the same command resumes."
            warn(
                kept if batch.out else "nothing was kept. With --out DIR, it can resume.", "Stopped"
            )
            number = signal.SIGTERM if isinstance(stop, _Terminated) else signal.SIGINT
            raise typer.Exit(128 + number) from None
        finally:
            signal.signal(signal.SIGTERM, earlier)

    _, *own, json = inspect.signature(command).parameters.values()
    run.__signature__ = inspect.Signature([*own, *shared.values(), json])  # type: ignore[attr-defined]
    return run


def _terminate(number: int, frame: object) -> None:
    raise _Terminated
