"""Candidates on a locator's dense features, with features and a locator whose answers are planted."""

import json
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from models.examples import Example
from models.features.tokens import places_of
from models.geometry.pyramid import Pyramid
from models.geometry.transforms import FLIP, apply, rotation_of, scale_of, similarity
from models.landmarks.options import LandmarkOptions
from models.landmarks.parts.dense_detector import DenseMixtures
from models.landmarks.parts.gabor_detector import GaborPartDetector
from models.landmarks.parts.search import propose_poses
from models.landmarks.parts.training import fit_parts
from models.learning.specimens import cut_specimens
from models.learning.training_set import TrainingSet
from store.models.tree import TreeReader, flatten

SHAPE = np.array([(-0.5, 0), (0.5, 0), (0.2, -0.35)])
UPRIGHT = similarity(150, 0, (200, 150))


class Colours:
    """Each cell's own colour."""

    cells_per_span, turns = 16, True

    def describe(self, image, to_image, grid):
        x, y = apply(to_image, places_of(grid)).T.astype(np.float32).reshape(2, *grid[::-1])
        return cv2.remap(image.image, x, y, cv2.INTER_LINEAR).astype(np.float32) / 255


def picture(pose, seed):
    """Each landmark is a soft spot in a channel of its own."""
    pixels = apply(np.linalg.inv(pose), places_of((400, 300))).reshape(300, 400, 1, 2)
    spots = np.exp(-((pixels - SHAPE) ** 2).sum(axis=-1) / (2 * 0.06**2))
    return (200 * spots + np.random.default_rng(seed).uniform(0, 10, spots.shape)).astype(np.uint8)


@pytest.fixture(scope="module")
def training_set():
    images = [picture(UPRIGHT, seed) for seed in range(4)]
    examples = [
        Example(str(n), str(n), apply(UPRIGHT, SHAPE)[None], lambda i=i: i) for n, i in enumerate(images)
    ]
    examples[0].objects[0, 2] = np.nan
    return TrainingSet.of(cut_specimens(examples), np.random.default_rng(0))


def fit(training_set, **options):
    locator = SimpleNamespace(dense_features=Colours(), sizes=training_set.sizes())
    return fit_parts(training_set, locator, LandmarkOptions(**options), np.random.default_rng(0))


@pytest.fixture(scope="module")
def detector_for(training_set):
    """What gives the stored mixtures a locator that proposes one rough pose."""
    arrays = bytearray()
    tree = json.loads(json.dumps(flatten(fit(training_set), arrays)))
    mixtures = TreeReader(memoryview(arrays)).read(DenseMixtures, tree)

    def using(pose, camera=None):
        proposal = SimpleNamespace(points=apply(pose, SHAPE), mirrored=np.linalg.det(pose) < 0, camera=camera)
        return mixtures.using(
            SimpleNamespace(
                locator=SimpleNamespace(dense_features=Colours()),
                frame=training_set.frame,
                search=lambda image, objects: [proposal],
                calibration=SimpleNamespace(of_object=lambda proposal: 1),
            )
        )

    return using


@pytest.mark.parametrize("mirrored", [False, True])
def test_candidates_fall_between_cells_and_mend_a_rough_pose(detector_for, training_set, mirrored):
    pose = similarity(210, 130, (190, 160)) @ (FLIP if mirrored else np.eye(3))
    parts, image = detector_for(pose @ similarity(1, 0, (0.1, -0.08))), Pyramid(picture(pose, 9))
    for own, point in zip(parts.candidates(image, 5), apply(pose, SHAPE), strict=True):
        assert np.linalg.norm((own[0].x, own[0].y) - point) < 0.02 * 210
        assert (own[0].rotation, own[0].scale, own[0].mirrored) == pytest.approx(
            (130, 1.4, mirrored), abs=0.02
        )
        assert (np.diff([place.log_likelihood for place in own]) <= 0).all()
    best = propose_poses(parts, training_set.frame.shape, image, 1, mirrors=True)[0]
    assert np.abs(apply(best.pose, training_set.frame.shape) - apply(pose, SHAPE)).max() < 0.04 * 210


def test_the_likelihood_map_peaks_at_the_landmark(detector_for):
    pose = similarity(120, -40, (260, 120))
    logs = cv2.resize(detector_for(pose).likelihood_map(Pyramid(picture(pose, 9)), 1), (400, 300))
    assert np.linalg.norm(cv2.minMaxLoc(logs)[3] - apply(pose, SHAPE)[1]) < 0.03 * 120


def test_where_the_points_do_not_tell_the_pose_the_view_turns_with_the_camera(detector_for, monkeypatch):
    views, describe = [], Colours.describe
    monkeypatch.setattr(Colours, "describe", lambda *args: views.append(args[2]) or describe(*args))
    pose = similarity(90, 130, (190, 160))
    detector_for(pose, similarity(160, 40)[:2, :2]).candidates(Pyramid(picture(pose, 9)), 1)
    assert [(rotation_of(view), scale_of(view)) for view in views] == [pytest.approx((40, 160 / 16))]


def test_a_tiny_image_has_candidates_inside_it(detector_for):
    for own in detector_for(UPRIGHT).candidates(Pyramid(np.zeros((1, 1, 3), np.uint8)), 3):
        assert [(place.x, place.y) for place in own] == [(0, 0)]


def test_an_option_of_the_gabor_method_asks_for_it(training_set):
    assert type(fit(training_set, transform="affinity")) is GaborPartDetector
