"""The rival that stands for DeepLabCut, SLEAP and YOLO-pose: a wholly fine-tuned ResNet-50 with heat maps.

A feature pyramid of 128 channels leads to stride 4. Images are scaled so that the median object spans 160
pixels. It gives a heat map for each landmark and for the centre, and there the offsets to all landmarks.
"""

import math
import time
from collections.abc import Sequence

import cv2
import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from models.arrays import Floats, Image
from models.detection import Box, Detection, DetectOptions
from models.examples import Example
from models.features.backbones import Backbone
from models.geometry.canonical import canonical_shape
from models.geometry.hands import mirrored_shapes
from models.geometry.pyramid import Pyramid, to_colour
from models.geometry.transforms import FLIP, apply, estimate, rotation_of, similarity, span_of
from models.landmarks.network.module import Convolution, best_device, best_precision, to_pixels

WEIGHTS = Backbone(
    "ResNet-50", "timm/resnet50.a1_in1k", "767268603ca0cb0bfe326fa87277f19c419566ef", "RESNET50_FOLDER"
)
SPAN, SIDE, BATCH, STEPS, STRIDE, WIDTH = 160, 288, 8, 1500, 4, 128


class Bottleneck(nn.Module):
    def __init__(self, inputs: int, width: int, stride: int) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(inputs, width, 1, bias=False), nn.BatchNorm2d(width)
        self.conv2, self.bn2 = nn.Conv2d(width, width, 3, stride, 1, bias=False), nn.BatchNorm2d(width)
        self.conv3, self.bn3 = nn.Conv2d(width, 4 * width, 1, bias=False), nn.BatchNorm2d(4 * width)
        shortcut = nn.Conv2d(inputs, 4 * width, 1, stride, bias=False), nn.BatchNorm2d(4 * width)
        self.downsample = nn.Sequential(*(shortcut if inputs != 4 * width else ()))

    def forward(self, maps: Tensor) -> Tensor:
        inner = self.bn2(self.conv2(self.bn1(self.conv1(maps)).relu_())).relu_()
        return self.bn3(self.conv3(inner)).add_(self.downsample(maps)).relu_()


class ResNet50(nn.Module):
    """The body's layers have timm's names."""

    def __init__(self, landmarks: int) -> None:
        super().__init__()
        self.conv1, self.bn1, inputs = nn.Conv2d(3, 64, 7, 2, 3, bias=False), nn.BatchNorm2d(64), 64
        for number, (width, depth) in enumerate(((64, 3), (128, 4), (256, 6), (512, 3)), 1):
            rest = (Bottleneck(4 * width, width, 1) for _ in range(depth - 1))
            self.add_module(f"layer{number}", nn.Sequential(Bottleneck(inputs, width, min(number, 2)), *rest))
            inputs = 4 * width
        self.laterals = nn.ModuleList(Convolution(width, WIDTH, 1) for width in (2048, 1024, 512, 256))
        self.merges = nn.ModuleList(Convolution(WIDTH, WIDTH) for _ in range(3))
        self.output = nn.Conv2d(WIDTH, 1 + 3 * landmarks, 1)
        self.to(device=best_device(), memory_format=torch.channels_last)

    def forward(self, views: Image) -> Tensor:
        with best_precision(best_device()):
            maps = self.bn1(self.conv1(to_pixels(views, best_device()))).relu_()
            maps, levels = functional.max_pool2d(maps, 3, 2, 1), []
            for number in range(1, 5):
                levels.append(maps := self.get_submodule(f"layer{number}")(maps))
            maps = self.laterals[0](levels.pop())
            for lateral, merge in zip(self.laterals[1:], self.merges, strict=True):
                maps = merge(functional.interpolate(maps, scale_factor=2) + lateral(levels.pop())).relu_()
        return self.output(maps.float())


