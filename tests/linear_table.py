"""A small table with a linear truth, quick models of it, and their exact fit."""

import numpy as np
import pandas as pd
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import LinearRegression

from skprob import (
    GaussianNLLRegressor,
    HeteroscedasticRegressor,
)

N = 120
TINY = {"hidden_layer_sizes": 4, "n_members": 1, "max_iter": 5, "random_state": 0}
TINY["early_stopping"] = False  # So short a fit would otherwise fall back on ignoring X.
GLM = {"hidden_layer_sizes": (), "n_bins": 0, "alpha": 0, "solver": "lbfgs"}

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(N, 2)), columns=["a", "b"], index=rng.permutation(N) + 500)
y = X["a"] + rng.normal(scale=0.5, size=N)
price = np.exp(2 + y / 2)
weights = rng.exponential(size=N)
groups = np.arange(N) % 6


def tiny():
    return HeteroscedasticRegressor(**TINY)


def least_squares(target, weight=None, train=slice(None)):
    """The mean in every row and the scale of a linear model's maximum-likelihood fit."""
    target = np.asarray(target)
    weight = None if weight is None else weight[train]
    mean = LinearRegression().fit(X.iloc[train], target[train], weight).predict(X)
    return mean, np.sqrt(np.average((target - mean)[train] ** 2, axis=0, weights=weight))


def retransformed(**transformer):
    return TransformedTargetRegressor(GaussianNLLRegressor(**GLM), **transformer)
