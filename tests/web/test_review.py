"""Suggestions and batches: what is accepted, in which order, and what is downloaded."""

import csv

import cv2
import numpy as np
from playwright.sync_api import expect

from app.demo.fish import NAMES, draw_fish
from app.demo.samples import fish_files
from tests.web.driving import (
    alter_replies,
    button,
    download,
    drag,
    expect_labels,
    put,
    screen_of,
    stored_points,
)


def test_the_queue_is_ranked_by_wrong_points_and_hidden_ones_are_no_labels(
    server, fish_model, set_name, visit
):
    server.upload(set_name, fish_files([40, 41, 42], marked=False))
    server.run("detect", set_name, fish_model)

    def plant(results):
        for result in results["items"]:
            (fish,) = result["objects"]
            worst = result["image"] == "fish-042.jpg"
            fish["confidence"] = result["confidence"] = 1 if worst else 0.995
            for landmark, confidence in zip(
                fish["landmarks"], [0, 0.1, 0.3, *[1] * len(NAMES)], strict=False
            ):
                landmark |= {"confidence": confidence if worst else 1, "visible": confidence > 0}

    page = visit(server, f"review?set={set_name}")
    alter_replies(page, "**/results?*format=json*", plant)
    cards = page.get_by_role("list", name="least confident first").get_by_role("button")
    expect(cards.first).to_contain_text("fish-042.jpg1.6 off")
    expect(page.get_by_text("1 of 3 unchecked images should be looked at")).to_be_visible()
    expect(page.get_by_role("button", name=NAMES[0])).to_contain_text("hidden")

    expect_labels(page, "Suggested")
    button(page, "Accept").dblclick(delay=200)
    expect(page.get_by_text("The rest is probably fine")).to_be_visible()
    expect_labels(page, "Suggested")
    assert server.client.get(f"/v1/datasets/{set_name}").json()["annotated"] == 1
    missing = np.isnan(stored_points(server, set_name, "fish-042.jpg")[0, :, 0])
    assert missing.nonzero()[0].tolist() == [0]


def test_the_download_follows_a_rename_and_the_images_added_since(server, fish_model, set_name, visit):
    server.upload(set_name, fish_files([40, 41], marked=False))
    put(server, set_name, "landmarks", landmarks=NAMES)
    server.run("detect", set_name, fish_model)
    server.upload(set_name, fish_files([42], marked=False))
    server.client.delete(f"/v1/datasets/{set_name}/image?image=fish-041.jpg").raise_for_status()
    renamed = ["pupil" if name == "eye" else name for name in reversed(NAMES)]
    put(server, set_name, "landmarks", landmarks=renamed, renames={"eye": "pupil"})

    page = visit(server, f"review?set={set_name}")
    expect(page.get_by_text("This batch has not seen 1 image")).to_be_visible()
    button(page, "Run that one").click()
    page.get_by_role("button", name="fish-042.jpg").click()
    screen = screen_of(page, "fish-042.jpg")
    expect_labels(page, "Suggested")
    eye = draw_fish(42).points[NAMES.index("eye")]
    drag(page, screen(eye), screen(np.add(eye, [0, 9])))
    expect_labels(page, "Saved")

    rows = {row["image"]: row for row in csv.DictReader(download(page, "Download", "CSV").splitlines())}
    assert rows.keys() == {"fish-040.jpg", "fish-042.jpg"}
    for seed, shift in ((40, 0), (42, 9)):
        pupil = [float(rows[f"fish-0{seed}.jpg"][f"pupil_{axis}"]) for axis in "xy"]
        np.testing.assert_allclose(pupil, draw_fish(seed).points[NAMES.index("eye")] + [0, shift], atol=4)


def test_the_models_points_replace_only_the_open_specimen(server, fish_model, set_name, visit):
    left, right = draw_fish(43), draw_fish(44)
    truth = np.array([left.points, np.add(right.points, [left.image.shape[1], 0])])
    server.upload(
        set_name, {"pair.png": cv2.imencode(".png", np.hstack([left.image, right.image]))[1].tobytes()}
    )
    rough = truth.round() + 15
    put(server, set_name, "labels?image=pair.png", objects=rough.tolist(), landmarks=NAMES)

    page = visit(server, f"mark?set={set_name}&helper={fish_model}")
    page.get_by_role("group", name="Object").get_by_role("button", name="2").click()
    button(page, "Replace with the model's points").click()
    expect(button(page, "Undo")).to_be_enabled()
    expect_labels(page, "Saved")
    first, second = stored_points(server, set_name, "pair.png")
    np.testing.assert_array_equal(first, rough[0])
    assert np.linalg.norm(second - truth[1], axis=1).mean() < 6


def test_a_damaged_file_does_not_keep_the_rest_from_being_fine(server, fish_model, set_name, visit):
    (photo,) = fish_files([40], marked=False).values()
    files = [("files", ("good.jpg", photo)), ("files", ("cut.jpg", photo[:900]))]
    server.client.post(f"/v1/datasets/{set_name}/files?keep_damaged=true", files=files).raise_for_status()
    server.run("detect", set_name, fish_model)

    def plant(results):
        for fish in (each for result in results["items"] for each in result["objects"]):
            for part in (fish, *fish["landmarks"]):
                part["confidence"] = 1

    page = visit(server, f"review?set={set_name}&image=good.jpg", refusals=True)
    alter_replies(page, "**/results?*format=json*", plant)
    expect(page.get_by_text("The rest is probably fine")).to_be_visible()
    expect(page.get_by_text("1 file could not be read.")).to_be_visible()
