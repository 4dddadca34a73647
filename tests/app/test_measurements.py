import csv
import io
import itertools
import math

import cv2
import numpy as np
import pytest

from app.demo.fish import NAMES
from app.demo.samples import fish_examples, fish_files

PICTURE = cv2.imencode(".png", np.zeros((100, 100), np.uint8))[1].tobytes()
LENGTH = {"name": "length", "kind": "distance", "landmarks": ["lm01", "lm03"]}
CORNER = {"name": "=corner", "kind": "angle", "landmarks": ["lm01", "lm02", "lm03"]}
TPS = """LM=3\n10 10\n50 10\n50 40\nIMAGE=a.png\nSCALE=0.1
LM=3\n10 10\n50 10\n50 40\nIMAGE=b.png
LM=3\n10 10\n-1 -1\n50 40\nIMAGE=c.png\nSCALE=0,2
"""
_numbers = itertools.count()


def rows_of(reply):
    return list(csv.DictReader(io.StringIO(reply.raise_for_status().text)))


class Set:
    def __init__(self, server, files):
        self.name, self.client = f"measured-{next(_numbers)}", server.client
        self.route = f"/v1/datasets/{self.name}"
        server.upload(self.name, files)

    def define(self, *measurements, **plan):
        return self.client.put(f"{self.route}/measurements", json={"measurements": measurements, **plan})

    def export(self, *columns, format="measurements"):
        rows = rows_of(self.client.get(f"{self.route}/annotations", params={"format": format}))
        return [tuple(row[column] for column in columns) for row in rows]


@pytest.fixture
def triangles(server):
    return Set(server, {f"{name}.png": PICTURE for name in "abcd"} | {"labels.tps": TPS.encode()})


def test_a_tps_file_becomes_a_spreadsheet_in_millimetres(triangles):
    triangles.define(LENGTH, CORNER, unit="mm").raise_for_status()
    assert triangles.export("image", "length", "'=corner", "unit", "scale") == [
        ("a.png", "5", "90", "mm", "0.1"),
        ("b.png", "50", "90", "px", ""),
        ("c.png", "10", "", "mm", "0.2"),
        ("d.png", "", "", "px", ""),
    ]


def test_scales_by_hand_and_for_the_set_reach_other_exports(triangles):
    triangles.define(LENGTH, unit="cm", scale=2)
    scale = {"url": f"{triangles.route}/scale", "params": {"image": "a.png"}}
    reply = triangles.client.put(**scale, json={"per_pixel": 0.5}).json()
    assert reply["scale"] == {"per_pixel": 0.5, "unit": "cm", "source": "hand"}
    assert triangles.export("length")[:3] == [("25",), ("100",), ("10",)]
    assert [float(each) for (each,) in triangles.export("scale", format="csv")] == [0.5, 2, 0.2, 2]
    assert triangles.client.delete(**scale).json()["objects"] == [
        [{"name": "length", "value": 5, "unit": "cm"}]
    ]


def test_a_measurement_follows_its_landmarks_through_a_rename_and_is_empty_once_one_is_dropped(triangles):
    def name_landmarks(*names):
        body = {"landmarks": names, "discard": True}
        triangles.client.put(f"{triangles.route}/landmarks", json=body).raise_for_status()
        return triangles.client.get(f"{triangles.route}/measurements").json()

    triangles.define(LENGTH)
    assert name_landmarks("tip", "lm02", "lm03")["measurements"][0]["landmarks"] == ["tip", "lm03"]
    name_landmarks("lm03", "tip", "lm02")
    assert triangles.export("length", "unit")[0] == ("5", "units")
    plan = name_landmarks("lm03", "lm02")
    assert triangles.export("length")[0] == ("",)
    assert triangles.client.put(f"{triangles.route}/measurements", json=plan).json() == plan


