"""Learning the looks of the individuals that labels name, and naming them in live frames."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from models.arrays import Floats, Image
from models.detection import Detection, Detector, Placement
from models.examples import Example
from models.geometry.transforms import apply, is_marked, span_of
from models.landmarks.model import LandmarkModel
from models.tracking.individuals import Individuals
from models.tracking.looks import Portraitist


def with_individuals(
    model: LandmarkModel, examples: Sequence[Example], names: Sequence[Sequence[str]], most: int = 1000
) -> LandmarkModel:
    """The model with the looks of about `most` named objects. `names` are those of each example's objects.

    Names that seldom come twice are of specimens, which no video will show again.
    """
    counts = Counter(name for each in names for name in each if name)
    if len(counts) > max(*map(len, names), counts.total() / 2):
        return model
    seen: Counter[str] = Counter()
    named: list[tuple[str, Floats]] = []
    for example, own in zip(examples, names, strict=True):
        wanted = {}
        for name, points in zip(own, example.objects, strict=True):
            if name and span_of(points) > 0:
                if seen[name] % -(-counts.total() // most) == 0:
                    wanted[name] = points
                seen[name] += 1
        named += zip(wanted, _looks(model, example, list(wanted.values())), strict=True) if wanted else []
    return replace(model, individuals=Individuals.of(named)) if named else model


def name_live(
    model: Detector, image: Image, found: Mapping[int, Detection], traits: dict[int, Floats]
) -> dict[int, str]:
    """The name of each object that is `found`, by track. Their recent `traits` are updated."""
    if not (isinstance(model, LandmarkModel) and model.individuals and found):
        return {}
    namer, portraitist = model.individuals.live_namer, Portraitist.of(model.detector.frame, model.uses_colour)
    for track, each in found.items():
        now = namer.traits(portraitist.look(image, each.points, each.mirrored))
        before = traits.get(track, now)
        traits[track] = 0.9 * before + 0.1 * now if before.shape == now.shape else now
    names = namer.name(np.array([traits[track] for track in found]), np.ones(len(found)))
    return {track: name for track, (name, _) in zip(found, names, strict=True)}


def _looks(model: LandmarkModel, example: Example, objects: list[Floats]) -> Iterator[Floats]:
    """At the model's own points, as they will be taken in a video."""
    image, portraitist = example.load(), Portraitist.of(model.detector.frame, model.uses_colour)
    for found in model.follow(image, [_placement(model, points) for points in objects]):
        yield portraitist.look(image, found.points, found.mirrored)


def _placement(model: LandmarkModel, points: Floats) -> Placement:
    frame = model.detector.frame
    misfits = [np.nansum((frame.align(points, hand)[1] - frame.shape) ** 2) for hand in (False, True)]
    mirrored = model.handed and bool(misfits[1] < misfits[0])
    usual = apply(frame.align(points, mirrored)[0], frame.shape)
    return Placement(np.where(is_marked(points)[:, None], points, usual), mirrored)
