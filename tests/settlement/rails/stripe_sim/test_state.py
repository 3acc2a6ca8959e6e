import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import pytest
from msgspec.structs import replace

from protocol.http.server import serve
from settlement.rails.rail import RailError
from settlement.rails.stripe import StripeRail
from settlement.rails.stripe_kinds import SIMULATOR_KEY
from settlement.rails.stripe_sim.app import Simulator


@pytest.fixture
def old_file(tmp_path):
    """It has paid the first part of `transfer`, and opened the second."""
    with closing(sqlite3.connect(tmp_path / "old.sqlite")) as db:
        db.executescript(Path(__file__).with_name("format-0.sql").read_text())
    return tmp_path / "old.sqlite"


@pytest.mark.anyio
async def test_a_file_of_format_0_keeps_its_intents_keys_and_events(old_file, http, transfer):
    second = replace(transfer, key="k8", part=2)
    with Simulator(old_file, 0, lambda: 1_800_000_060) as simulator:
        assert len(simulator.state.unsent_events()) == 6
        async with serve(simulator.app) as url:
            rail = StripeRail(http, SIMULATOR_KEY, url)
            paid, opened = await rail.requests(0)
            assert (paid.transfer, paid.receipt.status) == (transfer, "paid")
            assert await rail.open(second) == opened.receipt.reference
            assert (await rail.fund(second, opened.receipt.reference)).status == "paid"
            assert (await rail.refund(transfer, paid.receipt.reference, 7)).refunded_minor == 7
            assert (await rail.account()).startswith("acct_")
    assert stat.S_IMODE(old_file.stat().st_mode) == 0o600


def test_a_file_of_a_newer_format_is_refused(old_file):
    with closing(sqlite3.connect(old_file)) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(RailError, match=r"has format 99.*Upgrade higgle"):
        Simulator(old_file)
