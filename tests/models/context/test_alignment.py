"""Placing the root on warped copies of a symmetric picture, where its true place is known."""

import cv2
import numpy as np
import pytest

from app.demo.fish import NAMES, draw_fish
from models.context.alignment.gradient_aligner import GradientAligner
from models.context.alignment.mesh import NODES
from models.context.alignment.placing import DrawnBox, place
from models.context.alignment.root_alignment import align_roots, read_photos
from models.context.options import RootBox
from models.examples import Example, no_progress
from models.features.backbones import DINOV2, BackboneMissingError
from models.geometry.pyramid import Pyramid, to_grey
from models.geometry.transforms import apply, rotation_of, similarity, span_of
from models.learning.augmentation import clutter

SIDE, LEFT, MIDDLE = 240, np.array([90.0, 110.0]), np.array([119.5, 130.0])


def texture(seed):
    coarse, fine = (
        cv2.resize(np.random.default_rng(seed).random((n, n)), (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
        for n in (12, 30)
    )
    return (140 * coarse + 90 * fine).clip(0, 255).astype(np.uint8)


def copies(count):
    """Pictures of one symmetric thing, and the transforms to them."""
    thing, rng = texture(0), np.random.default_rng(1)
    thing[:, SIDE // 2 :] = thing[:, SIDE // 2 - 1 :: -1]
    views = [np.eye(3)] + [
        similarity(rng.uniform(0.8, 1.2), 75 * number, (120, 120)) @ similarity(1, 0, (-120, -120))
        for number in range(1, count)
    ]
    pictures = [
        cv2.addWeighted(cv2.warpAffine(thing, view[:2], (SIDE, SIDE)), 0.85, clutter(rng, SIDE), 0.15, 0)
        for view in views
    ]
    return pictures, views


def aligned(pictures, centres):
    examples = [Example(str(n), str(n), np.empty((0, 0, 2)), lambda p=p: p) for n, p in enumerate(pictures)]
    roots = [RootBox(image=str(n), x=x - 16, y=y - 16, width=32, height=32) for n, (x, y) in centres.items()]
    rng = np.random.default_rng(0)
    alignment = align_roots(
        read_photos(examples, roots, rng, no_progress), roots, "gradient", rng, no_progress
    )
    return alignment, {
        int(instance.photo.example.name): instance.pose
        for instance in alignment.instances
        if not instance.reflection
    }


def test_the_mesh_follows_a_planted_bend():
    picture, pose = texture(2), similarity(144, 0, (120, 120))

    def wave(points):
        return 5 * np.sin(points[..., ::-1] / 40)

    pixels = np.stack(np.meshgrid(np.arange(SIDE), np.arange(SIDE)), axis=-1)
    bent = cv2.remap(picture, (pixels + wave(pixels)).astype(np.float32), None, cv2.INTER_LINEAR)
    aligner = GradientAligner.near([(Pyramid(picture), pose)], np.random.default_rng(0))
    mesh = aligner.bend(Pyramid(bent), pose, aligner.lay(Pyramid(picture), pose).descriptors)
    assert np.linalg.norm(mesh.nodes + wave(mesh.nodes) - apply(pose, NODES), axis=1).mean() < 1
    assert mesh.place_of(mesh.carry(np.array([[0.13, -0.21]]))[0]) == pytest.approx([0.13, -0.21], abs=1e-3)


def test_a_root_stays_on_its_side_of_a_symmetric_object():
    pictures, views = copies(5)
    alignment, poses = aligned(pictures, {0: LEFT})
    assert not alignment.handed
    assert sorted(poses) == list(range(5))
    for number, pose in poses.items():
        assert np.linalg.norm(pose[:2, 2] - apply(views[number], LEFT)) < 2
        assert rotation_of(pose) == pytest.approx(rotation_of(views[number]), abs=3)


def test_a_further_box_on_a_turned_image_shares_the_say():
    pictures, views = copies(5)
    drawn = apply(views[2], MIDDLE + np.array([0, 10]))
    _, poses = aligned(pictures, {0: MIDDLE, 2: drawn})
    assert poses[2][:2, 2] == pytest.approx(drawn)
    assert np.linalg.norm(poses[3][:2, 2] - apply(views[3], MIDDLE + np.array([0, 5]))) < 2


def test_deep_features_place_the_root_on_unlike_fish():
    try:
        DINOV2.weights()
    except BackboneMissingError as missing:
        pytest.skip(str(missing))
    fish, eye = [draw_fish(seed, mirrored=seed == 2) for seed in range(4)], NAMES.index("eye")
    images = [Pyramid(to_grey(each.image)) for each in fish]
    drawn = DrawnBox(fish[0].points[eye], np.array([60.0, 60.0]))
    placing = place(images, [drawn], "dinov2", np.random.default_rng(0), no_progress)
    root = placing.meshes[0].place_of(drawn.centre)
    assert [mesh.mirrored for mesh in placing.meshes] == [False, False, True, False]
    for mesh, each in zip(placing.meshes, fish, strict=True):
        assert np.linalg.norm(mesh.carry(root[None])[0] - each.points[eye]) < 0.05 * span_of(each.points)
