"""A segment that X names gets its own mean, which no spread or tail may stand in for."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from skprob import DistributionRegressor, censored
from skprob.families import StudentTFamily
from skprob.families._registry import make_family
from skprob.families.checks import _run_stages

pytestmark = pytest.mark.filterwarnings("error")

STRETCHING = ["normal", "student_t", "laplace", "sinh_arcsinh"]


def segmented(share, n=2_000):
    """X, the mask of a segment, a mean near 1 that ignores it, and a generator."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(n, 3)), columns=list("abc"))
    X["apart"] = apart = rng.random(n) < share
    return X, apart, np.exp(0.4 * X["a"].to_numpy()), rng


def model(family, **params):
    return DistributionRegressor(family, random_state=0, **params)


@pytest.mark.parametrize("family", ["student_t", "laplace"])
def test_a_robust_family_fits_a_far_larger_segment(family):
    X, apart, mean, rng = segmented(0.1)
    mean *= np.where(apart, 100, 1)
    predicted = model(family).fit(X, mean * rng.normal(1, 0.1, len(X))).predict(X)
    for rows in (apart, ~apart):
        assert predicted[rows].sum() == pytest.approx(mean[rows].sum(), rel=0.05)


def test_so_does_a_multivariate_normal():
    X, apart, mean, rng = segmented(0.05)
    mean *= np.where(apart, 100, 1)
    y = mean[:, None] * rng.normal(1, 0.1, (len(X), 2)).cumprod(axis=1)
    predicted = model("multivariate_normal").fit(X, y).predict(X)
    for rows in (apart, ~apart):
        assert_allclose(predicted[rows].sum(axis=0), mean[rows].sum(), rtol=0.05)


@pytest.mark.parametrize("family", ["normal", "student_t"])
def test_so_does_a_censored_fit_or_a_stream(family):
    X, apart, mean, rng = segmented(0.05)
    mean *= np.where(apart, 1_000, 1)
    y = mean * rng.normal(1, 0.2, len(X))
    fitted = model(family).fit(X, censored(y, event=np.arange(len(X)) > 0))
    assert fitted.predict(X[apart]).sum() == pytest.approx(mean[apart].sum(), rel=0.1)
    assert model(family).partial_fit(X, y).family_.reach_


def test_a_weibull_comes_near_a_segment_that_is_a_thousand_times_smaller():
    X, apart, mean, rng = segmented(0.03)
    mean *= np.where(apart, 0.001, 1)
    y = mean * rng.gamma(25, 0.04, len(X))
    fits = (model("weibull").set_params(random_state=seed).fit(X, y) for seed in range(5))
    assert 0.5 < np.median([fit.predict(X[apart]).sum() for fit in fits]) / mean[apart].sum() < 2


@pytest.mark.parametrize("family", ["student_t", "laplace"])
def test_a_robust_family_still_ignores_large_values_that_x_does_not_explain(family):
    X, apart, mean, rng = segmented(0.05)
    y = rng.normal(mean, 0.1) + 100 * apart
    X = X.drop(columns="apart")
    errors = model(family).fit(X, y).predict(X) - mean
    assert np.abs(errors).mean() < 0.3  # They add 5 to y's mean.


def stretched(name):
    """The family, y, and raw outputs whose locations lie within and beyond its reach."""
    rng, family = np.random.default_rng(0), make_family(name)
    y = rng.lognormal(0, 3, 40)
    y = np.column_stack([y, rng.normal(size=40), y[::-1]]) if family.multivariate else y
    family.fit(y, np.ones(len(y)))._reach(y)
    assert np.any(family.reach_)
    raw = rng.normal(0, 0.3, (len(y), len(family.raw_names())))
    raw[:, family._locating()] += np.linspace(-2, 2, len(y))[:, None] * family.reach_
    return family, y, raw


@pytest.mark.parametrize("name", [*STRETCHING, "gaussian_mixture", "multivariate_normal"])
def test_a_stretched_loss_is_the_distributions_and_has_its_gradient(name):
    family, y, raw = stretched(name)

    def nll(shift):
        return -family.distribution(raw + shift).log_prob(y)

    loss, grad = _run_stages(family._stages(), raw, family.encode(y))
    assert_allclose(loss + family.log_jacobian(y), nll(0), rtol=1e-9)
    slopes = np.transpose([(nll(step) - nll(-step)) / 2e-6 for step in 1e-6 * np.eye(raw.shape[1])])
    sizes = np.abs(slopes).max(axis=1, keepdims=True)
    assert_allclose(grad / sizes, slopes / sizes, atol=1e-5)


