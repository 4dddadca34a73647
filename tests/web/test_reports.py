"""A model's report and versions, after the set and its labels have moved on."""

import numpy as np
import pytest
from playwright.sync_api import expect

from app.demo.fish import NAMES
from app.demo.samples import fish_files
from tests.web.driving import alter_replies, button, go_to, put, stored_points

SET = "reported"
EXCHANGED = {NAMES[0]: NAMES[-1], NAMES[-1]: NAMES[0]}


@pytest.fixture(scope="module")
def upright(server):
    """The true points of a fish that is upside down in two versions. Between those, two names swap."""
    server.upload(SET, fish_files(range(8)))
    truth = stored_points(server, SET, "fish-003.jpg")
    put(server, SET, "labels?image=fish-003.jpg", objects=(truth * [1, -1] + [0, 359]).tolist())
    server.train(SET, SET)
    put(server, SET, "landmarks", landmarks=[EXCHANGED.get(name, name) for name in NAMES], renames=EXCHANGED)
    server.train(SET, SET, transform="affinity")
    return truth


def test_versions_are_compared_by_landmark_and_not_by_name(server, upright, visit):
    def plant(model):
        for place, landmark in enumerate(model["report"]["landmarks"], 1):
            landmark["percent_of_span"] = place

    page = visit(server, f"train?set={SET}")
    alter_replies(page, f"**/models/{SET}@?", plant)
    expect(page.locator(".bar .theirs")).to_have_count(len(NAMES))
    ours, theirs = (
        page.locator(f".bar .{whose}").evaluate_all("bars => bars.map(bar => bar.style.width)")
        for whose in ("ours", "theirs")
    )
    assert ours == theirs
    assert len(set(ours)) == len(NAMES)


def test_retrain_takes_the_options_under_review_and_a_promotion_comes_off(server, upright, visit):
    server.run("detect", SET, f"{SET}@2")
    page = visit(server, f"train?set={SET}")
    button(page, "Promote version 1").click()
    expect(button(page, "Delete version 1")).to_be_disabled()
    go_to(page, "Review")
    page.route("**/v1/jobs", lambda route: route.fulfill(json={"id": "none"}))
    with page.expect_request(lambda request: request.method == "POST") as submitted:
        button(page, "Retrain").click()
    assert submitted.value.post_data_json["options"]["transform"] == "affinity"

    button(page, "Take production off version 1").click()
    expect(button(page, "Delete version 1")).to_be_enabled()
    assert server.client.get(f"/v1/models/{SET}").json()["version"] == 2


def test_a_mended_or_deleted_label_is_not_accused_whichever_set_is_open(server, upright, fish_model, visit):
    page = visit(server, f"train?set={fish_model}&model={SET}&version=1")
    row = page.locator(".suspects li").filter(has_text="fish-003.jpg")
    expect(row).to_contain_text("upside down")
    editor = row.get_by_role("link").get_attribute("href")
    put(server, SET, "labels?image=fish-003.jpg", objects=np.round(upright).tolist())
    page.reload()
    expect(row).to_contain_text("changed since")

    server.client.delete(f"/v1/datasets/{SET}/image?image=fish-003.jpg").raise_for_status()
    page.reload()
    expect(row).to_contain_text("deleted")
    expect(row.get_by_role("link")).to_have_count(0)
    page.goto(f"{server.url}/{editor}")
    expect(page.get_by_role("heading", name=f"This image is not in {SET}")).to_be_visible()
    button(page, "Open the others").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("fish-000.jpg")
