"""The circular meanings of the von Mises distribution's methods."""

import numpy as np
from numpy.testing import assert_allclose
from scipy import stats

from skprob.distributions import VonMises
from tests.distributions.cases import CASES

DIST = CASES["von_mises"]
REFERENCE = stats.vonmises(DIST.concentration)
OFFSETS = np.linspace(-179, 179, 21)[:, None]


def test_agrees_with_scipy_on_any_turn():
    for turns in 0, 1, -3:
        y = DIST.loc + OFFSETS + 360 * turns
        assert_allclose(DIST.pdf(y), REFERENCE.pdf(np.radians(OFFSETS)) * np.pi / 180, rtol=1e-9)
        # Above a concentration of 50, SciPy's cdf is a normal approximation.
        assert_allclose(DIST.cdf(y)[:, :2], REFERENCE.cdf(np.radians(OFFSETS))[:, :2], atol=1e-11)
    assert_allclose(DIST.entropy(), REFERENCE.entropy() + np.log(180 / np.pi))


def test_std_expect_and_crps_are_circular():
    grid = np.arange(0, 360, 0.25)
    p = DIST.pdf(grid[:, None]) * 0.25
    length = np.abs(np.exp(1j * np.radians(grid)) @ p)
    assert_allclose(DIST.std(), np.degrees(np.sqrt(-2 * np.log(length))))
    assert_allclose(DIST.expect(lambda y: np.cos(np.radians(y - DIST.loc))), length)
    distance = np.abs((grid[:, None] - grid + 180) % 360 - 180) @ p
    expected = distance - (p * distance).sum(axis=0) / 2
    assert_allclose(DIST.crps(grid[::40, None]), expected[::40], atol=1e-3)


def test_intervals_wrap_and_values_stay_within_one_turn():
    lower, upper = DIST.interval(0.9)
    assert (lower > upper).tolist() == [True, False, True]
    draws = DIST.sample(5000, random_state=0)
    assert_allclose(((draws - lower) % 360 <= (upper - lower) % 360).mean(axis=0), 0.9, atol=0.015)
    assert 0 <= draws.min() < draws.max() < 360
    lower, upper = DIST.interval(1)
    assert_allclose((upper - lower) % 360, 360)
    assert VonMises([-1e-20, -6, 49], 1, 24).mean().tolist() == [0, 18, 1]


def test_no_concentration_is_uniform():
    dist = VonMises(12, 0, period=24)
    assert_allclose(dist.quantile([0.1, 0.75]), [[2.4, 18]])
    assert_allclose(dist.crps([0, 5]), 3)
