"""The paper's pipelines and experiments. Pipelines with one matcher share its matches."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.interpolate import RBFInterpolator

from benchmarks.harness import ALWAYS_ANSWER
from benchmarks.roots.default import percent_correct
from benchmarks.roots.parts import Part, View, is_within, posed_views, turned_views
from models.arrays import Floats
from models.context.alignment.survey import Survey, drawn_survey, read_photos, survey_roots
from models.context.fragments import APART, ContextFragment, dncc_patches, select
from models.context.options import ContextOptions
from models.context.voting.voter import Voter, fit_direct_voter, fit_voter
from models.detection import Detector
from models.examples import no_progress
from models.geometry.pyramid import Pyramid
from models.geometry.transforms import apply, scale_of

ROTATIONS = (0, 15, 30, 45, 60, 90)
SCALES = (0.5, 0.7, 1.0, 1.4, 2.0)
POSED_IMAGES, SWEPT_IMAGES = 15, 4  # for each part
SAMPLED_PATCHES = 40  # for each part, of any entropy
DEFAULT = "Fragments as landmarks"
PIPELINES: dict[str, tuple[str, dict[str, Any]]] = {  # the matcher, and how its matches vote
    "Direct DNCC": ("direct DNCC", {}),
    "Direct SIFT": ("direct SIFT", {}),
    "DNCC, single, maximum likelihood": ("DNCC", {"candidates": "single", "consensus": "maximum_likelihood"}),
    "DNCC, single, mean shift": ("DNCC", {"candidates": "single"}),
    "DNCC, pairs, mean shift": ("DNCC", {}),
    "SIFT, pairs, maximum likelihood": ("SIFT, chi-square", {"consensus": "maximum_likelihood"}),
    "SIFT, pairs, mean shift": ("SIFT, chi-square", {}),
    "SIFT, triples, mean shift": ("SIFT, chi-square", {"candidates": "triples"}),
}
OTHER_DISTANCES = {"SIFT, Euclidean": "euclidean", "SIFT, EMD-L1": "emd_l1"}


@dataclass(frozen=True)
class Truth:
    """Where fragments belong in a test image: a thin-plate spline through the set's landmarks says so."""

    weights: Floats  # (fragments, landmarks), to apply to that image's landmarks
    sides: Floats  # (fragments,), in units

    @classmethod
    def of(cls, part: Part, survey: Survey, fragments: Sequence[ContextFragment]) -> "Truth":
        marks = {example.name: example.objects[0] for example in part.data.train}
        photos, weights = {photo.image: photo for photo in survey.photos}, []
        for cutout in (fragment.cutout for fragment in fragments):
            photo, unit = photos[cutout.image], scale_of(cutout.pose)
            known = marks[photo.example.name] / photo.step / unit
            spline = RBFInterpolator(known, np.eye(len(known)), smoothing=0.1)
            weights.append(spline(cutout.pose[None, :2, 2] / unit)[0])
        return cls(np.array(weights), np.array([fragment.cutout.width for fragment in fragments]))

    def matched(self, part: Part, view: View, points: Floats) -> list[bool]:
        box = part.boxes[view.example.name]
        sides = self.sides * np.sqrt(box.width * box.height)
        rows = zip(view.back(points), self.weights @ view.example.objects[0], sides, strict=True)
        return [is_within(point, centre, (side, side)) for point, centre, side in rows]


def measure_paper(part: Part, default: Detector, views: Sequence[View]) -> dict[str, Any]:
    rng = np.random.default_rng(0)
    photos = read_photos(part.training(), [part.root], rng, no_progress)
    survey = survey_roots(photos, [part.root], "gradient", rng, no_progress)
    patches = dncc_patches(survey)
    fragments = select(patches, ContextOptions().entropy_threshold, APART)
    sample = [patches[index] for index in rng.permutation(len(patches))[:SAMPLED_PATCHES]]
    alone = drawn_survey(photos, part.root)
    voters = {
        "direct DNCC": fit_direct_voter(alone, ContextOptions(pipeline="direct", matcher="dncc")),
        "direct SIFT": fit_direct_voter(alone, ContextOptions(pipeline="direct")),
        "DNCC": _voter(survey, fragments, matcher="dncc"),
        "SIFT, chi-square": _voter(survey, fragments),
    }
    sift, truth, few = voters["SIFT, chi-square"], Truth.of(part, survey, fragments), views[:SWEPT_IMAGES]
    more = voters | {
        name: replace(sift, matcher=replace(sift.matcher, distance=distance))
        for name, distance in OTHER_DISTANCES.items()
    }

    def trial(chosen: dict[str, Voter], seen: Sequence[View]) -> dict[str, dict[str, float]]:
        figures = _trial(part, chosen, truth, seen)
        figures["roots"][DEFAULT] = percent_correct(part, default, seen)
        return figures

    return {
        "plain": trial(voters, views),
        "posed": trial(voters, posed_views(views[:POSED_IMAGES])),
        "rotation": {str(degrees): trial(more, turned_views(few, degrees, 1)) for degrees in ROTATIONS},
        "scale": {str(scale): trial(voters, turned_views(few, 0, scale)) for scale in SCALES},
        "entropy": _entropies(part, survey, sample, few),
    }


def _voter(survey: Survey, fragments: Sequence[ContextFragment], **options: Any) -> Voter:
    return fit_voter(fragments, survey, ContextOptions(pipeline="voting", **options))


def _trial(
    part: Part, voters: dict[str, Voter], truth: Truth, views: Sequence[View]
) -> dict[str, dict[str, float]]:
    """Percent correct: of the roots by pipeline, and of the fragments by matcher."""
    outcomes: dict[str, dict[str, list[bool]]] = {"roots": {}, "fragments": {}}
    for view in views:
        image = Pyramid(view.image)
        seen = {name: voter.sight(image) for name, voter in voters.items()}
        for name, (matcher, changes) in PIPELINES.items():
            found = replace(voters[matcher], **changes).vote(*seen[matcher], ALWAYS_ANSWER)
            outcomes["roots"].setdefault(name, []).append(part.is_correct(view, found))
        for name, (sightings, to_image) in seen.items():
            if not name.startswith("direct"):
                points = apply(to_image, sightings.points[np.argsort(sightings.fragments)])
                outcomes["fragments"].setdefault(name, []).extend(truth.matched(part, view, points))
    return {
        kind: {name: 100 * np.mean(each) for name, each in rows.items()} for kind, rows in outcomes.items()
    }


def _entropies(
    part: Part, survey: Survey, fragments: Sequence[ContextFragment], views: Sequence[View]
) -> list[tuple[float, float]]:
    """Each fragment's entropy, and the percentage of images in which SIFT finds it."""
    voter, truth, matched = _voter(survey, fragments), Truth.of(part, survey, fragments), []
    for view in views:
        sightings, to_image = voter.sight(Pyramid(view.image))
        matched.append(
            truth.matched(part, view, apply(to_image, sightings.points[np.argsort(sightings.fragments)]))
        )
    return list(
        zip((fragment.entropy for fragment in fragments), 100 * np.mean(matched, axis=0), strict=True)
    )
