"""Two named fish, in pictures to learn from and in a clip with a cut after which they have changed places."""

from functools import cache

import numpy as np

from app.demo.fish import NAMES, draw_fish
from app.demo.samples import fish_files
from app.demo.water import draw_water
from tests.video.clips import write_clip

FRAMES = 40
_SIZE = (480, 300)


def scene(places):
    picture, points = draw_water(3, _SIZE), []
    for seed, centre in zip((31, 32), places, strict=False):
        fish = draw_fish(seed, rotation=0, span=150, centre=centre, onto=picture)
        picture, points = fish.image, [*points, fish.points]
    return picture, np.array(points)


def track_pair(server, service, name, folder):
    """The tracks in the data set `name`, and the true points. `ada` swims 3 px a frame, and `=bo` rests."""
    server.upload(f"{name}-marked", fish_files(range(12)))
    for number in range(4):
        picture, points = scene([(130 + 60 * number, 220), (330 - 50 * number, 80)])
        service.dataset(f"{name}-marked").add_image(f"{number}.png", picture, points, NAMES, ["ada", "=bo"])
    server.train(f"{name}-marked", name)
    return service.model(name).track(pair_clip(folder / "pair.mp4"), dataset=name), np.array(_filmed()[1])


def pair_clip(path):
    return write_clip(path, _filmed()[0], preset="ultrafast")


@cache
def _filmed():
    rows = [(75, 225) if frame < FRAMES // 2 else (225, 75) for frame in range(FRAMES)]
    return list(zip(*(scene([(110 + 3 * n, a), (340, b)]) for n, (a, b) in enumerate(rows)), strict=True))
