"""The process that plays chunks. It is expendable: a plugin may hang it or end it.

Chunks arrive pickled on standard input, and tables leave on standard output.
"""

import asyncio
import faulthandler
import mmap
import os
import pickle
import sys
from contextlib import suppress
from pathlib import Path
from time import monotonic

from higgle.research.runner.chunk import play_chunk
from higgle.research.runner.process import IDLE, PULSE
from protocol.errors import HiggleError

# Setting the alarm starts a thread, so it is set afresh only after this share of the timeout.
_SLACK = 0.05


class Watchdog:
    """Keeps the current run's number in a file, and ends the process if that run takes too long.

    `faulthandler` does so from a thread of C, which no busy loop or held GIL can keep waiting. Its
    traceback lands after the number, which is how the supervisor tells a hang from a crash.
    """

    def __init__(self, path: Path) -> None:
        self._file = path.open("a+b")
        self._pulse = mmap.mmap(self._file.fileno(), PULSE.size)
        self._renew_at = 0.0
        self.timeout_seconds = 0.0

    def on_run(self, number: int | None) -> None:
        PULSE.pack_into(self._pulse, 0, IDLE if number is None else number)
        if number is None:
            faulthandler.cancel_dump_traceback_later()
            self._renew_at = 0.0
        elif (now := monotonic()) >= self._renew_at:
            slack = self.timeout_seconds * _SLACK
            self._renew_at = now + slack
            faulthandler.dump_traceback_later(
                self.timeout_seconds + slack, file=self._file, exit=True
            )


def serve(pulse: Path) -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # A plugin that reads gets nothing, and what it prints goes to standard error.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    watchdog = Watchdog(pulse)
    while requests.peek():
        chunk = pickle.load(requests)
        watchdog.timeout_seconds = chunk.timeout_seconds
        reply: object
        try:
            reply = asyncio.run(play_chunk(chunk, watchdog.on_run))
        except HiggleError as error:
            watchdog.on_run(None)
            reply = HiggleError(str(error))
        pickle.dump(reply, replies)
        replies.flush()


if __name__ == "__main__":
    with suppress(BrokenPipeError):
        serve(Path(sys.argv[1]))
    # The supervisor has gone. A thread that a plugin left behind must not keep us alive.
    Path(sys.argv[1]).unlink(missing_ok=True)
    os._exit(0)
