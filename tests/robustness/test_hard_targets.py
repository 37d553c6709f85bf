"""Training survives targets that break likelihood methods, and predicts sensibly."""

import warnings

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import gamma

from tests.families.cases import NAMES, family_for
from tests.robustness.helpers import (
    IGNORE_CUT_OFF,
    ZEROS_APART,
    assert_finite,
    blind_nll,
    clean_model,
    clean_nll,
    model_for,
    new_rows,
    nll,
    training_rows,
)

pytestmark = pytest.mark.filterwarnings("error", IGNORE_CUT_OFF)

LABELS = ["bernoulli", "categorical", "ordinal"]
LABELS_OR_VECTORS = [*LABELS, "multivariate_normal", "plackett_luce", "dirichlet"]
NUMBERS = [name for name in NAMES if name not in LABELS_OR_VECTORS]
COUNTS = [name for name in NUMBERS if family_for(name).support.integer]
PROPORTIONS = ["beta", "zero_inflated_beta", "zero_one_inflated_beta"]
SUCCESSES = ["binomial", "beta_binomial"]
UNBOUNDED = [name for name in NUMBERS if name not in [*PROPORTIONS, *SUCCESSES, "von_mises"]]
WITH_ZEROS = [name for name in NUMBERS if family_for(name).support.contains(0)]
WITH_ZEROS.remove("zero_one_inflated_beta")  # It needs a value between its ends.
X = np.random.default_rng(0).uniform(-1, 1, (600, 3))


def typical(name):
    return 0.25 if name in PROPORTIONS else 40.0


@pytest.mark.parametrize("solver", ["adam", "lbfgs"])
@pytest.mark.parametrize("name", [*NUMBERS, "auto"])
def test_a_constant_target_is_predicted(name, solver):
    params = {"solver": solver, "max_iter": 30} if solver == "lbfgs" else {}
    model = model_for(name, **params).fit(X[:100], np.full(100, typical(name)))
    assert_finite(model, X[-20:])
    np.testing.assert_allclose(model.predict(X[-20:]), typical(name), rtol=0.05)


@pytest.mark.parametrize("name", ZEROS_APART)
def test_a_target_of_zeros_says_nothing_of_the_other_values(name):
    with pytest.raises(ValueError, match=r"y is zero in every row.*Add rows"):
        model_for(name).fit(X[:100], np.zeros(100))


@pytest.mark.parametrize("name", [name for name in WITH_ZEROS if name not in ZEROS_APART])
def test_a_target_of_zeros_is_predicted(name):
    model = model_for(name).fit(X[:100], np.zeros(100))
    assert_finite(model, X[-20:])
    assert ((model.predict(X[-20:]) + 0.05) % 360 < 0.1).all()


def test_constant_vectors_and_rankings_are_predicted():
    for name in ["multivariate_normal", "plackett_luce"]:
        model = model_for(name).fit(X[:100], np.tile([2, 3, 1], (100, 1)))
        assert_finite(model, X[-20:])
        np.testing.assert_allclose(model.predict(X[-20:]), [[2, 3, 1]] * 20, rtol=0.01)


@pytest.mark.parametrize("name", [*NUMBERS, "auto"])
def test_an_exact_function_is_learned(name):
    y = typical(name) * (2 + X[:, 0] - X[:, 1] / 2)
    y = y.round() if name in COUNTS else y
    model = model_for(name).fit(X[:500], y[:500])
    assert_finite(model, X[500:])
    assert model.score(X[500:], y[500:]) > 0.95
    lower, upper = model.predict_interval(X[500:])
    assert np.mean((lower <= y[500:]) & (y[500:] <= upper)) > 0.7  # The scale has not collapsed.


def test_outputs_that_are_exact_copies_have_a_covariance():
    _, y = training_rows("normal")
    y = np.column_stack([y, y, -2 * y])
    model = model_for("multivariate_normal").fit(X, y)
    assert_finite(model, X[:20])
    cov = model.predict_dist(X[:20]).cov()
    assert (cov[:, 0, 1] / np.sqrt(cov[:, 0, 0] * cov[:, 1, 1]) > 0.95).all()


