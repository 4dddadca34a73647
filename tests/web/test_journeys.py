"""The whole job, from an empty service, without touching the API."""

import re

import numpy as np
from playwright.sync_api import expect

from app.demo.fish import NAMES, draw_fish
from app.demo.samples import fish_files
from tests.web.driving import (
    button,
    choose_files,
    download,
    drag,
    drop_files,
    expect_labels,
    go_to,
    screen_of,
    stored_points,
)

HEIGHT = 360


def tps_points(text):
    """By image, with y down."""
    records = re.findall(r"LM=\d+\s([^A-Z]*).*?IMAGE=(\S+)", text, re.DOTALL)
    points = {image: np.array(numbers.split(), float).reshape(-1, 2) for numbers, image in records}
    return {image: np.c_[each[:, 0], HEIGHT - 1 - each[:, 1]] for image, each in points.items()}


def right_points(result):
    """How many are expected to be."""
    (fish,) = result["objects"]
    return sum(min(point["confidence"], fish["confidence"]) for point in fish["landmarks"])


def test_mark_train_detect_correct_and_download(start_server, visit):
    service = start_server()
    truth = {f"fish-{seed:03}.jpg": draw_fish(seed).points for seed in range(9)}
    page = visit(service)
    page.get_by_label("Name of the data set").fill("trout")
    choose_files(page, "Add files", fish_files(range(9), marked=False))
    expect(page.get_by_text("9 images · 0 marked")).to_be_visible()

    page.get_by_role("link", name="Start marking").click()
    page.get_by_label("Landmark names").fill("\n".join(NAMES))
    button(page, "Start marking").click()
    expect_labels(page, "Unmarked")
    for image in list(truth)[:6]:
        screen = screen_of(page, image)
        for point in truth[image]:
            page.mouse.click(*screen(point))
        page.keyboard.press("Enter")

    go_to(page, "Train")
    page.get_by_text("Options", exact=True).click()
    page.get_by_label("Features").select_option("gradient")
    button(page, "Train").click()
    expect(page.get_by_role("progressbar", name="Training trout")).to_be_visible()
    expect(page.get_by_role("list", name="Errors").get_by_role("listitem")).to_have_count(len(NAMES))
    expect(page.get_by_role("img", name="canonical space").locator("circle")).to_have_count(len(NAMES))
    np.testing.assert_allclose(
        stored_points(service, "trout", "fish-005.jpg")[0], truth["fish-005.jpg"], atol=1
    )

    # The model now places the points first, and they are no label until they are accepted.
    go_to(page, "Mark")
    expect_labels(page, "Suggested")
    assert stored_points(service, "trout", "fish-006.jpg").size == 0
    button(page, "Accept").click()
    expect(page.get_by_text("7 of 9 marked")).to_be_visible()
    accepted = stored_points(service, "trout", "fish-006.jpg")[0]
    assert np.linalg.norm(accepted - truth["fish-006.jpg"], axis=1).mean() < 10

    go_to(page, "Review")
    button(page, "Run the batch").click()
    cards = page.get_by_role("list", name="least confident first").get_by_role("button")
    expect(cards.first).to_have_attribute("aria-current", "true")
    job = service.client.get("/v1/jobs", params={"kind": "detect"}).json()[0]
    results = service.client.get(f"/v1/jobs/{job['id']}/results").json()["items"]
    worse, better = sorted((each for each in results if each["image"] > "fish-006.jpg"), key=right_points)
    expect(cards.locator(".name")).to_have_text([worse["image"], better["image"]])

    predicted = np.array([[point["x"], point["y"]] for point in worse["objects"][0]["landmarks"]])
    screen = screen_of(page, worse["image"])
    expect_labels(page, "Suggested")
    drag(page, screen(predicted[0]), screen(predicted[0] + [6, -4]))
    expect_labels(page, "Saved")

    saved = tps_points(download(page, "Download", "TPS"))
    assert saved.keys() == truth.keys()
    predicted[0] += [6, -4]
    np.testing.assert_allclose(saved[worse["image"]], predicted, atol=0.8)
    assert np.linalg.norm(saved[better["image"]] - truth[better["image"]], axis=1).mean() < 10

    button(page, "Retrain").click()
    versions = page.get_by_role("table", name="Versions")
    expect(versions.get_by_role("row", name="Version 2").get_by_role("cell").nth(1)).to_have_text("8")
    expect(page.get_by_label("Compare with")).to_have_value("1")
    button(page, "Promote version 1").click()
    expect(versions.get_by_role("row", name="Version 1")).to_contain_text("production")
    assert service.client.get("/v1/models/trout").json()["version"] == 1


def test_a_context_from_one_drawn_box(server, visit):
    server.upload("shoal", fish_files(range(10), marked=False))
    page = visit(server, "mark?set=shoal")
    button(page, "Root box").click()
    expect(button(page, "Train a context")).to_be_disabled()
    eye = NAMES.index("eye")
    centre = draw_fish(0).points[eye].round()
    screen = screen_of(page, "fish-000.jpg")
    drag(page, screen(centre + 22), screen(centre - 22))
    expect(page.get_by_label("Width")).to_have_value("44")
    page.get_by_label("Model name").fill("eye")
    button(page, "Train a context").click()
    page.get_by_role("list", name="Placements").get_by_role("button").first.click()

    # A second box would join the first, and train the same model.
    button(page, "Draw the box here").click()
    expect(page.get_by_role("list", name="Boxes")).to_have_text("fish-000.jpg")
    expect(page.get_by_label("Model name")).to_have_value("eye")
    page.go_back()

    page.get_by_role("link", name="Try it").click()
    expect(page.get_by_text("Drop an image to try eye")).to_be_visible()
    drop_files(page, fish_files([40], marked=False, rotation=70, span=240))
    row = page.get_by_role("list", name="Landmarks found").get_by_role("button", name="root")
    found = np.array(re.findall(r"\d+\.\d", row.inner_text()), float)
    assert np.linalg.norm(found - draw_fish(40, rotation=70, span=240).points[eye]) < 15
    page.get_by_label("Fragments and votes").check()
    expect(page.locator(".outline.fragment").first).to_be_visible()
    expect(page.locator(".votes")).to_have_attribute("d", re.compile("^M"))
    expect(page.locator("code")).to_contain_text("explain=true")
