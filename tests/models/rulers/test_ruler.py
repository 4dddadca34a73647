import cv2
import numpy as np
import pytest

from app.demo.samples import fish_examples
from benchmarks.shapes.rulers import clicked, with_ruler
from models.geometry.pyramid import to_grey
from models.rulers.ruler import train_ruler

PHOTOS = [cv2.resize(example.load(), (640, 480)) for example in fish_examples(range(4))]
MARKS = [(0, 30), (30, 0), (10, 30), (0, 30)]  # people click either end first, and not always the same marks


@pytest.fixture(scope="module")
def learned():
    rng, scales = np.random.default_rng(0), []
    for seed, (photo, marks) in enumerate(zip(PHOTOS, MARKS, strict=True)):
        drawn, _, ticks = with_ruler(photo, seed)
        scales.append(
            clicked(drawn, ticks[list(marks)] + rng.normal(0, 0.8, (2, 2)), abs(marks[1] - marks[0]))
        )
    return train_ruler(scales, "mm")


def test_the_scale_is_read_at_any_place_turn_and_size_more_finely_than_it_was_clicked(learned):
    ruler, report = learned
    assert (report.found, report.images) == (4, 4) and report.worst_error < 0.5
    for seed in range(200, 206):
        photo, per_pixel, _ = with_ruler(PHOTOS[seed % 4], seed, sizes=(3, 9.5))
        assert ruler.read(to_grey(photo))[0] == pytest.approx(per_pixel, rel=0.002)


def test_no_scale_is_read_where_there_is_no_ruler(learned):
    stripes = np.tile(np.repeat(np.uint8([30, 220, 220, 220]), 2), (480, 80))
    assert [learned[0].read(each) for each in (to_grey(PHOTOS[0]), stripes, stripes * 0)] == [None] * 3


def test_points_that_were_clicked_on_no_ruler_teach_none():
    rng = np.random.default_rng(0)
    assert (
        train_ruler([clicked(photo, rng.uniform(100, 400, (2, 2)), 10) for photo in PHOTOS[:3]], "mm")[0]
        is None
    )
