"""The architecture in PyTorch, for training."""

from collections.abc import Mapping
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import fuse_conv_bn_eval

from models.arrays import Image
from models.features import devices
from models.features.backbones import RGB_DEVIATION, RGB_MEAN
from models.landmarks.network.architecture import OUTPUT, PIXELS, STEM, WIDTH, Step, kernel_shapes, steps_of
from models.landmarks.network.layers import Layer
from models.landmarks.network.weights import Network

_RESNET_NAMES = {
    "first": ("conv1", "bn1"),
    "second": ("conv2", "bn2"),
    "shortcut": ("downsample.0", "downsample.1"),
}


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


class HeatMapNetwork(nn.Module):
    def __init__(self, outputs: int, stride: int) -> None:
        super().__init__()
        self.stride, shapes = stride, kernel_shapes(outputs, stride)
        self._steps = [step for step in steps_of(outputs, stride).values() if step.name != OUTPUT]
        self.layers = nn.ModuleDict()
        for step in self._steps:
            if step.kind == "convolution":
                channels, inputs, side, _ = shapes[step.name]
                self.layers[step.name] = Convolution(inputs, channels, side, step.stride, step.dilation)
        self.output = nn.Conv2d(WIDTH, outputs, 1)

    def forward(self, pixels: Tensor) -> Tensor:
        return self.output(self.features(pixels))

    def features(self, pixels: Tensor) -> Tensor:
        """The last hidden layer."""
        results = {PIXELS: pixels}
        for step in self._steps:
            maps = self._take(step, *(results[name] for name in step.inputs))
            results[step.name] = maps.relu_() if step.rectified else maps
        return maps

    def part(self, *beginnings: str) -> nn.ModuleList:
        """The layers whose names begin in one of these ways, such as "stem" or "stage1"."""
        return nn.ModuleList(layer for name, layer in self.layers.items() if name.startswith(beginnings))

    def placed(self, device: torch.device) -> Self:
        """On `device`, in the layout that convolutions are quickest in."""
        return self.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def load_resnet(self, weights: Mapping[str, Tensor]) -> None:
        """Take the body's weights from a ResNet-18, by the names that timm and torchvision give them."""
        for name, layer in self.layers.items():
            if name == STEM:
                sources = ["conv1", "bn1"]
            elif name.startswith("stage"):
                stage, block, role = name.removeprefix("stage").split("_")
                sources = [f"layer{stage}.{block}.{each}" for each in _RESNET_NAMES[role]]
            else:
                continue
            for source, part in zip(sources, layer.children(), strict=True):
                part.load_state_dict({key: weights[f"{source}.{key}"] for key in part.state_dict()})

    def load(self, network: Network) -> None:
        """Take every weight from a trained network. Its normalisations are folded, and so become these."""
        fold(self)
        for name, (weights, biases) in network.tensors().items():
            self._convolution(name).load_state_dict(
                {"weight": torch.tensor(weights), "bias": torch.tensor(biases)}
            )

    def stored(self) -> Network:
        """The weights as arrays, unquantised. The module must be folded."""
        outputs, layers = self.output.out_channels, []
        for name in kernel_shapes(outputs, self.stride):
            weights, biases = (
                each.detach().cpu().numpy().copy() for each in self._convolution(name).parameters()
            )
            layers.append(Layer(name, weights, biases))
        return Network(outputs, self.stride, tuple(layers))

    def _convolution(self, name: str) -> nn.Module:
        return self.output if name == OUTPUT else self.layers[name].get_submodule("conv")

    def _take(self, step: Step, maps: Tensor, other: Tensor | None = None) -> Tensor:
        if other is not None:
            return maps + other
        if step.kind == "pooling":
            return functional.max_pool2d(maps, step.side, step.stride, step.padding)
        if step.kind == "doubling":
            return functional.interpolate(maps, scale_factor=2)
        return self.layers[step.name](maps)


def fold(module: nn.Module) -> None:
    """Fold every batch normalisation of `module` into its convolution."""
    for layer in list(module.modules()):
        if isinstance(layer, Convolution):
            layer.fold()


def best_device() -> torch.device:
    return torch.device(devices.best_device())


def best_precision(device: torch.device) -> torch.autocast:
    """Products in bfloat16 are twice as quick where the processor has them, and far slower elsewhere."""
    quick = device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast("cpu", torch.bfloat16, enabled=quick)


def to_pixels(views: Image, device: torch.device) -> Tensor:
    """(n, height, width, 3) BGR bytes as the networks take them."""
    rgb = torch.from_numpy(np.ascontiguousarray(views)).to(device).flip(-1).float()
    mean, deviation = 255 * torch.tensor([RGB_MEAN, RGB_DEVIATION], device=device)
    return rgb.sub_(mean).div_(deviation).permute(0, 3, 1, 2)
