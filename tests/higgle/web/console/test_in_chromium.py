import json
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from higgle.web.console import signed_in as signed_in_module
from higgle.web.console import upkeep
from protocol.rulebook import OFFER_LIFETIME_SECONDS
from settlement.orders.order import DAY

PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}


@pytest.fixture
def signed_in(open_page, site):
    def sign_in(url, **options):
        page = open_page(url, **options)
        page.get_by_label("Name").fill("one")
        page.get_by_label("Password").fill(site.password)
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_role("button", name="Sign out")).to_be_visible()
        return page

    return sign_in


@pytest.fixture
def served_by_the_command(site):
    line = ["serve", "console", "--port", "0", "--json", "--state", site.folder]
    with subprocess.Popen(
        [sys.executable, "-m", "higgle", *line], stdout=subprocess.PIPE
    ) as server:
        try:
            yield json.loads(server.stdout.readline())["url"]
        finally:
            server.terminate()
    assert server.returncode == 0


def test_an_operator_signs_in_inspects_approves_and_sees_it_paid(
    site, signed_in, served_by_the_command
):
    result = site.buy()
    page = signed_in(served_by_the_command)
    page.get_by_role("link", name="200 × Denim jeans").click()  # noqa: RUF001

    expect(page.locator("#terms")).to_contain_text("over the approval threshold of $10,000.00")
    expect(page.locator("#rivals")).to_contain_text("$1,000.00 more")
    expect(page.locator("#chart polyline")).to_have_count(4)
    expect(page.locator("#signed-offer")).to_contain_text("protocol_act_signature")
    page.locator("#transcript summary").first.click()
    expect(page.locator("#transcript li").first).to_be_visible()
    assert site.paid_minor(result) == 0

    page.get_by_label("Reason").fill("Within the season's plan.")
    page.get_by_role("button", name="Approve and pay $16,000.00").click()
    expect(page.locator("#heading .badge")).to_have_text("Paid")
    expect(page.locator("#records")).to_contain_text("Both sides match")
    assert site.paid_minor(result) == 1_600_000

    page.get_by_role("link", name="Payments").click()
    expect(page.locator("tbody .badge")).to_have_text("Paid")
    page.get_by_role("link", name="Audit").click()
    page.get_by_role("link", name="Ruling").click()
    expect(page.locator("tbody")).to_contain_text("Within the season's plan.")


def test_an_operator_takes_a_short_delivery_disputes_it_sees_it_paid_and_exports_it(
    site, signed_in, start_console, monkeypatch
):
    monkeypatch.setattr(upkeep, "_PAUSE_SECONDS", 0.05)
    id = site.order(buyer__shared_budget="{name: Spring, limit: 20000}")
    page = signed_in(start_console())

    def press(*names):
        for name in names:
            page.get_by_role("link" if name.endswith("…") else "button", name=name).click()

    page.get_by_role("link", name="Overview").click()
    expect(page.locator(".account")).to_contain_text("$4,000.00 left of $20,000.00")
    page.get_by_role("link", name="1 Ordered").click()
    page.locator(f"#{id}").click()
    press("Record a delivery…")
    page.get_by_label("How many arrived").fill("150")
    page.get_by_label("The rest will not come").check()
    press("Record the delivery")
    expect(page.get_by_role("alert")).to_contain_text("$12,000.00 falls due on")
    press("Record the delivery", "Dispute…")
    page.get_by_label("Reason (sent to Alder)").fill("Torn seams")
    press("Dispute")
    page.get_by_role("link", name="Queue").click()
    page.locator("tr", has_text="Torn seams").click()
    press("End the dispute…", "End the dispute")
    expect(page.locator("#heading .badge")).to_have_text("Partly received")

    monkeypatch.setattr(signed_in_module, "IDLE_SECONDS", 10**9)
    monkeypatch.setattr(signed_in_module, "LIFETIME_SECONDS", 10**9)
    site.skipped_seconds += 30 * DAY
    expect(page.locator("#heading .badge")).to_have_text("Paid")
    assert site.stored(id).paid_minor == 1_200_000
    page.get_by_role("link", name="Orders").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    assert '"12000.00"' in download.value.path().read_text()


