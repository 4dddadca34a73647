"""Deep, transparent and turned pixels to the plain 8 bits that a viewer shows."""

import numpy as np

from models.arrays import Image

RANGE_SAMPLE = 100_000  # values by which the range of a deep image is judged
OUTLYING = 1e-4  # share of them at each end that may be faults of the sensor
SMOOTHED_EDGE = 3  # pixels, around burnt-in lettering
LEAST_CONTRAST = 32  # grey levels between a drawing and its background


def as_bytes(image: Image) -> Image:
    """A deep file seldom says how much of its range is in use (12 bits in 16, floats), so its values do."""
    import cv2

    if image.dtype == np.uint8:
        return image
    if image.dtype.kind == "f":
        finite = np.isfinite(image)
        image = np.where(finite, image, image.min(where=finite, initial=np.finfo(image.dtype).max))
    low, high = _range(_without_burnt_in_marks(image))
    image = image if image.dtype in (np.uint16, np.int16, np.float32) else image.astype(float)
    gain = 255 / (high - low or 1)
    return cv2.addWeighted(image, gain, image, 0, -low * gain, dtype=cv2.CV_8U)  # one pass, and it saturates


def as_bgr(rgb: Image) -> Image:
    """In bytes, from the first three channels."""
    import cv2

    return cv2.cvtColor(as_bytes(np.ascontiguousarray(rgb[..., :3])), cv2.COLOR_RGB2BGR)


def on_background(image: Image, alpha: Image, *, premultiplied: bool = False) -> Image:
    """`image` is in bytes. The background is white, unless a white drawing would vanish on it."""
    if not alpha.min() < (opaque := alpha.max()):  # some programs leave the channel at zero
        return image
    share = (alpha.astype(np.float32) / opaque).clip(0, 1)
    share = share[..., None] if image.ndim == 3 else share
    on_black = image if premultiplied else image * share
    on_white = on_black + 255 * (1 - share)
    shown = on_white if on_white.min() < 255 - LEAST_CONTRAST else on_black
    return np.rint(shown).clip(0, 255).astype(np.uint8)


def turned(image: Image, turn: int) -> Image:
    """By an orientation of EXIF's."""
    image = image.swapaxes(0, 1) if turn > 4 else image
    return np.ascontiguousarray(
        image[:: -1 if turn in (3, 4, 7, 8) else 1, :: -1 if turn in (2, 3, 6, 7) else 1]
    )


def _without_burnt_in_marks(image: Image) -> Image:
    """The values but for a scale bar or caption, drawn in a white or black far beyond the camera's."""
    import cv2

    darkest, brightest = image.min().item(), image.max().item()
    inks = [0] * (darkest == 0) + [brightest] * (brightest in [2**bits - 1 for bits in range(10, 33)])
    drawn = np.zeros(image.shape[:2], bool)
    for ink in inks:
        for channel in np.moveaxis(np.atleast_3d(image == ink), 2, 0):
            drawn |= channel
    if not 0 < drawn.mean() < 0.5:
        return image
    is_clear = cv2.dilate(drawn.view(np.uint8), np.ones((2 * SMOOTHED_EDGE + 1,) * 2, np.uint8)) == 0
    rest = image.reshape(is_clear.size, -1).compress(is_clear.ravel(), axis=0)
    reach = rest.max().item() - rest.min().item() if rest.size else 0
    return rest if 0 < reach < (brightest - darkest) / 2 else image


def _range(values: Image) -> tuple[float, float]:
    """A few hot or dead pixels would leave the rest of the picture a handful of grey levels."""
    darkest, brightest = float(values.min()), float(values.max())
    sample = values.ravel()[:: values.size // RANGE_SAMPLE | 1].astype(float)
    low, high = np.quantile(sample, [OUTLYING, 1 - OUTLYING], method="nearest").tolist()
    if reach := high - low:
        return max(darkest, low - reach), min(brightest, high + reach)
    return darkest, brightest
