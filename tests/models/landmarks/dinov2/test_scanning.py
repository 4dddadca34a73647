from types import SimpleNamespace

import numpy as np

from models.features.tokens import places_of
from models.geometry.pyramid import Pyramid
from models.geometry.sizes import SizeRange
from models.geometry.transforms import apply
from models.landmarks.dinov2.pose_head import SPANS
from models.landmarks.dinov2.scanning import MOST_ACROSS, TILE, scan, scan_steps


def test_only_a_model_of_small_objects_scans_a_large_image_closely():
    scans, crops = (SizeRange.of(np.array([48.0]), np.array([area])) for area in (12e6, 1e4))
    assert 48 / next(scan_steps(scans, 4000, 3000)) >= SPANS[0]
    assert min(scan_steps(crops, 4000, 3000)) >= 12e6**0.5 / MOST_ACROSS


def test_tiles_show_every_token_and_the_strongest_estimates_come_first():
    seen, target = [], np.array([3105, 425])

    def estimates(image, to_image, grid):
        assert max(grid) <= TILE
        seen.append(apply(to_image, places_of(grid)))
        yield SimpleNamespace(strength=1 / (1 + np.linalg.norm(seen[-1] - target, axis=1).min()))

    found = scan(SimpleNamespace(estimates=estimates), Pyramid(np.zeros((3000, 4000), np.uint8)), 10, 3, 0.2)
    assert len(found) == 3 and found[0].strength > 0.5
    assert len(np.unique(np.concatenate(seen).round(2), axis=0)) == 400 * 300
    assert sum(map(len, seen)) < 1.5 * 400 * 300
