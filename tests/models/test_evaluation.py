from dataclasses import dataclass

import numpy as np
import pytest

from models.accuracy.agreement import Measuring
from models.detection import Box, Detection
from models.evaluation import evaluate
from models.examples import Example, TrainingError
from models.landmarks.parts.candidates import Candidate
from models.shapes.measurements import MeasurementPlan
from models.shapes.scales import Scale

NAMES = ("first", "far", "last")
TRUTH = np.array([[20.0, 0], [220, 0], [80, 80]])  # a span of 200, and 100 from first to last


@dataclass
class Planted:
    """Answers image number n, which is filled with n, with answers[n]."""

    answers: list
    names: tuple = NAMES

    def detect(self, image, options):
        assert options.min_confidence == 0
        return self.answers[image[0, 0]][: options.max_objects]


class WithCandidates(Planted):
    def candidates(self, image, count):
        """`first` is right at once, `far` 7 pixels off at the twentieth try, and `last` never near."""
        wrong = [Candidate(900, 900, 0, 1, 0, False)]
        return [
            [Candidate(20, 0, 0, 1, 0, False)],
            [*wrong * 19, Candidate(227, 0, 0, 1, 0, False)],
            wrong * count,
        ]


def found(points, confidence=0.9):
    return Detection(
        confidence,
        False,
        Box(0, 0, 30, 40, 0),
        np.array(points),
        np.ones(len(points)),
        np.ones(len(points), bool),
    )


def examples(*objects):
    return [
        Example(f"{n}.jpg", str(n), np.array(own), lambda n=n: np.full((900, 900), n, np.uint8))
        for n, own in enumerate(objects)
    ]


def by_measure(entries):
    return {(entry.of, entry.threshold): entry for entry in entries}


def test_errors_and_thresholds_of_both_yardsticks():
    report = evaluate(
        Planted([[found(TRUTH + np.array([[4, 0], [0, 8], [-30, 0]]))]]), examples([TRUTH]), NAMES
    )
    assert (report.error.pixels, report.error.percent_of_span, report.found) == (14, 7, 1)
    assert [(each.name, each.pixels) for each in report.landmarks] == [("first", 4), ("far", 8), ("last", 30)]
    assert {measure: round(3 * entry.within) for measure, entry in by_measure(report.thresholds).items()} == {
        ("first_to_last", 0.05): 1,
        ("first_to_last", 0.10): 2,
        ("first_to_last", 0.25): 2,
        ("span", 0.05): 2,
        ("span", 0.10): 2,
        ("span", 0.25): 3,
    }
    assert report.candidates == []


def test_a_miss_scores_the_cap_and_an_unsure_guess_is_scored_but_not_found():
    answers = [[found(TRUTH)], [], [found(TRUTH, 0.2)], [found(TRUTH + 5000)]]
    report = evaluate(Planted(answers), examples(*[[TRUTH]] * 4), NAMES)
    assert (report.found, report.error.percent_of_span) == (0.25, 12.5)
    assert [(worst.image, worst.percent_of_span) for worst in report.worst[:2]] == [
        ("1.jpg", 25),
        ("3.jpg", 25),
    ]


def test_cumulative_match_curves_and_detection_bars():
    matches = by_measure(evaluate(WithCandidates([[], []]), examples([TRUTH], [TRUTH]), NAMES).candidates)
    tight, loose = matches["first_to_last", 0.05], matches["first_to_last", 0.10]
    assert tight.cumulative == [0.3333] * 100
    assert loose.cumulative == [0.3333] * 19 + [0.6667] * 81
    assert [(bars.among, bars.objects) for bars in loose.bars] == [(10, [0, 2, 0, 0]), (100, [0, 0, 2, 0])]


