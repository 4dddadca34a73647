"""Marking: where a click lands, the keys, and saving."""

import io
import itertools
import re

import cv2
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from app.demo.samples import fish_files
from tests.web.driving import button, drag, expect_labels, go_to, needs_gestures, screen_of

SPOT = (171, 92)
NAN = [np.nan, np.nan]


def spotted():
    """Grey, with a dark spot of 3 x 3 pixels."""
    image = np.full((200, 300), 200, np.uint8)
    image[SPOT[1] - 1 : SPOT[1] + 2, SPOT[0] - 1 : SPOT[0] + 2] = 0
    return image


def sideways_jpeg():
    exif, file = Image.Exif(), io.BytesIO()
    exif[0x0112] = 6  # shown turned a quarter clockwise
    Image.fromarray(np.rot90(spotted())).save(file, "JPEG", quality=98, exif=exif)
    return file.getvalue()


def deep_tiff():
    return cv2.imencode(".tif", spotted().astype(np.uint16) * 257)[1].tobytes()


def spot_on_screen(page, near, ratio):
    """Found in a screenshot, so that nothing rests on the page's own arithmetic."""
    shot = cv2.imdecode(np.frombuffer(page.screenshot(caret="initial"), np.uint8), cv2.IMREAD_GRAYSCALE)
    left, top = (np.multiply(near, ratio) - 60 * ratio).astype(int)
    window = shot[top : top + int(120 * ratio), left : left + int(120 * ratio)]
    rows, columns = np.nonzero(window < 100)
    return (left + columns.mean() + 0.5) / ratio, (top + rows.mean() + 0.5) / ratio


@pytest.mark.parametrize(
    ("name", "write", "ratio"),
    [("a.jpg", sideways_jpeg, 1.5), ("a.tif", deep_tiff, 2)],
)
def test_a_click_lands_on_the_pixel_under_it(edit, name, write, ratio):
    page, saved = edit({name: write()}, device_scale_factor=ratio)
    page.mouse.click(*spot_on_screen(page, screen_of(page, name)(SPOT), ratio))
    np.testing.assert_allclose(saved()[0, 0], SPOT, atol=0.4)
    button(page, "Undo").click()
    assert saved("Unmarked").size == 0

    page.mouse.move(*screen_of(page, name)(SPOT))
    for _ in range(4):
        zoom = page.get_by_role("group", name="Zoom")
        before = zoom.text_content()
        page.mouse.wheel(0, -240 * ratio)
        expect(zoom).not_to_have_text(before)
    assert int(zoom.text_content().strip(" %")) > 1000
    drag(page, (500, 300), (433, 351))
    page.mouse.click(*spot_on_screen(page, screen_of(page, name)(SPOT), ratio))
    np.testing.assert_allclose(saved()[0, 0], SPOT, atol=0.1)


def test_skipping_nudging_dragging_and_undoing(edit):
    page, saved = edit()
    screen = screen_of(page, "fish-000.jpg")
    page.mouse.click(*screen((100, 100)))
    page.keyboard.press("s")
    page.mouse.click(*screen((300, 200)))
    clicked = saved()
    np.testing.assert_allclose(clicked, [[[100, 100], NAN, [300, 200]]], atol=0.7)

    page.keyboard.press("ArrowRight")
    page.keyboard.press("Shift+ArrowUp")
    np.testing.assert_allclose(saved()[0, 2], clicked[0, 2] + [1, -10])
    drag(page, screen((101, 100)), screen((151, 120)))
    np.testing.assert_allclose(saved()[0, 0], clicked[0, 0] + [50, 20], atol=0.7)

    for _ in range(3):
        page.keyboard.press("Control+z")
    np.testing.assert_allclose(saved(), clicked)
    page.keyboard.press("Control+Shift+z")
    np.testing.assert_allclose(saved()[0, 2], clicked[0, 2] + [1, 0])

    page.keyboard.press("q")
    page.keyboard.press("p")
    np.testing.assert_allclose(saved()[0, 1], [239.5, 179.5])
    button(page, "Add another object").click()
    page.mouse.click(*screen((50, 300)))
    np.testing.assert_allclose(saved()[1], [[50, 300], NAN, NAN], atol=0.7)


