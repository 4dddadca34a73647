"""Data sets and jobs of earlier formats are converted, and lose nothing."""

import hashlib
import io
import json
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from PIL import Image

from models.shapes.measurements import MeasurementPlan
from runtime.settings import Settings
from store.datasets import schema
from store.datasets.frame_names import frame_name
from store.datasets.store import DatasetStore
from store.datasets.videos import keep_videos, stage_video
from store.exports.writers import WRITERS
from store.jobs.store import JobStore
from store.results.batches import open_batch
from store.results.labels import labels_table
from store.results.plans import write_plan
from tests.releases.record import FOLDER
from tests.store.sets import add, labels, mark, picture
from tests.store.test_label_history import take_back
from tests.video.clips import numbered_clip


@pytest.fixture
def settings(tmp_path):
    shutil.unpack_archive(FOLDER / "0.1.0.zip", tmp_path)
    (tmp_path / "data/datasets/fish").rename(tmp_path / "data/datasets/set")
    for record in tmp_path.glob("data/jobs/records/*/job.json"):
        record.write_text(json.dumps(json.loads(record.read_text()) | {"dataset": "set"}))
    return Settings(data_dir=tmp_path / "data")


def unconverted(folder):
    return closing(sqlite3.connect(folder / "index.sqlite", isolation_level=None))


def rows(folder):
    with unconverted(folder) as index:
        images = index.execute("SELECT name, digest, width, height FROM images ORDER BY name").fetchall()
        return images, [row[:13] for row in index.execute("SELECT * FROM labels ORDER BY id")]


def test_every_set_and_snapshot_keeps_every_row_though_opened_by_many_at_once(settings):
    jobs = JobStore(settings)
    sets = [DatasetStore(settings).open("set"), *(jobs.dataset(job.id) for job in jobs.newest_first())]
    before = [rows(each.folder) for each in sets]
    with ThreadPoolExecutor(4) as pool:
        layouts = list(pool.map(lambda each: each.layouts()[0], [each for each in sets for _ in range(4)]))
    assert len(sets) == 7 and all(layout.names and layout.ids == layout.names for layout in layouts)
    assert [rows(each.folder) for each in sets] == before


def test_a_migration_that_is_cut_short_changes_nothing(settings, monkeypatch):
    dataset = DatasetStore(settings).open("set")
    before = (dataset.folder / "index.sqlite").read_bytes()
    monkeypatch.setattr(schema, "free_default_id", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        dataset.count()
    assert (dataset.folder / "index.sqlite").read_bytes() == before


def test_old_hand_edits_win_and_a_turned_photo_is_known_as_such(settings):
    datasets = DatasetStore(settings)
    folder = datasets.open("set").folder
    (exif := Image.Exif())[0x0112] = 6
    digest = hashlib.sha256(turned := picture(kind="JPEG", exif=exif)).hexdigest()
    (folder / "images" / digest).write_bytes(turned)
    with unconverted(folder) as index:
        index.execute("UPDATE labels SET source = 'The request' WHERE image = 'fish-000.jpg'")
        index.execute("UPDATE labels SET source = 'The request', objects = 0 WHERE image = 'fish-001.jpg'")
        index.execute("INSERT INTO images VALUES ('turned.jpg', 'turned', ?, 30, 40)", (digest,))
    dataset, before = datasets.open("set"), labels(datasets)
    count = len(dataset.landmarks())
    points = "".join(f"{n + 1} 9\n" for n in range(count))
    reply = add(datasets, {"t.tps": "".join(f"LM={count}\n{points}ID=fish-00{n}\n" for n in range(3))})
    assert (reply.kept, reply.replaced) == (["fish-000.jpg", "fish-001.jpg"], ["fish-002.jpg"])
    take_back(datasets, reply.change)
    assert labels(datasets) == before
    assert dataset.find_image("fish-001.jpg").cleared
    assert dataset.find_image("turned.jpg").facts == {"orientation": 6}


def test_an_old_batch_follows_a_rename_and_takes_corrections(settings):
    datasets, jobs = DatasetStore(settings), JobStore(settings)
    (job,) = (each for each in jobs.newest_first() if each.kind == "detect")
    then = {row.image: row.objects for row in open_batch(jobs, datasets, job).table(all_points=True).rows}
    first, *others = names = datasets.open("set").landmarks()
    datasets.set_landmarks("set", [*others, "renamed"], {first: "renamed"})
    for row in open_batch(jobs, datasets, job, current=True).table(all_points=True).rows:
        assert np.array_equal(row.objects, np.roll(then[row.image], -1, axis=1))
    mark(datasets, "fish-000.jpg", [[None] * (len(names) - 1) + [(7, 8)]])
    WRITERS["csv"].write(open_batch(jobs, datasets, job, corrected=True).table(), text := io.StringIO())
    header, row = (line.split(",") for line in text.getvalue().splitlines()[:2])
    assert (row[0], row[header.index("renamed_x")]) == ("fish-000.jpg", "7.0")


def test_scales_of_format_2_keep_their_lengths_and_a_frame_s_reaches_its_video(tmp_path):
    shutil.unpack_archive(FOLDER / "0.2.0.zip", tmp_path)
    settings, folder = Settings(data_dir=tmp_path / "data"), tmp_path / "data/datasets/fish"
    with numbered_clip(tmp_path / "a.mp4", 3).open("rb") as clip:
        keep_videos(folder, [stage_video("a.mp4", clip, tmp_path, settings)])
    images = {
        "fish-000.jpg": {"hand_scale": 2},
        "fish-001.jpg": {"pixel_size": [0.5, 0.25]},
        frame_name("a.mp4", 0): {"hand_scale": 3},
        frame_name("a.mp4", 1): {},
        frame_name("a.mp4", 2): {"hand_scale": 4},
    }
    with unconverted(folder) as index:
        for number, (name, facts) in enumerate(images.items()):
            values = name, json.dumps(facts), f"fish-{number:03}.jpg"
            index.execute("UPDATE images SET name = ?, facts = ? WHERE name = ?", values)
        index.execute("INSERT INTO settings VALUES ('measurements', ?)", [json.dumps({"unit": "mm"})])
    with DatasetStore(settings).editing("fish") as (_, index):
        write_plan(index, MeasurementPlan(unit="cm"))
    with labels_table(DatasetStore(settings).open("fish")) as table:
        scales = {row.image: row.scales[0] for row in table.rows}
    assert [(scales[name].per_pixel, scales[name].aspect) for name in images] == [
        (0.2, 1),
        (0.025, 2),
        (0.3, 1),
        (0.3, 1),
        (0.4, 1),
    ]
