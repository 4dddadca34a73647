"""The paper's pipelines, on copies of one picture in known poses."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from pydantic import ValidationError

from benchmarks.harness import ALWAYS_ANSWER, turn_image
from models.context.fragments import ContextFragment, entropy, select
from models.context.model import ContextModel
from models.context.options import ContextOptions, RootBox
from models.context.training import train_context
from models.context.voting.matching import Cutout
from models.detection import DetectOptions
from models.examples import Example
from models.geometry.pyramid import Pyramid
from models.geometry.transforms import apply, similarity
from store.models.tree import TreeReader, flatten

ROOT = np.array([105.0, 95.0])
BOX = RootBox(image="0", x=90, y=80, width=30, height=30)


def scene(seed=0):
    return cv2.resize(
        np.random.default_rng(seed).integers(256, size=(28, 28), dtype=np.uint8),
        (200, 200),
        interpolation=cv2.INTER_CUBIC,
    )


def learn(**options):
    pictures = [np.roll(scene(), 3 * number, axis=1) for number in range(3)]
    examples = [Example(str(n), str(n), np.empty((0, 0, 2)), lambda p=p: p) for n, p in enumerate(pictures)]
    return train_context(examples, [BOX], ContextOptions(**options))


def miss(voter, image, matrix):
    return np.linalg.norm(voter.detect(image, ALWAYS_ANSWER)[0].points[0] - apply(matrix, ROOT))


@pytest.fixture(scope="module")
def sift():
    model, report = learn(pipeline="voting")
    assert len(report.fragments) == 24
    arrays = bytearray()
    tree = json.loads(json.dumps(flatten(model, arrays)))
    return TreeReader(memoryview(arrays)).read(ContextModel, tree).pipeline


@pytest.mark.parametrize("distance", ["chi_square", "euclidean", "emd_l1"])
def test_sift_pairs_find_the_root_turned_and_scaled(sift, distance):
    image, matrix = turn_image(scene(), 115, 1.3)
    voter = replace(sift, matcher=replace(sift.matcher, distance=distance))
    (found,) = voter.detect(image, DetectOptions(explain=True))
    assert np.linalg.norm(found.points[0] - apply(matrix, ROOT)) < 3
    assert (found.box.rotation, found.box.width) == pytest.approx((115, 39), abs=3)
    assert len(found.explanation.fragments) > 12
    assert np.linalg.norm(np.median(found.explanation.votes, axis=0) - found.points[0]) < 2


@pytest.mark.parametrize("scale", [0.5, 1.9])
def test_sift_is_as_exact_at_half_and_double_size(sift, scale):
    assert miss(replace(sift, root=None), *turn_image(scene(), 30, scale)) < 1.5 * scale


def test_the_root_s_own_look_corrects_the_votes(sift):
    image, moved = scene(), similarity(1, 0, (6, 0))
    image[75:115, 91:131] = scene()[75:115, 85:125]
    assert miss(sift, image, moved) < 2 < 4 < miss(replace(sift, root=None), image, moved)


def test_single_fragments_cannot_follow_a_turn(sift):
    single = replace(sift, candidates="single")
    assert miss(single, scene(), np.eye(3)) < 3 < 15 < miss(single, *turn_image(scene(), 90))


def test_triples_follow_a_shear(sift):
    shear = np.array([[1.1, 0.25, -20], [0, 0.9, 10], [0, 0, 1]])
    assert (
        miss(replace(sift, candidates="triples"), cv2.warpAffine(scene(), shear[:2], (240, 200)), shear) < 3
    )


def test_mean_shift_ignores_the_wrong_matches_that_drag_the_likelihood(sift):
    image = scene()
    image[:90] = scene(1)[:90]
    single = replace(sift, candidates="single")
    assert (
        miss(single, image, np.eye(3))
        < 3
        < miss(replace(single, consensus="maximum_likelihood"), image, np.eye(3))
    )


def test_two_copies_give_two_roots_and_a_stranger_none(sift):
    found = sift.detect(np.hstack([scene(), scene()]), DetectOptions(max_objects=3))
    assert sorted(each.box.cx for each in found) == pytest.approx([105, 305], abs=3)
    assert sift.detect(scene(5), DetectOptions()) == []
    assert len(sift.detect(np.zeros((1, 1), np.uint8), ALWAYS_ANSWER)) == 1


def test_direct_sift_follows_a_turn_and_direct_dncc_only_a_shift():
    direct_sift, direct_dncc = (learn(pipeline="direct", matcher=matcher)[0] for matcher in ("sift", "dncc"))
    assert miss(direct_dncc, np.roll(scene(), 17, axis=0), similarity(1, 0, (0, 17))) < 1.5
    assert miss(direct_sift, *turn_image(scene(), 80)) < 5 < miss(direct_dncc, *turn_image(scene(), 80))


def test_entropy_drops_flat_patches_however_steady():
    assert entropy(np.arange(256, dtype=np.uint8)) == pytest.approx(np.log(256))
    picture = scene()
    picture[:, :100] = 128
    image = Pyramid(picture)
    patches = [
        ContextFragment(Cutout(image, similarity(24, 0, (x, y)), 1, 1), 1, np.array([x, y]), x * np.eye(2))
        for x in (50, 150)
        for y in (40, 80, 120, 160)
    ]
    assert [patch.offset[0] for patch in select(patches, 3.5, 1)] == [150] * 4
    assert [patch.offset[0] for patch in select(patches, 0, 1)] == [50] * 4 + [150] * 4


@pytest.mark.parametrize(
    "options",
    [
        {"matcher": "dncc"},
        {"pipeline": "voting", "hands": "one"},
        {"pipeline": "direct", "candidates": "triples"},
    ],
)
def test_an_option_that_would_do_nothing_is_refused(options):
    with pytest.raises(ValidationError, match="needs `pipeline`"):
        ContextOptions(**options)
