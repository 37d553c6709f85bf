"""A column that a group's rows share has only as much evidence as there are groups."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from skprob import HeteroscedasticRegressor
from skprob._encoding.clusters import Clusters

GROUPS = np.arange(3_000) // 10


def visits(seed):
    """300 patients with useless baseline columns and levels of their own, and a dose a visit."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(300, 5))[GROUPS]).add_prefix("baseline")
    X["site"] = rng.choice(list("abcdefgh"), 300)[GROUPS]
    X["dosed"] = rng.integers(2, size=len(X))
    return X, rng.normal(15 * rng.normal(size=300)[GROUPS] - 8 * X["dosed"], 5)


def effect(model, X, column):
    with_it, without = (model.predict(X.assign(**{column: value})) for value in (1, 0))
    return np.mean(with_it - without)


def test_the_inflation_is_that_of_clustered_standard_errors():
    rng, groups = np.random.default_rng(0), np.arange(40_000) // 10
    own, shared = rng.normal(size=(4, 40_000)), rng.normal(size=(4, 4_000))[:, groups]
    x, y = np.array([own[0], own[1] + shared[1], shared[2]]), own[3] + shared[3]
    ols = sm.OLS(y, sm.add_constant(x.T))
    expected = (ols.fit(cov_type="cluster", cov_kwds={"groups": groups}).bse / ols.fit().bse) ** 2
    assert Clusters.of(groups, x).inflation(y[:, None]) == pytest.approx(expected[1:], rel=0.1)


def test_baseline_columns_do_not_hide_an_effect_within_groups(monkeypatch):
    def mean_effect():
        model, tables = HeteroscedasticRegressor(random_state=0), map(visits, range(3))
        return np.mean([effect(model.fit(X, y, groups=GROUPS), X, "dosed") for X, y in tables])

    assert mean_effect() == pytest.approx(-8, rel=0.3)
    monkeypatch.setattr(Clusters, "inflation", lambda self, *_: np.ones(len(self.shared)))
    assert mean_effect() > -4


def test_a_column_that_matters_between_groups_is_kept():
    X, y = visits(0)
    X["arm"] = GROUPS % 2
    model = HeteroscedasticRegressor(random_state=0).fit(X, y + 12 * X["arm"], groups=GROUPS)
    assert effect(model, X, "arm") == pytest.approx(12, rel=0.35)


def test_two_that_matter_only_together_come_back():
    rng, groups = np.random.default_rng(0), np.arange(2_560) // 80
    X = np.hstack([rng.normal(size=(32, 8))[groups], rng.normal(size=(len(groups), 10))])
    X[:, 0], X[:, 1] = 2 * (groups % 2) - 1, 2 * (groups // 2 % 2) - 1
    y = rng.normal(X[:, -1] + X[:, 0] * X[:, 1] + 0.2 * rng.normal(size=32)[groups])
    model = HeteroscedasticRegressor(random_state=0).fit(X, y, groups=groups)
    new = rng.normal(size=X.shape)
    new[:, :2] = X[:, :2]
    assert np.mean(model.predict(new) * X[:, 0] * X[:, 1]) > 0.3
