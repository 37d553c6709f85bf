"""Rows whose level is new or rare, or that have a new gap, add up to their true total."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import expit

from skprob import DistributionRegressor
from skprob.distributions._labels import LabelDistribution
from tests.families.cases import NAMES, estimator_for, simulate

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*levels unseen", "ignore:.*is empty")

DRAWS = {
    "bernoulli": lambda rng, mean: rng.binomial(1, mean),
    "poisson": lambda rng, mean: rng.poisson(mean),
    "gamma": lambda rng, mean: rng.gamma(2, mean / 2),
    "normal": lambda rng, mean: rng.normal(mean, mean.mean()),
}


def shops(family, levels, effects, rng):
    """A table, its y, and the true mean."""
    X = pd.DataFrame({"x": rng.normal(size=len(levels)), "shop": [f"shop_{j:x}_z" for j in levels]})
    mean = (expit if family == "bernoulli" else np.exp)(0.5 * X["x"].to_numpy() + effects[levels])
    return X, DRAWS[family](rng, mean), mean


def fitted(family, X, y, **params):
    return DistributionRegressor(family, random_state=0, **params).fit(X, y)


@pytest.mark.parametrize("family", ["poisson", "gamma", "normal"])
def test_new_levels_get_the_mean_of_effects_that_multiply(family):
    rng = np.random.default_rng(0)
    X, y, mean = shops(family, np.arange(3_000) % 30, rng.normal(size=30), rng)
    model = pickle.loads(pickle.dumps(fitted(family, X, y, n_members=2)))
    assert model.predict(X.assign(shop="new")).sum() == pytest.approx(mean.sum(), rel=0.08)


@pytest.mark.parametrize("family", ["bernoulli", "poisson"])
def test_new_levels_do_not_inflate_rare_events_among_thousands_of_known_ones(family):
    ratios = []
    for rng in map(np.random.default_rng, range(3)):
        X, y, _ = shops(family, np.arange(8_000) % 2_000, rng.normal(-3, 1, 2_000), rng)
        ratios.append(
            fitted(family, X, y).predict_dist(X.assign(shop="new")).mean().sum() / y.sum()
        )
    np.testing.assert_allclose(ratios, 1, atol=0.12)


def with_small_shops(family, rng):
    """A seventh of the rows are from shops that have one each, and larger effects."""
    levels = np.append(np.arange(2_400) % 40, np.arange(40, 440))
    return shops(family, levels, rng.normal(np.where(np.arange(440) < 40, -1, -0.2), 0.6), rng)


@pytest.mark.parametrize("family", ["poisson", "gamma"])
def test_rare_levels_that_differ_get_their_own_total(family):
    X, y, _ = with_small_shops(family, np.random.default_rng(0))
    predicted = fitted(family, X, y).predict_dist(X).mean()
    assert predicted[2_400:].sum() == pytest.approx(y[2_400:].sum(), rel=0.08)
    assert predicted.sum() == pytest.approx(y.sum(), rel=0.005)


def test_rows_with_rare_levels_in_two_columns_are_mended_once():
    X, y, _ = with_small_shops("poisson", np.random.default_rng(0))
    X["manager"] = "of " + X["shop"]
    predicted = fitted("poisson", X, y).predict(X)
    assert predicted[2_400:].sum() == pytest.approx(y[2_400:].sum(), rel=0.08)


def test_one_wild_row_of_a_rare_level_does_not_set_the_new_ones():
    rng = np.random.default_rng(0)
    X, y, mean = shops("poisson", np.append(np.arange(3_000) % 30, 30), rng.normal(size=31), rng)
    y[-1] = 300
    predicted = fitted("poisson", X, y, n_members=2).predict(X.assign(shop="new"))
    assert predicted.sum() == pytest.approx(mean.sum(), rel=0.2)


def test_further_training_keeps_the_total_of_new_levels():
    rng = np.random.default_rng(0)
    X, y, mean = shops("poisson", np.arange(3_000) % 30, rng.normal(size=30), rng)
    model = fitted("poisson", X, y, n_members=2, warm_start=True)
    for go_on in (model.fit, model.partial_fit):
        predicted = go_on(X, y).predict(X.assign(shop="new"))
        assert predicted.sum() == pytest.approx(mean.sum(), rel=0.1)


@pytest.mark.parametrize("name", NAMES)
def test_every_family_predicts_a_new_level_like_the_whole(name):
    """The levels are bands of a column that matters, and 60 rows each have one of their own."""
    numbers, y = simulate(name, 900)
    bands = [f"band {'abcdefgh'[j]}" for j in np.digitize(numbers[:, 0], np.arange(-3, 4) / 4)]
    X = pd.DataFrame({"shop": [f"rare {j:x}z" for j in range(60)] + bands[60:], "v": numbers[:, 1]})
    model = estimator_for(name, n_members=2).fit(X, y)
    known, new = model.predict_dist(X), model.predict_dist(X.assign(shop="new"))
    assert np.isfinite(new.log_prob(y)).all()
    if isinstance(known, LabelDistribution):
        np.testing.assert_allclose(new.probs.mean(axis=0), known.probs.mean(axis=0), atol=0.03)
    elif model.family_._total_slack is not None:
        error = y.std() / 60**0.5  # of the rare rows' mean, toward which a new level may lean
        assert new.mean().mean() == pytest.approx(known.mean().mean(), abs=error)


def numbers(family, n_rows=3_000):
    """A table whose first column has a strong, convex effect; its y; and the true mean."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, 2))
    mean = expit(X @ [2, 0.5] - 4) if family == "bernoulli" else np.exp(X @ [0.8, 0.3])
    return X, DRAWS[family](rng, mean), mean


