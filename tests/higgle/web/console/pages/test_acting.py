import pytest
from markupsafe import escape
from msgspec.structs import replace

from buyer_agent import award
from protocol.errors import PeerError
from protocol.options import MAX_LINES
from protocol.terms import Line
from settlement.orders.life import ACTIONS


@pytest.fixture
def id(site):
    return site.order()


@pytest.fixture
def one(visitor):
    return visitor("one")


def offered(client, path):
    return [link["id"] for link in client.read(path).select("aside a.button")]


def test_only_an_approver_with_the_pages_token_acts(site, visitor, one, id):
    guest, before = visitor("guest"), site.stored(id)
    assert offered(one, f"/orders/{id}") == ["receive", "pay", "dispute", "cancel"]
    assert offered(guest, f"/orders/{id}") == []
    form = one.hidden(f"/orders/{id}/pay") | {"reason": "Why"}
    paths = [f"/orders/{id}/{action}" for action in ACTIONS]
    for path in (*paths, f"/deals/{id}/cancel", f"/holds/{id}"):
        assert guest.get(path).status_code == 403
        assert guest.post(path, data=form | guest.hidden("/orders")).status_code == 403
        assert one.post(path, data=form | {"csrf": "another"}).status_code == 403
    assert site.stored(id) == before


def test_paying_says_its_amount_and_a_second_press_does_nothing(site, one, id):
    path = f"/orders/{id}/pay"
    assert "$16,000.00 is paid to Alder now. This cannot be undone." in one.words(path)
    form = one.hidden(path)
    assert [one.post(path, data=form).status_code for _ in range(2)] == [303, 409]
    assert site.stored(id).paid_minor == 1_600_000


def test_a_form_is_refused_once_another_operator_has_changed_the_order(site, visitor, one, id):
    receive, pay = f"/orders/{id}/receive", f"/orders/{id}/pay"
    forms = {receive: one.hidden(receive) | {"line-0": "50"}, pay: one.hidden(pay)}
    visitor("two").confirm(receive, **{"line-0": "50"})
    replies = [one.post(path, data=form) for path, form in forms.items()]
    assert [reply.status_code for reply in replies] == [409, 409]
    assert "Pay $4,000.00" in replies[1].text
    order = site.stored(id)
    assert ([(n.by, n.quantities) for n in order.deliveries], order.paid_minor) == (
        [("two", (50,))],
        0,
    )


def test_a_typed_delivery_on_cash_terms_is_read_back_before_it_is_paid(site, one):
    id = site.order("cod")
    path = f"/orders/{id}/receive"
    assert "$800.00 is paid to Alder now." in one.submit(path, **{"line-0": "10"}).text
    assert site.stored(id).deliveries == ()
    one.confirm(path, **{"line-0": "10"})
    assert site.stored(id).paid_minor == 80_000


@pytest.mark.parametrize("typed", ["201", "0", "-1", "ten", "1.5", '"><b>'])
def test_a_quantity_that_cannot_be_is_refused_and_kept(site, one, id, typed):
    reply = one.submit(f"/orders/{id}/receive", **{"line-0": typed})
    assert (reply.status_code, "<b>" in reply.text, site.stored(id).deliveries) == (400, False, ())
    assert f'value="{escape(typed)}"' in reply.text


def test_an_order_of_a_thousand_lines_is_received_by_line(site, one, id):
    order = site.stored(id)
    terms = replace(
        order.deal.terms, lines=tuple(Line(f"N{n}", 2, 40_00) for n in range(MAX_LINES))
    )
    site.open_store.ledger.save_order(replace(order, deal=replace(order.deal, terms=terms)))
    path, empty = f"/orders/{id}/receive", {f"line-{n}": "" for n in range(MAX_LINES)}
    one.confirm(path, **empty | {"line-999": "1"}, empty="missing")
    said = one.confirm(path, **empty | {"line-0": "0"}, empty="arrived", final="on")
    assert "No longer to be delivered: 2 \N{MULTIPLICATION SIGN} N0." in said
    order = site.stored(id)
    assert (order.received, order.is_open) == ((0, *[2] * (MAX_LINES - 1)), False)


def test_a_refund_is_asked_in_part_and_then_whole(site, one):
    id = site.order("prepaid")
    path = f"/orders/{id}/refund"
    assert "sent to Alder" in one.words(path, "[for=reason]")
    assert one.submit(path, amount="16000.01").status_code == 400
    assert "Alder is asked for $1,000.00 back." in one.confirm(path, amount="1,000")
    assert site.stored(id).refunded_minor == 100_000
    one.submit(path)
    assert one.words(f"/deals/{id}", "#heading .badge") == "Refunded"
    assert offered(one, f"/orders/{id}") == []


def test_cancelling_needs_a_reason_and_shows_on_the_purchase(one, id):
    path, purchase = f"/orders/{id}/cancel", f"/deals/{id}"
    assert one.words(purchase, "#heading .badge") == "Ordered"
    assert "$16,000.00 of budget is freed." in one.words(path)
    assert one.submit(path, reason=" ").status_code == 400
    assert one.submit(path, reason="Not needed").is_redirect
    assert one.words(purchase, "#heading .badge") == "Cancelled"
    assert one.words(purchase, "#ending") == "one ended the order: Not needed."
    assert one.read(purchase).select("aside form") == []


def test_nothing_is_written_off_while_the_rail_is_silent_unless_that_is_chosen(
    site, one, id, rail_down
):
    path = f"/orders/{id}/write-off"
    with rail_down():
        one.submit(f"/orders/{id}/pay")
        assert "A transfer of $8,000.00 has begun." in one.words(path)
        assert one.submit(path, reason="Gone").status_code == 502
        assert site.stored(id).written_off is None
        assert one.submit(path, reason="Gone", without_rail="on").is_redirect
    assert one.words(f"/deals/{id}", "#heading .badge") == "Written off"


def test_a_request_on_credit_does_not_promise_to_pay_at_once(site, one):
    id = site.order(buyer__approval_threshold=10)
    assert one.words(f"/deals/{id}", "#approve") == "Approve and order $16,000.00"


def test_a_purchase_that_waits_is_cancelled_but_not_once_it_has_become_an_order(site, one):
    first, second = (site.order(buyer__approval_threshold=10, item=item) for item in "AB")
    assert offered(one, f"/deals/{first}") == ["cancel"]
    assert one.submit(f"/deals/{first}/cancel", reason="Not needed").is_redirect
    assert one.words(f"/deals/{first}", "#heading .badge") == "Cancelled"
    form = one.hidden(path := f"/deals/{second}/cancel") | {"reason": "Late"}
    one.submit(f"/deals/{second}", choice="approve")
    assert (one.post(path, data=form).status_code, site.stored(second).closed) == (409, None)


def test_a_deal_in_doubt_can_be_written_off(site, one, monkeypatch):
    def unanswered(negotiation):
        return PeerError("unreachable")
        yield

    monkeypatch.setattr(award, "have_acknowledged", unanswered)
    path = f"/deals/{site.buy().purchase_id}"
    one.submit(path, choice="approve")
    assert "Carry it on, cancel or write off" in one.words("/")
    assert "Not closed yet. Alder has not acknowledged" in one.words("/history")
    assert offered(one, path) == ["cancel", "write-off"]
    assert "for $16,000.00, is given up" in one.words(f"{path}/write-off")
    assert one.submit(f"{path}/write-off", reason="Gone").is_redirect
    assert one.words(path, "#heading .badge") == "Written off"
    assert "Nothing is waiting" in one.words("/")
