"""SLEAP's and DeepLabCut's HDF5 files come in as saved, and can make us open or run nothing else."""

import io
import json
import os
import pickle

import cv2
import h5py
import numpy as np
import pytest

from runtime.errors import Conflict, Invalid, TooLarge
from store.datasets.edits import individuals_of
from store.datasets.frame_runs import repetitive_frames
from store.formats import sandbox
from store.formats.records import Unreadable
from tests.store.sets import add, labels, mark, pictures
from tests.store.test_label_placement import warned

POINT = [("x", "f8"), ("y", "f8"), ("visible", "?"), ("complete", "?")]
INSTANCE = ["instance_type", "skeleton", "track", "point_id_start", "point_id_end"]
FRAME = ["video", "frame_idx", "instance_id_start", "instance_id_end"]
NODES = ["right", "nose", "left"]
FLY = {
    "graph": {"name": "fly"},
    "nodes": [{"id": 1}, {"id": 2}, {"id": 0}],
    "links": [
        {"source": 0, "target": 2, "type": {"py/reduce": [{}, {"py/tuple": [2]}]}},
        {"source": 1, "target": 2, "type": {"py/reduce": [{}, {"py/tuple": [1]}]}},
        {"source": 2, "target": 0, "type": {"py/id": 1}},
    ],
}


def hdf5(fill):
    with h5py.File(content := io.BytesIO(), "w") as file:
        fill(file)
    return content.getvalue()


def sleap(frames, backends=({"filename": "D:\\lab\\clip.avi"},), more=lambda file: None, version=1.2):
    """`frames` has the instances of each (video, frame), as (is predicted, track, x)."""

    def fill(file):
        described = {"nodes": [{"name": name} for name in NODES], "skeletons": [{"nx_graph": FLY}]}
        file.create_group("metadata").attrs.update(format_id=version, json=np.bytes_(json.dumps(described)))
        file["videos_json"] = [np.bytes_(json.dumps({"backend": each})) for each in backends]
        file["tracks_json"] = [np.bytes_(json.dumps([0, name])) for name in ("female", "male", "unused")]
        rows, instances, points = [], [], []
        for (video, frame), given in frames.items():
            rows.append((video, frame, len(instances), len(instances) + len(given)))
            for is_predicted, track, x in given:
                instances.append((is_predicted, 0, track, len(points), len(points) + 3))
                points += [(x, 5, True, True), (x + 2, 7, True, False), (9, 9, False, False)]
        file["frames"] = np.array(rows, [(name, "u8") for name in FRAME])
        file["instances"] = np.array(instances, [(name, "i8") for name in INSTANCE])
        file["points"] = np.array(points, POINT)
        more(file)

    return hdf5(fill)


def fly(x):
    return [(x, 5), (x + 2, 7), None]


def clip(frames=12):
    """Frame n has the brightness n, in a codec that loses nothing."""
    import av

    with av.open(content := io.BytesIO(), "w", "avi") as container:
        stream = container.add_stream("ffv1", 25, width=32, height=16, pix_fmt="gray")
        for n in range(frames):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.full((16, 32), n, np.uint8), "gray")))
        container.mux(stream.encode())
    return content.getvalue()


PROJECT = {(0, 3): [(0, 1, 10), (0, 0, 20), (1, -1, 15)], (0, 7): [(0, 0, 21)], (0, 9): [(1, 0, 4)]}


@pytest.mark.parametrize("order", ["together", "video first", "labels first"])
def test_a_project_gives_the_frames_that_people_marked(datasets, order):
    video, project = {"w/videos/clip.avi": clip()}, {"w/labels.slp": sleap(PROJECT)}
    uploads = {"together": [video | project], "video first": [video, project]}.get(order, [project, video])
    summaries = [add(datasets, each, frames=0) for each in uploads]
    assert warned(summaries[0], "missing", "clip.avi") == (order == "labels first")
    assert labels(datasets) == {
        "w/videos/clip.avi-frames/frame000003.png": [fly(10), fly(20)],
        "w/videos/clip.avi-frames/frame000007.png": [fly(21)],
    }
    dataset, summary = datasets.open("set"), summaries[-1]
    assert [dataset.load(each).max() for each in dataset.records()] == [3, 7]
    assert list(map(individuals_of, dataset.records())) == [["male", "female"], ["female"]]
    assert (summary.kind, summary.individuals) == ("fly", ["female", "male"])
    assert (summary.skeleton, summary.twins) == ([("nose", "left")], [("left", "right")])
    assert add(datasets, video | project).change is None


