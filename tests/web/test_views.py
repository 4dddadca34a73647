"""Trying, data, reports and keys."""

import csv
import io
import json
import re
import subprocess
import zipfile

import cv2
import numpy as np
from playwright.sync_api import expect

from app.demo.fish import NAMES
from app.demo.samples import fish_files
from tests.web.driving import (
    button,
    choose_files,
    download,
    drop_files,
    expect_labels,
    go_to,
    screen_of,
    stored_points,
)

MARKUP = "<img src=x onerror=alert(1)> & 'co' #1?"


def png(image):
    return cv2.imencode(".png", image)[1].tobytes()


def test_trying_a_model(server, fish_model, visit, tmp_path):
    name, photo = "Bob's; fish.jpg", fish_files([30], marked=False)["fish-030.jpg"]
    page = visit(server, f"try?model={fish_model}", refusals=True)
    choose_files(page, "Choose an image", {name: photo})
    expect(page.locator(".point text")).to_have_text(list(NAMES))

    (tmp_path / name).write_bytes(photo)
    command = page.locator("code").inner_text()
    reply = subprocess.run(
        command, shell=True, cwd=tmp_path, capture_output=True, env={"PATH": "/usr/bin:/bin"}
    )
    first = json.loads(reply.stdout)["objects"][0]["landmarks"][0]
    ring = page.locator(".point .centre").first.bounding_box()
    drawn = ring["x"] + ring["width"] / 2, ring["y"] + ring["height"] / 2
    np.testing.assert_allclose(drawn, screen_of(page, name)((first["x"], first["y"])), atol=0.2)

    page.get_by_label("Likelihood map").check()
    expect(page.get_by_role("application").locator("img")).to_have_count(2)
    page.get_by_label("Candidates").check()
    expect(page.locator(".point.candidate").first).to_be_visible()

    drop_files(page, {"blank.png": png(np.full((200, 300), 128, np.uint8))})
    expect(page.get_by_role("status").filter(has_text="Not found")).to_be_visible()
    drop_files(page, {"notes.txt": b"no picture"})
    expect(page.get_by_role("alert")).to_contain_text("not a JPEG")


def test_a_folder_with_warnings_and_names_that_look_like_markup(server, visit, tmp_path):
    folder = tmp_path / "box" / "day 1"
    folder.mkdir(parents=True)
    (folder / f"{MARKUP}.png").write_bytes(png(np.full((40, 60), 128, np.uint8)))
    (folder / "notes.docx").write_bytes(bytes(50))
    (folder / "labels.csv").write_text(f"image,{MARKUP}_x,{MARKUP}_y\n{MARKUP}.png,10,20\ngone.png,1,2\n")
    page = visit(server, "data?new=1")
    page.get_by_label("Name of the data set").fill("odd")
    with page.expect_file_chooser() as chooser:
        button(page, "Add a folder").click()
    chooser.value.set_files(folder.parent)
    expect(page.get_by_role("list", name="Warnings")).to_contain_text("gone.png")
    expect(page.get_by_role("list", name="Notes on the upload")).to_contain_text("notes.docx")
    assert f"{MARKUP}.png" in download(page, "Labels", "CSV")

    expect(page.get_by_role("link", name=MARKUP)).to_contain_text("box/day 1/")
    page.get_by_role("link", name=MARKUP).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(f"box/day 1/{MARKUP}.png")
    expect(page.locator(".point text")).to_have_text(MARKUP)
    expect(page.locator("img[src=x]")).to_have_count(0)

    go_to(page, "Data")
    page.get_by_role("button", name=f"Delete box/day 1/{MARKUP}.png").click()
    button(page, "Delete").click()
    expect(page.get_by_text("No images here")).to_be_visible()
    assert server.client.get("/v1/datasets/odd").json()["images"] == 0
    button(page, "History").click()
    button(page, "Undo").first.click()
    expect(page.get_by_text("1 image · 1 marked")).to_be_visible()


def test_a_refused_upload_says_why_and_can_go_on(server, visit):
    server.upload("clash", fish_files([1], marked=False))
    page = visit(server, "data?set=clash", refusals=True)
    photo = fish_files([2], marked=False)["fish-002.jpg"]
    choose_files(page, "Add files", {"cut.jpg": photo[:900], "fish-001.jpg": photo, "good.jpg": photo})
    expect(page.get_by_role("alert")).to_contain_text(re.compile("3 files not added.*cut.jpg is damaged"))
    go_to(page, "Train")
    go_to(page, "Data")
    choose_files(page, "Add files", fish_files([3], marked=False))
    expect(page.get_by_text("1 image added to clash")).to_be_visible()  # and the refusal is still there
    button(page, "Go on, and list any damaged images").click()
    button(page, "Go on without fish-001.jpg").click()
    expect(page.get_by_text("2 images added to clash")).to_be_visible()
    expect(page.get_by_role("link", name="cut.jpg")).to_contain_text("damaged")


