"""Claim costs, successes out of trials, ordered labels, heaps and shares."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.special import expit
from sklearn.metrics import get_scorer
from statsmodels.miscmodels.ordinal_model import OrderedModel

from skprob import DistributionRegressor, OrdinalClassifier, censored, metrics
from skprob.distributions import Ordinal, Tweedie
from skprob.families import BinomialFamily, OrdinalFamily, TweedieFamily
from tests.families.cases import simulate

GLM = {"hidden_layer_sizes": (), "n_bins": 0, "alpha": 0, "solver": "lbfgs"}
QUICK = {"hidden_layer_sizes": 8, "n_members": 2, "random_state": 0}
N = 1_000
X = np.random.default_rng(0).normal(size=(N, 2))
LINEAR = X @ [0.6, -0.3]
YEARS = np.random.default_rng(1).uniform(0.2, 2, N)
TRIALS = np.random.default_rng(2).integers(0, 30, N)
SIZES = np.array(["small", "medium", "large", "huge"])
PLACES = np.digitize(3 * LINEAR + np.random.default_rng(3).logistic(size=N), [-1, 0.5, 3])


@pytest.fixture
def rng():
    return np.random.default_rng(4)


def costs(rng):
    return rng.gamma(2 * rng.poisson(YEARS * np.exp(LINEAR)), 300)


def test_tweedie_with_exposure_is_statsmodels(rng):
    y, table = costs(rng), np.c_[X, YEARS]
    family = sm.families.Tweedie(sm.families.links.Log(), var_power=1.4)
    glm = sm.GLM(y / YEARS, sm.add_constant(X), family, var_weights=YEARS).fit()
    model = DistributionRegressor(TweedieFamily(1.4, "dispersion"), exposure=-1, **GLM)
    assert_allclose(model.fit(table, y).predict(table), YEARS * glm.fittedvalues, rtol=1e-4)


def test_tweedie_learns_its_power_and_exposure_adds_claims(rng):
    model = DistributionRegressor("tweedie", exposure=-1, **GLM).fit(np.c_[X, YEARS], costs(rng))
    dist = model.predict_dist([[0, 0, 1], [0, 0, 3]])
    assert_allclose(dist.power, 4 / 3, atol=0.03)  # Claims have the shape 2.
    assert_allclose(-dist.log_prob(0), [1, 3], rtol=0.1)
    assert_allclose(dist.var()[1] / dist.var()[0], 3)


def test_tweedie_tails_are_sums_over_the_number_of_claims():
    dist, n, y = Tweedie(100, 100, 1.5), np.arange(1, 40)[:, None], np.array([5, 700, 9e3])
    above = (stats.poisson.pmf(n, 0.2) * stats.gamma.sf(y, n, scale=500)).sum(axis=0)
    assert_allclose(dist.sf(y), above, rtol=1e-10)
    assert_allclose(dist.ppf(1 - above), y, rtol=1e-6)


def test_binomial_with_trials_is_statsmodels(rng):
    y, table = rng.binomial(TRIALS, expit(LINEAR)), pd.DataFrame(X).assign(sown=TRIALS)
    some = TRIALS > 0
    counts, design = np.c_[y, TRIALS - y], sm.add_constant(X)
    glm = sm.GLM(counts[some], design[some], sm.families.Binomial()).fit()
    model = DistributionRegressor("binomial", trials="sown", **GLM).fit(table, y)
    assert_allclose(model.predict(table), TRIALS * glm.predict(design), rtol=1e-4)
    assert_allclose(metrics.nll(y, model.predict_dist(table)), -glm.llf / N, rtol=1e-6)


def test_auto_with_trials_finds_the_extra_spread(rng):
    y = rng.binomial(TRIALS, rng.beta(2 * np.exp(LINEAR), 2))
    model = DistributionRegressor("auto", trials=-1, **QUICK).fit(np.c_[X, TRIALS], y)
    assert model.family_scores_.index.tolist() == ["beta_binomial", "binomial"]


@pytest.mark.parametrize("name", ["binomial", "beta_binomial"])
def test_successes_that_are_counted_only_up_to_a_cap(name, rng):
    y, table = rng.binomial(TRIALS, expit(LINEAR)), np.c_[X, TRIALS]
    seen = censored(np.minimum(y, 8), event=y < 8)
    model = DistributionRegressor(name, trials=-1, **QUICK).fit(table, seen)
    assert_allclose(model.predict(table).sum(), y.sum(), rtol=0.03)


@pytest.mark.parametrize(
    ("family", "column", "y", "message"),
    [
        ("binomial", None, TRIALS, r"needs the number of trials.*trials='n'"),
        (BinomialFamily(40), TRIALS, TRIALS, "given once"),
        (BinomialFamily(2.5), None, TRIALS, "whole number from 1 up; got 2.5"),
        ("binomial", TRIALS, TRIALS + 1, "more of them than trials"),
        ("binomial", TRIALS, expit(LINEAR), "counts of successes.*multiply"),
        ("binomial", TRIALS + 0.5, TRIALS, "trials must be whole numbers.*column 2"),
        ("poisson", TRIALS, TRIALS, "family is poisson. Use 'binomial'"),
    ],
)
def test_wrong_trials_are_refused(family, column, y, message):
    table, trials = (X, None) if column is None else (np.c_[X, column], -1)
    with pytest.raises(ValueError, match=message):
        DistributionRegressor(family, trials=trials, **QUICK).fit(table, y)


def test_ordinal_is_statsmodels():
    glm = OrderedModel(PLACES, X, distr="logit").fit(method="newton", disp=False)
    found = OrdinalClassifier(**GLM).fit(X, PLACES).predict_proba(X)
    assert_allclose(found, glm.predict(), atol=1e-4)


@pytest.mark.parametrize(
    ("classes", "y"),
    [
        (SIZES, SIZES[PLACES]),
        (None, pd.Categorical(SIZES[PLACES], SIZES, ordered=True)),
        (None, pd.Series(SIZES[PLACES], dtype=pd.CategoricalDtype(SIZES, ordered=True))),
        (None, pd.cut(pd.Series(PLACES), [-1, 0, 1, 2, 3])),
        (None, PLACES / 2),
        ([0, -1, -2, -3], -PLACES),
    ],
)
def test_an_order_gives_one_fit_however_it_is_told(classes, y):
    plain, model = OrdinalClassifier(**GLM).fit(X, PLACES), OrdinalClassifier(classes, **GLM)
    dist = model.fit(X, y).predict_dist(X)
    assert_allclose(dist.probs, plain.predict_proba(X), atol=1e-6)
    assert_array_equal(dist.classes[PLACES], np.asarray(y))
    assert_allclose(model.predict_proba(X), dist.pmf(model.classes_[:, None]).T)
    assert model.score(X, y) == plain.score(X, PLACES)


def test_scikit_learn_scores_ordered_text_rightly():
    model = OrdinalClassifier(SIZES, **GLM).fit(X, y := SIZES[PLACES])
    assert_allclose(-get_scorer("neg_log_loss")(model, X, y), metrics.nll(y, model.predict_dist(X)))


@pytest.mark.parametrize(
    ("classes", "y", "message"),
    [
        (None, SIZES[PLACES], "text with no order.*classes="),
        (None, pd.Categorical(SIZES[PLACES]), "text with no order"),
        (SIZES[:3], SIZES[PLACES], "'huge' is not among the classes"),
        ([0, 1, 1, 2, 3], PLACES, "once each"),
    ],
)
def test_labels_without_an_order_are_refused(classes, y, message):
    with pytest.raises(ValueError, match=message):
        OrdinalClassifier(classes, **QUICK).fit(X, y)


def test_a_regressor_reads_an_ordered_column_and_gives_its_quantiles():
    Y = pd.DataFrame({"mass": LINEAR, "size": pd.Categorical(SIZES[PLACES], SIZES, ordered=True)})
    model = DistributionRegressor(["normal", "auto"], 0.9, **QUICK).fit(X, Y)
    assert isinstance(model.family_["size"], OrdinalFamily)
    assert_array_equal(model.predict(X)[:, 1], model.predict_dist(X).marginal("size").quantile(0.9))


def test_metrics_take_ordered_labels_one_apart():
    dist, y = Ordinal([0.5, 0.2, 0.2, 0.1], SIZES), ["medium", "huge"]
    misses = np.array([[0.5, 0.3, 0.1], [0.5, 0.7, 0.9]])  # of the cdf, at each threshold
    assert_allclose(metrics.crps(y, dist), (misses**2).sum(axis=1).mean())
    assert metrics.interval_coverage(y, dist, coverage=0.6) == 0.5
    assert (np.abs(metrics.pit(y, dist, 0) - [0.6, 0.95]) <= [0.1, 0.05]).all()


@pytest.mark.slow
def test_auto_gives_heaps_a_histogram_with_their_masses():
    X, y = simulate("histogram", 1_500)
    model = DistributionRegressor("auto", **QUICK).fit(X, y)
    dist = model.predict_dist(X)
    assert model.family_.name == "histogram"
    assert not dist.cdf(-1e-9).any()
    for heap in 0, 40:
        assert_allclose(dist.point_mass(heap).mean(), np.mean(y == heap), atol=0.02)


@pytest.mark.slow
def test_auto_gives_ratings_quantiles_that_can_occur():
    """On the grid, a density does as well as the histogram on these rounded values.

    The normal is their true model, so on about one sample in 15 it wins clearly, and is kept.
    """
    can_occur = []
    for rng in map(np.random.default_rng, range(20)):
        X = rng.normal(size=(300, 3))
        y = np.round(rng.normal(8 + X[:, 0], 0.5))
        model = DistributionRegressor("auto", n_members=2, random_state=0).fit(X, y)
        can_occur.append(np.isin(model.predict_dist(X).quantile(0.5), y).all())
    assert sum(can_occur) >= 16


@pytest.mark.slow
def test_auto_keeps_two_peaks_of_an_amount_above_zero(rng):
    y = np.abs(rng.normal(np.where(rng.random(N) < 0.5, 0.5, 6), 0.5))
    dist = DistributionRegressor("auto", **QUICK).fit(X, y).predict_dist(X)
    assert dist.cdf(-1e-9).max() < 0.01
    assert np.mean(dist.cdf(4) - dist.cdf(2.5)) < 0.05


def test_a_histogram_is_nearly_as_sharp_as_the_true_normal(rng):
    y = rng.normal(10 * LINEAR, 1)
    dist = DistributionRegressor("histogram", **QUICK).fit(X[:700], y[:700]).predict_dist(X[700:])
    assert metrics.crps(y[700:], dist) < 1.2 / np.sqrt(np.pi)


@pytest.mark.slow
def test_the_end_of_a_study_is_no_heap(rng):
    days = rng.gamma(3, 100 * np.exp(LINEAR / 2))
    model = DistributionRegressor("histogram", **QUICK)
    dist = model.fit(X, censored(np.minimum(days, 365), event=days < 365)).predict_dist(X)
    assert not dist.point_mass(365).any()
    for day in 200, 365:
        assert_allclose(dist.sf(day).mean(), np.mean(days > day), atol=0.03)


def test_auto_gives_shares_with_ones_their_family():
    model = DistributionRegressor("auto", **QUICK).fit(*simulate("zero_one_inflated_beta", N))
    assert model.family_.name == "zero_one_inflated_beta"


def test_auto_tries_no_special_family_on_plain_amounts():
    tried = DistributionRegressor("auto", **QUICK).fit(*simulate("gamma", 300)).family_scores_
    assert not {"histogram", "tweedie", "binomial", "zero_one_inflated_beta"} & set(tried.index)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([[0.5, 0.5], [1, 0]], "positive shares.*Merge rare columns"),
        ([[50, 50], [20, 80]], "add up to 1.*sums to 100. Divide"),
        ([0.2, 0.4], "two or more shares.*'beta'"),
    ],
)
def test_wrong_shares_are_refused(y, message):
    with pytest.raises(ValueError, match=message):
        DistributionRegressor("dirichlet", **QUICK).fit(X[:2], y)
