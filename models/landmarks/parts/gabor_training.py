"""Learning each landmark's Gabor features in the canonical object space."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import fft

from models.arrays import Complexes, Floats, Mask
from models.examples import Progress, no_progress, part_of
from models.features.gabor import IMAGE_SAMPLES, GaborBank, Responses, rotate
from models.geometry.pyramid import to_grey
from models.geometry.sizes import SizeRange
from models.geometry.transforms import DegenerateError, apply, estimate, is_marked, scale_of, similarity
from models.landmarks.options import LandmarkOptions
from models.landmarks.parts.bank_search import default_bank, search_bank
from models.landmarks.parts.candidates import FARTHEST
from models.landmarks.parts.gabor_detector import GaborPartDetector
from models.landmarks.parts.gabor_pyramid import SCAN_SAMPLES
from models.landmarks.parts.likelihoods import MOST_COMPONENTS, Likelihoods, Sample
from models.learning.specimens import Specimen

LEAST_VIEWS, MOST_VIEWS = 160, 500  # few specimens are each seen in several slightly wrong poses
MOST_SAMPLES = 100_000  # views times landmarks, which bounds the memory


def fit_gabor_parts(
    specimens: Sequence[Specimen],
    shape: Floats,
    sizes: SizeRange,
    options: LandmarkOptions,
    rng: np.random.Generator,
    progress: Progress = no_progress,
) -> GaborPartDetector:
    """Learn from specimens of one handedness, whose canonical `shape` has span 1."""

    def fit(
        chosen: Sequence[Specimen], bank: GaborBank, progress: Progress = no_progress
    ) -> GaborPartDetector:
        return fit_with_bank(chosen, shape, sizes, options, bank, rng, progress)

    if options.gabor == "default":
        return fit(specimens, default_bank(sizes), progress)
    bank = search_bank(specimens, sizes, fit, rng, part_of(progress, 0, 0.9))
    return fit(specimens, bank, part_of(progress, 0.9, 1))


def fit_with_bank(
    specimens: Sequence[Specimen],
    shape: Floats,
    sizes: SizeRange,
    options: LandmarkOptions,
    bank: GaborBank,
    rng: np.random.Generator,
    progress: Progress = no_progress,
    most_components: int = MOST_COMPONENTS,
    *,
    shrinkage: float = 0.2,  # of each covariance towards the background's
    ridge: float = 0.2,  # of a feature's mean variance
) -> GaborPartDetector:
    """As `fit_gabor_parts`, with the bank given."""
    chosen = _choose(specimens, rng)
    poses = [_registration(specimen, shape, sizes, options) for specimen in chosen]
    repeats = math.ceil(LEAST_VIEWS / len(chosen))
    samples = np.empty((2, len(shape), len(chosen), repeats, 4, bank.size), np.complex64)
    clutter = []
    for index, (specimen, pose) in enumerate(zip(chosen, poses, strict=True)):
        progress(0.7 * index / len(chosen), "learning the parts")
        for repeat in range(repeats):
            samples[:, :, index, repeat], around = _describe(specimen, pose, bank, rng)
            clutter.append(around)

    progress(0.7, "learning the parts")
    others = np.concatenate(clutter, axis=1)
    others = rotate(others, rng.integers(2 * bank.orientations, size=others.shape[:2]))
    others = others.reshape(2, -1, bank.size)
    marked = np.array([is_marked(specimen.points) for specimen in chosen]).T
    owns = [list(map(_sample, level, marked)) for level in samples]
    coarse, fine = (
        Likelihoods.fit(*level, ridge / bank.size, shrinkage, most_components, rng)
        for level in zip(owns, others, strict=True)
    )
    lengths = [np.vecdot(own.features, own.features).real for own in owns[0]]
    faintest = np.array([np.percentile(each, 5) if len(each) else 1.0 for each in lengths])
    return GaborPartDetector(bank, sizes, coarse, coarse.distinctness() * marked.mean(axis=1), faintest, fine)


def _sample(views: Complexes, marked: Mask) -> Sample:
    """From (specimens, repeats, 4, m * n) features of one landmark, those of the specimens that mark it."""
    features = views[marked].reshape(-1, views.shape[-1])
    return Sample(features, np.ones(len(features)), np.repeat(np.flatnonzero(marked), 4 * views.shape[1]))


def _choose(specimens: Sequence[Specimen], rng: np.random.Generator) -> list[Specimen]:
    """A random sample, and then one more for each landmark that none of those marks."""
    most = int(np.clip(MOST_SAMPLES / len(specimens[0].points), LEAST_VIEWS, MOST_VIEWS))
    shuffled = [specimens[index] for index in rng.permutation(len(specimens))]
    firsts = np.array([is_marked(specimen.points) for specimen in shuffled]).argmax(axis=0)
    return shuffled[:most] + [shuffled[index] for index in np.unique(firsts[firsts >= most])]


def _registration(specimen: Specimen, shape: Floats, sizes: SizeRange, options: LandmarkOptions) -> Floats:
    """From the canonical space to the specimen's crop."""
    points, kind = specimen.points, options.transform
    typical = similarity(sizes.pixels[1] / scale_of(specimen.to_image))
    if kind != "none":
        for attempt in (kind, "similarity"):
            try:
                pose = estimate(apply(typical, shape), points, attempt) @ typical
            except DegenerateError:
                continue
            if np.nanmax(np.abs(apply(np.linalg.pinv(pose), points))) < FARTHEST:
                return pose
    return similarity(1, 0, np.nanmean(points, axis=0)) @ typical


def _describe(
    specimen: Specimen,
    pose: Floats,
    bank: GaborBank,
    rng: np.random.Generator,
    *,
    surround: float = 0.4,  # spans shown beyond the outermost landmarks
    most_jitter: float = 0.3,  # of a scan step
) -> tuple[Complexes, Complexes]:
    """Coarse and fine: (2, landmarks, 4, m * n) features at the landmarks, (2, places, m, n) from all around.

    The pose is wrong by as much as the steps of the search may leave it.
    """
    span = bank.finest * IMAGE_SAMPLES * bank.scale_step  # a step larger, for the finer bank
    turn, growth = rng.uniform(-0.5, 0.5, 2)
    pose = pose @ similarity(bank.scale_step**growth, bank.rotation_step * turn)
    points = np.clip(apply(np.linalg.inv(pose), specimen.points), -FARTHEST, FARTHEST)
    low = np.nanmin(points, axis=0) - surround
    extent = (np.nanmax(points, axis=0) + surround - low) * span
    width, height = (fft.next_fast_len(math.ceil(side), True) for side in extent)
    view = specimen.crop.view(pose @ similarity(1 / span, 0, low), (width, height), cubic=True)
    responses = Responses(to_grey(view), span / bank.scale_step, bank)
    places = np.nan_to_num(points - low)[..., None] * span
    jitter = rng.uniform(-most_jitter, most_jitter, (len(points), 2, 2)) * span / bank.finest / SCAN_SAMPLES
    xs, ys = rng.uniform(0.1, 0.9, (2, 1, 6)) * np.array([width, height])[:, None, None]
    own, around = [], []
    for finer in (0, bank.stride):
        tried = places + jitter / bank.scale_step**finer
        own.append(responses.at(tried[:, 0], tried[:, 1], 1 - finer).reshape(len(points), 4, -1))
        around.append(responses.at(xs, ys, 1 - finer).reshape(-1, bank.frequencies, bank.orientations))
    return np.array(own), np.array(around)
