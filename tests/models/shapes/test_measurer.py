import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from models.geometry.transforms import apply, similarity
from models.shapes.measurements import MeasurementPlan
from models.shapes.measurer import Measurer, unit_of
from models.shapes.scales import Scale

NAMES = ("a", "b", "c", "d")
BOX = np.array([[10.0, 10], [50, 10], [50, 40], [10, 40]])
SIZE = (640, 480)
KINDS = {
    "distance": "ac",
    "path": "abc",
    "angle": "bac",
    "ratio": "abbc",
    "area": "abcd",
    "centroid_size": "",
}
EVERY_KIND = [{"name": kind, "kind": kind, "landmarks": list(names)} for kind, names in KINDS.items()]
RULER = {"landmarks": ["a", "b"], "length": 10}


def measure(points, own=None, **plan):
    measurer = Measurer(MeasurementPlan(measurements=EVERY_KIND, **plan), NAMES)
    return measurer.measure(points[None], [measurer.scale(points, SIZE, own)])[0]


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.floats(-180, 180), st.floats(0.1, 10), st.sampled_from([1, -1]))
def test_each_kind_is_the_same_in_any_pose_once_scaled(degrees, zoom, hand):
    points = apply(similarity(zoom, degrees, (300, -20)), BOX * [hand, 1])
    expected = [25, 35, math.degrees(math.atan(3 / 4)), 4 / 3, 300, 25]
    assert measure(points, Scale(0.5 / zoom)) == pytest.approx(expected)


def test_only_what_needs_a_missing_point_is_empty():
    points = np.where([[0], [0], [0], [1]], np.nan, BOX)
    assert np.isnan(measure(points)).tolist() == [False, False, False, False, True, True]


def test_an_angle_or_ratio_of_coinciding_points_is_empty():
    assert np.isnan(measure(BOX[[0, 0, 0, 3]])[2:4]).all()


def test_a_ruler_gives_the_scale_and_lengths_are_empty_without_it():
    assert measure(BOX, ruler=RULER)[[0, 5]] == pytest.approx([12.5, 0.25 * 20 * 2**0.5])  # c and d alone
    lost = np.where([[0], [1], [0], [0]], np.nan, BOX)
    assert np.isnan(measure(lost, ruler=RULER)[0])
    assert measure(lost, ruler=RULER, scale=2)[0] == 100


@pytest.mark.parametrize(
    ("plan", "own", "expected"),
    [
        ({"unit": "mm"}, None, None),
        ({}, Scale(2), Scale(2, "units", "labels")),
        ({"unit": "mm", "ruler": RULER, "scale": 3}, Scale(2), Scale(2, "mm", "labels")),
        ({"unit": "mm", "ruler": RULER, "scale": 3}, Scale(2, "mm", "image"), Scale(0.25, "mm", "ruler")),
        ({"unit": "cm", "scale": 3}, Scale(2, "mm", "image"), Scale(0.2, "cm", "image")),
        ({"unit": "µm"}, Scale(2, "mm"), Scale(2000, "µm", "labels")),
        ({"unit": "cubits"}, Scale(2, "mm"), Scale(2, "mm", "labels")),
        ({"unit": "px"}, Scale(2), None),
        ({"unit": "mm", "scale": 3, "scale_image_size": (480, 640)}, None, Scale(3, "mm", "set")),
        ({"unit": "mm", "scale": 3, "scale_image_size": (320, 240)}, None, None),
    ],
)
def test_which_scale_counts(plan, own, expected):
    assert Measurer(MeasurementPlan(**plan), NAMES).scale(BOX, SIZE, own) == expected


def test_units():
    assert [unit_of(kind, Scale(1, "mm")) for kind in KINDS] == ["mm", "mm", "degrees", "", "mm²", "mm"]
    assert unit_of("area", None) == "px²"


@pytest.mark.parametrize(
    ("plan", "cause"),
    [
        ({"measurements": [{"name": "x", "kind": "angle", "landmarks": ["a", "b"]}]}, "needs 3 landmarks"),
        ({"measurements": [{"name": "x", "kind": "distance", "landmarks": ["a", "a"]}]}, "twice"),
        ({"measurements": [{"name": "Image", "kind": "centroid_size"}]}, "another column"),
        ({"measurements": EVERY_KIND * 2}, "two measurements are named"),
        ({"scale": 0}, "greater than"),
        ({"unit": "px", "scale": 2}, "other than px"),
    ],
)
def test_a_plan_that_makes_no_sense_is_refused(plan, cause):
    with pytest.raises(ValidationError, match=cause):
        MeasurementPlan(**plan)


def test_a_plan_over_another_converts_its_scales_or_leaves_them_their_unit():
    base = MeasurementPlan(unit="mm", measurements=EVERY_KIND[:2], ruler=RULER, scale=3)
    own = {"name": "Path", "kind": "distance", "landmarks": ["a", "d"]}
    merged = MeasurementPlan(unit="cm", measurements=[own]).over(base).as_quantities()
    assert [each.name for each in merged.measurements] == ["distance", "Path"]
    assert (merged.scale, merged.ruler.length) == pytest.approx((0.3, 1))
    assert MeasurementPlan().over(base).as_quantities() == base.as_quantities()
    assert MeasurementPlan(unit="cubits").over(base).set_scale == Scale(3, "mm", "set")
    assert MeasurementPlan(scale=5).over(base).model_dump(include={"unit", "scale", "ruler"}) == {
        "unit": "mm",
        "scale": 5,
        "ruler": None,
    }
    bare = MeasurementPlan(without=["scale", "ruler", "path"]).over(base)
    assert (bare.scale, bare.ruler, [each.name for each in bare.measurements]) == (None, None, ["distance"])


@pytest.mark.parametrize("plan", [{}, {"ruler": RULER}, {"scale": 2}, {"unit": "px"}])
def test_oblong_pixels_are_measured_in_true_proportions(plan):
    np.testing.assert_allclose(measure(BOX / [4, 1], Scale.of_pixels(4), **plan), measure(BOX, **plan))


@pytest.mark.parametrize("unit", ["mm", "MM", "millimeters", "Millimetre"])
def test_units_convert_however_they_are_spelled(unit):
    assert Scale(0.004, unit).in_unit("microns") == Scale(4, "microns")
    assert Scale(25.4, unit).in_unit("inches").per_pixel == 1


def test_a_flat_shape_measures_the_same_wherever_it_lies_in_space():
    kinds = {
        "distance": "ab",
        "path": "abc",
        "angle": "abc",
        "ratio": "abcd",
        "area": "abcd",
        "centroid_size": "",
    }
    plan = MeasurementPlan(
        measurements=[{"name": k, "kind": k, "landmarks": list(v)} for k, v in kinds.items()]
    )
    random, measurer = np.random.default_rng(0), Measurer(plan, tuple("abcd"))
    flat, (turn, _) = random.normal(size=(5, 4, 2)), np.linalg.qr(random.normal(size=(3, 3)))
    assert np.allclose(measurer.measure_in_space(flat @ turn[:2] + 7), measurer.measure(flat, [None] * 5))
