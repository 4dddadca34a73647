"""Our forward pass against that of Hugging Face's `transformers`.

dinov2_reference.npy holds what its Dinov2Model gives for `picture()` with the pinned weights: the hidden
states after LAYERS, through the final layer norm and scaled to length 1, of every eighth channel.
"""

from pathlib import Path

import numpy as np
import pytest

from models.features.backbones import DINOV2, BackboneMissingError

LAYERS = (1, 7, 12)
REFERENCE = Path(__file__).with_name("dinov2_reference.npy")


def picture():
    """4 by 6 tokens of waves that differ in each colour."""
    y, x, colour = np.indices((56, 84, 3))
    return (127 + 70 * np.sin(x * (colour + 1) / 9) + 50 * np.cos(x * y / 200 + colour)).astype(np.uint8)


@pytest.fixture(scope="module")
def network():
    try:
        weights = DINOV2.weights()
    except BackboneMissingError as missing:
        pytest.skip(str(missing))
    from models.features.vision_transformer import VisionTransformer

    return VisionTransformer(weights, only_float32=True)


def test_each_layer_matches_the_reference(network):
    for layer, expected in zip(LAYERS, np.load(REFERENCE), strict=True):
        np.testing.assert_allclose(network.describe([picture()], [layer])[0, :, ::8], expected, atol=1e-4)


def test_layers_are_joined_at_length_one_whatever_else_is_in_the_batch(network):
    joined = network.describe([255 - picture(), picture()], LAYERS)[1]
    expected = np.concatenate(np.load(REFERENCE), axis=-1) / len(LAYERS) ** 0.5
    np.testing.assert_allclose(joined[:, ::8], expected, atol=1e-4)
