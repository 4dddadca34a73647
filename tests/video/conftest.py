import numpy as np
import pytest

from app.demo.shoal import film_fish
from app.demo.water import draw_water
from tests.video.clips import write_clip

SIZE = (320, 240)


@pytest.fixture(scope="session")
def swim(tmp_path_factory):
    """A clip of one fish that is away in frames 60 to 69, and its (frames, landmarks, 2) points, NaN then."""
    pictures, points = map(np.array, zip(*film_fish(7, 1, 260, SIZE, 150), strict=True))
    pictures[60:70], points[60:70] = draw_water(7, SIZE), np.nan
    path = tmp_path_factory.mktemp("swim") / "swim.mp4"
    return write_clip(path, pictures, muxing={"movflags": "faststart"}, preset="veryfast"), points[:, 0]
