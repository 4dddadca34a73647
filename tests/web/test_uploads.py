"""Files that go up in several requests, or are refused, and videos."""

import io
import zipfile

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from app.demo.samples import fish_files
from tests.video.clips import write_clip
from tests.web.driving import button, choose_files, put, stored_points

PHOTOS = fish_files(range(2), marked=False)


def table(*rows):
    return "".join(f"{row}\n" for row in ("image,a_x,a_y,b_x,b_y", *rows)).encode()


@pytest.fixture
def clip(tmp_path):
    pictures = [np.full((48, 64, 3), 20 * number, np.uint8) for number in range(6)]
    return write_clip(tmp_path / "clip.avi", pictures).read_bytes()


@pytest.mark.parametrize("zipped", [False, True])
def test_going_on_leaves_out_the_faulty_file_and_not_a_photo_that_it_names(server, set_name, visit, zipped):
    files = PHOTOS | {"a.tps": b"LM=2\n1 2\nIMAGE=fish-001.jpg\n"}
    if zipped:
        with zipfile.ZipFile(archive := io.BytesIO(), "w") as members:
            for name, content in files.items():
                members.writestr(name, content)
        files = {"all.zip": archive.getvalue()}
    page = visit(server, "data?new=1", refusals=True)
    page.get_by_label("Name of the data set").fill(set_name)
    choose_files(page, "Add files", files)
    button(page, "Go on without a.tps").click()
    expect(page.get_by_text(f"2 images added to {set_name}")).to_be_visible()


def test_a_large_folder_keeps_every_note_and_picks_no_frames_beside_labels(server, set_name, visit, clip):
    picture = cv2.imencode(".png", np.zeros((8, 8), np.uint8))[1].tobytes()
    server.upload(set_name, {"first.png": picture})
    plots = {f"labeled-data/{day}_labeled/img0.png": picture for day in ("early", "late")}
    early, late = ({name: content} for name, content in plots.items())
    photos = {f"{number}.png": picture for number in range(205)}
    page = visit(server, f"data?set={set_name}")
    choose_files(
        page, "Add files", {"clip.avi": clip} | early | photos | late | {"l.csv": table("0.png,1,1,5,5")}
    )
    expect(page.get_by_text(f"205 images added to {set_name}")).to_be_visible()
    notes = page.get_by_role("list", name="Notes on the upload")
    expect(notes).to_contain_text("passed over (2)")
    expect(notes).to_contain_text("early_labeled")
    expect(notes).not_to_contain_text("without labels")
    assert server.client.get(f"/v1/datasets/{set_name}").json()["videos"] == 1


def test_the_notices_undo_takes_back_the_whole_file(server, set_name, visit):
    server.upload(set_name, PHOTOS | {"l.csv": table(*(f"{name},10,10,50,50" for name in PHOTOS))})
    put(server, set_name, "labels?image=fish-000.jpg", objects=[[[12, 12], [52, 52]]])
    before = [stored_points(server, set_name, name).tolist() for name in PHOTOS]
    page = visit(server, f"data?set={set_name}")
    choose_files(page, "Add files", {"l.csv": table(*(f"{name},20,20,60,60" for name in PHOTOS))})
    button(page, "Replace my edits with the file's labels").click()
    expect(page.get_by_role("list", name="Notes on the upload")).to_contain_text("Labels replaced (")
    expect(button(page, "Replace my edits with the file's labels")).to_have_count(0)
    button(page, "Undo").click()
    expect(page.get_by_text("Undone.")).to_be_visible()
    assert [stored_points(server, set_name, name).tolist() for name in PHOTOS] == before


def test_a_video_goes_where_the_user_says_and_is_then_shown(server, set_name, visit, clip):
    server.upload(set_name, PHOTOS)
    page = visit(server, f"video?set={set_name}")
    choose_files(page, "Add a video", {"a.avi": clip})
    page.get_by_label("Name of a new data set").fill(new := f"{set_name}-clips")
    button(page, "Add to a new set").click()
    expect(page.get_by_role("heading", name="a.avi")).to_be_visible()
    choose_files(page, "Add a video", {"b.avi": clip + bytes(2)})
    button(page, f"Add to {new}").click()
    expect(page.get_by_role("heading", name="b.avi")).to_be_visible()
    counts = [server.client.get(f"/v1/datasets/{name}").json()["videos"] for name in (set_name, new)]
    assert counts == [0, 2]
