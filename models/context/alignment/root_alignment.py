"""Where the root lies in each training image. Every pipeline learns from this."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from models.arrays import Floats
from models.context.alignment.congealing import narrowed
from models.context.alignment.mesh import NODES, Mesh, MeshAligner, pose_of
from models.context.alignment.placing import CLEAR_MARGIN, DrawnBox, place
from models.context.checks import FEWEST_IMAGES, check_inside
from models.context.options import RootBox
from models.examples import Example, Progress, TrainingError, part_of
from models.features.backbones import DINOV2, BackboneMissingError
from models.geometry.hands import Hands
from models.geometry.pyramid import Pyramid, to_grey
from models.geometry.transforms import apply, scale_of, similarity
from models.landmarks.options import Features

LEAST_MARGIN = 0.15  # likeness above chance


@dataclass(frozen=True, eq=False)
class Photo:
    example: Example
    image: Pyramid  # grey, and shrunk if it is large
    step: float  # pixels of the example for each of `image`
    width: int  # of the example

    @classmethod
    def of(
        cls,
        example: Example,
        *,
        most_pixels: float = 4e6,  # kept of each image
    ) -> "Photo":
        """Reads the example's image."""
        image = Pyramid(to_grey(example.load()))
        step = max(1.0, math.sqrt(image.width * image.height / most_pixels))
        return cls(example, Pyramid(image.shrunk(step)[0]) if step > 1 else image, step, image.width)

    def drawn(self, root: RootBox) -> DrawnBox:
        """The box in the pixels of `image`. Raises a TrainingError if it lies outside."""
        check_inside(root, self.width, round(self.image.height * self.step))
        return DrawnBox(np.array(root.centre) / self.step, np.array([root.width, root.height]) / self.step)


@dataclass(frozen=True)
class RootInstance:
    """The root in one photo. A unit is the side of a square that is as large as the root."""

    photo: Photo
    mesh: Mesh
    pose: Floats  # from units about the root, upright as first drawn, to the photo's image
    reflection: bool  # the root's twin on a symmetric object, which teaches as a mirrored photo would

    @property
    def to_example(self) -> Floats:
        """3x3, from units about the root to the example's own pixels."""
        return similarity(self.photo.step) @ self.pose


@dataclass(frozen=True)
class RootAlignment:
    photos: list[Photo]  # those with a drawn box first
    agreements: list[float]  # for each photo
    instances: list[RootInstance]  # likewise
    size: Floats  # the root's width and height, in units
    handed: bool
    features: Features = "gradient"  # that placed the root

    @property
    def window(self) -> float:
        """The side of the mesh, in units."""
        return scale_of(self.instances[0].mesh.pose) / scale_of(self.instances[0].pose)


def read_photos(
    examples: Sequence[Example],
    roots: Sequence[RootBox],
    rng: np.random.Generator,
    progress: Progress,
    *,
    most: int = 48,
) -> list[Photo]:
    """The images with a box, then the others, or a sample of them where they are many."""
    unmarked = {example.name: example for example in examples}
    chosen, others = [unmarked.pop(root.image) for root in roots], list(unmarked.values())
    chosen += [others[i] for i in np.sort(rng.permutation(len(others))[: max(most - len(chosen), 0)])]
    photos = []
    for done, example in enumerate(chosen):
        progress(done / len(chosen), "reading images")
        photos.append(Photo.of(example))
    return photos


def drawn_alignment(photos: list[Photo], root: RootBox) -> RootAlignment:
    """The first photo's box alone, with nothing learned."""
    drawn = photos[0].drawn(root)
    pose = similarity(drawn.unit, 0, drawn.centre)
    instance = RootInstance(
        photos[0], Mesh(photos[0].image, apply(pose, NODES), False, np.empty(0)), pose, False
    )
    return RootAlignment(photos, [1.0] * len(photos), [instance], drawn.size / drawn.unit, False)


