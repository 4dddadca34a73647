"""No point is lost or misnamed: renames, other editors, a changed key, uploads and deletions."""

import numpy as np
from playwright.sync_api import expect

from app.demo.samples import fish_files
from tests.web.driving import button, choose_files, drag, expect_labels, go_to, put, screen_of, stored_points

IMAGE = "fish-000.jpg"
A, B, C, NAN = [100, 100], [200, 100], [300, 200], [np.nan, np.nan]


def expect_names(page, names):
    expect(page.get_by_role("list", name="Landmarks", exact=True).locator(".name")).to_have_text(names)


def test_a_row_keeps_its_points_and_removing_one_asks_first(server, set_name, edit):
    page, saved = edit(objects=[[A, B, C]], refusals=True)
    button(page, "Names").click()
    page.get_by_label("Name of a").fill("tip")
    button(page, "Remove c").click()
    button(page, "Add a landmark").click()
    page.keyboard.type("alula")
    for _ in range(3):
        button(page, "Move the new landmark up").click()
    put(server, set_name, "landmarks", landmarks=["a", "notch", "c"], renames={"b": "notch"})
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text("changed elsewhere")
    expect(page.get_by_label("Name of notch")).to_be_visible()
    button(page, "Save").click()
    page.get_by_label("Discard the points").check()
    button(page, "Save").click()
    expect_names(page, ["alula", "tip", "notch"])
    np.testing.assert_array_equal(saved(), [[NAN, A, B]])


def test_a_tab_left_open_during_a_reorder_keeps_the_anatomy(server, set_name, edit):
    page, saved = edit(objects=[[A, B, C]], refusals=True)
    screen = screen_of(page, IMAGE)
    put(server, set_name, "landmarks", landmarks=["c", "b", "tip"], renames={"a": "tip"})
    drag(page, screen(A), screen((120, 130)))
    expect_names(page, ["c", "b", "tip"])
    np.testing.assert_allclose(saved(), [[C, B, [120, 130]]], atol=0.7)

    put(server, set_name, "landmarks", landmarks=["b", "tip", "c"], renames={})
    button(page, "Next image").click()
    expect_names(page, ["b", "tip", "c"])


def test_another_editors_points_are_not_overwritten(server, set_name, edit):
    page, saved = edit(objects=[[A, B, C]], refusals=True)
    screen = screen_of(page, IMAGE)
    put(server, set_name, f"labels?image={IMAGE}", objects=[[A, [210, 110], C]])
    drag(page, screen(A), screen((120, 130)))
    expect(page.get_by_role("alert")).to_contain_text("changed elsewhere")
    np.testing.assert_array_equal(saved("Not saved"), [[A, [210, 110], C]])

    page.on("dialog", lambda leaving: leaving.accept())
    page.reload()
    button(page, "Keep my changes").click()
    np.testing.assert_allclose(saved(), [[[120, 130], [210, 110], C]], atol=0.7)
    expect(page.get_by_role("list", name="Landmarks", exact=True)).to_contain_text("210.0, 110.0")


def test_a_file_replaces_hand_edits_only_when_asked_and_that_can_be_undone(server, set_name, visit):
    files = fish_files([0])
    server.upload(set_name, files)
    filed = stored_points(server, set_name, IMAGE)
    put(server, set_name, f"labels?image={IMAGE}", objects=(filed + 3).round().tolist())
    edited = stored_points(server, set_name, IMAGE)

    page = visit(server, f"data?set={set_name}")
    choose_files(page, "Add files", files)
    expect(page.get_by_role("list", name="Notes on the upload")).to_contain_text(IMAGE)
    np.testing.assert_array_equal(stored_points(server, set_name, IMAGE), edited)
    button(page, "Replace my edits with the file's labels").click()
    expect(button(page, "Undo")).to_be_visible()
    np.testing.assert_array_equal(stored_points(server, set_name, IMAGE), filed)
    button(page, "Undo").click()
    expect(page.get_by_text("Undone.")).to_be_visible()
    np.testing.assert_array_equal(stored_points(server, set_name, IMAGE), edited)

    button(page, "Delete this data set").click()
    button(page, "Delete").click()
    expect(page.get_by_role("heading", name=set_name)).to_have_count(0)
    page.goto(f"{server.url}/#/data?new=1")
    page.get_by_text("Deleted data sets").click()
    button(page, f"Restore {set_name}").click()
    expect(page.get_by_role("heading", name=set_name)).to_be_visible()
    np.testing.assert_array_equal(stored_points(server, set_name, IMAGE), edited)


