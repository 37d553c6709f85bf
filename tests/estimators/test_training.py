"""Folds, stopping, going on with training, and the split of uncertainty."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import TimeSeriesSplit

from skprob import (
    CategoricalClassifier,
    DistributionRegressor,
    GaussianNLLRegressor,
    HeteroscedasticRegressor,
)
from skprob.metrics import nll
from tests.estimators.test_regressors import QUICK, simulate
from tests.families import cases


def test_groups_are_held_out_whole():
    """Copies of a row in both folds would hide the noise."""
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 10)).repeat(5, axis=0), rng.normal(size=200).repeat(5)
    model = GaussianNLLRegressor(n_members=2, random_state=0)
    with pytest.warns(UserWarning, match="80% of the rows are copies"):
        assert model.fit(X, y).scale_ < 0.3
    assert model.fit(X, y, groups=np.arange(1_000) // 5).scale_ == pytest.approx(1, abs=0.15)


def test_after_a_backtest_members_learn_from_the_latest_rows():
    X, y, *_ = simulate(2_000)
    X[:, 3] = np.arange(2_000) >= 1_800
    model = GaussianNLLRegressor(cv=TimeSeriesSplit(3), random_state=0).fit(X, y + 3 * X[:, 3])
    assert np.mean((model.predict(X) - y)[1_800:]) == pytest.approx(3, abs=0.3)


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
def test_a_wide_table_does_not_diverge_and_its_one_useful_column_is_found():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4_000, 2_000))
    model = HeteroscedasticRegressor(n_members=1, random_state=0)
    model.fit(X[1_000:], rng.normal(X[1_000:, 0], 0.5))
    assert model.score(X[:1_000], X[:1_000, 0]) > 0.8


def test_validation_rows_give_the_validation_nll():
    (X, y, *_), (X_val, y_val, *_) = simulate(500), simulate(200, 1)
    model = HeteroscedasticRegressor(**QUICK).fit(X, 50 * y, X_val=X_val, y_val=50 * y_val)
    assert model.validation_nll_ == pytest.approx(nll(50 * y_val, model.predict_dist(X_val)))
    assert model.validation_loss_curve_.min() == pytest.approx(model.validation_nll_, abs=0.2)
    with pytest.warns(UserWarning, match="very different scale"):
        model.fit(X, y, X_val=X_val, y_val=1e4 + 500 * y_val)


@pytest.mark.parametrize("estimator", [HeteroscedasticRegressor, GaussianNLLRegressor])
@pytest.mark.long
def test_streaming_comes_close_to_a_whole_fit(estimator):
    (X, y, *_), (X_new, y_new, *_) = simulate(30_000), simulate(5_000, 1)
    whole, streamed = (estimator(n_members=1, random_state=0) for _ in range(2))
    for rows in 3 * np.split(np.arange(len(y)), 10):
        streamed.partial_fit(X[rows], y[rows])
    losses = [nll(y_new, model.predict_dist(X_new)) for model in (streamed, whole.fit(X, y))]
    assert losses[0] < losses[1] + 0.05
    assert len(streamed.loss_curve_) == 30


def test_a_later_chunk_may_bring_a_class_that_was_announced():
    X, y = np.linspace(0, 3, 3_000, endpoint=False)[:, None], np.repeat(["a", "b", "c"], 1_000)
    order = np.random.default_rng(0).permutation(len(y))
    first = order[y[order] != "c"]
    model = CategoricalClassifier(**QUICK).partial_fit(X[first], y[first], classes=["c", "a", "b"])
    for _ in range(5):
        model.partial_fit(X[order], y[order])
    assert_array_equal(model.predict([[0.5], [1.5], [2.5]]), ["a", "b", "c"])
    with pytest.raises(ValueError, match="classes differs"):
        model.partial_fit(X, y, classes=["a", "b"])
    with pytest.raises(ValueError, match="not among the classes"):
        CategoricalClassifier(**QUICK).partial_fit(X[first], y[first]).partial_fit(X, y)


@pytest.mark.filterwarnings("ignore:Training stopped at max_iter")
def test_a_warm_start_goes_on_where_the_last_fit_ended():
    X, y, *_ = simulate(2_000)
    model = DistributionRegressor(max_iter=2, warm_start=True, **QUICK)
    losses = [model.fit(X, y).validation_nll_ for _ in range(4)]
    assert losses[-1] < losses[0] - 0.1
    assert model.loss_curve_epochs_[-1] == pytest.approx(8)
    for change in ({"family": "laplace"}, {"family": "normal", "hidden_layer_sizes": 3}):
        with pytest.raises(ValueError, match="cannot go on"):
            model.set_params(**change).fit(X, y)


def with_a_gap(n):
    """A model of x from −3 to 3 with none between −1 and 1, and noise that grows with |x|."""
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 3, n) * rng.choice([-1, 1], n)
    y = rng.normal(np.sin(2 * x), 0.1 * np.abs(x))
    return HeteroscedasticRegressor(random_state=0).fit(x[:, None], y)


@pytest.mark.long
def test_ignorance_is_high_away_from_the_data_and_falls_with_more_of_it():
    few, many = with_a_gap(500), with_a_gap(5_000)
    inside = np.outer([-1, 1], np.linspace(1.1, 2.9, 100)).reshape(-1, 1)
    usual = [model.predict_uncertainty(inside).epistemic.median() for model in (few, many)]
    for model, level in zip((few, many), usual, strict=True):
        assert model.predict_uncertainty([[0], [-6], [6]]).epistemic.min() > 5 * level
    assert usual[1] < usual[0] / 2
    entropy = np.log(0.1 * np.abs(inside[:, 0]) * np.sqrt(2 * np.pi * np.e))
    assert np.abs(many.predict_uncertainty(inside).aleatoric - entropy).mean() < 0.07


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("truth", [np.positive, np.sin, lambda x: x * np.sin(x)])
@pytest.mark.long
def test_a_void_raises_ignorance_even_where_members_would_bridge_it_alike(truth, seed):
    rng = np.random.default_rng(seed)
    X = rng.choice([-1, 1], (1_000, 1)) * rng.uniform(1, 3, (1_000, 1))
    model = HeteroscedasticRegressor(random_state=seed).fit(X, rng.normal(truth(X[:, 0]), 0.2))
    usual = model.predict_uncertainty(X).epistemic.median()
    assert model.predict_uncertainty([[0]]).epistemic[0] > 5 * usual


@pytest.mark.parametrize(
    "settings", [{"n_members": 1}, {"solver": "lbfgs", "alpha": 0, "n_bins": 2}]
)
def test_a_lone_network_bridges_a_void_undisturbed(settings):
    rng = np.random.default_rng(0)
    X = rng.choice([-1, 1], (1_000, 1)) * rng.uniform(1, 3, (1_000, 1))
    model = HeteroscedasticRegressor(hidden_layer_sizes=(), random_state=0, **settings)
    model.fit(X, rng.normal(X[:, 0], 0.1))
    assert np.abs(model.predict([[-0.5], [0], [0.5]]) - [-0.5, 0, 0.5]).max() < 0.1


def test_a_warm_start_learns_from_rows_inside_a_void():
    rng = np.random.default_rng(0)
    X = rng.choice([-1, 1], (1_000, 1)) * rng.uniform(1, 3, (1_000, 1))
    model = HeteroscedasticRegressor(warm_start=True, random_state=0)
    model.fit(X, rng.normal(X[:, 0], 0.2))
    X = rng.uniform(-3, 3, (1_000, 1))
    dist = model.fit(X, rng.normal(X[:, 0], 0.2)).predict_dist([[-0.5], [0], [0.5]])
    assert np.abs(dist.mean() - [-0.5, 0, 0.5]).max() < 0.1
    assert np.abs(dist.std() - 0.2).max() < 0.05


def test_the_steps_between_whole_numbers_are_no_voids():
    rng = np.random.default_rng(0)
    rooms = rng.integers(1, 5, (1_000, 1))
    model = HeteroscedasticRegressor(random_state=0).fit(rooms, rng.normal(rooms[:, 0], 0.2))
    assert np.abs(model.predict_dist([[1.5], [2.5], [3.5]]).std() - 0.2).max() < 0.03


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Training stopped at max_iter")
@pytest.mark.parametrize("name", cases.NAMES)
def test_every_family_splits_its_uncertainty(name):
    X, y = cases.simulate(name, 100)
    model = cases.estimator_for(name, hidden_layer_sizes=4, max_iter=20, early_stopping=False)
    several = model.set_params(n_members=2).fit(X, y).predict_uncertainty(X[:5])
    assert (several.epistemic > 0).all()
    assert_allclose(several.total, several.aleatoric + several.epistemic)
    alone = model.set_params(n_members=1).fit(X, y).predict_uncertainty(X[:5])
    assert_allclose(alone.total, model.predict_dist(X[:5]).entropy(), atol=1e-8)
