"""The examples for sellers and engineers run."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

from tests.docs.pages import ROOT, blocks, commands
from tests.serving import Processes, started


def test_the_architectures_purchase_by_hand_is_paid(capsys):
    exec(blocks("docs/architecture.md", "python")[0], {})
    assert capsys.readouterr().out == "settled 880000\n"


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


def test_the_suppliers_walkthrough_ends_with_a_paid_sale_in_its_own_book(cli, tmp_path):
    page = "docs/guides/supplier.md"
    shop, order = blocks(page, "yaml")
    serve, run, sales = commands(page)
    (tmp_path / serve[-1]).write_text(shop)
    for announced in started("-m", "higgle", *serve, "--port", "0", "--json"):
        url = json.loads(announced)["url"]
        (tmp_path / run[-1]).write_text(order.replace("http://127.0.0.1:8701", url))
        assert "Settled." in cli(*run).stdout
    (sale,) = json.loads(cli(*sales[:-1], *tmp_path.glob(sales[-1]), "--json").stdout)
    assert sale["paid"] == sale["total"]
    assert 965 <= float(sale["total"]) <= 1350
