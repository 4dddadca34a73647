"""Contexts of drawn fish, whose landmarks say where the root truly is."""

import json

import numpy as np
import pytest

from app.demo.fish import NAMES, draw_fish
from app.demo.samples import fish_examples
from app.demo.water import draw_water
from benchmarks.harness import ALWAYS_ANSWER, pose_image
from models.context.model import ContextModel
from models.context.options import ContextOptions, RootBox
from models.context.training import train_context
from models.detection import DetectOptions
from models.examples import Example, TrainingError
from models.geometry.transforms import apply, span_of
from models.landmarks.locator import Locator
from models.landmarks.locators import LOCATORS
from models.learning.augmentation import clutter
from store.models.tree import TreeReader, flatten

EYE = NAMES.index("eye")
GRADIENT = ContextOptions(features="gradient")


def unmarked(name, image):
    return Example(name, name, np.empty((0, 0, 2)), lambda: image)


def box_about(name, point, side):
    return RootBox(image=name, x=point[0] - side / 2, y=point[1] - side / 2, width=side, height=side)


def eye_box(example):
    return box_about(example.name, example.objects[0, EYE], 0.14 * span_of(example.objects[0]))


def miss(box, points):
    return np.linalg.norm((box.cx, box.cy) - points[EYE]) / span_of(points)


@pytest.fixture(scope="module")
def learned():
    """From one upright fish, seven in any pose and hand, and two pictures without a fish."""
    first = fish_examples([0], rotation=0, span=280)[0]
    examples, truths = [first], {first.name: first.objects[0]}
    for seed in range(1, 8):
        drawing = draw_fish(seed, mirrored=seed == 3)
        image, matrix = pose_image(drawing.image, seed)
        examples.append(unmarked(f"posed-{seed}", image))
        truths[f"posed-{seed}"] = apply(matrix, drawing.points)
    examples += [
        unmarked("water", draw_water(1, (480, 360))),
        unmarked("junk", clutter(np.random.default_rng(0), 360)),
    ]
    shares = []
    model, report = train_context(examples, [eye_box(first)], GRADIENT, lambda share, _: shares.append(share))
    return model, report, truths, shares


def test_the_report_places_the_root_in_posed_images_and_skips_empty_ones(learned):
    _, report, truths, _ = learned
    statuses = {placement.image: placement.status for placement in report.placements}
    assert statuses == dict.fromkeys(truths, "placed") | {
        "fish-000.jpg": "drawn",
        "water": "skipped",
        "junk": "skipped",
    }
    assert (report.images, report.used) == (10, 8)
    assert max(miss(p.box, truths[p.image]) for p in report.placements if p.box) < 0.02
    assert len(report.fragments) >= 10


def test_progress_only_rises(learned):
    assert np.diff(learned[3]).min() > -1e-9
    assert max(learned[3]) <= 1


@pytest.mark.parametrize(
    ("rotation", "span", "mirrored"), [(0, 280, False), (130, 180, False), (-70, 380, True)]
)
def test_the_box_turns_and_scales_with_the_object(learned, rotation, span, mirrored):
    fish = draw_fish(50, size=(560, 560), rotation=rotation, span=span, mirrored=mirrored)
    (found,) = learned[0].detect(fish.image, DetectOptions())
    assert miss(found.box, fish.points) < 0.02
    assert found.mirrored == mirrored
    assert found.box.rotation == pytest.approx(rotation, abs=10)
    assert found.box.width == pytest.approx(0.14 * span, rel=0.2)
    assert found.points.tolist() == [[found.box.cx, found.box.cy]]


def test_a_covered_root_is_found_by_its_context(learned):
    fish = draw_fish(51, span=280)
    x, y = fish.points[EYE].astype(int)
    fish.image[y - 20 : y + 20, x - 20 : x + 20] = 90
    (found,) = learned[0].detect(fish.image, DetectOptions())
    assert miss(found.box, fish.points) < 0.025


def test_nothing_is_found_where_nothing_is_unless_an_answer_is_demanded(learned):
    for image in (draw_water(9, (480, 360)), np.zeros((300, 300), np.uint8), np.zeros((1, 1), np.uint8)):
        assert learned[0].detect(image, DetectOptions()) == []
        assert np.isfinite(learned[0].detect(image, ALWAYS_ANSWER)[0].points).all()


def test_each_of_several_objects_is_found_once(learned):
    left = draw_fish(52, size=(720, 420), span=260, centre=(190, 140))
    right = draw_fish(53, span=260, centre=(520, 270), rotation=160, onto=left.image)
    found = sorted(learned[0].detect(right.image, DetectOptions(max_objects=5)), key=lambda each: each.box.cx)
    assert [miss(one.box, fish.points) < 0.02 for one, fish in zip(found, (left, right), strict=True)] == [
        True
    ] * 2


@pytest.mark.parametrize("mirrored", [False, True])
def test_explained_votes_gather_at_the_root(learned, mirrored):
    fish = draw_fish(54, rotation=40, size=(480, 480), span=280, mirrored=mirrored)
    (found,) = learned[0].detect(fish.image, DetectOptions(explain=True))
    assert len(found.explanation.fragments) >= 8
    assert np.median(np.linalg.norm(found.explanation.votes - fish.points[EYE], axis=1)) < 0.04 * 280
    assert learned[0].detect(fish.image, DetectOptions())[0].explanation is None


def test_a_stored_model_answers_alike(learned):
    arrays, image = bytearray(), draw_fish(55).image
    tree = json.loads(json.dumps(flatten(learned[0], arrays)))
    stored = TreeReader(memoryview(arrays), {Locator: LOCATORS}).read(ContextModel, tree)
    assert stored.detect(image, ALWAYS_ANSWER)[0].box == learned[0].detect(image, ALWAYS_ANSWER)[0].box


@pytest.mark.parametrize("hands", ["one", "both"])
def test_hands_says_whether_mirror_images_are_looked_for(hands):
    examples = fish_examples(range(3), rotation=0, span=280)
    model, _ = train_context(
        examples, [eye_box(examples[0])], ContextOptions(features="gradient", hands=hands)
    )
    (found,) = model.detect(draw_fish(56, span=280, mirrored=True).image, ALWAYS_ANSWER)
    assert found.mirrored == (hands == "both")


def test_unrelated_pictures_give_no_context():
    rng = np.random.default_rng(0)
    examples = [unmarked(f"{number}.png", clutter(rng, 160)) for number in range(5)]
    with pytest.raises(TrainingError, match=r"no stable context.*'0\.png'"):
        train_context(examples, [box_about("0.png", (80, 80), 32)], GRADIENT)


@pytest.mark.parametrize(
    ("roots", "complaint"),
    [
        ([box_about("other.jpg", (50, 50), 20)], "not an image of the data set"),
        ([box_about("fish-000.jpg", (900, 50), 20)], "lies outside"),
        ([box_about("fish-000.jpg", (50, 50), 2)], "short side"),
        ([box_about("fish-000.jpg", (50, 50), 20)] * 2, "Two roots"),
    ],
)
def test_a_bad_box_is_refused(roots, complaint):
    with pytest.raises(TrainingError, match=complaint):
        train_context(fish_examples(range(3)), roots, GRADIENT)
