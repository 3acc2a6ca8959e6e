"""Getting a chunk played by a worker process, whatever a plugin does to that process."""

import os
import pickle
import subprocess
import sys
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from struct import Struct as Layout
from tempfile import NamedTemporaryFile
from threading import Lock

from msgspec.structs import replace

from higgle.experiments.chunk import Chunk, Played
from higgle.experiments.tables import Encoded, Tables, encode
from protocol.errors import HiggleError

PULSE = Layout("q")
IDLE = -1

TIMED_OUT = "timeout"
EXITED = "process_exit"


class _Died(Exception):
    def __init__(self, run: int, hung: bool, status: int) -> None:
        self.run, self.hung, self.status = run, hung, status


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
            [sys.executable, "-P", "-m", "higgle.experiments.worker", file.name],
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
            raise _Died(PULSE.unpack_from(pulse)[0], len(pulse) > PULSE.size, status) from None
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
                if not death.hung and death.run not in suspects:
                    suspects.add(death.run)
                    waiting += reversed(_around(piece, death.run, None))
                elif death.run == IDLE or piece.lost:
                    raise HiggleError(
                        f"A worker ended with status {death.status}, outside any negotiator's turn."
                    ) from None
                else:
                    waiting += reversed(_around(piece, death.run, _verdict(death, piece)))
        return Played(
            encode([one.tables for one in played]),
            {seed: calls for one in played for seed, calls in one.recordings.items()},
            sum((one.spent_usd for one in played), Decimal(0)),
            any(one.cut_short for one in played),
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


def _around(chunk: Chunk, run: int, lost: tuple[str, str] | None) -> list[Chunk]:
    """The chunk in order, with that run as a piece of its own."""
    if run == IDLE:
        return [chunk]
    pieces = [
        replace(chunk, runs=range(chunk.runs.start, run)),
        replace(chunk, runs=range(run, run + 1), lost=lost or chunk.lost),
        replace(chunk, runs=range(run + 1, chunk.runs.stop)),
    ]
    return [piece for piece in pieces if piece.runs]


def _verdict(death: _Died, chunk: Chunk) -> tuple[str, str]:
    if death.hung:
        limit = f"{chunk.timeout_seconds:g} seconds"
        return TIMED_OUT, f"The run took more than {limit}. If it needs longer, raise --timeout."
    return EXITED, f"The run ended its process, with status {death.status}."
