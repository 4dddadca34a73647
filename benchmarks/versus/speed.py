"""CPU time on one core, taking turns with dlib."""

from collections.abc import Sequence

from benchmarks.harness import take_turns
from benchmarks.versus.scenes import resized
from benchmarks.versus.trial import Figures, Trial, train
from models.arrays import Image
from models.detection import DetectOptions

ROUNDS = 2


def speed(trial: Trial) -> Figures:
    model, rival = trial.model, trial.dlib()

    def detection(images: Sequence[Image]) -> dict[str, float]:
        return take_turns({"ours": lambda i: model.detect(i, DetectOptions()), "dlib": rival.detect}, images)

    vga = [resized(example, 640, 480).load() for example in trial.plain[:20]]
    return {
        "landmarks": len(model.names),
        "plain": detection([example.load() for example in trial.plain] * ROUNDS),
        "posed": detection([example.load() for example in trial.posed] * ROUNDS),
        "empty": detection([image for images in trial.empty.values() for image in images[::2]]),
        "candidates": take_turns({"ours": lambda i: model.candidates(i, 10), "dlib": rival.detect}, vga),
        "training": {
            "ours": train(trial.rows, model.names).seconds,  # again, as the first time loads the kernels
            "dlib": trial.dlib("ml-morph").training_seconds,
        },
    }
