from higgle.store.journal import StoredJournal
from negotiation.journal import Matched
from protocol.rulebook import BUYER
from tests.serving import EXAMPLES, started

EXPLAINER = """
from higgle import Decision

class Explainer:
    def decide(self, view):
        if view.their_offers:
            return Decision.accept()
        return Decision.counter(7000, why="Open <b>low</b>.\\u202e")
"""


def test_the_transcript_shows_a_buyers_private_reason_as_visible_text(site, visitor):
    (site.file.parent / "explainer.py").write_text(EXPLAINER)
    result = site.buy(buyer__negotiator="explainer.py:Explainer")
    why = visitor("guest").words(f"/deals/{result.deal_id}", "#transcript .buyer .why")
    assert why == "Private: Open <b>low</b>."


def test_before_acceptance_there_is_a_signed_offer_and_no_record(site, visitor):
    words = visitor("guest").words(f"/deals/{site.buy().deal_id}", "#records")
    assert "There are none yet" in words
    assert "terms.total_value1600000" in words


def test_a_plain_agents_deal_does_not_pass_for_a_signed_one(site, visitor, cli):
    for url in started(EXAMPLES / "peers/a2a_seller.py", "0"):
        file, at = EXAMPLES / "peers/plain-buyer.yaml", f"--set=suppliers.urls.0.url={url}"
        told = cli("run", file, at, "--state", site.folder).stdout
    assert "agrees a price, and confirms it in words" in told
    guest = visitor("guest")
    page = guest.read("/").select_one("a.row-link")["href"]
    assert "prices were read from its words" in guest.words(page, "#transcript")
    assert "signs no record" in guest.words(page, "#records")


def test_an_approver_sees_the_rate_and_what_would_be_paid(site, visitor):
    page = f"/deals/{site.buy(currency='JPY', exchange_rates='{JPY: 0.0067}').deal_id}"
    approver = visitor("one")
    assert "To pay107.20 USDC Exchange rate1 JPY = 0.0067 USD" in approver.words(page, "#terms")
    assert approver.words(page, "#approve") == "Approve and pay ¥16,000 (107.20 USDC)"
    assert "cents" not in approver.words(page)


def test_a_viewer_is_offered_no_form(site, visitor):
    assert visitor("guest").read(f"/deals/{site.buy().deal_id}").select("main form") == []


def test_records_that_differ_show_where(site, visitor):
    result = site.buy(buyer__approval_threshold=20000)
    matched = Matched(False, result.record, result.record | {"currency": "EUR"})
    with site.store() as store:
        journal = StoredJournal(store.database, store.identity(BUYER, "Northgate").did)
        journal.append(result.deal_id, matched)
    client, path = visitor("guest"), f"/deals/{result.deal_id}"
    assert client.words(path, "#records .badge") == "The two sides differ"
    assert client.words(path, "#records .differs") == '≠ currency "USD" "EUR"'


def test_the_page_names_a_suppliers_crash_as_the_cause(site, visitor, tmp_path):
    (tmp_path / "broken.py").write_text(
        "class Broken:\n    def decide(self, view):\n        1 / 0\n"
    )
    result = site.buy(**{"suppliers.*.negotiator": f"{tmp_path / 'broken.py'}:Broken"})
    assert "ZeroDivisionError" in visitor("guest").words(f"/deals/{result.purchase_id}", "#ending")


def test_a_purchase_that_came_to_nothing_has_a_page(site, visitor):
    client = visitor("guest")
    for settings in ({"buyer__hard_cap": 71}, {"buyer__reservation_price": 71}):
        result = site.buy(**settings)
        assert "No supplier agreed" in client.words(f"/deals/{result.purchase_id}")


def test_an_approver_sees_every_line_and_term(site, visitor):
    result = site.buy(
        buyer__destination="Leeds",
        buyer__lines="[{item: Belt, quantity: 7, reservation_price: 9, hard_cap: 9}]",
        buyer__terms="{service_fee: {2%: 0}}",
        suppliers__0__lines="[{item: Belt, list_price: 8, cost: 8}]",
        suppliers__0__terms="{service_fee: {2%: 0}}",
    )
    shown = visitor("one").words(f"/deals/{result.deal_id}", "#terms")
    line = "Belt list $8.00, hard cap $9.00 7 $8.00 $56.00"
    for fact in (line, "DestinationLeeds", "Service fee2%"):
        assert fact in shown
