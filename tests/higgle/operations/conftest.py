import shutil
import time

import pytest

from tests.stripe_server import StripeServer

# Quick, and with tactics whose moves are fixed.
QUICK = ("--transport", "local", "--set", "rounds=3", "--set", "buyer.negotiator=linear")


@pytest.fixture
def stripe(tmp_path, monkeypatch):
    """A simulator outside the state folder, which commands pay through."""
    server = StripeServer(tmp_path / "stripe.sqlite")
    monkeypatch.setenv("HIGGLE_STRIPE_URL", server.url)
    yield server
    server.stop()


@pytest.fixture
def buy(ask):
    return lambda *arguments, status=0: ask("run", *QUICK, *arguments, status=status)


@pytest.fixture
def copy(tmp_path):
    """Copy the state folder now. The result puts that copy back."""

    def take():
        kept = shutil.copytree(tmp_path / ".higgle", tmp_path / f"copy-{time.monotonic_ns()}")

        def put_back():
            shutil.rmtree(tmp_path / ".higgle")
            shutil.copytree(kept, tmp_path / ".higgle")

        return put_back

    return take


@pytest.fixture
def later(monkeypatch):
    """Move this process's clock on by some hours."""

    def skip(hours):
        monkeypatch.setattr(time, "time", lambda now=time.time: now() + hours * 3600)

    return skip