@pytest.mark.parametrize("family", DRAWS)
def test_rows_with_a_new_gap_keep_their_total(family):
    X, y, mean = numbers(family)
    model = pickle.loads(pickle.dumps(fitted(family, X, y, n_members=2)))
    X[1:, 0] = np.nan
    assert model.predict_dist(X).mean().sum() == pytest.approx(mean.sum(), rel=0.08)


def rare_events(n_rows=6_000):
    """Two sets of like columns, each of which can be filled from another; y; the true mean."""
    rng = np.random.default_rng(0)
    causes = rng.normal(size=(n_rows, 2))
    mean = expit(1.5 * np.abs(causes).sum(axis=1) ** 1.5 - 7)
    return causes.repeat(3, axis=1) + rng.normal(0, 0.1, (n_rows, 6)), rng.binomial(1, mean), mean


@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
def test_labels_keep_their_total_in_rows_that_lack_every_number(container):
    X, y, mean = rare_events()
    model = pickle.loads(pickle.dumps(fitted("bernoulli", container(X), y, n_members=2)))
    X[1:] = np.nan
    assert model.predict_dist(container(X)).mean()[1:] == pytest.approx(mean.mean(), rel=0.1)


@pytest.mark.parametrize("columns", [[0], [0, 1, 3, 4]])
def test_gaps_that_can_be_filled_do_nothing_together(columns):
    X, y, mean = rare_events()
    model = fitted("bernoulli", X, y, n_members=2)
    X[1:, columns] = np.nan
    assert model.predict_dist(X).mean().sum() == pytest.approx(mean.sum(), rel=0.1)


def test_a_missing_date_is_one_gap_though_it_has_several_parts():
    X, y, _ = rare_events(3_000)
    days = np.random.default_rng(1).integers(1_000, size=len(X))
    y = y | (days % 365 < 60) & (X[:, 0] > 0.5)
    X = pd.DataFrame({"a": X[:, 0], "b": X[:, 3], "day": pd.to_datetime(days, unit="D")})
    model, new = fitted("bernoulli", X, y, n_members=2), X.assign(day=X["day"].where(X.index < 1))
    assert model.predict_dist(new).mean().mean() == pytest.approx(y.mean(), rel=0.1)


def test_a_few_training_rows_that_lack_every_number_keep_what_they_taught():
    X, y, _ = rare_events(3_000)
    X[:14], y[:14] = np.nan, 1
    assert fitted("bernoulli", X, y, n_members=2).predict_dist(X[:1]).mean() > 0.8