def test_a_failed_save_is_shown_and_not_lost(edit):
    page, saved = edit(refusals=True)
    screen = screen_of(page, "fish-000.jpg")

    def refuse_saves(route):
        route.fallback() if route.request.method == "GET" else route.abort()

    page.route("**/labels?*", refuse_saves)
    page.mouse.click(*screen((100, 100)))
    expect(page.get_by_role("alert")).to_contain_text("Your edits to fish-000.jpg are not saved")
    assert saved("Not saved").size == 0

    button(page, "Next image").click()
    expect_labels(page, "Unmarked")
    button(page, "Previous image").click()
    expect(page.locator(".point")).to_have_count(1)
    page.unroute("**/labels?*")
    expect(page.get_by_role("alert")).to_have_count(0)  # it tries again by itself
    np.testing.assert_allclose(saved()[0, 0], [100, 100], atol=0.7)

    page.route("**/labels?*", refuse_saves)
    button(page, "Clear this object").click()
    button(page, "Discard edits").click()
    expect(page.locator(".point")).to_have_count(1)


def test_the_keys_follow_a_landmark_and_lead_to_the_next_image(edit):
    page, saved = edit()
    screen = screen_of(page, "fish-000.jpg")
    for point in ((20, 20), (240, 180), (460, 340)):
        page.mouse.click(*screen(point))
    saved()
    for _ in range(4):
        page.keyboard.press("+")
    page.get_by_role("list", name="Landmarks").get_by_role("button").last.click()
    expect(page.locator(".point.selected")).to_be_in_viewport()
    page.keyboard.press("Enter")  # not taken by the row that was clicked
    expect(page.get_by_role("figure")).to_have_text("a in fish-000.jpg")


@needs_gestures
def test_every_click_places_the_next_point_and_a_double_click_places_one(edit):
    page, saved = edit(objects=[[[100, 100], None, None]])  # left half marked
    screen = screen_of(page, "fish-000.jpg")
    page.mouse.dblclick(*screen((200, 100)))
    page.mouse.click(*screen((202, 101)))
    np.testing.assert_allclose(saved(), [[[100, 100], [200, 100], [202, 101]]], atol=0.7)


def test_enter_and_next_work_after_a_tab_and_on_a_damaged_photo(server, set_name, edit):
    page, _ = edit(refusals=True)
    photo = fish_files([2], marked=False)["fish-002.jpg"]
    files = [("files", (f"fish-000_{number}.jpg", photo[: 900 + number])) for number in (10, 2)]
    server.client.post(f"/v1/datasets/{set_name}/files?keep_damaged=true", files=files).raise_for_status()
    page.reload()
    expect(page.get_by_text("0 of 4 marked")).to_be_visible()
    go_to(page, "Data")
    expect(page.locator(".card")).to_have_count(4)
    names = page.locator(".caption .name").all_inner_texts()
    assert names.index("fish-000_2.jpg") < names.index("fish-000_10.jpg")
    go_to(page, "Mark")
    for name, following in itertools.pairwise(names):
        expect(page.get_by_role("heading", level=1)).to_have_text(name)
        expect(page.get_by_role("alert" if "_" in name else "application")).to_be_visible()
        expect(page.locator(".actions:not([inert])")).to_be_visible()
        button(page, "Next").click() if name == "fish-000_10.jpg" else page.keyboard.press("Enter")
        expect(page.get_by_role("heading", level=1)).to_have_text(following)


