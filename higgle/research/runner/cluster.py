"""Workers on a Dask cluster. Chunks carry their inputs out and their files back."""

import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from uuid import uuid4

from higgle.research.runner.chunk import Chunk, Played
from higgle.research.runner.pool import Pool
from higgle.research.runner.process import Supervisor
from higgle.research.tables import Encoded
from protocol.errors import HiggleError, InputError

_CONNECT_SECONDS = 10
_FIRST_WORKER_SECONDS = 60

_thread = threading.local()


@contextmanager
def dask_pool(address: str) -> Iterator[Pool]:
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
        executor, sweep = client.get_executor(pure=False), uuid4().hex
        try:
            yield Pool(
                lambda chunk: executor.submit(_play, chunk, sweep),
                lambda: max(sum(client.nthreads().values()), 1),
            )
        except (OSError, CancelledError, KilledWorker) as error:
            raise HiggleError(
                f"The cluster at {address} was lost ({type(error).__name__}). "
                "The finished runs are kept, and the same command resumes."
            ) from error
        finally:
            executor.shutdown(wait=False)


def _play(chunk: Chunk, sweep: str) -> Played[Encoded]:
    """Runs in a thread of a Dask worker, which a plugin's hang or exit must not take down."""
    if getattr(_thread, "sweep", None) != sweep:
        # A new process for each sweep, so that no module of an earlier one lingers.
        if hasattr(_thread, "supervisor"):
            _thread.supervisor.close()
        _thread.sweep, _thread.supervisor = sweep, Supervisor()
    supervisor: Supervisor = _thread.supervisor
    return supervisor.play(chunk)
