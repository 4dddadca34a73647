"""Distances between SIFT descriptors, taken as histograms of sum 1: section 3.4 of Goh, West and Okada."""

import cv2
import numpy as np

from models.arrays import Floats
from models.features.sift import CELLS, ORIENTATIONS


def euclidean(first: Floats, second: Floats) -> Floats:
    """Equation 2, for each row of two (n, 128) arrays."""
    return np.linalg.norm(first - second, axis=-1)


def chi_square(first: Floats, second: Floats) -> Floats:
    """Equation 3."""
    mean = (first + second) / 2
    return ((first - mean) ** 2 / np.maximum(mean, 1e-12)).sum(axis=-1)


def emd_l1(first: Floats, second: Floats) -> Floats:
    """The earth mover's distance, where a move to the next cell or the next orientation costs 1."""
    bins = np.indices((CELLS, CELLS, ORIENTATIONS)).reshape(3, -1)
    rows, columns, turns = np.abs(bins[:, :, None] - bins[:, None])
    costs = (rows + columns + np.minimum(turns, ORIENTATIONS - turns)).astype(np.float32)
    return np.array([_cheapest_transport(surplus, costs) for surplus in (first - second).astype(np.float32)])


def _cheapest_transport(surplus: Floats, costs: Floats) -> float:
    """Under a metric, the mass that two histograms share stays where it is, so only the rest is moved."""
    sources, sinks = surplus > 1e-7, surplus < -1e-7
    if not (sources.any() and sinks.any()):
        return 0.0
    per_unit, _, _ = cv2.EMD(
        surplus[sources, None], -surplus[sinks, None], cv2.DIST_USER, costs[np.ix_(sources, sinks)]
    )
    return per_unit * float(surplus[sources].sum())
