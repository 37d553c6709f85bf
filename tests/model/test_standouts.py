"""A strong input in the sparse block is learned before the useless ones end the training."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import expit

from skprob import DistributionRegressor
from skprob._model.standouts import sparse_gains
from tests.model.test_offsets import DRAWS
from tests.model.test_race import PAIR, variants_of


def one_hot(n_rows=3_000):
    """A number and ten columns of 40 levels, as a one-hot encoder gives them."""
    rng = np.random.default_rng(0)
    flags = np.eye(40)[rng.integers(40, size=(n_rows, 10))].reshape(n_rows, -1)
    return np.column_stack([rng.normal(size=n_rows), flags]), rng


def gains_of(X, y, family="normal"):
    return sparse_gains(variants_of(DistributionRegressor(family, **PAIR), X, y).members[0])


@pytest.mark.parametrize("family", ["bernoulli", "poisson", "normal"])
def test_one_strong_flag_among_hundreds_has_most_of_its_effect(family):
    X, rng = one_hot()
    flagged, x = X[:, 1] == 1, X[:, 0]
    mean = {
        "bernoulli": expit(x - 2 + 3 * flagged),
        "poisson": np.exp(0.3 * x) * (1 + 3 * flagged),
        "normal": 1 + x + 3 * flagged,
    }[family]
    model = DistributionRegressor(family, **PAIR).fit(sparse.csr_array(X), DRAWS[family](rng, mean))
    found = model.predict_dist(sparse.csr_array(X[flagged])).mean()
    assert found.sum() == pytest.approx(mean[flagged].sum(), rel=0.2)


def test_only_the_strong_levels_of_a_column_with_very_many_stand_out():
    rng = np.random.default_rng(0)
    shops = rng.integers(300, size=6_000)
    X = pd.DataFrame({"shop": [f"shop {j:03}" for j in shops]})
    gains = gains_of(X, rng.normal(8 * (shops < 5)))
    assert gains[:5].min() > 5
    assert gains[5:].max() < 2


@pytest.mark.parametrize("family", ["normal", "bernoulli"])
def test_neither_a_wild_row_nor_a_rare_event_makes_its_inputs_stand_out(family):
    X, rng = one_hot()
    y = rng.standard_cauchy(len(X)) if family == "normal" else rng.random(len(X)) < 0.005
    assert gains_of(X, y, family).max() < 2
