"""Getting a chunk played by a worker process, whatever a plugin does to that process."""

import os
import pickle
import re
import signal
import subprocess
import sys
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from struct import Struct as Layout
from tempfile import TemporaryFile
from threading import Lock
from typing import IO, Any, cast

from msgspec.structs import replace

from higgle.research.inputs.code import plugin_file
from higgle.research.inputs.fingerprint import references
from higgle.research.runner.job import Chunk
from higgle.research.runner.outages import CATALOGUE_ERROR, WORKER_DIED, Loss
from higgle.research.runner.play import Played
from higgle.research.runner.spool import merged
from negotiation.llm.call import ModelFailure
from protocol.errors import HiggleError
from protocol.withheld import withhold

PULSE = Layout("q")
IDLE = -1

TIMED_OUT = "timeout"
EXITED = "process_exit"

# A process that is ended from outside, as for a lack of memory, gets one of these.
_KILLS = (signal.SIGKILL, signal.SIGTERM, signal.SIGHUP, signal.SIGINT)
_IN_CATALOGUE = re.compile(r"catalogue\.py\", line \d+ in look_up$", re.MULTILINE)
_IN_CODED_TURN = re.compile(r"(?<!llm/negotiator\.py)\", line \d+ in decide$", re.MULTILINE)


class _Died(Exception):
    """`hung_at` is the traceback of a run that took too long, and empty after any other death."""

    def __init__(self, run: int, hung_at: str, status: int) -> None:
        self.run, self.hung_at, self.status = run, hung_at, status


class _Process:
    """A fresh interpreter. Unlike `multiprocessing`, it never imports the user's script."""

    def __init__(self) -> None:
        self._pulse = TemporaryFile(buffering=0)  # noqa: SIM115 (it lasts as long as the process)
        self._pulse.write(PULSE.pack(IDLE))
        withhold()
        environment = {
            # There is a worker for each core already.
            "OMP_NUM_THREADS": "1",
            **os.environ,
            "PYTHONPATH": os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path),
            "PYTHONHASHSEED": "0",
        }
        arguments = str(self._pulse.fileno()), str(os.getpid())
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", "higgle.research.runner.worker", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=[self._pulse.fileno()],
            env=environment,
            # Ctrl-C is for the parent, which then ends each worker with all that it has started.
            process_group=0,
        )

    def ask(self, chunk: Chunk[Any]) -> Played:
        requests, replies = cast(tuple[IO[bytes], ...], (self._child.stdin, self._child.stdout))
        try:
            pickle.dump(chunk, requests)
            requests.flush()
            reply: Played | HiggleError = pickle.load(replies)
        except (OSError, EOFError, pickle.UnpicklingError):
            status = self._child.wait()
            self._pulse.seek(0)
            (run,), hung_at = PULSE.unpack(self._pulse.read(PULSE.size)), self._pulse.read()
            raise _Died(run, hung_at.decode(errors="replace"), status) from None
        if isinstance(reply, HiggleError):
            raise reply
        return reply

    def kill(self) -> None:
        with suppress(OSError):
            os.killpg(self._child.pid, signal.SIGKILL)

    def close(self) -> None:
        with suppress(OSError), self._pulse, self._child:
            self.kill()


