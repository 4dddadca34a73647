"""Three cameras over a pond: from their videos to points in space, and back to a corrected frame."""

import csv
import io

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from app.demo.fish import NAMES
from app.demo.shoal import film_fish
from models.cameras.camera import Camera
from store.formats.anipose import Calibration, write_calibration
from tests.video.clips import write_clip
from tests.web.driving import button, choose_files, download, drag, go_to, held_back, stored_points

SIZE, FRAMES, STRAY, DEPTH = (320, 240), 20, 12, 400
SHIFTS = {"east": (0, 0), "north": (16, 0), "west": (0, 14)}  # of the picture. A pixel is a millimetre.
LENS = np.array([[DEPTH, 0, 160], [0, DEPTH, 120], [0, 0, 1.0]])
RIG = [
    Camera(name, SIZE, LENS, np.zeros(5), np.zeros(3), np.array([*by, 0.0])) for name, by in SHIFTS.items()
]


@pytest.fixture(scope="module")
def pond():
    """Each camera's pictures, of which one is jolted, and the fish's points in the first."""
    pictures, points = zip(*film_fish(7, 1, FRAMES, SIZE, 150), strict=True)

    def seen(name, frame):
        by = np.add(SHIFTS[name], (12, -12) if (name, frame) == ("west", STRAY) else 0)
        return cv2.warpAffine(pictures[frame], np.c_[np.eye(2), by], SIZE, borderMode=cv2.BORDER_REPLICATE)

    return {name: [seen(name, frame) for frame in range(FRAMES)] for name in SHIFTS}, np.array(points)[:, 0]


def triangulated(server, visit, set_name, model, files, **upload):
    server.client.post(
        f"/v1/datasets/{set_name}/files", files=[("files", each) for each in files.items()], params=upload
    ).raise_for_status()
    server.run(kind="detect", dataset=set_name, model=model)
    page = visit(server, f"cameras?set={set_name}")
    page.get_by_label("Name of the rig").fill(set_name)
    choose_files(
        page, "Import a calibration.toml", {"calibration.toml": write_calibration(Calibration(RIG, "mm"))}
    )
    expect(page.get_by_label("Rig", exact=True)).to_have_value(set_name)
    button(page, "Triangulate").click()
    expect(page.get_by_role("list", name="Disagreements").get_by_role("button").first).to_contain_text("west")
    return page


def test_videos_play_together_and_a_stray_view_is_corrected_by_the_others(
    server, visit, fish_model, set_name, pond, tmp_path
):
    films, truth = pond
    clips = {
        f"pond-{name}.mp4": write_clip(tmp_path / f"{name}.mp4", each, crf="12").read_bytes()
        for name, each in films.items()
    }
    page = triangulated(server, visit, set_name, fish_model, clips, frames=0)
    expect(page.locator(".views img")).to_have_count(3)
    rows = list(csv.DictReader(io.StringIO(download(page, "Download", "CSV"))))
    across = np.array([row[f"{NAMES[0]}_x"] for row in rows], float) / np.array(
        [row[f"{NAMES[0]}_z"] for row in rows], float
    )
    assert np.abs(DEPTH * across + 160 - truth[:, 0, 0]).max() < 4 and rows[5]["time"] == "0.2"

    space = page.get_by_role("application", name="The points in space")
    before, box = space.locator("circle").first.get_attribute("cx"), space.bounding_box()
    drag(page, (box["x"] + 50, box["y"] + 80), (box["x"] + 130, box["y"] + 80))
    expect(space.locator("circle").first).not_to_have_attribute("cx", before)
    button(page, "Play").click()
    expect(page.get_by_role("timer")).to_have_text(f"Frame {FRAMES - 1}")

    go_to(page, "Video")
    page.get_by_label("Video", exact=True).select_option("pond-west.mp4")
    page.get_by_role("list", name="Disagreements").get_by_role("button").first.click()
    expect(page.get_by_role("timer")).to_contain_text(f"Frame {STRAY} ")
    button(page, "Correct this frame").click()
    expect(page.get_by_text("The other cameras put")).to_be_visible()
    image = page.locator(".toolbar h1").inner_text()
    button(page, "Accept").click()
    expect(page.get_by_role("timer")).to_be_visible()
    go_to(page, "Cameras")
    button(page, "Triangulate").click()
    expect(page.get_by_role("timer")).to_have_text("Frame 0")
    assert np.nanmedian(np.abs(stored_points(server, set_name, image)[0] - truth[STRAY] - SHIFTS["west"])) < 3
    expect(page.get_by_role("button", name=f"Frame {STRAY} west")).to_have_count(0)


def photos_of(pond):
    films, _ = pond
    return {
        f"{name}/fish{frame}.png": cv2.imencode(".png", each[frame])[1].tobytes()
        for name, each in films.items()
        for frame in range(0, FRAMES, 4)
    }


def test_a_photo_that_the_other_cameras_contradict_comes_first_in_review(
    server, visit, fish_model, set_name, pond
):
    page = triangulated(server, visit, set_name, fish_model, photos_of(pond))
    go_to(page, "Review")
    expect(page.locator(".toolbar h1")).to_have_text(f"west/fish{STRAY}.png")
    expect(page.get_by_text("The other cameras put")).to_be_visible()


def test_a_late_triangulation_changes_no_other_view(server, visit, fish_model, set_name, pond):
    page = triangulated(server, visit, set_name, fish_model, photos_of(pond))
    go_to(page, "Data")
    go_to(page, "Cameras")
    sent = held_back(page, "**/v1/triangulate*", "POST")
    button(page, "Triangulate").click()
    request = sent()
    go_to(page, "Data")
    with page.expect_request_finished(lambda each: each.method == "POST"):
        request.continue_()
    page.evaluate("fetch('healthz')")  # a round trip, in which the page acts on the reply
    assert "job=" not in page.evaluate("location.hash")
