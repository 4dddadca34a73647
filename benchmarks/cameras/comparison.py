"""Calibration and triangulation beside aniposelib, on the same input and in the same run."""

import json
import subprocess
import tempfile
import time
import tracemalloc
from pathlib import Path

import cv2
import numpy as np

from benchmarks.cameras.planted import ring, sight, spoil, wander
from benchmarks.run import Figures, Run
from models.arrays import Floats
from models.cameras.calibration import calibrate
from models.cameras.camera import Camera
from models.cameras.recording import survey
from models.cameras.triangulation import distances, triangulate
from store.formats.anipose import Calibration, read_board, read_calibration, write_calibration

HOUR, FOLDS = 108_000, 3  # frames
SHORT = 60  # frames for the peer's RANSAC, which is slow


def ask_peer(python: Path, folder: Path, task: str) -> Figures:
    subprocess.run(
        [python, "-I", Path(__file__).with_name("peer.py"), folder, task],
        check=True,
        stdout=subprocess.DEVNULL,
    )
    return json.loads((folder / "figures.json").read_text())


def held_out(session: Path, python: Path, folder: Path) -> Figures:
    """Each calibrates from its own corners. Both are judged on the peer's corners in other pictures."""
    board = read_board((session / "board.toml").read_bytes(), "board.toml")
    names = sorted(path.name for path in session.iterdir() if path.is_dir())
    pictures = [
        sorted(map(str, (session / name).rglob("*.jpg")), key=lambda path: int(path[:-4].rpartition("-")[2]))
        for name in names
    ]
    moments = np.arange(len(pictures[0]))
    folds = [moments[moments % FOLDS != fold].tolist() for fold in range(FOLDS)]
    layout = [
        board.board_x,
        board.board_y,
        board.square_length,
        board.marker_length,
        board.marker_bits,
        board.dict_size,
    ]
    (folder / "pictures.json").write_text(
        json.dumps({"names": names, "pictures": pictures, "folds": folds, "board": layout})
    )
    ask_peer(python, folder, "calibrate")
    seen = np.array(
        [[board.find(cv2.imread(path, cv2.IMREAD_GRAYSCALE)) for path in paths] for paths in pictures]
    )
    sizes, judges = [cv2.imread(paths[0]).shape[1::-1] for paths in pictures], np.load(folder / "corners.npy")
    errors: dict[str, list[tuple[float, float]]] = {"ours": [], "peer": []}
    for fold, training in enumerate(folds):
        rigs = {
            "ours": calibrate(board, names, sizes, seen[:, training])[0],
            "peer": read_calibration((folder / f"fold-{fold}.toml").read_bytes(), "").cameras,
        }
        corners = np.pad(judges[:, fold::FOLDS], [(0, 0)] * 3 + [(0, 1)], constant_values=1)
        for who, rig in rigs.items():
            points = triangulate(rig, corners).points
            spans = [np.linalg.norm(each - each[..., ::-1, :], axis=-1) for each in (points, board.corners())]
            errors[who].append(
                (np.nanmean(distances(rig, corners, points)), np.nanmean(np.abs(spans[0] - spans[1])))
            )
    return {
        who: dict(zip(("pixels", "lengths"), np.mean(each, axis=0).tolist(), strict=True))
        for who, each in errors.items()
    }


def peer_points(
    rig: list[Camera], seen: Floats, python: Path, folder: Path, method: str
) -> tuple[Floats, Figures]:
    (folder / "calibration.toml").write_bytes(write_calibration(Calibration(rig)))
    np.save(folder / "pixels.npy", seen[..., :2].reshape(len(rig), -1, 2))
    figures = ask_peer(python, folder, method)
    return np.load(folder / "points.npy").reshape(*seen.shape[1:-1], 3), figures


def our_cost(rig: list[Camera], seen: Floats) -> Figures:
    """Of the survey, the points and their errors. The input is not counted, as a job reads it from disk."""

    def run() -> None:
        for _ in survey(rig, list(seen))[0].pieces():
            pass

    start = time.process_time()
    run()
    seconds = time.process_time() - start
    tracemalloc.start()
    run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return {"seconds": seconds, "mb": peak / 2**20}


def planted(python: Path, folder: Path, short: int) -> Figures:
    rig, truth = ring(), wander(HOUR)
    seen = spoil(sight(rig, truth))
    ours = np.concatenate([piece["points"] for piece in survey(rig, list(seen))[0].pieces()])
    plain, plain_cost = peer_points(rig, seen, python, folder, "plain")
    our_hour = our_cost(rig, seen)
    ransac, ransac_cost = peer_points(rig, seen[:, :short], python, folder, "ransac")

    def error(points: Floats) -> float:
        return float(np.nanmean(np.linalg.norm(points - truth[: len(points)], axis=-1)))

    return {
        "short": short,
        "missing": int(np.isnan(ours[..., 0]).sum()),
        "error": {
            "ours": error(ours),
            "plain": error(plain),
            "ours_short": error(ours[:short]),
            "ransac": error(ransac),
        },
        "seconds": {
            "ours": our_hour["seconds"],
            "plain": plain_cost["seconds"],
            "ransac": ransac_cost["seconds"] * HOUR / short,
        },
        "mb": {"six_minutes": our_cost(rig, seen[:, : HOUR // 10])["mb"], "hour": our_hour["mb"]},
    }


def beside_aniposelib(run: Run, name: str) -> Figures:
    """Its folder holds a board.toml, and a folder of numbered JPEGs for each camera."""
    if not run.aniposelib:
        raise SystemExit("Give --aniposelib, a Python that has it.")
    with tempfile.TemporaryDirectory() as folder:
        return {
            "held_out": held_out(run.folders[name], run.aniposelib, Path(folder)),
            "planted": planted(run.aniposelib, Path(folder), SHORT),
        }
