import gc
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import Future
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import pytest
from hypothesis import settings

from protocol import withheld

ROOT = Path(__file__).resolve().parents[1]
IN_MEMORY = "/dev/shm"

# A background job inherits "ignore Ctrl-C", and would pass it on to the processes that tests stop.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_configure():
    # A store waits for the disk at each commit, which would be a quarter of the tests' time.
    if os.access(IN_MEMORY, os.W_OK | os.X_OK) and _is_roomy(os.statvfs(IN_MEMORY)):
        os.environ["TMPDIR"] = tempfile.tempdir = IN_MEMORY
    gc.set_threshold(20_000)


def _is_roomy(disk):
    """A container's is often small, and runs no program that a test writes."""
    return disk.f_bavail * disk.f_frsize > 2 * 2**30 and not disk.f_flag & os.ST_NOEXEC


def pytest_collection_finish():
    """What is imported by now lasts to the end, so the collector need not look at it again."""
    gc.freeze()


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def public_data():
    """Public data lives beside the checkout, and is never copied into it."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data folder is absent")
    return folder


def _forget_settings():
    for name in list(os.environ):
        if name.startswith(("STRIPE_", "ANTHROPIC_", "OPENAI_", "HIGGLE_")):
            del os.environ[name]
    withheld._withheld.clear()


@pytest.fixture(scope="session", autouse=True)
def _own_environment():
    """No test or fixture may reach a real service with a developer's key."""
    _forget_settings()
    os.environ["PYTHONPATH"] = str(ROOT)


@pytest.fixture(autouse=True)
def _no_setting_left_behind():
    """A command that is run in this process may set one, as `higgle run --broker` does."""
    yield
    _forget_settings()


@pytest.fixture(scope="session")
def program():
    """Find a program that pip cannot install. Without it a test skips, or in `.ci/run` fails."""

    def find(name, hint):
        path = shutil.which(name, path=os.environ["PATH"] + os.pathsep + "/usr/sbin")
        if path is None:
            _missing(name, hint)
        return path

    return find


def _missing(name, hint):
    missing = pytest.fail if os.environ.get("REQUIRE_PROGRAMS") else pytest.skip
    missing(f"{name} is not installed: {hint}")


@pytest.fixture(scope="session")
def chain():
    """One local chain for all the tests of a process. Each leaves its settings as it found them."""
    from settlement.rails.wallet import chain_tools

    if (anvil := chain_tools.anvil()) is None:
        _missing("anvil", "run `make chain-tools`")
    from settlement.rails.wallet.local_chain import local_chain

    with local_chain(anvil) as running:
        yield running


@pytest.fixture
def wallet(chain):
    """A new one, with 100,000 USDC."""
    from tests.wallets import FundedWallet

    return FundedWallet(chain, 100_000_00)


@pytest.fixture
def command(tmp_path):
    """Run `higgle` as a process of its own, in an empty folder."""

    def run(*arguments, **options):
        line = [sys.executable, "-m", "higgle", *map(str, arguments)]
        return subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, **options)

    return run


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Run `higgle` inside this process, in an empty folder, which is much quicker."""
    from typer.testing import CliRunner

    from higgle.cli import app

    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(
        app, [*map(str, arguments)], catch_exceptions=False
    )


class Chunks(list):
    def before(self, chunk):
        """Called as each chunk is about to be played. A test may put its own in its place."""


@pytest.fixture
def in_process(monkeypatch):
    """A batch's chunks are played here, which saves starting workers. Gives those chunks."""
    from higgle.research.inputs.fingerprint import fingerprint
    from higgle.research.runner.changes import _loaded_code
    from higgle.research.runner.play import play_chunk
    from higgle.research.runner.pool import Pool
    from protocol.errors import HiggleError

    chunks = Chunks()

    def submit(chunk):
        chunks.before(chunk)
        chunks.append(chunk)
        future = Future()
        try:
            future.set_result(play_chunk(chunk))
        except HiggleError as error:
            future.set_exception(error)
        return future

    pool = nullcontext(Pool(submit, lambda: 1))
    monkeypatch.setattr("higgle.research.runner.batch.local_pool", lambda workers: pool)
    # To read all of higgle's source again takes longer than most of these jobs.
    quick = partial(fingerprint, own=_loaded_code)
    monkeypatch.setattr("higgle.research.runner.batch.fingerprint", quick)
    return chunks


@pytest.fixture
def provider(chain):
    from tests.wallets import Provider

    with Provider(chain.url) as relay:
        yield relay
