"""Combinations that fit and predict without an error, and yet give wrong numbers."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.compose import TransformedTargetRegressor

from skprob import (
    BernoulliClassifier,
    DistributionRegressor,
    HeteroscedasticRegressor,
    predict_dist,
)
from skprob.distributions import Normal

pytestmark = pytest.mark.filterwarnings("error")
QUICK = {"hidden_layer_sizes": 16, "n_members": 2, "random_state": 0}


def amounts(level=0):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1_000, 3))
    return X, rng.lognormal(level + 0.5 * X[:, 0], 0.2)


@pytest.mark.parametrize("level", [-1, 0, 1])
def test_modest_validation_targets_that_missed_their_logarithm(level):
    X, y = amounts(level)
    model = TransformedTargetRegressor(
        HeteroscedasticRegressor(**QUICK), func=np.log, inverse_func=np.exp
    )
    with pytest.warns(UserWarning, match="does not transform y_val"):
        model.fit(X[200:], y[200:], X_val=X[:200], y_val=y[:200])
    assert model.fit(X[200:], y[200:], X_val=X[:200], y_val=np.log(y[:200])).score(X, y) > 0.8


def test_validation_targets_may_be_high_where_x_says_so():
    X, y = amounts()
    high = (X[:, 0] > 1) & (np.arange(len(X)) % 2 == 0)
    model = HeteroscedasticRegressor(**QUICK).fit(X[~high], y[~high], X_val=X[high], y_val=y[high])
    assert model.score(X, y) > 0.7


def test_exposure_inside_a_transformed_target():
    X, y = amounts()
    X[:, 2] = np.exp(X[:, 2] / 5)
    inner = DistributionRegressor("gamma", exposure=2, **QUICK)
    model = TransformedTargetRegressor(inner, func=np.sqrt, inverse_func=np.square)
    with pytest.warns(UserWarning, match="y does not follow the exposure"):
        model.fit(X, y * X[:, 2])
    with pytest.warns(UserWarning, match="exposure multiplies the transformed y"):
        predict_dist(model, X)


def test_class_weights_that_multiply_over_many_labels():
    rng = np.random.default_rng(0)
    X, Y = rng.normal(size=(1_000, 2)), (rng.random((1_000, 10)) < 0.2).astype(int)
    model = BernoulliClassifier(class_weight="balanced", **QUICK).fit(X, Y[:, :2])
    with pytest.warns(UserWarning, match="class weights multiply over y's 10 columns"):
        model.fit(X, Y)


def test_a_correlation_with_an_output_that_x_nearly_determines():
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 1_000, (2_000, 1))
    noise = rng.multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], len(X))
    model = DistributionRegressor("multivariate_normal", **QUICK)
    with pytest.warns(UserWarning, match="column 0 and y's column 1 go together"):
        model.fit(X, noise + X * [1, 0])
    tril = model.fit(X, noise + X * [0.02, 0]).predict_dist(X).scale_tril
    assert_allclose(np.mean(tril[:, 1, 0] / np.linalg.norm(tril[:, 1], axis=1)), 0.8, atol=0.05)


def test_a_mask_whose_index_is_in_another_order():
    loc = pd.Series([1.0, 2.0, 3.0], index=[*"abc"])
    dist = Normal(loc, 1)._labelled(loc.index, None)
    assert dist[loc > 2].index.tolist() == ["c"]
    with pytest.warns(UserWarning, match=r"mask\.loc\[dist\.index\]"):
        dist[(loc > 2)[::-1]]
