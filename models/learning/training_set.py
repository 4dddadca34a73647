"""The training objects in one frame, split into validation folds."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from models.arrays import Floats, Indices, Mask
from models.examples import Example, TrainingError
from models.geometry.canonical import canonical_shape, turned_like
from models.geometry.frame import Frame
from models.geometry.hands import PosePrior
from models.geometry.sizes import SizeRange
from models.geometry.transforms import apply, is_marked, span_of
from models.learning.specimens import Specimen

FOLDS = 5
GROUPS_TO_VALIDATE = 3


@dataclass(frozen=True)
class TrainingSet:
    """Whatever is fitted to a training set comes as a list: fitted to all of it, then without each fold."""

    specimens: Sequence[Specimen]
    frame: Frame
    poses: Floats  # (specimens, 3, 3), from the frame to each crop
    truths: Floats  # (specimens, landmarks, 2) in the frame; the mean stands in for a missing point
    marked: Mask  # (specimens, landmarks)
    folds: Indices  # (specimens,), -1 where there are too few groups to hold any out
    fold_count: int
    prior: PosePrior = field(default_factory=PosePrior)  # of hands and rotations
    empty: Sequence[Example] = ()  # images that are known to hold no object
    twins: Indices | None = None  # (landmarks,) the name that each takes in a mirror, where any differs

    @classmethod
    def of(
        cls,
        real: Sequence[Specimen],
        rng: np.random.Generator,
        copies: Sequence[Specimen] = (),
        like: Floats | None = None,
    ) -> "TrainingSet":
        """Reflected `copies` may face the other way, so they have no say in which rotation is 0.

        That is the mean rotation, or that of the (landmarks, 2) shape `like`.
        """
        specimens = [*real, *copies]
        objects = np.array([specimen.points for specimen in specimens])
        models = objects[: len(real)] if like is None else like[None]
        shape = turned_like(canonical_shape(objects, "similarity", rng), models)
        if not is_marked(shape).all():
            raise TrainingError("Some landmarks are never marked together with two of the others.")
        frame = Frame.of(shape, objects)
        completed = [np.where(np.isnan(p), apply(frame.align(p)[0], shape), p) for p in objects]
        poses, truths = zip(*(frame.align(points) for points in completed), strict=True)
        groups = {group: n for n, group in enumerate(dict.fromkeys(s.example.group for s in specimens))}
        fold_count = min(FOLDS, len(groups)) if len(groups) >= GROUPS_TO_VALIDATE else 0
        folds = [groups[s.example.group] % fold_count if fold_count else -1 for s in specimens]
        return cls(
            specimens,
            frame,
            np.array(poses),
            np.array(truths),
            is_marked(objects),
            np.array(folds),
            fold_count,
        )

    def __len__(self) -> int:
        return len(self.specimens)

    @property
    def shapes(self) -> Floats:
        """(specimens, landmarks, 2) in the frame, NaN where a point is missing."""
        return np.where(self.marked[..., None], self.truths, np.nan)

    @property
    def subsets(self) -> Mask:
        """(1 + fold_count, specimens): who takes part in each fit."""
        return np.array([np.ones(len(self), bool), *(self.folds != fold for fold in range(self.fold_count))])

    def with_folds(self) -> "TrainingSet":
        """One group's images are too alike for an honest report, but runs of them serve to decide by."""
        names, images = np.unique([specimen.example.name for specimen in self.specimens], return_inverse=True)
        if self.fold_count or len(names) <= FOLDS:
            return self
        return replace(self, folds=images * FOLDS // len(names), fold_count=FOLDS)

    def draw(self, count: int, rng: np.random.Generator) -> Indices:
        """(count,) indices of specimens in order, each as often as the others."""
        return np.sort(np.resize(rng.permutation(len(self)), count))

    def sizes(self) -> SizeRange:
        """How large the objects are in their images."""
        return SizeRange.of(self.image_spans(), np.array([np.prod(s.image_size) for s in self.specimens]))

    def image_spans(self) -> Floats:
        """(specimens,) spans in pixels of their own images, counting the points that are missing."""
        return np.array(
            [
                span_of(apply(s.to_image @ pose, self.frame.shape))
                for s, pose in zip(self.specimens, self.poses, strict=True)
            ]
        )
