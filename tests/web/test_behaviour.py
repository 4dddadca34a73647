"""Who is who in the player, and the numbers for a paper."""

import csv

import pytest
from playwright.sync_api import expect

import landmarkd
from tests.video.pair import FRAMES, pair_clip, track_pair
from tests.web.driving import button, download, held_back, put, screen_of


@pytest.fixture(scope="module")
def pair(server, tmp_path_factory):
    with landmarkd.connect(server.url) as service:
        track_pair(server, service, "shown-pair", tmp_path_factory.mktemp("pair"))
        yield service.model("shown-pair")


def test_the_player_shows_the_second_of_two_edits_that_come_together(server, visit, pair, tmp_path):
    pair.track(pair_clip(tmp_path / "pair.mp4"), dataset="quick-edits")
    page = visit(server, "video?set=quick-edits")
    names = page.locator(".viewer .track-name")
    expect(names).to_have_text(["ada", "=bo"])
    first = held_back(page, "**/identities?*revision=0", "POST")
    second = held_back(page, "**/identities?*revision=1", "POST")
    for track, name in ((1, "cy"), (2, "di")):
        page.get_by_label(f"Name of track {track}").fill(name)
        page.keyboard.press("Enter")
    first().continue_()
    expect(names).to_have_text(["cy", "=bo"])
    second().continue_()
    expect(names).to_have_text(["cy", "di"])


def test_a_name_that_is_saved_late_reaches_the_list_of_tracks(server, visit, pair, tmp_path):
    pair.track(pair_clip(tmp_path / "pair.mp4"), dataset="late-name")
    page = visit(server, "video?set=late-name")
    button(page, "Correct this frame").click()
    saving = held_back(page, "**/labels?*", "PUT")
    page.get_by_label("Individual").fill("eve")
    page.keyboard.press("Enter")
    button(page, "Back to the video").click()
    expect(page.get_by_label("Name of track 1")).to_have_value("ada")
    saving().continue_()
    expect(page.locator(".viewer .track-name")).to_have_text(["eve", "=bo"])
    expect(page.get_by_label("Name of track 1")).to_have_value("eve")


def test_the_heading_on_show_is_the_one_that_the_figures_use(server, visit, pair, tmp_path):
    pair.track(pair_clip(tmp_path / "pair.mp4"), dataset="two-tabs")
    page = visit(server, "video?set=two-tabs&behaviour=1")
    page.get_by_label("Heading from").select_option("tail_fork")
    page.get_by_label("Heading to").select_option("snout")
    expect(page.get_by_role("table", name="Summary")).to_contain_text("Mean heading")
    put(server, "two-tabs", "behaviour/plan", heading=["tail_fork", "eye"])
    page.get_by_label("An animal's place").select_option("eye")
    expect(page.get_by_label("Heading to")).to_have_value("eye")


def test_exchange_and_undo_and_then_time_a_zone_and_a_bout(server, visit, pair):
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
