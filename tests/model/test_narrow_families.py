"""A family with no spread of its own says when y varies more than it allows."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from skprob import DistributionRegressor

pytestmark = pytest.mark.filterwarnings("error")

rng = np.random.default_rng(0)
X = pd.DataFrame({"x": rng.normal(size=2_000), "n": 50})
MEAN, SHARE = 20 * np.exp(0.5 * X["x"].to_numpy()), expit(X["x"].to_numpy())
WILD_COUNTS = rng.poisson(MEAN * rng.gamma(2, 0.5, len(X)))
FITTING = {
    "poisson": rng.poisson(MEAN),
    "zero_inflated_poisson": rng.poisson(MEAN) * (rng.random(len(X)) < 0.7),
    "binomial": rng.binomial(50, SHARE),
    "exponential": rng.exponential(MEAN),
    "negative_binomial": WILD_COUNTS,
}
WILDER = {
    "poisson": WILD_COUNTS,
    "zero_inflated_poisson": 20 * WILD_COUNTS * (rng.random(len(X)) < 0.7),
    "binomial": rng.binomial(50, rng.beta(4 * SHARE, 4 - 4 * SHARE)),
    "exponential": rng.gamma(0.3, MEAN),
}


def model_of(family):
    trials = "n" if family == "binomial" else None
    return DistributionRegressor(family, trials=trials, n_members=1, random_state=0)


@pytest.mark.parametrize("family", WILDER)
def test_the_warning_gives_the_share_that_intervals_miss(family):
    y = WILDER[family]
    model = model_of(family).fit(X, y)
    with pytest.warns(UserWarning, match=f"{family} fit is too narrow for y") as caught:
        lower, upper = model.predict_interval(X)
    assert f"miss {np.mean((y < lower) | (y > upper)):.0%}" in str(caught[0].message)


@pytest.mark.parametrize("n_rows", [200, 2_000])
@pytest.mark.parametrize("family", FITTING)
def test_a_family_that_fits_is_quiet(family, n_rows):
    y = FITTING[family]
    lower, upper = model_of(family).fit(X[:n_rows], y[:n_rows]).predict_interval(X)
    assert np.mean((lower <= y) & (y <= upper)) > 0.8  # as its silence implies


def test_a_stored_model_warns_of_each_summary_of_its_spread_but_not_of_its_mean():
    model = pickle.loads(pickle.dumps(model_of("poisson").fit(X, WILD_COUNTS)))
    assert model.predict(X).sum() == pytest.approx(WILD_COUNTS.sum(), rel=1e-3)
    for summary in (
        lambda: model.predict_quantiles(X, [0.1, 0.9]),
        lambda: model.predict(X, return_std=True),
        lambda: model.set_params(point=0.9).predict(X),
    ):
        with pytest.warns(UserWarning, match="too narrow"):
            summary()
    assert model.fit(X, FITTING["poisson"]).predict(X).mean() > MEAN.mean()  # now in silence


def test_it_names_the_output_and_leaves_out_its_gaps():
    wild = np.where(np.arange(len(X)) % 2, WILD_COUNTS, np.nan)
    model = model_of("poisson").fit(X, pd.DataFrame({"tame": FITTING["poisson"], "wild": wild}))
    with pytest.warns(UserWarning, match="too narrow for .*'wild'") as caught:
        model.predict_interval(X)
    assert len(caught) == 1


def test_a_stream_is_judged_once_its_mean_has_settled():
    x = X[["x"]]
    model = model_of("poisson").partial_fit(x, WILD_COUNTS)
    model.predict_interval(x)
    for _ in range(8):
        model.partial_fit(x, WILD_COUNTS)
    with pytest.warns(UserWarning, match="too narrow"):
        model.predict_interval(x)
