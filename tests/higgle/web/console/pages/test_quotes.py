import shutil
import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import expect

from higgle.store.quotes import StoredQuotes
from higgle.web.console.roles import read_roles
from scenarios.quotes.values import BUNDLED

ROLES = ("sales-user", "pricing-super-user", "contracting-super-user", "sales-owner")
FORM = {
    "customer": "<script>alert(1)</script> & Co",
    "email": "buying@northgate.example",
    "route": "Shanghai to Rotterdam",
    "commodity": "Denim",
    "container_1": "40HC",
    "quantity_1": "10",
}


@pytest.fixture(autouse=True)
def _staff(site):
    for name in ROLES:
        role, others = read_roles(["viewer", name])
        site.operators.add(name, role, site.password, others)


@pytest.fixture
def submit(visitor):
    return lambda **more: visitor("sales-user").submit("/rfq", **FORM | more).headers["location"]


def stored(site):
    with site.store() as store:
        return StoredQuotes(store).page()


@pytest.mark.parametrize(
    ("asked", "role", "ruling", "then"),
    [
        ({"discount": "50"}, ROLES[0], {"choice": "reject", "reason": "No."}, "rejected"),
        ({"discount": "30"}, ROLES[1], {"choice": "override", "discount": "25"}, "approval"),
        ({"special_terms": "No fees."}, ROLES[2], {"choice": "strike"}, "approval"),
        ({}, ROLES[3], {"choice": "approve"}, "sent"),
    ],
)
def test_only_the_named_role_can_rule(site, visitor, submit, asked, role, ruling, then):
    path = submit(**asked)
    [before] = stored(site)
    for name in {"one", *ROLES} - {role}:
        other = visitor(name)
        assert f"Only the {role} can rule" in other.words(path, "#ruling")
        assert other.submit(path, revision=before.revision, **ruling).status_code == 403
    owner = visitor(role)
    assert FORM["customer"] in owner.words("/quotes?show=mine")
    assert owner.submit(path, csrf="", **ruling).status_code == 403
    assert owner.submit(path, revision="1", **ruling).status_code == 409
    assert stored(site) == [before]
    assert owner.submit(path, **ruling).is_redirect
    assert stored(site)[0].status.endswith(then)


def test_a_failed_send_comes_back_to_the_sales_owner(site, visitor, submit):
    path, owner = submit(), visitor("sales-owner")
    (site.folder / "outbox").touch()
    owner.submit(path, choice="approve")
    assert "The send failed" in owner.words(path)
    (site.folder / "outbox").unlink()
    owner.submit(path, choice="approve")
    assert "Sent at $30,500.00" in owner.words(path)


def test_only_sales_can_submit_correct_or_counter(site, visitor, submit):
    path, outsider, owner = submit(), visitor("pricing-super-user"), visitor("sales-owner")
    owner.submit(path, choice="approve")
    csrf = outsider.hidden("/quotes")
    assert outsider.post("/rfq", data=csrf | FORM).status_code == 403
    assert outsider.submit(path, choice="counter", discount="5").status_code == 403
    assert owner.submit(path, choice="counter", discount="0.5%").is_redirect
    assert stored(site)[0].price.total_minor == 30_347_50
    invalid = submit(quantity_1="0")
    assert owner.post(f"{invalid}/correct", data=owner.hidden(path) | FORM).status_code == 403


def test_a_desk_role_cannot_approve_a_payment(site, visitor):
    path = f"/deals/{site.buy().deal_id}"
    assert visitor("sales-owner").submit(path, choice="approve").status_code == 403


def test_the_form_names_each_fault_and_keeps_what_was_typed(site, visitor):
    typed = FORM | {"email": "nobody", "quantity_3": "two", "special_terms": "One.\r\nTwo."}
    reply = visitor("sales-user").submit("/rfq", **typed)
    assert (reply.status_code, stored(site)) == (400, [])
    for words in ("Email: ", "Line 3, quantity: ", 'value="two"', "One.&#10;Two.", "&lt;script"):
        assert words in reply.text


def test_the_audit_trail_leads_to_the_quote(visitor, submit):
    path = submit()
    assert visitor("guest").read("/audit").select(f"a[href='{path}']")


