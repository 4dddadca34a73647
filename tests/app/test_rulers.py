"""From two clicks on a ruler in a few photos to millimetres in all."""

import math

import cv2
import numpy as np
import pytest

from app.demo.fish import NAMES
from app.demo.samples import fish_examples, fish_files
from benchmarks.shapes.rulers import with_ruler
from tests.app.test_measurements import Set, rows_of


def photo(seed, ruler=True):
    """A fish, with room for a ruler beside it."""
    wide = cv2.copyMakeBorder(fish_examples([seed])[0].load(), 0, 0, 0, 280, cv2.BORDER_REPLICATE)
    drawn, per_pixel, ticks = with_ruler(wide, seed, box=(610, 130, 630, 230), sizes=(3.5, 5.5))
    return cv2.imencode(".jpg", drawn if ruler else wide)[1].tobytes(), per_pixel, ticks


def test_a_model_finds_the_ruler_and_leaves_lengths_empty_without_it(server):
    photos = {f"fish-{seed:03}.jpg": photo(seed) for seed in range(5)}
    marked = Set(server, fish_files(range(5)) | {name: each[0] for name, each in photos.items()})
    marked.define({"name": "length", "kind": "distance", "landmarks": ["snout", "tail_fork"]}, unit="mm")
    for name, (_, _, ticks) in list(photos.items())[:3]:
        ends = ticks[[0, 30]].round()
        scale = {"per_pixel": 3 / math.dist(*ends), "unit": "cm", "ends": ends.tolist()}
        server.client.put(f"{marked.route}/scale", params={"image": name}, json=scale).raise_for_status()
    report = server.train(marked.name, marked.name, features="gradient")["result"]["report"]
    assert report["ruler"]["found"] == 3 and report["ruler"]["worst_error"] < 0.5

    content, per_pixel, _ = photo(60)
    reply = server.client.post(f"/v1/models/{marked.name}/detect", content=content).json()
    assert reply["objects"][0]["scale"] == {
        "per_pixel": pytest.approx(per_pixel, rel=0.005),
        "unit": "mm",
        "source": "ruler",
    }

    others = Set(server, {"a.jpg": content, "b.jpg": photo(61, ruler=False)[0]})
    job = f"/v1/jobs/{server.run('detect', others.name, marked.name)['id']}"
    points = fish_examples([60])[0].objects
    server.client.put(
        f"{others.route}/labels?image=a.jpg", json={"objects": points.tolist(), "landmarks": NAMES}
    )
    corrected, bare = rows_of(server.client.get(f"{job}/results?format=measurements&corrected=true"))
    length = np.linalg.norm(points[0, NAMES.index("snout")] - points[0, NAMES.index("tail_fork")]) * per_pixel
    assert float(corrected["length"]) == pytest.approx(length, rel=0.005)
    assert (bare["object"], bare["length"], bare["unit"]) == ("0", "", "mm")
    assert server.client.get(f"{job}/measured?image=b.jpg").json()["lacks_ruler"]
