"""Whatever a person does to two sets, their videos, scales and models, each download says what they did.

A walk keeps a plain account, by anatomy and in millimetres. After each step it reads every export, and the
routes that the page shows.
"""

import copy
import csv
import io
import itertools
import math
import random
from dataclasses import dataclass, field

import numpy as np
import pytest
from fastapi.testclient import TestClient
from PIL import Image

from app.api.main import create_app
from runtime.settings import Settings
from tests.app.mean_shape import ANATOMY, train_the_mean
from tests.video.clips import write_clip
from worker.runner import run_job

WIDTH, HEIGHT, FRAMES, STEPS = 200, 150, 3, 45
MILLIMETRES = {"mm": 1, "cm": 10, "µm": 0.001}
PARTS = range(4)


@dataclass
class Plan:
    unit: str | None = None
    scale: float | None = None
    ends: tuple[int, int] | None = None  # of the measurement `length`
    scales: dict = field(default_factory=dict)  # by a photo's name, or by footage


@dataclass
class Set:
    name: str
    names: dict[int, str] = field(default_factory=dict)  # by anatomy, in the set's order
    labels: dict = field(default_factory=dict)  # by a photo's name, or by (footage, frame)
    videos: dict[str, int] = field(default_factory=dict)  # the footage under each name
    plan: Plan = field(default_factory=Plan)
    undoable: list = field(default_factory=list)

    @property
    def route(self):
        return f"/v1/datasets/{self.name}"


@dataclass
class Model:
    ref: str
    names: dict[int, str]
    points: dict[int, tuple]
    plan: Plan


@dataclass
class Run:
    route: str
    on: Set
    model: Model
    footage: int | None


PHOTOS = ["wing1.png", "wing2.png", "wing10.png"]


