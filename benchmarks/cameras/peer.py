"""aniposelib's side of the benchmark. It brings its own OpenCV, so it runs in an environment of its own.

python peer.py FOLDER TASK reads its input from FOLDER, and writes its answers there.
"""

import json
import resource
import sys
import time
from pathlib import Path

import cv2
import numpy as np
from aniposelib.boards import CharucoBoard
from aniposelib.cameras import CameraGroup


def calibrate(folder: Path) -> dict[str, float]:
    job = json.loads((folder / "pictures.json").read_text())
    board = CharucoBoard(*job["board"])
    rows = [[_row(board, path, moment) for moment, path in enumerate(paths)] for paths in job["pictures"]]
    np.save(folder / "corners.npy", [[row["filled"][:, 0] for row in view] for view in rows])
    for fold, moments in enumerate(job["folds"]):
        np.random.seed(fold)
        group = CameraGroup.from_names(job["names"])
        for camera, paths in zip(group.cameras, job["pictures"], strict=True):
            camera.set_size(cv2.imread(paths[0]).shape[1::-1])
        group.calibrate_rows([[dict(view[at]) for at in moments] for view in rows], board, verbose=False)
        group.dump(folder / f"fold-{fold}.toml")
    return {}


def _row(board: CharucoBoard, path: str, moment: int) -> dict[str, object]:
    corners, ids = board.detect_image(cv2.imread(path))
    corners, ids = corners.reshape(-1, 1, 2), ids.reshape(-1, 1)
    return {
        "framenum": (0, moment),
        "corners": corners,
        "ids": ids,
        "filled": board.fill_points(corners, ids),
    }


def triangulate(folder: Path, method: str) -> dict[str, float]:
    group, pixels = CameraGroup.load(folder / "calibration.toml"), np.load(folder / "pixels.npy")
    run = group.triangulate if method == "plain" else lambda some: group.triangulate_ransac(some)[0]
    run(pixels[:, : 100_000 if method == "plain" else 3])  # compiles, for the size of its batches
    start = time.process_time()
    np.save(folder / "points.npy", points := run(pixels))
    seconds = time.process_time() - start
    return {
        "seconds": seconds,
        "points": len(points),
        "mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
    }


if __name__ == "__main__":
    cv2.setNumThreads(1)
    where, task = Path(sys.argv[1]), sys.argv[2]
    (where / "figures.json").write_text(
        json.dumps(calibrate(where) if task == "calibrate" else triangulate(where, task))
    )
