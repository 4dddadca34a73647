"""The one definition of both networks: ResNet-18 through its third stage, under a feature pyramid.

It is a list of steps. `module` runs them in PyTorch to train, and `serving` in ONNX Runtime to detect.
The network takes (n, 3, height, width) pixels, with sides that are multiples of 16, to
(n, outputs, height / stride, width / stride) maps. Cell c is centred on pixel `stride` * c.
"""

import functools
from dataclasses import dataclass
from typing import Literal

WIDTH = 64  # channels in the pyramid
STAGES = (64, 128, 256)  # channels in the body
PIXELS, STEM, OUTPUT = "pixels", "stem", "output"


@dataclass(frozen=True)
class Step:
    name: str  # its result goes by this too, and so do its tensors in a model file
    kind: Literal["convolution", "sum", "pooling", "doubling"]
    inputs: tuple[str, ...]
    channels: int
    rectified: bool = False
    side: int = 1
    stride: int = 1
    dilation: int = 1

    @property
    def padding(self) -> int:
        return self.dilation * (self.side // 2)


@functools.cache
def steps_of(outputs: int, stride: int) -> dict[str, Step]:
    """By name, in the order that they run. The stride is 4 or 8."""
    steps: list[Step] = []

    def convolve(
        name: str,
        maps: str,
        channels: int,
        side: int,
        stride: int = 1,
        dilation: int = 1,
        rectified: bool = True,
    ) -> str:
        steps.append(Step(name, "convolution", (maps,), channels, rectified, side, stride, dilation))
        return name

    def add(name: str, first: str, second: str, rectified: bool = False) -> str:
        steps.append(Step(name, "sum", (first, second), steps[-1].channels, rectified))
        return name

    convolve(STEM, PIXELS, STAGES[0], 7, 2)
    steps.append(Step(maps := "pooled", "pooling", (STEM,), STAGES[0], side=3, stride=2))
    levels = []
    for number, width in enumerate(STAGES, 1):
        for block in (f"stage{number}_0", f"stage{number}_1"):
            jump = width // steps[-1].channels
            inner = convolve(f"{block}_first", maps, width, 3, jump)
            change = convolve(f"{block}_second", inner, width, 3, rectified=False)
            if jump > 1:
                maps = convolve(f"{block}_shortcut", maps, width, 1, jump, rectified=False)
            maps = add(block, change, maps, rectified=True)
        levels.append(maps)

    maps = convolve("lateral0", levels.pop(), WIDTH, 1)
    for number in range(3):
        maps = add(f"context{number}_sum", maps, convolve(f"context{number}", maps, WIDTH, 3, 1, number + 1))
    for number in range(1 + (stride == 4)):
        steps.append(Step(doubled := f"doubled{number}", "doubling", (maps,), WIDTH))
        lateral = convolve(f"lateral{number + 1}", levels.pop(), WIDTH, 1, rectified=False)
        maps = convolve(f"merge{number}", add(f"merge{number}_sum", doubled, lateral), WIDTH, 3)
    convolve(OUTPUT, maps, outputs, 1, rectified=False)
    return {step.name: step for step in steps}


def kernel_shapes(outputs: int, stride: int) -> dict[str, tuple[int, int, int, int]]:
    """Of each convolution: its outputs, inputs, rows and columns."""
    steps = steps_of(outputs, stride)
    channels = {PIXELS: 3} | {name: step.channels for name, step in steps.items()}
    return {
        name: (step.channels, channels[step.inputs[0]], step.side, step.side)
        for name, step in steps.items()
        if step.kind == "convolution"
    }
