import pytest

from higgle.operations import rulings
from higgle.store.purchases import summarise
from higgle.web.console.roles import Role
from scenarios.load import bundled_path
from settlement.rulings import Ruling


@pytest.fixture
def result(site):
    mandate = "    mandate: {name: Wholesale, expires: 2099-01-01, approver_roles: sales}\n"
    site.file.write_text(bundled_path("compressor").read_text() + mandate)
    site.operators.add("director", Role.APPROVER, site.password, ("sales",))
    return site.buy(buyer__reservation_price=3640, buyer__name="<b>Maas</b>")


def outcome(site, result):
    with site.store() as store:
        return summarise(store, store.purchase(result.purchase_id)).outcome


def test_a_sellers_request_is_in_the_queue_and_approving_it_pays(site, visitor, result):
    director = visitor("director")
    path = director.read("/").select_one("a.row-link")["href"]
    words = director.words(path)
    assert "A discount of 11.00%" in words
    assert "from <b>Maas</b>, for 12 at $3,560.00 each" in words
    assert "4,100" not in words
    assert director.submit(path, choice="approve").is_redirect
    assert "Approved by director (sales)" in director.words(path)
    assert outcome(site, result) == "settled"


def test_a_sale_of_several_lines_shows_each_and_none_of_the_buyers_limits(site, visitor, result):
    line = "[{item: Hose, quantity: 7, reservation_price: 7.77, hard_cap: 99.99}]"
    hoses = site.buy(
        buyer__reservation_price=3640,
        buyer__lines=line,
        suppliers__0__lines="[{item: Hose, list_price: 8, cost: 6}]",
    )
    words = visitor("director").words(f"/sales/{hoses.approval_id}")
    assert "Sell 2 lines" in words
    assert "Hose list $8.00 7 $7." in words
    assert "99.99" not in words


def test_a_ruling_needs_the_role_the_digest_and_for_a_no_a_reason(site, visitor, result):
    path, director = f"/sales/{result.approval_id}", visitor("director")
    digest = director.hidden(path)["digest"]
    for name in ("guest", "one"):
        assert visitor(name).submit(path, choice="approve", digest=digest).status_code == 403
    assert director.submit(path, choice="approve", digest="other").status_code == 409
    assert director.submit(path, choice="reject").status_code == 400
    assert director.get("/sales/apr_0").status_code == 404
    assert outcome(site, result) == "handed_off"
    director.submit(path, choice="reject", reason="Stock is short.")
    assert outcome(site, result) == "no_deal"


def test_a_ruling_that_comes_second_is_not_passed_off_as_recorded(site, visitor, result):
    site.operators.add("deputy", Role.APPROVER, site.password, ("sales",))
    path, deputy = f"/sales/{result.approval_id}", visitor("deputy")
    form = deputy.hidden(path) | {"choice": "reject", "reason": "Too deep."}
    visitor("director").submit(path, choice="reject", reason="Stock is short.")
    reply = deputy.post(path, data=form)
    assert reply.status_code == 409
    assert "director had already rejected this offer" in reply.text


def test_ones_own_ruling_is_known_in_any_letter_case(site, visitor, result):
    path, director = f"/sales/{result.approval_id}", visitor("director")
    form = director.hidden(path) | {"choice": "approve"}
    with site.store() as store:
        rulings.rule(store, result.approval_id, Ruling("approve", "Director", ("sales",)))
    assert director.post(path, data=form).is_redirect
    assert outcome(site, result) == "settled"


def test_a_refused_ruling_keeps_its_reason(visitor, result):
    typed = {"choice": "reject", "reason": "Stock is short.", "digest": "other"}
    reply = visitor("director").submit(f"/sales/{result.approval_id}", **typed)
    assert ">Stock is short.</textarea>" in reply.text


def test_a_sale_and_its_purchase_link_to_each_other(visitor, result):
    client, sale, deal = (
        visitor("guest"),
        f"/sales/{result.approval_id}",
        f"/deals/{result.purchase_id}",
    )
    assert client.read(sale).select_one("#purchase")["href"] == deal
    assert client.read(deal).select_one("#requests a")["href"] == sale


def test_an_approved_offer_that_the_buyer_left_says_so(site, visitor, result):
    with site.store() as store:
        rulings.rule(store, result.approval_id, Ruling("approve", "director", ("sales",)))
    site.carry_on(result, cancel="Not needed")
    words = visitor("guest").words(f"/sales/{result.approval_id}", "#setback")
    assert words == "Fell through. <b>Maas</b> left without buying."


def test_an_offer_that_was_sold_did_not_fall_through(visitor, result):
    director = visitor("director")
    director.submit(f"/sales/{result.approval_id}", choice="approve")
    assert director.read("/history").select(".setback") == []
