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
from tempfile import NamedTemporaryFile
from threading import Lock

from msgspec.structs import replace

from higgle.research.inputs.fingerprint import references
from higgle.research.rows import Rows
from higgle.research.runner.chunk import Chunk, Played
from higgle.research.runner.outages import CATALOGUE_ERROR, WORKER_DIED, Loss
from higgle.research.sweeps.cell import run_seed
from higgle.research.tables import Encoded, Tables, encode
from higgle.world.models import uses_models
from negotiation.llm.call import Failure
from protocol.errors import HiggleError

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
        with NamedTemporaryFile(prefix="higgle-", delete=False) as file:
            file.write(PULSE.pack(IDLE))
        self._pulse = Path(file.name)
        environment = {
            # There is a worker for each core already.
            "OMP_NUM_THREADS": "1",
            **os.environ,
            "PYTHONPATH": os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path),
            "PYTHONHASHSEED": "0",
        }
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", "higgle.research.runner.worker", file.name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            # Ctrl-C is for the parent, which then ends its workers.
            process_group=0,
        )

    def ask(self, chunk: Chunk) -> Played[Tables]:
        requests, replies = self._child.stdin, self._child.stdout
        if requests is None or replies is None:
            raise HiggleError("The worker process has no pipes.")
        try:
            pickle.dump(chunk, requests)
            requests.flush()
            reply: Played[Tables] | HiggleError = pickle.load(replies)
        except (OSError, EOFError, pickle.UnpicklingError):
            status, pulse = self._child.wait(), self._pulse.read_bytes()
            hung_at = pulse[PULSE.size :].decode(errors="replace")
            raise _Died(PULSE.unpack_from(pulse)[0], hung_at, status) from None
        if isinstance(reply, HiggleError):
            raise reply
        return reply

    def kill(self) -> None:
        self._child.kill()

    def close(self) -> None:
        with suppress(OSError), self._child:
            self.kill()
        self._pulse.unlink(missing_ok=True)


class Supervisor:
    """Owns one worker at a time. One thread calls `play`; any may call `stop`."""

    def __init__(self) -> None:
        self._process: _Process | None = None
        self._stopped = False
        self._lock = Lock()

    def play(self, chunk: Chunk) -> Played[Encoded]:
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
                elif death.run == IDLE:
                    raise HiggleError(
                        f"A worker ended with status {death.status}, outside any negotiator's "
                        "turn. The finished runs are kept, and the same command resumes."
                    ) from None
                elif (loss := _loss(death, piece)) is not None:
                    played.append(_lost(piece, death.run, loss))
                    waiting += _around(piece, death.run, None)
                else:
                    failed = replace(piece, forfeit=_verdict(death, piece))
                    waiting += _around(piece, death.run, failed)
        return Played(
            encode([one.tables for one in played]),
            {seed: calls for one in played for seed, calls in one.recordings.items()},
            sum((one.spent_usd for one in played), Decimal(0)),
            any(one.cut_short for one in played),
            {sighting for one in played for sighting in one.sightings},
        )

    def stop(self) -> None:
        """Make `play` give up at once."""
        with self._lock:
            self._stopped = True
            if self._process is not None:
                self._process.kill()

    def close(self) -> None:
        with self._lock:
            if self._process is not None:
                self._process.close()
            self._process = None

    def _ask(self, chunk: Chunk) -> Played[Tables]:
        with self._lock:
            if self._stopped:
                raise HiggleError("The sweep was stopped.")
            process = self._process = self._process or _Process()
        try:
            return process.ask(chunk)
        except _Died:
            self.close()
            raise


def _around(chunk: Chunk, run: int, alone: Chunk | None) -> list[Chunk]:
    """The chunk's pieces, last first. That run is one of its own, played as `alone` says."""
    place = chunk.runs.index(run)
    pieces = [
        replace(chunk, runs=chunk.runs[place + 1 :]),
        alone and replace(alone, runs=[run]),
        replace(chunk, runs=chunk.runs[:place]),
    ]
    return [piece for piece in pieces if piece and piece.runs]


def _loss(death: _Died, chunk: Chunk) -> Loss | None:
    """None if the death was a negotiator's own doing, which makes it a result."""
    scenario, waited = chunk.cell.scenario, f"{chunk.timeout_seconds:g} seconds"
    if _IN_CATALOGUE.search(death.hung_at):
        return Loss(CATALOGUE_ERROR, f"The run was still waiting for a catalogue after {waited}.")
    if death.hung_at and not chunk.forfeit:
        if uses_models(scenario) and not _IN_CODED_TURN.search(death.hung_at):
            return Loss(Failure.TIMEOUT, f"The run was still waiting for a model after {waited}.")
        return None
    has_plugin = any(one.key == "negotiator" for one in references(scenario))
    if -death.status in _KILLS or chunk.forfeit or not has_plugin:
        return Loss(WORKER_DIED, f"The run's worker ended, with status {death.status}.")
    return None


def _lost(chunk: Chunk, run: int, loss: Loss) -> Played[Tables]:
    """What the run spent is not known, so it is charged its whole allowance."""
    rows = Rows(chunk.index, chunk.cell)
    rows.lose(run, run_seed(chunk.seed, run), loss)
    return Played(rows.tables(), {}, chunk.allowance_usd or Decimal(0), False)


def _verdict(death: _Died, chunk: Chunk) -> tuple[str, str]:
    if death.hung_at:
        limit = f"{chunk.timeout_seconds:g} seconds"
        fix = "If it needs longer, raise --timeout and name a new folder."
        return TIMED_OUT, f"The run took more than {limit}. {fix}"
    return EXITED, f"The run ended its process, with status {death.status}."