def test_goods_that_become_late_by_time_alone_appear_in_an_open_queue(site, url, signed_in):
    order = site.stored(site.order())
    site.skipped_seconds += order.expected_at - site.clock() - 60
    page, revision = signed_in(url), site.open_store.revision
    expect(page.locator("main")).to_contain_text("Nothing is waiting")
    before = revision()
    site.skipped_seconds += 60
    expect(page.locator("tbody")).to_contain_text("Record a delivery or cancel")
    assert revision() == before


def test_a_stale_page_cannot_approve_changed_terms(site, url, signed_in):
    result = site.buy()
    site.skipped_seconds += OFFER_LIFETIME_SECONDS + 60
    address = f"{url}/deals/{result.deal_id}"
    offline, live = signed_in(address, java_script_enabled=False), signed_in(address)
    live.get_by_label("Reason").fill("Half a thou")
    site.lose_the_winner(result)

    expect(live.locator("#stale")).to_be_visible()
    expect(live.locator("#terms")).to_contain_text("Alder")
    expect(live.locator("#approve:enabled")).to_have_count(0)
    live.get_by_role("link", name="Read the current terms").click()
    expect(live.locator("#terms")).to_contain_text("$17,000.00")
    expect(live.get_by_label("Reason")).to_have_value("Half a thou")

    offline.get_by_role("button", name="Approve and pay $16,000.00").click()
    expect(offline.get_by_role("alert")).to_contain_text("The terms changed")
    expect(offline.locator("#terms")).to_contain_text("$17,000.00")
    expect(offline.locator("#terms")).to_contain_text("Alder withdrew: out of stock.")
    assert (site.approval(result).rulings, site.paid_minor(result)) == ((), 0)


