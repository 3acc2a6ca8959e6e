import subprocess
import sys

import pytest

import higgle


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
