"""The page runs the model that it names, and replaces none by accident."""

import json
import re
import subprocess

from playwright.sync_api import expect

from app.demo.fish import NAMES
from app.demo.samples import fish_files
from benchmarks.service import edition
from tests.web.driving import button, choose_files, drag, expect_labels, go_to, held_back, put, screen_of


def test_a_taken_name_is_not_proposed_and_needs_a_yes(server, fish_model_file, set_name, visit):
    server.import_model(set_name, fish_model_file)
    server.upload(set_name, fish_files([0]))
    page = visit(server, f"train?set={set_name}")
    expect(page.get_by_label("Model name")).to_have_value(f"{set_name}-2")
    page.get_by_label("Model name").fill(set_name)
    button(page, "Train").click()
    expect(page.get_by_role("dialog")).to_contain_text("It was imported")
    button(page, "Close").click()
    choose_files(page, "Import", {f"{set_name}@1.landmarkd": fish_model_file})
    expect(page.get_by_label("Name of the model")).to_have_value(set_name)
    button(page, "Import the model").click()
    button(page, f"Name it {set_name}-2").click()
    expect(page.get_by_role("heading", name=f"{set_name}-2")).to_be_visible()
    assert server.client.get(f"/v1/models/{set_name}").json()["versions"] == [1]
    assert server.client.get("/v1/jobs", params={"dataset": set_name}).json() == []


def test_importing_an_older_version_again_opens_that_one(server, fish_model_file, set_name, visit):
    for number in (1, 2):
        server.import_model(set_name, edition(fish_model_file, number))
    server.upload(set_name, fish_files([0]))
    page = visit(server, f"train?set={set_name}")
    choose_files(page, "Import", {f"{set_name}.landmarkd": edition(fish_model_file, 1)})
    page.get_by_label("Name of the model").fill(set_name)
    button(page, "Import the model").click()
    button(page, "Add a version").click()
    expect(page.get_by_text(f"is version 1 of {set_name} already")).to_be_visible()
    expect(page.locator(".heading")).to_contain_text("Version 1")


def test_boxes_come_back_when_their_job_comes_to_nothing(server, set_name, visit):
    server.upload(set_name, fish_files(range(10), marked=False))
    page = visit(server, f"mark?set={set_name}&tool=box")
    screen = screen_of(page, "fish-000.jpg")
    drag(page, screen((200, 150)), screen((244, 194)))
    page.get_by_label("Model name").fill("gill")
    button(page, "Train a context").click()
    button(page, "Cancel").click()
    expect(page.get_by_text("Training gill was cancelled")).to_be_visible()
    page.go_back()
    expect(page.get_by_label("Width")).to_have_value("44")
    expect(page.get_by_label("Model name")).to_have_value("gill")


def test_a_draft_suggests_points_and_each_version_is_run_as_itself(server, fish_model_file, set_name, visit):
    server.upload(set_name, fish_files(range(3)) | fish_files([50], marked=False))
    renamed = [name.upper() for name in NAMES]
    put(server, set_name, "landmarks", landmarks=renamed, renames=dict(zip(NAMES, renamed, strict=True)))
    page = visit(server, f"mark?set={set_name}")
    button(page, "Suggest from my 3 images").click()
    expect_labels(page, "Suggested")
    draft = f"{set_name}-quick"
    assert server.client.get(f"/v1/models/{draft}").json()["features"] == "gradient"
    go_to(page, "Train")
    expect(page.get_by_label("Model name")).to_have_value(set_name)

    server.import_model(draft, fish_model_file)  # the default is now a version with other names
    page.goto(f"{server.url}/#/train?set={set_name}&model={draft}&version=1")
    page.reload()
    page.get_by_role("link", name="Run a batch").click()
    with page.expect_response("**/v1/jobs") as submitted:
        button(page, "Run the batch").click()
    assert server.job(submitted.value.headers["location"].rpartition("/")[2])["version"] == 1

    page.goto(f"{server.url}/#/try?model={draft}&version=1")
    button(page, "Try fish-050.jpg").click()
    page.get_by_label("Candidates").check()
    expect(page.locator(".point.candidate").first).to_be_visible()
    command = page.locator("code").inner_text()
    reply = subprocess.run(command, shell=True, capture_output=True, env={"PATH": "/usr/bin:/bin"})
    assert json.loads(reply.stdout)["version"] == 1
    page.get_by_label("Version").focus()
    page.keyboard.press("ArrowUp")
    expect(page.get_by_label("Landmark to look for")).to_have_value(NAMES[0])
    expect(page.get_by_label("Version")).to_be_focused()


def test_try_runs_no_other_model_and_calls_a_guess_a_guess(server, fish_model, visit):
    page = visit(server, f"try?model={fish_model}&version=99")
    expect(page.get_by_role("alert")).to_contain_text("has no version 99")
    page.goto(f"{server.url}/#/try?model=gone")
    expect(page.get_by_role("alert")).to_contain_text("no usable model called gone")
    page.get_by_label("Model").select_option(fish_model)
    page.get_by_label("Always give a best guess").check()
    choose_files(page, "Choose an image", {"grey.pgm": b"P5 300 200 255\n" + b"\x80" * 60_000})
    expect(page.get_by_role("heading", name="Only a guess")).to_be_visible()


def test_try_stays_within_the_services_limit_of_objects(server, fish_model, new_fish, visit):
    def allow_five(route):
        if re.search(r"max_objects=\d\d", route.request.url):
            return route.fulfill(status=422, json={"code": "over_limit", "detail": "max_objects is over 5."})
        route.fallback()

    page = visit(server, f"try?model={fish_model}", refusals=True)
    page.route("**/detect?*", allow_five)
    page.get_by_label("Several objects").check()
    choose_files(page, "Choose an image", {"fish.jpg": new_fish[0]})
    expect(page.get_by_role("heading", name="Found", exact=True)).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_late_reply_leaves_the_user_where_they_went(server, fish_model, set_name, visit):
    server.upload(set_name, fish_files([0], marked=False))
    page = visit(server, f"review?set={set_name}&model={fish_model}")
    expect(button(page, "Run the batch")).to_be_enabled()
    page.route("**/v1/jobs*", lambda route: None)  # no list comes, so the job stays under way on the page
    submitted = held_back(page, "**/v1/jobs", "POST")
    button(page, "Run the batch").click()
    request = submitted()
    go_to(page, "Data")
    request.continue_()
    expect(page.locator("nav .pulse")).to_be_visible()  # the page has the reply
    assert page.evaluate("location.hash").startswith("#/data")
