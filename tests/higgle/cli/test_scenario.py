import json


def test_init_writes_a_scenario_that_checks_and_never_overwrites_one(cli, tmp_path):
    assert cli("init").exit_code == 0
    assert len(json.loads(cli("check", "scenario.yaml", "--json").stdout)["suppliers"]) == 3
    (tmp_path / "scenario.yaml").write_text("mine")
    assert cli("init").exit_code == 2
    assert (tmp_path / "scenario.yaml").read_text() == "mine"


def test_init_gives_a_researcher_a_scenario_to_sweep(cli):
    assert cli("init", "mine.yaml", "--from=panel").exit_code == 0
    assert "Alder Mills" in cli("check", "mine.yaml").stdout


def test_init_copies_a_scenarios_files_beside_it_or_else_writes_nothing(cli, tmp_path):
    (tmp_path / "requisition.csv").write_text("mine")
    refused = cli("init", "--from", "requisition")
    assert (refused.exit_code, "requisition.csv" in refused.stderr) == (2, True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
    written = json.loads(cli("init", "new/order.yaml", "--from", "requisition", "--json").stdout)
    assert len(written["files"]) == 7
    assert cli("check", "new/order.yaml").exit_code == 0


def test_the_scenario_that_init_writes_counts_repeated_orders_towards_its_threshold(cli):
    cli("init")
    runs = [cli("run", "scenario.yaml", "--transport", "local", "--json") for _ in range(2)]
    assert [json.loads(one.stdout)["outcome"] for one in runs] == ["settled", "awaiting_approval"]


def test_check_names_the_file_and_line_of_a_mistake(cli, tmp_path):
    cli("init")
    path = tmp_path / "scenario.yaml"
    lines = path.read_text().replace("negotiator: holder", "negotiator: hodler").splitlines()
    path.write_text("\n".join(lines))
    number = next(n for n, line in enumerate(lines, 1) if "hodler" in line)
    done = cli("check", "scenario.yaml")
    assert done.exit_code == 2
    assert f"scenario.yaml:{number}" in done.stderr


def test_check_warns_of_a_reservation_price_above_the_cap(cli):
    done = cli("check", "demo", "--set", "buyer.reservation_price=94")
    assert done.exit_code == 0
    assert "cap" in done.stderr


def test_schema_describes_the_keys_that_users_type(cli):
    assert {"item", "buyer", "suppliers"} <= json.loads(cli("schema").stdout)["properties"].keys()


def test_check_shows_how_a_price_list_was_read_and_the_price_for_the_quantity(cli, tmp_path):
    rows = "A,Pens,1,9,x,\nA,Pens,300,8,x,\nB,Pens,1,7,x,Blocked\n"
    (tmp_path / "p.csv").write_text("Vendor,Item,MOQ,Price,Page,Status\n" + rows)
    command = ("check", "price-list", "--set", "suppliers={from: p.csv}", "--set", "item=Pens")
    checked = json.loads(cli(*command, "--json").stdout)
    assert checked["suppliers"] == [{"name": "A", "list_price": "8.00"}]
    (table,) = checked["price_lists"]
    roles = ["name", "item", "min_quantity", "price", None, "status"]
    assert [one["role"] for one in table["columns"]] == roles
    assert table["left_out"] == [{"reason": "whose 'Status' is 'Blocked'", "lines": [4]}]
    assert "  Left out 1 row whose 'Status' is 'Blocked': 4\n" in cli(*command).stdout
