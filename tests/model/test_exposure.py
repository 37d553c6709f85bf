"""A fit says when y follows its exposure otherwise than the family assumes; its advice works."""

import pickle
import re
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

from skprob import DistributionRegressor, censored
from skprob.families import GammaFamily

pytestmark = pytest.mark.filterwarnings("error")

GLM = {"hidden_layer_sizes": (), "n_bins": 0, "alpha": 0, "solver": "lbfgs"}

rng = np.random.default_rng(0)
N = 4_000
X = pd.DataFrame({"x": rng.normal(size=N), "e": np.floor(40 ** rng.random(N))})
E, RATE = X["e"].to_numpy(), np.exp(0.4 * X["x"].to_numpy())
WITH_LOG, LEAST, MOST = X.assign(log_e=np.log(E)), E == 1, E > 25


def claims(rate):
    return rng.gamma(2 * rng.poisson(rate), 100)


def counts(mean, shape):
    return rng.poisson(rng.gamma(shape, mean / shape))


SUMS, CLAIMS = rng.gamma(2 * E, RATE), claims(0.1 * E * RATE)
SCALED, SLOW = E * rng.gamma(2, RATE), rng.poisson(3 * RATE * E**0.6)
AT_ODDS = {
    "gamma": (SUMS, "size of its errors"),
    "lognormal": (SUMS, "size of its errors"),
    "weibull": (SUMS, "size of its errors"),
    "auto": (SUMS, "size of its errors"),
    "negative_binomial": (counts(30 * E * RATE, E), "size of its errors"),
    "zero_inflated_gamma": (CLAIMS, "not zero"),
    "zero_inflated_poisson": (rng.poisson(5 * RATE * rng.binomial(E.astype(int), 0.1)), "not zero"),
    "tweedie": (E * claims(RATE), "not zero"),
    "poisson": (SLOW, "its total"),
}
FITTING = {
    "gamma": SCALED,
    "lognormal": E * RATE * rng.lognormal(0, 2, N),
    "negative_binomial": counts(E * RATE, 2),
    "zero_inflated_gamma": SCALED * (rng.random(N) < 0.4),
    "tweedie": CLAIMS,
    "poisson": rng.poisson(E * RATE),
}


def model_of(family, **options):
    return DistributionRegressor(family, exposure="e", n_members=2, random_state=0, **options)


@pytest.mark.parametrize("family", AT_ODDS)
def test_the_warning_names_what_is_wrong_and_ends_once_its_advice_is_taken(family):
    y, subject = AT_ODDS[family]
    with pytest.warns(UserWarning, match=f"follow the exposure.*{subject}.*log of the exposure"):
        model_of(family).fit(X, y)
    model_of(family).fit(WITH_LOG, y)


@pytest.mark.parametrize("n_rows", [200, N])
@pytest.mark.parametrize("family", FITTING)
def test_a_family_that_fits_is_quiet(family, n_rows):
    model_of(family).fit(X[:n_rows], FITTING[family][:n_rows]).predict_interval(X)


def test_the_advice_mends_the_intervals():
    lower, upper = model_of("gamma").fit(WITH_LOG, SUMS).predict_interval(WITH_LOG)
    truth = stats.gamma(2 * E, scale=RATE)
    covered = truth.cdf(upper) - truth.cdf(lower)
    assert [covered[LEAST].mean(), covered[MOST].mean()] == pytest.approx([0.9, 0.9], abs=0.04)


def test_the_figures_for_the_zeros_are_right_and_the_advice_mends_them():
    model, truth = model_of("zero_inflated_gamma"), 1 - np.exp(-0.1 * E * RATE)
    with pytest.warns(UserWarning, match="not zero") as caught:
        chance = model.fit(X, CLAIMS).predict_dist(X).sf(0)
    said = re.search(r"is (\S+) times.*at most 1,", str(caught[0].message))
    assert float(said[1]) == pytest.approx(truth[LEAST].sum() / chance[LEAST].sum(), abs=0.06)
    chance = model.fit(WITH_LOG, CLAIMS).predict_dist(WITH_LOG).sf(0)
    for end in LEAST, MOST:
        assert chance[end].mean() == pytest.approx(truth[end].mean(), abs=0.04)


@pytest.mark.parametrize("family", ["exponential", GammaFamily(constant="concentration")])
def test_a_rigid_shape_is_a_concern_of_intervals_and_not_of_the_mean(family):
    model = pickle.loads(pickle.dumps(model_of(family, **GLM).fit(WITH_LOG, SUMS / 2)))
    model.predict(WITH_LOG)
    with pytest.warns(UserWarning, match="follow the exposure.*learns a spread"):
        model.predict_interval(WITH_LOG)


@pytest.mark.parametrize("early_stopping", [True, False])
def test_overfitting_the_precise_rows_is_not_laid_to_the_exposure(early_stopping):
    warnings.filterwarnings("ignore", "The network has learned the noise")
    rng = np.random.default_rng(1)
    more = pd.DataFrame(rng.normal(size=(N, 40))).add_prefix("z")
    y = rng.poisson(E * RATE * np.exp(0.08 * more.sum(axis=1)) * rng.gamma(20, 0.05, N))
    model_of("negative_binomial", early_stopping=early_stopping).fit(X.join(more), y)


def test_groups_that_share_their_exposure_and_their_luck_count_once():
    for seed in range(5):
        rng, groups = np.random.default_rng(seed), np.arange(N) // 40
        y = E[groups] * rng.gamma(3, 1, N)[groups] * rng.gamma(5, RATE)
        model_of("gamma", **GLM).fit(X.assign(e=E[groups]), y, groups=groups)


def test_a_few_short_exposures_among_whole_years_are_seen():
    years = np.where(np.arange(N) % 20, 1, 0.1)
    y = np.random.default_rng(1).gamma(20 * years, RATE)
    with pytest.warns(UserWarning, match="at most 0.1, .* at least 1"):
        model_of("gamma").fit(X.assign(e=years), y)


def test_a_censored_y_is_checked():
    with pytest.warns(UserWarning, match="size of its errors"):
        model_of("gamma").fit(X, censored(np.minimum(SUMS, 50), event=SUMS < 50))


def test_only_the_output_at_fault_is_named_despite_its_gaps():
    Y = pd.DataFrame({"n": FITTING["poisson"], "cost": np.where(np.arange(N) % 3, SUMS, np.nan)})
    with pytest.warns(UserWarning, match="cost.* does not follow the exposure"):
        model_of({"n": "poisson", "cost": "gamma"}).fit(X, Y)


def test_a_sparse_table_is_searched_for_the_copy():
    model = model_of("gamma").set_params(exposure=1)
    with pytest.warns(UserWarning, match="follow the exposure"):
        model.fit(sparse.csr_array(X.to_numpy()), SUMS)
    model.fit(sparse.csr_array(WITH_LOG.to_numpy()), SUMS)


def test_a_stream_is_checked_once_it_has_settled():
    model = model_of("gamma", batch_size=16).partial_fit(X, SUMS)
    with pytest.warns(UserWarning, match="follow the exposure"):
        model.partial_fit(X, SUMS).partial_fit(X, SUMS)


def test_an_exposure_drawn_with_the_usual_seed_raises_no_alarm():
    exposure = np.random.default_rng(0).uniform(0.1, 1, N)
    y = stats.nbinom(2, 2 / (2 + exposure * RATE)).rvs(random_state=1)
    model = DistributionRegressor("negative_binomial", exposure="e", **GLM)
    total = model.fit(X.assign(e=exposure), y).predict(X.assign(e=exposure)).sum()
    assert total == pytest.approx(y.sum(), rel=0.05)
