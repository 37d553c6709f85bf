"""Predicted totals match actual ones, also where a few large values make most of them."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from skprob import (
    BernoulliClassifier,
    CategoricalClassifier,
    DistributionRegressor,
    GaussianNLLRegressor,
    HeteroscedasticRegressor,
    OrdinalClassifier,
)
from skprob._model import finishing, fitting
from tests.robustness.helpers import model_for

pytestmark = pytest.mark.filterwarnings("error")

X = np.random.default_rng(0).normal(size=(3_000, 3))
TARGETS = {
    "rare": lambda rng: rng.poisson(300, len(X)) * (rng.random(len(X)) < 0.02),
    "skewed": lambda rng: rng.lognormal(0.3 * X[:, 0], 2),
    "overdispersed": lambda rng: rng.negative_binomial(0.1, 0.02, len(X)),
}


def target(kind):
    return TARGETS[kind](np.random.default_rng(1))


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("kind", "family", "tolerance"),
    [
        ("rare", "poisson", 0.001),
        ("rare", "normal", 0.025),
        ("rare", "zero_inflated_gamma", 0.001),
        ("skewed", "least_squares", 0.001),
        ("skewed", "normal", 0.025),
        ("skewed", "gamma", 0.001),
        ("overdispersed", "negative_binomial", 0.001),
        ("overdispersed", "zero_inflated_poisson", 0.001),
    ],
)
def test_the_training_total_is_met(kind, family, tolerance, weighted):
    y, weights = target(kind), np.exp(X[:, 1] * weighted)
    predicted = model_for(family, n_members=2).fit(X, y, weights).predict(X)
    assert weights @ predicted == pytest.approx(weights @ y, rel=tolerance)


@pytest.mark.parametrize(("kind", "family"), [("rare", "poisson"), ("skewed", "gamma")])
def test_the_total_is_met_with_exposure(kind, family):
    y, table = target(kind), pd.DataFrame({"x": X[:, 0], "years": np.exp(X[:, 1] / 2)})
    model = model_for(family, exposure="years").fit(table, y)
    assert model.predict(table).sum() == pytest.approx(y.sum(), rel=0.001)


@pytest.mark.parametrize("family", ["poisson", "least_squares"])
def test_rare_large_values_count_in_training_itself(family, monkeypatch):
    """So the segment that has them gets them, which no intercept could arrange."""
    monkeypatch.setattr(finishing, "balanced", lambda fitter, model, *_: model)
    rng, risky = np.random.default_rng(2), X[:, 0] > 0
    y = rng.poisson(300, len(X)) * (rng.random(len(X)) < np.where(risky, 0.05, 0.005))
    predicted = model_for(family, n_members=5).fit(X, y).predict(X)
    assert predicted.sum() == pytest.approx(y.sum(), rel=0.2)
    assert predicted[risky].mean() > 1.5 * predicted[~risky].mean()


def test_each_output_is_balanced_on_its_own_rows():
    y = pd.DataFrame({"count": target("rare"), "cost": target("skewed")})
    y.loc[::3, "cost"] = np.nan
    model = DistributionRegressor({"count": "poisson", "cost": "gamma"}, n_members=1).fit(X, y)
    predicted = np.where(y.isna(), 0, model.predict(X))
    np.testing.assert_allclose(predicted.sum(axis=0), y.sum(), rtol=0.001)


def grades(n, cuts, seed):
    """Rows, and their labels: the number of `cuts` that a logistic score passes."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 4))
    return X, np.digitize(rng.logistic(0.8 * X[:, 0] + 0.5 * X[:, 1] * X[:, 2]), cuts)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("n", "rare"), [(300, 3), (6_000, 5)])
@pytest.mark.parametrize(
    ("estimator", "cuts"),
    [(BernoulliClassifier, []), (CategoricalClassifier, [0]), (OrdinalClassifier, [-3, 0])],
)
def test_each_class_gets_its_count_of_rows(estimator, cuts, n, rare, weighted):
    X, y = grades(n, [*cuts, rare], 0)
    weights = np.exp(X[:, 3] / 2 * weighted)
    probs = estimator(random_state=0).fit(X, y, weights).predict_proba(X)
    np.testing.assert_allclose(weights @ probs, np.bincount(y, weights), rtol=0.01)


