from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

import openpyxl
import pytest
import yaml
from bs4 import BeautifulSoup

from higgle import load_scenario
from higgle.operations import purchases
from higgle.operations.papers.files import papers_of, save
from higgle.store import conversations
from higgle.store.inventory import StoredInventory
from higgle.store.store import Store
from higgle.world.drivers import block_on
from negotiation.people import entries
from protocol.errors import PeerError
from protocol.rulebook import SUPPLIER
from settlement.rails.memory import MemoryRail
from supplier_agents.supplier import Supplier


def line(item, quantity, unit=None):
    limits = {"reservation_price": "7.31", "hard_cap": "7.77"}
    return {"item": item, "quantity": quantity, "unit": unit, **limits}


def supplier(name, prices, **more):
    """It sells at its list prices, which are its costs."""
    lines = [{"item": item, "list_price": p, "cost": p} for item, p in prices.items()]
    return {"name": name, "lines": lines, "negotiator": "linear", **more}


BUYER = {
    "name": "Northgate",
    "lines": [line("Nuts", 101, "each"), line("Bolts", 101), line("Gloves", 20, "box")],
    "budget": 4321,
    "approval_threshold": 8765,
    "po_number": "PO-7",
    "destination": "Dock 4",
    "need_by": "2099-03-01",
    "award": {"max_suppliers": 2},
    "negotiator": "linear",
}
SUPPLIERS = [
    supplier("Alder", {"Nuts": "0.035", "Bolts": "0.045"}, shipping=2, delivery_days=5),
    supplier("Birch", {"Gloves": "5.00"}),
    supplier("Cedar", {"Nuts": "0.08", "Bolts": "0.09", "Gloves": "6.00"}),
]


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / ".higgle") as store:
        yield store


@pytest.fixture
def make(store, tmp_path):
    """Make a purchase, and give its result."""

    def make(suppliers=SUPPLIERS, more=(), **buyer):
        document = {"rounds": 3, "buyer": BUYER | buyer, "suppliers": suppliers, **dict(more)}
        (tmp_path / "s.yaml").write_text(yaml.safe_dump(document))
        scenario = block_on(purchases.prepare(load_scenario(tmp_path / "s.yaml"), "local"))
        stored = store.add_purchase(scenario, 0, "local")
        return block_on(purchases.run_purchase(store, stored, MemoryRail()))

    return make


@pytest.fixture
def write(store, tmp_path):
    """Save the newest purchase's papers, and give their paths."""
    return lambda: [
        save(one, tmp_path / "out", print) for one in papers_of(store, store.newest_purchase())
    ]


def page_of(path):
    return BeautifulSoup(path.read_bytes(), "html.parser")


def table_of(page):
    return [[cell.text for cell in row.select("th, td")] for row in page.select("tbody tr")]


def facts_of(page):
    return {one.dt.text: one.dd.text for one in page.select("dl div")}


def rows_of(path, sheet):
    return [list(row) for row in openpyxl.load_workbook(path)[sheet].values]


def test_an_order_adds_up_to_the_signed_total_and_holds_no_secret(make, write):
    deal, (birch, alder, _) = make().deals[1], write()
    assert [birch.name, alder.name] == ["PO-7-1-Birch.html", "PO-7-2-Alder.html"]
    page, due = page_of(alder), date.today() + timedelta(5)
    assert table_of(page) == [
        ["1", "Nuts", "101", "each", "$0.035", "$3.54"],
        ["2", "Bolts", "101", "", "$0.045", "$4.55"],
        ["Goods", "$8.09"],
        ["Rounding", "-$0.01"],
        ["Shipping", "$2.00"],
        ["Total, USD", "$10.08"],
    ]
    assert deal.total == Decimal("10.08")
    assert facts_of(page) == {
        "Buyer": "Northgate",
        "Supplier": "Alder",
        "Deliver to": "Dock 4",
        "Delivery": f"By {due.day} {due:%B %Y} (5 days)",
        "Needed by": "1 March 2099",
        "Payment": "prepaid",
        "Currency": "USD",
        "Deal": deal.deal_id,
        "Record hash": deal.record_hash,
    }
    for secret in ("7.31", "7.77", "4,321", "8,765", "Birch", "Cedar", "Gloves"):
        assert secret not in alder.read_text()
    assert "Rounding" not in page_of(birch).text


def test_an_order_has_the_unit_and_part_number_of_the_price_list(make, write, tmp_path):
    (tmp_path / "p.csv").write_text("Vendor,Part no,Item,UOM,Price\nAlder,G-17,Gloves,100/BX,5\n")
    make({"from": "p.csv", "cost_ratio": 1}, lines=[line("Gloves", 20)])
    row = ["1", "Gloves (part G-17)", "20", "box of 100", "$5.00", "$100.00"]
    assert table_of(page_of(write()[0]))[0] == row


def test_the_comparison_has_numbers_and_marks_the_winners(make, write):
    single = float(make().award.best_single_total)
    path = write()[-1]
    _, names, _, nuts, _, gloves, goods, shipping, total, days, _ = rows_of(path, "Bids")
    assert names[6::4] == ["Birch", "Alder", "Cedar"]
    assert nuts[:6] == ["Nuts", 101, "each", "Alder", 3.535, None]
    assert nuts[6:14] == [None, None, None, None, 101, 0.035, 0.035, 3.535]
    assert gloves[6:16] == [20, 5, 5, 100, None, None, None, None, 20, 6]
    assert [goods[4], shipping[4], total[4]] == [108.08, 2, 110.08]
    assert [total[9], total[13], total[16], days[13]] == [100, 10.08, single, 5]
    summary = dict(rows_of(path, "Summary"))
    assert summary["Best single supplier"] == "Cedar"
    assert summary["Saving on the best single supplier"] == round(single - 110.08, 2)
    book = openpyxl.load_workbook(path)
    bids = book["Bids"]
    assert (bids.freeze_panes, bids["M4"].number_format) == ("B4", '"$"#,##0.000')
    assert (bids["M4"].fill.fill_type, bids["Q4"].fill.fill_type) == ("solid", None)
    everything = str([list(sheet.values) for sheet in book])
    assert "7.77" not in everything


