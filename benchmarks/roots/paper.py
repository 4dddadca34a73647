"""The paper's pipelines and experiments. Pipelines with one matcher share its matches."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.interpolate import RBFInterpolator

from benchmarks.harness import ALWAYS_ANSWER
from benchmarks.roots.parts import Part, View, is_within, posed_views, turned_views
from models.arrays import Floats
from models.context.alignment.root_alignment import RootAlignment, align_roots, drawn_alignment, read_photos
from models.context.fragments import APART, ContextFragment, dncc_patches, select
from models.context.options import ContextOptions
from models.context.voting.training import fit_direct_voter, fit_voter
from models.context.voting.voter import Voter
from models.examples import no_progress
from models.geometry.pyramid import Pyramid, to_grey
from models.geometry.transforms import apply, scale_of

ROTATIONS = (0, 15, 45, 90)
SCALES = (0.5, 1.0, 2.0)
POSED_IMAGES, SWEPT_IMAGES = 15, 4  # for each part
SAMPLED_PATCHES = 40  # for each part, of any entropy
PIPELINES: dict[str, tuple[str, dict[str, Any]]] = {  # the matcher, and how its matches vote
    "Direct DNCC": ("direct DNCC", {}),
    "Direct SIFT": ("direct SIFT", {}),
    "DNCC, single, maximum likelihood": ("DNCC", {"candidates": "single", "consensus": "maximum_likelihood"}),
    "DNCC, single, mean shift": ("DNCC", {"candidates": "single"}),
    "DNCC, pairs, mean shift": ("DNCC", {}),
    "SIFT, pairs, maximum likelihood": (
        "SIFT, chi-square",
        {"consensus": "maximum_likelihood", "root": None},
    ),
    "SIFT, pairs, mean shift": ("SIFT, chi-square", {"root": None}),
    "SIFT, triples, mean shift": ("SIFT, chi-square", {"candidates": "triples", "root": None}),
    "SIFT, pairs, mean shift, root template": ("SIFT, chi-square", {}),
}
OTHER_DISTANCES = {"SIFT, Euclidean": "euclidean", "SIFT, EMD-L1": "emd_l1"}


@dataclass(frozen=True)
class Truth:
    """Where fragments belong in a test image: a thin-plate spline through the set's landmarks says so."""

    weights: Floats  # (fragments, landmarks), to apply to that image's landmarks
    sides: Floats  # (fragments,), in units

    @classmethod
    def of(cls, part: Part, alignment: RootAlignment, fragments: Sequence[ContextFragment]) -> "Truth":
        marks = {example.name: example.objects[0] for example in part.data.train}
        photos, weights = {photo.image: photo for photo in alignment.photos}, []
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


def measure_paper(part: Part, views: Sequence[View]) -> dict[str, Any]:
    rng = np.random.default_rng(0)
    photos = read_photos(part.training(), [part.root], rng, no_progress)
    alignment = align_roots(photos, [part.root], "gradient", rng, no_progress)
    patches = dncc_patches(alignment)
    fragments = select(patches, ContextOptions().entropy_threshold, APART)
    sample = [patches[index] for index in rng.permutation(len(patches))[:SAMPLED_PATCHES]]
    alone = drawn_alignment(photos, part.root)
    voters = {
        "direct DNCC": fit_direct_voter(alone, ContextOptions(pipeline="direct", matcher="dncc")),
        "direct SIFT": fit_direct_voter(alone, ContextOptions(pipeline="direct")),
        "DNCC": _voter(alignment, fragments, matcher="dncc"),
        "SIFT, chi-square": _voter(alignment, fragments),
    }
    sift, truth, few = voters["SIFT, chi-square"], Truth.of(part, alignment, fragments), views[:SWEPT_IMAGES]
    more = voters | {
        name: replace(sift, matcher=replace(sift.matcher, distance=distance))
        for name, distance in OTHER_DISTANCES.items()
    }

    def trial(chosen: dict[str, Voter], seen: Sequence[View]) -> dict[str, dict[str, float]]:
        return _trial(part, chosen, truth, seen)

    return {
        "plain": trial(voters, views),
        "posed": trial(voters, posed_views(views[:POSED_IMAGES])),
        "rotation": {str(degrees): trial(more, turned_views(few, degrees, 1)) for degrees in ROTATIONS},
        "scale": {str(scale): trial(voters, turned_views(few, 0, scale)) for scale in SCALES},
        "entropy": _entropies(part, alignment, sample, few),
    }


def _voter(alignment: RootAlignment, fragments: Sequence[ContextFragment], **options: Any) -> Voter:
    return fit_voter(fragments, alignment, ContextOptions(pipeline="voting", **options))


def _trial(
    part: Part, voters: dict[str, Voter], truth: Truth, views: Sequence[View]
) -> dict[str, dict[str, float]]:
    """Percent correct: of the roots by pipeline, and of the fragments by matcher."""
    outcomes: dict[str, dict[str, list[bool]]] = {"roots": {}, "fragments": {}}
    for view in views:
        image = Pyramid(to_grey(view.image))
        seen = {name: voter.match(image) for name, voter in voters.items()}
        for name, (matcher, changes) in PIPELINES.items():
            found = replace(voters[matcher], **changes).vote(image, *seen[matcher], ALWAYS_ANSWER)
            outcomes["roots"].setdefault(name, []).append(part.is_correct(view, found))
        for name, (matches, to_image) in seen.items():
            if not name.startswith("direct"):
                points = apply(to_image, matches.points[np.argsort(matches.fragments)])
                outcomes["fragments"].setdefault(name, []).extend(truth.matched(part, view, points))
    return {
        kind: {name: 100 * np.mean(each) for name, each in rows.items()} for kind, rows in outcomes.items()
    }


def _entropies(
    part: Part, alignment: RootAlignment, fragments: Sequence[ContextFragment], views: Sequence[View]
) -> list[tuple[float, float]]:
    """Each fragment's entropy, and the percentage of images in which SIFT finds it."""
    voter, truth, matched = _voter(alignment, fragments), Truth.of(part, alignment, fragments), []
    for view in views:
        matches, to_image = voter.match(Pyramid(to_grey(view.image)))
        matched.append(
            truth.matched(part, view, apply(to_image, matches.points[np.argsort(matches.fragments)]))
        )
    return list(
        zip((fragment.entropy for fragment in fragments), 100 * np.mean(matched, axis=0), strict=True)
    )
