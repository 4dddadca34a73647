"""What a user does on the page, and what the service then holds."""

import os
import tempfile
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.service import wait_until

BROWSER = os.environ.get("TEST_BROWSER", "chromium")
DOWNLOADS = tempfile.TemporaryDirectory()

needs_gestures = pytest.mark.skipif(BROWSER == "firefox", reason="its driver sends no taps or double clicks")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def go_to(page, step):
    """The last view outlives the click, and a test could take its parts for the new one's."""
    link = page.get_by_role("navigation").get_by_role("link", name=step)
    link.click()
    expect(link).to_have_attribute("aria-current", "page")


def choose_files(page, name, files):
    with page.expect_file_chooser() as chooser:
        button(page, name).click()
    chooser.value.set_files([{"name": n, "mimeType": "", "buffer": data} for n, data in files.items()])


def drop_files(page, files):
    page.evaluate(
        """files => {
            const dataTransfer = new DataTransfer();
            for (const [name, bytes] of files)
                dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
            document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
        }""",
        [[name, list(data)] for name, data in files.items()],
    )


def screen_of(page, image):
    """The function from the pixels of `image`, once it is shown, to positions in the window."""
    picture = page.get_by_role("application", name=image, exact=True).locator("img").first
    expect(picture).not_to_have_js_property("naturalWidth", 0)
    box = picture.bounding_box()
    scale = box["width"] / picture.evaluate("picture => picture.naturalWidth")
    return lambda point: ((np.add(point, 0.5) * scale) + np.array([box["x"], box["y"]])).tolist()


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def expect_labels(page, state):
    expect(page.get_by_role("status", name="Labels")).to_have_text(state)


def put(service, dataset, route, **body):
    """What another client does."""
    service.client.put(f"/v1/datasets/{dataset}/{route}", json=body).raise_for_status()


def stored_points(service, dataset, image):
    """(objects, landmarks, 2), NaN where a point is missing."""
    reply = service.client.get(f"/v1/datasets/{dataset}/labels", params={"image": image}).json()
    return np.array([[point or [np.nan] * 2 for point in points] for points in reply["objects"]])


def download(page, menu, format):
    """Read from the browser's folder, since Firefox's driver does not announce a download."""
    folder = Path(DOWNLOADS.name)
    earlier = set(folder.iterdir())

    def saved():
        page.wait_for_timeout(50)  # in which a test's own routes are answered
        new = set(folder.iterdir()) - earlier
        partial = any(file.suffix in (".part", ".crdownload") for file in new)
        return len(new) == 1 and not partial and new.pop().read_text()

    button(page, menu).click()
    page.get_by_role("button", name=format).click()
    return wait_until(saved)


def alter_replies(page, pattern, alter):
    """Plants confidences and hidden points, which no model gives on demand."""

    def answer(route):
        reply = route.fetch().json()
        alter(reply)
        route.fulfill(json=reply)

    page.route(pattern, answer)
    page.reload()


def held_back(page, pattern, method):
    """The first such request, which the test then sends on."""
    held = []

    def hold(route):
        return route.fallback() if held or route.request.method != method else held.append(route)

    page.route(pattern, hold)
    return lambda: wait_until(lambda: page.wait_for_timeout(20) or held)[0]