class Rival:
    uses_colour = True

    def __init__(self, examples: Sequence[Example], seed: int = 0) -> None:
        torch.manual_seed(seed)
        self._rng, self._images = np.random.default_rng(seed), [Pyramid(each.load()) for each in examples]
        own = [np.array([p for p in each.objects if span_of(p) > 0]) for each in examples]
        objects = np.concatenate(own)
        shape = canonical_shape(objects, "similarity", self._rng)
        # An object's centre, which is that of the mean shape fitted to it, comes before its landmarks.
        self._objects = [np.array([[estimate(shape, p)[:2, 2], *p] for p in each]) for each in own]
        turns = np.radians([rotation_of(estimate(shape, points)) for points in objects])
        self._reflects = mirrored_shapes(objects).any()
        self._degrees = 25 if self._reflects or abs(np.exp(1j * turns).mean()) > 0.8 else 180
        self._step = float(np.median([span_of(points) for points in objects])) / SPAN
        self.most_objects = 100 if len(objects) > len(examples) else 1
        self.names = tuple(map(str, range(len(shape))))
        self._network = ResNet50(len(shape))
        groups: tuple[list[Tensor], list[Tensor]] = [], []
        for name, parameter in self._network.named_parameters():
            groups[name.startswith(("laterals", "merges", "output"))].append(parameter)
        self._optimiser = torch.optim.AdamW([{"params": group} for group in groups], fused=True)

    def train(self, steps: int = STEPS) -> "Rival":
        self._network.load_state_dict(load_file(WEIGHTS.weights()), strict=False)
        for share in (np.arange(steps) + 1) / (steps + 1):
            self.step(min(share / 0.05, 1, (1 - share) / 0.7))
        return self

    def step(self, rate: float) -> None:
        for group, most in zip(self._optimiser.param_groups, (1e-3, 3e-3), strict=True):
            group["lr"] = rate * most
        views, objects = zip(*(self._crop() for _ in range(BATCH)), strict=True)
        _loss(self._network.train()(np.array(views)), objects).backward()
        self._optimiser.step()
        self._optimiser.zero_grad()

    def _crop(self) -> tuple[Image, Floats]:
        rng = self._rng
        image, objects = self._images[index := rng.integers(len(self._images))], self._objects[index]
        centre = rng.choice(objects)[0] + SPAN * self._step * rng.uniform(-0.4, 0.4, 2)
        centre = centre if rng.random() < 0.8 else rng.random(2) * (image.width, image.height)
        pose = similarity(self._step * 1.35 ** rng.uniform(-1, 1), self._degrees * rng.uniform(-1, 1), centre)
        pose = (
            pose
            @ np.diag([*rng.uniform(0.9, 1.1, 2), 1])
            @ (FLIP if self._reflects and rng.random() < 0.5 else np.eye(3))
        )
        to_image = pose @ similarity(1, 0, (-SIDE / 2, -SIDE / 2))
        gamma, *gains = np.exp(rng.normal(0, (0.25, 0.08, 0.08, 0.08)))
        tones = (255 * np.linspace(0, 1, 256)[:, None, None] ** gamma * gains).clip(0, 255).astype(np.uint8)
        return cv2.LUT(to_colour(image.view(to_image, (SIDE, SIDE))), tones), apply(
            np.linalg.inv(to_image), objects
        )

    @torch.inference_mode()
    def detect(self, image: Image, options: DetectOptions) -> list[Detection]:
        width, height = (32 * math.ceil(side / self._step / 32) for side in image.shape[1::-1])
        view = to_colour(Pyramid(image).view(similarity(self._step), (width, height)))
        maps, count = self._network.eval()(view[None])[0], len(self.names)
        centres = (
            maps[0].where(functional.max_pool2d(maps[None, 0], 9, 1, 4)[0] == maps[0], -math.inf).flatten()
        )
        cells, maps = _cells(maps), maps.flatten(1)
        found = []
        for peak in centres.topk(options.max_objects).indices:
            expected = cells[peak] + SPAN * maps[1 + count :, peak].view(-1, 2)
            reach = SPAN * (0.5 if self.most_objects == 1 else 0.08)
            logits = maps[1 : 1 + count] - torch.cdist(expected, cells) ** 2 / (2 * reach**2)
            near = torch.cdist(cells[logits.argmax(1)], cells) < 3 * STRIDE
            points = self._step * (logits.where(near, -math.inf).softmax(1) @ cells).cpu().numpy()
            found.append(
                Detection(1, False, Box(0, 0, 0, 0, 0), points, np.ones(count), np.ones(count, bool))
            )
        return found


def _loss(maps: Tensor, batch: Sequence[Floats]) -> Tensor:
    """One softmax over the whole batch for each heat map. A missing landmark has no loss near its object."""
    cells, maps, count = _cells(maps), maps.flatten(2), batch[0].shape[1]
    heat, unknown, misses = [], [], []
    for own, objects in zip(maps, batch, strict=True):
        ways = torch.tensor(objects, dtype=maps.dtype, device=maps.device)[:, :, None] - cells
        squares = ways.square().sum(-1)
        bumps = (-squares.nan_to_num(1e9) / (2 * 3**2)).exp()
        heat.append(bumps.sum(0))
        unknown.append((squares.isnan() & (squares[:, :1] < (0.6 * SPAN) ** 2)).any(0))
        gaps = (own[count:].view(count - 1, 2, -1).mT - ways[:, 1:].nan_to_num() / SPAN).abs().sum(-1)
        misses.append(
            (gaps * ~squares[:, 1:].isnan() * (-squares[:, :1] / (2 * 8**2)).exp()).sum() / (25 * count)
        )
    logits = (maps[:, :count] - 1e4 * torch.stack(unknown)).transpose(0, 1).flatten(1)
    targets = (torch.stack(heat) * ~torch.stack(unknown)).transpose(0, 1).flatten(1)
    located = -(targets * logits.log_softmax(1)).sum(1) / targets.sum(1).clamp(min=1)
    return located.mean() + 4 * sum(misses) / sum(map(len, batch))


def _cells(maps: Tensor) -> Tensor:
    rows, columns = (torch.arange(count, device=maps.device) for count in maps.shape[-2:])
    return STRIDE * torch.cartesian_prod(rows, columns).flip(1).float()


def frames_per_second(width: int, height: int, threads: int, passes: int = 3) -> float:
    """Of forward passes alone, over frames of this size."""
    torch.set_num_threads(threads)
    network, frame = (
        ResNet50(4).eval(),
        np.zeros((1, 32 * math.ceil(height / 32), 32 * math.ceil(width / 32), 3), np.uint8),
    )
    with torch.inference_mode():
        network(frame)
        start = time.perf_counter()
        for _ in range(passes):
            network(frame)
    return passes / (time.perf_counter() - start)
