import math
from dataclasses import fields, replace

import cv2
import numpy as np
import pytest

from app.demo.fish import draw_fish
from app.demo.samples import fish_examples
from models.examples import Example, no_progress
from models.features.gabor import GaborBank
from models.geometry.canonical import canonical_shape
from models.geometry.pyramid import Pyramid
from models.geometry.sizes import SizeRange
from models.geometry.transforms import apply, rotation_of, similarity, span_of
from models.landmarks.options import LandmarkOptions
from models.landmarks.parts.bank_search import GRID, default_bank, search_bank
from models.landmarks.parts.candidates import Candidate
from models.landmarks.parts.gabor_training import fit_gabor_parts
from models.landmarks.parts.search import propose_poses
from models.learning.specimens import cut_specimens

SPAN = 240
SIZES = SizeRange.of(np.array([SPAN]), np.array([480 * 360]))


def fit(examples, sizes=SIZES, **options):
    rng = np.random.default_rng(0)
    shape = canonical_shape(np.concatenate([e.objects for e in examples]), "similarity", rng)
    return fit_gabor_parts(cut_specimens(examples), shape, sizes, LandmarkOptions(**options), rng), shape


@pytest.fixture(scope="module")
def fish():
    return fish_examples(range(10), span=SPAN, rotation=0)


@pytest.fixture(scope="module")
def fitted(fish):
    return fit(fish)


def misses(places, points):
    """(landmarks, candidates) in spans."""
    return np.linalg.norm([[(p.x, p.y) for p in own] for own in places] - points[:, None], axis=2) / span_of(
        points
    )


@pytest.mark.parametrize(
    ("rotation", "scale", "mirrored"), [(0, 1, False), (100, 0.55, False), (-150, 1.9, False), (50, 1, True)]
)
def test_the_best_candidates_have_the_place_and_pose_of_the_object(fitted, rotation, scale, mirrored):
    drawing = draw_fish(50, size=(600, 600), span=scale * SPAN, rotation=rotation, mirrored=mirrored)
    places = fitted[0].candidates(Pyramid(drawing.image), 10, mirrors=mirrored)
    right = [
        own[0] for own, miss in zip(places, misses(places, drawing.points), strict=True) if miss[0] < 0.03
    ]
    assert len(right) >= 0.7 * len(places)
    assert np.median([place.rotation for place in right]) == pytest.approx(rotation, abs=15)
    assert np.median([place.scale for place in right]) == pytest.approx(scale, rel=0.25)
    assert np.median([place.mirrored for place in right]) == mirrored
    for own in places:
        logs = [place.log_likelihood for place in own]
        assert logs == sorted(logs, reverse=True)
        assert min(math.dist((own[0].x, own[0].y), (place.x, place.y)) for place in own[1:]) > 3


def test_the_finer_bank_brings_candidates_nearer(fitted):
    drawings = [draw_fish(seed, span=SPAN, rotation=31 * seed) for seed in range(55, 59)]
    coarse, fine = (
        np.median([misses(fitted[0].candidates(Pyramid(d.image), 1, refine=r), d.points) for d in drawings])
        for r in (False, True)
    )
    assert fine < 0.7 * coarse


def test_a_landmark_with_two_looks_gets_two_components_and_is_found_in_both():
    points = np.array([[110.0, 180], [350, 180]])

    def picture(seed):
        """A cross, and a disc that is either dark or light."""
        image = np.random.default_rng(seed).normal(128, 6, (360, 480)).astype(np.uint8)
        cv2.drawMarker(image, (110, 180), 20, cv2.MARKER_CROSS, 60, 8)
        return cv2.circle(image, (350, 180), 16, 20 + 215 * (seed % 2), -1)

    parts, _ = fit([Example(str(n), str(n), points[None], lambda n=n: picture(n)) for n in range(16)])
    assert parts.coarse.counts.tolist() == [1, 2]
    assert parts.coarse.mixtures[1].weights == pytest.approx([0.5, 0.5], abs=0.02)
    for seed in (20, 21):
        assert misses(parts.candidates(Pyramid(picture(seed)), 1), points).max() < 0.01


def test_the_likelihood_map_peaks_at_the_landmark_and_is_low_where_the_image_is_flat(fitted):
    parts, drawing = (
        fitted[0],
        draw_fish(51, span=SPAN, rotation=70, onto=np.full((360, 480, 3), 90, np.uint8)),
    )
    landmark = int(parts.distinctness.argmax())
    logs = cv2.resize(parts.likelihood_map(Pyramid(drawing.image), landmark), (480, 360))
    assert math.dist(cv2.minMaxLoc(logs)[3], drawing.points[landmark]) < 0.03 * SPAN
    assert logs[:40, :40].max() < 0 < logs.max()


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (200, 200)])
def test_blank_and_tiny_images_have_finite_candidates_inside_them(fitted, shape):
    for own in fitted[0].candidates(Pyramid(np.zeros(shape, np.uint8)), 3):
        assert own
        assert all(
            0 <= p.x < shape[1] and 0 <= p.y < shape[0] and math.isfinite(p.log_likelihood) for p in own
        )


