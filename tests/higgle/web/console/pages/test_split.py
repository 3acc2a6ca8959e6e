import pytest

from higgle.operations import purchases
from higgle.web.console.pages import deal
from settlement.rails.memory import MemoryRail
from tests.split_order import SPLIT_ORDER, second_seller_reneges


@pytest.fixture
def page(site, monkeypatch):
    rail = MemoryRail()
    monkeypatch.setattr(
        purchases,
        "resume",
        lambda store, id: purchases.run_purchase(store, store.purchase(id), rail),
    )
    site.file.write_text(SPLIT_ORDER)
    return f"/deals/{site.buy().purchase_id}"


def test_an_approver_sees_and_pays_every_deal_of_a_split(visitor, page, monkeypatch):
    monkeypatch.setattr(deal, "_MOST_LINES_OPEN", 2)
    approver = visitor("one")
    assert "€1,260.00 in 2 deals, from Birch and Alder" in approver.words("/", "tbody")
    shown = approver.words(page)
    for fact in (
        "€1,260.00 to 2 suppliers, for 3 lines",
        "PO numberPO-7Needed by2099-03-01",
        "€240.00 (16.0%) under the best single bid, €1,500.00 from Alder.",
        "<b>Masks</b> list €4.00, hard cap €8.00 100 €4.00 €400.00 €5.00 Cedar",
        "Gloves list €8.00, hard cap €13.00 100 €8.00 €800.00 €9.00 Cedar",
        "Approve and pay €1,260.00 (1,386.00 USDC)",
    ):
        assert fact in shown
    assert "line_items" not in shown
    assert approver.submit(page, choice="approve").is_redirect
    shown = approver.words(f"{page}?lines=all")
    for fact in ("3 lines Paid", "1,386.00 USDC paid", "match in 2 of 2 deals", "line_items"):
        assert fact in shown


def test_a_replacement_is_set_apart_from_what_is_bought(visitor, page, monkeypatch):
    second_seller_reneges(monkeypatch)
    approver = visitor("one")
    approver.submit(page, choice="approve")
    shown = approver.read(page)
    assert shown.select_one("#heading .badge").text == "Waiting"
    assert "Approve and pay €900.00" in shown.select_one("#approve").text
    assert "Birch €460.00" in shown.select_one("#bought").text
    assert "Partly fell through. Alder withdrew" in approver.words("/history")
    approver.submit(page, choice="reject", reason="Too dear.")
    words = approver.words(page)
    for fact in (
        "Partly bought",
        "Left unbought: 100 \u00d7 Gloves",
        "€460.00 to Birch, for 2 lines",
    ):
        assert fact in words
