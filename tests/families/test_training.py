"""Each family in a network: it finds the truth, and as a GLM it finds what statsmodels does."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit, logit
from statsmodels.othermod.betareg import BetaModel

from skprob import DistributionRegressor
from skprob.distributions import Ordinal
from skprob.families import BetaFamily, GammaFamily, NegativeBinomialFamily, SinhArcsinhFamily
from tests.families.cases import NAMES, REGISTERED, estimator_for, family_for, simulate, truth

GLM = {"hidden_layer_sizes": (), "n_bins": 0, "alpha": 0, "solver": "lbfgs"}


@pytest.mark.parametrize(
    "name",
    [pytest.param(n, marks=[pytest.mark.slow] * (n in ("histogram", "tweedie"))) for n in NAMES],
)
@pytest.mark.long
def test_parameters_that_depend_on_x_are_recovered(name):
    model = estimator_for(name, n_members=1).fit(*simulate(name, 10_000))
    X, y = simulate(name, 5_000, seed=1)
    assert np.mean(truth(name, X).log_prob(y) - model.predict_dist(X).log_prob(y)) < 0.05


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.long
def test_a_mixture_finds_both_branches_of_an_inverse_problem(seed):
    rng = np.random.default_rng(seed)
    y = rng.uniform(-2, 2, 2_000)
    X = (y**2 + rng.normal(0, 0.1, len(y)))[:, None]
    model = DistributionRegressor(family="gaussian_mixture", n_members=1, random_state=seed)
    root = np.sqrt([1.0, 2.0, 3.0])
    dist = model.fit(X, y).predict_dist(root[:, None] ** 2)
    for branch in (-root, root):
        assert_allclose(dist.cdf(branch + 0.15) - dist.cdf(branch - 0.15), 0.5, atol=0.15)


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    X = rng.normal([0, 50, 0], [1, 10, 1], (1_000, 3))
    return X, X @ [0.5, -0.03, 0] + 2, rng


def test_poisson_with_exposure_is_statsmodels(table):
    X, linear, rng = table
    exposure = rng.uniform(0.1, 20, len(X))
    y = rng.poisson(exposure * np.exp(linear))
    glm = sm.GLM(y, sm.add_constant(X), sm.families.Poisson(), exposure=exposure).fit()
    X = np.column_stack([X, exposure])
    model = DistributionRegressor(family="poisson", exposure=-1, **GLM).fit(X, y)
    assert_allclose(model.predict(X), glm.fittedvalues, rtol=1e-4)


@pytest.mark.parametrize("wrong", [0, -2.5])
def test_an_exposure_that_is_not_positive_is_refused(wrong):
    X, y = simulate("poisson", 50)
    X[:, 2] = 1
    model = DistributionRegressor(family="poisson", exposure=2, **GLM).fit(X, y)
    X[:3, 2] = wrong
    for call in model.predict, lambda X: model.fit(X, y):
        with pytest.raises(ValueError, match=f"must be positive.* 3 values.*such as {wrong}. Drop"):
            call(X)


def test_negative_binomial_is_statsmodels(table):
    X, linear, rng = table
    y = rng.poisson(rng.gamma(2, np.exp(linear) / 2))
    glm = sm.NegativeBinomial(y, sm.add_constant(X)).fit(method="newton", disp=False)
    family = NegativeBinomialFamily(constant="dispersion")
    dist = DistributionRegressor(family=family, **GLM).fit(X, y).predict_dist(X)
    assert_allclose(dist.mu, glm.predict(), rtol=1e-4)
    assert_allclose(dist.dispersion, glm.params[-1], rtol=1e-4)


def test_gamma_is_statsmodels(table):
    X, linear, rng = table
    y = rng.gamma(3, 1e4 * np.exp(linear))
    glm = sm.GLM(y, sm.add_constant(X), sm.families.Gamma(sm.families.links.Log())).fit()
    model = DistributionRegressor(family=GammaFamily(constant="concentration"), **GLM).fit(X, y)
    assert_allclose(model.predict(X), glm.fittedvalues, rtol=1e-4)


def test_beta_is_statsmodels(table):
    X, linear, rng = table
    y = rng.beta(12 * expit(linear), 12 * expit(-linear))
    glm = BetaModel(y, sm.add_constant(X)).fit(method="newton", disp=False)
    family = BetaFamily(constant="concentration")
    dist = DistributionRegressor(family=family, **GLM).fit(X, y).predict_dist(X)
    assert_allclose(dist.mean(), glm.predict(), rtol=1e-4)
    assert_allclose(dist.a + dist.b, np.exp(glm.params[-1]), rtol=1e-4)


# To a histogram, copies of a row are a heap.
@pytest.mark.parametrize("name", [name for name in NAMES if name != "histogram"])
def test_a_whole_weight_is_that_many_copies_of_the_row(name):
    X, y = simulate(name, 300)
    weights = np.random.default_rng(0).integers(4, size=len(y))
    weighted = estimator_for(name, **GLM).fit(X, y, sample_weight=weights)
    repeated = estimator_for(name, **GLM).fit(X.repeat(weights, 0), y.repeat(weights, 0))
    found, expected = (model.predict_dist(X).log_prob(y) for model in (weighted, repeated))
    # L-BFGS stalls a little short of the optimum where the loss has kinks.
    assert_allclose(found, expected, atol=0.05 if name == "laplace" else 1e-3)


@pytest.mark.filterwarnings("ignore:With only", "ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("n_rows", [2, 3, 4])
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.long
def test_a_log_normal_mean_stays_near_a_few_values(n_rows, seed):
    X, y = simulate("lognormal", n_rows, seed)
    mean = estimator_for("lognormal").fit(X, y).predict(simulate("lognormal", 200, seed=9)[0])
    assert y.min() / 10 < mean.min() <= mean.max() < y.max() * 10


def parameter_of(dist, name):
    if name == "one_share":
        return dist.one_prob / (1 - dist.zero_prob)
    if name == "precision":
        return dist.concentration.sum(axis=1)
    if isinstance(dist, Ordinal):
        thresholds = logit(dist.probs.cumsum(axis=1)[:, :-1])
        return thresholds[:, 0] if name == "loc" else np.diff(thresholds)
    if name != "zero_prob":
        dist = getattr(dist, "base", dist)
    if name == "mean":
        return dist.mean()
    return dist.params[name] if name in dist.params else dist.a + dist.b


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("name", "constant"), [(n, each) for n in REGISTERED for each in family_for(n).parameters]
)
def test_a_constant_parameter_alone_is_the_same_in_every_row(name, constant):
    family = family_for(name).set_params(constant=constant)
    X, y = simulate(name, 200)
    # An ordinal's members are pooled as probabilities, from which no parameter can be read.
    model = DistributionRegressor(
        family=family,
        n_members=1 if name == "ordinal" else 3,
        hidden_layer_sizes=8,
        max_iter=5,
        early_stopping=False,
    )
    dist = model.set_params(random_state=0).fit(X, y).predict_dist(X)
    for each in family.parameters:
        values = parameter_of(dist, each)
        is_constant = each in (constant, "power")  # A Tweedie has one power for all rows.
        assert np.allclose(values, values[0], rtol=1e-10, atol=0) == is_constant


@pytest.mark.long
def test_a_student_t_that_never_saw_an_outlier_still_allows_for_one():
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(3_000, 2))
    y = 5 * np.sin(4 * X[:, 0]) + rng.uniform(-0.2, 0.2, len(X))
    dist = DistributionRegressor("student_t", random_state=0).fit(X, y).predict_dist(X)
    assert np.median(dist.log_prob(dist.loc + 20 * dist.scale)) > stats.norm.logpdf(20) / 2


def test_members_that_doubt_the_scale_pool_to_tails_nearer_their_mixture():
    family = SinhArcsinhFamily().fit(np.array([-1.35, 0, 1.35]), np.ones(3))
    raw = np.array([[[0, log_scale, 0, 0]] for log_scale in (-0.5, 0, 0.5)])
    scales, far = np.exp(raw[:, 0, 1]), 8.0
    mixture = np.log(stats.norm.pdf(far, scale=scales).mean())
    matched = stats.norm.logpdf(far, scale=np.sqrt(np.mean(scales**2)))
    assert abs(family.pool(raw).log_prob(far)[0] - mixture) < abs(matched - mixture) / 2
