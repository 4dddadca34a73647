"""The training images in colour, at the resolution that the networks need and in bounded memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from models.arrays import Floats
from models.examples import Example, Progress
from models.geometry.pyramid import Pyramid, to_colour
from models.geometry.transforms import apply, is_inside, scale_of, similarity
from models.landmarks.network.window import Window

BYTES = 500e6  # for all scenes; what does not fit would hardly be drawn in the steps that there are
WHOLE = 10  # spans along the side of an image that is kept whole
TILE = 4  # spans along the side of what is kept about each object of a larger one
BACKGROUNDS = 4  # further tiles from anywhere in it


@dataclass(frozen=True)
class Labels:
    """The marked objects of an image. A symmetric one comes twice, once with left and right exchanged."""

    points: Floats  # (n, landmarks, 2), NaN where missing
    poses: Floats  # (n, 3, 3), from the window's frame
    objects: Floats  # (n,) which object each row is

    def moved(self, matrix: Floats) -> "Labels":
        return Labels(apply(matrix, self.points), matrix @ self.poses, self.objects)

    def places(self, window: Window) -> Floats:
        """(n, landmarks, 2): the points in the window's frame, in the order of its maps."""
        pairs = zip(self.points, self.poses, strict=True)
        places = [apply(np.linalg.inv(pose), points[window.order(pose)]) for points, pose in pairs]
        return np.reshape(places, self.points.shape)


@dataclass(frozen=True)
class Scene:
    image: Pyramid
    labels: Labels
    span: float  # of a usual object, in its pixels
    held_out: bool

    @property
    def shown(self) -> Floats:
        """The rows of `labels` whose objects have a point in the picture."""
        return np.flatnonzero(is_inside(self.labels.points, self.image.width, self.image.height).any(axis=1))


def read_scenes(
    images: Sequence[tuple[Example, Labels, bool]],
    most_span: float,
    rng: np.random.Generator,
    progress: Progress,
) -> list[Scene]:
    """From images with their labels and whether they are held out, shrunk until objects span `most_span`."""
    usual = np.median([scale_of(pose) for _, labels, _ in images for pose in labels.poses])
    scenes: list[Scene] = []
    room = BYTES
    for done, index in enumerate(rng.permutation(len(images))):
        progress(max(done / len(images), min(1, 1 - room / BYTES)), "reading images in colour")
        example, labels, held_out = images[index]
        image, span = Pyramid(example.load()), float(np.median([*map(scale_of, labels.poses)] or usual))
        step = max(1.0, span / most_span)
        for corner, size in _tiles(image, labels, span, rng):
            to_image = similarity(step, 0, corner)
            view = to_colour(image.view(to_image, (int(size[0] / step) + 1, int(size[1] / step) + 1)))
            scenes.append(Scene(Pyramid(view), labels.moved(np.linalg.inv(to_image)), span / step, held_out))
            room -= view.nbytes
        if room < 0 and any(len(scene.shown) and not scene.held_out for scene in scenes):
            break
    return scenes


def _tiles(
    image: Pyramid, labels: Labels, span: float, rng: np.random.Generator
) -> Iterator[tuple[Floats, Floats]]:
    """The corner and size of each part of the image that is kept."""
    size = np.array([image.width - 1, image.height - 1])
    if size.prod() <= span**2 * (WHOLE**2 + TILE**2 * len(labels.poses)):
        yield np.zeros(2), size
        return
    tile = np.minimum(TILE * span, size)
    for centre in (
        *np.unique(labels.poses[:, :2, 2].round(-1), axis=0),
        *rng.random((BACKGROUNDS, 2)) * size,
    ):
        yield np.clip(centre - tile / 2, 0, size - tile).round(), tile
