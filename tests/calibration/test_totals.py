"""The recalibrated means add up to the held-out rows' total, or `fit` says that they do not."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline

from skprob import DistributionRegressor, censored
from skprob.calibration import CalibratedRegressorCV
from skprob.distributions import Gamma, LogNormal, NegativeBinomial, Normal, Poisson, StudentT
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


@pytest.mark.parametrize("rows", [100, 1000])
@pytest.mark.parametrize("side", [1, -1])
def test_a_tail_that_censoring_hides_keeps_about_its_shape(side, rows):
    """The room that is left for a new row widens it by up to a tenth."""
    z = norm.ppf((np.arange(rows) + 0.5) / rows)
    hidden = side * z > 0.25
    bounds = np.where(hidden, side * 0.25, z), np.where(hidden, np.nan, z)
    model = CalibratedRegressorCV(Fixed(lambda x: Normal(x, 1)))
    model.fit(np.zeros((rows, 1)), censored(*bounds[::side]))
    levels = [0.01, 0.05, 0.95, 0.99]
    assert_allclose(model.predict_quantiles([[0.0]], levels)[0], norm.ppf(levels), rtol=0.12)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "formula",
    [lambda x: LogNormal(x, 1), lambda x: Gamma(2, np.exp(x)), lambda x: Poisson(3 * np.exp(x))],
)
def test_censoring_does_not_inflate_a_right_models_mean(formula):
    x = np.random.default_rng(0).normal(0, 0.5, 2000)
    y = formula(x).sample(random_state=1)
    limit = np.quantile(y, 0.6, method="lower")
    model = CalibratedRegressorCV(Fixed(formula))
    model.fit(x[:, None], censored(np.minimum(y, limit), event=y < limit))
    assert_allclose(model.predict([[0.0]]), formula(np.zeros(1)).mean(), rtol=0.06)


def test_a_missed_total_is_said_of_censored_rows_too():
    y = np.append(-500, np.random.default_rng(0).normal(5, 1, 199))
    model = frozen(lambda x: Normal(x + 5, 1))
    with pytest.warns(UserWarning, match=f"draws for its censored rows, has {y.mean():.1f}"):
        model.fit(np.zeros((200, 1)), censored(np.minimum(y, 6), event=y < 6))


def overdispersed_counts():
    rng = np.random.default_rng(0)
    x = rng.normal(1, 0.8, 4000)
    return x[:, None], rng.poisson(rng.exponential(np.exp(x)))


def poisson(x):
    return Poisson(np.exp(x))


@pytest.mark.parametrize("model", [frozen(poisson), CalibratedRegressorCV(Fixed(poisson))])
def test_small_means_that_are_raised_are_said_though_the_total_is_right(model):
    X, y = overdispersed_counts()
    with pytest.warns(UserWarning, match="half.*lowest predictions.*negative_binomial") as caught:
        model.fit(X, y)
    truth, means, low = np.exp(X[:, 0]), model.predict(X), X[:, 0] < np.median(X)
    assert means.sum() == pytest.approx(truth.sum(), rel=0.05)
    assert means[low].sum() > 1.1 * truth[low].sum()
    said = re.search(r"from (\S+) to about (\S+), but y has (\S+),", str(caught[0].message))
    expected = [each[low].mean() for each in (truth, means, y)]
    assert_allclose(np.array(said.groups(), float), expected, rtol=0.04)


@pytest.mark.filterwarnings("error")
def test_the_family_that_is_advised_has_right_small_means():
    X, y = overdispersed_counts()
    model, low = frozen(lambda x: NegativeBinomial(np.exp(x), 1)).fit(X, y), X[X[:, 0] < 1]
    assert model.predict(low).sum() == pytest.approx(np.exp(low).sum(), rel=0.05)


@pytest.mark.filterwarnings("error")
def test_a_band_is_no_concern_of_medians_or_of_rows_without_weight():
    X, y = overdispersed_counts()
    inner = DistributionRegressor("poisson", point="median", **GLM).fit(X, y)
    CalibratedRegressorCV(FrozenEstimator(inner)).fit(X, y)
    counts = np.append(y, poisson(X[:, 0]).sample(random_state=1))
    frozen(poisson).fit(np.vstack([X, X]), counts, sample_weight=np.repeat([0, 1], len(y)))


@pytest.mark.filterwarnings("error:In the")
@pytest.mark.filterwarnings("ignore:The recalibrated")
def test_a_band_with_hardly_any_events_raises_no_alarm():
    for seed in range(30):
        x = np.random.default_rng(seed).normal(-3, size=1_000)
        frozen(poisson).fit(x[:, None], poisson(x).sample(random_state=100 + seed))
