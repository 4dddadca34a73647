"""Calibration and triangulation beside aniposelib, on the same input and in the same run."""

import argparse
import json
import subprocess
import tempfile
import time
import tracemalloc
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from benchmarks.cameras.planted import ring, sight, spoil, wander
from benchmarks.harness import merge_results, use_one_core
from benchmarks.manual import MANUAL, fill_page
from benchmarks.versus.tables import table
from models.arrays import Floats
from models.cameras.calibration import calibrate
from models.cameras.camera import Camera
from models.cameras.recording import survey
from models.cameras.triangulation import distances, triangulate
from store.formats.anipose import Calibration, read_board, read_calibration, write_calibration

RESULTS = Path(__file__).parents[1] / "results/cameras.json"
HOUR, FOLDS = 108_000, 3  # frames
Figures = dict[str, Any]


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


def tables(results: Figures) -> dict[str, str]:
    boards, points = results["held_out"], results["planted"]
    error, seconds = points["error"], points["seconds"]
    rows = [
        (
            "Reprojection error on held-out board pictures (px)",
            boards["ours"]["pixels"],
            boards["peer"]["pixels"],
        ),
        ("Error of lengths on those boards (mm)", boards["ours"]["lengths"], boards["peer"]["lengths"]),
        ("Planted points' error (mm), beside its plain method", error["ours"], error["plain"]),
        (
            f"The same in the first {points['short']} frames, beside its RANSAC",
            error["ours_short"],
            error["ransac"],
        ),
        ("CPU seconds for an hour, beside its plain method", seconds["ours"], seconds["plain"]),
        (
            f"The same beside its RANSAC, scaled up from {points['short']} frames",
            seconds["ours"],
            seconds["ransac"],
        ),
    ]
    cells = [
        (title, f"{ours:.3g}", f"{peer:,.0f}" if peer > 100 else f"{peer:.3g}", f"{ours / peer:.2g}")
        for title, ours, peer in rows
    ]
    return {
        "aniposelib": table("Measure, landmarkd, aniposelib, Ratio", cells),
        "memory": table("Six minutes (MB), An hour (MB)", [[round(mb) for mb in points["mb"].values()]]),
    }


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.cameras", description=__doc__)
    parser.add_argument(
        "session", type=Path, help="a board.toml, and a folder of numbered JPEGs for each camera"
    )
    parser.add_argument("--peer", type=Path, required=True, help="a Python that has aniposelib")
    parser.add_argument(
        "--short", type=int, default=60, help="frames given to the peer's RANSAC, which is slow"
    )
    parser.add_argument(
        "--sections", nargs="*", choices=["held_out", "planted"], default=["held_out", "planted"]
    )
    arguments = parser.parse_args()
    use_one_core()
    with tempfile.TemporaryDirectory() as folder:
        if "held_out" in arguments.sections:
            merge_results(RESULTS, ["held_out"], held_out(arguments.session, arguments.peer, Path(folder)))
        if "planted" in arguments.sections:
            merge_results(RESULTS, ["planted"], planted(arguments.peer, Path(folder), arguments.short))
    made = tables(json.loads(RESULTS.read_text()))
    print(*made.values(), sep="\n\n")
    fill_page("benchmarks/cameras.md", made, MANUAL)


if __name__ == "__main__":
    main()
