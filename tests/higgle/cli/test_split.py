import json

import pytest
from rich.console import Console

from higgle import load_scenario
from higgle.cli import commentary, receipt
from higgle.cli.live import board
from higgle.operations import purchases
from higgle.store.purchases import read_log
from higgle.store.store import Store
from higgle.world.drivers import block_on
from settlement.rails.memory import MemoryRail
from tests.split_order import SPLIT_ORDER


@pytest.fixture
def store(tmp_path):
    (tmp_path / "ward.yaml").write_text(SPLIT_ORDER)
    with Store(tmp_path / ".higgle") as store:
        yield store


def buy(store, **buyer):
    scenario = load_scenario(
        store.folder.parent / "ward.yaml", {f"buyer.{k}": buyer[k] for k in buyer}
    )
    purchase = store.add_purchase(scenario, 0, "local")
    return block_on(purchases.run_purchase(store, purchase, MemoryRail()))


def rows(text):
    return [" ".join(row.split()) for row in text.splitlines()]


def test_an_approver_is_shown_every_deal_and_line_and_the_whole_total(cli, store):
    id = buy(store).approval_id
    assert {
        "Gloves 100 €8.00 €800.00 €9.00 Cedar",
        "<b>Masks</b> 100 €4.00 €400.00 €5.00 Cedar",
        "Swabs 50 €1.00 €50.00 €2.00 Alder",
        "deal Birch, €460.00",
        "total 1260.00",
        "total usdc 1386.00",
        "po number PO-7",
        "need by 2099-03-01",
    } <= set(rows(cli("approvals", "show", id).stdout))
    (listed,) = json.loads(cli("approvals", "list", "--json").stdout)
    assert (listed["total"], listed["supplier"], listed["unit_price"]) == ("1260.00", None, None)
    assert [(one["supplier"], one["total"], len(one["lines"])) for one in listed["deals"]] == [
        ("Birch", "460.00", 2),
        ("Alder", "800.00", 1),
    ]
    (wait,) = json.loads(cli("waiting", "--json").stdout)
    assert (wait["supplier"], wait["what"][:7]) == ("Birch and Alder", "3 lines")


def test_a_long_receipt_keeps_the_largest_lines_and_names_the_command_for_all(
    cli, store, capsys, monkeypatch
):
    monkeypatch.setattr(receipt, "_MOST_LINES", 2)
    result = buy(store, approval_threshold=2000)
    receipt.finish(store, result, json=False)
    shown = rows(capsys.readouterr().out)
    assert shown[1:3] == [
        "Gloves 100 €8.00 Alder €9.00 Cedar",
        "<b>Masks</b> 100 €4.00 Birch €5.00 Cedar",
    ]
    assert {
        "Total €1,260.00 for 3 lines, with €10.00 shipping",
        "€240.00 (16.0%) under the best single bid, €1,500.00 from Alder",
        "Records both sides match in each of the 2 deals",
    } <= set(shown)
    replayed = rows(cli(*shown[3].partition(": higgle ")[2].split(), "--reveal").stdout)
    assert {
        "Swabs 50 €1.00 Birch €2.00 Alder",
        "Gloves reservation price €12.00, hard cap €13.00; cost €8.00 at Alder, €9.00 at Cedar",
        "Outcome settled with Alder, Birch, for €1,260.00.",
    } <= set(replayed)


def test_offers_for_several_lines_are_told_by_their_totals(store, capsys, monkeypatch):
    purchase = store.purchase(buy(store).purchase_id)
    log, scenario = read_log(store, purchase), purchase.scenario
    last = [one for one in log.transcript if one.supplier == "Birch"][-1]
    assert (str(last.price), last.line_count) == ("460.00", 2)
    assert "€460.00 for the 2 lines" in last.text
    for height, mark in ((40, "for 2 lines"), (10, "Birch 2 lines 2 460.00 460.00 won")):
        screen = Console(width=70, height=height, record=True)
        screen.print(board(log, scenario, screen))
        assert mark in " ".join(screen.export_text().split())


def test_a_crowded_purchase_is_told_round_by_round(cli, store, monkeypatch):
    monkeypatch.setattr(commentary, "MOST_FOLLOWED", 2)
    shown = cli("run", "ward.yaml", "--transport", "local").stdout
    assert "round 1, with 3 still bargaining: bids are 60.1% of the list prices" in shown
    assert "Birch: agreed, last asked €460.00 for the 2 lines" in shown
    assert "Buyer, " not in shown
