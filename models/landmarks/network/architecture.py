"""The one definition of both networks: ResNet-18 through its third stage, under a feature pyramid."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import fuse_conv_bn_eval

from models.arrays import Image
from models.features.backbones import RGB_DEVIATION, RGB_MEAN

WIDTH = 64  # channels in the pyramid


class Convolution(nn.Module):
    """With batch normalisation, which `fold` moves into the weights once they no longer change."""

    def __init__(self, inputs: int, outputs: int, side: int = 3, stride: int = 1, dilation: int = 1) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, side, stride, dilation * (side // 2), dilation, bias=False)
        self.norm: nn.BatchNorm2d | nn.Identity = nn.BatchNorm2d(outputs)

    def forward(self, maps: Tensor) -> Tensor:
        return self.norm(self.conv(maps))

    def fold(self) -> None:
        if isinstance(self.norm, nn.BatchNorm2d):
            self.conv, self.norm = fuse_conv_bn_eval(self.conv.eval(), self.norm.eval()), nn.Identity()


class ResidualBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.first, self.second = Convolution(inputs, outputs, stride=stride), Convolution(outputs, outputs)
        self.shortcut = Convolution(inputs, outputs, 1, stride) if stride > 1 else nn.Identity()

    def forward(self, maps: Tensor) -> Tensor:
        return self.second(self.first(maps).relu_()).add_(self.shortcut(maps)).relu_()


class HeatMapNetwork(nn.Module):
    """From (n, 3, height, width) pixels to (n, outputs, height / stride, width / stride) maps.

    The sides are multiples of 16, the stride is 4 or 8, and cell c is centred on pixel `stride` * c.
    """

    def __init__(self, outputs: int, stride: int) -> None:
        super().__init__()
        self.stem = Convolution(3, 64, 7, 2)
        self.stages = nn.ModuleList(
            nn.Sequential(ResidualBlock(before, width), ResidualBlock(width, width))
            for before, width in ((64, 64), (64, 128), (128, 256))
        )
        widths = (256, 128, 64)[: 2 + (stride == 4)]
        self.laterals = nn.ModuleList(Convolution(width, WIDTH, 1) for width in widths)
        self.context = nn.ModuleList(Convolution(WIDTH, WIDTH, dilation=step) for step in (1, 2, 3))
        self.merges = nn.ModuleList(Convolution(WIDTH, WIDTH) for _ in widths[1:])
        self.output = nn.Conv2d(WIDTH, outputs, 1)

    def forward(self, pixels: Tensor) -> Tensor:
        return self.output(self.features(pixels))

    def features(self, pixels: Tensor) -> Tensor:
        maps, levels = functional.max_pool2d(self.stem(pixels), 3, 2, 1).relu_(), []
        for stage in self.stages:
            levels.append(maps := stage(maps))
        maps = self.laterals[0](levels.pop()).relu_()
        for block in self.context:
            maps = maps + block(maps).relu_()
        for lateral, merge in zip(self.laterals[1:], self.merges, strict=True):
            maps = merge(functional.interpolate(maps, scale_factor=2) + lateral(levels.pop())).relu_()
        return maps

    def placed(self, device: torch.device) -> Self:
        """On `device`, in the layout that convolutions are quickest in."""
        return self.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def load_resnet(self, weights: Mapping[str, Tensor]) -> None:
        """Take the body's weights from a ResNet-18, by the names that timm and torchvision give them."""
        layers: dict[tuple[str, str], Any] = {("conv1", "bn1"): self.stem}
        for number, stage in enumerate(self.stages, 1):
            for index, block in enumerate(stage.children()):
                at = f"layer{number}.{index}"
                layers[f"{at}.conv1", f"{at}.bn1"] = block.first
                layers[f"{at}.conv2", f"{at}.bn2"] = block.second
                if f"{at}.downsample.0.weight" in weights:
                    layers[f"{at}.downsample.0", f"{at}.downsample.1"] = block.shortcut
        for names, layer in layers.items():
            for name, part in zip(names, (layer.conv, layer.norm), strict=True):
                part.load_state_dict({key: weights[f"{name}.{key}"] for key in part.state_dict()})


def fold(module: nn.Module) -> None:
    """Fold every batch normalisation of `module` into its convolution."""
    for layer in list(module.modules()):
        if isinstance(layer, Convolution):
            layer.fold()


def best_device() -> torch.device:
    """A GPU where there is one."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def best_precision(device: torch.device) -> torch.autocast:
    """Products in bfloat16 are twice as quick where the processor has them, and far slower elsewhere."""
    quick = device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast("cpu", torch.bfloat16, enabled=quick)


@contextmanager
def one_thread() -> Iterator[None]:
    """Requests and stretches of video run side by side, and small passes gain little from more."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def to_pixels(views: Image, device: torch.device) -> Tensor:
    """(n, height, width, 3) BGR bytes as the networks take them."""
    rgb = torch.from_numpy(np.ascontiguousarray(views)).to(device).flip(-1).float()
    mean, deviation = 255 * torch.tensor([RGB_MEAN, RGB_DEVIATION], device=device)
    return rgb.sub_(mean).div_(deviation).permute(0, 3, 1, 2)