class Workers:
    """Keeps a worker for each thread that is in `play`, and replaces those that die."""

    def __init__(self) -> None:
        self._idle: list[_Process] = []
        self._busy: set[_Process] = set()
        self._stopped = False
        self._lock = Lock()

    def play(self, chunk: Chunk[Any]) -> Played:
        """When a run takes the worker down, the runs on either side of it go to a new one."""
        played, waiting = [], [chunk]
        # A second try would spend an allowance twice.
        suspects = set() if chunk.allowance_usd is None else set(chunk.runs)
        while waiting:
            piece = waiting.pop()
            try:
                played.append(self._ask(piece))
            except _Died as death:
                # The first death may be the doing of something else, such as a lack of memory.
                if not death.hung_at and death.run not in suspects:
                    suspects.add(death.run)
                    waiting += [piece] if death.run == IDLE else _around(piece, death.run, piece)
                elif death.run == IDLE or piece.lost:
                    raise HiggleError(
                        f"A worker ended with status {death.status}, outside any negotiator's "
                        "turn. The finished runs are kept, and the same command resumes."
                    ) from None
                else:
                    waiting += _around(piece, death.run, _written_off(piece, death))
        return Played(
            {n: merged([one.tables[n] for one in played]) for n in played[0].tables},
            {seed: calls for one in played for seed, calls in one.calls.items()},
            sum((one.spent_usd for one in played), Decimal(0)),
            any(one.cut_short for one in played),
            {sighting for one in played for sighting in one.sightings},
        )

    def close_idle(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().close()

    def stop(self) -> None:
        """End every worker. Each `play` then gives up at once."""
        with self._lock:
            self._stopped = True
            for process in self._busy:
                process.kill()
        self.close_idle()

    def _ask(self, chunk: Chunk[Any]) -> Played:
        with self._lock:
            if self._stopped:
                raise HiggleError("The job was stopped.")
            self._busy.add(process := self._idle.pop() if self._idle else _Process())
        answered = False
        try:
            played, answered = process.ask(chunk), True
        finally:
            with self._lock:
                self._busy.remove(process)
                if answered and not self._stopped:
                    self._idle.append(process)
                else:
                    process.close()
        return played


def _around(chunk: Chunk[Any], run: int, alone: Chunk[Any]) -> list[Chunk[Any]]:
    """The chunk's pieces, last first. That run is one of its own, played as `alone` says."""
    place = chunk.runs.index(run)
    pieces = [
        replace(chunk, runs=chunk.runs[place + 1 :]),
        replace(alone, runs=[run]),
        replace(chunk, runs=chunk.runs[:place]),
    ]
    return [piece for piece in pieces if piece.runs]


def _written_off(chunk: Chunk[Any], death: _Died) -> Chunk[Any]:
    """The chunk, with what became of the run that took its worker down."""
    loss = _loss(chunk, death)
    if chunk.job.forfeits and loss.cause in (TIMED_OUT, EXITED):
        return replace(chunk, forfeit=loss)
    return replace(chunk, lost=loss)


def _loss(chunk: Chunk[Any], death: _Died) -> Loss:
    limit, status = f"{chunk.timeout_seconds:g} seconds", f"with status {death.status}"
    if _IN_CATALOGUE.search(death.hung_at):
        which = _blamed(chunk, death, "catalogue")
        return Loss(CATALOGUE_ERROR, f"The run was waiting for a catalogue after {limit}{which}.")
    which = _blamed(chunk, death, "negotiator")
    if death.hung_at and not chunk.forfeit:
        if chunk.cell.calls_servers and not _IN_CODED_TURN.search(death.hung_at):
            return Loss(
                ModelFailure.TIMEOUT, f"The run was still waiting for a model after {limit}."
            )
        fix = "If it needs longer, raise --timeout" + " and name a new folder" * chunk.job.forfeits
        return Loss(TIMED_OUT, f"The run took more than {limit}{which}. {fix}.")
    if -death.status in _KILLS or chunk.forfeit or not which:
        return Loss(WORKER_DIED, f"The run's worker ended, {status}.")
    return Loss(EXITED, f"The run ended its process, {status}{which}.")


def _blamed(chunk: Chunk[Any], death: _Died, key: str) -> str:
    """A clause that names the plugin. An exit, or an `await`, leaves no frame to tell which."""
    sources = dict.fromkeys(one.source for one in references(chunk.cell) if one.key == key)
    for source in sources:
        frame = re.escape(f'File "{plugin_file(source)}", line ')
        if found := re.search(rf"{frame}(\d+)", death.hung_at):
            return f", at line {found[1]} of {source}"
    return f", with {' and '.join(sources)} playing" if sources else ""
