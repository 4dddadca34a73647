"""Who is who in the player, and the numbers for a paper."""

import csv

from playwright.sync_api import expect

import landmarkd
from tests.video.pair import FRAMES, track_pair
from tests.web.driving import button, download, screen_of


def test_exchange_and_undo_and_then_time_a_zone_and_a_bout(server, visit, tmp_path):
    with landmarkd.connect(server.url) as service:
        track_pair(server, service, "shown-pair", tmp_path)
    page = visit(server, "video?set=shown-pair")
    names = page.locator(".viewer .track-name")
    expect(names).to_have_text(["ada", "=bo"])

    def ada_is_on_top():
        rows = list(csv.DictReader(download(page, "Download", "CSV").splitlines()))[-2:]
        return min(rows, key=lambda row: float(row["snout_y"]))["individual"] == "ada"

    page.get_by_role("list", name="Crossings").get_by_role("button").first.click()
    expect(page.get_by_role("timer", name="Position")).to_contain_text(f"Frame {FRAMES // 2}")
    button(page, "Exchange from here").click()
    expect(page.get_by_text(f"Exchanged 1 and 2 from frame {FRAMES // 2}")).to_be_visible()
    assert ada_is_on_top()
    button(page, "Undo").click()
    expect(button(page, "Undo")).to_have_count(0)
    assert not ada_is_on_top()
    page.get_by_label("Name of track 2").fill("bea")
    page.keyboard.press("Enter")
    expect(names).to_have_text(["ada", "bea"])
    button(page, "To mark").click()
    expect(page.get_by_role("list", name="Frames to mark")).to_contain_text("New pose")

    button(page, "Behaviour").click()
    button(page, "Add a zone").click()
    screen = screen_of(page, "pair.mp4")
    for corner in [(10, 10), (470, 10), (470, 150), (10, 150)]:
        page.mouse.click(*screen(corner))
    page.get_by_label("Name", exact=True).fill("top")
    button(page, "Save").click()
    button(page, "Add a bout").click()
    button(page, "An angle or a length").click()
    form = page.get_by_role("form", name="New measurement")
    for landmark in ("tail_top", "tail_fork", "snout"):
        form.get_by_label("Add a landmark").select_option(landmark)
    form.get_by_label("Name").fill("tail")
    button(form, "Save").click()
    form = page.get_by_role("form", name="New bout")
    form.get_by_label("Name").fill("open")
    form.get_by_role("switch", name="tail").check()
    form.get_by_role("combobox").select_option("below")
    form.get_by_label("Threshold").fill("179")
    button(form, "Save").click()

    row = page.get_by_role("table", name="Summary").get_by_role("row", name="bea")
    expect(row.get_by_role("cell").nth(1)).to_have_text("1×, 1.6 s")  # noqa: RUF001
    expect(row.get_by_role("cell").first).to_contain_text("0.8 s")
    rows = list(csv.DictReader(download(page, "Download", "Summary").splitlines()))
    assert [(each["individual"], each["top_seconds"], each["open_seconds"]) for each in rows] == [
        (name, "0.8", "1.6") for name in ("ada", "bea")
    ]
    page.get_by_role("table", name="Bouts").get_by_role("link", name="20 to 39").click()
    expect(page.get_by_role("timer", name="Position")).to_contain_text("Frame 20")

    button(page, "Behaviour").click()
    button(page, "Set a scale").click()
    screen_of(page, "pair.mp4-frames/frame000020.png")
    expect(button(page, "Two points")).to_be_visible()
