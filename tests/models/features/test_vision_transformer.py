"""Our forward pass against that of Hugging Face's `transformers`.

dinov2_reference.npy holds what its Dinov2Model gives for `picture()` with the pinned weights: the hidden
states after LAYERS, through the final layer norm and scaled to length 1, of every eighth channel.
"""

from pathlib import Path

import numpy as np
import pytest

from models.features.backbones import DINOV2, BackboneMissingError
from models.features.vision_transformer import VisionTransformer

LAYERS = (1, 7, 12)
REFERENCE = Path(__file__).with_name("dinov2_reference.npy")


def picture():
    """4 by 6 tokens of waves that differ in each colour."""
    y, x, colour = np.indices((56, 84, 3))
    return (127 + 70 * np.sin(x * (colour + 1) / 9) + 50 * np.cos(x * y / 200 + colour)).astype(np.uint8)


@pytest.fixture(scope="module")
def weights():
    try:
        return DINOV2.weights()
    except BackboneMissingError as missing:
        pytest.skip(str(missing))


def test_each_layer_matches_the_reference_whatever_else_is_in_the_batch(weights):
    joined = VisionTransformer(weights, in_integers=False).describe([255 - picture(), picture()], LAYERS)[1]
    expected = np.concatenate(np.load(REFERENCE), axis=-1) / len(LAYERS) ** 0.5
    np.testing.assert_allclose(joined[:, ::8], expected, atol=1e-4)


def test_eight_bits_come_close_and_depend_on_no_other_image(weights):
    network = VisionTransformer(weights, in_integers=True)
    (alone,) = network.describe([picture()], LAYERS)
    np.testing.assert_array_equal(network.describe([255 - picture(), picture()], LAYERS)[1], alone)
    assert (
        np.corrcoef(alone[:, ::8].ravel(), np.concatenate(np.load(REFERENCE), axis=-1).ravel())[0, 1] > 0.98
    )
