"""Fine-tuning one network, on a GPU where there is one."""

import copy
from collections import deque
from collections.abc import Callable
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from models.arrays import Image
from models.features.backbones import RESNET
from models.landmarks.network.module import HeatMapNetwork, best_device, best_precision, fold, to_pixels
from models.landmarks.network.weights import Network

HEAD_RATE, BODY_RATE = 3e-3, 1e-3
WARM_UP, DECAY = 0.05, 0.7  # shares of the steps
AVERAGED = 0.08  # share of the steps over which the weights are averaged
RESUMED_SIZE = 0.15  # root mean square of a trained filter's weights, as training goes on from it
CALIBRATING = 6  # recent batches, on which the network is quantised


class Trainer:
    def __init__(self, module: HeatMapNetwork, steps: int) -> None:
        self.steps, self.done, self._device = steps, 0, best_device()
        self._recent: deque[Image] = deque(maxlen=CALIBRATING)
        torch.backends.cudnn.deterministic = True
        # The first layers cost most, and what they know of edges and colours suits any object.
        fold(early := module.part("stem", "stage1"))
        early.requires_grad_(False)
        self._module = module.placed(self._device)
        self._average = copy.deepcopy(self._module)
        body = [each for each in module.part("stage").parameters() if each.requires_grad]
        head = [
            each
            for name, each in module.named_parameters()
            if each.requires_grad and not name.startswith("layers.stage")
        ]
        groups = [{"params": body, "lr": BODY_RATE}, {"params": head, "lr": HEAD_RATE}]
        self._optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=0.05, fused=True)
        self._states = [
            [each for each in m.state_dict().values() if each.is_floating_point()]
            for m in (self._average, module)
        ]

    @classmethod
    def starting(cls, outputs: int, heat_maps: int, stride: int, steps: int, seed: int) -> "Trainer":
        """From ImageNet. The first `heat_maps` of the `outputs` start cold, since most cells hold nothing."""
        with torch.random.fork_rng([]):
            torch.random.default_generator.manual_seed(seed)
            module = HeatMapNetwork(outputs, stride)
        module.load_resnet(load_file(RESNET.weights()))
        module.output.bias = nn.Parameter(torch.where(torch.arange(outputs) < heat_maps, -6.0, 0.0))
        return cls(module, steps)

    @classmethod
    def resuming(cls, network: Network, views: Image, steps: int) -> "Trainer":
        """From a trained network, whose answers on (n, height, width, 3) views like these do not change."""
        module = HeatMapNetwork(network.outputs, network.stride)
        module.load(network)
        hooks = [layer.register_forward_hook(_unfold) for layer in module.layers.values()]
        with torch.no_grad():
            module.features(to_pixels(views, torch.device("cpu")))
        for hook in hooks:
            hook.remove()
        return cls(module, steps)

    def step(self, views: Image, loss_of: Callable[[Tensor], Tensor]) -> None:
        """Learn from (n, height, width, 3) views, by the loss of their maps."""
        self.done += 1
        self._recent.append(views)
        share = self.done / (self.steps + 1)
        for group, rate in zip(self._optimiser.param_groups, (BODY_RATE, HEAD_RATE), strict=True):
            group["lr"] = rate * min(share / WARM_UP, 1, (1 - share) / DECAY)
        with best_precision(self._device):
            features = self._module.features(to_pixels(views, self._device))
        loss_of(self._module.output(features.float())).backward()
        self._optimiser.step()
        self._optimiser.zero_grad()
        for average, current in zip(*self._states, strict=True):
            average.lerp_(current, min(1, 1 / (AVERAGED * self.done)))

    def network(self) -> Network:
        """The average of the recent weights, in 8 bits as it is served."""
        module = copy.deepcopy(self._average).cpu()
        fold(module)
        return module.stored().quantised([view for batch in self._recent for view in batch])


def _unfold(layer: Any, _: object, maps: Tensor) -> None:
    """Give a folded convolution its normalisation back, from the `maps` that it has just made.

    Its filters get a size at which the usual rates change them gently.
    """
    weights, mean, variance = layer.conv.weight, maps.mean((0, 2, 3)), maps.var((0, 2, 3))
    scales = RESUMED_SIZE / (weights.square().mean((1, 2, 3)).sqrt() + 1e-9)
    weights *= scales[:, None, None, None]
    layer.norm = norm = nn.BatchNorm2d(len(mean))
    norm.running_mean, norm.running_var = (mean - layer.conv.bias) * scales, variance * scales**2
    norm.weight.copy_((norm.running_var + norm.eps).sqrt() / scales)
    norm.bias.copy_(mean)
    layer.conv.bias = None
