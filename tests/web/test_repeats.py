"""Marking a photo again in the editor."""

import numpy as np
from playwright.sync_api import expect

from tests.web.driving import button, drag, put, screen_of

FIRST = np.array([[100.0, 100], [300, 120], [200, 250]])
SECOND = FIRST + np.array([[6, 0], [0, -5], [-4, 4]])


def test_a_repeat_is_marked_blind_and_can_be_seen_mended_and_deleted(server, edit, set_name):
    page, saved = edit(objects=[FIRST.tolist()], refusals=True)
    points, labels = page.locator(".viewer .point"), f"/v1/datasets/{set_name}/labels?image=fish-000.jpg"
    expect(points).to_have_count(3)
    page.get_by_label("Observer").fill("B")
    button(page, "Mark again").click()
    expect(page.locator(".banner")).to_have_text("Click a")
    expect(points).to_have_count(0)
    place = screen_of(page, "fish-000.jpg")
    for point in SECOND:
        page.mouse.click(*place(point))
    np.testing.assert_allclose(saved(), [FIRST, SECOND], atol=1)
    stored = server.client.get(labels).json()
    assert stored["specimens"] == [0, 0] and stored["markings"][1] == {"observer": "B", "replicate": "1"}

    page.reload()
    page.get_by_label("Marking", exact=True).select_option(label="B, marking 1")
    expect(points).to_have_count(3)
    place = screen_of(page, "fish-000.jpg")
    put(server, set_name, "landmarks", landmarks=list("abcd"))  # in another tab
    drag(page, place(SECOND[0]), place(SECOND[0] - (20, 0)))
    moved = saved()[:, :3]
    assert (moved[0] == FIRST).all() and abs(moved[1, 0, 0] - 86) < 2

    page.get_by_label("Marking", exact=True).select_option(label="marking 1")
    button(page, "Delete this marking").click()
    expect(page.get_by_label("Marking", exact=True)).to_have_count(0)
    assert (saved()[:, :3] == moved[1:]).all()
    assert server.client.get(labels).json()["markings"][0]["observer"] == "B"
