"""The paper's pipelines: each fragment is matched alone, and the matches vote for the root."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from models.arrays import Floats, Image, Indices, require_range, require_shape
from models.context.alignment.survey import Photo, Survey
from models.context.fragments import ContextFragment, layout_of
from models.context.options import Candidates, Consensus, ContextOptions
from models.context.roots import box_at, root_detection
from models.context.voting.matching import SCALES, UNIT, Cutout, DnccMatcher, SiftMatcher, Sightings
from models.detection import Detection, DetectOptions, Explanation
from models.geometry.mean_shift import clusters, maximum_likelihood
from models.geometry.pyramid import Pyramid, to_grey
from models.geometry.transforms import scale_of, similarity
from models.geometry.voting import Layout, Votes, pair_votes, single_votes, triple_votes
from models.learning.augmentation import clutter

RESIZED = 2.2  # how far an image's size may differ from the usual before the root is taken to follow it
MOST_SIDE = 512  # pixels along a square of the searched area
MOST_MATCHES = 12  # for each fragment
STRETCH = 1.4  # how far a vote's scale may lie beyond those at which fragments are matched
BACKING = 0.3  # units between a match and the place that a pose gives its fragment
TRIALS = 6  # images, with the object and without, that calibrate the confidence


@dataclass(frozen=True)
class Consent:
    """One place for the root, in the pixels that were searched."""

    pose: Floats
    evidence: float
    backers: Indices  # into the sightings
    votes: Floats  # (votes, 2)


@dataclass(frozen=True)
class Voter:
    """With the root as its only fragment, this is the paper's direct matching."""

    matcher: DnccMatcher | SiftMatcher
    layout: Layout  # in units
    sides: Floats  # (fragments, 2), in units
    candidates: Candidates
    consensus: Consensus
    size: Floats  # the root's width and height, in units
    unit: float  # pixels, in a usual training image
    unit_share: float  # the same over sqrt(image area)
    doubt: float = 0.0  # evidence at which the confidence is a half
    slope: float = 1.0

    def __post_init__(self) -> None:
        require_shape("offsets", self.layout.offsets, len(self.matcher), 2)
        require_shape("sides", self.sides, len(self.matcher), 2)
        require_shape("size", self.size, 2)
        require_range(
            "sizes", np.array([*self.size, *self.sides.flat, self.unit, self.unit_share]), 1e-6, 1e6
        )

    def detect(self, image: Image, options: DetectOptions) -> list[Detection]:
        return self.vote(*self.sight(Pyramid(to_grey(image)), options.max_objects), options)

    def sight(self, image: Pyramid, count: int = 1) -> tuple[Sightings, Floats]:
        """Each fragment's best places in a shrunk image, and the transform back from there.

        The root is taken to keep its size in pixels, unless the image's own size is far from usual.
        """
        side = math.sqrt(image.width * image.height)
        unit = np.clip(self.unit, self.unit_share * side / RESIZED, self.unit_share * side * RESIZED)
        step = max(unit / UNIT, side / MOST_SIDE, max(image.width, image.height) / (8 * MOST_SIDE))
        small, to_image = image.shrunk(step)
        return self.matcher.match(small, min(count, MOST_MATCHES)), to_image

    def vote(self, sightings: Sightings, to_image: Floats, options: DetectOptions) -> list[Detection]:
        detections = []
        for consent in self._consents(sightings, options.max_objects):
            confidence = float(expit(self.slope * (consent.evidence - self.doubt)))
            if confidence >= options.min_confidence:
                explanation = self._explain(consent, sightings, to_image) if options.explain else None
                detections.append(
                    root_detection(to_image @ consent.pose, self.size, confidence, confidence, explanation)
                )
        return detections

    def evidence(self, image: Pyramid) -> float:
        return self._consents(self.sight(image)[0], 1)[0].evidence

    def _votes(self, sightings: Sightings) -> Votes:
        """Single fragments also vote where no pair or triple gives a likely scale."""
        if self.candidates != "single":
            votes = (pair_votes if self.candidates == "pairs" else triple_votes)(self.layout, sightings)
            likely = (votes.scales > UNIT * SCALES[0] / STRETCH) & (
                votes.scales < UNIT * SCALES[-1] * STRETCH
            )
            if likely.any():
                return votes[likely]
        votes = single_votes(Layout(UNIT * self.layout.offsets, UNIT**2 * self.layout.covariances), sightings)
        return replace(votes, turns=UNIT * (sightings.turns if len(self.matcher) == 1 else votes.turns))

    def _consents(self, sightings: Sightings, count: int) -> list[Consent]:
        """Best first, at separate places, and never none."""
        votes = self._votes(sightings)
        if self.consensus == "maximum_likelihood":
            return [self._consent(maximum_likelihood(votes.points, votes.covariances), votes, sightings)]
        kept: list[Consent] = []
        for cluster in clusters(votes.points, votes.covariances, most=3 * count):
            apart = (np.linalg.norm(cluster.centre - k.pose[:2, 2]) / scale_of(k.pose) for k in kept)
            if len(kept) < count and all(distance > 1 for distance in apart):
                kept.append(self._consent(cluster.centre, votes[cluster.members], sightings))
        return sorted(kept, key=lambda consent: -consent.evidence)

    def _consent(self, centre: Floats, votes: Votes, sightings: Sightings) -> Consent:
        """Votes for one place may differ in rotation and scale. The one that most matches back decides."""
        learned, seen = (
            -self.layout.offsets[sightings.fragments] @ [1, 1j],
            (sightings.points - centre) @ [1, 1j],
        )
        backing = np.abs(seen / votes.turns[:, None] - learned) < BACKING
        backers = np.flatnonzero(backing[best := backing.sum(axis=1).argmax()])
        turn = votes.turns[backing[best][votes.voters].all(axis=1) | (np.arange(len(votes)) == best)].mean()
        evidence = sightings.similarities[backers].clip(0).sum() / len(self.matcher)
        pose = similarity(abs(turn), -np.angle(turn, deg=True), centre)
        return Consent(pose, float(evidence), backers, votes.points)

    def _explain(self, consent: Consent, sightings: Sightings, to_image: Floats) -> Explanation:
        pose, step = to_image @ consent.pose, scale_of(to_image)
        boxes = (
            box_at(pose, self.sides[sightings.fragments[index]], step * sightings.points[index])
            for index in consent.backers
        )
        return Explanation(tuple(boxes), step * consent.votes)


