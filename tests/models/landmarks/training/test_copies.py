"""Copies of one picture stay on one side of validation, and pictures that only look alike do not."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from app.demo.fish import NAMES, draw_fish
from app.demo.samples import fish_examples
from models.examples import Example
from models.geometry.transforms import apply, is_inside, similarity
from models.landmarks.options import LandmarkOptions
from models.landmarks.training.copies import group_copies
from models.landmarks.training.train import train_landmarks
from models.learning.specimens import cut_specimens


def example_of(name, image, objects):
    return Example(name, name, objects, lambda: image)


def warped(example, matrix, size=None):
    image = example.load()
    size = size or image.shape[1::-1]
    points = apply(np.array(matrix, float), example.objects).round(1)
    points[~is_inside(points, *size)] = np.nan
    return cv2.warpAffine(image, np.array(matrix, float)[:2], size, borderMode=cv2.BORDER_REFLECT), points


def cut_through(example):
    return warped(example, similarity(shift=(-int(np.median(example.objects[..., 0])) + 9, -7)), (300, 300))


def resized(example, x, y):
    image = cv2.resize(example.load(), None, fx=x, fy=y, interpolation=cv2.INTER_AREA)
    return image, (example.objects + 0.5) * [x, y] - 0.5


def flipped(example, order):
    image = example.load()[:, ::-1].copy()
    return image, (example.objects * [-1, 1] + [image.shape[1] - 1, 0])[:, ::order]


COPIES = {
    "cropped": cut_through,
    "halved": lambda example: resized(example, 0.5, 0.5),
    "stretched": lambda example: resized(example, 0.5, 0.75),
    "turned": lambda example: warped(example, similarity(1, 20, (-20, 90))),
    "flipped": lambda example: flipped(example, 1),
    "flipped, with sides renamed": lambda example: flipped(example, -1),
    "dimmed": lambda example: (example.load() // 2 + 20, example.objects),
    "marked again": lambda example: (
        example.load(),
        example.objects + np.random.default_rng(0).normal(0, 2, example.objects.shape),
    ),
}


def copy_of(example, kind):
    image, objects = COPIES[kind](example)
    image = cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 70])[1], cv2.IMREAD_UNCHANGED)
    return example_of(f"{kind}/{example.name}", image, objects)


@pytest.fixture(scope="module")
def originals():
    return fish_examples(range(6))


@pytest.mark.parametrize("kind", COPIES)
def test_a_copy_joins_its_original_and_no_other(originals, kind):
    copies = [copy_of(each, kind) for each in originals]
    groups, count = group_copies(cut_specimens(copies + originals))
    assert [groups[each.name] for each in copies] == [groups[each.name] for each in originals]
    assert count == len(set(groups.values())) == len(originals)


def test_frames_of_a_fixed_camera_that_differ_in_one_place_are_no_copies(originals):
    frames = []
    for number in range(8):
        image, points = originals[0].load().copy(), originals[0].objects.copy()
        points[0, 0] += 10 * number
        frames.append(
            example_of(f"{number}", cv2.circle(image, points[0, 0].astype(int), 7, (255,) * 3, -1), points)
        )
    assert group_copies(cut_specimens(frames))[1] == 0


def test_parts_from_one_mould_are_no_copies():
    part, rng = draw_fish(0), np.random.default_rng(0)
    photos = [
        example_of(
            f"{number}",
            (part.image + rng.normal(0, 8, part.image.shape)).clip(0, 255).astype(np.uint8),
            part.points[None],
        )
        for number in range(8)
    ]
    assert group_copies(cut_specimens(photos))[1] == 0


def test_a_video_and_its_crops_are_held_out_in_the_videos_parts(originals):
    frames = [replace(each, group="day", part=f"part {n // 2}") for n, each in enumerate(originals)]
    crops = [copy_of(each, "cropped") for each in frames]
    groups, _ = group_copies(cut_specimens(crops + frames))
    assert list(groups.values()) == 2 * [each.part for each in frames]


def test_the_report_counts_pictures_and_gives_no_error_for_a_landmark_marked_once(originals):
    examples = [replace(each, objects=each.objects.copy()) for each in originals[:4]]
    for example in examples[1:]:
        example.objects[:, 3] = np.nan
    examples += [copy_of(each, "flipped") for each in examples[:2]]
    _, report = train_landmarks(examples, NAMES, LandmarkOptions(features="gradient"))
    assert (report.images, report.groups) == (6, 4)
    assert any(note.startswith("2 of the 6 marked images repeat") for note in report.notes)
    assert [each.name for each in report.landmarks] == [*NAMES[:3], *NAMES[4:]]
    assert report.errors.points == 6 * (len(NAMES) - 1)
    assert any(note.startswith(f"No error is given for {NAMES[3]}:") for note in report.notes)


def test_a_rigid_drawing_in_other_poses_is_told_from_its_copies_by_its_labels():
    rng, corners = np.random.default_rng(0), np.array([[-40, 0], [10, -18], [35, 4], [5, 20]])
    frames = []
    for number in range(6):
        points = apply(similarity(1, 55 * number, (160, 160)), corners)
        image = cv2.fillPoly(
            np.full((320, 320), 210, np.uint8), [points.round().astype(np.int32)], 60, cv2.LINE_AA
        )
        frames.append(example_of(f"{number}", image, (points + rng.normal(0, 1.5, points.shape))[None]))
    copies = [copy_of(each, kind) for kind in ("halved", "flipped") for each in frames]
    groups, _ = group_copies(cut_specimens(frames + copies))
    assert len(set(groups.values())) == 6
    assert list(groups.values()) == 3 * [groups[each.name] for each in frames]


def test_one_animal_that_sits_still_makes_no_copies(originals):
    still, *others = originals
    beside = [still.load().shape[1], 0]
    frames = [
        example_of(
            each.name,
            np.hstack([still.load(), each.load()]),
            np.vstack([still.objects, each.objects + beside]),
        )
        for each in others
    ]
    groups, count = group_copies(cut_specimens([*frames, copy_of(frames[3], "flipped")]))
    assert (count, groups[f"flipped/{frames[3].name}"]) == (1, groups[frames[3].name])


def test_frames_of_an_animal_at_rest_are_no_copies(originals):
    rng, (resting, *others) = np.random.default_rng(0), originals
    image, objects = resting.load(), resting.objects
    frames = [
        example_of(
            f"{number}",
            (image + cv2.resize(rng.normal(0, 1.5, (40, 50)), image.shape[1::-1])[..., None])
            .clip(0, 255)
            .astype(np.uint8),
            objects + rng.normal(0, 0.5, objects.shape),
        )
        for number in range(3)
    ]
    assert group_copies(cut_specimens(frames + others))[1] == 0


def test_given_groups_that_share_pictures_are_not_joined_until_too_few_are_left(originals):
    given = [replace(each, group=f"day {n // 2}") for n, each in enumerate(originals)]
    strays = [replace(copy_of(given[n], "halved"), group=f"day {n // 2 + 1}") for n in (0, 2)]
    groups, _ = group_copies(cut_specimens(given + strays))
    assert len(set(groups.values())) == 3
    assert [groups[each.name] for each in strays] == [groups[given[n].name] for n in (0, 2)]


def test_two_rigid_drawings_with_exact_labels_in_many_poses_are_no_copies():
    corners, frames = np.array([[-40, 0], [10, -18], [35, 4], [5, 20]]), []
    for number in range(16):
        points = apply(similarity(1, 37 * number, (160, 160)), corners)
        image = np.full((320, 320), 210, np.uint8)
        cv2.fillPoly(image, [(16 * points).round().astype(np.int32)], 60, cv2.LINE_AA, 4)
        cv2.circle(image, (160, 160), 6, (60, 210)[number % 2], -1)
        frames.append(example_of(f"{number}", image, points[None]))
    assert group_copies(cut_specimens(frames))[1] == 0
