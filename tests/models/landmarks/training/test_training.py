"""Whole models, on drawn objects whose landmarks are known exactly."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

from app.demo.fish import NAMES, draw_fish
from app.demo.samples import fish_examples
from app.demo.water import draw_water
from benchmarks.harness import best_guess, error_of, point_errors, posed, read_set, with_image
from models.detection import DetectOptions
from models.examples import Example, TrainingError
from models.geometry.transforms import apply, similarity
from models.landmarks.options import LandmarkOptions
from models.landmarks.training.train import train_landmarks

WINGS = Path(__file__).parents[5] / "shared" / "data" / "fly-wings"
ANY = DetectOptions()


def train(examples, names=NAMES, **options):
    return train_landmarks(examples, names, LandmarkOptions(features="gradient", **options))


def error(found, truth):
    """In percent of the span."""
    return point_errors(found.points, truth).mean()


def example_of(name, image, *objects):
    return Example(name, name, np.array(objects), lambda: image)


@pytest.fixture(scope="module")
def trained(trained_on_fish):
    return trained_on_fish


@pytest.fixture(scope="module")
def model(trained):
    return trained[0]


@pytest.mark.parametrize("number", range(8))
def test_any_rotation_from_half_to_twice_the_size(model, number):
    rotation, span = 47 * number - 170, 125 * 5 ** (number / 7)
    fish = draw_fish(100 + number, size=(900, 900), rotation=rotation, span=span, centre=(450, 450))
    (found,) = model.detect(fish.image, ANY)
    assert error(found, fish.points) < 1
    assert not found.mirrored
    assert abs((found.box.rotation - rotation + 180) % 360 - 180) < 10


def test_six_times_the_resolution_is_as_precise(model):
    fish = draw_fish(100)
    large = cv2.resize(fish.image, None, fx=6, fy=6, interpolation=cv2.INTER_CUBIC)
    (small,), (found,) = model.detect(fish.image, ANY), model.detect(large, ANY)
    assert error(found, 6 * small.points + 2.5) < 0.15


def test_a_mirrored_object_is_found_and_flagged(model):
    fish = draw_fish(101, mirrored=True, rotation=40)
    (found,) = model.detect(fish.image, ANY)
    assert found.mirrored
    assert error(found, fish.points) < 1
    assert found.box.rotation == pytest.approx(40, abs=10)


def test_several_objects_are_found_and_no_more(model):
    image, truths = draw_water(7, (1100, 700)), []
    for seed, centre in enumerate([(220, 200), (800, 230), (520, 500)], 110):
        fish = draw_fish(seed, onto=image, centre=centre, span=260, rotation=130 * seed)
        image, truths = fish.image, [*truths, fish.points]
    found = model.detect(image, DetectOptions(max_objects=6))
    assert len(found) == 3
    assert all(min(error(each, truth) for each in found) < 1 for truth in truths)


@pytest.mark.parametrize(
    "image",
    [
        np.zeros((360, 480), np.uint8),
        np.random.default_rng(0).integers(256, size=(360, 480), dtype=np.uint8),
        draw_water(3, (480, 360)),
        np.zeros((1, 1), np.uint8),
        np.full((2, 5000), 200, np.uint8),
    ],
    ids=["blank", "noise", "background", "pixel", "line"],
)
def test_nothing_is_found_in_nothing_unless_an_answer_is_demanded(model, image):
    assert model.detect(image, ANY) == []
    (guess,) = model.detect(image, DetectOptions(min_confidence=0))
    assert np.isfinite(guess.points).all()


def test_a_covered_landmark_gets_a_low_confidence(model):
    covered, farthest = [], []
    for landmark in range(len(NAMES)):
        fish = draw_fish(100 + landmark)
        place = fish.points[landmark]
        cv2.circle(fish.image, place.astype(int).tolist(), 30, (28 * landmark,) * 3, -1)
        (found,) = model.detect(fish.image, ANY)
        covered.append(found.point_confidences[landmark])
        farthest.append(found.point_confidences[np.linalg.norm(fish.points - place, axis=1).argmax()])
    assert np.mean(np.less(covered, 0.5)) >= 0.9
    assert min(farthest) > 0.8


def test_the_report_foretells_the_error_on_new_images(trained):
    model, report = trained
    assert (report.validated, report.handed, report.found, report.suspects) == (True, True, 1, [])
    assert [landmark.name for landmark in report.landmarks] == list(NAMES)
    assert report.error.percent_of_span == pytest.approx(
        error_of(model, fish_examples(range(100, 120))), rel=0.35
    )


def test_one_image_works_is_repeatable_and_claims_no_error():
    (first, report), (second, _) = train(fish_examples([0])), train(fish_examples([0]))
    others = [fish_examples([100 + number], rotation=45 * number)[0] for number in range(8)]
    found = [first.detect(fish.load(), ANY) for fish in others]
    assert (
        sum(
            error(each, fish.objects[0]) < 2.5
            for fish, some in zip(others, found, strict=True)
            for each in some
        )
        >= 6
    )
    guesses = [best_guess(model, others[0].load()).points for model in (first, second)]
    np.testing.assert_array_equal(*guesses)
    assert (report.validated, report.error) == (False, None)
    assert "Not validated" in report.notes[0]


def test_training_takes_both_hands_missing_points_and_several_objects_an_image():
    examples = []
    for seed in range(5):
        first = draw_fish(seed, size=(900, 400), centre=(220, 200), span=280)
        second = draw_fish(50 + seed, onto=first.image, centre=(660, 200), span=280, mirrored=seed < 4)
        first.points[seed], second.points[5 + seed] = np.nan, np.nan
        examples.append(example_of(f"pair-{seed}", second.image, first.points, second.points))
    model, report = train(examples)
    assert (report.images, report.objects, report.suspects) == (5, 10, [])
    for mirrored in (False, True):
        fish = draw_fish(100, mirrored=mirrored)
        (found,) = model.detect(fish.image, ANY)
        assert found.mirrored == mirrored
        assert error(found, fish.points) < 1.2


def test_slips_in_the_labels_are_reported():
    examples = fish_examples(range(16))
    examples[3].objects[0, [3, 8]] = examples[3].objects[0, [8, 3]]
    examples[9].objects[..., 1] = 359 - examples[9].objects[..., 1]
    examples[12].objects[0, 0, 0] = 99_999
    _, report = train(examples)
    assert "far outside 1 of the 16 images: fish-012.jpg" in report.notes[0]
    assert [(suspect.image, suspect.kind, suspect.landmarks) for suspect in report.suspects] == [
        ("fish-003.jpg", "exchanged", ["dorsal_tip", "anal_tip"]),
        ("fish-009.jpg", "flipped_y", []),
    ]


def test_a_whole_set_with_y_counted_from_below_is_reported():
    upside_down = [replace(e, objects=e.objects * [1, -1] + [0, 359]) for e in fish_examples(range(8))]
    _, report = train(upside_down)
    assert {suspect.kind for suspect in report.suspects} == {"flipped_y"}
    assert len(report.suspects) == 8


def draw_robot(seed, wave=0.0):
    """A symmetric figure, lit from its left. Its hands are anywhere within `wave` of their places."""
    rng = np.random.default_rng(seed)
    shape = np.array([[-20, -25], [20, -25], [0, 30], [-45, 55], [45, 55], [-80, 0], [80, 0]], float)
    shape += rng.normal(0, 1, shape.shape)
    shape[5:, 1] += rng.uniform(-wave, wave, 2)
    pose = similarity(rng.uniform(0.9, 1.1), rng.uniform(-10, 10), (150, 140))
    image, points = np.full((280, 300), 60.0), apply(pose, shape)
    body = apply(pose, np.array([[-38, -55], [38, -55], *shape[[4, 3]]]))
    cv2.fillConvexPoly(image, body.round().astype(np.int32), 200)
    for place, (radius, tone) in zip(
        points[[0, 1, 2, 5, 6]], [(8, 20)] * 2 + [(13, 90)] + [(6, 255)] * 2, strict=True
    ):
        cv2.circle(image, place.round().astype(int).tolist(), radius, tone, -1)
    lit = cv2.GaussianBlur(image, (0, 0), 1) * np.linspace(1, 0.5, 300) + rng.normal(0, 3, image.shape)
    return example_of(f"robot-{seed}", lit.clip(0, 255).astype(np.uint8), points)


def test_left_and_right_of_a_symmetric_object_are_never_exchanged():
    model, report = train([draw_robot(seed) for seed in range(5)], list("abcdefg"))
    robot = draw_robot(100)
    points = (robot.objects * [-1, 1] + [299, 0])[:, [1, 0, 2, 4, 3, 6, 5]]
    assert not report.handed
    assert error_of(model, [robot, with_image(robot, robot.load()[:, ::-1].copy(), points)]) < 1


def draw_egg(seed):
    """Alike from both ends and in a mirror, and always lying about level."""
    rng = np.random.default_rng(seed)
    pose = similarity(rng.uniform(70, 90), rng.uniform(-15, 15), (150, 120))
    turns = np.linspace(0, 2 * np.pi, 80, endpoint=False)
    outline = apply(pose, np.column_stack([np.cos(turns), rng.uniform(0.5, 0.7) * np.sin(turns)]))
    image = cv2.fillPoly(np.full((240, 300), 200.0), [outline.round().astype(np.int32)], 70)
    grainy = cv2.GaussianBlur(image, (0, 0), 1) + rng.normal(0, 3, image.shape)
    return example_of(f"egg-{seed}", grainy.astype(np.uint8), outline[::20])


def test_an_object_that_is_alike_from_both_ends_is_taken_to_lie_as_in_training():
    model, _ = train([draw_egg(seed) for seed in range(8)], list("abcd"))
    for egg in map(draw_egg, range(100, 112)):
        (found,) = model.detect(egg.load(), ANY)
        assert error(found, egg.objects[0]) < 3
        assert abs(found.box.rotation) < 25


def test_parts_that_move_on_their_own_are_followed():
    model, _ = train([draw_robot(seed, wave=60) for seed in range(20)], list("abcdefg"))
    robots = [draw_robot(seed, wave=60) for seed in range(100, 120)]
    errors = [point_errors(model.detect(robot.load(), ANY)[0].points, robot.objects[0]) for robot in robots]
    assert np.mean(errors, axis=0)[5:].max() < 1.5


def test_two_landmarks_are_enough():
    pair = [NAMES.index("eye"), NAMES.index("tail_fork")]
    examples = [replace(e, objects=e.objects[:, pair]) for e in fish_examples(range(12))]
    model, _ = train(examples[:8], ["eye", "tail_fork"])
    assert error_of(model, posed(examples[8:])) < 1.5


@pytest.mark.parametrize(
    ("spoil", "options", "cause"),
    [
        (lambda points: points * np.nan, {}, "No image is marked"),
        (lambda points: points * 8, {}, "far outside 2 of the 2 images: fish-000.jpg"),
        (lambda points: points / 480, {}, "must be pixels"),
        (lambda points: np.where(np.arange(10)[:, None] == 1, np.nan, points), {}, "never marked.*eye"),
        (lambda points: points[..., [0, 0]], {"transform": "homography"}, "lie on a line"),
    ],
)
def test_hopeless_labels_are_refused_with_the_cause(spoil, options, cause):
    with pytest.raises(TrainingError, match=cause):
        train([replace(e, objects=spoil(e.objects)) for e in fish_examples(range(2))], **options)


@pytest.mark.skipif(not WINGS.exists(), reason="the public fly wings are not beside the project")
def test_real_wings_plain_and_posed():
    wings = read_set(WINGS)
    model, _ = train(wings.train[:20], wings.names)
    assert error_of(model, wings.test) <= 0.45
    assert error_of(model, posed(wings.test)) <= 0.45
