"""Rows that are weighted down for their noise do not hide what the others tell."""

import numpy as np
import pytest
import statsmodels.api as sm

from skprob import GaussianNLLRegressor, HeteroscedasticRegressor
from skprob.families import NormalFamily
from tests.model.test_race import PAIR


def mostly_noisy(times):
    rng = np.random.default_rng(0)
    X, noise = rng.normal(size=(2_000, 6)), np.where(rng.random(2_000) < 0.8, times, 1.0)
    return X, rng.normal(X[:, 0] + 0.5 * X[:, 1], noise), noise**-2


@pytest.mark.parametrize("times", [30, 300])
@pytest.mark.parametrize("estimator", [GaussianNLLRegressor, HeteroscedasticRegressor])
def test_a_network_comes_near_weighted_least_squares(estimator, times):
    X, y, weights = mostly_noisy(times)
    expected = sm.WLS(y, sm.add_constant(X), weights).fit().fittedvalues
    found = estimator(**PAIR).fit(X, y, sample_weight=weights).predict(X)
    assert np.sqrt(np.mean((found - expected) ** 2)) < 0.3 * expected.std()


def test_weights_that_say_nothing_of_the_noise_leave_the_unit_alone():
    _, y, weights = mostly_noisy(30)
    plain, shuffled = (NormalFamily().fit(y, each) for each in (np.ones(len(y)), weights[::-1]))
    assert (shuffled.y_loc_, shuffled.y_scale_) == (plain.y_loc_, plain.y_scale_)
    assert NormalFamily().fit(y, None).y_scale_ == plain.y_scale_
