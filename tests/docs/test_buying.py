"""The examples for buyers and operators run."""

import json
import re

from tests.docs.pages import ROOT, blocks, commands


def test_the_run_command_and_its_python_twin_make_the_same_deal(cli):
    result, names = json.loads(cli(*commands("docs/commands.md")[0]).stdout), {}
    exec(blocks("docs/commands.md", "python")[0], names)
    assert str(names["result"].unit_price) == result["unit_price"]
    page = (ROOT / "docs/commands.md").read_text()
    assert [field for field in result if f"`{field}`" not in page] == []


def test_the_manual_lists_every_command_under_the_role_that_the_help_gives_it(cli):
    sections = re.findall(r"^Commands for the (\w+):\n((?:  .*\n)+)", cli("--help").stdout, re.M)
    helped = {role: set(re.findall(r"^  ([a-z-]+)  ", rows, re.M)) for role, rows in sections}
    listing = (ROOT / "docs/commands.md").read_text().partition("## Conventions")[0]
    documented = {
        role.lower(): set(re.findall(r"`([a-z-]+)", names))
        for role, names in re.findall(r"^- \*\*(\w+):\*\*(.*\n(?:  .*\n)*)", listing, re.M)
    }
    assert list(helped) == ["buyer", "operator", "supplier", "researcher"]
    assert helped == documented


def test_the_example_price_list_is_read_as_its_page_says(cli, tmp_path):
    page = "docs/price-lists.md"
    (tmp_path / "prices.csv").write_text(blocks(page, "csv")[0])
    (tmp_path / "gloves.yaml").write_text(blocks(page, "yaml")[0])
    assert cli("check", "gloves.yaml").stdout.endswith(blocks(page, "text")[0])


def test_the_buyers_guide_goes_from_a_spreadsheet_to_purchase_orders(cli, tmp_path):
    page = "docs/guides/buyer.md"
    init, check, run, approve, papers = commands(page)
    assert [cli(*init).exit_code, cli(*check).exit_code] == [0, 0]
    rows = (tmp_path / "requisition.csv").read_text().splitlines()
    assert set(blocks(page, "csv")[0].splitlines()) <= set(rows)
    result = json.loads(cli(*run, "--transport", "local", "--json").stdout)
    assert result["outcome"] == "awaiting_approval"
    assert 5000 < float(result["total"]) < float(result["award"]["best_single_total"])
    costs = result["award"]["constraint_costs"]
    assert all(float(costs[name]) > 0 for name in ("delivery", "stock", "minimums"))
    assert cli(*approve[:-1], result["approval_id"]).exit_code == 0
    assert cli(*papers).exit_code == 0
    winners = enumerate((deal["supplier"].replace(" ", "-") for deal in result["deals"]), 1)
    orders = {f"PO-1001-{number}-{name}.html" for number, name in winners}
    assert len(orders) == 3
    assert {file.name for file in (tmp_path / "papers").iterdir()} == {*orders, "bids-PO-1001.xlsx"}


def test_the_example_order_is_split_as_its_page_says(cli, tmp_path):
    (tmp_path / "order.yaml").write_text(blocks("docs/awards.md", "yaml")[0])
    result = json.loads(cli("run", "order.yaml", "--transport", "local", "--json").stdout)
    deals = {one["supplier"]: [n["quantity"] for n in one["lines"]] for one in result["deals"]}
    assert deals == {"Fernhill": [600], "Kestrel": [400, 50000]}
    page = (ROOT / "docs/awards.md").read_text()
    fields = [*result["award"], *result["award"]["lines"][0]]
    assert [field for field in fields if f"`{field}`" not in page] == []


def test_the_operators_day_runs_from_its_first_command_to_a_restore(cli):
    ids, printed = {}, {}
    for command in commands("docs/guides/operator.md"):
        done = cli(*[ids.get(word, word) for word in command], "--json")
        assert done.exit_code == 0, (command, done.output)
        printed[" ".join(command[:2])] = result = json.loads(done.stdout)
        if command[0] == "run":
            ids |= {"REQUEST": result["approval_id"]} if ids else {"ORDER": result["deal_id"]}
    assert printed["orders refund"]["refunded"] == "500.00"
    page, (listed,) = (ROOT / "docs/orders.md").read_text(), printed["orders list"]
    assert [n for n in listed if f"`{n.removesuffix('_usdc')}`" not in page] == []
