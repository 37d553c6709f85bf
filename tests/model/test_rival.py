"""A network by L-BFGS warns if the default solver would have done far better."""

import numpy as np
import pandas as pd
import pytest

from skprob import DistributionRegressor

pytestmark = pytest.mark.filterwarnings("error", "ignore::sklearn.exceptions.ConvergenceWarning")

POOR = "has fitted this network poorly"


def model(family, **params):
    return DistributionRegressor(
        family, solver="lbfgs", hidden_layer_sizes=(8,), max_iter=300, random_state=0, **params
    )


@pytest.mark.parametrize("family", ["normal", "gamma"])
def test_a_penalty_that_wipes_out_a_columns_levels_warns_unless_it_is_the_users(family):
    rng = np.random.default_rng(0)
    shops = rng.integers(0, 100, 1_500)
    X, y = pd.DataFrame({"shop": pd.Categorical(shops)}), rng.normal(10, 1, 100)[shops]
    y = rng.normal(y, 0.3)
    with pytest.warns(UserWarning, match=POOR):
        model(family).fit(X, y)
    model(family, alpha=1).fit(X, y)


def test_a_family_without_a_spread_warns_when_it_learns_the_noise():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 10))
    with pytest.warns(UserWarning, match=POOR):
        model("poisson", alpha=0.001).fit(X, rng.poisson(rng.gamma(1, 5, 400)))


@pytest.mark.parametrize("n", [300, 3_000])
def test_a_sound_fit_does_not_warn(n):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, 2))
    mean = np.exp(1 + X[:, 0] / 2)
    fitted = model("poisson", n_bins=0).fit(X, rng.poisson(mean))
    assert np.median(np.abs(fitted.predict(X) / mean - 1)) < 0.1


def test_a_small_network_that_learns_the_noise_of_over_a_thousand_rows_warns(recwarn):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1_100, 15))
    model("lognormal", alpha=0.001).fit(X, rng.lognormal(X[:, 0], 0.5))
    assert any(POOR in str(each.message) for each in recwarn)
