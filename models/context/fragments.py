"""Learning the context: patches that keep their place about the root, after Epshtein and Ullman."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import scipy.stats

from models.arrays import Floats, Image, Mask
from models.context.alignment.mesh import NODES, PATCH
from models.context.alignment.root_alignment import RootAlignment, RootInstance
from models.context.voting.matching import UNIT, Cutout
from models.examples import TrainingError
from models.features.dncc import correlate, difference_of_gaussians
from models.geometry.transforms import apply, similarity
from models.geometry.voting import Layout

SEARCHED = 3.0  # units from the root within which a patch is matched
APART = 0.45  # units between chosen patches
NODES_APART = 0.11  # of the mesh's window, between chosen nodes


@dataclass(frozen=True)
class ContextFragment:
    cutout: Cutout
    posterior: float  # that the root lies at `offset`, given a match
    offset: Floats  # (2,) units, the mean of the root minus the match
    covariance: Floats  # (2, 2)
    node: int | None = None  # of the mesh, if that is what matched it
    others: tuple[Cutout, ...] = ()  # the same part in the other images where DNCC found it

    @property
    def weight(self) -> float:
        """High for a fragment that is both reliable and steady."""
        return self.posterior / float(np.trace(self.covariance))

    @property
    def entropy(self) -> float:
        """Of its grey levels, in nats."""
        return entropy(self.cutout.view())


def entropy(grey: Image) -> float:
    """Equation 1: nats, over 256 grey levels."""
    return float(scipy.stats.entropy(np.bincount(grey.ravel(), minlength=256)))


def select(
    patches: Sequence[ContextFragment],
    entropy_threshold: float,
    apart: float,
    *,
    fewest: int = 3,  # fragments
    most: int = 24,
    fewest_passed: float = 0.25,  # share of the patches that the entropy threshold leaves, at least
) -> list[ContextFragment]:
    """The weightiest patches of enough entropy, `apart` units from each other.

    Where few pass the threshold, as in a line drawing, those with the most entropy do.
    """
    entropies = np.array([patch.entropy for patch in patches])
    passed = entropies >= min(entropy_threshold, np.quantile(entropies, 1 - fewest_passed) if patches else 0)
    chosen: list[ContextFragment] = []
    for patch in sorted(itertools.compress(patches, passed), key=lambda each: -each.weight):
        if len(chosen) < most and all(
            np.linalg.norm(patch.offset - other.offset) > apart for other in chosen
        ):
            chosen.append(patch)
    if len(chosen) < fewest:
        raise TrainingError(
            f"There is no stable context: only {len(chosen)} patches about the box keep their place in the "
            "other images. Leave the options at their defaults, or draw the box nearer to some detail."
        )
    return chosen


def layout_of(fragments: Sequence[ContextFragment]) -> Layout:
    """The fragments' (fragments, 2) offsets and (fragments, 2, 2) covariances."""
    return Layout(np.array([f.offset for f in fragments]), np.array([f.covariance for f in fragments]))


def dncc_patches(
    alignment: RootAlignment,
    *,
    sides: tuple[float, ...] = (0.7, 1.0, 1.4),  # of the patches, in units
    reach: float = 2.0,  # units from the root to the farthest patches
    spacing: float = 1 / 3,  # units between their centres
    judges: int = 20,  # images in which each patch is matched
) -> list[ContextFragment]:
    """Patches of several sizes that DNCC finds in place. Images are compared upright and at one scale."""
    instances = sorted(alignment.instances, key=lambda instance: instance.reflection)[:judges]
    views = [
        difference_of_gaussians(_cutout(instance, 2 * SEARCHED, np.zeros(2)).view()) for instance in instances
    ]
    steps = np.arange(-reach, reach + spacing / 2, spacing)
    places = np.array(list(itertools.product(steps, steps)))
    judged = []
    for number, (side, place) in enumerate(
        itertools.product(sides, places[_outside(places, alignment, reach)])
    ):
        # Taking turns keeps the context from depending on one image's quirks.
        source = number % len(instances)
        others = [pair for index, pair in enumerate(zip(instances, views, strict=True)) if index != source]
        judged.append(_judge(_cutout(instances[source], side, place), place, others))
    return [patch for patch in judged if patch]


def mesh_patches(
    alignment: RootAlignment,
    *,
    least_likeness: float = 0.15,  # to the other images' mean, for a match
    blur: float = 0.04,  # of the window, the uncertainty that even the steadiest node has
) -> list[ContextFragment]:
    """The patches at the mesh's nodes, which the alignment has matched together."""
    first, instances, window = alignment.instances[0], alignment.instances, alignment.window
    places = np.array([apply(np.linalg.inv(instance.pose), instance.mesh.nodes) for instance in instances])
    looks = np.array([instance.mesh.descriptors for instance in instances])
    alike = np.einsum("snd,snd->sn", looks, looks.sum(axis=0) - looks) / (len(instances) - 1) > least_likeness
    usable = _outside(places[0], alignment, window / 2) & (np.linalg.norm(NODES, axis=1) < 0.51)
    side = PATCH.across * PATCH.cell / PATCH.span * window
    return [
        ContextFragment(
            _cutout(first, side, places[0, node]),
            (alike[:, node].sum() + 1) / (len(instances) + 2),
            -places[:, node].mean(axis=0),
            np.cov(places[:, node].T) + (blur * window) ** 2 * np.eye(2),
            int(node),
        )
        for node in np.flatnonzero(usable)
    ]


def _outside(places: Floats, alignment: RootAlignment, reach: float) -> Mask:
    """Which places are off the root, which may look like anything. A very long root leaves its ends."""
    return np.asarray((np.abs(places) > np.minimum(alignment.size, reach) / 2).any(axis=1))


def _cutout(instance: RootInstance, side: float, place: Floats) -> Cutout:
    return Cutout(instance.photo.image, instance.pose @ similarity(1, 0, place), side, side)


def _judge(
    cutout: Cutout,
    place: Floats,
    views: Sequence[tuple[RootInstance, Floats]],
    *,
    least_score: float = 0.5,  # of DNCC, for a match
    leeway: float = 0.4,  # units from where it was cut, within which a match counts as the same part
    least_share: float = 0.3,  # of the images must show a fragment in place
    blur: float = 0.05,  # units of uncertainty that even the steadiest fragment has
) -> ContextFragment | None:
    patch, matches = cutout.filtered(), []
    for instance, view in views:
        _, score, _, pixel = cv2.minMaxLoc(correlate(view, patch))
        if score > least_score:
            matches.append((instance, np.array(pixel) / UNIT - SEARCHED))
    right = [(instance, match) for instance, match in matches if np.linalg.norm(match - place) < leeway]
    in_place = np.array([place] + [match for _, match in right])
    if len(in_place) < max(2, least_share * len(views)):
        return None
    posterior = len(in_place) / (len(matches) + 2)  # Laplace's rule of succession
    covariance = np.cov(in_place.T) + blur**2 * np.eye(2)
    others = tuple(_cutout(instance, cutout.width, match) for instance, match in right)
    return ContextFragment(cutout, posterior, -in_place.mean(axis=0), covariance, others=others)
