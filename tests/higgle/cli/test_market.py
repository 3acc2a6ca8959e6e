import json

import pytest

from tests import forked

pytestmark = pytest.mark.usefixtures("in_process")

SMALL = ["--set", "periods=2", "--set", "buyers.0.count=6", "--set", "rounds=6"]


def market(cli, *arguments):
    return cli("market", "--replications", 3, "--workers", 1, *SMALL, *arguments)


def test_cells_are_compared_in_pairs_with_intervals(cli):
    result = market(
        cli, "--vary", "mechanism=sealed-bid,reverse-auction", "--vary", "name=a,b", "--json"
    )
    first, same, other, _ = json.loads(result.stdout)["cells"]
    assert (first["purchases"], first["change"], len(first["periods"])) == (36, None, 2)
    low, high = map(float, first["mean_unit_price_interval"])
    assert low < float(first["mean_unit_price"]) < high
    assert same["change"]["mean_unit_price_interval"] == ["0.00", "0.00"]
    assert other["change"]["mean_unit_price"] != "0.00"


def test_results_do_not_depend_on_the_number_of_workers(cli):
    parallel = forked.run("market", "--replications", 3, "--workers", 2, *SMALL, "--json")
    assert parallel.stdout == market(cli, "--json").stdout
    assert parallel.stdout != market(cli, "--json", "--seed", 1).stdout


def test_the_example_runs_as_printed(cli, tmp_path):
    (tmp_path / "mine.yaml").write_text(cli("market", "--example").stdout)
    shown = market(cli, "mine.yaml").stdout
    assert "36 purchases" in shown
    assert "Jobbers" in shown


def test_a_suppliers_plugin_that_raises_is_counted_and_named(cli, tmp_path):
    (tmp_path / "p.py").write_text("class P:\n  def decide(self, view): print('hi'); 1 / 0")
    result = market(cli, "--set", "suppliers.*.negotiator=p.py:P", "--json")
    assert json.loads(result.stdout)["cells"][0]["outcomes"] == {"failed": 36}
    assert "ZeroDivisionError" in result.stderr


def test_bad_input_exits_with_2(cli):
    for arguments in (["nowhere.yaml"], ["--set", "buyers.0.negotiator=adaptiv"]):
        assert market(cli, *arguments).exit_code == 2
