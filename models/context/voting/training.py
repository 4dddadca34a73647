"""Making a voter of the chosen fragments, or of the root alone."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from models.context.alignment.root_alignment import Photo, RootAlignment
from models.context.fragments import ContextFragment, layout_of
from models.context.options import ContextOptions
from models.context.voting.matching import Cutout, DnccMatcher
from models.context.voting.root_template import RootTemplate
from models.context.voting.sift_matcher import SiftMatcher
from models.context.voting.voter import Voter
from models.geometry.pyramid import Pyramid
from models.geometry.transforms import scale_of
from models.geometry.voting import Layout
from models.learning.augmentation import clutter


def fit_voter(
    fragments: Sequence[ContextFragment], alignment: RootAlignment, options: ContextOptions
) -> Voter:
    """A voter of the fragments. With SIFT it also learns the root's own look."""
    voter = _voter(
        [(each.cutout, *each.others) for each in fragments], layout_of(fragments), alignment, options
    )
    if options.matcher != "sift":
        return voter
    return replace(
        voter, root=RootTemplate.of([(each.photo.image, each.pose) for each in alignment.instances])
    )


def fit_direct_voter(alignment: RootAlignment, options: ContextOptions) -> Voter:
    """The first drawn root as its own only fragment."""
    cutout = Cutout(alignment.instances[0].photo.image, alignment.instances[0].pose, *alignment.size)
    return _voter([[cutout]], Layout(np.zeros((1, 2)), np.eye(2)[None] / 100), alignment, options)


def calibrated(
    voter: Voter,
    photos: Sequence[Photo],
    rng: np.random.Generator,
    *,
    trials: int = 6,  # images with the object, and without
) -> Voter:
    """With a threshold between the evidence in the photos and that in pictures of nothing."""
    side = int(np.clip(voter.unit / voter.unit_share, 64, 640))
    false = max(voter.evidence(Pyramid(clutter(rng, side))) for _ in range(trials))
    true = np.median([voter.evidence(photo.image) for photo in photos[-trials:]])
    gap = max(true - false, 0.05)
    return replace(voter, threshold=float(false + gap / 4), slope=float(6 / gap))


def _voter(
    fragments: Sequence[Sequence[Cutout]], layout: Layout, alignment: RootAlignment, options: ContextOptions
) -> Voter:
    units = [(instance.photo, scale_of(instance.pose)) for instance in alignment.instances]
    firsts = [own[0] for own in fragments]
    return Voter(
        DnccMatcher.of(firsts) if options.matcher == "dncc" else SiftMatcher.of(fragments, options.distance),
        layout,
        np.array([(cutout.width, cutout.height) for cutout in firsts]),
        "single" if options.pipeline == "direct" else options.candidates,
        options.consensus,
        alignment.size,
        float(np.median([unit * photo.step for photo, unit in units])),
        float(np.median([unit / math.sqrt(photo.image.width * photo.image.height) for photo, unit in units])),
    )
