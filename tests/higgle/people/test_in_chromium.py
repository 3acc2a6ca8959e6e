"""Set SCREENSHOTS to a folder to keep a picture of each stage."""

import json
import os
import subprocess
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from higgle.web.console.operators import Operators
from higgle.web.console.roles import Role
from tests import forked

PASSWORD = "four plain words here"
DESKTOP, PHONE = {"width": 1280, "height": 900}, {"width": 360, "height": 740}


@pytest.fixture
def serve(office):
    with ExitStack() as stack:

        def start(service):
            line = ["serve", service, "--port", "0", "--json", "--state", office.folder]
            server = forked.Higgle(line, stdout=subprocess.PIPE)
            stack.enter_context(server.stdout)
            stack.callback(server.wait, 30)
            stack.callback(server.terminate)
            return json.loads(server.stdout.readline())["url"]

        yield start


def look(page, name):
    """At both widths, nothing may run off the side."""
    for device, size in (("phone", PHONE), ("desktop", DESKTOP)):
        page.set_viewport_size(size)
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=f"{folder}/{name}-{device}.png", full_page=True)


def write(page, text):
    expect(page.locator("#send")).to_be_enabled()
    page.get_by_label("Your message").fill(text)
    page.get_by_label("Your message").press("Enter")
    expect(page.locator("#lines")).to_contain_text(text)


def sign_in(console):
    console.get_by_label("Name").fill("purchasing")
    console.get_by_label("Password").fill(PASSWORD)
    console.get_by_role("button", name="Sign in").click()
    return console


def test_a_vendor_asks_why_gets_a_human_and_is_paid(office, serve, open_page):
    (place,) = office.start("vendor-rates")
    with office.store() as store:
        Operators(store).add("purchasing", Role.APPROVER, PASSWORD)
    token, chat = office.link(place)["Authorization"].removeprefix("Bearer "), serve("chat")
    vendor = open_page(f"{chat}/#{token}")
    requests = []
    vendor.on("request", requests.append)

    write(vendor, "Why is the markdown so high?")
    expect(vendor.locator(".source")).to_have_text("Source: Vendor terms: markdown")
    write(vendor, "I can't do 89, but 97 works")
    expect(vendor.locator("#proposed")).to_contain_text("$97.00")
    look(vendor, "1-confirm")
    vendor.get_by_role("button", name="Confirm").click()
    expect(vendor.locator("#status")).to_have_text("Your turn, in round 2 of 10.")
    write(vendor, "Let me speak to a human")
    write(vendor, "We could live with a markdown of 4%")
    vendor.get_by_role("button", name="Confirm").click()
    expect(vendor.locator("#status")).to_have_text(
        "Waiting for Harbour Home Stores. You can still accept their last offer."
    )

    console = sign_in(open_page(f"{serve('console')}/conversations"))
    expect(console.locator("#conversations")).to_contain_text("They asked for a human.")
    look(console, "2-list")
    console.get_by_role("link", name="Fernhill Pottery").click()
    console.get_by_role("button", name="Take over").click()
    console.get_by_label("Message").fill("Hello, I have taken over. Let me look at 94.50.")
    console.get_by_role("button", name="Send message").click()
    expect(console.locator("#warning")).to_contain_text("94.50")
    console.get_by_role("button", name="Send anyway").click()
    expect(console.locator("#talk .operator")).to_have_count(1)
    expect(console.locator("#scoreboard")).to_contain_text("up to $92.00")
    look(console, "3-scoreboard")
    console.get_by_label("Unit price").fill("94.50")
    for name, option in (("Digital accrual", "2%"), ("Markdown", "4%"), ("Sales accrual", "2%")):
        console.get_by_label(name).select_option(option)
    console.get_by_role("button", name="Send offer").click()

    expect(vendor.locator("#lines .operator").last).to_contain_text("$94.50")
    write(vendor, "<b>Thanks</b>")
    vendor.get_by_role("button", name="Accept $94.50").click()
    expect(vendor.locator("#lines")).to_contain_text("You wrote \u201c<b>Thanks</b>")
    write(vendor, "no")
    vendor.get_by_role("button", name="Confirm").click()
    expect(vendor.locator("#status")).to_have_text("The deal is done and paid.")
    expect(console.locator("#talk")).to_contain_text("Accepted")
    look(vendor, "4-paid")
    payment = office.result(place).payment
    assert (payment.supplier, payment.paid, payment.status) == ("Fernhill Pottery", 9450, "paid")
    assert requests
    assert not any(token in one.url + one.headers.get("referer", "") for one in requests)

    office.link(place)
    expect(vendor.locator("#closed")).to_contain_text("This link has expired or is not valid.")
    expect(vendor.locator("#lines")).to_be_hidden()


def test_an_operator_rules_on_a_condition_slips_and_confirms_walking_away(office, serve, open_page):
    (place,) = office.start("vendor-rates")
    with office.store() as store:
        Operators(store).add("purchasing", Role.APPROVER, PASSWORD)
    token = office.link(place)["Authorization"].removeprefix("Bearer ")
    vendor = open_page(f"{serve('chat')}/#{token}")
    write(vendor, "92. They come without lids.")
    write(vendor, "yes")

    console = sign_in(open_page(f"{serve('console')}/conversations/{place.id}"))
    console.get_by_role("button", name="Take over").click()
    expect(console.locator("#conditions")).to_contain_text("They come without lids")
    look(console, "5-condition")
    console.get_by_role("button", name="Agree").click()
    console.get_by_role("button", name="Confirm").click()
    expect(vendor.locator("#lines")).to_contain_text("My colleague agrees")
    write(vendor, "92 then")
    expect(vendor.locator("#proposed")).to_contain_text("They come without lids")
    look(vendor, "6-with-condition")
    write(vendor, "ok")

    console.get_by_label("Unit price").fill("9100")
    console.get_by_role("button", name="Send offer").click()
    expect(console.get_by_role("alert")).to_contain_text("Check the figure")
    console.get_by_role("button", name="Accept theirs").click()
    expect(console.locator("#confirming")).to_contain_text("$9,200.00")
    look(console, "7-confirm")
    console.get_by_role("link", name="Go back").click()
    console.get_by_role("button", name="Walk away").click()
    console.get_by_role("button", name="Confirm").click()
    expect(vendor.locator("#status")).to_contain_text("could not agree to the terms")
    look(vendor, "8-ended")