@pytest.mark.parametrize(
    ("asked", "role", "choice"),
    [("12", ROLES[3], "approve"), ("30", ROLES[1], "approve"), ("30", ROLES[1], "retry")],
)
def test_a_button_that_would_not_use_a_typed_discount_does_nothing(
    site, visitor, submit, asked, role, choice
):
    path = submit(discount=asked)
    before = stored(site)
    reply = visitor(role).submit(path, choice=choice, discount="15", reason="As agreed.")
    assert (reply.status_code, stored(site)) == (400, before)
    for words in ("a discount of 15%", 'value="15"', ">As agreed.</textarea>"):
        assert words in reply.text


@pytest.mark.parametrize("typed", ["0.12", "0,12", ".12"])
def test_a_fraction_in_a_field_for_per_cent_is_asked_about(site, visitor, submit, typed):
    path, owner = submit(), visitor("sales-owner")
    replies = [
        owner.submit("/rfq", **FORM, discount=typed),
        owner.submit(path, choice="reprice", discount=typed),
    ]
    owner.submit(path, choice="approve")
    replies.append(owner.submit(path, choice="counter", discount=typed))
    assert ["could mean 12% or 0.12%" in reply.text for reply in replies] == [True] * 3
    assert [quote.status for quote in stored(site)] == ["sent"]


def test_a_correction_keeps_a_small_discount_and_its_reason(visitor, submit):
    path, user = submit(quantity_1="0", discount="0.5%"), visitor("sales-user")
    fields = user.read(f"{path}/correct").select("form.rfq input")
    form = {one["name"]: one["value"] for one in fields}
    assert "reason" in form
    user.post(f"{path}/correct", data=form | {"quantity_1": "10", "reason": "By phone."})
    assert "after 0.5% off" in user.words(path, "#letter")
    assert "By phone." in user.words(path, "#steps")


def test_a_rejected_counter_is_shown_as_the_quote_that_stands(visitor, submit):
    path, owner = submit(), visitor("sales-owner")
    owner.submit(path, choice="approve")
    sent = owner.words(path, "#letter")
    owner.submit(path, choice="counter", discount="15")
    owner.submit(path, choice="reject", reason="Too deep.")
    assert owner.words(path, "#letter") == sent
    assert "$30,500.00 Sent, counter declined" in owner.words("/quotes?show=all")


def test_a_page_from_before_a_restore_cannot_approve_another_price(site, visitor, submit):
    path, owner = submit(), visitor("sales-owner")
    with (
        closing(sqlite3.connect(site.folder / "higgle.sqlite")) as live,
        closing(sqlite3.connect(":memory:")) as copy,
    ):
        live.backup(copy)
        owner.submit(path, choice="reprice", discount="5")
        page = owner.hidden(path)
        copy.backup(live)
    owner.submit(path, choice="reprice", discount="15")
    assert owner.hidden(path)["revision"] == page["revision"]
    assert owner.post(path, data=page | {"choice": "approve"}).status_code == 409


@pytest.fixture
def signed_in(site, open_page):
    def sign_in(name, address):
        page = open_page(address)
        page.get_by_label("Name").fill(name)
        page.get_by_label("Password").fill(site.password)
        page.get_by_role("button", name="Sign in").click()
        return page

    return sign_in


def test_in_a_browser_a_typed_discount_stops_approve_and_send(site, url, submit, signed_in):
    owner = signed_in("sales-owner", url + submit())
    owner.get_by_label("Another discount").fill("15")
    with owner.expect_navigation():
        owner.get_by_role("button", name="Approve and send").click()
    assert list(site.folder.glob("outbox/*")) == []
    expect(owner.get_by_role("alert")).to_contain_text("a discount of 15%")
    owner.get_by_label("Reason").fill("As agreed.")
    owner.get_by_label("Another discount").press("Enter")
    expect(owner.locator("#letter")).to_contain_text("after 15% off")
    expect(owner.locator("#steps")).to_contain_text("reprice at 15% off. As agreed.")
    assert list(site.folder.glob("outbox/*")) == []


