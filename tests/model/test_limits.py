"""An odd row's spread does not run away and take the total with it, but a true spread is kept."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from skprob import DistributionRegressor
from skprob._model import finishing
from skprob._model.limits import raw_limits

N = 1_500


def with_risks(family):
    """Any of twelve rare risks widens y, whose mean is 1. Only new rows have all at once."""
    rng = np.random.default_rng(1)
    risks = rng.random((2 * N, 12)) < 0.01
    risks[N::50] = True
    spread = np.where(risks.any(axis=1), 0.6, 0.06)
    if family == "weibull":
        y = rng.weibull(1 / spread) / special.gamma(1 + spread)
    else:
        y = rng.lognormal(-(spread**2) / 2, spread)
    X = pd.DataFrame(risks.astype(int)).astype("category")
    return X[:N], y[:N], X[N:]


@pytest.mark.filterwarnings("ignore:The .* fit")
@pytest.mark.parametrize("family", ["lognormal", "weibull", "zero_inflated_lognormal"])
def test_rows_with_every_risk_at_once_do_not_outweigh_the_table(family, monkeypatch):
    X, y, new = with_risks(family)
    model = DistributionRegressor(family, random_state=0)
    stored = pickle.dumps(model.fit(X, y))
    assert pickle.loads(stored).predict(new).mean() == pytest.approx(1, abs=0.25)
    monkeypatch.setattr(finishing, "raw_limits", lambda *args: None)
    assert model.fit(X, y).predict(new).mean() > 100


@pytest.mark.parametrize(
    "family", ["normal", "laplace", "gaussian_mixture", "gamma", "multivariate_normal"]
)
def test_rows_with_every_risk_at_once_get_no_absurd_spread(family, monkeypatch):
    X, y, new = with_risks(family)
    y = np.column_stack([y, y[::-1]]) if family == "multivariate_normal" else y
    model, truth = DistributionRegressor(family, random_state=0), stats.lognorm(0.6).std()
    assert truth / 2 < model.fit(X, y).predict_dist(new).std().max() < 10 * truth
    monkeypatch.setattr(finishing, "raw_limits", lambda *args: None)
    assert model.fit(X, y).predict_dist(new).std().max() > 10 * truth


@pytest.mark.parametrize("family", ["normal", "laplace"])
def test_an_absurd_training_row_leaves_the_limit_at_twice_the_range_of_y(family):
    X, y, _ = with_risks(family)
    estimator = DistributionRegressor(family, max_iter=1, random_state=0).fit(X, y)
    model, raw = estimator._model, np.zeros((5, len(X), 2))
    raw[:, 0, 1] = 30
    widest = raw_limits(model, raw, estimator._read(X, y, None))[1, 1]
    dist = model.heads.families[0].distribution(np.array([[0, widest]]))
    assert dist.scale == pytest.approx(2 * np.ptp(y))


def test_a_stream_of_single_rows_can_outgrow_the_range_that_it_began_with():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(800, 2)), rng.normal(0, np.repeat([1, 30], [200, 600]))
    model = DistributionRegressor(n_members=1, random_state=0).fit(X[:200], y[:200])
    for row in range(200, 800):
        model.partial_fit(X[[row]], y[[row]])
    assert model.predict_dist(X).std().mean() == pytest.approx(30, rel=0.4)


def test_a_normal_that_is_truly_wide_in_under_one_row_in_200_stays_so():
    wide = np.arange(2_500) % 250 == 0
    y = np.random.default_rng(0).normal(0, 0.1, len(wide))
    y[wide] = stats.norm.ppf(np.arange(0.05, 1, 0.1), 0, 2)
    model = DistributionRegressor(random_state=0).fit(wide[:, None], y)
    assert model.predict_dist([[False], [True]]).std() == pytest.approx([0.1, 2], rel=0.4)


def with_a_wide_group():
    rng, wide = np.random.default_rng(0), np.arange(4_000) % 40 == 0
    return wide[:, None].astype(float), rng.lognormal(0, np.where(wide, 1.0, 0.1))


def test_a_small_group_that_is_truly_wide_stays_so():
    model = DistributionRegressor("lognormal", random_state=0).fit(*with_a_wide_group())
    assert model.predict_dist([[0], [1]]).sigma == pytest.approx([0.1, 1], rel=0.2)


@pytest.mark.parametrize("was_limited", [True, False])
def test_a_batch_without_the_wide_group_does_not_narrow_it(was_limited, monkeypatch):
    X, y = with_a_wide_group()
    if not was_limited:  # as a stored model may be
        monkeypatch.setattr(finishing, "raw_limits", lambda *args: None)
    model = DistributionRegressor("lognormal", random_state=0).fit(X, y)
    monkeypatch.undo()
    model.partial_fit(X[1:40], y[1:40])
    assert model.predict_dist([[1]]).sigma == pytest.approx(1, rel=0.2)


@pytest.mark.filterwarnings("ignore:The mean of the lognormal fit")
def test_a_glm_multiplies_the_risks_as_its_coefficients_say():
    X, y, _ = with_risks("lognormal")
    glm = {"hidden_layer_sizes": (), "n_bins": 0, "solver": "lbfgs", "alpha": 0}
    model = DistributionRegressor("lognormal", **glm).fit(X.astype(str), y)
    rows = pd.DataFrame(np.tri(4, 12, -1, dtype=int)).astype(str)
    assert (np.diff(np.log(model.predict_dist(rows).sigma)) > 1).all()


@pytest.mark.parametrize("family", ["poisson", "negative_binomial", "gamma"])
def test_a_slip_in_one_of_two_near_copies_gets_no_absurd_mean(family, monkeypatch):
    rng = np.random.default_rng(0)
    level, contrast = rng.normal(size=(2, N))
    X, y = np.column_stack([level, level + 0.01 * contrast]), 1 + rng.poisson(np.exp(3 + contrast))
    model, slips = DistributionRegressor(family, random_state=0), [[-1, 1], [1, -1]]
    assert model.fit(X, y).predict(slips).max() < 120 * y.max()
    monkeypatch.setattr("skprob._data.differences._MOST_COLUMNS", 0)  # Contrasts serve.
    assert model.fit(X, y).predict(slips).max() < 120 * y.max()
    monkeypatch.setattr(finishing, "raw_limits", lambda *args: None)
    assert model.fit(X, y).predict(slips).max() > 1_000 * y.max()
