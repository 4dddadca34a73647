import csv
import math

import numpy as np
import pytest
from playwright.sync_api import expect

from app.demo.fish import NAMES
from app.demo.samples import fish_examples, fish_files
from tests.web.driving import button, screen_of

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
