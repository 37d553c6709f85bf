"""family="auto"."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.model_selection import TimeSeriesSplit

from skprob import DistributionRegressor
from skprob._model.cells import Grid
from skprob.distributions import Gamma, Normal, Poisson, ZeroInflated

QUICK = {"hidden_layer_sizes": 8, "n_members": 2, "random_state": 0}
X = np.random.default_rng(0).uniform(-1, 1, (1_500, 2))
MEAN = np.exp(X[:, 0])
DRAWS = {
    "student_t": lambda rng: MEAN + rng.standard_t(1.5, len(X)),
    "gaussian_mixture": lambda rng: rng.normal(MEAN * rng.choice([-1, 1], len(X)), 0.1),
    "zero_inflated_lognormal": lambda rng: rng.lognormal(MEAN, 1.5) * (rng.random(len(X)) < 0.6),
    "negative_binomial": lambda rng: rng.poisson(rng.gamma(4, 50 * MEAN)),
}


def draw(name):
    return DRAWS[name](np.random.default_rng(1))


@pytest.mark.parametrize("name", list(DRAWS)[:3])
def test_the_true_family_wins_and_is_the_model_that_its_name_gives(name):
    model = DistributionRegressor("auto", **QUICK).fit(X, draw(name))
    assert (
        model.family_.name
        == model.family_scores_.index[0]
        == model.family_scores_.nll.idxmin()
        == name
    )
    assert_array_equal(
        model.predict(X), DistributionRegressor(name, **QUICK).fit(X, draw(name)).predict(X)
    )


def test_masses_and_densities_meet_on_one_footing():
    """Large negative-binomial counts are all but gamma, and both must come near the truth."""
    y = draw("negative_binomial")
    scores = DistributionRegressor("auto", **QUICK).fit(X, y).family_scores_.trial_nll
    truth = -stats.nbinom.logpmf(y, 4, 1 / (1 + 50 * MEAN)).mean() - np.log(
        round(stats.iqr(y) / 10)
    )
    assert_allclose(scores[["negative_binomial", "gamma"]], truth, atol=0.1)
    assert not {"beta", "zero_inflated_poisson", "von_mises"} & set(scores.index)


def test_cell_probabilities_are_scipys_even_far_out():
    y = np.array([0.0, 3, 41, 700])
    expected = -np.log(stats.poisson.cdf([0, 5], 4) - stats.poisson.cdf([-1, 0], 4))
    assert_allclose(Grid(0.5, 5).nll(Poisson([4, 4]), y[:2]), expected)
    assert_allclose(Grid(0.5, 1).nll(Poisson([4] * 4), y), -stats.poisson.logpmf(y, 4))
    assert_allclose(Grid(0, 1).nll(Normal([0] * 2, 1), y[2:]), -stats.norm.logsf(y[2:] - 1))
    assert_allclose(Grid(0, 1).nll(Normal([0] * 2, 1), -y[2:]), -stats.norm.logcdf(-y[2:]))
    found = Grid(0, 0.5).nll(ZeroInflated([0.3, 0.3], Gamma(2, 1)), np.array([0, 1e-9]))
    assert_allclose(found, -np.log([0.3, 0.7 * stats.gamma.cdf(0.5, 2)]))


def test_each_column_gets_its_own_choice():
    Y = pd.DataFrame({name: draw(name) for name in list(DRAWS)[1:3]})
    Y["bernoulli"], Y["gamma"] = np.where(X[:, 1] > 0, "up", "down"), MEAN
    family = dict.fromkeys(Y, "auto") | {"gamma": "gamma"}
    model = DistributionRegressor(family, **QUICK | {"hidden_layer_sizes": 16}).fit(X, Y)
    assert [family.name for family in model.family_.values()] == list(Y)
    assert model.family_scores_.index.unique("output").tolist() == list(Y)[:2]


def test_with_exposure_only_counts_compete():
    exposure = np.random.default_rng(2).uniform(1, 30, len(X))
    y = np.random.default_rng(3).poisson(MEAN * exposure)
    model = DistributionRegressor("auto", exposure=-1, **QUICK).fit(
        np.column_stack([X, exposure]), y
    )
    assert all(name.endswith(("poisson", "binomial")) for name in model.family_scores_.index)
    assert_allclose(model.predict([[0, 0, 1], [0, 0, 100]]), [1, 100], rtol=0.1)


@pytest.mark.parametrize(
    "params",
    [
        {"solver": "lbfgs", "hidden_layer_sizes": (), "n_bins": 0, "alpha": 0.001},
        {"early_stopping": False},
        {"cv": TimeSeriesSplit(2)},
    ],
)
def test_the_winner_is_refitted_on_all_rows_where_the_parameters_ask(params):
    y = draw("student_t")
    auto, named = (
        DistributionRegressor(f, **QUICK | params).fit(X, y) for f in ("auto", "student_t")
    )
    assert_array_equal(auto.predict(X), named.predict(X))
