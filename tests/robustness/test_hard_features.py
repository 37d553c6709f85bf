"""Training survives awkward features and settings."""

import copy
import warnings
from dataclasses import replace

import numpy as np
import pytest

from skprob import DistributionRegressor
from tests.families.cases import NAMES, simulate
from tests.robustness.helpers import (
    IGNORE_CUT_OFF,
    assert_finite,
    assert_same,
    blind_nll,
    clean_model,
    clean_nll,
    model_for,
    new_rows,
    nll,
    table,
    tiny,
    training_rows,
)

pytestmark = pytest.mark.filterwarnings("error", IGNORE_CUT_OFF)
every_family = pytest.mark.parametrize("name", NAMES)


def assert_learned(model, name, X_new):
    """It has at least half of the gain that a fit to the clean table has over ignoring X."""
    assert_finite(model, X_new[:20])
    assert nll(model, X_new, new_rows(name)[1]) < (clean_nll(name) + blind_nll(name)) / 2


@every_family
def test_useless_columns_and_wild_magnitudes(name):
    def spoiled(X):
        useless = np.tile([7.0, 0.0, np.nan], (len(X), 1))
        return np.column_stack([X * [1e30, 1e-30, 1], X[:, 0], useless])

    X, y = training_rows(name)
    with pytest.warns(UserWarning, match="Column 6 of X is empty"):
        model = model_for(name).fit(spoiled(X), y)
    assert_learned(model, name, spoiled(new_rows(name)[0]))


@pytest.mark.parametrize("unit", [1e-300, 1e-30, 1e30, 1e300])
@pytest.mark.parametrize("n_bins", [0, 8])
def test_the_unit_of_a_feature_changes_nothing(unit, n_bins):
    X, y = training_rows("normal")
    plain, scaled = (tiny(n_bins=n_bins).fit(X * u, y).predict(X * u) for u in (1, unit))
    np.testing.assert_allclose(scaled, plain, rtol=1e-4)


@every_family
def test_with_no_usable_column_the_fit_ignores_x(name):
    (X, y), (X_new, y_new) = training_rows(name), new_rows(name)
    with pytest.warns(UserWarning, match="Column 1 of X is empty"):
        model = model_for(name).fit(X * [0, np.nan, 0], y)
    assert nll(model, X_new, y_new) < blind_nll(name) + 0.1


@every_family
def test_more_columns_than_rows(name):
    (X, y), (X_new, y_new) = simulate(name, 60), new_rows(name)
    noise = np.random.default_rng(2).normal(size=(560, 100))
    model = model_for(name, n_members=3).fit(np.hstack([X, noise[:60]]), y)
    X_new = np.hstack([X_new, noise[60:]])
    assert_finite(model, X_new[:20])
    assert nll(model, X_new, y_new) < blind_nll(name) + 0.5


@pytest.mark.parametrize("name", [*NAMES, "auto"])
@pytest.mark.parametrize("n_rows", [2, 3, 10])
def test_a_handful_of_rows(name, n_rows):
    X, y = simulate("gamma" if name == "auto" else name, 100)
    y[:2] = [0, 1] if name in ("bernoulli", "categorical", "ordinal") else y[:2]
    with pytest.warns(UserWarning, match=f"With only {n_rows} rows"):  # noqa: PT031
        if n_rows == 2:  # A member trains on one row, whose likelihood has no maximum.
            warnings.filterwarnings("ignore", "Training diverged")
        model = model_for(name, n_members=2).fit(X[:n_rows], y[:n_rows])
    assert_finite(model, X[-20:])
    reach = 10 * np.nanmax(np.abs(y), axis=0) if name != "von_mises" else 360
    assert (np.abs(model.predict(X[-20:])) <= reach).all()


@every_family
def test_one_wild_x(name):
    (X, y), (X_new, y_new) = training_rows(name), new_rows(name)
    X[0, 0], X[1, 1] = 1e6, -1e6
    model = model_for(name).fit(X, y)
    assert_learned(model, name, X_new)
    if name == "student_t":
        assert nll(model, X_new, y_new) < clean_nll(name) + 0.1


