"""Real Chromium for tests. To use it, import `browser` and `open_page` into a conftest.py."""

import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
]
_PATIENCE_MS = 30_000


def launch(playwright, program):
    # The whole browser draws an address bar for each context, at three times the cost of a page.
    shell = shutil.which("chromium-headless-shell")
    path = shell or program("chromium", "install the chromium-headless-shell or chromium package")
    return playwright.chromium.launch(executable_path=path, args=_FLAGS)


@pytest.fixture(scope="module")
def browser(program):
    """One for each module: while Playwright runs, this thread cannot call `asyncio.run`."""
    expect.set_options(timeout=_PATIENCE_MS)
    with sync_playwright() as playwright:
        chromium = launch(playwright, program)
        yield chromium
        chromium.close()


@pytest.fixture
def open_page(browser):
    """Open a URL with no cookies. The options are those of Playwright's `new_context`.

    The test fails on a script error, a dialog, a breach of the page's content security policy, or
    a request to another host, which is never sent.
    """
    contexts, faults = [], []

    def note_breach(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    def stop(route):
        faults.append(f"asked for {route.request.url}")
        route.abort()

    def open_(url, **options):
        contexts.append(context := browser.new_context(**options))
        context.set_default_timeout(_PATIENCE_MS)
        context.route(lambda other: urlsplit(other).netloc != urlsplit(url).netloc, stop)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("console", note_breach)
        page.goto(url)
        return page

    yield open_
    for context in contexts:
        context.close()
    assert faults == []