class Walk:
    def __init__(self, folder, seed):
        self.random, self.settings = random.Random(seed), Settings(data_dir=folder / "data", warm_up=False)
        self.client = TestClient(create_app(self.settings), base_url="http://localhost")
        self.folder, self.numbers = folder, itertools.count(1)
        self.sets, self.models, self.runs, self.digests = [Set("first"), Set("second")], [], [], {}
        for each in self.sets:
            self.call(
                "POST", f"{each.route}/files", files=[("files", (name, self.photo())) for name in PHOTOS]
            )
            self.add_a_video(each)
        self.sets[0].names = dict(enumerate(["tip", "notch", "left", "right"]))
        self.label(self.sets[0], PHOTOS[0], PHOTOS[0])
        self.retrain(None)

    def call(self, method, path, **request):
        reply = self.client.request(method, path, **request)
        assert reply.is_success, reply.text
        return reply.json() if reply.text.startswith(("{", "[")) else reply.text

    def photo(self):
        Image.new("L", (WIDTH, HEIGHT), next(self.numbers)).save(file := io.BytesIO(), "PNG")
        return file.getvalue()

    def run(self, on, **request):
        job = run_job(
            self.settings, self.call("POST", "/v1/jobs", json={"dataset": on.name, **request})["id"]
        )
        assert job.status == "succeeded", job.error
        return job

    def frame(self, on):
        """An image of a frame of one of the set's videos, with its footage and number."""
        video, number = self.random.choice(sorted(on.videos)), self.random.randrange(FRAMES)
        (image,) = self.call("POST", f"{on.route}/frames", json={"video": video, "frames": [number]})[
            "images"
        ]
        return image, (on.videos[video], number)

    def label(self, on, image, key):
        """A set without landmarks takes those of a model that was run on it."""
        if on.names or (runs := [run for run in self.runs if run.on is on]):
            on.names = on.names or dict(self.random.choice(runs).model.names)
            points = {
                part: tuple(value + self.random.randint(-6, 6) / 2 for value in ANATOMY[part])
                for part in on.names
            }
            body = {"objects": [list(points.values())], "landmarks": list(on.names.values())}
            self.call("PUT", f"{on.route}/labels", params={"image": image}, json=body)
            on.labels[key] = points

    def changing_the_plan(self, on, method, route, **request):
        latest = lambda: [each["id"] for each in self.call("GET", f"{on.route}/changes")["items"][:1]]  # noqa: E731
        before = latest()
        self.call(method, f"{on.route}/{route}", **request)
        if (after := latest()) != before:
            on.undoable.append((after[0], copy.deepcopy(on.plan)))

    def amend(self, on, **changes):
        self.changing_the_plan(
            on, "PUT", "measurements", json=self.call("GET", f"{on.route}/measurements") | changes
        )

    def length_of_a_pixel(self):
        unit, millimetres = self.random.choice(list(MILLIMETRES)), self.random.choice([0.004, 0.04, 0.5, 2])
        return millimetres, millimetres / MILLIMETRES[unit], unit

    # What a person does

    def add_a_video(self, on):
        """Under a name that it may have had for other footage, or footage that it had under another name."""
        name, footage = self.random.choice(["clip.mp4", "day/clip.mp4"]), self.random.randrange(3)
        if name not in on.videos and footage not in on.videos.values():
            if not (path := self.folder / f"{footage}.mp4").exists():
                write_clip(
                    path, [np.full((HEIGHT, WIDTH, 3), 60 * footage + 9 * n, np.uint8) for n in range(FRAMES)]
                )
            self.call("POST", f"{on.route}/files?frames=0", files={"files": (name, path.read_bytes())})
            on.videos[name] = footage
            self.digests |= {
                on.videos[each["name"]]: each["digest"] for each in self.call("GET", f"{on.route}/videos")
            }

    def replace_a_video(self, on):
        if on.videos:
            del on.videos[name := self.random.choice(sorted(on.videos))]
            self.call("DELETE", f"{on.route}/video", params={"video": name})
        self.add_a_video(on)

    def correct_a_photo(self, on):
        self.label(on, name := self.random.choice(PHOTOS), name)

    def correct_a_frame(self, on):
        if on.videos:
            self.label(on, *self.frame(on))

    def name_landmarks(self, on, names):
        renames = {on.names[part]: name for part, name in names.items()}
        self.call(
            "PUT", f"{on.route}/landmarks", json={"landmarks": list(names.values()), "renames": renames}
        )
        on.names = names

    def rename(self, on):
        if on.names:
            parts = self.random.sample(PARTS, self.random.choice([1, len(PARTS)]))
            self.name_landmarks(on, on.names | {part: f"name {next(self.numbers)}" for part in parts})

    def swap_names(self, on):
        if on.names:
            self.name_landmarks(on, on.names | {2: on.names[3], 3: on.names[2]})

    def reorder(self, on):
        if on.names:
            first, *rest = on.names.items()
            self.name_landmarks(on, dict([*rest, first]))

    def retrain(self, _):
        on = self.sets[0]
        examples = [
            each["objects"][0] for each in self.call("GET", f"{on.route}/images?annotated=true")["items"]
        ]
        mean = dict(zip(on.names, np.mean(examples, axis=0).round(3).tolist(), strict=True))
        version = self.run(on, kind="landmarks", model="wing").version
        self.models.append(Model(f"wing@{version}", dict(on.names), mean, copy.deepcopy(on.plan)))

    def delete_a_model(self, _):
        self.call("DELETE", f"/v1/models/{self.models.pop(self.random.randrange(len(self.models))).ref}")
        if not self.models:
            self.retrain(None)

    def batch(self, on, videos=()):
        model = self.random.choice([self.models[-1], *self.models])
        job = self.run(on, kind="detect", model=model.ref, videos=videos)
        self.runs.append(Run(f"/v1/jobs/{job.id}", on, model, on.videos[videos[0]] if videos else None))

    def track(self, on):
        if on.videos:
            self.batch(on, [self.random.choice(sorted(on.videos))])

    def scale_one(self, on):
        image, key = (
            self.frame(on) if on.videos and self.random.random() < 0.5 else [self.random.choice(PHOTOS)] * 2
        )
        key = key if key in PHOTOS else key[0]
        if key in on.plan.scales:
            self.changing_the_plan(on, "DELETE", "scale", params={"image": image})
            del on.plan.scales[key]
        else:
            millimetres, number, unit = self.length_of_a_pixel()
            self.changing_the_plan(
                on, "PUT", "scale", params={"image": image}, json={"per_pixel": number, "unit": unit}
            )
            on.plan.scales[key] = millimetres

    def scale_all(self, on):
        millimetres, number, unit = (None, None, on.plan.unit) if on.plan.scale else self.length_of_a_pixel()
        self.amend(on, scale=number, unit=unit)
        on.plan.scale, on.plan.unit = millimetres, unit

    def change_the_unit(self, on):
        self.amend(on, unit=(unit := self.random.choice(list(MILLIMETRES))))
        on.plan.unit = unit

    def define_or_remove_a_length(self, on):
        ends = tuple(self.random.sample(PARTS, 2)) if on.names and self.random.random() < 0.8 else None
        length = ends and {"name": "length", "kind": "distance", "landmarks": [on.names[end] for end in ends]}
        self.amend(on, measurements=[length] if length else [])
        on.plan.ends = ends

    def undo(self, on):
        if on.undoable:
            change, on.plan = on.undoable.pop()
            self.call("POST", f"{on.route}/changes/{change}/undo")

    # What must hold

    def check_labels(self, on):
        if on.names:
            truth = {
                name: (on.labels.get(name, {}), on.plan.scales.get(name, on.plan.scale)) for name in PHOTOS
            }
            self.check_exports(f"{on.route}/annotations", {}, on.names, truth, on.plan, on.plan.ends)
            self.check_measure_view(on.route, on.names, truth, on.plan.ends)

    def check_a_run(self, run):
        on, plan = run.on, run.on.plan
        inherited = Plan() if on is self.sets[0] else run.model.plan
        names, scale, ends = (
            on.names or run.model.names,
            plan.scale or inherited.scale,
            plan.ends or inherited.ends,
        )
        keys = PHOTOS if run.footage is None else [(run.footage, frame) for frame in range(FRAMES)]
        truth = {
            key if key in PHOTOS else key[1]: (
                on.labels.get(key, run.model.points),
                plan.scales.get(key if key in PHOTOS else run.footage, scale),
            )
            for key in keys
        }
        self.check_exports(f"{run.route}/results", {"corrected": True}, names, truth, plan, ends)
        used = self.call("GET", f"{run.route}/measurements")
        assert set(used["from_model"]) == {
            "scale" * (scale != plan.scale),
            "length" * (ends != plan.ends),
        } - {""}
        query = {"corrected": True, "order": "name"} if run.footage is None else {"corrected": True}
        for item in self.call("GET", f"{run.route}/results", params=query)["items"]:
            shown = {point["name"]: (point["x"], point["y"]) for point in item["objects"][0]["landmarks"]}
            assert_points(shown, names, truth[item["frame"]][0] if "frame" in item else run.model.points)
        if run.footage is None:
            self.check_measure_view(run.route, names, truth, ends)
        else:
            assert self.call("GET", run.route)["video_digests"] == [self.digests[run.footage]]

    def check_exports(self, route, query, names, truth, plan, ends):
        """`truth` has the points and the millimetres to a pixel of each photo, or each frame, in order."""

        def export(format, **options):
            return self.call("GET", route, params=query | options | {"format": format})

        def rows(format):
            listed = csv.DictReader(io.StringIO(export(format)))
            kept = {int(row["frame"]) if "frame" in row else row["image"]: row for row in listed}
            assert [key for key in kept if key in truth] == list(truth)
            return kept

        for key, row in rows("csv").items():
            if key in truth:
                points, scale = truth[key]
                assert [title[:-2] for title in row if title.endswith("_x")] == list(names.values())
                assert_points(
                    {name: (row[f"{name}_x"], row[f"{name}_y"]) for name in names.values()}, names, points
                )
                assert in_millimetres(row.get("scale"), row.get("unit")) == pytest.approx(scale)
                assert not scale or plan.unit in (None, row["unit"])
        _, parts, coords, *lines = csv.reader(io.StringIO(export("deeplabcut")))
        for line in lines:
            if (key := int(line[0]) if line[0].isdigit() else line[0]) in truth:
                shown = {parts[n]: line[n : n + 2] for n, coord in enumerate(coords) if coord == "x"}
                assert_points(shown, names, truth[key][0])
        if ends:
            for key, row in rows("measurements").items():
                if key in truth:
                    assert_length(row["length"], row["unit"], *truth[key], ends)
        else:
            assert self.client.get(route, params=query | {"format": "measurements"}).status_code == 409
        if PHOTOS[0] in truth:
            check_coco(export("coco"), names, truth)
            check_tps(export("tps", unscaled="omit"), names, truth)

    def check_measure_view(self, route, names, truth, ends):
        for image, (points, scale) in truth.items():
            shown = self.call("GET", f"{route}/measured", params={"image": image})
            given = shown["scale"] or {}
            assert in_millimetres(given.get("per_pixel"), given.get("unit")) == pytest.approx(scale)
            for values, placed in zip(shown["objects"], shown["points"], strict=True):
                assert_points(dict(zip(shown["landmarks"], placed, strict=True)), names, points)
                assert len(values) == bool(ends)
                for each in values:
                    assert_length(each["value"], each["unit"], points, scale, ends)


