"""Held-out rows choose among variants of the recipe, and the winner's members are then united."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.model_selection import TimeSeriesSplit

from skprob import (
    BernoulliClassifier,
    CategoricalClassifier,
    GaussianNLLRegressor,
    HeteroscedasticRegressor,
)
from skprob._model.race import _scouted, race
from skprob._model.team import Team
from skprob._model.variants import Variant, Variants
from skprob._network.members import Members
from skprob._network.workers import Workers
from skprob.metrics import nll
from tests.estimators.test_regressors import simulate

PAIR = {"n_members": 2, "random_state": 0}
ALONE = {"n_members": 1, "random_state": 0}  # No other variant can take a turn.


def variants_of(model, X, y):
    fitter = model._fitter(train := model._read(X, y, None), None)
    heads = model._heads(train)
    return Variants(fitter.settings, fitter.encoder, train, None, heads, fitter._members(heads))


def cluttered(n_rows, seed=0):
    """Four useful columns, of which one matters only by its gaps, among thirty useless ones."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 30))).add_prefix("noise")
    X.insert(3, "edge", rng.exponential(size=n_rows) + 9 * rng.integers(2, size=n_rows))
    X.insert(7, "gappy", np.where(rng.random(n_rows) < 0.2, np.nan, rng.normal(size=n_rows)))
    X.insert(9, "usual", 1.0 * (rng.random(n_rows) > 0.02))
    X["town"] = rng.choice(["a", "b", "c"], n_rows)
    mean = 2 * (X.edge > 0.7) * (X.town == "a") + X.gappy.isna() - 4 * X.usual
    return X, rng.normal(mean, 0.3), mean


@pytest.mark.slow
def test_ramps_are_kept_for_a_staircase_and_dropped_for_a_smooth_target():
    X, y, *_ = simulate(2_000, noise=0.3)
    for target, ramps_win in ((y, False), (y + np.floor(3 * X[:, 3]) % 2, True)):
        auto, ramps, none = (
            GaussianNLLRegressor(hidden_layer_sizes=128, n_bins=n_bins, alpha=0.2, **ALONE)
            .fit(X, target)
            .validation_nll_
            for n_bins in ("auto", 31, 1)
        )
        assert (ramps < none) == ramps_win
        assert auto <= min(ramps, none) + 1e-6


def test_layers_are_narrow_only_for_one_target_with_few_outputs():
    rng = np.random.default_rng(0)
    X, Y, rows = rng.normal(size=(200, 3)), rng.normal(size=(200, 2)), np.arange(200)

    def layers(model, y):
        variants = variants_of(model, X, y)
        return variants.entrant(variants.offered()[0], 0).member.net.widths[:-1].tolist()

    assert layers(HeteroscedasticRegressor(), Y[:, 0]) == [48, 32]
    assert layers(CategoricalClassifier(), rows % 4) == [48, 32]
    assert layers(CategoricalClassifier(), rows % 5) == [64, 64]
    assert layers(GaussianNLLRegressor(), Y) == [64, 64]
    assert layers(GaussianNLLRegressor(hidden_layer_sizes=(9, 7)), Y) == [9, 7]


@pytest.mark.long
def test_unrelated_targets_need_the_wider_layers(monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(8_000, 8))
    waves = np.sin(X @ rng.normal(0, 0.5, (8, 32)) + rng.normal(size=32))
    truth = waves.reshape(-1, 4, 8).sum(axis=2)
    Y = rng.normal(truth, 0.3)

    def error():
        model = GaussianNLLRegressor(**PAIR).fit(X[:4_000], Y[:4_000])
        return np.mean((model.predict(X[4_000:]) - truth[4_000:]) ** 2)

    wide = error()
    monkeypatch.setattr("skprob._model.variants._WIDE", (48, 32))
    assert wide < 0.9 * error()


def test_variants_take_turns_only_if_the_fold_cannot_tell_them_apart():
    rng = np.random.default_rng(0)
    X, noise = rng.uniform(size=(1_200, 2)), rng.normal(size=1_200)

    def ramps_of_members(y, may_mix=True, seed=0):
        model = GaussianNLLRegressor(hidden_layer_sizes=32, n_members=3, random_state=seed)
        places, _ = race(variants_of(model, X, y), may_mix, Workers(None))
        return {place.variant.ramps for place in places}

    mixed = [s for s in range(5) if ramps_of_members(X[:, 0] + noise, seed=s) == {True, False}]
    assert len(mixed) >= 3
    assert len(ramps_of_members(X[:, 0] + noise, may_mix=False, seed=mixed[0])) == 1
    assert ramps_of_members(np.floor(12 * X[:, 0]) % 2 + 0.1 * noise) == {True}