def fit_voter(fragments: Sequence[ContextFragment], survey: Survey, options: ContextOptions) -> Voter:
    return _voter([fragment.cutout for fragment in fragments], layout_of(fragments), survey, options)


def _voter(cutouts: Sequence[Cutout], layout: Layout, survey: Survey, options: ContextOptions) -> Voter:
    units = [(site.photo, scale_of(site.pose)) for site in survey.sites]
    matcher = (
        DnccMatcher.of(cutouts) if options.matcher == "dncc" else SiftMatcher.of(cutouts, options.distance)
    )
    return Voter(
        matcher,
        layout,
        np.array([(cutout.width, cutout.height) for cutout in cutouts]),
        "single" if options.pipeline == "direct" else options.candidates,
        options.consensus,
        survey.size,
        float(np.median([unit * photo.step for photo, unit in units])),
        float(np.median([unit / math.sqrt(photo.image.width * photo.image.height) for photo, unit in units])),
    )


def fit_direct_voter(survey: Survey, options: ContextOptions) -> Voter:
    """The first drawn root as its own only fragment."""
    cutout = Cutout(survey.sites[0].photo.image, survey.sites[0].pose, *survey.size)
    return _voter([cutout], Layout(np.zeros((1, 2)), np.eye(2)[None] / 100), survey, options)


def calibrated(voter: Voter, photos: Sequence[Photo], rng: np.random.Generator) -> Voter:
    """Doubt lies between the evidence in the photos and that in pictures of nothing."""
    side = int(np.clip(voter.unit / voter.unit_share, 64, 640))
    false = max(voter.evidence(Pyramid(clutter(rng, side))) for _ in range(TRIALS))
    true = np.median([voter.evidence(photo.image) for photo in photos[-TRIALS:]])
    gap = max(true - false, 0.05)
    return replace(voter, doubt=float(false + gap / 4), slope=float(6 / gap))
