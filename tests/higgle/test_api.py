import asyncio
import signal
import subprocess
import sys
import threading
from contextlib import closing

import pytest

import higgle
from higgle.world.drivers import block_on


def test_every_public_name_resolves_to_its_own_object():
    assert [getattr(higgle, name).__name__ for name in higgle.__all__] == higgle.__all__


@pytest.mark.anyio
async def test_run_works_inside_a_running_event_loop_and_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = higgle.run(higgle.load_scenario("demo", {"rounds": 3}))
    assert (result.outcome, result.total) == ("settled", result.unit_price * 100)
    assert list(tmp_path.iterdir()) == []


def test_help_loads_no_part_of_the_engine():
    code = "import sys, higgle.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"a2a", "asyncio", "httpx", "msgspec", "numpy", "pydantic", "stripe"} & set(loaded)


def test_a_seed_that_is_not_a_whole_number_is_refused():
    with pytest.raises(higgle.InputError, match="whole number"):
        higgle.run(seed=1.5)


def test_interrupting_a_notebook_stops_the_work_on_the_other_thread():
    steps = []

    async def work():
        await asyncio.sleep(0.1)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        await asyncio.sleep(20)
        steps.append("paid")

    async def cell():
        with pytest.raises(KeyboardInterrupt):
            block_on(work())

    with closing(asyncio.new_event_loop()) as loop:
        loop.run_until_complete(cell())
    assert steps == []
