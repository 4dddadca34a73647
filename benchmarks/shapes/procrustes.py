"""Measurements and shapes over HTTP on large sets, and the Procrustes analysis beside ktch's."""

import io
import tempfile
import time
import zipfile
from pathlib import Path

import cv2
import numpy as np
from scipy.linalg import orthogonal_procrustes
from scipy.spatial.distance import pdist

from benchmarks.harness import take_turns
from benchmarks.run import Figures, Run
from benchmarks.service import Service
from models.arrays import Floats
from models.shapes.curves import Curve, columns_of
from models.shapes.morphospace import morphospace
from models.shapes.procrustes import align
from models.shapes.sliding import bending_energy, slide

LANDMARKS = 12
NAMES = [f"lm{number:02}" for number in range(1, LANDMARKS + 1)]
COUNTS = {"distance": 2, "path": 5, "angle": 3, "ratio": 4, "area": 6, "centroid_size": 0}
PLAN = {
    "unit": "mm",
    "measurements": [{"name": k, "kind": k, "landmarks": NAMES[:n]} for k, n in COUNTS.items()],
}
ROUTES = {
    "measurements": "annotations?format=measurements",
    "overview": "shapes",
    "scores": "shapes?format=csv",
}


def specimens(count: int) -> Floats:
    rng = np.random.default_rng(0)
    return rng.uniform(10, 54, (LANDMARKS, 2)) + rng.normal(0, 1, (count, LANDMARKS, 2))


def with_ktch(shapes: Floats) -> tuple[Floats, Floats]:
    """Aligned shapes and their scores. ktch shrinks each onto the mean; here they have size 1, as ours do."""
    from ktch.landmark import GeneralizedProcrustesAnalysis
    from sklearn.decomposition import PCA

    flat = GeneralizedProcrustesAnalysis().fit_transform(shapes.reshape(len(shapes), -1))
    flat /= np.linalg.norm(flat, axis=1, keepdims=True)
    return flat.reshape(shapes.shape), PCA(3, svd_solver="full").fit_transform(flat)


def beside_ktch(run: Run, name: str) -> Figures:
    data = run.data(name)
    shapes = np.concatenate([example.objects for example in data.train + data.test])
    space = morphospace(shapes)
    aligned, scores = with_ktch(shapes[space.objects][:, space.landmarks])
    turn = orthogonal_procrustes(aligned.mean(axis=0), space.components.mean)[0]
    return {
        "objects": len(aligned),
        "coordinates": np.abs(aligned @ turn - space.aligned).max(),
        "scores": np.abs(np.abs(scores) - np.abs(space.scores[:, :3])).max(),
        "spread": space.scores[:, 0].std(),
    }


def outlines(count: int, points: int) -> tuple[Floats, list[str], list[Curve]]:
    """Drawn bodies whose back and belly vary in depth, each a curve that is marked unevenly."""
    rng, half = np.random.default_rng(0), points // 2
    slips = rng.uniform(-0.3, 0.3, (count, points)) * (np.arange(points) % half > 0)
    angles = (np.arange(points) + slips) * np.pi / half
    depths = 0.4 + sum(rng.normal(0, 0.02, (count, 1)) * np.cos(n * angles + n) for n in range(4))
    names = list(map(str, range(points)))
    curves = [
        Curve("back", tuple(names[1:half]), names[0], names[half]),
        Curve("belly", tuple(names[half + 1 :]), names[half], names[0]),
    ]
    return np.stack([np.cos(angles), depths * np.sin(angles)], axis=-1), names, curves


def sliding_beside_ktch(run: Run, subject: str) -> Figures:
    from ktch.landmark import GeneralizedProcrustesAnalysis

    shapes, names, curves = outlines(100, 40)
    sliders = np.array([columns_of(each, names) for curve in curves for each in curve.sliders])
    theirs = GeneralizedProcrustesAnalysis(curves=sliders).fit_transform(shapes.reshape(len(shapes), -1))
    ways = {
        "Not slid": align(shapes),
        "landmarkd": slide(align(shapes), names, curves),
        "ktch": align(theirs.reshape(shapes.shape)),
    }

    def figures(aligned: Floats) -> dict[str, float]:
        energies = np.einsum("nia,ij,nja->n", aligned, bending_energy(aligned.mean(axis=0)), aligned)
        distances = [pdist(each.reshape(len(shapes), -1)) for each in (aligned, ways["ktch"])]
        return {"energy": energies.mean(), "correlation": np.corrcoef(distances)[0, 1]}

    return {name: figures(aligned) for name, aligned in ways.items()}


def seconds_to_slide(count: int) -> float:
    shapes, names, curves = outlines(count, 100)
    before = time.process_time()
    morphospace(shapes, None, names, curves)
    return time.process_time() - before


def project(count: int) -> bytes:
    """A ZIP of small pictures with a TPS file that gives each a scale."""
    picture, archive, records = np.zeros((64, 64), np.uint8), io.BytesIO(), []
    with zipfile.ZipFile(archive, "w") as files:
        for number, points in enumerate(specimens(count)):
            picture[0, :3] = list(number.to_bytes(3))
            files.writestr(f"{number}.png", cv2.imencode(".png", picture)[1].tobytes())
            records += [
                f"LM={LANDMARKS}",
                *(f"{x:.2f} {y:.2f}" for x, y in points),
                f"IMAGE={number}.png",
                "SCALE=0.1",
            ]
        files.writestr("labels.tps", "\n".join(records))
    return archive.getvalue()


def over_http(service: Service, count: int) -> dict[str, float]:
    """The service's CPU seconds for each reply."""
    base, seconds = f"/v1/datasets/set{count}", {}
    service.upload(f"set{count}", {"project.zip": project(count)})
    service.client.put(f"{base}/measurements", json=PLAN).raise_for_status()
    for name, route in ROUTES.items():
        before = service.cpu_seconds()
        reply = service.client.get(f"{base}/{route}").raise_for_status()
        seconds[name] = service.cpu_seconds() - before
        assert (
            len(reply.json()["images"]) == count
            if name == "overview"
            else reply.text.count("\n") == count + 1
        )
    return seconds


def costs(run: Run, subject: str) -> Figures:
    figures = {
        "ms": take_turns({"ours": morphospace, "ktch": with_ktch}, [specimens(5000)]),
        "slid": {count: seconds_to_slide(count) for count in (1250, 5000, 20_000)},
    }
    with tempfile.TemporaryDirectory() as folder, Service(Path(folder) / "data", api_processes=1) as service:
        service.wait_until_idle()
        service.client.timeout = None
        return figures | {"http": {count: over_http(service, count) for count in (5000, 50_000)}}