def in_millimetres(number, unit):
    return float(number) * MILLIMETRES[unit] if number else None


def assert_points(shown, names, truth):
    placed = {name: tuple(map(float, point)) for name, point in shown.items() if point[0] != ""}
    assert placed == {names[part]: pytest.approx(tuple(point), abs=0.002) for part, point in truth.items()}


def assert_length(number, unit, points, scale, ends):
    assert (unit == "px") == (not scale)
    if points:
        expected = math.dist(*(points[end] for end in ends)) * (scale or 1)
        assert float(number) * MILLIMETRES.get(unit, 1) == pytest.approx(expected, rel=1e-4)


def check_coco(coco, names, truth):
    images = {each["id"]: each for each in coco["images"] if each["file_name"] in truth}
    for each in (each for each in coco["annotations"] if each["image_id"] in images):
        points, scale = truth[(image := images[each["image_id"]])["file_name"]]
        shown = np.reshape(each["keypoints"], (-1, 3))[:, :2]
        assert_points(dict(zip(coco["categories"][0]["keypoints"], shown, strict=True)), names, points)
        assert in_millimetres(image.get("scale"), image.get("unit")) == pytest.approx(scale)


def check_tps(text, names, truth):
    """Every record has a scale, all in one unit, or none has."""
    records = [record.splitlines()[1:] for record in text.split("LM=")[1:]]
    assert text.count("SCALE=") in (0, len(records))
    units = []
    for lines in records:
        fields = dict(line.split("=") for line in lines[len(names) :])
        points, scale = truth.get(fields["IMAGE"], ({}, None))
        if points:
            shown = [(x, HEIGHT - 1 - float(y)) for x, y in map(str.split, lines[: len(names)])]
            assert_points(dict(zip(names.values(), shown, strict=True)), names, points)
            assert bool(scale) == ("SCALE" in fields)
            units += [scale / float(fields["SCALE"])] if scale else []
    assert units == pytest.approx(units[:1] * len(units))


ACTIONS = {
    Walk.replace_a_video: 2,
    Walk.correct_a_photo: 2,
    Walk.correct_a_frame: 3,
    Walk.rename: 2,
    Walk.swap_names: 2,
    Walk.reorder: 1,
    Walk.retrain: 2,
    Walk.delete_a_model: 1,
    Walk.batch: 2,
    Walk.track: 3,
    Walk.scale_one: 3,
    Walk.scale_all: 1.5,
    Walk.change_the_unit: 1.5,
    Walk.define_or_remove_a_length: 2,
    Walk.undo: 1.5,
}


@pytest.mark.parametrize("seed", [1, 2])
def test_every_download_says_what_the_person_did(tmp_path, seed, monkeypatch):
    train_the_mean(monkeypatch)
    state = Walk(tmp_path, seed)
    for action in state.random.choices(list(ACTIONS), list(ACTIONS.values()), k=STEPS):
        action(state, on := state.random.choice(state.sets))
        print(action.__name__, on.name, on.names)  # shown if the walk fails
        state.check_labels(on)
        earlier = state.random.sample(state.runs[:-1], min(1, len(state.runs[:-1])))
        for run in earlier + state.runs[-1:]:
            state.check_a_run(run)
