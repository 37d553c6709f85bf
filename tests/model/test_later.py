"""Intervals for rows that come after the training rows."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from sklearn.model_selection import TimeSeriesSplit

from skprob import BernoulliClassifier, GaussianNLLRegressor, HeteroscedasticRegressor
from tests.model.test_doubt import coverage

pytestmark = pytest.mark.filterwarnings("error")
QUICK = {"hidden_layer_sizes": 16, "random_state": 0}


def series(seed, n=1_000, rho=0.95):
    y = lfilter([1], [1, -rho], np.random.default_rng(seed).normal(size=n + 200))[200:]
    return pd.DataFrame({"date": pd.date_range("2020-01-01", periods=n)}), y


def panel(seed=0, n_shops=12):
    """A hundred days of shops whose levels wander apart."""
    parts = [series(100 * seed + j, 100, rho=0.99) for j in range(n_shops)]
    X = pd.concat([X.assign(shop=f"shop {j}") for j, (X, _) in enumerate(parts)])
    return X, np.concatenate([y for _, y in parts])


@pytest.mark.parametrize("estimator", [HeteroscedasticRegressor, GaussianNLLRegressor])
@pytest.mark.long
def test_later_rows_are_covered_and_rows_among_the_dates_stay_sharp(estimator):
    covered = []
    for X, y in map(series, range(4)):
        model = estimator(**QUICK).fit(X[:800], y[:800])
        covered.append(coverage(model, X[800:], y[800:]))
        scale = model.predict_dist(X).scale
        assert scale[:800].mean() < 0.75 * y.std() < scale[800:].min()
    assert np.mean(covered) > 0.75


def test_each_row_gets_its_model_whatever_the_order_and_after_storing():
    X, y = series(0)
    order = np.random.default_rng(0).permutation(1_000)
    known = order[(order < 300) | ((order > 500) & (order < 800))]
    model = HeteroscedasticRegressor(**QUICK).fit(X.iloc[known].astype(str), y[known])
    dist = model.predict_dist(X)
    shuffled = pickle.loads(pickle.dumps(model)).predict_dist(X.iloc[order])
    np.testing.assert_allclose(shuffled.scale, dist.scale[order])
    assert shuffled.index.equals(X.index[order])
    assert dist.scale[301:501].min() > 1.3 * np.median(dist.scale[known])


def test_a_panel_whose_series_wander_apart_is_covered():
    X, y = panel()
    past = X.index < 80
    model = HeteroscedasticRegressor(random_state=0).fit(X[past], y[past])
    assert coverage(model, X[~past], y[~past]) > 0.75


def test_a_classifier_is_no_surer_of_later_rows_than_it_has_reason_to_be():
    X, y = series(1)
    model = BernoulliClassifier(**QUICK).fit(X[:800], y[:800] > 0)
    assert -model.predict_dist(X[800:]).log_prob(y[800:] > 0).mean() < 0.8


def test_a_date_that_tells_nothing_costs_no_second_fit():
    X, y = series(0, rho=0)
    assert HeteroscedasticRegressor(**QUICK).fit(X, y)._model.later is None


@pytest.mark.parametrize("clock", [True, False])
def test_rows_in_time_order_with_no_date_get_a_warning_that_names_the_remedy(clock):
    y = series(0, rho=0.98)[1]
    X = np.arange(1_000) if clock else np.random.default_rng(0).normal(size=1_000)
    with pytest.warns(UserWarning, match="date column, or pass cv=TimeSeriesSplit"):
        HeteroscedasticRegressor(**QUICK).fit(X[:, None], y)
    HeteroscedasticRegressor(cv=TimeSeriesSplit(), **QUICK).fit(X[:, None], y)


@pytest.mark.parametrize("order", ["shuffled", "by y", "by falling y", "by label", "slight"])
def test_other_orders_get_none(order):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1_000, 2)), series(0, rho=0.5 if order == "slight" else 0.98)[1]
    y, model = y + X[:, 0], HeteroscedasticRegressor(**QUICK)
    if order == "by label":
        y, model = y > np.median(y), BernoulliClassifier(**QUICK)
    orders = {
        "shuffled": rng.permutation(1_000),
        "slight": np.arange(1_000),
        "by falling y": np.argsort(y)[::-1],
    }
    rows = orders.get(order, np.argsort(y, kind="stable"))
    assert np.isfinite(model.fit(X[rows], y[rows]).validation_nll_)


@pytest.mark.long
def test_new_groups_are_covered_at_later_dates_too():
    """Their features tell groups apart, so members that train on them all learn their effects."""
    covered = []
    for rng in map(np.random.default_rng, range(2)):
        groups = np.arange(12_000) // 20
        is_old, X = groups < 300, pd.DataFrame(rng.normal(size=(600, 4))[groups], columns=[*"abcd"])
        day = np.where(is_old, rng.integers(0, 700, len(X)), rng.integers(700, 730, len(X)))
        X["date"] = pd.Timestamp("2020") + pd.to_timedelta(day, "D")
        y = rng.normal(X["a"] + 2 * np.sin(day / 58.13) + rng.normal(size=600)[groups], 0.3)
        model = HeteroscedasticRegressor(random_state=0)
        model.fit(X[is_old], y[is_old], groups=groups[is_old])
        covered.append(coverage(model, X[~is_old], y[~is_old]))
    assert 0.82 < np.mean(covered) < 0.97


def test_a_stream_says_that_it_drops_the_members_for_later_dates():
    X, y = series(0)
    model = HeteroscedasticRegressor(**QUICK).fit(X[:800], y[:800])
    with pytest.warns(UserWarning, match="had members for later dates"):
        model.partial_fit(X[800:820], y[800:820])
