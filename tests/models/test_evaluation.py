from dataclasses import dataclass

import numpy as np
import pytest

from models.detection import Box, Detection
from models.evaluation import evaluate
from models.examples import Example, TrainingError
from models.landmarks.parts.candidates import Candidate

NAMES = ("first", "far", "last")
TRUTH = np.array([[0.0, 0], [200, 0], [60, 80]])  # a span of 200, and 100 from first to last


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
            [Candidate(0, 0, 0, 1, 0, False)],
            [*wrong * 19, Candidate(207, 0, 0, 1, 0, False)],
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
        Example(f"{n}.jpg", str(n), np.array(own), lambda n=n: np.full((9, 9), n, np.uint8))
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