def test_variants_are_spared_their_runs_once_one_like_them_is_far_behind():
    rng = np.random.default_rng(0)
    X, noise = rng.uniform(size=(600, 2)), rng.normal(size=600)

    def raced(y):
        variants = variants_of(GaussianNLLRegressor(**PAIR), X, y)
        some, _ = _scouted(variants, variants.offered(), Workers(None))
        return [variant.ramps for variant in some if not variant.deep]

    assert raced(X[:, 0] + noise) == [True, False]
    assert raced(np.floor(12 * X[:, 0]) % 2 + 0.1 * noise) == [True]


def test_a_second_layer_follows_a_target_that_folds_back_on_itself():
    X = np.random.default_rng(0).normal(size=(2_000, 4))
    y = np.sin(2 * np.abs(X[:, 0] + X[:, 1]) + 2 * np.abs(X[:, 2] - X[:, 3]))
    auto, one = (
        GaussianNLLRegressor(hidden_layer_sizes=sizes, n_bins=0, **PAIR).fit(X, y).scale_
        for sizes in ("auto", 128)
    )
    assert auto < 0.7 * one


def test_steps_find_thresholds_that_interact():
    def loss(n_bins, seed):
        X = np.random.default_rng(seed).normal(size=(6_000, 5))
        y = ((X[:, 0] > 0.93) & (X[:, 1] < 0.37)) | ((X[:, 2] < -1.21) & (X[:, 3] > -0.55))
        model = BernoulliClassifier(n_bins=n_bins, alpha=0.2, **PAIR).fit(X[:1_500], y[:1_500])
        return nll(y[1_500:], model.predict_dist(X[1_500:]))

    auto, binned = (sum(loss(n_bins, seed) for seed in range(3)) for n_bins in ("auto", 18))
    assert auto < 0.5 * binned


def test_a_tree_never_sees_the_rows_that_its_member_holds_out():
    X, y, _ = cluttered(600)
    first = variants_of(
        BernoulliClassifier(cv=[(range(400), range(400, 600))], **PAIR), X, y > -3.5
    )
    y[400:] = y[400:][::-1]
    second = variants_of(
        BernoulliClassifier(cv=[(range(400), range(400, 600))], **PAIR), X, y > -3.5
    )
    assert first._proposal(0)._tree.splits == second._proposal(0)._tree.splits != []


@pytest.mark.parametrize(
    "pair",
    [
        [Variant(ramps=False)] * 2,
        [Variant(steps=True)] * 2,
        [Variant(steps=True, screened=True)] * 2,
        [Variant(), Variant(ramps=False, screened=True)],
        [Variant(contrasts=True), Variant(steps=True, screened=True, contrasts=True)],
    ],
)
def test_united_members_give_what_they_gave_on_their_own_inputs(pair):
    (X, y, _), (X_new, *_) = cluttered(600), cluttered(200, 1)
    X_new["edge"] = np.linspace(-5, 20, 200)
    variants = variants_of(HeteroscedasticRegressor(max_iter=20, **PAIR), X, y)
    entrants = [variants.entrant(variant, number) for number, variant in enumerate(pair)]
    runs = Members.train([entrant.member for entrant in entrants], Workers(None))
    encoder, members = Team(entrants, runs).united(variants.encoder, variants.train.table)
    table = variants.train.schema.read(X_new)
    own = [
        Members.of(member.net, [run]).raw(each.transform(table, np.float64))[0]
        for (member, each), run in zip(entrants, runs, strict=True)
    ]
    assert np.ptp(own, axis=1).min() > 0.1
    assert_allclose(members.raw(encoder.transform(table, np.float64)), own, atol=1e-4)