def test_rare_events_add_up_on_new_rows():
    """Left as trained, the members expect about a tenth too few."""
    ratios, (new, _) = [], grades(20_000, [5], 99)
    for seed in range(4):
        X, y = grades(8_000, [5], seed)
        model = BernoulliClassifier(random_state=seed).fit(X, y)
        ratios.append(model.predict_proba(new)[:, 1].mean() / y.mean())
    assert np.mean(ratios) == pytest.approx(1, abs=0.03)


def test_rare_events_that_members_learn_by_heart_add_up_on_new_rows():
    """The aim is a standard error, here a tenth. Met on the training rows, it is 27% short."""
    ratios = []
    for rng in map(np.random.default_rng, range(6)):
        X = rng.normal(size=(23_000, 12))
        y = ((X[:, 0::3] > 0.9) & (X[:, 1::3] > 0.9) & (X[:, 2::3] > 0.9)).any(axis=1)
        model = BernoulliClassifier(random_state=0).fit(X[:3_000], y[:3_000])
        ratios.append(model.predict_proba(X[3_000:])[:, 1].mean() / y[:3_000].mean())
    assert np.mean(ratios) == pytest.approx(0.95, abs=0.1)


def test_a_label_is_balanced_on_its_own_rows_beside_a_number():
    table, label = grades(4_000, [4], 0)
    y = pd.DataFrame({"cost": np.exp(table[:, 1]), "label": np.where(table[:, 3] < 1, label, None)})
    model = DistributionRegressor({"cost": "gamma", "label": "bernoulli"}, random_state=0)
    probs = model.fit(table, y).predict_dist(table).marginal("label").probs
    assert probs[y["label"].notna()].sum() == pytest.approx(y["label"].sum(), rel=0.01)


def test_a_listed_class_with_no_rows_stays_possible():
    X, y = grades(500, [0, 2], 0)
    probs = OrdinalClassifier(classes=range(4), random_state=0).fit(X, y).predict_proba(X)
    assert 0.01 < probs[:, 3].sum() < 0.6


def test_what_a_sample_of_rows_misses_by_chance_moves_no_class(monkeypatch):
    monkeypatch.setattr(fitting, "rows_a_check", lambda net: 200)
    rng = np.random.default_rng(0)
    y = rng.integers(20, size=4_000)
    X = rng.normal(2 * rng.normal(size=(20, 3))[y])
    model = CategoricalClassifier(n_members=2, random_state=0)
    totals = model.fit(X, y).predict_proba(X).sum(axis=0)
    monkeypatch.setattr(finishing, "balanced", lambda fitter, model, *_: model)
    moves = totals / model.fit(X, y).predict_proba(X).sum(axis=0) - 1
    assert np.abs(moves).mean() < 0.03  # The sample's own counts are off by a quarter.


@pytest.mark.parametrize("family", ["bernoulli", "lognormal"])
def test_the_members_for_later_dates_meet_the_total_once_widened(family):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"day": pd.date_range("2010", periods=3_000)})
    level = 1.5 * np.sin(np.arange(3_000) / 150)
    y = rng.logistic(level) > 3 if family == "bernoulli" else rng.lognormal(level, 0.3)
    later = DistributionRegressor(family, random_state=0).fit(table, y)._model.later.model
    assert later.distribution(table).mean().sum() == pytest.approx(y.sum(), rel=0.025)


def test_a_robust_family_keeps_to_the_median():
    y = target("skewed")
    assert model_for("laplace").fit(X, y).predict(X).mean() == pytest.approx(np.median(y), rel=0.3)