def align_roots(
    photos: list[Photo],
    roots: Sequence[RootBox],
    features: Features | None,
    rng: np.random.Generator,
    progress: Progress,
    hands: Hands | None = None,
) -> RootAlignment:
    """Carry the drawn boxes to every photo that shows the object.

    Gradients are more exact, so DINOv2 features place the root only where those are not clearly right.
    """
    drawn = [photo.drawn(root) for photo, root in zip(photos, roots, strict=False)]
    images = [photo.image for photo in photos]
    placing = place(images, drawn, "gradient", rng, part_of(progress, 0.0, 0.6), hands)
    advice = ""
    if features != "gradient" and placing.margin < (CLEAR_MARGIN if features == "dinov2" else LEAST_MARGIN):
        try:
            DINOV2.weights(part_of(progress, 0.6, 0.6))
        except BackboneMissingError as missing:
            advice = f" Where objects differ widely in looks, DINOv2 features may find one. {missing}"
        else:
            deep = place(images, drawn, "dinov2", rng, part_of(progress, 0.6, 0.9), hands)
            placing = max(placing, deep, key=lambda each: each.margin)
    meshes, photo_of = placing.meshes, {photo.image: photo for photo in photos}
    if len({mesh.image for mesh in meshes}) < FEWEST_IMAGES or placing.margin < LEAST_MARGIN:
        raise TrainingError(
            f"There is no stable context: what surrounds the box on {roots[0].image!r} is not clearly found "
            f"in most of the {len(photos) - 1} other images. They must show the same kind of object from "
            f"about the same side, and the box must be on that object.{advice}"
        )
    progress(0.9, "narrowing in on the root")
    centres = _narrow_in(type(placing.aligner), meshes, drawn, rng)
    centres[: len(drawn)] = [box.centre for box in drawn]
    layout = (meshes[0].nodes - drawn[0].centre) / drawn[0].unit
    instances = []
    for number, (mesh, centre) in enumerate(zip(meshes, centres, strict=True)):
        photo = photo_of[mesh.image]
        twin = (
            number >= len(drawn) and not placing.handed and (mesh.mirrored or photo in photos[: len(drawn)])
        )
        pose = pose_of(layout, mesh.nodes, mesh.mirrored)
        pose[:2, 2] = centre
        instances.append(RootInstance(photo, mesh, pose, twin))
    return RootAlignment(
        photos,
        placing.agreements,
        instances,
        drawn[0].size / drawn[0].unit,
        placing.handed,
        placing.aligner.features,
    )


def _narrow_in(
    kind: type[MeshAligner],
    meshes: Sequence[Mesh],
    drawn: Sequence[DrawnBox],
    rng: np.random.Generator,
    *,
    centred: float = 0.4,  # of the box, between the root and its reflection, within which they are one part
) -> Floats:
    """(meshes, 2): the root under each mesh, by ever smaller windows."""
    # A root on a symmetric object's axis is its own reflection. Joining the two cancels a slide to one side.
    places = _drawn_places(meshes, drawn)
    offsets = np.abs(places - places[: len(drawn)].mean(axis=0)) * scale_of(meshes[0].pose) / drawn[0].size
    joined = (np.arange(len(places)) < len(drawn)) | (offsets < centred).all(axis=1)
    estimates = [_carried(meshes, places[joined])]
    for side in kind.narrowing:
        if (share := side * drawn[0].unit / scale_of(meshes[0].pose)) < 0.9:
            meshes = narrowed(kind, meshes, meshes[0].place_of(drawn[0].centre), share, rng)
            estimates.append(_carried(meshes, _drawn_places(meshes, drawn)[joined]))
    roots = np.mean(estimates[-kind.averaged :], axis=0)
    if joined.sum() == len(drawn):
        return roots
    units = np.array([drawn[0].unit * scale_of(mesh.pose) / scale_of(meshes[0].pose) for mesh in meshes])
    same = np.array([[a.image is b.image for a in meshes] for b in meshes]) & (
        cdist(roots, roots) < units[:, None]
    )
    return same @ roots / same.sum(axis=1, keepdims=True)


def _drawn_places(meshes: Sequence[Mesh], drawn: Sequence[DrawnBox]) -> Floats:
    """(n, 2) places in the window of the drawn boxes, and then of their reflections."""
    boxes = {mesh.image: box for mesh, box in zip(meshes, drawn, strict=False)}
    return np.array([mesh.place_of(boxes[mesh.image].centre) for mesh in meshes if mesh.image in boxes])


def _carried(meshes: Sequence[Mesh], places: Floats) -> Floats:
    return np.array([mesh.carry(places.mean(axis=0, keepdims=True))[0] for mesh in meshes])
