"""The manual's examples run, and its links lead somewhere."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import higgle
from higgle.research.markets.tables import SCHEMAS
from higgle.research.tables import SPOKEN
from scenarios.population import BuyerGroup, Claims, DirectoryRules, Population, SupplierGroup
from scenarios.sections import keys_of
from tests.serving import Processes, started

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("higgle ")]


def test_the_example_plugin_makes_a_deal(cli, tmp_path):
    (tmp_path / "stepper.py").write_text(blocks("docs/negotiators.md", "python")[0])
    done = cli(*commands("docs/negotiators.md")[0], "--transport", "local")
    assert "A little closer." in done.stdout
    assert "Settled." in done.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_page_and_a_heading_that_exist(page):
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text()):
        name, _, anchor = target.partition("#")
        path = page.parent / name if name else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
            slugs = [re.sub(r"[^\w\- ]", "", one).lower().replace(" ", "-") for one in headings]
            assert anchor in slugs, target


def test_the_run_command_and_its_python_twin_make_the_same_deal(cli):
    result, names = json.loads(cli(*commands("docs/commands.md")[0]).stdout), {}
    exec(blocks("docs/commands.md", "python")[0], names)
    assert str(names["result"].unit_price) == result["unit_price"]
    page = (ROOT / "docs/commands.md").read_text()
    assert [field for field in result if f"`{field}`" not in page] == []


def test_the_manual_lists_every_command_under_the_role_that_the_help_gives_it(cli):
    sections = re.findall(r"^Commands for the (\w+):\n((?:  .*\n)+)", cli("--help").stdout, re.M)
    helped = {role: set(re.findall(r"^  ([a-z-]+)  ", rows, re.M)) for role, rows in sections}
    table = (ROOT / "docs/commands.md").read_text().partition("## Conventions")[0]
    documented, role = {}, None
    for named, cell in re.findall(r"^\| (\w*) ?\| (`.*?) \|", table, re.M):
        role = named.lower() or role
        documented.setdefault(role, set()).update(re.findall(r"`([a-z-]+)", cell))
    assert list(helped) == ["buyer", "operator", "supplier", "researcher"]
    assert helped == documented


def test_the_readmes_examples_run_and_its_receipt_is_the_demos(cli, tmp_path):
    (tmp_path / "gloves.yaml").write_text(blocks("README.md", "yaml")[0])
    shutil.copy(ROOT / "scenarios/bundled/price-list.csv", tmp_path)
    runs = [cli(*command) for command in commands("README.md")]
    assert [done.exit_code for done in runs] == [0, 0, 0, 0]
    assert "pending" in runs[1].stdout
    receipt = re.findall(
        r"^(?:Winner|Price|Total|Others|Round|  \w).*", blocks("README.md", "text")[0], re.M
    )
    assert len(receipt) == 10
    assert set(receipt) <= set(cli("run", "demo").stdout.splitlines())


def test_the_architectures_purchase_by_hand_is_paid(capsys):
    exec(blocks("docs/architecture.md", "python")[0], {})
    assert capsys.readouterr().out == "settled 880000\n"


def test_the_example_price_list_is_read_as_its_page_says(cli, tmp_path):
    page = "docs/price-lists.md"
    (tmp_path / "prices.csv").write_text(blocks(page, "csv")[0])
    (tmp_path / "gloves.yaml").write_text(blocks(page, "yaml")[0])
    assert cli("check", "gloves.yaml").stdout.endswith(blocks(page, "text")[0])


def test_the_buyers_guide_goes_from_a_spreadsheet_to_purchase_orders(cli, tmp_path):
    page = "docs/buying.md"
    init, check, run, approve, papers = commands(page)
    assert [cli(*init).exit_code, cli(*check).exit_code] == [0, 0]
    rows = (tmp_path / "requisition.csv").read_text().splitlines()
    assert set(blocks(page, "csv")[0].splitlines()) <= set(rows)
    result = json.loads(cli(*run, "--transport", "local", "--json").stdout)
    assert result["outcome"] == "awaiting_approval"
    for total in (result["total"], result["award"]["best_single_total"]):
        assert f"${float(total):,.2f}" in (ROOT / page).read_text()
    costs = result["award"]["constraint_costs"]
    assert all(float(costs[name]) > 0 for name in ("delivery", "stock", "minimums"))
    assert cli(*approve[:-1], result["approval_id"]).exit_code == 0
    assert cli(*papers).stdout == blocks(page, "text")[0]


def test_the_example_order_is_split_as_its_page_says(cli, tmp_path):
    (tmp_path / "order.yaml").write_text(blocks("docs/awards.md", "yaml")[0])
    result = json.loads(cli("run", "order.yaml", "--transport", "local", "--json").stdout)
    deals = {one["supplier"]: [n["quantity"] for n in one["lines"]] for one in result["deals"]}
    assert deals == {"Fernhill": [600], "Kestrel": [400, 50000]}
    page = (ROOT / "docs/awards.md").read_text()
    fields = [*result["award"], *result["award"]["lines"][0]]
    assert [field for field in fields if f"`{field}`" not in page] == []


def test_the_researchers_guide_goes_from_its_question_to_a_plot(cli, in_process, tmp_path, capsys):
    page = "docs/bluffing.md"
    sweep, report, control, with_models = commands(page)
    answer, said = blocks(page, "text")
    assert cli(*sweep).stdout.endswith(answer)
    assert cli(*report).exit_code == 0
    plotted = (tmp_path / "bluffing/report.html").read_text(encoding="utf-8")
    assert "free less guarded (cells 1 and 0)</text>" in plotted
    assert "<q>Our limit is $78.20." in plotted
    exec(blocks(page, "python")[0], {})
    assert capsys.readouterr().out == said
    unheard = cli(*control, "--runs=3", "--assert=change.mean_unit_price==0")
    assert (unheard.exit_code, "made a false claim" in unheard.stdout) == (0, True)
    small = ("--runs=1", "--set=rounds=2", "--assert=buyer.valid_move_rate==1")
    assert cli(*with_models, *small).exit_code == 0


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
    for policy in (higgle.TrainedNegotiator, higgle.TrainedPricing):
        assert ", ".join(f"`{name}`" for name in policy.features) in (ROOT / page).read_text()


def test_the_operators_day_runs_from_its_first_command_to_a_restore(cli):
    ids, printed = {}, {}
    for command in commands("docs/operating.md"):
        done = cli(*[ids.get(word, word) for word in command], "--json")
        assert done.exit_code == 0, (command, done.output)
        printed[" ".join(command[:2])] = result = json.loads(done.stdout)
        if command[0] == "run":
            ids |= {"ORDER": result["deal_id"]} if ids else {"REQUEST": result["approval_id"]}
    assert printed["orders refund"]["refunded"] == "500.00"
    page, (listed,) = (ROOT / "docs/orders.md").read_text(), printed["orders list"]
    assert [n for n in listed if f"`{n.removesuffix('_usdc')}`" not in page] == []


def test_the_guide_to_other_agents_runs_each_of_its_three_ways_in(cli, tmp_path):
    page = "docs/other-agents.md"
    lines = "".join(blocks(page, "sh")).replace("examples/", f"{ROOT}/examples/").splitlines()
    seller, peer, run, approve, serve, client, _, mcp = [shlex.split(one)[1:] for one in lines]

    def python(*arguments, typed=""):
        line = [sys.executable, *arguments]
        return subprocess.run(line, input=typed, capture_output=True, text=True, check=True).stdout

    for url in started(seller[0], "0"):
        assert cli(peer[0], url, *peer[2:]).exit_code == 0
        waiting = json.loads(cli(*run, f"--set=suppliers.urls.0.url={url}", "--json").stdout)
        assert "Settled." in cli(*approve[:-1], waiting["approval_id"]).stdout
    assert blocks(page, "yaml")[0] in Path(run[1]).read_text()
    with Processes(tmp_path) as processes:
        heard = python(client[0], processes.start(*serve[1:]).url, typed=blocks(page, "text")[0])
    assert "Your order is placed" in heard.splitlines()[-2]
    receipt = python(mcp[0], sys.executable, "-m", *mcp[1:], "--state", tmp_path / "mcp")
    assert json.loads(receipt)["status"] == "settled"
