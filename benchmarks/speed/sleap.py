"""The forward passes of SLEAP's two-stage model: sleap-nn's own medium U-Net, with nothing around it."""

import sys
import time
from pathlib import Path
from types import ModuleType

CROP = 192  # pixels
FRAMES = 5  # of which the quickest counts


def frames_a_second(folder: Path, width: int, height: int, objects: int) -> float:
    """On all cores: centroids at half size, then a crop for each object. `folder` holds sleap-nn."""
    import torch

    # The package's own start would import all of its dependencies, and the U-Net needs three.
    sys.modules["sleap_nn"] = package = ModuleType("sleap_nn")
    package.__path__ = [str(folder / "sleap_nn")]
    sys.path.append(str(folder))
    from sleap_nn.architectures.unet import UNet

    network = UNet(output_stride=2, filters=32, filters_rate=2, down_blocks=4, up_blocks=3).eval()
    inputs = torch.rand(1, 1, height // 32 * 16, width // 32 * 16), torch.rand(objects, 1, CROP, CROP)
    seconds = []
    with torch.inference_mode():
        for _ in range(FRAMES):
            start = time.perf_counter()
            for pixels in inputs:
                network(pixels)
            seconds.append(time.perf_counter() - start)
    return 1 / min(seconds)