@pytest.mark.parametrize("name", [*NUMBERS, "auto"])
def test_with_99_percent_ties_the_median_is_the_tied_value(name):
    y = np.full(600, typical(name))
    y[:6] *= [0.5, 0.75, 1.25, 1.5, 2, 3]
    warnings.filterwarnings("ignore", ".*has shrunk onto that value")
    model = model_for(name).fit(X, y)
    assert_finite(model, X[:50])
    # Right beside an odd value the ties are not 99%, and a wide, skewed fit has another median.
    dist = model.predict_dist(X[cdist(X, X[:6]).min(axis=1) > 0.1])
    expected = typical(name) * (np.log(2) if "exponential" in name else 1)
    if "weibull" in name:  # The scale meets the ties, and then moves to balance the total.
        power = 1 / getattr(dist, "base", dist).shape
        expected *= np.log(2) ** power / gamma(1 + power).mean()
    np.testing.assert_allclose(dist.median(), expected, rtol=0.1)
    assert np.isfinite(nll(model, X, y))


@pytest.mark.parametrize("name", [*UNBOUNDED, "multivariate_normal"])
@pytest.mark.parametrize("row", [0, 1, 2])  # so that it is trained on at least once
def test_one_wild_y_leaves_the_other_rows_predicted(name, row):
    (X, y), (X_new, y_new) = training_rows(name), new_rows(name)
    y[row] = np.round(1e6 * np.abs(y).mean(axis=0))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "y has wild values|.*totals will be wrong")
        warnings.filterwarnings("ignore", "The mean of the .*lognormal fit")
        model = model_for(name).fit(X, y)
    assert_finite(model, X_new[:50])
    # Both models scale the clean rows alike.
    scaled, clean = (each.family_.encode(y_new) for each in (model, clean_model(name)))
    if name == "histogram":  # It encodes a value as its bin, and the place within that.
        scaled, clean = scaled[:, :1], clean[:, :1]
    np.testing.assert_allclose(scaled.std(axis=0), clean.std(axis=0), rtol=0.02)
    assert (np.abs(scaled - clean).mean(axis=0) <= 0.03 * clean.std(axis=0)).all()
    if name == "student_t":
        assert nll(model, X_new, y_new) < clean_nll(name) + 0.1
    elif name != "least_squares":  # Its one scale is by definition the root mean square error.
        assert nll(model, X_new, y_new) < blind_nll(name) + 0.1
    distance = np.abs(model.predict(X_new) - clean_model(name).predict(X_new))
    assert (np.median(distance, axis=0) < y_new.std(axis=0)).all()


# A beta-binomial's tails are refused beyond ten million trials.
@pytest.mark.parametrize("name", [name for name in COUNTS if name != "beta_binomial"])
def test_counts_in_the_millions(name):
    rate = 5e6 * np.exp(X[:, 0])
    y = np.random.default_rng(1).poisson(rate)
    options = {"family__trials": 10**9} if name == "binomial" else {}
    model = model_for(name).set_params(**options).fit(X[:500], y[:500])
    assert_finite(model, X[500:520])
    assert np.median(np.abs(model.predict(X[500:]) / rate[500:] - 1)) < 0.02


@pytest.mark.parametrize("name", PROPORTIONS)
@pytest.mark.parametrize("mirrored", [False, True])
def test_proportions_of_a_trillionth(name, mirrored):
    mean = 1e-12 * np.exp(X[:, 0])
    y = mean * np.random.default_rng(1).gamma(20, 1 / 20, 600)
    model = model_for(name, point="median").fit(X[:500], 1 - y[:500] if mirrored else y[:500])
    assert_finite(model, X[500:520])
    median = model.predict_dist(X[500:]).median()
    assert np.median(np.abs(np.log((1 - median if mirrored else median) / mean[500:]))) < 0.2


@pytest.mark.parametrize("name", LABELS)
@pytest.mark.parametrize("params", [{}, {"solver": "lbfgs", "alpha": 0, "hidden_layer_sizes": ()}])
def test_separable_classes(name, params):
    apart = X[np.abs(X[:, 0]) > 0.2]
    model = model_for(name, **params).fit(apart[:300], apart[:300, 0] > 0)
    assert_finite(model, apart[300:])
    assert model.score(apart[300:], apart[300:, 0] > 0) == 1
    assert nll(model, apart[300:], apart[300:, 0] > 0) < 0.05


@pytest.mark.parametrize("name", LABELS)
def test_a_class_with_one_row_is_possible_but_unlikely(name):
    y = np.where((X[:, 0] > 0) & (name != "bernoulli"), "a", "b")
    y[0] = "z"
    order = {"classes": list("abz")} if name == "ordinal" else {}
    model = model_for(name, n_members=5, **order).fit(X, y)
    assert_finite(model, X)
    assert model.classes_[-1] == "z"
    assert 1e-5 < model.predict_proba(X)[:, -1].mean() < 0.02
    assert model.score(X, y) > 0.95