def test_a_skeleton_is_edited_and_drawn(edit):
    page, _ = edit(objects=[[[100, 100], [200, 100], None]])
    button(page, "Lines").click()
    button(page, "Add a line").click()
    button(page, "Add a line").click()
    expect(page.get_by_label("End of line 2")).to_have_value("c")
    button(page, "Save").click()
    expect(page.locator(".skeleton .rim")).to_have_attribute("d", re.compile("^M[^M]+$"))  # c is missing


def test_the_header_fits_a_tablet(edit):
    page, _ = edit(viewport={"width": 768, "height": 1024})
    assert page.get_by_role("combobox", name="Data set").bounding_box()["width"] > 100
    for link in page.get_by_role("navigation").get_by_role("link").all():
        expect(link).to_be_in_viewport(ratio=1)


@needs_gestures
def test_marking_on_a_phone(edit):
    phone = {"viewport": {"width": 375, "height": 720}, "has_touch": True, "is_mobile": True}
    page, saved = edit(device_scale_factor=3, **phone)
    page.touchscreen.tap(*screen_of(page, "fish-000.jpg")((240, 200)))
    np.testing.assert_allclose(saved()[0, 0], [240, 200], atol=1.5)
    assert page.locator("main").evaluate("main => main.scrollWidth") == 375


def test_keys_do_not_pass_through_a_dialog(edit):
    points = [[[100, 100], [200, 100], [300, 200]]]
    page, saved = edit(objects=points)
    page.get_by_role("list", name="Landmarks").get_by_role("button").first.click()
    button(page, "Lines").click()
    button(page, "Add a line").click()
    button(page, "Remove line 1").click()  # which leaves the focus outside the dialog
    for key in ("ArrowLeft", "Backspace", "Enter", "Escape"):
        page.keyboard.press(key)
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(page.get_by_role("heading", level=1)).to_have_text("fish-000.jpg")
    expect(button(page, "Undo")).to_be_disabled()
    assert saved().tolist() == points


def test_a_half_marked_image_outlasts_a_reload_and_can_be_found(server, set_name, edit):
    page, saved = edit()
    go_to(page, "Data")
    go_to(page, "Mark")  # whose address names no image
    page.mouse.click(*screen_of(page, "fish-000.jpg")((100, 100)))
    saved()
    page.reload()
    expect(page.get_by_role("heading", level=1)).to_have_text("fish-000.jpg")
    button(page, "Next image").click()
    button(page, "Go on with 1 half-marked image").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("fish-000.jpg")
    go_to(page, "Data")
    button(page, "Half marked").click()
    expect(page.locator(".card")).to_have_text(["fish-000.jpg1 / 3"])


def test_each_object_is_named_and_keeps_its_name(server, set_name, edit):
    page, saved = edit(objects=[[[50, y], [100, y], [150, y]] for y in (50, 150, 250)])
    objects = page.get_by_role("group", name="Object").get_by_role("button")

    def name(place, text):
        objects.nth(place).click()
        page.get_by_label("Individual").fill(text)
        page.keyboard.press("Enter")

    def stored(*shown):
        expect(objects).to_have_text(list(shown))
        saved()
        return server.client.get(f"/v1/datasets/{set_name}/labels?image=fish-000.jpg").json()["individuals"]

    name(1, "femal")
    assert stored("1", "femal", "3") == [None, "femal", None]
    name(1, "female")
    name(2, "male")
    assert stored("1", "female", "male") == [None, "female", "male"]
    assert server.client.get(f"/v1/datasets/{set_name}").json()["individuals"] == ["female", "male"]
    name(2, "female")
    objects.first.click()
    button(page, "Clear this object").click()
    assert stored("male", "female") == ["male", "female"]
    for _ in range(2):
        page.keyboard.press("Control+z")
    assert stored("1", "female", "male") == [None, "female", "male"]

    screen = screen_of(page, "fish-000.jpg")
    page.get_by_label("Individual").fill("young")
    drag(page, screen((50, 50)), screen((60, 80)))
    assert stored("young", "female", "male") == ["young", "female", "male"]