@pytest.mark.slow
@pytest.mark.parametrize("n_bins", [0, "auto"])
def test_one_wild_x_or_y_costs_the_default_student_t_little(n_bins):
    def nll_after(X, y):
        model = DistributionRegressor("student_t", n_bins=n_bins, random_state=0)
        warnings.filterwarnings("ignore", ".*worse than a constant")  # as it is, in the wild row
        return nll(model.fit(X, y), *new_rows("student_t"))

    clean = nll_after(*training_rows("student_t"))
    for row in range(5):
        (X, y), (wild_X, wild_y) = training_rows("student_t"), training_rows("student_t")
        wild_X[row, 0] = wild_y[row] = 1e7
        assert max(nll_after(wild_X, y), nll_after(X, wild_y)) < clean + 0.1


FAR = np.array([[1e3, 0, 0], [0, -1e6, 0], [1e30, -1e30, 1e30], [-1e308, 1e308, 0]])


@every_family
def test_far_from_the_training_range_predictions_level_off(name):
    model = clean_model(name)
    assert_finite(model, FAR)
    np.testing.assert_allclose(model.predict(FAR[:2]), model.predict(FAR[:2] * 1e6), rtol=0.01)


@every_family
def test_far_from_the_training_range_a_network_without_bins_stays_finite(name):
    model = model_for(name, n_bins=0, n_members=2, max_iter=10).fit(*training_rows(name))
    assert_finite(model, np.vstack([FAR, -FAR]))


@every_family
def test_a_gap_in_a_column_that_had_none_counts_as_its_median_with_doubt(name):
    X, gapped = training_rows(name)[0], new_rows(name)[0][:20]
    filled = gapped.copy()
    gapped[:, 0], filled[:, 0] = np.nan, np.quantile(X[:, 0], 0.5, method="lower")
    model = copy.copy(clean_model(name))  # The offsets that keep totals have tests of their own.
    doubt = model._model.doubt
    doubt = replace(doubt, unknowns=replace(doubt.unknowns, offsets=None))
    model._model = replace(model._model, doubt=doubt)
    with pytest.warns(UserWarning, match="Column 0 of X is empty"):
        found, at_median = (model.predict_uncertainty(X) for X in (gapped, filled))
    np.testing.assert_allclose(found.aleatoric, at_median.aleatoric, rtol=1e-12)
    assert found.epistemic.sum() >= at_median.epistemic.sum()


@every_family
def test_weights_that_span_twelve_orders_of_magnitude(name):
    (X, y), (X_new, y_new) = simulate(name, 3000), new_rows(name)
    weights = 10 ** np.random.default_rng(2).uniform(-6, 6, len(X))
    warnings.filterwarnings("ignore", "The (mean of the )?lognormal fit")  # Few rows count.
    model = model_for(name).fit(X, y, weights)
    assert_finite(model, X_new[:20])
    assert nll(model, X_new, y_new) < blind_nll(name) + 0.1


@pytest.mark.parametrize("unit", [2.0**-1000, 2.0**1020])
def test_the_unit_of_the_weights_changes_nothing(unit):
    X, y = table()
    weights = np.random.default_rng(2).uniform(0.1, 1, len(X))
    assert_same(tiny().fit(X, y, weights), X, tiny().fit(X, y, weights * unit), X)


@pytest.mark.parametrize("name", [*NAMES, "auto"])
def test_a_fit_with_zero_weight_rows_equals_one_without_them(name):
    X, y = simulate("gamma" if name == "auto" else name, 120)
    weights = np.random.default_rng(2).integers(0, 3, len(X))
    kept = weights > 0
    X[~kept], y[~kept] = 1e9, -7
    without = tiny(name).fit(X[kept], y[kept], weights[kept])
    assert_same(tiny(name).fit(X, y, weights), X, without, X)
