import asyncio
import threading
import time

import pytest

from higgle.web.console import upkeep
from settlement.rails.stripe import StripeRail


@pytest.fixture
def stopped(site, rail_down, monkeypatch):
    """A purchase that could not pay, an hour ago."""
    monkeypatch.setattr(upkeep, "_PAUSE_SECONDS", 0.01)
    with rail_down():
        id = site.order("prepaid")
    site.skipped_seconds += 3600
    assert site.open_store.is_unfinished(id)
    return id


def test_a_purchase_that_lacked_only_its_payment_is_paid_and_finished(site, stopped):
    with upkeep.keeping_up(site.folder, site.clock):
        deadline = time.monotonic() + 30
        while site.open_store.is_unfinished(stopped) and time.monotonic() < deadline:
            time.sleep(0.02)
    assert not site.open_store.is_unfinished(stopped)
    assert site.stored(stopped).paid_minor == 1_600_000


def test_stopping_does_not_wait_for_a_rail_that_never_answers(site, stopped, monkeypatch):
    asked = threading.Event()

    async def hang(*arguments):
        asked.set()
        await asyncio.Event().wait()

    monkeypatch.setattr(StripeRail, "fund", hang)
    with upkeep.keeping_up(site.folder, site.clock):
        assert asked.wait(30)
    assert (site.open_store.is_running(stopped), site.stored(stopped).paid_minor) == (False, 0)