def test_an_edit_waits_for_the_new_key(server, set_name, edit):
    page, saved = edit(refusals=True)
    screen = screen_of(page, IMAGE)

    def demand_the_new_key(route):
        if route.request.headers.get("authorization") == "Bearer the-new-key":
            return route.fallback()
        route.fulfill(status=401, json={"code": "unauthorized", "detail": "The key is missing or wrong."})

    page.route("**/labels?*", demand_the_new_key)
    page.mouse.click(*screen(A))
    page.get_by_label("API key").fill("the-new-key")
    assert stored_points(server, set_name, IMAGE).size == 0
    button(page, "Continue").click()
    np.testing.assert_allclose(saved(), [[A, NAN, NAN]], atol=0.7)
    page.keyboard.press("Control+z")  # the editor was never closed
    expect_labels(page, "Unmarked")


def test_a_long_warning_lists_every_name(server, set_name, visit):
    rows = "".join(f"gone{number}.jpg,1,2\n" for number in range(30))
    server.upload(set_name, fish_files([0], marked=False) | {"labels.csv": f"image,a_x,a_y\n{rows}".encode()})
    page = visit(server, f"data?set={set_name}")
    page.get_by_text("Labels without an image (30)").click()
    expect(page.get_by_text("gone29.jpg", exact=True)).to_be_visible()


def test_keeping_my_changes_keeps_a_specimen_that_another_tab_added(server, set_name, edit):
    page, saved = edit(objects=[[A, B, C]], refusals=True)
    screen = screen_of(page, IMAGE)
    theirs = [[[30, 300], [90, 310], [150, 330]], [A, [210, 110], C]]
    put(server, set_name, f"labels?image={IMAGE}", objects=theirs, individuals=["male", "female"])
    drag(page, screen(A), screen((120, 130)))
    button(page, "Keep my changes").click()
    np.testing.assert_allclose(saved(), [[[120, 130], [210, 110], C], theirs[0]], atol=0.7)
    expect(page.get_by_role("group", name="Object").get_by_role("button")).to_have_text(["female", "male"])


def test_the_editor_of_a_deleted_photo_does_not_save_onto_a_namesake(server, set_name, edit):
    first, second = fish_files(range(2), marked=False).values()
    page, _ = edit({"a.jpg": first, "males/a.jpg": second}, refusals=True)
    screen = screen_of(page, "a.jpg")
    server.client.delete(f"/v1/datasets/{set_name}/image?image=a.jpg").raise_for_status()
    page.mouse.click(*screen(A))
    expect(page.get_by_role("alert")).to_contain_text("There is no image 'a.jpg'")
    server.upload(set_name, {"a.jpg": second + bytes(1)})
    button(page, "Retry").click()
    expect(page.get_by_role("alert")).to_contain_text("another picture now has its name")
    assert server.client.get(f"/v1/datasets/{set_name}").json()["annotated"] == 0


def test_lines_and_twins_from_two_tabs_are_joined_and_can_be_undone(server, set_name, edit):
    def pairs():
        summary = server.client.get(f"/v1/datasets/{set_name}").json()
        return summary["skeleton"], summary["twins"]

    page, _ = edit(refusals=True)
    button(page, "Lines").click()
    button(page, "Add a line").click()
    button(page, "Add a pair").click()
    page.get_by_label("Right of pair 1").select_option("a")
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text("one twin at most")
    page.get_by_label("Right of pair 1").select_option("c")
    put(server, set_name, "skeleton", skeleton=[["b", "c"]])
    put(server, set_name, "landmarks", landmarks=["left", "b", "c"], renames={"a": "left"})
    button(page, "Save").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert pairs() == ([["b", "c"], ["left", "b"]], [["left", "c"]])

    go_to(page, "Data")
    button(page, "History").click()
    page.get_by_role("listitem").filter(has_text="Added lines: left-b.").get_by_role("button").click()
    expect(page.get_by_text("Undone.")).to_be_visible()
    assert pairs() == ([["b", "c"]], [["left", "c"]])


def test_a_visit_is_one_row_of_history_and_landmarks_go_back_over_later_changes(server, set_name, edit):
    page, saved = edit(refusals=True)
    screen = screen_of(page, IMAGE)
    for point in (A, B, C):
        page.mouse.click(*screen(point))
        saved()
    put(server, set_name, "landmarks", landmarks=["tip", "b", "c"], renames={"a": "tip"})
    put(server, set_name, "landmarks", landmarks=["tip", "b"], discard=True)
    go_to(page, "Data")
    button(page, "History").click()
    rows = page.get_by_role("list", name="Changes").get_by_role("listitem")
    expect(rows.filter(has_text="Edited")).to_have_count(1)
    rows.filter(has_text="Renamed a to tip").get_by_role("button").click()
    button(page, "Undo the later changes too").click()
    expect(rows.first).to_contain_text("Undid: Renamed a to tip.")
    assert server.client.get(f"/v1/datasets/{set_name}").json()["landmarks"] == ["a", "b", "c"]
    np.testing.assert_allclose(stored_points(server, set_name, IMAGE), [[A, B, C]], atol=0.7)
