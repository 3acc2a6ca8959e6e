"""The process that plays chunks. It is expendable: a plugin may hang it or end it.

Chunks arrive pickled on standard input, and tables leave on standard output.
"""

import faulthandler
import gc
import mmap
import os
import pickle
import signal
import sys
from contextlib import suppress
from functools import partial
from threading import Thread
from time import monotonic, sleep

from higgle.research.runner.play import play_chunk
from higgle.research.runner.process import IDLE, PULSE
from protocol.errors import HiggleError

# Setting the alarm starts a thread, so it is set afresh only after this share of the timeout.
_SLACK = 0.05
_PARENT_CHECK_SECONDS = 0.25
_OBJECTS_BETWEEN_COLLECTIONS = 20_000


class Watchdog:
    """Keeps the current run's number in a file, and ends the process if that run takes too long.

    `faulthandler` does so from a thread of C, which no busy loop or held GIL can keep waiting. Its
    traceback lands after the number, which is how the supervisor tells a hang from a crash.
    """

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._pulse = mmap.mmap(descriptor, PULSE.size)
        self._renew_at = 0.0

    def on_run(self, seconds: float, run: int | None) -> None:
        PULSE.pack_into(self._pulse, 0, IDLE if run is None else run)
        if run is None:
            faulthandler.cancel_dump_traceback_later()
            self._renew_at = 0.0
        elif (now := monotonic()) >= self._renew_at:
            slack = seconds * _SLACK
            self._renew_at = now + slack
            faulthandler.dump_traceback_later(seconds + slack, file=self._descriptor, exit=True)


def serve(watchdog: Watchdog) -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # A plugin that reads gets nothing, and what it prints goes to standard error.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    while requests.peek():
        chunk = pickle.load(requests)
        reply: object
        try:
            reply = play_chunk(chunk, partial(watchdog.on_run, chunk.timeout_seconds))
        except HiggleError as error:
            watchdog.on_run(0, None)
            reply = HiggleError(str(error))
        pickle.dump(reply, replies)
        replies.flush()


def tune_collector() -> None:
    """A purchase makes many objects and no cycles, so the collector seldom has anything to find."""
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


def _follow(parent: int) -> None:
    """A parent that is killed outright cannot stop its workers, so each looks out for that."""
    while os.getppid() == parent:
        sleep(_PARENT_CHECK_SECONDS)
    _end()


def _end() -> None:
    """With any thread or process that a plugin has left behind."""
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    pulse, parent = map(int, sys.argv[1:])
    Thread(target=_follow, args=(parent,), daemon=True).start()
    tune_collector()
    with suppress(BrokenPipeError):
        serve(Watchdog(pulse))
    _end()
