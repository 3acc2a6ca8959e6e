"""Where chunks are played: on this machine's cores, or on a Dask cluster."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any
from uuid import uuid4

from msgspec import Struct

from higgle.research.runner.job import Chunk
from higgle.research.runner.play import Played
from higgle.research.runner.process import Workers
from protocol.errors import HiggleError, InputError

_CONNECT_SECONDS = 10
_FIRST_WORKER_SECONDS = 60

# On a Dask worker: each job's supervisor. Jobs share no process, so no module of one lingers.
_supervisors: dict[str, Workers] = {}


class Pool(Struct, frozen=True):
    """Somewhere to play chunks. `size` is how many it can play at once just now."""

    submit: Callable[[Chunk[Any]], Future[Played]]
    size: Callable[[], int]


@contextmanager
def local_pool(workers: int | None) -> Iterator[Pool]:
    size, supervisor = workers or _usable_cores(), Workers()
    with ThreadPoolExecutor(size) as threads:
        try:
            yield Pool(lambda chunk: threads.submit(supervisor.play, chunk), lambda: size)
        finally:
            supervisor.stop()


@contextmanager
def dask_pool(address: str) -> Iterator[Pool]:
    """Chunks carry their inputs out and their rows back, so the machines need no shared disk."""
    try:
        from distributed import Client, KilledWorker
        from distributed.comm import get_address_host_port
    except ImportError as error:
        raise InputError("--scheduler needs Dask: pip install 'higgle[dask]'.") from error
    try:
        # A client given an address with no port fails, and then cannot close itself.
        get_address_host_port(address)
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, "
            "and give its address, as in tcp://127.0.0.1:8786."
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_FIRST_WORKER_SECONDS)
        except TimeoutError as error:
            raise HiggleError(f"No worker has joined. Run `dask worker {address}`.") from error
        executor, job_id = client.get_executor(pure=False), uuid4().hex
        try:
            yield Pool(
                lambda chunk: executor.submit(_play_remotely, chunk, job_id),
                lambda: max(sum(client.nthreads().values()), 1),
            )
        except (OSError, CancelledError, KilledWorker) as error:
            raise HiggleError(
                f"The cluster at {address} was lost ({type(error).__name__}). "
                "The finished runs are kept, and the same command resumes."
            ) from error
        finally:
            executor.shutdown(wait=False)
            # Dask cannot stop a task that has begun. A cluster that is lost has nothing to stop.
            with suppress(OSError, CancelledError):
                if client.status == "running":
                    client.run(_stop_remotely, job_id, on_error="ignore", callback_timeout=5)


def _play_remotely(chunk: Chunk[Any], job_id: str) -> Played:
    """Runs in a thread of a Dask worker, which a plugin's hang or exit must not take down."""
    if job_id not in _supervisors:
        # A command that was killed outright never said that it had ended.
        for earlier in list(_supervisors.values()):
            earlier.close_idle()
    return _supervisors.setdefault(job_id, Workers()).play(chunk)


def _stop_remotely(job_id: str) -> None:
    _supervisors.setdefault(job_id, Workers()).stop()


def _usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
