import math

import numpy as np
import pytest
from scipy.signal import fftconvolve

from models.features.gabor import FLAT, HALF_HEIGHT, GaborBank, Responses, reflect, rotate
from models.geometry.transforms import similarity

SIDE, SPAN = 256, 64
CENTRE = np.array([[SIDE / 2]])
BANKS = [GaborBank(8), GaborBank(8, math.sqrt(2), 4, 6), GaborBank(8, math.sqrt(3), 3, 4)]


def texture(view=None):
    """Waves of many lengths, drawn exactly through any view about the centre."""
    rng = np.random.default_rng(0)
    waves = np.exp(rng.uniform(-4.6, -1.8, 150) + 2j * np.pi * rng.random(150))
    across, down = (
        2 * np.pi * np.linalg.inv(np.eye(2) if view is None else view[:2, :2]).T @ [waves.real, waves.imag]
    )
    line = np.arange(SIDE) - SIDE / 2
    picture = (
        np.exp(1j * np.outer(line, down) + 7j * rng.random(150)) @ np.exp(1j * np.outer(across, line))
    ).real
    return 128 + 4 * picture


def feature(image, bank, shift=0):
    return Responses(image, SPAN, bank).at(CENTRE, CENTRE, shift)[0, 0, 0]


def distance(first, second):
    return np.linalg.norm(first - second)


@pytest.mark.parametrize("bank", BANKS)
def test_features_agree_with_convolution_by_the_spatial_filters(bank):
    image, (y, x) = texture() - 128, np.mgrid[-120:121, -120:121]
    gamma = HALF_HEIGHT * (bank.ratio + 1) / (bank.ratio - 1)
    eta = HALF_HEIGHT * 2 * bank.orientations / math.pi
    direct = np.empty((bank.frequencies, bank.orientations), complex)
    for row, column in np.ndindex(direct.shape):
        f, angle = bank.finest / SPAN / bank.ratio**row, column * math.pi / bank.orientations
        along, across = x * math.cos(angle) + y * math.sin(angle), y * math.cos(angle) - x * math.sin(angle)
        kernel = np.exp(-((f * along / gamma) ** 2) - (f * across / eta) ** 2 + 2j * math.pi * f * along)
        direct[row, column] = (
            fftconvolve(image[8:249, 8:249], kernel, "valid")[0, 0] * f**2 / (math.pi * gamma * eta)
        )
    energy = np.linalg.norm(direct) ** 2
    direct /= np.sqrt(np.abs(direct))
    direct *= math.sqrt(energy / (energy + FLAT**2)) / np.linalg.norm(direct)
    assert distance(feature(texture(), bank), direct) < 0.15


@pytest.mark.parametrize("bank", BANKS)
def test_neighbouring_filters_cross_at_half_height(bank):
    assert bank.gain(2 / (bank.ratio + 1), 0, 0) == pytest.approx(0.5)
    assert bank.gain(2 * bank.ratio / (bank.ratio + 1), 0, 0) == pytest.approx(0.5)
    assert bank.gain(1, math.pi / (2 * bank.orientations), 0) == pytest.approx(0.5)


@pytest.mark.parametrize("bank", BANKS)
@pytest.mark.parametrize("steps", [1, 3, 7, -2])
def test_the_rotation_shift_turns_the_image_counter_clockwise(bank, steps):
    plain, turned = (
        feature(texture(), bank),
        feature(texture(similarity(1, steps * bank.rotation_step)), bank),
    )
    assert distance(rotate(plain, steps), turned) < 0.2
    assert distance(rotate(plain, -steps), turned) > 0.8


@pytest.mark.parametrize("bank", BANKS)
def test_the_scale_shift_enlarges_the_image(bank):
    plain, larger = feature(texture(), bank), texture(similarity(bank.scale_step))
    shifted, unshifted = (distance(feature(larger, bank, shift), plain) for shift in (1, 0))
    assert shifted < min(0.2, unshifted / 3)


@pytest.mark.parametrize("bank", BANKS)
def test_reflecting_a_feature_flips_the_image(bank):
    assert distance(reflect(feature(texture(), bank)), feature(texture(np.diag([-1.0, 1, 1])), bank)) < 0.1


def test_each_feature_may_turn_by_its_own_steps():
    features = np.random.default_rng(0).normal(size=(5, 3, 16)).view(complex)
    steps = np.array([0, 1, 8, 16, -3])
    assert np.array_equal(rotate(features, steps), list(map(rotate, features, steps)))
    assert np.array_equal(rotate(features, 8), features.conj())


def test_features_ignore_brightness_and_contrast_but_fade_on_flat_regions():
    bank = BANKS[0]
    assert distance(feature(texture(), bank), feature(3 * texture() - 200, bank)) < 0.05
    assert np.linalg.norm(feature(texture() / 100 + 90, bank)) < 0.1
    assert np.abs(feature(np.full((SIDE, SIDE), 200), bank)).max() < 1e-3
