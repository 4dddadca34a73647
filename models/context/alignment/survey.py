"""Where the root lies in each training image. Every pipeline learns from this."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from models.arrays import Floats
from models.context.alignment.congealing import narrowed
from models.context.alignment.mesh import NODES, Mesh, Mesher, pose_of
from models.context.alignment.placing import CLEAR, Drawn, place
from models.context.alignment.token_mesher import TokenMesher
from models.context.checks import FEWEST_IMAGES, check_inside
from models.context.options import RootBox
from models.examples import Example, Progress, TrainingError, part_of
from models.features.dinov2 import BackboneMissingError, require_backbone
from models.geometry.pyramid import Pyramid, to_grey
from models.geometry.transforms import apply, scale_of, similarity
from models.landmarks.options import Features

MOST_IMAGES = 48
MOST_PIXELS = 4e6  # kept of each image
LEAST_LEAD = 0.15  # likeness above chance
NARROWING = (9.0, 5.0, 3.0, 2.1)  # units, the sides of ever smaller windows
CENTRED = 0.4  # of the box, between the root and its reflection, within which they are one part


@dataclass(frozen=True, eq=False)
class Photo:
    example: Example
    image: Pyramid  # grey, and shrunk if it is large
    step: float  # pixels of the example for each of `image`
    width: int  # of the example

    @classmethod
    def of(cls, example: Example) -> "Photo":
        image = Pyramid(to_grey(example.load()))
        step = max(1.0, math.sqrt(image.width * image.height / MOST_PIXELS))
        return cls(example, Pyramid(image.shrunk(step)[0]) if step > 1 else image, step, image.width)

    def drawn(self, root: RootBox) -> Drawn:
        check_inside(root, self.width, round(self.image.height * self.step))
        return Drawn(np.array(root.centre) / self.step, np.array([root.width, root.height]) / self.step)


@dataclass(frozen=True)
class Site:
    """The root in one photo. A unit is the side of a square that is as large as the root."""

    photo: Photo
    mesh: Mesh
    pose: Floats  # from units about the root, upright as first drawn, to the photo's image
    reflection: bool  # the root's twin on a symmetric object, which teaches as a mirrored photo would

    @property
    def to_example(self) -> Floats:
        return similarity(self.photo.step) @ self.pose


@dataclass(frozen=True)
class Survey:
    photos: list[Photo]  # those with a drawn box first
    agreements: list[float]  # for each photo
    sites: list[Site]  # likewise
    size: Floats  # the root's width and height, in units
    handed: bool
    deep: bool = False  # whether it took DINOv2 features to place the root

    @property
    def window(self) -> float:
        """The side of the mesh, in units."""
        return scale_of(self.sites[0].mesh.pose) / scale_of(self.sites[0].pose)


def read_photos(
    examples: Sequence[Example], roots: Sequence[RootBox], rng: np.random.Generator, progress: Progress
) -> list[Photo]:
    """The images with a box, then the others, or a sample of them where they are many."""
    unmarked = {example.name: example for example in examples}
    chosen, others = [unmarked.pop(root.image) for root in roots], list(unmarked.values())
    chosen += [others[i] for i in np.sort(rng.permutation(len(others))[: max(MOST_IMAGES - len(chosen), 0)])]
    photos = []
    for done, example in enumerate(chosen):
        progress(done / len(chosen), "reading images")
        photos.append(Photo.of(example))
    return photos


def drawn_survey(photos: list[Photo], root: RootBox) -> Survey:
    """The first photo's box alone, with nothing learned."""
    drawn = photos[0].drawn(root)
    pose = similarity(drawn.unit, 0, drawn.centre)
    site = Site(photos[0], Mesh(photos[0].image, apply(pose, NODES), False, np.empty(0)), pose, False)
    return Survey(photos, [1.0] * len(photos), [site], drawn.size / drawn.unit, False)


