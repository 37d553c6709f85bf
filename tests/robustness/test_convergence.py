"""A fit that diverged or was cut off says so, and stays usable."""

import warnings

import numpy as np
import pytest
from scipy import stats
from sklearn.exceptions import ConvergenceWarning

from skprob import DistributionRegressor
from tests.families.cases import NAMES, simulate
from tests.robustness.helpers import (
    assert_finite,
    blind_nll,
    clean_nll,
    model_for,
    new_rows,
    nll,
    training_rows,
)

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("name", NAMES)
def test_a_huge_learning_rate_warns_and_is_no_worse_than_ignoring_x(name):
    with pytest.warns(ConvergenceWarning, match="diverged.*Lower learning_rate"):
        model = model_for(name, learning_rate=100).fit(*training_rows(name))
    assert_finite(model, new_rows(name)[0][:20])
    if name == "gaussian_mixture":  # It falls back on its start, where the components overlap.
        blind = -stats.norm(*stats.norm.fit(training_rows(name)[1])).logpdf(new_rows(name)[1])
        assert nll(model, *new_rows(name)) < blind.mean()
    else:
        assert nll(model, *new_rows(name)) < blind_nll(name) + 0.25


@pytest.mark.parametrize("name", ["normal", "least_squares", "poisson", "bernoulli", "categorical"])
@pytest.mark.parametrize("learning_rate", [100, 1e30])
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_divergence_is_caught_with_no_rows_held_out(name, learning_rate, method):
    model = model_for(name, learning_rate=learning_rate, early_stopping=False)
    with pytest.warns(ConvergenceWarning, match="diverged.*Lower learning_rate"):
        getattr(model, method)(*training_rows(name))
    assert_finite(model, new_rows(name)[0][:20])
    assert nll(model, *new_rows(name)) < blind_nll(name) + 0.25


@pytest.mark.parametrize("seed", range(8))
def test_a_stumble_from_which_training_recovers_does_not_warn(seed):
    X, y = np.random.default_rng(0).uniform(-1, 1, (600, 3)), np.full(600, 3.0)
    y[:6] *= [0.5, 0.75, 1.25, 1.5, 2, 3]  # The components narrow so far that steps overshoot.
    model = model_for("gaussian_mixture").set_params(random_state=seed).fit(X, y)
    assert np.abs(model.predict_dist(X).median() - 3).max() < 0.3


def test_a_stumble_after_rows_are_learned_by_heart_is_seldom_called_divergence(recwarn):
    X, y = simulate("histogram", 400)
    warnings.simplefilter("always")
    for seed, rows in enumerate(np.split(np.arange(400), 40)):
        DistributionRegressor("histogram", random_state=seed).fit(X[rows], y[rows])
    assert sum("diverged" in str(each.message) for each in recwarn) <= 4


@pytest.mark.parametrize("params", [{}, {"early_stopping": False}, {"solver": "lbfgs"}], ids=str)
@pytest.mark.parametrize("max_iter", [1, 5])
def test_a_fit_cut_off_while_improving_warns(params, max_iter):
    warnings.filterwarnings("ignore", ".*has fitted this network poorly")
    with pytest.warns(ConvergenceWarning, match=f"max_iter={max_iter} .*Raise max_iter"):
        model_for("normal", max_iter=max_iter, **params).fit(*training_rows("normal"))


@pytest.mark.parametrize("early_stopping", [True, False])
def test_a_max_iter_that_suffices_does_not_warn(early_stopping):
    model = model_for("normal", max_iter=50, early_stopping=early_stopping)
    model.fit(*simulate("normal", 4000))
    assert nll(model, *new_rows("normal")) < (clean_nll("normal") + blind_nll("normal")) / 2