def seen_through(drawing, views):
    return [
        Example(
            str(number),
            str(number),
            apply(view, drawing.points)[None],
            lambda view=view: cv2.warpPerspective(
                drawing.image, view, (640, 640), borderMode=cv2.BORDER_REPLICATE
            ),
        )
        for number, view in enumerate(views)
    ]


@pytest.mark.parametrize(
    ("simpler", "transform", "changes"),
    [
        ("none", "isometry", [similarity(1, 90), similarity(1, -90)]),
        ("isometry", "similarity", [similarity(0.55), similarity(1.8)]),
        (
            "similarity",
            "affinity",
            [[[1, 0.6, 0], [0, 1, 0], [0, 0, 1]], [[1, -0.6, 0], [0, 1, 0], [0, 0, 1]]],
        ),
        ("affinity", "homography", [[[1, 0, 0], [0, 1, 0], [x, 0, 1]] for x in (0.0036, -0.0036)]),
    ],
)
def test_each_transform_undoes_views_that_the_simpler_one_cannot(simpler, transform, changes):
    drawing = draw_fish(0, span=SPAN, rotation=0, centre=(240, 180))
    views = [similarity(1, 0, (320, 320)) @ change @ similarity(1, 0, (-240, -180)) for change in changes]
    shape = (drawing.points - drawing.points.mean(axis=0)) / SPAN

    def templates(views, kind):
        specimens, options = cut_specimens(seen_through(drawing, views)), LandmarkOptions(transform=kind)
        learned = fit_gabor_parts(specimens, shape, SIZES, options, np.random.default_rng(0)).templates
        learned = np.array([own.mean(axis=0) for own in learned])
        return learned / np.linalg.norm(learned)

    truth = templates([np.eye(3)], "similarity")
    assert np.vdot(truth, templates(views, transform)).real > 0.95
    assert np.vdot(truth, templates(views, simpler)).real < 0.9


def test_missing_points_and_a_single_image_are_enough(fish):
    gappy = [replace(e, objects=e.objects.copy()) for e in fish]
    for number, example in enumerate(gappy[1:]):
        example.objects[0, number % 3 :: 3] = np.nan
    drawing = draw_fish(52, span=SPAN, rotation=45)
    for examples, least in ((gappy, 0.9), (fish[:1], 0.5)):
        places = fit(examples, transform="homography")[0].candidates(Pyramid(drawing.image), 10)
        assert np.mean(misses(places, drawing.points).min(axis=1) < 0.05) >= least


def test_the_search_climbs_to_the_best_bank_and_validates_on_unseen_groups(fish, fitted):
    wanted = replace(default_bank(SIZES, 50), ratio=GRID["ratio"][0], frequencies=6, orientations=4)
    specimens = cut_specimens([replace(example, group=str(n // 2)) for n, example in enumerate(fish)])
    by_crop = {id(specimen.crop): specimen for specimen in specimens}

    def planted_fit(chosen, bank):
        """A detector that ranks the truth the lower, the more the bank differs from the wanted one."""
        rank = sum(value != getattr(wanted, name) for name, value in vars(bank).items())

        class Planted(type(fitted[0])):
            def candidates(self, image, count, landmarks):
                specimen = by_crop[id(image)]
                assert specimen.example.group not in {other.example.group for other in chosen}
                return [
                    [Candidate(-99, -99, 0, 1, 0, False)] * rank + [Candidate(*point, 0, 1, 0, False)]
                    for point in specimen.points[landmarks]
                ]

        return Planted(*(getattr(fitted[0], field.name) for field in fields(fitted[0])))

    assert search_bank(specimens, SIZES, planted_fit, np.random.default_rng(0), no_progress) == wanted


def test_a_searched_bank_finds_the_landmarks(fish):
    parts, _ = fit(fish[:3], gabor="search")
    drawing = draw_fish(53, span=SPAN, rotation=-60)
    assert (
        np.mean(misses(parts.candidates(Pyramid(drawing.image), 10), drawing.points).min(axis=1) < 0.05)
        >= 0.8
    )


@pytest.mark.parametrize("mirrored", [False, True])
def test_the_parts_of_a_half_hidden_object_vote_for_its_pose(fitted, mirrored):
    parts, shape = fitted
    drawing = draw_fish(54, size=(480, 480), span=SPAN, rotation=120, centre=(240, 240), mirrored=mirrored)
    drawing.image[260:] = 128
    best = propose_poses(parts, shape, Pyramid(drawing.image), 3, mirrors=True)[0]
    assert best.mirrored == mirrored
    assert rotation_of(best.pose) == pytest.approx(120, abs=10)
    visible = drawing.points[:, 1] < 260
    assert np.linalg.norm(apply(best.pose, shape) - drawing.points, axis=1)[visible].mean() < 0.06 * SPAN
    assert len(best.explanation.fragments) == len(best.backers) >= 3
    assert (
        np.linalg.norm(np.median(best.explanation.votes, axis=0) - drawing.points.mean(axis=0)) < 0.08 * SPAN
    )


@pytest.mark.parametrize("change", [{"faintest": np.array([1])}, {"bank": GaborBank(8, frequencies=4)}])
def test_a_detector_whose_arrays_do_not_fit_is_refused(fitted, change):
    with pytest.raises(ValueError, match="has shape"):
        replace(fitted[0], **change)
