"""The difference between two columns that move almost as one, such as a start and an end."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from skprob import BernoulliClassifier, HeteroscedasticRegressor
from skprob._data.schema import Schema
from skprob.metrics import interval_coverage
from tests.model.test_race import PAIR

QUICK = {"n_members": 1, "random_state": 0}


def stays(n_rows, seed=0):
    """In the order of their admissions, with the standardised number of nights."""
    rng = np.random.default_rng(seed)
    nights, day = rng.integers(1, 15, n_rows), np.sort(rng.integers(1_100, size=n_rows))
    admitted = pd.Timestamp("2020") + pd.to_timedelta(day, "D")
    X = pd.DataFrame({"in": admitted, "out": admitted + pd.to_timedelta(nights, "D")})
    return X.assign(score=rng.normal(size=n_rows)), (nights - 7.5) / 4


def loads(n_rows, seed=0):
    """Their declared and measured weights, with the standardised excess."""
    rng = np.random.default_rng(seed)
    declared, excess = rng.uniform(500, 3_000, n_rows), rng.normal(size=n_rows)
    X = pd.DataFrame({"in": declared, "out": declared + 10 * excess})
    return X.assign(score=rng.normal(size=n_rows)), excess


def differences(X, constraints=None):
    return Schema.learn(X, "from_dtype", {}, True, constraints, True)[0].differences


@pytest.mark.parametrize("trend", [0, 4])
def test_a_forecast_follows_the_time_between_two_dates(trend):
    X, nights = stays(2_500)
    y = np.random.default_rng(1).normal(10 + 3 * nights + np.linspace(0, trend, len(X)))
    model = pickle.loads(pickle.dumps(HeteroscedasticRegressor(**PAIR).fit(X[:2_000], y[:2_000])))
    dist, later = model.predict_dist(X[2_000:]), y[2_000:]
    assert bool(model._model.later) == bool(trend)
    assert np.sqrt(np.mean((dist.mean() - later) ** 2)) < 1.4
    assert interval_coverage(later, dist, coverage=0.9) > 0.8


def test_a_forecast_follows_the_age_of_an_account():
    rng, start = np.random.default_rng(0), pd.Timestamp("2020")
    day, age = np.sort(rng.integers(1_000, size=5_000)), rng.integers(1_500, size=5_000)
    X = pd.DataFrame({"day": day, "opened": day - age}).apply(pd.to_timedelta, unit="D") + start
    mean = 3 * np.exp(-age / 90)
    model = HeteroscedasticRegressor(**PAIR).fit(X[:4_000], rng.normal(mean[:4_000], 0.5))
    is_new = (day > 900) & (age < 60)
    model = pickle.loads(pickle.dumps(model))
    assert model.predict(X)[is_new].mean() == pytest.approx(mean[is_new].mean(), rel=0.1)


def test_unrelated_dates_have_none():
    days = pd.DataFrame(np.random.default_rng(0).integers(1_000, size=(500, 2)))
    assert not differences(days.apply(pd.to_timedelta, unit="D") + pd.Timestamp("2020"))


def test_dates_that_keep_pace_move_back_together():
    X, _ = stays(500)
    X["born"] = pd.Timestamp("1950") + pd.to_timedelta(X["score"] * 5_000, "D")
    X["due"] = X["out"] + pd.Timedelta(days=30)
    schema = Schema.learn(X, "from_dtype", {}, True, None, True)[0]
    admitted, left, born, due = schema.times
    assert schema.in_step_with(admitted) == {admitted, left, due}
    assert schema.in_step_with(born) == {born}


@pytest.mark.parametrize("table", [stays, loads])
@pytest.mark.parametrize(("n_rows", "gaps", "base"), [(1_500, 0.02, 0), (10_000, 0, -4)])
def test_it_is_found_despite_gaps_or_a_rare_label(table, n_rows, gaps, base):
    (X, own), rng = table(n_rows + 5_000), np.random.default_rng(1)
    logits = base + 1.2 * own + 0.5 * X["score"]
    y = rng.random(len(X)) < expit(logits)
    X["out"] = X["out"].mask(rng.random(len(X)) < gaps)
    model = BernoulliClassifier(**PAIR).fit(X[:n_rows], y[:n_rows])
    found = roc_auc_score(y[n_rows:], model.predict_proba(X[n_rows:])[:, 1])
    assert found > roc_auc_score(y[n_rows:], logits[n_rows:]) - 0.04


@pytest.mark.parametrize("table", [stays, loads])
@pytest.mark.parametrize("lost", ["in", "out"])
def test_a_new_gap_in_either_column_is_allowed_for(table, lost):
    X, own = table(1_500)
    y = np.random.default_rng(1).normal(20 + 3 * own + X["score"])
    model = HeteroscedasticRegressor(**PAIR).fit(X, y)
    X[lost] = X[lost].mask(X.index > 0)
    dist = model.predict_dist(X)
    assert dist.mean().sum() == pytest.approx(y.sum(), rel=0.03)
    assert interval_coverage(y, dist, coverage=0.9) == pytest.approx(0.9, abs=0.08)


def test_both_columns_share_its_importance():
    X, excess = loads(1_500)
    y = np.random.default_rng(1).normal(3 * excess + X["score"])
    importances = HeteroscedasticRegressor(**PAIR).fit(X, y).feature_importances_
    assert importances[0] == pytest.approx(importances[1], rel=0.1)
    assert importances[0] > 1.5 * importances[2]


def test_the_container_and_the_units_do_not_matter():
    X, excess = loads(1_000)
    matrix, model = X.to_numpy(), HeteroscedasticRegressor(**QUICK)
    expected = model.fit(X, excess).predict(X)
    assert model.predict(X[:1]) == pytest.approx(expected[:1])
    for other in (matrix, sparse.csr_array(matrix), matrix * [2.0**-200, 2.0**200, 1]):
        assert model.fit(other, excess).predict(other) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("share", [0.15, 0.4])
@pytest.mark.parametrize(
    ("table", "code"),
    [(stays, pd.Timestamp("1970")), (stays, pd.Timestamp("2099")), (loads, -99_999)],
)
def test_a_code_for_none_in_many_rows_does_not_hide_it(table, code, share):
    X = table(1_500)[0]
    is_open = np.random.default_rng(1).random(len(X)) < share
    [(*pair, slope)] = differences(X.assign(out=X["out"].mask(is_open, code)))
    assert pair == [*differences(X)[0][:2]]
    assert slope == pytest.approx(1, abs=0.01)


def test_rounding_is_no_difference():
    x = np.random.default_rng(0).normal(20, 8, 1_000)
    assert not differences(np.column_stack([x, x * 1.8 + 32]))
    assert not differences(np.column_stack([x, x.astype(np.float32)]))
    assert differences(np.column_stack([x, x.round()]))


def test_a_short_tables_numbers_are_left_to_contrasts():
    assert not differences(loads(999)[0])


def test_constraints_and_additive_models_have_none():
    X, excess = loads(1_000)
    assert differences(X, {"score": 1})
    assert not differences(X, {"in": 1})
    for own in ({"n_bins": 0}, {"hidden_layer_sizes": []}):
        model = HeteroscedasticRegressor(**QUICK, **own).fit(X, excess)
        assert not model._model.schema.differences


@pytest.mark.parametrize("seed", range(3))
def test_a_drift_in_a_difference_that_tells_nothing_leaves_predictions_alone(seed):
    rng = np.random.default_rng(seed)
    net, score = rng.uniform(10, 100, 2_000), rng.normal(size=2_000)
    before, after = (np.column_stack([net, (net * tax).round(2), score]) for tax in (1.19, 1.21))
    model = HeteroscedasticRegressor(**PAIR).fit(before, rng.normal(net / 50 + score))
    assert model._model.schema.differences
    assert np.abs(model.predict(after) - model.predict(before)).mean() < 0.05


@pytest.mark.parametrize("seed", range(4))
def test_too_few_held_out_rows_cannot_show_that_one_tells_nothing(seed):
    X, excess = loads(4_000, seed)
    y = np.random.default_rng(9).random(len(X)) < expit(logits := 1.2 * excess + 0.5 * X["score"])
    model = BernoulliClassifier(**PAIR).fit(X[50:2_000], y[50:2_000], X_val=X[:50], y_val=y[:50])
    found = roc_auc_score(y[2_000:], model.predict_proba(X[2_000:])[:, 1])
    assert found > roc_auc_score(y[2_000:], logits[2_000:]) - 0.06


def test_one_that_a_warm_start_reads_again_gets_its_doubt_back():
    X, excess = loads(1_500)
    noise, model = np.random.default_rng(1).normal(X["score"]), HeteroscedasticRegressor(**PAIR)
    model.fit(X, noise).set_params(warm_start=True).fit(X, noise + 3 * excess)
    assert model.predict_dist(X.assign(out=X["out"] + 300)).std().mean() > 10


@pytest.mark.filterwarnings("error")
def test_units_too_far_apart_for_a_slope_give_none():
    X = loads(1_000)[0].to_numpy()
    assert not differences(X * [1e-300, 1e300, 1])
    assert not differences(X * [1e300, 1e-300, 1])


def test_lags_of_a_rising_series_get_no_wider_intervals_for_their_differences(monkeypatch):
    series = np.random.default_rng(0).normal(0.1 * np.arange(1_600))
    X, y = np.column_stack([series[2:-1], series[1:-2], series[:-3]]), series[3:]

    def spread():
        return HeteroscedasticRegressor(**PAIR).fit(X[:-80], y[:-80]).predict_dist(X[-80:]).std()

    with_them = spread().mean()
    monkeypatch.setattr("skprob._data.differences._MOST_COLUMNS", 0)
    assert with_them < 1.5 * spread().mean()