def survey_roots(
    photos: list[Photo],
    roots: Sequence[RootBox],
    features: Features | None,
    rng: np.random.Generator,
    progress: Progress,
) -> Survey:
    """Gradients are more exact, so DINOv2 features place the root only where those are not clearly right."""
    drawn = [photo.drawn(root) for photo, root in zip(photos, roots, strict=False)]
    images = [photo.image for photo in photos]
    placing = place(images, drawn, "gradient", rng, part_of(progress, 0.0, 0.6))
    advice = ""
    if features != "gradient" and placing.lead < (CLEAR if features else LEAST_LEAD):
        try:
            require_backbone()
        except BackboneMissingError as missing:
            advice = f" Where objects differ widely in looks, DINOv2 features may find one. {missing}"
        else:
            deep = place(images, drawn, "dinov2", rng, part_of(progress, 0.6, 0.9))
            placing = max(placing, deep, key=lambda each: each.lead)
    meshes, photo_of = placing.meshes, {photo.image: photo for photo in photos}
    if len({mesh.image for mesh in meshes}) < FEWEST_IMAGES or placing.lead < LEAST_LEAD:
        raise TrainingError(
            f"There is no stable context: what surrounds the box on {roots[0].image!r} is not clearly found "
            f"in most of the {len(photos) - 1} other images. They must show the same kind of object from "
            f"about the same side, and the box must be on that object.{advice}"
        )
    progress(0.9, "narrowing in on the root")
    centres = _narrow_in(type(placing.mesher), meshes, drawn, rng)
    centres[: len(drawn)] = [box.centre for box in drawn]
    layout = (meshes[0].nodes - drawn[0].centre) / drawn[0].unit
    sites = []
    for number, (mesh, centre) in enumerate(zip(meshes, centres, strict=True)):
        photo = photo_of[mesh.image]
        twin = (
            number >= len(drawn) and not placing.handed and (mesh.mirrored or photo in photos[: len(drawn)])
        )
        pose = pose_of(layout, mesh.nodes, mesh.mirrored)
        pose[:2, 2] = centre
        sites.append(Site(photo, mesh, pose, twin))
    return Survey(
        photos,
        placing.agreements,
        sites,
        drawn[0].size / drawn[0].unit,
        placing.handed,
        isinstance(placing.mesher, TokenMesher),
    )


def _narrow_in(
    kind: type[Mesher], meshes: Sequence[Mesh], drawn: Sequence[Drawn], rng: np.random.Generator
) -> Floats:
    """The root under each mesh, by ever smaller windows.

    A small one follows a part that moves on its own, and a larger one steadies a part that changes its looks.
    """
    estimates = [_roots(meshes, drawn)]
    for side in NARROWING:
        if (share := side * drawn[0].unit / scale_of(meshes[0].pose)) < 0.9:
            meshes = narrowed(kind, meshes, meshes[0].place_of(drawn[0].centre), share, rng)
            estimates.append(_roots(meshes, drawn))
    return np.average(estimates[-3:], axis=0, weights=(1, 2, 2)[: len(estimates)])


def _roots(meshes: Sequence[Mesh], drawn: Sequence[Drawn]) -> Floats:
    """Carry the drawn boxes' mean place to every mesh.

    A root on a symmetric object's axis is its own reflection. Joining the two cancels a slide to one side.
    """
    boxes = {mesh.image: box for mesh, box in zip(meshes, drawn, strict=False)}
    places = [mesh.place_of(boxes[mesh.image].centre) for mesh in meshes if mesh.image in boxes]
    own, reflections = places[: len(drawn)], places[len(drawn) :]
    reach = CENTRED * drawn[0].size / scale_of(meshes[0].pose)
    centred = [place for place in reflections if (np.abs(place - np.mean(own, axis=0)) < reach).all()]
    roots = np.array([mesh.carry(np.mean(own + centred, axis=0)[None])[0] for mesh in meshes])
    if not centred:
        return roots
    units = [drawn[0].unit * scale_of(mesh.pose) / scale_of(meshes[0].pose) for mesh in meshes]
    same = (
        np.array([[a.image is b.image for a in meshes] for b in meshes]) & (units > cdist(roots, roots).T).T
    )
    return same @ roots / same.sum(axis=1, keepdims=True)
