"""Worker processes on this machine."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from queue import LifoQueue

from msgspec import Struct

from higgle.research.runner.chunk import Chunk, Played
from higgle.research.runner.process import Supervisor
from higgle.research.tables import Encoded


class Pool(Struct, frozen=True):
    """Somewhere to play chunks. `size` is how many it can play at once just now."""

    submit: Callable[[Chunk], Future[Played[Encoded]]]
    size: Callable[[], int]


@contextmanager
def local_pool(workers: int) -> Iterator[Pool]:
    supervisors = [Supervisor() for _ in range(workers)]
    idle: LifoQueue[Supervisor] = LifoQueue()
    for supervisor in supervisors:
        idle.put(supervisor)

    def play(chunk: Chunk) -> Played[Encoded]:
        supervisor = idle.get()
        try:
            return supervisor.play(chunk)
        finally:
            idle.put(supervisor)

    threads = ThreadPoolExecutor(workers)
    try:
        yield Pool(lambda chunk: threads.submit(play, chunk), lambda: workers)
    finally:
        for supervisor in supervisors:
            supervisor.stop()
        threads.shutdown(cancel_futures=True)
        for supervisor in supervisors:
            supervisor.close()


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
