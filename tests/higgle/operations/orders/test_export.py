import csv
from decimal import Decimal

import pytest
from openpyxl import load_workbook

from tests.higgle.operations.orders.conftest import ON_CREDIT

HOSTILE = "=HYPERLINK(1);@x"


def read(path):
    if path.suffix == ".csv":
        return list(csv.DictReader(path.open(encoding="utf-8-sig", newline="")))
    head, *rows = load_workbook(path).active.values
    return [dict(zip(head, row, strict=True)) for row in rows]


@pytest.mark.parametrize("name", ["orders.csv", "orders.xlsx"])
def test_each_line_is_a_row_and_the_columns_add_up_to_the_ledger(ask, buy, orders, tmp_path, name):
    split = buy("requisition", "--set", "buyer.approval_threshold=1000000")["deals"]
    orders("refund", split[0]["deal_id"], "--amount", "10.01")
    for quantity in (33, 67):
        id = buy("demo", *ON_CREDIT, "--set", "buyer.approval_window_hours=0")["deal_id"]
        orders("receive", id, "--quantity", quantity)
    orders("pay", id)

    count = orders("export", name)["rows"]
    rows = read(tmp_path / name)
    assert len(rows) == count == 2 + sum([len(deal["lines"]) for deal in split])
    for column in ("pending", "payable", "posted"):
        booked = sum([max(Decimal(one[column]), 0) for one in ask("reconcile")["accounts"]])
        assert sum([Decimal(str(row[f"{column}_usdc"])) for row in rows]) == booked > 0
    for deal in split:
        own = [Decimal(str(row["total"])) for row in rows if row["deal_id"] == deal["deal_id"]]
        assert sum(own) == Decimal(deal["total"])


def test_a_name_never_becomes_a_formula(buy, orders, tmp_path):
    buy("demo", "--set", f"buyer.name='{HOSTILE}'")
    orders("export", "a.csv")
    orders("export", "--out", "a.xlsx")
    assert read(tmp_path / "a.csv")[0]["buyer"] == "'=HYPERLINK(1);'@x"
    cell = load_workbook(tmp_path / "a.xlsx").active["E2"]
    assert (cell.value, cell.data_type) == (HOSTILE, "s")


def test_it_is_filtered_as_the_list_is_and_overwrites_nothing(order, orders, tmp_path):
    assert len(orders("export", "--search", "DENIM northgate", "--from", "1 Jan 2020")) == 1
    assert orders("export", "--to", "2020-01-01") == orders("export", "--search", "100%") == []
    (tmp_path / "mine.csv").write_text("mine")
    assert "already exists" in orders("export", "mine.csv", status=2)["error"]
    assert (tmp_path / "mine.csv").read_text() == "mine"
