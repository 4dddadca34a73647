"""The figures of `landmarkd behaviour` beside those that the `movement` package gets from the same tracks.

python against_movement.py FOLDER CENTRE REAR FRONT

FOLDER holds one video's deeplabcut.csv, and its summary.csv, distances.csv and frames.csv in pixels, with
that centre and heading. This needs `movement` and nothing of landmarkd, so it runs in any environment.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from movement import kinematics
from movement.io import load_poses


def differences(folder: Path, centre: str, rear: str, front: str) -> dict[str, float]:
    """The largest difference of each figure, over the frames that are not beside a gap."""
    summary, pairs, frames = (
        pd.read_csv(folder / f"{name}.csv") for name in ("summary", "distances", "frames")
    )
    rate = frames["frame"].max() / frames["time"].max()
    points = load_poses.from_dlc_file(folder / "deeplabcut.csv", fps=rate).position
    places, axes = points.sel(keypoints=centre), points.sel(keypoints=front) - points.sel(keypoints=rear)
    found: dict[str, list[float]] = {"speed, px/s": [], "heading, degrees": [], "distance covered, px": []}
    for index, row in enumerate(summary.itertuples()):
        ours, own = frames[frames["track"] == row.track], places.isel(individuals=index)
        speeds = kinematics.compute_speed(own).values[ours["frame"]]
        x, y = axes.isel(individuals=index).transpose("space", "time").values[:, ours["frame"]]
        turns = (ours["heading"] + np.degrees(np.arctan2(y, x)) + 180) % 360 - 180  # its y runs down
        found["speed, px/s"].append(np.nanmax(np.abs(ours["speed"] - speeds)))
        found["heading, degrees"].append(np.nanmax(np.abs(turns)))
        found["distance covered, px"].append(abs(row.distance - float(kinematics.compute_path_length(own))))
    first, second = map(str, places.individuals.values[:2])
    apart = kinematics.compute_pairwise_distances(
        points.sel(keypoints=[centre]), "individuals", {first: second}
    )
    found["mean distance between the first two, px"] = [abs(pairs["mean_distance"][0] - float(apart.mean()))]
    return {name: float(max(values)) for name, values in found.items()}


if __name__ == "__main__":
    print(json.dumps(differences(Path(sys.argv[1]), *sys.argv[2:])))
