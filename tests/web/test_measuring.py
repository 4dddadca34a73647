import csv
import math

import numpy as np
import pytest
from playwright.sync_api import expect

from app.demo.fish import NAMES
from app.demo.samples import fish_examples, fish_files
from tests.video.clips import write_clip
from tests.web.driving import button, download, screen_of

MARKUP = "<img src=x onerror=alert(1)>"


def saved(page, name):
    with page.expect_download() as started:
        button(page, name).click()
    return list(csv.DictReader(started.value.path().read_text().splitlines()))


def test_two_clicks_give_a_scale_and_two_more_a_length_in_millimetres(server, visit):
    server.upload("to-measure", fish_files(range(2)))
    page = visit(server, "measure?set=to-measure")
    place = screen_of(page, "fish-000.jpg")
    button(page, "Two points").click()
    for point in ((40, 300), (440, 300)):
        page.mouse.click(*place(point))
    page.get_by_label("Distance").fill("100")
    button(page, "All without one").click()
    button(page, "Save").click()
    expect(page.get_by_role("region", name="Scale")).to_contain_text("set for all images")

    ends = [NAMES.index("snout"), NAMES.index("tail_fork")]
    fish = [example.objects[0, ends] for example in fish_examples(range(2))]
    button(page, "Add a measurement").click()
    for point in fish[0]:
        page.mouse.click(*place(point + 3))
    page.get_by_label("Name", exact=True).fill(MARKUP)
    button(page, "Save").click()
    listed = page.get_by_role("list", name="Measurements")
    expect(listed).to_contain_text(MARKUP)
    expect(listed).to_contain_text(" mm")

    rows = saved(page, "Spreadsheet of the labels")
    assert [row["unit"] for row in rows] == ["mm", "mm"]
    assert [float(row[MARKUP]) for row in rows] == pytest.approx(
        [math.dist(*each) / 4 for each in fish], rel=0.01
    )


def test_an_outlier_opens_in_the_editor(server, visit):
    server.upload("with-outlier", fish_files(range(10)))
    points = fish_examples([6])[0].objects
    points[0, NAMES.index("eye")] += np.array([90, 40])
    labels = {"params": {"image": "fish-006.jpg"}, "json": {"objects": points.tolist()}}
    server.client.put("/v1/datasets/with-outlier/labels", **labels).raise_for_status()
    page = visit(server, "shapes?set=with-outlier")
    expect(page.get_by_role("img", name="The shape at the highest PC1")).to_be_visible()
    assert len(saved(page, "Coordinates and scores")) == 10
    ring = page.locator(".scatter .outlier").first.bounding_box()
    page.mouse.click(ring["x"] + ring["width"] / 2, ring["y"] + ring["height"] / 2)
    expect(page.get_by_role("application", name="fish-006.jpg")).to_be_visible()
    expect(page.get_by_text("mostly at eye")).to_be_visible()


def test_a_refused_value_is_explained_in_plain_words(server, set_name, visit):
    server.upload(set_name, fish_files([0]))
    page = visit(server, f"measure?set={set_name}", refusals=True)
    button(page, "Add a measurement").click()
    for point in fish_examples([0])[0].objects[0, :2]:
        page.mouse.click(*screen_of(page, "fish-000.jpg")(point))
    for name, said in (
        ("image", "'image' is the title of another column. Choose another name."),
        (" ", "The name must not be blank, or hold unusual characters."),
    ):
        page.get_by_label("Name", exact=True).fill(name)
        button(page, "Save").click()
        expect(page.get_by_role("alert")).to_have_text(said)


def test_measure_shows_what_the_batch_s_spreadsheet_holds(server, visit):
    length = {"name": "length", "kind": "distance", "landmarks": ["snout", "tail_fork"]}
    server.upload("measured-model", fish_files(range(4)))
    plan = {"unit": "mm", "scale": 0.5, "measurements": [length, length | {"name": "spare"}]}
    server.client.put("/v1/datasets/measured-model/measurements", json=plan).raise_for_status()
    server.train("measured-model", "measured-model", features="gradient")
    server.upload("measured-batch", fish_files([50], marked=False))
    server.run("detect", "measured-batch", "measured-model")
    page = visit(server, "measure?set=measured-batch")
    scale, listed = page.get_by_role("region", name="Scale"), page.get_by_role("list", name="Measurements")
    expect(scale).to_contain_text(
        "1 px = 0.5 mm, set for all images, from the model measured-model, version 1"
    )
    expect(page.locator(".viewer .point")).to_have_count(len(NAMES))

    button(page, "Remove spare").click()
    expect(listed).not_to_contain_text("spare")
    page.get_by_label("Unit", exact=True).fill("cm")
    page.keyboard.press("Tab")
    expect(scale).to_contain_text("1 px = 0.05 cm")
    (row,) = saved(page, "Spreadsheet of the last batch")
    assert "spare" not in row and row["unit"] == "cm"
    expect(listed).to_contain_text(f"{float(row['length']):.4g} cm")

    button(page, "Remove the set's scale").click()
    expect(scale).to_contain_text("lengths are in pixels")
    assert saved(page, "Spreadsheet of the last batch")[0]["unit"] == "px"
    button(page, "History and undo").click()
    page.get_by_role("list", name="Changes").get_by_role("button", name="Undo").first.click()
    expect(page.get_by_text("Undone.", exact=True)).to_be_visible()
    page.keyboard.press("Escape")
    expect(scale).to_contain_text("1 px = 0.05 cm")


def test_tracks_and_corrections_outlive_their_model_and_their_video(server, visit, fish_model_file, tmp_path):
    def add_clip(seed):
        clip = write_clip(tmp_path / f"{seed}.mp4", [fish_examples([seed])[0].load()] * 3, preset="ultrafast")
        server.upload("outlived", {"clip.mp4": clip.read_bytes()})

    def statuses():
        return [row["status"] for row in csv.DictReader(download(page, "Download", "CSV").splitlines())]

    add_clip(50)
    server.import_model("outlived", fish_model_file)
    server.run("detect", "outlived", "outlived")
    (image,) = server.client.post(
        "/v1/datasets/outlived/frames", json={"video": "clip.mp4", "frames": [1]}
    ).json()["images"]
    labels = {"objects": fish_examples([50])[0].objects.tolist(), "landmarks": NAMES}
    server.client.put("/v1/datasets/outlived/labels", params={"image": image}, json=labels).raise_for_status()
    server.client.delete("/v1/models/outlived@1").raise_for_status()
    page = visit(server, "video?set=outlived")
    assert statuses() == ["found", "corrected", "found"]

    server.client.delete("/v1/datasets/outlived/video?video=clip.mp4").raise_for_status()
    add_clip(51)
    page.reload()
    page.get_by_label("Video", exact=True).select_option("clip.mp4 (deleted)")
    expect(page.get_by_text("clip.mp4 was deleted")).to_be_visible()
    assert statuses() == ["found", "corrected", "found"]
