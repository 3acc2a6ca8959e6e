import csv
import io
from datetime import UTC, datetime

import pytest
from msgspec.structs import replace
from openpyxl import load_workbook

from higgle.web.console.visit import PAGE_ROWS
from protocol.rulebook import SUPPLIER
from settlement.orders.order import DAY
from tests.split_order import SPLIT_ORDER


def listed(client, path):
    return [link["id"] for link in client.read(path).select(".row-link")]


def test_the_list_and_its_exports_keep_to_the_search_the_status_and_the_days(site, visitor):
    old = site.order(item="=Wool")
    site.skipped_seconds += 2 * DAY
    paid, new, client = site.order("prepaid", item="=Wool"), site.order(), visitor("guest")
    today = datetime.fromtimestamp(site.clock() - DAY, UTC).date()
    assert listed(client, "/orders") == [new, paid, old]
    assert listed(client, "/orders?q=wool+alder") == [paid, old]
    assert listed(client, f"/orders?to={today}") == [old]
    assert listed(client, f"/orders?status=ordered&from={today}") == [new]

    page = client.read("/orders?q=wool&status=ordered")
    text = client.get(page.select_one("#csv")["href"]).content.decode("utf-8-sig")
    assert [(n["deal_id"], n["item"]) for n in csv.DictReader(io.StringIO(text))] == [
        (old, "'=Wool")
    ]
    book = load_workbook(io.BytesIO(client.get(page.select_one("#xlsx")["href"]).content))
    assert [row[0] for row in book.active.values] == ["deal_id", old]


def test_paging_reaches_every_order_once_and_counts_them_all(site, visitor):
    first, store, client = site.stored(site.order()), site.open_store, visitor("guest")
    ids = [f"deal_{number}" for number in range(PAGE_ROWS)]
    with store.database.transaction():
        for id in ids:
            store.orders.put(replace(first, deal=replace(first.deal, id=id)))
    last = "/orders" + client.read("/orders?q=alder").select_one("#more")["href"]
    assert listed(client, "/orders?q=alder") + listed(client, last) == [*ids[::-1], first.id]
    assert client.words(last, "#count") == "51 orders"


def test_payments_are_listed_as_they_began_with_their_item_and_day(site, visitor):
    on_credit, paid = site.order(item="Wool"), site.order("prepaid")
    site.order()
    client = visitor("one")
    client.submit(f"/orders/{on_credit}/pay")
    assert listed(client, "/payments") == [on_credit, paid]
    assert listed(client, f"/payments?before={on_credit}") == [paid]
    assert listed(client, "/payments?q=wool&status=paid") == [on_credit]
    row = client.read("/payments").select_one("tbody tr")
    assert ("Wool" in row.text, len(row.select("time"))) == (True, 1)


def test_the_overview_sets_what_is_spent_owed_and_committed_against_the_budget(site, visitor):
    budget = {"buyer__shared_budget": "{name: <b>Spring</b>, limit: 50000}"}
    site.order("prepaid", **budget)
    id, client = site.order("net_5", **budget), visitor("one")
    client.confirm(f"/orders/{id}/receive", **{"line-0": "50"})
    shown = client.words("/overview", ".account")
    for fact in (
        *("<b>Spring</b> $18,000.00 left of $50,000.00", "Spent$16,000.00", "Owed$4,000.00"),
        *("Committed$12,000.00", "Due now$0.00", "Due within 7 days$4,000.00"),
    ):
        assert fact in shown
    link = client.read("/overview").select_one("#count-partly_received")
    assert (link.text, listed(client, link["href"])) == ("1 Partly received", [id])
    assert "Alder $4,000.00" in client.words("/overview", "#upcoming")


def test_a_stopped_payment_shows_its_cause_everywhere_until_it_is_tried_again(
    site, visitor, rail_down
):
    id, client = site.buy().deal_id, visitor("one")
    with rail_down():
        client.submit(f"/deals/{id}", choice="approve")
    for path in (
        *("/", "/history", "/orders", "/overview", "/payments", "/payments?status=stopped"),
        *(f"/deals/{id}", f"/orders/{id}"),
    ):
        assert "Stripe did not answer." in client.words(path), path
        assert "Processing" not in client.words(path), path
    assert "$16,000.00 of budget and 200 of stock Try again, cancel or write off" in client.words(
        "/"
    )
    assert visitor("guest").submit(f"/orders/{id}").status_code == 403
    assert client.submit(f"/orders/{id}").is_redirect
    assert client.words(f"/deals/{id}", "#heading .badge") == "Paid"
    assert "Nothing is waiting" in client.words("/")


def test_each_order_of_a_split_has_its_own_story_and_links_with_its_purchase(site, visitor):
    site.file.write_text(SPLIT_ORDER)
    purchase, client = f"/deals/{site.buy().purchase_id}", visitor("one")
    client.submit(purchase, choice="approve")
    first, second = [one["href"] for one in client.read(purchase).select("#orders .row-link")]
    client.submit(f"{first}/dispute", reason="<i>Torn</i>")
    assert client.read(first).select_one("#to-purchase")["href"] == purchase
    assert client.words(purchase, "#heading .badge") == "Disputed"
    assert "The order is disputed. <i>Torn</i> one" in client.words(first, "#story")
    story = client.words(second, "#story")
    assert ("Torn" in story, story.count("is paid as"), "Approved" in story) == (False, 1, True)
    assert "USDC) back" in client.words(f"{second}/refund", "#consequences")


@pytest.fixture
def sale(site):
    """The store as a supplier's would be, with one sale on net 30."""
    store, order = site.open_store, site.stored(site.order())
    for table in ("order_bodies", "orders", "accounts", "purchases"):
        store.database.run(f"DELETE FROM {table}")
    deal = replace(order.deal, id=order.deal.opening.session_id)
    store.ledger.save_order(replace(order, deal=deal, side=SUPPLIER, is_verified=False))
    return deal.id


def test_a_suppliers_store_shows_sales_in_a_suppliers_words(site, visitor, sale):
    client, path = visitor("one"), f"/orders/{sale}"
    assert client.words("/orders", "h1") == "Sales"
    assert client.words("/orders", "[data-label=Buyer]") == "Northgate"
    assert [one["id"] for one in client.read(path).select("#actions a")] == ["receive", "cancel"]
    said = client.confirm(f"{path}/receive", **{"line-0": "150", "final": "on"})
    assert ("Recorded as delivered" in said, "Back in stock: 50." in said) == (True, True)
    assert client.words(path, "#heading .badge") == "Partly delivered"
    assert "Northgate $12,000.00" in client.words("/overview", "#upcoming")

    assert listed(client, "/payments") == []
    site.open_store.ledger.save_order(replace(site.stored(sale), paid_minor=1_200_000, paid_at=1))
    assert listed(client, "/payments") == [sale]
    assert "$10.00 is refunded to Northgate" in client.confirm(f"{path}/refund", amount="10")
