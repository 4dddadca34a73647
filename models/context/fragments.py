"""Learning the context: patches that keep their place about the root, after Epshtein and Ullman."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import scipy.stats

from models.arrays import Floats, Image, Indices
from models.context.matching import UNIT, Cutout
from models.context.mesh import NODES, PATCH
from models.context.survey import Site, Survey
from models.features.dncc import correlate, difference_of_gaussians
from models.geometry.transforms import apply, scale_of, similarity
from models.geometry.voting import Layout

SIDES = (0.7, 1.0, 1.4)  # of the patches, in units
REACH = 2.0  # units from the root to the farthest patches
SPACING = 1 / 3
SEARCHED = 3.0  # units from the root within which a patch is matched
JUDGES = 24  # images in which each patch is matched
MATCHED = 0.5  # DNCC score
IN_PLACE = 0.4  # units from where it was cut, within which a match counts as the same part
LEAST_SHARE = 0.3  # of the images must show a fragment in place
BLUR = 0.05  # units of uncertainty that even the steadiest fragment has
FRAGMENTS = 24
APART = 0.45  # units between chosen fragments
FEWEST_TRIED = 0.25  # share of the patches
PATCH_SHARE = PATCH.across * PATCH.cell / PATCH.span  # of the mesh's window
MESH_MATCHED = 0.2
MESH_BLUR, MESH_APART = 0.04, 0.11  # of the window


@dataclass(frozen=True, eq=False)
class ContextFragment:
    cutout: Cutout
    entropy: float
    posterior: float  # that the root lies at `offset`, given a match
    offset: Floats  # (2,) units, the mean of the root minus the match
    covariance: Floats  # (2, 2)

    @property
    def weight(self) -> float:
        return self.posterior / float(np.trace(self.covariance))


def entropy(grey: Image) -> float:
    """Equation 1: nats, over 256 grey levels."""
    return float(scipy.stats.entropy(np.bincount(grey.ravel(), minlength=256)))


def learn_fragments(survey: Survey, entropy_threshold: float) -> list[ContextFragment]:
    """The weightiest patches by DNCC. Images are compared upright and at one scale, whatever their pose."""
    sites = sorted(survey.sites, key=lambda site: site.reflection)[:JUDGES]
    around = [Cutout(site.photo.image, site.pose, 2 * SEARCHED, 2 * SEARCHED) for site in sites]
    views = [difference_of_gaussians(cutout.view()) for cutout in around]
    # Taking turns keeps the context from depending on one image's quirks.
    patches = [(n % len(sites), *patch) for n, patch in enumerate(_patches(survey.size))]
    cutouts = [_cutout(sites[source], side, place) for source, side, place in patches]
    judged = [
        _judge(nats, cutouts[index], patches[index][2], patches[index][0], views)
        for index, nats in _textured(cutouts, entropy_threshold)
    ]
    return _weightiest([fragment for fragment in judged if fragment], APART)


def mesh_fragments(survey: Survey, entropy_threshold: float) -> tuple[list[ContextFragment], Indices]:
    """The weightiest patches of the mesh, which are already matched, and which nodes they are."""
    first, sites = survey.sites[0], survey.sites
    window = scale_of(first.mesh.pose) / scale_of(first.pose)
    places = np.array([apply(np.linalg.inv(site.pose), site.mesh.nodes) for site in sites])
    looks = np.array([site.mesh.looks for site in sites])
    alike = np.einsum("snd,snd->sn", looks, looks.sum(axis=0) - looks) / (len(sites) - 1) > MESH_MATCHED
    reach = np.minimum(survey.size / 2, window / 4)
    nodes = np.flatnonzero((np.abs(places[0]) > reach).any(axis=1) & (np.hypot(*NODES.T) <= 0.51))
    cutouts = [_cutout(first, PATCH_SHARE * window, places[0, node]) for node in nodes]
    fragments = {}
    for index, nats in _textured(cutouts, entropy_threshold):
        node = nodes[index]
        covariance = np.cov(places[:, node].T) + (MESH_BLUR * window) ** 2 * np.eye(2)
        posterior = (alike[:, node].sum() + 1) / (len(sites) + 2)
        offset = -places[:, node].mean(axis=0)
        fragments[ContextFragment(cutouts[index], nats, posterior, offset, covariance)] = node
    chosen = _weightiest(list(fragments), MESH_APART * window)
    return chosen, np.array([fragments[fragment] for fragment in chosen])


def layout_of(fragments: Sequence[ContextFragment]) -> Layout:
    return Layout(np.array([f.offset for f in fragments]), np.array([f.covariance for f in fragments]))


def _cutout(site: Site, side: float, place: Floats) -> Cutout:
    return Cutout(site.photo.image, site.pose @ similarity(1, 0, place), side, side)


def _textured(cutouts: Sequence[Cutout], threshold: float) -> list[tuple[int, float]]:
    """Index and entropy of the patches that pass. Where few do, as in a line drawing, the best are taken."""
    entropies = [entropy(cutout.view()) for cutout in cutouts]
    least = min(threshold, np.quantile(entropies, 1 - FEWEST_TRIED))
    return [(index, nats) for index, nats in enumerate(entropies) if nats >= least]


def _patches(root: Floats) -> list[tuple[float, Floats]]:
    """Sides and centres of the patches that are centred outside the root, which may look like anything."""
    steps = np.arange(-REACH, REACH + SPACING / 2, SPACING)
    places = [np.array(place) for place in itertools.product(steps, steps)]
    reach = np.minimum(root / 2, 0.6 * REACH)
    return [(side, place) for side in SIDES for place in places if (np.abs(place) > reach).any()]


def _judge(
    nats: float, cutout: Cutout, place: Floats, source: int, views: Sequence[Floats]
) -> ContextFragment | None:
    patch, matches = cutout.filtered(), []
    for view in (*views[:source], *views[source + 1 :]):
        _, score, _, pixel = cv2.minMaxLoc(correlate(view, patch))
        if score > MATCHED:
            matches.append(np.array(pixel) / UNIT - SEARCHED)
    in_place = np.array([place] + [match for match in matches if np.linalg.norm(match - place) < IN_PLACE])
    if len(in_place) < max(2, LEAST_SHARE * len(views)):
        return None
    posterior = len(in_place) / (len(matches) + 2)  # Laplace's rule of succession
    covariance = np.cov(in_place.T) + BLUR**2 * np.eye(2)
    return ContextFragment(cutout, nats, posterior, -in_place.mean(axis=0), covariance)


def _weightiest(fragments: Sequence[ContextFragment], apart: float) -> list[ContextFragment]:
    chosen: list[ContextFragment] = []
    for fragment in sorted(fragments, key=lambda each: -each.weight):
        if all(np.linalg.norm(fragment.offset - other.offset) > apart for other in chosen):
            chosen.append(fragment)
    return chosen[:FRAGMENTS]
