"""The training views that the heads learn from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, Indices
from models.examples import Progress
from models.features.dinov2 import patch_features
from models.features.tokens import Grid, view_of
from models.features.vision_transformer import CHANNELS
from models.geometry.pyramid import Pyramid
from models.learning.augmentation import relit
from models.learning.training_set import TrainingSet

VIEWS_AT_ONCE = 16


@dataclass(frozen=True)
class Views:
    """Training views. They are cut from the images themselves, for their colour and their backgrounds."""

    training_set: TrainingSet
    shown: Indices  # (views,) specimens, in order
    to_frame: Floats  # (views, 3, 3), from the grid to the specimen's frame
    grid: Grid
    kept: Indices  # of the grid's places

    def describe(self, layers: Sequence[int], rng: np.random.Generator, progress: Progress) -> Floats:
        """(views, places, channels) tokens, in half precision."""
        tokens = np.empty((len(self.shown), len(self.kept), CHANNELS * len(layers)), np.float16)
        loaded, waiting = None, []
        for row, (index, to_frame) in enumerate(zip(self.shown, self.to_frame, strict=True), 1):
            specimen = self.training_set.specimens[index]
            if specimen.example is not loaded:
                loaded, image = specimen.example, Pyramid(specimen.example.load())
            to_image = specimen.to_image @ self.training_set.poses[index] @ to_frame
            waiting.append(relit(rng, view_of(image, to_image, self.grid)))
            if len(waiting) == VIEWS_AT_ONCE or row == len(tokens):
                tokens[row - len(waiting) : row], waiting = patch_features(waiting, layers, self.kept), []
                progress(row / len(tokens), "computing deep features")
        return tokens


def draw_views(training_set: TrainingSet, usual: int, rng: np.random.Generator) -> Indices:
    """(views,) specimens to show: `usual` views for twenty specimens, and within bounds more for more."""
    return training_set.draw(round(usual * np.clip(np.sqrt(len(training_set) / 20), 0.5, 4)), rng)
