import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import higgle
from tests.browser import launch

HOSTILE = "<img src=x onerror=alert(1)> $\\frac$ 布"


@pytest.fixture(scope="module")
def swept():
    """The second cell never has a deal."""
    names = {"name": f"'{HOSTILE}'", "item": f"'{HOSTILE}'", "suppliers.0.name": f"'{HOSTILE}'"}
    scenario = higgle.load_scenario("trust-bug", names | {"buyer.negotiator": "boulware"})
    vary = {"buyer.reservation_price": [88, 70], "buyer.name": ["Shop", "'$</text><img src=x>$'"]}
    return higgle.sweep(scenario, vary=vary, runs=20, workers=1, progress=False)


def test_the_page_works_alone_in_a_browser_and_users_text_stays_text(cli, swept, program, tmp_path):
    assert cli("report", swept.path, "--out", "page.html").exit_code == 0
    with sync_playwright() as playwright:
        page = launch(playwright, program).new_page()
        requests, messages = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: messages.append(message.text))
        page.goto((tmp_path / "page.html").as_uri())
        expect(page.locator("h1")).to_have_text(HOSTILE)
        expect(page.locator("img")).to_have_count(0)
        expect(page.locator("#results")).to_contain_text(str(swept.cells[0]["mean_unit_price"]))
        expect(page.locator("#effects svg")).to_have_count(6)
        expect(page.locator("#effects td.sure").first).to_be_visible()
        expect(page.locator("#cells svg")).to_have_count(8)
        for link in page.locator("a").evaluate_all("links => links.map(link => link.hash)"):
            assert page.locator(link).count() == 1
        page.locator(".fault", has_text="Honest holds").locator("a").first.click()
        expect(page.locator(":target table")).to_be_visible()
        expect(page.locator(":target table")).to_contain_text("trust was lost")
        page.set_viewport_size({"width": 390, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert (len(requests), messages) == (1, [])


def test_an_unfinished_sweep_is_reported_as_such(cli, swept, tmp_path):
    folder = shutil.copytree(swept.path, tmp_path / "cut")
    chunks = sorted((folder / "runs").iterdir())
    for chunk in chunks[1:]:
        chunk.unlink()
    cli("report", folder)
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert re.search(r"10 purchases.*Of 80 purchases, 70 were not played", page, re.DOTALL)
    chunks[0].unlink()
    assert "no finished runs" in cli("report", folder).stderr


def test_a_wrong_folder_or_name_is_bad_input(cli, swept):
    assert cli("report", "nowhere").exit_code == 2
    assert cli("report", swept.path, "--out", swept.path / "manifest.json").exit_code == 2