@pytest.mark.parametrize(
    ("params", "is_obeyed"),
    [
        ({"n_bins": 8}, lambda variant: variant.ramps and not variant.steps),
        ({"hidden_layer_sizes": 128}, lambda variant: not variant.deep),
        ({"alpha": 0.2}, lambda variant: not variant.light),
        ({"hidden_layer_sizes": ()}, lambda v: v._replace(ramps=True, light=False) == Variant()),
        ({"hidden_layer_sizes": (), "n_bins": 0}, lambda variant: variant == Variant()),
    ],
)
def test_what_is_set_is_obeyed(params, is_obeyed):
    X, y, _ = cluttered(1_000)
    assert not all(map(is_obeyed, variants_of(GaussianNLLRegressor(**PAIR), X, y).offered()))
    assert all(map(is_obeyed, variants_of(GaussianNLLRegressor(**params, **PAIR), X, y).offered()))


def test_only_labels_get_a_lasso_and_only_where_alpha_is_left_open():
    X, y, _ = cluttered(300)  # with under ten rows a column

    def has_lasso(model, y):
        variants = variants_of(model, X, y)
        return any(variants.entrant(each, 0).member.schedule.lasso for each in variants.offered())

    assert has_lasso(BernoulliClassifier(**PAIR), y > -3.5)
    assert not has_lasso(BernoulliClassifier(alpha=0.04, **PAIR), y > -3.5)
    assert not has_lasso(BernoulliClassifier(hidden_layer_sizes=(), n_bins=0, **PAIR), y > -3.5)
    assert not has_lasso(GaussianNLLRegressor(**PAIR), y)


def test_a_lasso_helps_where_few_of_many_columns_decide_a_label():
    rng = np.random.default_rng(0)
    X = 1.0 * (rng.random((4_000, 60)) < 0.3)
    y = rng.random(4_000) < expit(5 * X[:, 0] * X[:, 1] + 4 * X[:, 2] * (1 - X[:, 3]) - 3)
    variants = variants_of(BernoulliClassifier(cv=[(range(800), range(800, 4_000))], **PAIR), X, y)
    pruned, free = (
        Members.train([variants.entrant(variant, 0).member], Workers(None))[0].criterion
        for variant in (Variant(light=True, lasso=True), Variant(light=True))
    )
    assert pruned < free - 0.005


def test_a_stronger_lasso_helps_with_three_rows_a_column(monkeypatch):
    monkeypatch.setattr(Variants, "offered", lambda _: [Variant(ramps=False, light=True)])

    def loss(seed):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(2_180, 60))
        y = rng.random(len(X)) < expit(X @ (2.5 / np.arange(1, 61)))
        model = BernoulliClassifier(random_state=seed).fit(X[:180], y[:180])
        return nll(y[180:], model.predict_dist(X[180:]))

    pruned = np.mean([loss(seed) for seed in range(3)])
    monkeypatch.setattr("skprob._model.variants._MOST_FOR_WIDTH", 0)
    free = np.mean([loss(seed) for seed in range(3)])
    assert pruned < free - 0.01


@pytest.mark.parametrize("way", ["backtest", "validation", "warm_start"])
def test_a_screened_model_serves_every_way_of_fitting(way):
    (X, y, _), (X_new, y_new, mean) = cluttered(1_000), cluttered(500, 1)
    model = GaussianNLLRegressor(cv=TimeSeriesSplit(3) if way == "backtest" else None, **PAIR)
    model.fit(X, y, **({"X_val": X_new, "y_val": y_new} if way == "validation" else {}))
    assert np.mean(model.feature_importances_ == 0) > 0.7
    if way == "warm_start":
        model.set_params(warm_start=True).fit(X, y)
    assert model.score(X_new, mean) > 0.9


def test_steps_keep_a_monotonic_constraint():
    X, y, _ = cluttered(600)
    y -= 2 * X.edge.between(0.2, 0.4)
    variants = variants_of(
        GaussianNLLRegressor(monotonic_cst={"edge": 1}, max_iter=30, **PAIR), X, y
    )
    entrant = variants.entrant(Variant(steps=True), 0)
    runs = Members.train([entrant.member], Workers(None))
    encoder, members = Team([entrant], runs).united(variants.encoder, variants.train.table)
    line = variants.train.schema.read(X.iloc[[0] * 300].assign(edge=np.linspace(0, 3, 300)))
    rises = np.diff(members.raw(encoder.transform(line, np.float64))[0, :, 0])
    assert rises.min() > -1e-12
    assert rises.sum() > 0.1