def test_a_false_find_is_removed_from_the_download_and_undo_restores_it(server, fish_model, visit):
    server.upload("catch", fish_files([31], marked=False))
    server.run("detect", "catch", fish_model)
    page = visit(server, "review?set=catch")

    def found_in_download(state):
        expect_labels(page, state)
        [row] = csv.DictReader(download(page, "Download", "CSV").splitlines())
        return bool(row["eye_x"])

    assert found_in_download("Suggested")
    button(page, "Clear this object").click()
    assert not found_in_download("No object")
    button(page, "Undo").click()
    assert found_in_download("Suggested")
    button(page, "Redo").click()
    expect_labels(page, "No object")
    page.reload()
    expect_labels(page, "No object")
    button(page, "Replace with the model's points").click()
    assert found_in_download("Saved")
    expect(button(page, "Retrain")).to_have_count(0)  # the model belongs to another set


def test_a_new_set_takes_its_landmarks_from_a_model(server, fish_model, visit):
    server.upload("fry", fish_files([32], marked=False))
    page = visit(server, "mark?set=fry")
    page.get_by_label("Or take those of a model").select_option(fish_model)
    expect(page.get_by_label("Landmark names")).to_have_value("\n".join(NAMES))
    button(page, "Start marking").click()
    expect_labels(page, "Suggested")
    expect(page.locator(".point text")).to_have_text(list(NAMES))


def test_the_grid_holds_only_what_is_in_view(server, visit):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        for number in range(1200):
            files.writestr(f"{number:04}.png", png(np.full((12, 16), number % 7, np.uint8)))
    page = visit(server, "data?new=1")
    choose_files(page, "Add files", {"many.zip": archive.getvalue()})
    expect(page.get_by_text("1,200 images · 0 marked")).to_be_visible()
    page.get_by_label("Find by name").fill("1199")
    expect(page.get_by_role("link", name="1199.png")).to_be_visible()
    page.get_by_label("Find by name").clear()
    page.get_by_role("link", name="0000.png").hover()
    page.mouse.wheel(0, 10**6)
    expect(page.get_by_role("link", name="1199.png").locator("image")).to_be_in_viewport()
    assert page.locator(".card").count() < 80


def test_a_suspect_label_opens_in_the_editor_and_training_can_be_cancelled(server, visit):
    server.upload("slips", fish_files(range(10)))
    labels = {"url": "/v1/datasets/slips/labels", "params": {"image": "fish-003.jpg"}}
    [points] = server.client.get(**labels).json()["objects"]
    points[2], points[5] = points[5], points[2]
    server.client.put(**labels, json={"objects": [points]}).raise_for_status()
    server.train("slips", "slips")

    page = visit(server, "train?set=slips")
    page.get_by_text("Options", exact=True).click()
    page.get_by_label("Gabor bank").select_option("search")  # slow enough to be caught
    button(page, "Train").click()
    button(page, "Cancel").click()
    expect(page.get_by_text("Training slips was cancelled")).to_be_visible()

    page.get_by_role("link", name="Open fish-003.jpg in the editor").click()
    expect(page.locator(".point.doubtful text")).to_have_text([NAMES[2], NAMES[5]])
    button(page, "Exchange the two").click()
    expect(page.locator(".point.doubtful")).to_have_count(0)
    expect_labels(page, "Saved")
    assert stored_points(server, "slips", "fish-003.jpg")[0, [5, 2]].tolist() == [points[2], points[5]]

    page.go_back()
    expect(page.get_by_role("listitem").filter(has_text="fish-003.jpg")).to_contain_text("changed since")
    page.get_by_role("link", name="Open fish-003.jpg in the editor").click()
    expect(page.locator(".point")).to_have_count(len(NAMES))
    expect(page.locator(".point.doubtful").or_(button(page, "Exchange the two"))).to_have_count(0)


def test_keys(start_server, fish_model_file, visit):
    full, detect = "full-key-0123456789abcdef", "detect-key-0123456789abcdef"
    service = start_server(api_key=full, detect_key=detect)
    service.upload("locked", fish_files(range(2)))
    page = visit(service)

    def sign_in(key):
        page.get_by_label("API key").fill(key)
        button(page, "Continue").click()

    sign_in("a guess")
    expect(page.get_by_role("alert")).to_have_text("That key was not accepted.")
    sign_in(full)
    expect(page.get_by_role("link", name="fish-000.jpg").locator("image")).to_be_visible()
    assert download(page, "Labels", "TPS").count("LM=") == 2
    go_to(page, "Train")
    choose_files(page, "Import", {"perch-1.landmarkd": fish_model_file})
    page.get_by_label("Name of the model").fill("bream")
    button(page, "Import the model").click()
    expect(page.get_by_role("heading", name="bream")).to_be_visible()

    button(page, "Forget the key").click()
    sign_in(detect)
    choose_files(page, "Choose an image", fish_files([30], marked=False))
    expect(page.get_by_role("heading", name="Found", exact=True)).to_be_visible()
    expect(page.get_by_role("navigation")).to_have_count(0)
    expect(page.locator("code")).to_contain_text("Bearer $LANDMARKD_API_KEY")


def test_only_the_page_is_served_and_under_a_strict_policy(server):
    assert "default-src 'self'" in server.client.get("/").headers["content-security-policy"]
    for route in ("/web/missing.js", "/web/%2e%2e/main.py", "/web/lib", "/web/%00"):
        assert server.client.get(route).status_code == 404