def test_several_objects_are_paired_with_their_own_detections():
    answers = [[found(TRUTH + np.array([1000, 2])), found(TRUTH)]]
    report = evaluate(Planted(answers), examples([TRUTH, TRUTH + np.array([1000, 0])]), NAMES)
    assert (report.images, report.objects, report.found) == (1, 2, 1)
    assert [(worst.object, worst.pixels) for worst in report.worst] == [(1, 2), (0, 0)]


def test_landmarks_are_matched_by_name_and_what_is_left_out_is_said():
    data = examples([TRUTH[[1, 0]]], np.empty((0, 2, 2)))
    report = evaluate(WithCandidates([[found(TRUTH)]]), data, ("far", "first"))
    assert [(each.name, each.pixels) for each in report.landmarks] == [("first", 0), ("far", 0)]
    assert {entry.of for entry in report.thresholds + report.candidates} == {"span"}
    assert "last" in report.notes[0]
    assert report.notes[1].endswith(": 1.")


def test_a_lone_point_is_measured_by_the_detected_box():
    report = evaluate(Planted([[found([[15.0, 10]])]], ("root",)), examples([[[10.0, 10]]]), ("mouth",))
    assert (report.error.pixels, report.error.percent_of_span) == (5, 10)


@pytest.mark.parametrize(
    ("objects", "names", "cause"),
    [(np.empty((0, 3, 2)), NAMES, "No image is marked"), ([TRUTH], "abc", "none of the model's landmarks")],
)
def test_what_cannot_be_scored_is_refused(objects, names, cause):
    with pytest.raises(TrainingError, match=cause):
        evaluate(Planted([]), examples(objects), names)


def test_the_new_figures_are_not_capped_and_count_what_is_lost():
    answers = [[found(TRUTH + np.array([offset, 0]))] for offset in (1, 2, 600)] + [[]]
    report = evaluate(Planted(answers), examples(*[[TRUTH]] * 4), NAMES)
    errors = report.errors
    assert (errors.median.pixels, errors.mean.pixels, errors.p95.pixels) == (2, 201, 600)
    assert (errors.points, errors.lost, errors.unanswered, errors.mean.percent_of_span) == (12, 0.5, 3, 100.5)
    assert report.error.pixels == (1 + 2 + 50 + 50) / 4
    assert [worst.mean and worst.mean.pixels for worst in report.worst] == [600, None, 2, 1]
    assert "mean 201.00 px" in report.summary[0]
    assert "3 points got no answer" in report.summary[1]


def test_a_parked_point_is_not_scored():
    truth = TRUTH + 100
    report = evaluate(Planted([[found(truth)]]), examples([[*truth[:2], (1, 1)]]), NAMES)
    assert (report.errors.points, report.errors.mean.pixels) == (2, 0)
    assert "parked" in report.notes[-1]


def test_limits_of_agreement_are_in_the_users_unit_and_leave_out_what_a_user_would_not_get():
    longer = [TRUTH + np.array([[0, 0], [more, 0], [0, 0]]) for more in (0, 2, 4, 30, 30)]
    answers = [*([found(points)] for points in longer[:3]), [found(longer[3], 0.2)], [found(longer[4])]]
    plan = MeasurementPlan(
        unit="mm", measurements=[{"name": "length", "kind": "distance", "landmarks": NAMES[:2]}]
    )
    measuring = Measuring(plan, {f"{n}.jpg": Scale(0.5) for n in range(4)})  # the last is in pixels
    report = evaluate(Planted(answers), examples(*[[TRUTH]] * 5), NAMES, measuring=measuring)
    (length,) = report.measurements
    assert (length.unit, length.objects, length.empty, length.typical) == ("mm", 3, 1, 100)
    reach = 4.302653 * (4 / 3) ** 0.5  # Student's t for two degrees of freedom
    assert (length.bias, length.lower, length.upper) == pytest.approx((1, 1 - reach, 1 + reach))
    assert report.summary[-1].startswith("length: bias +1.0 mm, 95% limits of agreement -4.0 to +6.0 mm")