@pytest.mark.parametrize("name", STRETCHING)
def test_stretched_members_pool_at_the_mean_of_their_locations(name):
    family, _, raw = stretched(name)
    locs = [family.distribution(each).loc for each in (raw, raw / 2)]
    assert_allclose(family.pool(np.stack([raw, raw / 2])).loc, np.mean(locs, axis=0), rtol=1e-9)


@pytest.mark.parametrize("family", [*STRETCHING, "gaussian_mixture"])
def test_a_stretched_fit_goes_on_with_censored_rows(family):
    X, apart, mean, rng = segmented(0.2)
    y = mean * np.where(apart, 100, 1) * rng.normal(1, 0.1, len(X))
    fitted = model(family, n_members=1, warm_start=True).fit(X, y)
    assert fitted.family_.reach_
    below = rng.random(len(X)) < 0.3
    bounds = censored(np.where(below, 0.95 * y, y), np.where(below, 1.05 * y, y))
    assert fitted.fit(X, bounds).predict(X).sum() == pytest.approx(y.sum(), rel=0.05)


def test_a_warm_start_reaches_values_far_beyond_the_first_fits():
    X, _, _, rng = segmented(0, 4_000)
    mean = np.exp(1.5 * X["a"].to_numpy())
    y, small, top = rng.normal(mean, 0.2 * mean), X["a"] < 1, X["a"] > 2
    totals = []
    for seed in range(5):
        fitted = model("student_t", warm_start=True).set_params(random_state=seed)
        assert not fitted.fit(X[small], y[small]).family_.reach_
        totals.append(fitted.fit(X, y).predict(X[top]).sum())
    assert np.mean(totals) == pytest.approx(mean[top].sum(), rel=0.1)
    reach = fitted.family_.reach_
    assert fitted.fit(X[~top], y[~top]).family_.reach_ == reach


def test_a_subclass_reads_its_raw_location_as_it_is():
    class Own(StudentTFamily):
        pass

    X, apart, mean, _ = segmented(0.1, 300)
    fitted = model(Own(), n_members=1).fit(X, mean * np.where(apart, 100, 1))
    assert not fitted.family_.reach_


@pytest.mark.parametrize("family", ["tweedie", "negative_binomial"])
def test_closed_shops_are_expected_to_sell_nothing(family):
    X, closed, mean, rng = segmented(0.15)
    sales = rng.poisson(rng.gamma(25, 2 * mean) * ~closed)
    assert model(family).fit(X, sales).predict(X)[closed].mean() < 0.01 * sales.mean()


def test_a_segment_that_truly_comes_in_bursts_keeps_its_dispersion():
    X, bursty, mean, rng = segmented(0.1, 5_000)
    shape = np.where(bursty, 1 / 30, 1e5)
    y = rng.poisson(rng.gamma(shape, 400 * mean / shape))
    zeros = model("negative_binomial").fit(X, y).predict_dist(X[bursty]).cdf(0)
    assert zeros.mean() == pytest.approx(np.mean(y[bursty] == 0), abs=0.04)


@pytest.mark.parametrize("family", ["negative_binomial", "zero_inflated_negative_binomial"])
def test_the_mean_is_not_matched_to_values_that_are_not_its_own(family):
    X, lost, mean, rng = segmented(0.3)
    X, y = X.drop(columns="apart"), rng.poisson(rng.gamma(1, 20 * mean))
    if family == "negative_binomial":
        dist = model(family).fit(X, censored(np.minimum(y, 30), event=y < 30)).predict_dist(X)
    else:
        dist = model(family).fit(X, y * ~lost).predict_dist(X).base
    assert dist.mean().sum() == pytest.approx(20 * mean.sum(), rel=0.08)


def heaped_gifts(factor):
    """Round sums, with a twentieth of the rows in another currency."""
    X, apart, mean, rng = segmented(0.05, 4_000)
    y = 50 * mean * rng.lognormal(0, 0.4, len(X))
    sums = np.array([10, 20, 25, 50, 100, 200, 250, 500])
    nearest = sums[np.abs(np.log(y[:, None] / sums)).argmin(axis=1)]
    y = np.where(rng.random(len(X)) < 0.7, nearest, y.round())
    return X, y * np.where(apart, factor, 1), ~apart


def test_a_histogram_warns_if_a_large_segment_leaks_into_the_others_means():
    with pytest.warns(UserWarning, match="too high for the smaller values of y"):
        model("histogram", n_members=2).fit(*heaped_gifts(1_000)[:2])
    model("histogram", n_members=2).fit(*heaped_gifts(1)[:2])


@pytest.mark.long
def test_auto_passes_over_a_histogram_that_leaks():
    X, y, small = heaped_gifts(1_000)
    predicted = model("auto").fit(X, y).predict(X)
    assert predicted[small].sum() == pytest.approx(y[small].sum(), rel=0.06)