def test_videos_of_one_name_are_told_apart_by_their_folders(datasets):
    backends = [{"filename": f"/home/lab/{mouse}/cam.avi"} for mouse in ("m1", "m2", "m3")]
    project = sleap({(n, 1): [(0, -1, 10 + n)] for n in range(3)}, backends)
    summary = add(datasets, {"p/m2/cam.avi": clip(4), "p/m1/cam.avi": clip(5), "p/labels.slp": project})
    assert labels(datasets) == {f"p/m{n + 1}/cam.avi-frames/frame000001.png": [fly(10 + n)] for n in (0, 1)}
    assert warned(summary, "missing", "m3/cam.avi")


def test_a_project_of_stills_and_an_old_one_that_counts_from_the_corner(datasets):
    stills = {"filename": "C:/x/a.png", "filenames": ["C:/x/a.png", "C:/x/b.png"]}
    add(datasets, pictures("a.png", "b.png") | {"l.slp": sleap({(0, 1): [(0, -1, 4)]}, [stills], version=1)})
    assert labels(datasets) == {"a.png": [], "b.png": [[(3.5, 4.5), (5.5, 6.5), None]]}


def package(colour, order="RGB", frames=PROJECT):
    def pack(file):
        png = cv2.imencode(".png", np.full((16, 32, 3), colour, np.uint8))[1].view(np.int8)
        file["video0/video"] = np.tile(np.pad(png, (0, 9)), (3, 1))
        file["video0/video"].attrs["channel_order"] = order
        file["video0/frame_numbers"] = [9, 7, 3]
        file.create_group("video0/source_video").attrs["json"] = '{"backend": {"filename": "/a/b/clip.avi"}}'

    return sleap(frames, [{"filename": ".", "dataset": "video0/video"}], pack)


@pytest.mark.parametrize(("order", "colour"), [("RGB", [200, 0, 0]), ("BGR", [0, 0, 200])])
def test_a_package_brings_its_own_frames(datasets, order, colour):
    add(datasets, {"l.pkg.slp": package((200, 0, 0), order)})
    assert list(labels(datasets)) == [f"clip.avi-frames/frame00000{n}.png" for n in (3, 7)]
    assert datasets.open("set").examples()[0].load()[0, 0].tolist() == colour
    assert add(datasets, {"l.pkg.slp": package((201, 1, 0), order)}).added == 0
    with pytest.raises(Conflict, match="another picture"):  # of another video with that name
        add(datasets, {"other.pkg.slp": package((0, 200, 0))})


def test_a_package_of_bare_pixels(datasets):
    def pack(file):
        file["video0/video"] = np.full((1, 16, 32, 3), (200, 0, 0), np.uint8)
        file["video0/frame_numbers"] = [7]

    add(
        datasets,
        {"l.slp": sleap({(0, 7): [(0, 0, 4)]}, [{"filename": ".", "dataset": "video0/video"}], pack)},
    )
    (record,) = (dataset := datasets.open("set")).records()
    assert (record.width, record.height, dataset.load(record)[0, 0].tolist()) == (32, 16, [0, 0, 200])


def test_of_a_projects_versions_the_latest_is_read(datasets):
    def marked(x):
        return {(0, 3): [(0, -1, x)]}

    files = {
        "w/labels.v001.slp": sleap(marked(1) | {(0, 7): [(0, -1, 1)]}),
        "w/labels.v001.pkg.slp": package(9, frames=marked(2)),
        "w/labels.v002.slp": sleap(marked(3)),
        "w/labels.v002.slp.backup": sleap(marked(4))[:999],
        "w/models/run/labels_gt.train.slp": sleap(marked(5)),
    }
    assert warned(add(datasets, files), "copies of label files", "v001.slp (differs from w/labels.v002.slp)")
    assert labels(datasets) == {"w/clip.avi-frames/frame000003.png": [fly(3)]}


def test_every_frame_of_proofread_tracks_comes_in_and_a_spread_is_learned(datasets):
    files = {"clip.avi": clip(240), "l.slp": sleap({(0, n): [(0, 0, 4)] for n in (*range(220), 235)})}
    assert add(datasets, files).annotated == 221
    mark(datasets, edited := "clip.avi-frames/frame000001.png", [fly(6)])
    learned = labels(datasets).keys() - repetitive_frames(datasets.open("set").records())
    assert len(learned) == 102 and {edited, "clip.avi-frames/frame000235.png"} <= learned
    summary = add(datasets, files, "few", frames=3)
    assert summary.annotated == 3 and warned(summary, "3 of the 221 marked frames")


COLUMNS = [
    ("me", animal, part, axis) for animal in ("m", "f") for part in ("snout", "=tail") for axis in "xy"
]
VALUES = np.array([[1, 2, 3, 4, 25, 16, np.nan, np.nan], [np.nan] * 4 + [5, 6, 7, 8]])
ROWS = [("labeled-data", "v", f"img{n}.png") for n in (1, 2)]
FRAMES = pictures(*(f"p/{'/'.join(row)}" for row in ROWS))


