"""Predicted totals match actual ones, also where a few large values make most of them."""

import numpy as np
import pandas as pd
import pytest

from skprob import DistributionRegressor, GaussianNLLRegressor, HeteroscedasticRegressor
from skprob._model import finishing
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
    monkeypatch.setattr(finishing, "balancing_shift", lambda *args: 0.0)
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