def test_in_a_browser_a_request_passes_through_all_four_roles(site, url, signed_in):
    sales = signed_in("sales-user", f"{url}/quotes")
    sales.get_by_role("link", name="New request").click()
    for name, value in (FORM | {"discount": "45", "special_terms": "No fees.\nNo ice."}).items():
        sales.locator(f"#{name}").fill(value)
    sales.get_by_role("button", name="Submit the request").click()
    expect(sales.locator("#request")).to_contain_text("over the ceiling of 40%")
    sales.get_by_role("link", name="Correct the request").click()
    sales.get_by_label("Discount asked").fill("30")
    sales.get_by_label("Discount asked").press("Enter")
    expect(sales.locator("#ruling")).to_contain_text("Only the pricing-super-user")

    pricing = signed_in("pricing-super-user", sales.url)
    pricing.get_by_label("Another discount").fill("25")
    pricing.get_by_label("Another discount").press("Enter")
    expect(pricing.locator("#heading")).to_contain_text("Contracting escalation")
    expect(sales.locator("#stale")).to_be_visible()

    contracting = signed_in("contracting-super-user", sales.url)
    contracting.get_by_role("button", name="Accept the draft").click()
    expect(contracting.locator("#heading")).to_contain_text("Sales approval")

    owner = signed_in("sales-owner", sales.url)
    expect(owner.locator("#letter")).to_contain_text(f"Dear {FORM['customer']},")
    expect(owner.locator("#letter")).to_contain_text("9. Special term. No ice.")
    owner.get_by_role("button", name="Approve and send").click()
    expect(owner.locator("#ruling")).to_contain_text("Sent at $22,875.00")
    [file] = site.folder.glob("outbox/*")
    assert "Total: $22,875.00, after 25% off" in file.read_text()


def test_the_form_follows_the_desk_and_a_correction_keeps_a_lines_unit(site, visitor):
    shutil.copytree(BUNDLED / "workshop-supplies", site.folder, dirs_exist_ok=True)
    sales, asked = visitor("sales-user"), {"customer": "A", "email": "a@b.example"}
    assert "Route" not in sales.words("/rfq")
    sent = sales.submit("/rfq", **asked, item_1="Nitrile gloves", quantity_1="300 each")
    path = sent.headers["location"]
    assert "Nitrile gloves, large (GL-L)" in sales.words(path)
    assert sales.read(f"{path}/correct").select_one("#quantity_1")["value"] == "300 each"
    sales.submit(f"{path}/correct", **asked, item_1="GL-L", quantity_1="300 each")
    assert "3 x Nitrile gloves, large (GL-L) at $8.40" in sales.words(path, "#letter")


def test_only_sales_record_an_answer_and_only_to_the_letter_on_their_page(site, visitor, submit):
    path, seller, owner = submit(), visitor("sales-user"), visitor("sales-owner")
    owner.submit(path, choice="approve")
    old_page = seller.hidden(path)
    owner.submit(path, choice="counter", discount="5")
    owner.submit(path, choice="approve")
    assert seller.post(path, data=old_page | {"choice": "accept"}).status_code == 409
    outsider = visitor("pricing-super-user")
    forged = seller.hidden(path) | outsider.hidden("/quotes") | {"choice": "accept"}
    assert outsider.post(path, data=forged).status_code == 403
    assert "accepts $28,975.00" in seller.words(path, "#answer")
    assert seller.submit(path, choice="accept", note="<b>By phone</b>").is_redirect
    assert "($28,975.00, 5% off). <b>By phone</b>" in seller.words(path, "#request")
    assert seller.read(path).select("main form") == []
    assert FORM["customer"] in seller.words("/quotes?show=accepted")
    assert FORM["customer"] not in seller.words("/quotes?show=sent")


def test_a_lapse_shows_with_nothing_having_run(site, visitor, submit):
    visitor("sales-owner").submit(path := submit(), choice="approve")
    site.skipped_seconds = 32 * 86400
    seller = visitor("sales-user")
    assert FORM["customer"] in seller.words("/quotes?show=lapsed")
    assert "Lapsed" in seller.words(path, "#heading")
