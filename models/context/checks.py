"""What can be refused before any image is read."""

from collections.abc import Sequence

from models.context.options import ContextOptions, RootBox
from models.examples import Example, TrainingError

FEWEST_IMAGES = 3
SMALLEST_SIDE = 4  # pixels
MOST_ELONGATION = 20


def check_learnable(examples: Sequence[Example], roots: Sequence[RootBox], options: ContextOptions) -> None:
    """Raise a TrainingError that names what is wrong with the request."""
    if not roots:
        raise TrainingError("A context needs a root: draw a box on one image.")
    names, drawn_on = {example.name for example in examples}, set()
    for root in roots:
        if root.image not in names:
            raise TrainingError(
                f"The root is drawn on {root.image!r}, which is not an image of the data set."
            )
        if root.image in drawn_on:
            raise TrainingError(f"Two roots are drawn on {root.image!r}. Draw at most one on an image.")
        drawn_on.add(root.image)
        short, long = sorted((root.width, root.height))
        if short < SMALLEST_SIDE or long > MOST_ELONGATION * short:
            raise TrainingError(
                f"The root on {root.image!r} is {root.width:g} by {root.height:g} pixels. Its short side "
                f"must be at least {SMALLEST_SIDE} pixels, and 1/{MOST_ELONGATION} of its long side."
            )
    if options.pipeline != "direct" and len(examples) < FEWEST_IMAGES:
        raise TrainingError(
            f"A context is learned from at least {FEWEST_IMAGES} images, and the data set has "
            f"{len(examples)}. About twenty work well; they need no marks."
        )


def check_inside(root: RootBox, width: int, height: int) -> None:
    """Refuse a root whose centre is off its image, or which is far larger than it."""
    x, y = root.centre
    if not (0 <= x <= width and 0 <= y <= height and root.width <= 2 * width and root.height <= 2 * height):
        raise TrainingError(
            f"The root ({root.width:g} by {root.height:g} at x={root.x:g}, y={root.y:g}) lies outside "
            f"{root.image!r}, which is {width} by {height} pixels. x and y are the box's top-left corner."
        )
