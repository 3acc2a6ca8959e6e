import json
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from higgle import HiggleError, InputError
from higgle.research.replay import replay_run


def test_the_command_prints_one_document_and_writes_plain_parquet(cli, in_process, tmp_path):
    arguments = ["--vary", "suppliers.*.cost=80,{uniform: [76, 92]}", "--set", "rounds=3"]
    found = json.loads(cli("sweep", "panel", *arguments, "--runs=12", "--out=o", "--json").stdout)
    cell = found["cells"][1]
    assert (cell["params"], cell["runs"]) == ({"suppliers.*.cost": "{uniform: [76, 92]}"}, 12)
    low, high = cell["mean_unit_price_interval"]
    assert float(low) < float(cell["mean_unit_price"]) < float(high)
    assert isinstance(cell["mean_unit_price"], str)
    assert len(pq.read_table(tmp_path / "o" / "offers")) == found["offers"]
    assert pq.read_table(tmp_path / "o" / "runs")["suppliers.*.cost"][0].as_py() == "80"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 1}, "its seed is 0"),
        ({"runs": 3}, "it has 2 runs"),
        ({"vary": {"rounds": [6]}}, "varies other values"),
        ({"settings": {"buyer.quantity": 7}}, "its scenario differs"),
    ],
)
def test_another_sweep_is_refused_the_folder(sweep_panel, change, message):
    first = sweep_panel(runs=2)
    with pytest.raises(InputError, match=message):
        sweep_panel(**{"runs": 2, "out": first.path} | change)
    assert len(first.table()) == 2


def test_an_edited_plugin_cannot_resume_but_its_runs_replay_as_they_were(sweep_panel, plugin):
    settings = {"buyer.negotiator": plugin("return Decision.counter(random.randint(10, 5000))")}
    results = sweep_panel(settings, runs=2)
    plugin("return Decision.walk_away()")
    with pytest.raises(InputError, match=r"mine\.py has changed"):
        sweep_panel(settings, runs=2, out=results.path)
    first = replay_run(results, 0, 0, reveal=False).transcript[0]
    assert first.unit_price * 100 == results.table("offers")["unit_price_minor"][0].as_py()


def test_a_damaged_file_is_named_and_is_played_again_once_deleted(sweep_panel):
    results = sweep_panel(runs=2)
    whole, file = results.table(), next(results.path.glob("runs/*.parquet"))
    file.write_bytes(b"PAR1")
    with pytest.raises(HiggleError, match="is damaged"):
        results.table()
    file.unlink()
    assert sweep_panel(runs=2, out=results.path).table() == whole


@pytest.mark.parametrize("name", ["manifest.json", "runs"])
def test_files_that_are_not_a_sweeps_are_left_alone(sweep_panel, tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="folder"):
        sweep_panel(out=tmp_path)
    assert (tmp_path / name).read_text() == "mine"


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--runs=0", "runs must be"),
        ("--workers=0", "workers must be"),
        ("--timeout=nan", "timeout must be"),
        ("--vary=buyer.hardcap=88,94", "--vary buyer.hardcap"),
        ("--vary=buyer.negotiator=linear,lineer", "Did you mean linear"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(cli, option, message):
    done = cli("sweep", "panel", "--out=out", option)
    assert (done.exit_code, message in done.stderr) == (2, True)
    assert not Path("out").exists()


def test_a_sweep_never_opens_a_payment_rail(sweep_panel, monkeypatch):
    monkeypatch.setenv("STRIPE_SECRET_KEY", "sk_test_unused")
    monkeypatch.setattr("socket.socket.connect", lambda *_: pytest.fail("It connected."))
    monkeypatch.setattr(
        "settlement.rails.route.Routes.open", lambda *_: pytest.fail("It opened a rail.")
    )
    assert sweep_panel(runs=5).cells[0]["outcomes"]["settled"] > 0