def test_refusals_name_their_cause(triangles):
    unknown = triangles.define(LENGTH | {"landmarks": ["lm01", "tail"]})
    assert (unknown.status_code, unknown.json()["code"]) == (422, "unknown_landmark")
    assert "needs 3 landmarks" in triangles.define(LENGTH | {"kind": "angle"}).text
    undefined = triangles.client.get(f"{triangles.route}/annotations?format=measurements")
    assert (undefined.status_code, undefined.json()["code"]) == (409, "no_measurements")
    assert triangles.client.get(f"{triangles.route}/shapes").json()["code"] == "too_few_shapes"


def test_measurements_travel_with_the_model(server, new_fish):
    trained = Set(server, fish_files(range(5)))
    trained.define(
        {"name": "length", "kind": "distance", "landmarks": ["snout", "tail_fork"]}, unit="mm", scale=0.5
    )
    report = server.train(trained.name, trained.name, features="gradient")["result"]["report"]
    (agreement,) = report["measurements"]
    assert (agreement["unit"], agreement["objects"]) == ("mm", 5)
    assert -3 < agreement["lower"] < agreement["bias"] < agreement["upper"] < 3

    server.import_model("travelled", server.client.get(f"/v1/models/{trained.name}/file").content)
    picture, points = new_fish
    pixels = math.dist(points[NAMES.index("snout")], points[NAMES.index("tail_fork")])

    def detected(content, **query):
        (found,) = server.client.post("/v1/models/travelled/detect", content=content, params=query).json()[
            "objects"
        ]
        return found["measurements"][0]["value"], found["measurements"][0]["unit"]

    assert detected(picture) == (pytest.approx(pixels / 2, rel=0.02), "mm")
    assert detected(picture, scale=2) == (pytest.approx(pixels * 2, rel=0.02), "mm")
    resized = cv2.imencode(".png", cv2.resize(fish_examples([100])[0].load(), (360, 270)))[1].tobytes()
    assert detected(resized) == (pytest.approx(pixels * 0.75, rel=0.02), "px")

    others = Set(server, fish_files([100, 101, 102], marked=False))
    job = f"/v1/jobs/{server.run('detect', others.name, 'travelled')['id']}"
    item = server.client.get(f"{job}/results?order=name").json()["items"][0]
    assert item["objects"][0]["measurements"][0]["value"] == pytest.approx(pixels / 2, rel=0.02)
    others.define({"name": "size", "kind": "centroid_size"}, unit="cm").raise_for_status()
    row = rows_of(server.client.get(f"{job}/results?format=measurements"))[0]
    assert (float(row["length"]), row["unit"]) == (pytest.approx(pixels / 20, rel=0.02), "cm")
    assert float(row["size"]) > 0
    assert len(server.client.get(f"{job}/shapes").json()["images"]) == 3


def test_shapes_find_a_slip_and_their_table_agrees_with_the_overview(server):
    rng = np.random.default_rng(0)
    shapes = rng.uniform(10, 90, (6, 2)) + rng.normal(0, 0.5, (12, 6, 2))
    shapes[7, 2] += 9
    shapes[3, 0] = np.nan
    lines = ["image," + ",".join(f"p{n}_{axis}" for n in range(6) for axis in "xy")]
    lines += [
        f"{n:02}.png," + ",".join(map(str, shape.flat)).replace("nan", "") for n, shape in enumerate(shapes)
    ]
    marked = Set(
        server, {f"{n:02}.png": PICTURE for n in range(12)} | {"labels.csv": "\n".join(lines).encode()}
    )
    overview = server.client.get(f"{marked.route}/shapes").json()
    worst = overview["outliers"][0]
    assert (overview["images"][worst["index"]], worst["landmark"], overview["incomplete"]) == (
        "07.png",
        "p2",
        1,
    )
    rows = rows_of(server.client.get(f"{marked.route}/shapes?format=csv"))
    assert [float(row["PC1"]) for row in rows] == pytest.approx(overview["components"][0]["scores"], abs=1e-6)
    assert np.mean([float(row["p2_y"]) for row in rows]) == pytest.approx(overview["mean"][2][1], abs=1e-6)
    assert float(rows[0]["centroid_size"]) == pytest.approx(
        np.linalg.norm(shapes[0] - shapes[0].mean(axis=0))
    )
