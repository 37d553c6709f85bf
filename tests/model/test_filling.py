"""A gap in a column that had none is filled from the columns that go with it."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

from skprob import BernoulliClassifier, GaussianNLLRegressor, HeteroscedasticRegressor
from skprob._encoding.filling import Filler
from tests.model.test_contrasts import gauges
from tests.model.test_doubt import coverage
from tests.model.test_race import PAIR

pytestmark = pytest.mark.filterwarnings("ignore:.*is empty in every row", "ignore:.*are empty")


def assert_differ_by_a_constant(first, second):
    """Which is the offset that keeps the total."""
    assert np.ptp(first - second) < 1e-9


def without(X, *columns):
    X = X.copy()
    X[:, columns] = np.nan
    return X


@pytest.fixture(scope="module")
def fitted():
    """A model that reads small differences, with new rows. The last column stands apart."""
    X, level, signal, rng = gauges(2_500)
    X = np.column_stack([X, rng.normal(size=len(X))])
    y = rng.normal(level + signal + X[:, -1], 0.2)
    return HeteroscedasticRegressor(**PAIR).fit(X[:500], y[:500]), X[500:], y[500:]


def test_gaps_get_the_least_squares_prediction_from_the_rest_of_their_row():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(5_000, 5)) @ (0.3 * rng.normal(size=(5, 5)) + 1)
    is_missing = np.array([[1, 0, 0, 0, 0], [0, 1, 0, 1, 0], [1, 1, 0, 0, 0], [1] * 5], bool)
    means, variances = Filler.of(X, np.arange(5))._given_the_rest(X[:4], is_missing)
    for row, j in zip(*np.nonzero(is_missing), strict=True):
        fit = sm.OLS(X[:, j], np.column_stack([np.ones(len(X)), X[:, ~is_missing[row]]])).fit()
        assert_allclose(means[row, j], fit.fittedvalues[row], atol=1e-3)
        assert_allclose(variances[row, j], fit.mse_resid, rtol=0.01)


def test_columns_that_fit_each_other_only_by_chance_are_not_filled():
    for seed in range(10):
        X = np.random.default_rng(seed).normal(size=(80, 50))
        assert Filler.of(X, np.arange(50)) is None


@pytest.mark.parametrize("gaps", [[0], [0, 1], [0, 2, 4, 8]])
def test_predictions_are_as_good_as_the_other_columns_allow(fitted, gaps):
    model, X, y = fitted
    best = sm.OLS(y, sm.add_constant(np.delete(X, gaps, axis=1))).fit().resid.std()
    error = np.sqrt(np.mean((model.predict(without(X, *gaps)) - y) ** 2))
    assert error < 1.15 * best
    assert 0.85 < coverage(model, without(X, *gaps), y) < 0.98


def test_a_row_that_lacks_all_the_related_columns_is_in_full_doubt(fitted):
    model, X, y = fitted
    assert coverage(model, without(X, *range(8)), y) > 0.9


def test_a_column_that_stands_apart_keeps_its_median(fitted):
    model, X, _ = fitted
    at_median = X.copy()
    at_median[:, 8] = model._model.encoder.numeric.median[8]
    assert_differ_by_a_constant(model.predict(without(X, 8)), model.predict(at_median))


def test_a_row_does_not_depend_on_the_gaps_of_its_neighbours(fitted):
    model, X, _ = fitted
    X = np.where(np.random.default_rng(0).random((30, 9)) < 0.15, np.nan, X[:30])
    together = model.predict_interval(X)
    assert_allclose(np.hstack([model.predict_interval(row[None]) for row in X]), together)


def test_intervals_hold_where_members_disagree_about_a_flag_that_is_filled_halfway():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, size=(3_000, 3))
    X[:, 0] = X[:, 1] > 0
    y = rng.normal(np.where(X[:, 0], 5 * X[:, 2], -5 * np.abs(X[:, 2])), 0.01)
    model = HeteroscedasticRegressor(random_state=0).fit(X[:1_000], y[:1_000])
    assert coverage(model, without(X, 0)[1_000:], y[1_000:]) > 0.85


def test_a_classifier_is_as_sure_without_one_of_two_near_copies():
    X, level, _, _ = gauges(1_000, n_columns=2)
    model = BernoulliClassifier(**PAIR).fit(X, level > 0.3)
    assert np.abs(model.predict_proba(without(X, 0)) - model.predict_proba(X)).mean() < 0.02


@pytest.mark.parametrize(
    "params", [{"hidden_layer_sizes": (), "n_bins": 0}, {"monotonic_cst": [1, -1]}]
)
def test_a_glm_and_a_constrained_model_keep_the_median(params):
    X, level, signal, _ = gauges(301, n_columns=2)
    model = GaussianNLLRegressor(**params, **PAIR).fit(X, level + signal)
    at_median = np.column_stack([np.full(len(X), np.median(X[:, 0])), X[:, 1]])
    found, expected = model.predict(without(X, 0)), model.predict(at_median)
    check = assert_differ_by_a_constant if "monotonic_cst" in params else np.testing.assert_allclose
    check(found, expected)


def test_training_further_keeps_the_filling_until_it_meets_such_gaps():
    X, level, _, rng = gauges(600, n_columns=2)
    X, y = pd.DataFrame(X), rng.normal(level, 0.1)
    model = HeteroscedasticRegressor(**PAIR).fit(X, y).partial_fit(X[:50], y[:50])
    gappy = X.mask(np.outer(np.arange(600) % 2, [1, 0]) > 0)
    assert model.score(gappy, y) > 0.97
    assert model.partial_fit(gappy, y)._model.doubt.unknowns.filler is None
