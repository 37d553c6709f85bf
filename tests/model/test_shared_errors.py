"""Intervals hold where the members overfit alike, on many weak columns or rare levels."""

import numpy as np
import pandas as pd
import pytest

from skprob import DistributionRegressor, HeteroscedasticRegressor
from tests.model.test_doubt import coverage

pytestmark = pytest.mark.filterwarnings("error")


def weak_columns(n_rows=600, n_columns=300):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows + 3_000, n_columns))
    return X, rng.normal(X @ rng.normal(size=n_columns) / n_columns**0.5, 0.5)


@pytest.mark.parametrize("family", ["normal", "lognormal"])
def test_many_weak_columns(family):
    X, y = weak_columns()
    y = y if family == "normal" else np.exp(y / 3)
    model = DistributionRegressor(family, random_state=0).fit(X[:600], y[:600])
    assert 0.83 < coverage(model, X[600:], y[600:]) < 0.94


def test_with_validation_rows_the_pool_itself_is_judged():
    X, y = weak_columns()
    model = HeteroscedasticRegressor(random_state=0)
    model.fit(X[:600], y[:600], X_val=X[600:1_200], y_val=y[600:1_200])
    assert 0.85 < coverage(model, X[1_200:], y[1_200:]) < 0.94


def test_many_rare_levels():
    rng = np.random.default_rng(0)
    thrice = np.column_stack([rng.permutation(3_000) % 1_000 for _ in range(2)])
    levels = np.vstack([thrice, rng.integers(1_000, size=(5_000, 2))])
    X = pd.DataFrame(levels).astype("category")
    y = rng.normal(rng.normal(size=1_000)[levels].sum(axis=1), 0.5)
    model = HeteroscedasticRegressor(random_state=0).fit(X[:3_000], y[:3_000])
    assert 0.87 < coverage(model, X[3_000:], y[3_000:]) < 0.94


def test_a_table_of_few_columns_is_left_as_it_is():
    X, y = weak_columns(n_columns=3)
    assert not HeteroscedasticRegressor(random_state=0).fit(X, y)._model.doubt.amounts.any()