def test_a_supplier_named_script_stays_text_and_every_page_fits_a_phone(site, url, signed_in):
    name = "<script>alert(1)</script><img/src=x/onerror=alert(2)>"
    site.file.write_text(site.file.read_text().replace("Alder", json.dumps(name)))
    waiting = site.buy(suppliers__0__stock=400)
    paid = site.buy(suppliers__0__stock=400, buyer__approval_threshold=20000)
    page = signed_in(url, **PHONE)

    deals = [f"/deals/{one.deal_id}" for one in (waiting, paid)]
    orders = ["/orders", f"/orders/{paid.deal_id}", f"/orders/{paid.deal_id}/refund"]
    for path in ("/", "/history", "/payments", "/audit", *deals, *orders):
        page.goto(url + path)
        expect(page.locator("main")).to_contain_text(name)
        assert page.locator("main script, main img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path


def test_a_deal_arrives_live_and_is_rejected_by_keyboard_alone(site, url, signed_in):
    page = signed_in(url)
    expect(page.locator("main")).to_contain_text("Nothing is waiting")
    result = site.buy()
    expect(page).to_have_title("(1) Queue · higgle")

    page.keyboard.press("j")
    page.keyboard.press("Enter")
    page.wait_for_url(f"{url}/deals/{result.deal_id}")
    for _ in range(16):
        if page.evaluate("document.activeElement.id") != "reason":
            page.keyboard.press("Tab")
    page.keyboard.type("Not this month, just keep looking.")
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#heading .badge")).to_have_text("Rejected")
    assert site.approval(result).reason == "Not this month, just keep looking."


def test_a_live_update_keeps_what_is_being_typed_and_the_caret(site, url, signed_in, visitor):
    path = f"/deals/{site.buy(buyer__second_approval_threshold=15000).deal_id}"
    page = signed_in(url + path)
    page.get_by_label("Reason").fill("Too dear")
    for key in ("Home", "ArrowRight", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    page.evaluate("scrollTo(0, 400)")
    visitor("two").submit(path, choice="approve")

    expect(page.locator("#ruling")).to_contain_text("Approved by two")
    assert page.evaluate("scrollY") == 400
    page.keyboard.type(" very")
    assert page.get_by_label("Reason").input_value() == "Too very dear"


def test_a_refused_form_keeps_its_text_through_an_update_and_a_new_sign_in(
    site, url, signed_in, visitor
):
    path = f"/deals/{site.buy(buyer__second_approval_threshold=15000).deal_id}?lines=all"
    page = signed_in(url + path)
    page.get_by_label("Reason").fill("Too dear")
    page.evaluate("document.querySelector('[name=digest]').value = 'older'")
    page.get_by_role("button", name="Reject").click()
    expect(page.get_by_role("alert")).to_contain_text("The terms changed")
    visitor("two").submit(path, choice="approve")
    expect(page.locator("#ruling")).to_contain_text("Approved by two")
    assert page.get_by_label("Reason").input_value() == "Too dear"

    site.skipped_seconds += 2 * 3600
    page.get_by_label("Name").fill("one")
    page.get_by_label("Password").fill(site.password)
    page.keyboard.press("Enter")
    expect(page.get_by_label("Reason")).to_have_value("Too dear")
    assert page.url == url + path


def test_a_search_survives_signing_in_and_its_results_are_live(site, url, signed_in):
    site.buy()
    page = signed_in(f"{url}/history?q=wool+%26+silk&status=pending")
    expect(page.get_by_label("Status")).to_have_value("pending")
    expect(page.locator("#history")).to_contain_text("No request matches")
    site.buy(item="Wool & silk")
    expect(page.locator("tbody th")).to_contain_text("Wool & silk")
    page.get_by_role("searchbox").fill("denim")
    page.keyboard.press("Enter")
    expect(page.locator("tbody th")).to_contain_text("Denim jeans")


def rows(ids, news, wrapper):
    forms = "".join(
        f"""<li><form><input type="hidden" name="order" value="{id}"><b>{news}</b>
        <input name="count" value="{news}"><input type="checkbox" name="whole">
        <select name="why"><option>{news}</option><option>late</option></select>
        <textarea name="note" rows="2"></textarea><details><summary>More</summary>Words</details>
        </form></li>"""
        for id in ids
    )
    return f'<div id="queue"><ul>{forms}</ul><{wrapper}><input id="moved"></{wrapper}></div>'


def test_an_update_keeps_each_forms_state_with_its_own_row(url, signed_in):
    page = signed_in(f"{url}/audit/verify")
    page.evaluate("html => main.innerHTML = html", rows("abc", "old", "p"))
    update = """html => updateRegion(
        main.firstChild, new DOMParser().parseFromString(html, "text/html").body.firstChild
    )"""
    row, other = (page.locator(f"form:has([value={id}])") for id in "cb")
    page.locator("#moved").fill("kept")
    row.locator("[name=count]").fill("7")
    row.locator("[name=whole]").check()
    row.locator("select").select_option("late")
    row.locator("summary").click()
    note, text = row.locator("textarea"), "line\n" * 30
    note.fill(text)
    note.evaluate("note => { note.setSelectionRange(2, 4, 'backward'); note.scrollTop = 90 }")
    page.evaluate(update, rows("cdb", "new", "section"))

    assert page.locator("main b").all_inner_texts() == ["new"] * 3
    assert page.locator("main form").first.locator("[name=order]").input_value() == "c"
    values = "form => [...new FormData(form).values(), form.querySelector('details').open]"
    assert row.evaluate(values) == ["c", "7", "on", "late", text, True]
    assert other.evaluate(values) == ["b", "new", "new", "", False]
    state = "n => [n === document.activeElement, n.selectionStart, n.selectionEnd, n.scrollTop]"
    assert note.evaluate(state) == [True, 2, 4, 90]
    assert page.locator("section #moved").input_value() == "kept"
