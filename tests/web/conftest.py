"""A real Chromium on the real service. Any error in its console fails the test."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

LAPTOP = {"width": 1280, "height": 760}
PATIENCE_MS = 300_000  # generous: it only keeps a fault from hanging


@pytest.fixture(scope="module")  # Playwright holds the thread's event loop, which other tests need
def browser():
    executable = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not executable:
        pytest.skip("there is no Chromium on PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=["--disable-gpu"])


@pytest.fixture(scope="module")
def laptop(browser):
    """Most tests share one window, since opening it costs more than loading the page."""
    context = browser.new_context(viewport=LAPTOP)
    context.new_page()  # keeps it open
    return context


@pytest.fixture
def visit(browser, laptop):
    """Opens a route of a service's page. With `refusals`, the test means some requests to fail."""
    pages, errors = [], []

    def open_page(service, route="", refusals=False, **device):
        def note(message):
            if message.type == "error" and not (refusals and "Failed to load resource" in message.text):
                errors.append(f"{message.text} {message.location['url']}")

        def check_host(request):
            if not request.url.removeprefix("blob:").startswith(service.url):
                errors.append(f"Another host was asked: {request.url}")

        page = browser.new_page(**{"viewport": LAPTOP} | device) if device else laptop.new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("console", note)
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.on("request", check_host)
        pages.append(page)
        page.goto(f"{service.url}/#/{route}")
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not errors
