"""A real Chromium, or with TEST_BROWSER=firefox a Firefox, on the real service.

Any error in its console fails the test.
"""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from app.demo.samples import fish_files
from tests.web.driving import BROWSER, DOWNLOADS, expect_labels, put, stored_points

BROWSERS = {  # the programs to look for, and how to start them
    "chromium": (  # the shell is the same engine without a window's own parts, which cost a third of a test
        ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"),
        {"args": ["--disable-gpu", "--force-prefers-reduced-motion"]},
    ),
    "firefox": (("firefox-esr", "firefox"), {"channel": "moz-firefox"}),  # over WebDriver BiDi
}
# For a screenshot, Playwright gives Firefox the style sheet "body {}", which the page's policy refuses.
DRIVERS_STYLE = "sha256-YjaKGiklmzC6wjXA513HAMmzus8VE61XCOT+SmwNZWA="
LAPTOP = {"width": 1280, "height": 760}
PATIENCE_MS = int(os.environ.get("TEST_PATIENCE_MS", 300_000))  # it only keeps a fault from hanging


@pytest.fixture(scope="module")  # Playwright holds the thread's event loop, which other tests need
def browser():
    programs, options = BROWSERS[BROWSER]
    executable = next(filter(None, map(shutil.which, programs)), None)
    if not executable:
        pytest.skip(f"there is no {BROWSER} on PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield getattr(playwright, BROWSER).launch(
            executable_path=executable, downloads_path=DOWNLOADS.name, **options
        )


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
            meant = refusals and "Failed to load resource" in message.text
            if message.type == "error" and not meant:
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
    assert not [error for error in errors if DRIVERS_STYLE not in error]


@pytest.fixture
def set_name(request):
    return f"set-{abs(hash(request.node.nodeid))}"


@pytest.fixture
def edit(server, visit, set_name):
    """Opens the editor on a new set, of landmarks a, b and c. Gives the page and a reader of its labels.

    `objects` are those of the first image.
    """

    def open_editor(files=None, objects=None, **device):
        files = files or fish_files(range(2), marked=False)
        server.upload(set_name, files)
        put(server, set_name, "landmarks", landmarks=list("abc"))
        if objects:
            put(server, set_name, f"labels?image={min(files)}", objects=objects)
        page = visit(server, f"mark?set={set_name}&image={min(files)}", **device)

        def saved(state="Saved"):
            expect_labels(page, state)
            return stored_points(server, set_name, min(files))

        return page, saved

    return open_editor