@pytest.mark.parametrize("container", [pd.DataFrame, sparse.csr_array, sparse.csr_matrix])
def test_a_new_gap_is_offset_alike_in_any_container(container):
    X, y, _ = numbers("poisson", 600)
    whole, rows = X.round().astype(int), np.array([[np.nan, 0], [1, 1]])
    plain, other = (fitted("poisson", each, y, n_members=2) for each in (whole, container(whole)))
    np.testing.assert_allclose(other.predict(container(rows)), plain.predict(rows))


def test_a_glm_reads_a_new_gap_as_the_median():
    X, y, _ = numbers("poisson", 601)
    model = fitted("poisson", X, y, hidden_layer_sizes=(), n_bins=0)
    np.testing.assert_allclose(*model.predict([[np.nan, 0], [np.median(X[:, 0]), 0]]))


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_training_on_new_gaps_does_not_count_their_offset_twice(method):
    X, y, mean = numbers("poisson")
    model = fitted("poisson", X, y, n_members=2, warm_start=True)
    X[::2, 0] = np.nan
    for _ in range(3):
        getattr(model, method)(X, y)
    assert model.predict(X)[::2].sum() == pytest.approx(mean[::2].sum(), rel=0.08)


def test_a_stream_in_which_a_column_stops_mattering_forgets_its_offset():
    X, y, _ = numbers("poisson", 500)
    model, rng = fitted("poisson", X, y, n_members=2), np.random.default_rng(1)
    for _ in range(60):
        model.partial_fit(X, rng.poisson(2, len(X)))
    assert model.predict(X * [np.nan, 1]).mean() == pytest.approx(2, rel=0.1)


@pytest.mark.parametrize(("method", "n"), [("fit", 3_000), ("partial_fit", 100)])
def test_one_gap_in_training_leaves_the_others_their_total_and_their_doubt(method, n):
    X, y, mean = numbers("gamma")
    model, stray = fitted("gamma", X, y, n_members=2), X.copy()
    stray[0, 0] = np.nan
    dist = getattr(model, method)(stray[:n], y[:n]).predict_dist(X * [np.nan, 1])
    assert dist.mean().sum() == pytest.approx(mean.sum(), rel=0.1)
    assert np.mean((dist.ppf(0.05) < y) & (y < dist.ppf(0.95))) > 0.87


@pytest.mark.parametrize("family", ["lognormal", "gamma", "gaussian_mixture"])
def test_the_offset_of_a_vast_skewed_effect_leaves_the_intervals_on_the_data(family):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.exponential(size=2_000).clip(0, 4), rng.normal(size=2_000)])
    y = rng.lognormal(X @ [1.5, 0.3], 0.2)
    dist = fitted(family, X, y, n_members=2).predict_dist(X * [np.nan, 1])
    assert dist.mean().sum() == pytest.approx(y.sum(), rel=0.1)
    assert np.mean((dist.ppf(0.05) < y) & (y < dist.ppf(0.95))) > 0.87


def test_offsets_keep_the_total_where_a_few_rows_have_most_of_the_exposure():
    for rng in map(np.random.default_rng, range(3)):
        X = np.column_stack([rng.normal(size=(5_000, 2)), rng.lognormal(0, 2, 5_000)])
        y = rng.poisson(X[:, 2] * np.exp(X[:, 0]))
        model = fitted("poisson", X, y, n_members=2, exposure=2)
        assert model.predict(X * [np.nan, 1, 1]).sum() == pytest.approx(y.sum(), rel=0.05)


def test_offsets_keep_the_total_of_an_output_that_is_mostly_missing():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(10_000, 2))
    Y = rng.poisson(np.exp(X[:, ::-1])).astype(float)
    Y[rng.random(len(X)) < 0.95, 1] = np.nan
    model = fitted("poisson", X, Y, n_members=2)
    totals = (model.predict(each).sum(axis=0) for each in (X * [np.nan, 1], X))
    np.testing.assert_allclose(*totals, rtol=0.08)