def fixed_table(file, columns=COLUMNS):
    group = file.create_group("df")
    group.attrs.update(pandas_type="frame", nblocks=2)
    for name, titles in {
        "axis0": columns,
        "axis1": ROWS,
        "block0_items": columns[3:],
        "block1_items": columns[:3],
    }.items():
        group.attrs.update({f"{name}_variety": "multi", f"{name}_nlevels": len(titles[0])})
        for level, names in enumerate(np.array(titles, "S").T):
            group[f"{name}_level{level}"], group[f"{name}_label{level}"] = np.unique(
                names, return_inverse=True
            )
    group["block0_values"], group["block1_values"] = VALUES[:, 3:], VALUES[:, :3]


def appendable_table(file, columns=COLUMNS):
    def pickled(value):
        return np.bytes_(pickle.dumps(value, 0))

    rows = [("\\".join(row), values) for row, values in zip(ROWS, VALUES, strict=True)]
    file["df/table"] = np.array(rows, [("index", "S40"), ("block", "f8", 8)])
    file["df/table"].attrs["block_kind"] = pickled(columns)
    file["df"].attrs.update(
        pandas_type="frame_table", values_cols=pickled(["block"]), non_index_axes=pickled([(1, columns)])
    )


@pytest.mark.parametrize("table", [fixed_table, appendable_table])
def test_deeplabcuts_table_in_either_format(datasets, table):
    guesses = [(*title[:3], axis) for title, axis in zip(COLUMNS, ["x", "y", "likelihood"] * 3, strict=False)]
    files = {"p/labeled-data/v/CollectedData_me.h5": hdf5(table)}
    files["p/labeled-data/v/machinelabels.h5"] = hdf5(lambda file: table(file, guesses))
    summary = add(datasets, FRAMES | files)
    assert summary.landmarks == ["snout", "=tail"] and warned(summary, "Predictions", "machinelabels.h5")
    assert list(labels(datasets).values()) == [[[(1, 2), (3, 4)], [(25, 16), None]], [[(5, 6), (7, 8)]]]
    assert list(map(individuals_of, datasets.open("set").records())) == [["m", "f"], ["f"]]


def test_a_pickle_is_never_run(datasets, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    with pytest.raises(Invalid, match=r"l\.h5: it holds pickled"):
        add(datasets, {"l.h5": hdf5(lambda file: appendable_table(file, [Trap()]))})
    assert not (tmp_path / "ran").exists()


def by_link(file, other):
    file["points"] = h5py.ExternalLink(other, "points")


def by_soft_link(file, other):
    file["there"], file["points"] = h5py.ExternalLink(other, "/"), h5py.SoftLink("/there/points")


def by_virtual_data(file, other):
    layout = h5py.VirtualLayout((12,), POINT)
    layout[:] = h5py.VirtualSource(other, "points", (12,))
    file.create_virtual_dataset("points", layout)


def by_external_storage(file, other):
    file.create_dataset("points", (12,), POINT, external=[(other, 0, 9999)])


@pytest.mark.parametrize("way", [by_link, by_soft_link, by_virtual_data, by_external_storage])
def test_no_other_file_is_read(datasets, tmp_path, way):
    (other := tmp_path / "other.slp").write_bytes(sleap(PROJECT) + bytes(9999))
    with pytest.raises(Invalid, match=r"l\.slp: points is only a link"):
        add(
            datasets, {"l.slp": sleap(PROJECT, more=lambda file: (file.pop("points"), way(file, str(other))))}
        )


def test_a_video_on_this_machine_is_only_a_name(datasets, tmp_path):
    (video := tmp_path / "clip.avi").write_bytes(clip())
    assert add(datasets, {"l.slp": sleap(PROJECT, [{"filename": str(video)}])}).images == 0


@pytest.mark.parametrize(
    ("stored", "refusal", "message"),
    [
        ({"shape": (10**10,), "chunks": (99,)}, TooLarge, "MAX_ANNOTATION_BYTES"),
        ({"shape": (12,), "compression": 32001, "allow_unknown_filter": True}, Invalid, "plug-in"),
        ({"shape": (2,)}, Invalid, "instance 0 has 2 points"),
    ],
)
def test_a_fault_in_an_array_is_named(datasets, stored, refusal, message):
    def replace(file):
        del file["points"]
        file.create_dataset("points", dtype=POINT, **stored)

    with pytest.raises(refusal, match=message) as raised:
        add(datasets, {"l.slp": sleap(PROJECT, more=replace)})
    assert raised.value.file == "l.slp"


def test_a_crash_or_a_stall_costs_only_that_call(monkeypatch):
    monkeypatch.setattr(sandbox, "CPU_SECONDS", 0.2)
    with sandbox.Sandbox() as apart:
        for call in ((os.abort,), (sum, range(10**12))):
            with pytest.raises(Unreadable, match="crashed"):
                apart.call(*call)
        assert apart.call(max, 1, 2) == 2
