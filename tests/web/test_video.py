"""From a clip alone to DeepLabCut's CSV, without touching the API."""

import csv
import re

import numpy as np
from playwright.sync_api import expect

from app.demo.fish import NAMES
from app.demo.shoal import film_fish
from tests.video.clips import write_clip
from tests.web.driving import button, choose_files, download, drag, expect_labels, go_to, screen_of

FRAMES = 80
# Before each paint: the frame whose points are drawn, and the picture, if one is ready.
WATCH_PAINTS = """() => {
    window.paints = [];
    requestAnimationFrame(function watch() {
        const picture = document.querySelector(".viewer img");
        paints.push([document.querySelector("[role=timer]")?.textContent, picture?.complete && picture.src]);
        if (document.querySelector("[role=timer]")) requestAnimationFrame(watch);
    });
}"""


def test_mark_train_track_correct_and_download(start_server, visit, tmp_path):
    pictures, truth = zip(*film_fish(7, 1, FRAMES, (320, 240), 150), strict=True)
    truth = np.array(truth)[:, 0]
    page = visit(start_server(), "video")
    choose_files(page, "Add a video", {"swim.avi": write_clip(tmp_path / "a.avi", pictures).read_bytes()})
    page.get_by_role("link", name="Mark the frames").click()
    page.get_by_label("Landmark names").fill("\n".join(NAMES))
    button(page, "Start marking").click()
    title = page.locator(".toolbar h1")
    for place in range(20):
        expect(page.get_by_text(f"{place + 1} / 20", exact=True)).to_be_visible()
        if place % 4 == 0:
            expect_labels(page, "Unmarked")
            screen = screen_of(page, image := title.inner_text())
            for point in truth[int(re.search(r"frame(\d+)", image)[1])]:
                page.mouse.click(*screen(point))
            expect_labels(page, "Saved")
        page.keyboard.press("d")

    go_to(page, "Train")
    page.get_by_text("Options", exact=True).click()
    page.get_by_label("Features").select_option("gradient")
    button(page, "Train").click()
    expect(page.get_by_role("list", name="Errors").get_by_role("listitem")).to_have_count(len(NAMES))

    go_to(page, "Video")
    button(page, "Track").click()
    position = page.get_by_role("timer", name="Position")
    expect(page.get_by_text(f"1 track, in {FRAMES} of {FRAMES} frames")).to_be_visible()
    screen_of(page, "swim.avi")
    page.evaluate(WATCH_PAINTS)
    button(page, "Play").click()
    expect(position).to_have_text("Frame 79 · 0:03.16")
    paints = page.evaluate("paints")
    assert len({frame for frame, _ in paints}) > 2
    assert len(set(map(tuple, paints))) == len(dict(paints)) == len({source for _, source in paints})
    assert all(source for _, source in paints)
    page.keyboard.press("Shift+ArrowLeft")
    button(page, "Previous frame").click()
    expect(position).to_have_text("Frame 68 · 0:02.72")
    snout = page.locator(".viewer .point").first.bounding_box()
    centre = snout["x"] + snout["width"] / 2, snout["y"] + snout["height"] / 2
    np.testing.assert_allclose(centre, screen_of(page, "swim.avi")(truth[68, 0]), atol=6)

    page.get_by_role("list", name="Worst moments").get_by_role("button").first.click()
    page.get_by_label("Frame", exact=True).fill("33")
    expect(position).to_contain_text("Frame 33")
    button(page, "Correct this frame").click()
    screen = screen_of(page, "swim.avi-frames/frame000033.png")
    expect(page.locator(".viewer .point")).to_have_count(len(NAMES))
    drag(page, screen(truth[33, 0]), screen(truth[33, 0] - 12))
    button(page, "Back to the video").click()
    expect(page.get_by_text("Your labels", exact=True)).to_be_visible()

    lines = list(csv.reader(download(page, "Download", "DeepLabCut").splitlines()))
    assert lines[1][1::3] == list(NAMES)
    points = np.array(lines[3:], float)[:, 1:].reshape(FRAMES, -1, 3)[..., :2]
    truth[33, 0] -= 12
    assert np.linalg.norm(points - truth, axis=2).max() < 4

    button(page, "Download").click()
    with page.expect_download() as started:
        page.get_by_role("button", name="with the points drawn").click()
    started.value.save_as(overlay := tmp_path / "overlay.mp4")
    player = page.context.new_page()
    player.goto(overlay.as_uri())
    player.locator("video").evaluate("video => { video.muted = true; video.playbackRate = 8; video.play(); }")
    expect(player.locator("video")).to_have_js_property("ended", True)
    assert abs(player.locator("video").evaluate("video => video.duration") - FRAMES / 25) < 0.1
    player.close()

    button(page, "Retrain").click()
    expect(page).to_have_url(re.compile("#/train"))
