"""The recalibrated means add up to the held-out rows' total, or `fit` says that they do not."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline

from skprob import DistributionRegressor
from skprob.calibration import CalibratedRegressorCV
from skprob.distributions import Gamma, Normal, Poisson, StudentT
from tests.calibration.test_estimator import GLM
from tests.calibration.test_guarantee import Fixed, frozen


def heavy(x):
    return StudentT(1.7, 0.9 * np.exp(x / 2), 0.6 * np.exp(x / 2))


@pytest.mark.filterwarnings("ignore:The recalibrated")
def test_a_guessed_tail_does_not_multiply_the_mean():
    ratios = []
    for seed in range(10):
        x, noise = np.random.default_rng(seed).normal(size=(2, 200))
        model = frozen(heavy).fit(x[:, None], np.exp(x / 2 + noise))
        ratios.append(model.predict([[0.0]])[0] / np.exp(0.5))
    assert 1 < np.median(ratios) < 1.5


@pytest.mark.filterwarnings("error")
def test_a_missed_total_is_said_where_the_point_is_the_mean():
    x, noise = np.random.default_rng(0).normal(size=(2, 200, 1))
    y = (5 + x + noise).ravel()
    inner = DistributionRegressor("normal", **GLM).fit(x, y)
    model, y[0] = CalibratedRegressorCV(FrozenEstimator(make_pipeline(inner))), 500
    with pytest.warns(UserWarning, match=f"y has {y.mean():.3g}.*wild values.*point='median'"):
        model.fit(x, y)
    model.fit(x, y, sample_weight=y < 500)
    inner.set_params(point="median")
    model.fit(x, y)


@pytest.mark.parametrize("rows", [200, 5000])
@pytest.mark.parametrize(
    "formula",
    [lambda x: Normal(x, 1), lambda x: Gamma(2, np.exp(x)), lambda x: Poisson(np.exp(x))],
)
@pytest.mark.filterwarnings("error")
def test_a_right_model_is_not_complained_of(formula, rows):
    x = np.sort(np.random.default_rng(0).normal(0, 0.5, rows))
    y = formula(x).sample(random_state=1)
    for model in frozen(formula), CalibratedRegressorCV(Fixed(formula)):
        model.fit(x[:, None], y, sample_weight=np.exp(x))
        assert_allclose(model.predict([[0.0]]), formula(np.zeros(1)).mean(), atol=0.3)
