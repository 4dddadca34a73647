"""Whether tracks stay on a dark animal on a light floor, judged with no model."""

from pathlib import Path

import av
import cv2
import numpy as np

DARK = 45  # grey level, below that of the walls' shadows
NEAR = 10  # pixels from the blob
JUMP = 50  # pixels


def blob_check(clip: Path, points: np.ndarray) -> dict[str, float]:
    """`points` is (frames, landmarks, 2), the snout first. Their mean must lie on the largest dark blob."""
    on = []
    with av.open(str(clip)) as container:
        for frame, found in zip(container.decode(video=0), points, strict=True):
            dark = (frame.to_ndarray(format="gray") < DARK).astype(np.uint8)
            dark = cv2.morphologyEx(
                dark, cv2.MORPH_OPEN, np.ones((9, 9), np.uint8)
            )  # the tail and thin edges
            blob = max(
                cv2.findContours(dark, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=cv2.contourArea
            )
            seen = found[np.isfinite(found[:, 0])]
            on.append(len(seen) > 0 and cv2.pointPolygonTest(blob, seen.mean(axis=0).tolist(), True) > -NEAR)
    snout = points[np.isfinite(points[:, 0, 0]), 0]
    return {
        "frames": len(points),
        "on_the_animal": float(np.mean(on)),
        "with_a_snout": len(snout) / len(points),
        "jumps": int((np.linalg.norm(np.diff(snout, axis=0), axis=1) > JUMP).sum()),
    }
