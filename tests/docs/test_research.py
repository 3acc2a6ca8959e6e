"""The examples for researchers run."""

import json
import re

import higgle
from higgle.research.markets.tables import SCHEMAS
from higgle.research.tables import SPOKEN
from scenarios.population import BuyerGroup, Claims, DirectoryRules, Population, SupplierGroup
from scenarios.sections import keys_of
from tests.docs.pages import ROOT, blocks, commands


def test_the_researchers_guide_goes_from_its_question_to_a_plot(cli, in_process, tmp_path, capsys):
    page = "docs/guides/researcher.md"
    sweep, control, report, replay = commands(page)
    answer, said = blocks(page, "text")
    assert set(answer.splitlines()) - set(cli(*sweep).stdout.splitlines()) == {"..."}
    assert cli(*report).exit_code == 0
    plotted = (tmp_path / "bluffing/report.html").read_text(encoding="utf-8")
    assert "free less guarded (cells 1 and 0)</text>" in plotted
    assert "<q>Our limit is $78.20." in plotted
    assert "reservation price $92.00" in cli(*replay).stdout
    exec(blocks(page, "python")[0], {})
    assert capsys.readouterr().out == said
    unheard = cli(*control, "--runs=3", "--assert=change.mean_unit_price==0")
    assert (unheard.exit_code, "made a false claim" in unheard.stdout) == (0, True)


def test_models_speak_freely_and_the_pages_name_all_that_a_sweep_gives(cli, in_process, tmp_path):
    (sweep,) = commands("docs/speech.md")
    small = ("--runs=1", "--set=rounds=2", "--assert=buyer.valid_move_rate==1")
    done = cli(*sweep, *small, "--json")
    assert done.exit_code == 0
    result, stored = json.loads(done.stdout), higgle.Sweep("models")
    names = [*result, *result["cells"][1], *result["cells"][1]["speech"]["buyer"]]
    names += json.loads((tmp_path / "models/manifest.json").read_text())
    for table in ("runs", "negotiations", "offers", "messages"):
        names += stored.table(table).column_names
    text = "".join((ROOT / "docs" / page).read_text() for page in ("sweeps.md", "speech.md"))
    patterned = re.compile(r".*_interval|(true|false)_(limit|rival|final|price)")
    assert [one for one in names if f"`{one}`" not in text and not patterned.fullmatch(one)] == []


def test_the_market_guide_runs_and_names_every_key_column_and_figure(cli, in_process, tmp_path):
    page, few = "docs/markets.md", ("--set=rounds=2", "--set=periods=2")
    example, market, report, bias = commands(page)
    (tmp_path / "shops.yaml").write_text(cli(*example[:2]).stdout)
    (cell, _) = json.loads(cli(*market, *few, "--json").stdout)["cells"]
    assert [cli(*report).exit_code, cli(*bias, few[0]).exit_code] == [0, 0]
    exec(blocks(page, "python")[0], {})
    sections = (Population, BuyerGroup, SupplierGroup, DirectoryRules, Claims)
    names = [key for one in sections for key in keys_of(one)]
    names += [n for table in SCHEMAS if table not in SPOKEN for n in SCHEMAS[table].names]
    names += [name for name in cell if not name.endswith("_interval")]
    text = (ROOT / page).read_text()
    assert [name for name in names if f"`{name}`" not in text] == []


def test_the_agents_that_last_run_and_their_page_names_all_that_they_see(cli, in_process, tmp_path):
    page = "docs/agents.md"
    (tmp_path / "agents.py").write_text(blocks(page, "python")[0])
    done = cli(*commands(page)[0], "--set=rounds=3", "--json")
    (cell,) = json.loads(done.stdout)["cells"]
    assert (cell["first_failure"], cell["deal_rate"] > 0) == (None, True)
    fields = (*higgle.Dealing.__struct_fields__, *higgle.PriceView.__struct_fields__)
    assert [name for name in fields if f"`{name}`" not in (ROOT / page).read_text()] == []


def test_the_environments_examples_run_and_their_page_names_each_feature(capsys):
    page = "docs/environments.md"
    exec("".join(blocks(page, "python")), {})
    assert "'Mills 8'" in capsys.readouterr().out
    unwrapped = " ".join((ROOT / page).read_text().split())
    for policy in (higgle.TrainedNegotiator, higgle.TrainedPricing):
        assert ", ".join(f"`{name}`" for name in policy.features) in unwrapped