def test_a_whole_order_in_yen_with_no_number_goes_by_its_id(make, write):
    lines = [{"item": "Gloves", "quantity": 3, "reservation_price": 900, "hard_cap": 950}]
    yen = {"currency": "JPY", "exchange_rates": {"JPY": "0.0067"}}
    result = make([supplier("Aoi", {"Gloves": 800})], yen, lines=lines, po_number=None)
    order, comparison = write()
    assert order.name == f"{result.purchase_id}-Aoi.html"
    assert table_of(page_of(order))[0] == ["1", "Gloves", "3", "¥800", "¥2,400"]
    assert openpyxl.load_workbook(comparison)["Bids"]["E4"].number_format == '"¥"#,##0'


def test_a_deal_that_awaits_approval_has_no_order(make, write):
    make(approval_threshold=100)
    (path,) = write()
    assert path.name == "bids-PO-7-awaiting-approval.xlsx"
    outcomes = {row[0]: row[1] for row in rows_of(path, "Offers")}
    assert outcomes["Alder"] == "chosen, but not confirmed"


@pytest.mark.parametrize("fault", ["no_record", "record_match"])
def test_an_accepted_deal_without_matching_records_has_no_order(make, write, monkeypatch, fault):
    def record_of(self, session_id, honest=Supplier.record_of):
        if fault == "no_record":
            raise PeerError("no_record")
        return honest(self, session_id) | {"subject": "Washers"}

    monkeypatch.setattr(Supplier, "record_of", record_of)
    assert make().cause == fault
    assert [path.name for path in write()] == ["bids-PO-7-failed.xlsx"]


def test_a_part_that_falls_through_has_no_order_and_is_unbought(make, write, monkeypatch):
    sales = iter([False])
    monkeypatch.setattr(StoredInventory, "sell", lambda *_: next(sales, True))
    assert make(SUPPLIERS[:2]).cause == "partly_bought"
    order, comparison = write()
    assert order.name == "PO-7-1-Alder.html"
    assert [row[5] for row in rows_of(comparison, "Bids")[3:6]] == [None, None, 20]
    assert dict(rows_of(comparison, "Summary"))["Unbought: Gloves"] == 20


def test_with_no_deal_every_line_is_unbought(make, write):
    make(SUPPLIERS[:1])
    (path,) = write()
    assert [row[5] for row in rows_of(path, "Bids")[3:6]] == [101, 101, 20]
    assert dict(rows_of(path, "Summary"))["Status"].startswith("No deal. No")


def test_text_stays_text(make, write, tmp_path):
    name, item = "=1+1 ../<b>Alder</b>", "@SUM(A1) <img src=x> _x001B_"
    make([supplier(name, {item: "5.00"})], lines=[line(item, 2, "#N/A")], po_number="../</title>")
    order, comparison = write()
    assert order == tmp_path / "out" / "title-1-1-b-Alder-b.html"
    page = page_of(order)
    assert (facts_of(page)["Supplier"], table_of(page)[0][1]) == (name, item)
    assert page.select("b, img") == []
    bids = openpyxl.load_workbook(comparison)["Bids"]
    assert [bids[at].data_type for at in ("G2", "A4", "C4", "D4")] == ["s"] * 4
    assert (bids["G2"].value, bids["G2"].quotePrefix) == (name, True)


def test_only_agreed_conditions_reach_the_order(make, write, store):
    place = conversations.Place(make().purchase_id, "Alder", SUPPLIER)
    with conversations.editing(store, place) as talk:
        talk.add(
            entries.Conditioned(0, 0, ("You collect\x1b[2J \u202ethem.",)),
            entries.Ruled(0, 0, "one", True),
            entries.Conditioned(0, 0, ("And pay double.",)),
            entries.Remarked(0, 0, ("It may rain.",)),
        )
    assert [one.text for one in page_of(write()[1]).select("li")] == ["You collect them."]
    assert ["Condition with Alder", "You collect them."] in rows_of(write()[-1], "Summary")


def test_no_file_is_overwritten_and_none_is_written_twice(make, write, capsys):
    make()
    birch, alder, comparison = first = write()
    assert write() == first
    alder.write_text("mine")
    book = openpyxl.load_workbook(comparison)
    book["Bids"]["A20"] = "my note"
    book.save(comparison)
    beside = ["PO-7-2-Alder (2).html", "bids-PO-7 (2).xlsx"]
    assert [one.name for one in write()] == [birch.name, *beside]
    assert (alder.read_text(), rows_of(comparison, "Bids")[19][0]) == ("mine", "my note")
    assert f"{alder} holds something else" in capsys.readouterr().out


def test_a_run_writes_its_papers_and_buys_nothing_if_it_has_nowhere_to(buy, ask):
    Path("taken").touch()
    assert "Cannot write papers in taken" in buy("--papers", "taken", status=2)["error"]
    assert not Path(".higgle").exists()
    result = buy("--papers", "papers")
    listed = ask("orders", "papers", result["purchase_id"])["papers"]
    assert [one["file"] for one in listed] == result["papers"]
    assert [one["deal_id"] for one in listed] == [result["deal_id"], None]
