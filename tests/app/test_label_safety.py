"""Whatever a person does, in any order, no point is lost or ends up under another image or landmark.

Each walk keeps its own account of the truth, by anatomy, and compares after each step.
"""

import copy
import csv
import io
import itertools
import random
from dataclasses import dataclass, field

import pytest
from fastapi.testclient import TestClient
from PIL import Image

from app.api.main import create_app
from runtime.settings import Settings
from store.datasets.store import DatasetStore
from tests.app.mean_shape import ANATOMY, anatomy_at, train_the_mean
from worker.runner import run_job

SET, HEIGHT, STEPS = "/v1/datasets/walk", 150, 60
IMAGES = [f"{folder}/{number}.png" for folder in ("left", "right") for number in range(3)]


@dataclass
class Photo:
    shade: int
    objects: list[dict[int, tuple]] = field(default_factory=list)  # each from anatomy to point
    by_hand: bool = False

    def file(self):
        Image.new("L", (200, HEIGHT), self.shade).save(file := io.BytesIO(), "PNG")
        return file.getvalue()


class Walk:
    def __init__(self, data_dir, seed):
        self.random, self.settings = random.Random(seed), Settings(data_dir=data_dir, warm_up=False)
        self.numbers = itertools.count(1)
        self.names = dict(enumerate(["tip", "notch", "hinge", "base"]))  # by anatomy, in the set's order
        self.unused = list(range(4, len(ANATOMY)))
        self.photos, self.folders, self.models, self.batches, self.undoable = {}, [], [], [], []
        self.restart()
        self.upload_new_folder("csv")
        self.undoable.clear()

    def call(self, method, path, **request):
        reply = self.client.request(method, path, **request)
        assert reply.is_success, reply.text
        return reply.json() if reply.text.startswith("{") else reply.text

    def order(self):
        return DatasetStore(self.settings).open("walk").layouts()[0].number

    def remember(self):
        return copy.deepcopy((self.names, self.photos))

    def changed(self, change, before):
        if change:
            self.undoable.append((change, before))

    def new_object(self):
        near = lambda value: round(value + self.random.uniform(-3, 3), 1)  # noqa: E731
        missing = self.random.choice([None, None, *self.names])
        return {part: tuple(map(near, ANATOMY[part])) for part in self.names if part != missing}

    def shown(self, objects):
        return [[list(each[part]) if part in each else None for part in self.names] for each in objects]

    def still_there(self, objects):
        kept = [{part: point for part, point in each.items() if part in self.names} for each in objects]
        return [each for each in kept if each]

    # What a person does

    def restart(self):
        self.client = TestClient(create_app(self.settings), base_url="http://localhost")

    def upload_new_folder(self, kind=None):
        chosen = self.random.sample(IMAGES, 4)
        shades = {name: (self.photos.get(name) or Photo(next(self.numbers))).shade for name in chosen}
        photos = {name: Photo(shades[name], [self.new_object()] * (name != chosen[0])) for name in chosen}
        text = (
            self.as_csv(photos)
            if (kind or self.random.choice(["csv", "tps"])) == "csv"
            else self.as_tps(photos)
        )
        self.upload(photos, text, "present")
        self.folders.append((photos, text, self.order()))

    def upload_a_folder_again(self):
        self.upload(*self.random.choice(self.folders), overwrite=self.random.random() < 0.2)

    def upload(self, photos, text, order, overwrite=False):
        before = self.remember()
        files = [("files", (name, photo.file())) for name, photo in photos.items()]
        request = {"files": [*files, ("files", ("labels.txt", text))], "params": {"overwrite": overwrite}}
        if any(self.photos.get(name, photo).shade != photo.shade for name, photo in photos.items()):
            assert self.client.post(f"{SET}/files", **request).json()["code"] == "image_exists"
            return
        reply, differing = self.client.post(f"{SET}/files", **request).json(), {"kept": [], "replaced": []}
        if reply.get("code") == "landmark_order_needed":
            request["params"]["landmark_order"] = order
            reply = self.call("POST", f"{SET}/files", **request)
        for name, photo in sorted(photos.items()):
            ours, theirs = self.photos.setdefault(name, Photo(photo.shade)), self.still_there(photo.objects)
            if theirs and theirs != ours.objects:
                if ours.by_hand and not overwrite:
                    differing["kept"].append(name)
                else:
                    differing["replaced"] += [name] * bool(ours.objects)
                    ours.objects, ours.by_hand = theirs, False
        assert {key: reply[key] for key in differing} == differing
        self.changed(reply["change"], before)

    def edit(self):
        name, before = self.random.choice(sorted(self.photos)), self.remember()
        objects = [self.new_object() for _ in range(self.random.choice([1, 1, 2]))]
        body = {"objects": self.shown(objects)}
        if len(objects) == 2:  # they lie on each other, and would count as repeats
            body["individuals"] = ["upper", "lower"]
        reply = self.call("PUT", f"{SET}/labels", params={"image": name}, json=body)
        self.photos[name].objects, self.photos[name].by_hand = objects, True
        self.changed(reply["change"], before)

    def edit_in_a_tab_left_open(self):
        query = {"image": self.random.choice(sorted(self.photos))}
        seen, objects = self.call("GET", f"{SET}/labels", params=query), [self.new_object()]
        body = {"objects": self.shown(objects)}
        self.random.choice([self.reorder, self.rename, self.swap_names])()
        stale = self.client.put(f"{SET}/labels", params=query, json=body, headers={"If-Match": seen["etag"]})
        assert stale.status_code == 412
        before = self.remember()
        reply = self.call(
            "PUT", f"{SET}/labels", params=query, json=body | {"landmark_ids": seen["landmark_ids"]}
        )
        self.photos[query["image"]].objects, self.photos[query["image"]].by_hand = objects, True
        self.changed(reply["change"], before)

    def name_landmarks(self, names):
        before = self.remember()
        renames = {self.names[part]: name for part, name in names.items() if part in self.names}
        body = {
            "landmarks": list(names.values()),
            "renames": renames,
            "discard": len(names) < len(self.names),
        }
        self.names = names
        for photo in self.photos.values():
            photo.objects = self.still_there(photo.objects)
        self.changed(self.call("PUT", f"{SET}/landmarks", json=body)["change"], before)

    def rename(self):
        part = self.random.choice(list(self.names))
        self.name_landmarks(self.names | {part: f"name {next(self.numbers)}"})

    def swap_names(self):
        first, second = self.random.sample(list(self.names), 2)
        self.name_landmarks(self.names | {first: self.names[second], second: self.names[first]})

    def reorder(self):
        first, *rest = self.names.items()
        self.name_landmarks(dict([*self.random.sample(rest, len(rest)), first]))

    def add_a_landmark(self):
        if self.unused:
            self.name_landmarks({self.unused.pop(): f"name {next(self.numbers)}"} | self.names)

    def drop_a_landmark(self):
        if len(self.names) > 4:
            self.name_landmarks(dict(self.random.sample(list(self.names.items()), len(self.names) - 1)))

    def delete_a_photo(self):
        if len(self.photos) > 2:
            before = self.remember()
            del self.photos[name := self.random.choice(sorted(self.photos))]
            self.call("DELETE", f"{SET}/image", params={"image": name})
            self.changed(self.call("GET", f"{SET}/changes")["items"][0]["id"], before)

    def undo(self):
        if not self.undoable:
            return
        change, (names, photos) = self.undoable.pop()
        reply = self.client.post(f"{SET}/changes/{change}/undo")
        replaced = [
            name for name, photo in photos.items() if self.photos.get(name, photo).shade != photo.shade
        ]
        assert reply.status_code == (409 if replaced else 200), reply.text
        if replaced:  # another photo has taken the deleted one's name
            self.undoable.clear()
        else:
            self.names = names
            self.photos = {name: Photo(photo.shade) for name, photo in self.photos.items()} | photos

    def run(self, **request):
        job = run_job(self.settings, self.call("POST", "/v1/jobs", json={"dataset": "walk", **request})["id"])
        assert job.status == "succeeded", job.error
        return job

    def retrain(self):
        placed = {part for photo in self.photos.values() for each in photo.objects for part in each}
        if placed == set(self.names):
            self.models.append(
                (f"model@{self.run(kind='landmarks', model='model').version}", dict(self.names))
            )

    def batch(self):
        if self.batches and self.random.random() < 0.3:
            earlier, model, names, _ = self.random.choice(self.batches)
            job = self.run(kind="detect", model=model, extends=earlier)
        elif self.models:
            model, names = self.random.choice(self.models)
            job = self.run(kind="detect", model=model)
        else:
            return
        self.batches.append((job.id, model, names, {photo.shade for photo in self.photos.values()}))

    def download_labels(self):
        text = self.call("GET", f"{SET}/annotations", params={"format": self.random.choice(["csv", "tps"])})
        if len({name.split("/")[0] for name in self.photos}) > 1:  # or it would belong inside the one folder
            self.folders.append((copy.deepcopy(self.photos), text, self.order()))

    def as_csv(self, photos):
        rows = [["image", *(f"{name}_{axis}" for name in self.names.values() for axis in "xy")]]
        for name, photo in photos.items():
            for points in self.shown(photo.objects or [{}]):
                rows.append([name, *(str(value) for point in points for value in point or ("", ""))])
        return "\n".join(map(",".join, rows))

    def as_tps(self, photos):
        lines = []
        for name, photo in photos.items():
            for points in self.shown(photo.objects) or [[]]:
                pairs = [f"{point[0]} {HEIGHT - 1 - point[1]:.1f}" if point else "-1 -1" for point in points]
                lines += [f"LM={len(points)}", *pairs, f"IMAGE={name}"]
        return "\n".join(lines)

    # What must hold

    def check_labels(self):
        page = self.call("GET", f"{SET}/images")
        assert page["landmarks"] == list(self.names.values())
        truth = {name: self.shown(photo.objects) for name, photo in self.photos.items()}
        assert {item["name"]: item["objects"] for item in page["items"]} == truth

    def check_a_model(self):
        model, names = self.random.choice(self.models)
        matched = self.call("GET", f"{SET}/landmarks", params={"model": model})["model_landmarks"]
        assert matched == {name: self.names.get(part) for part, name in names.items()}

    def check_a_batch(self):
        job, _, known, shades = self.random.choice(self.batches)
        review = self.call("GET", f"/v1/jobs/{job}/results", params={"current": True})
        unseen = [name for name, photo in sorted(self.photos.items()) if photo.shade not in shades]
        assert review["unseen_images"] == unseen
        assert {item["image"] for item in review["items"]} == set(self.photos) - set(unseen)
        for point in (point for item in review["items"] for point in item["objects"][0]["landmarks"]):
            assert self.names[anatomy_at(point["x"], point["y"])] == point["name"]

        text = self.call("GET", f"/v1/jobs/{job}/results", params={"format": "csv", "corrected": True})
        rows = itertools.groupby(csv.DictReader(io.StringIO(text)), lambda row: row["image"])
        for (name, photo), (written, objects) in zip(sorted(self.photos.items()), rows, strict=True):
            assert name.endswith(written)
            found = [
                {
                    p: (float(row[f"{n}_x"]), float(row[f"{n}_y"]))
                    for p, n in self.names.items()
                    if row[f"{n}_x"]
                }
                for row in objects
            ]
            if photo.objects:
                assert found == photo.objects
            else:
                predicted = [part for part in self.names if part in known and name not in unseen]
                assert list(found[0]) == [anatomy_at(*point) for point in found[0].values()] == predicted


ACTIONS = {
    Walk.upload_new_folder: 2,
    Walk.upload_a_folder_again: 5,
    Walk.edit: 3,
    Walk.edit_in_a_tab_left_open: 1,
    Walk.rename: 1,
    Walk.swap_names: 1,
    Walk.reorder: 2,
    Walk.add_a_landmark: 1,
    Walk.drop_a_landmark: 1,
    Walk.delete_a_photo: 2,
    Walk.undo: 3,
    Walk.retrain: 2,
    Walk.batch: 2,
    Walk.download_labels: 2,
    Walk.restart: 0.5,
}


def walk(data_dir, seed):
    state = Walk(data_dir, seed)
    for action in state.random.choices(list(ACTIONS), list(ACTIONS.values()), k=STEPS):
        print(action.__name__, state.names)  # shown if the walk fails
        action(state)
        state.check_labels()
        if state.models:
            state.check_a_model()
        if state.batches:
            state.check_a_batch()


@pytest.mark.parametrize("seed", [4, 22])
def test_no_point_is_lost_or_misplaced(tmp_path, seed, monkeypatch):
    train_the_mean(monkeypatch)
    walk(tmp_path, seed)
