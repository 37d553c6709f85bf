"""The few rows in a column's tail, or at one of its values, get the effect that is theirs."""

import pickle

import numpy as np
import pytest
from scipy.special import expit

from skprob import BernoulliClassifier, DistributionRegressor, HeteroscedasticRegressor
from skprob._encoding.pockets import around_pockets
from skprob._model.variants import Variants
from tests.model.test_race import PAIR, variants_of

N = 2_000


@pytest.mark.filterwarnings("ignore:.*totals will be wrong")
@pytest.mark.parametrize("family", ["normal", "gamma", "poisson"])
def test_the_total_follows_a_long_tailed_column_to_its_end(family):
    rng = np.random.default_rng(0)
    x = rng.lognormal(0, 1.5, N)
    y = rng.poisson(x) if family == "poisson" else x * rng.gamma(100, 0.01, N)
    model = DistributionRegressor(family, **PAIR).fit(x[:, None], y)
    top = np.sort(x)[-5:, None]
    assert model.predict(top).sum() == pytest.approx(top.sum(), rel=0.15)
    assert model.predict(top[[-1]]) > 0.7 * top[-1]


def with_a_pocket(kind, n_rows=N, seed=0):
    """Twenty weak columns, and a last one that matters only in the rows that are `inside`."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 21))
    if kind == "day":
        X[:, -1] = rng.integers(31, size=n_rows)
        inside = X[:, -1] == 14
    elif kind == "code":
        X[inside := rng.random(n_rows) < 0.03, -1] = 0
    else:
        inside = np.abs(X[:, -1] - 0.5) < 0.05
    return X, X[:, :-1].sum(axis=1) / 20**0.5, inside


@pytest.mark.parametrize("kind", ["day", "code", "window"])
def test_a_pocket_gets_most_of_its_effect(kind, monkeypatch):
    (X, rest, inside), (new, usual, own) = with_a_pocket(kind), with_a_pocket(kind, 9_000, seed=1)
    y = np.random.default_rng(2).normal(rest + 4 * inside)

    def effect():
        model = pickle.loads(pickle.dumps(HeteroscedasticRegressor(**PAIR).fit(X, y)))
        return np.mean(model.predict(new[own]) - usual[own])

    assert (found := effect()) == pytest.approx(4, abs=1.2)
    monkeypatch.setattr(Variants, "with_pockets", lambda *args: None)
    assert effect() < found - 0.5


def test_a_label_that_is_common_on_one_day_alone_is_likely_then():
    X, rest, inside = with_a_pocket("day")
    p = expit(2 * rest - 2 + 4 * inside)
    model = BernoulliClassifier(**PAIR).fit(X, np.random.default_rng(2).random(N) < p)
    assert model.predict_proba(X[inside])[:, 1].mean() == pytest.approx(p[inside].mean(), abs=0.15)


@pytest.mark.parametrize(("sign", "jump"), [(1, 4), (1, -4), (-1, 4)])
def test_a_pocket_does_not_break_a_constraint_on_its_column(sign, jump):
    X, rest, inside = with_a_pocket("day")
    y = np.random.default_rng(2).normal(rest + sign * X[:, -1] / 20 + jump * inside)
    model = HeteroscedasticRegressor(monotonic_cst=[0] * 20 + [sign], **PAIR).fit(X, y)
    days = np.column_stack([np.zeros((31, 20)), np.arange(31)])
    assert (sign * np.diff(model.predict(days))).min() > -1e-9


def test_gaps_do_not_share_a_pocket_at_the_median():
    X, rest, _ = with_a_pocket("day")
    inside = X[:, -1] == (median := np.median(X[20:, -1]))
    y = np.random.default_rng(2).normal(rest + 4 * inside)
    X[:20, -1] = np.nan
    model = HeteroscedasticRegressor(**PAIR).fit(X, y)
    at_median, in_gaps = (
        model.predict(np.column_stack([X[:, :-1], np.full(N, day)])).mean()
        for day in (median, np.nan)
    )
    assert at_median > 2
    assert in_gaps == pytest.approx(4 / 31, abs=0.7)


def test_a_gap_is_filled_from_a_related_column_along_its_tail_too():
    rng = np.random.default_rng(0)
    x = rng.lognormal(0, 1.5, N)
    X = np.column_stack([x, x * rng.gamma(100, 0.01, N)])
    model = DistributionRegressor("gamma", **PAIR).fit(X, x * rng.gamma(100, 0.01, N))
    top = X[np.argsort(x)[-10:]]
    assert model.predict(top * [np.nan, 1]).sum() == pytest.approx(top[:, 0].sum(), rel=0.15)


def test_one_target_keeps_its_rush_hours_beside_many_smooth_ones():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=(N, 10)), rng.integers(24, size=N)])
    rush = np.isin(X[:, -1], [7, 8, 17, 18])
    y = rng.normal(np.column_stack([X[:, :10] @ rng.normal(size=(10, 9)), 2 * rush]))
    last = HeteroscedasticRegressor(**PAIR).fit(X, y).predict(X)[:, -1]
    assert last[rush].mean() - last[~rush].mean() == pytest.approx(2, abs=0.5)


@pytest.mark.parametrize("given", [{"n_bins": 16}, {"hidden_layer_sizes": ()}])
def test_given_bins_and_linear_models_get_no_pockets(given, monkeypatch):
    monkeypatch.setattr("skprob._model.proposals.around_pockets", None)
    X, rest, inside = with_a_pocket("day", 600)
    model = HeteroscedasticRegressor(max_iter=5, **PAIR | given).fit(X, rest + 4 * inside)
    assert max(map(len, model._model.encoder.numeric.knots)) <= given.get("n_bins", 16) + 1


def test_a_tree_finds_a_jump_in_a_far_tail_among_useless_columns():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3_000, 50))
    y = rng.normal(X[:, 0] + 10 * (X[:, 7] > 2.5))
    proposal = variants_of(HeteroscedasticRegressor(**PAIR), X, y)._proposal(0)
    assert 7 in proposal.split_on


def test_the_scan_puts_its_splits_at_a_pockets_ends_and_names_related_columns_once():
    x = np.arange(1_000.0)
    errors = np.random.default_rng(0).normal(6 * ((x >= 413) & (x < 450)) - 6 * (x >= 980))
    found = around_pockets(np.array([x, x / 2]), errors[:, None], np.ones(len(x)), {})
    assert sorted(found) == [((0, 412, 413), (0, 449, 450)), ((0, 979, 980),)]


@pytest.mark.parametrize("noise", ["normal", "heavy", "rare", "uneven", "trend", "none"])
def test_the_scan_finds_none_in_noise_or_in_a_smooth_trend(noise):
    rng = np.random.default_rng(0)
    for _ in range(10):
        x = np.vstack([rng.normal(size=(8, N)), rng.integers(30, size=(2, N))])
        errors = {
            "normal": rng.normal(size=N),
            "heavy": rng.standard_cauchy(N),
            "rare": 1.0 * (rng.random(N) < 0.02),
            "uneven": rng.normal(0, np.exp(x[0])),
            "trend": rng.normal(x[9] / 15),
            "none": np.ones(N),
        }[noise]
        assert not around_pockets(x, errors[:, None], rng.uniform(0.5, 1.5, N), {})
