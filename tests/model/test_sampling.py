"""Tables that are no plain sample: copied, counted, down-sampled, or with few values of y."""

import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from skprob import BernoulliClassifier, DistributionRegressor, censored
from tests.robustness.helpers import IGNORE_CUT_OFF, TINY

pytestmark = pytest.mark.filterwarnings(IGNORE_CUT_OFF)
QUICK = TINY | {"early_stopping": True, "random_state": 0}
rng = np.random.default_rng(0)
X = rng.normal(size=(300, 3))
y = rng.normal(X[:, 0])
CELLS = rng.integers(0, 4, (5_000, 3))
CHANCE = expit(CELLS[:, 0] - CELLS[:, 1] - 1)


def complaints(model, *args, **kwargs):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model.fit(*args, **kwargs)
    return " ".join(str(each.message) for each in caught)


@pytest.mark.parametrize(("family", "y"), [("normal", y), ("bernoulli", y > 1)])
@pytest.mark.parametrize("kind", ["doubled", "bootstrap", "oversampled"])
def test_copied_rows_warn_unless_they_are_grouped(family, y, kind):
    rows = {
        "doubled": np.tile(np.arange(300), 2),
        "bootstrap": np.random.default_rng(0).integers(0, 300, 300),
        "oversampled": np.append(np.arange(300), np.argsort(y)[-40:].repeat(5)),
    }[kind]
    model, share = DistributionRegressor(family, **QUICK), pd.Series(rows).duplicated().mean()
    assert f"{share:.0%} of the rows are copies" in complaints(model, X[rows], y[rows])
    assert "copies" not in complaints(model, X[rows], y[rows], groups=rows)


@pytest.mark.parametrize("chance", [CHANCE, CHANCE / 50], ids=["common", "rare"])
def test_rows_that_are_equal_by_chance_do_not_warn(chance):
    rng = np.random.default_rng(0)
    y, weights = rng.random(len(chance)) < chance, rng.uniform(1, 2, len(chance))
    said = complaints(BernoulliClassifier(**QUICK), CELLS, y, weights)
    assert "copies" not in said
    assert "table of counts" not in said


def test_a_y_that_follows_from_coarse_columns_does_not_warn():
    assert "copies" not in complaints(DistributionRegressor(**QUICK), CELLS, CHANCE)


@pytest.mark.parametrize("family", ["bernoulli", "poisson"])
def test_a_table_of_counts_warns(family):
    y = np.random.default_rng(0).binomial(1 if family == "bernoulli" else 5, CHANCE)
    rows, counts = np.unique(np.column_stack([CELLS, y]), axis=0, return_counts=True)
    model = DistributionRegressor(family, **QUICK)
    assert "table of counts" in complaints(model, rows[:, :3], rows[:, 3], counts)


@pytest.mark.parametrize("family", ["bernoulli", "poisson"])
def test_rare_events_are_learned_from_down_sampled_rows_with_weights(family):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(80_000, 5))
    chance = expit(1.5 * X[:, 0] - 6.3)
    y = rng.random(len(X)) < chance
    kept = y | (rng.random(len(X)) < 1 / 200)
    model = DistributionRegressor(family, random_state=0)
    model.fit(X[kept], 1 * y[kept], sample_weight=np.where(y, 1, 200)[kept])
    riskiest = chance > np.quantile(chance, 0.95)  # A constant gives them a ninth of their due.
    assert 0.5 < model.predict_dist(X[riskiest]).mean().sum() / chance[riskiest].sum() < 2


@pytest.mark.parametrize("n_known", [12, 30])
def test_few_events_or_few_values_of_an_output_warn(n_known):
    known, times = np.arange(300) < n_known, np.exp(y)
    said = complaints(DistributionRegressor("weibull", **QUICK), X, censored(times, event=known))
    assert (f"censored in all but {n_known} of 300 rows" in said) == (n_known < 30)
    outputs = np.column_stack([y, np.where(known, y, np.nan)])
    said = complaints(DistributionRegressor(["normal"] * 2, **QUICK), X, outputs)
    assert (f"column 1 is missing in all but {n_known} of 300" in said) == (n_known < 30)
