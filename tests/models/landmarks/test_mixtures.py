import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

from models.landmarks.parts.mixtures import Mixture, fit_mixture


def normal(rng, *shape):
    return (rng.normal(size=shape) + 1j * rng.normal(size=shape)) / np.sqrt(2)


def planted(rng, counts, size=3):
    means, spread = 8 * normal(rng, len(counts), size), np.eye(size) + 0.3 * normal(rng, size, size)
    clouds = [normal(rng, count, size) @ spread for count in counts]
    return np.concatenate([mean + cloud for mean, cloud in zip(means, clouds, strict=True)]), means


@pytest.mark.parametrize("counts", [[900], [600, 300], [300, 300, 300], [400, 300, 200, 100]])
@pytest.mark.parametrize("seed", range(3))
def test_the_planted_components_are_found(counts, seed):
    rng = np.random.default_rng(seed)
    samples, means = planted(rng, counts)
    mixture = fit_mixture(samples, 8, 1e-6 * np.eye(3), rng)
    assert len(mixture.weights) == len(counts)
    nearest = np.linalg.norm(means[:, None] - mixture.means, axis=2).argmin(axis=1)
    assert np.abs(mixture.means[nearest] - means).max() < 0.4
    assert np.allclose(mixture.weights[nearest], np.array(counts) / sum(counts), atol=0.02)


def test_real_samples_get_their_components_and_scipy_s_density():
    rng = np.random.default_rng(0)
    samples = rng.normal(size=(400, 5)) + np.repeat([[0.0], [6.0]], 200, axis=0)
    mixture = fit_mixture(samples, 4, 1e-6 * np.eye(5), rng)
    assert sorted(mixture.means.mean(axis=1)) == pytest.approx([0, 6], abs=0.1)
    covariance = np.linalg.inv(mixture.whiteners[0] @ mixture.whiteners[0].T)
    densities = [multivariate_normal(mean, covariance).pdf(samples) for mean in mixture.means]
    assert np.allclose(mixture.log_density(samples), np.log(mixture.weights @ densities))


def test_repeated_views_of_a_few_objects_pay_for_no_component():
    rng = np.random.default_rng(0)
    views, floor = planted(rng, [200, 200], 24)[0], 0.1 * np.eye(24)
    assert len(fit_mixture(views, 4, floor, rng).weights) == 2
    assert len(fit_mixture(views, 4, floor, rng, worth=0.05).weights) == 1


def real_gaussian(mean, covariance):
    """The same circular Gaussian over (real, imaginary) parts, where `covariance` is E[z z^H]."""
    blocks = np.block([[covariance.real, -covariance.imag], [covariance.imag, covariance.real]])
    return multivariate_normal(np.hstack([mean.real, mean.imag]), blocks / 2)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(1, 8), st.integers(1, 3))
def test_the_density_agrees_with_scipy_on_real_and_imaginary_parts(seed, size, components):
    rng = np.random.default_rng(seed)
    clouds = [planted(rng, [50], size)[0] / 4 for _ in range(components)]
    fitted = Mixture.joined([fit_mixture(cloud, 1, np.zeros((size, size)), rng) for cloud in clouds])
    weights, points = rng.dirichlet(np.ones(components)), 2 * normal(rng, 10, size)
    logs = [
        np.log(weight)
        + real_gaussian(cloud.mean(axis=0), np.atleast_2d(np.cov(cloud.T, bias=True))).logpdf(
            np.hstack([points.real, points.imag])
        )
        for weight, cloud in zip(weights, clouds, strict=True)
    ]
    mixture = Mixture(weights, fitted.means, fitted.whiteners)
    assert np.allclose(mixture.log_density(points), np.logaddexp.reduce(logs, axis=0))


@pytest.mark.parametrize("count", [1, 20])
def test_fewer_samples_than_dimensions_give_one_sound_component(count):
    rng = np.random.default_rng(0)
    centre = 3 * normal(rng, 24)
    mixture = fit_mixture(centre + normal(rng, count, 24), 4, 0.3 * np.eye(24), rng, shrinkage=0.2)
    assert len(mixture.weights) == 1
    assert (
        mixture.log_density(centre + normal(rng, 50, 24)).min()
        > mixture.log_density(normal(rng, 50, 24)).max()
    )


def test_identical_samples_do_not_break_the_fit():
    mixture = fit_mixture(np.ones((500, 2), complex), 4, 0.1 * np.eye(2), np.random.default_rng(0))
    assert np.allclose(mixture.means, [[1, 1]])
