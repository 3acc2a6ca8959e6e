import pytest
from msgspec.structs import replace

from protocol.rulebook import OFFER_LIFETIME_SECONDS

PAST_EXPIRY = 73 * 3600


def rulings_shown(client, query=""):
    return [
        " ".join(td.get_text().split()) for td in client.read(f"/history{query}").select(".outcome")
    ]


def found(client, query):
    return [link["id"] for link in client.read(f"/history{query}").select(".row-link")]


def buttons(client, path):
    return [one.get_text() for one in client.read(path).select("#ruling button")]


def test_a_rejection_is_shown_with_its_reason(site, visitor):
    site.rule(site.buy(), "reject", "Too <b>dear</b>.")
    assert rulings_shown(visitor("guest")) == ["Rejected by two: Too <b>dear</b>."]


def test_an_approval_whose_supplier_withdrew_says_so_after_the_runner_up_is_paid(site, visitor):
    result = site.buy()
    site.skipped_seconds += OFFER_LIFETIME_SECONDS + 60
    site.lose_the_winner(result)
    client, path = visitor("one"), f"/deals/{result.purchase_id}"
    client.submit(path, choice="approve")
    lost = "Approved by two Fell through. Alder withdrew: out of stock."
    assert rulings_shown(client) == ["Approved by one", lost]
    assert client.words(path, "#requests tbody").endswith(lost)


@pytest.mark.parametrize(
    ("is_approved", "ruling"), [(True, "Approved by two Fell through."), (False, "Withdrawn")]
)
def test_a_cancelled_purchase_is_the_cause_given(site, visitor, is_approved, ruling):
    result = site.buy()
    if is_approved:
        site.rule(result)
    site.carry_on(result, cancel="Not needed")
    assert rulings_shown(visitor("guest")) == [f"{ruling} The purchase was cancelled: Not needed."]


def test_an_approval_that_lapsed_offers_to_ask_again_and_blames_no_supplier(site, visitor):
    result = site.buy()
    site.rule(result)
    site.skipped_seconds += PAST_EXPIRY
    client, path = visitor("one"), f"/deals/{result.purchase_id}"
    assert buttons(client, path) == ["Ask for approval again"]
    client.submit(path, choice="resume")
    waiting, lapsed = rulings_shown(client)
    assert waiting == "Waiting"
    assert "Fell through. The approval lapsed" in lapsed


def test_an_expired_deal_can_be_closed_and_not_resumed(site, visitor):
    result = site.buy()
    site.skipped_seconds += PAST_EXPIRY
    client, path = visitor("one"), f"/deals/{result.purchase_id}"
    assert buttons(client, path) == ["Close the purchase"]
    client.submit(path, choice="resume")
    assert buttons(client, path) == []
    assert site.open_store.ledger.reservations(result.purchase_id) == []
    assert site.open_store.unfinished() == []


def test_a_search_needs_every_word_in_any_case_and_sees_new_requests(site, visitor):
    client, jeans = visitor("guest"), site.buy()
    assert found(client, "?q=alder") == [jeans.approval_id]
    wool = site.buy(item="Wool 100%", buyer__name="Émile", suppliers__0__name="Cedar")
    for words in ("éMILE", "wool+cedar", "%25", wool.approval_id, wool.purchase_id[5:]):
        assert found(client, f"?q={words}") == [wool.approval_id], words
    for words in ("wool+alder", "quantity", "a_der", "'", "%00"):
        assert found(client, f"?q={words}") == [], words
    assert "No request matches" in client.words("/history?q=silk")


def test_the_status_filter_follows_rulings_and_the_clock(site, visitor):
    ruled, left = site.buy(), site.buy()
    client = visitor("guest")
    assert found(client, "?status=pending") == [left.approval_id, ruled.approval_id]
    site.rule(ruled, "reject", "No.")
    assert found(client, "?status=rejected&q=jeans") == [ruled.approval_id]
    site.skipped_seconds += PAST_EXPIRY
    client = visitor("guest")
    assert found(client, "?status=pending") == []
    assert found(client, "?status=expired") == [left.approval_id]


def test_the_next_page_keeps_the_search(site, visitor):
    approval, ledger = site.approval(site.buy()), site.open_store.ledger
    with ledger.transaction():
        for number in range(51):
            ledger.save_approval(replace(approval, id=f"apr_copy{number}"))
    client = visitor("guest")
    assert found(client, client.read("/history?q=copy").select_one("#more")["href"]) == [
        "apr_copy0"
    ]


def test_a_search_forgets_requests_that_the_store_no_longer_has(site, visitor):
    client, _ = visitor("guest"), site.buy()
    assert found(client, "?q=jeans")
    site.open_store.database.run("DELETE FROM approvals")
    wool = site.buy(item="Wool")
    assert (found(client, "?q=jeans"), found(client, "?q=wool")) == ([], [wool.approval_id])


@pytest.mark.parametrize("query", ["status=lost", "q=" + "x" * 201])
def test_a_search_that_the_form_cannot_make_is_refused(visitor, query):
    assert visitor("guest").get(f"/history?{query}").status_code == 400
