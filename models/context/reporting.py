"""Writing a context job's report."""

from collections.abc import Sequence

import numpy as np

from models.context.alignment.root_alignment import RootAlignment
from models.context.fragments import ContextFragment
from models.context.options import Pipeline, RootBox
from models.context.report import ContextReport, Fragment, Placement
from models.context.roots import box_at
from models.detection import Box
from models.geometry.transforms import apply, scale_of
from models.landmarks.options import Features


def write_report(
    alignment: RootAlignment,
    roots: Sequence[RootBox],
    fragments: Sequence[ContextFragment],
    images: int,
    pipeline: Pipeline,
    features: Features,
    mirrors: bool,
) -> ContextReport:
    """`images` counts the data set's, and `mirrors` says whether the model looks for mirror images."""
    placements = _placements(alignment, roots)
    if pipeline == "direct":
        placements, notes = placements[:1], ["The first box is matched as it is. No context was learned."]
    else:
        notes = _notes(alignment, placements, images, mirrors)
    pose = alignment.instances[0].to_example
    return ContextReport(
        images=images,
        used=sum(placement.box is not None for placement in placements),
        pipeline=pipeline,
        features=features,
        placements=placements,
        fragments=[
            Fragment(
                box=box_at(pose, np.full(2, fragment.cutout.width), apply(pose, -fragment.offset)),
                posterior=fragment.posterior,
                spread=scale_of(pose) * np.trace(fragment.covariance) ** 0.5,
                entropy=fragment.entropy,
            )
            for fragment in fragments
        ],
        notes=notes,
    )


def _placements(alignment: RootAlignment, roots: Sequence[RootBox]) -> list[Placement]:
    drawn = {root.image: Box(*root.centre, root.width, root.height, 0.0) for root in roots}
    placed = {
        s.photo.example.name: box_at(s.to_example, alignment.size)
        for s in alignment.instances
        if not s.reflection
    }
    names = (photo.example.name for photo in alignment.photos)
    return [
        Placement(
            image=name,
            status="drawn" if name in drawn else "placed" if name in placed else "skipped",
            box=drawn.get(name) or placed.get(name),
            agreement=agreement,
        )
        for name, agreement in zip(names, alignment.agreements, strict=True)
    ]


def _notes(
    alignment: RootAlignment, placements: Sequence[Placement], images: int, mirrors: bool
) -> list[str]:
    notes = []
    if len(placements) < images:
        notes.append(f"A random {len(placements)} of the {images} images were enough to learn from.")
    if skipped := sum(placement.box is None for placement in placements):
        notes.append(
            f"The root was not placed in {skipped} of the images. If one does show the object, "
            "a further box drawn there will teach that view."
        )
    if alignment.features == "dinov2":
        notes.append("The images differ too much for gradients, so DINOv2 features placed the root.")
    if not alignment.handed:
        notes.append(
            "The object looks like its mirror image, so the root stays on the side where it was drawn."
        )
    elif mirrors:
        notes.append("The object differs from its mirror image, and both are looked for.")
    return notes
