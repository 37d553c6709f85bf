"""The conformal guarantee, by simulation. The truth's cdf gives each interval's exact coverage."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.frozen import FrozenEstimator

from skprob.calibration import CalibratedRegressorCV
from skprob.distributions import Gamma, Normal, Poisson, StudentT, ZeroInflated
from skprob.metrics import nll


class Fixed(RegressorMixin, BaseEstimator):
    """A model that learns nothing: its distribution is a given function of X's one column."""

    def __init__(self, formula):
        self.formula = formula

    def fit(self, X, y, sample_weight=None):
        self.n_features_in_ = 1
        return self

    def predict_dist(self, X):
        return self.formula(np.asarray(X)[:, 0])


def frozen(formula):
    return CalibratedRegressorCV(FrozenEstimator(Fixed(formula).fit(None, None)))


def standard(x):
    return Normal(x, 1)


NOISES = {
    "right": stats.norm(),
    "biased and far too sure": stats.norm(50, 30),
    "heavy": stats.cauchy(),
    "two lumps": stats.dgamma(30),
}


@pytest.mark.slow
@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize(("n", "coverage"), [(3, 0.5), (9, 0.8), (19, 0.9), (30, 0.9), (200, 0.9)])
@pytest.mark.filterwarnings("ignore:y is calibrated on only", "ignore:The recalibrated")
def test_intervals_cover_on_average_and_are_not_much_wider(noise, n, coverage):
    truth, rng, covered = NOISES[noise], np.random.default_rng(0), []
    for y in truth.rvs((80, n), random_state=rng):
        lower, upper = frozen(standard).fit(np.zeros((n, 1)), y).predict_interval([[0]], coverage)
        covered.append(truth.cdf(upper[0]) - truth.cdf(lower[0]))
    error = 3 * stats.sem(covered)
    assert coverage - error <= np.mean(covered) <= coverage + 4 / (n + 1) + error


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize("n", [19, 20, 47, 333])
@pytest.mark.parametrize("decimals", [0, 9])
@pytest.mark.filterwarnings("ignore:The recalibrated")  # Wild rows spoil the mean.
def test_every_interval_holds_that_of_split_conformal_prediction(noise, n, decimals):
    y = np.sort(NOISES[noise].rvs(n, random_state=n)).round(decimals)
    tails = np.linspace(1 / (n + 1) + 1e-9, 0.25, 300)
    ranks = np.floor(tails * (n + 1)).astype(int)
    dist = frozen(standard).fit(np.zeros((n, 1)), y).predict_dist([[0]])
    assert (dist.ppf(tails) <= y[ranks - 1] + 1e-6).all()
    assert (dist.ppf(1 - tails) >= y[n - ranks] - 1e-6).all()


MASSES = {
    "counts": (Poisson, lambda x: stats.nbinom(0.5, 0.5 / (0.5 + x))),
    "amounts": (
        lambda x: ZeroInflated(0.6, Gamma(8, 8 / x)),
        lambda x: ZeroInflated(0.2, Gamma(0.7, 1 / x)),
    ),
}


@pytest.mark.filterwarnings("ignore:The recalibrated distributions have a mean")
@pytest.mark.parametrize("kind", MASSES)
@pytest.mark.parametrize("n", [19, 150])
@pytest.mark.long
def test_point_masses_keep_the_guarantee(kind, n):
    (formula, truth), rng, covered = MASSES[kind], np.random.default_rng(0), []
    new = np.linspace(1, 20, 50)
    for x in rng.uniform(1, 20, (40, n)):
        y = truth(x).ppf(rng.random(n))
        lower, upper = frozen(formula).fit(x[:, None], y).predict_interval(new[:, None])
        covered.append(np.mean(truth(new).cdf(upper) - truth(new).cdf(lower - 1e-9)))
    assert np.mean(covered) >= 0.9 - 2 * stats.sem(covered)


@pytest.mark.parametrize("guaranteed", [False, True])
@pytest.mark.parametrize(
    "formula", [standard, lambda x: StudentT(4, x, 1), Poisson, MASSES["amounts"][0]]
)
@pytest.mark.filterwarnings("error")
def test_a_right_model_is_left_nearly_as_it_is(formula, guaranteed):
    x, new = np.random.default_rng(0).uniform(0.1, 4, (2, 3000))
    model = frozen(formula) if guaranteed else CalibratedRegressorCV(Fixed(formula))
    model.fit(x[:, None], formula(x).sample(random_state=1))
    y = formula(new).sample(random_state=2)
    assert nll(y, model.predict_dist(new[:, None])) < nll(y, formula(new)) + 0.025
    assert_allclose(model.predict([[3.0]]), formula(np.array([3.0])).mean(), rtol=0.06)


def test_too_few_rows_for_the_coverage_are_said():
    y = np.random.default_rng(0).normal(size=50)
    with pytest.warns(UserWarning, match="only 10 held-out rows"):
        frozen(standard).fit(np.zeros((10, 1)), y[:10])
    with pytest.warns(UserWarning, match="99% takes 199 held-out rows .* there were 50"):
        frozen(standard).fit(np.zeros((50, 1)), y).predict_interval([[0]], 0.99)


def test_weights_tilt_the_correction_and_a_zero_leaves_a_row_out():
    rng = np.random.default_rng(0)
    y = np.r_[rng.normal(0, 1, 4000), rng.normal(0, 3, 4000), np.nan]
    weights = np.r_[np.ones(4000), np.full(4000, 3), 0]
    model = CalibratedRegressorCV(Fixed(standard)).fit(np.zeros((8001, 1)), y, weights)
    (upper,) = model.predict_quantiles([[0]], 0.9)
    assert_allclose(np.average(stats.norm.cdf(upper / np.array([1, 3])), weights=[1, 3]), 0.9, 0.01)


def test_values_that_the_family_rules_out_are_said():
    model, X = frozen(lambda x: Gamma(2, 1 + x)), np.zeros((40, 1))
    with pytest.warns(UserWarning, match="In 2 of 40 held-out rows"):
        model.fit(X, np.arange(-2.0, 38) + 0.5)
    with pytest.raises(ValueError, match="finds possible"):
        model.fit(X, -np.ones(40))