@pytest.mark.parametrize("family", ["least_squares", "poisson"])
def test_a_value_that_outweighs_all_others_is_named_and_left_out(family):
    y = np.random.default_rng(0).poisson(5, len(X))
    y[7] = 999_999_999
    with pytest.warns(UserWarning, match="wild values, such as 1e\\+09"):
        assert model_for(family).fit(X, y).predict(X).mean() == pytest.approx(5, rel=0.05)


def test_a_total_that_cannot_be_mended_is_reported():
    y = np.random.default_rng(0).normal(1, 0.3, len(X))
    y[7] = 3_000
    with pytest.warns(UserWarning, match="totals will be wrong"):
        assert np.median(model_for("normal").fit(X, y).predict(X)) == pytest.approx(1, abs=0.1)


def test_the_largest_groups_are_fitted_and_not_called_noise():
    rng = np.random.default_rng(0)
    sizes = np.append(rng.lognormal(15, 1.2, 98), [6e8, 9e8])
    country, year = np.repeat(range(100), 12), np.tile(range(12), 100)
    y = sizes[country] * np.exp(0.08 * year + rng.normal(0, 0.03, 1_200))
    table = pd.DataFrame({"country": pd.Categorical(country), "year": year})
    model = HeteroscedasticRegressor(n_members=2, random_state=0).fit(
        table.iloc[(order := rng.permutation(1_200))], y[order]
    )
    assert model.score(table, y) > 0.95


def test_a_glm_keeps_its_straight_line_however_long_the_tail():
    x = np.random.default_rng(0).lognormal(0, 2, (500, 1))
    y = 3 * x[:, 0] + np.random.default_rng(1).normal(size=500)
    glm = {"hidden_layer_sizes": (), "n_bins": 0, "solver": "lbfgs", "alpha": 0}
    for estimator in (HeteroscedasticRegressor, GaussianNLLRegressor):
        steps = np.diff(estimator(**glm).fit(x, y).predict([[0], [50], [100]]))
        np.testing.assert_allclose(steps, 150, rtol=0.01)


def test_shares_add_up():
    """Their logits have normal errors, which are no Dirichlet's."""
    y = softmax(np.random.default_rng(1).normal(X * [1, 1, 0] - [0, 0, 1], [0.2, 0.2, 1.5]), axis=1)
    predicted = DistributionRegressor("dirichlet", random_state=0).fit(X, y).predict(X)
    np.testing.assert_allclose(predicted.sum(axis=0), y.sum(axis=0), rtol=0.02)


def test_shares_that_cannot_be_made_to_add_up_get_a_warning():
    y = np.maximum(np.random.default_rng(1).dirichlet([1, 1, 0.03], len(X)), 1e-3)  # for zeros
    with pytest.warns(UserWarning, match="column 2 of y a mean share of .* totals will be wrong"):
        DistributionRegressor("dirichlet", random_state=0).fit(X, y / y.sum(axis=1, keepdims=True))


@pytest.mark.parametrize("seed", range(3))
def test_a_narrow_price_stays_put_while_the_buyers_are_balanced(seed):
    rng = np.random.default_rng(seed)
    y = (rng.random(len(X)) < 1 / (1 + np.exp(2 - X[:, 0]))) * rng.normal(49, 0.25, len(X))
    dist = model_for("zero_inflated_gamma").fit(X, y).predict_dist(X)
    np.testing.assert_allclose(dist.mean().sum(), y.sum(), rtol=0.001)
    np.testing.assert_allclose(np.median(dist.base.mean()), 49, atol=0.1)


@pytest.mark.parametrize("seed", range(3))
def test_a_few_wide_rows_do_not_move_all_the_narrow_ones(seed):
    rng, is_wide = np.random.default_rng(seed), np.arange(len(X)) < 60
    y = np.where(is_wide, rng.lognormal(5, 1, len(X)), rng.normal(50, 0.25, len(X)))
    table = pd.DataFrame({"x": X[:, 0], "wide": is_wide})
    with pytest.warns(UserWarning, match="totals will be wrong.*least squares"):
        model = model_for("gamma").fit(table, y)
    np.testing.assert_allclose(np.median(model.predict(table[~is_wide])), 50, atol=0.15)
