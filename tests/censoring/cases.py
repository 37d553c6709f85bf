"""The families that take a censored y, and the settings of a GLM."""

import numpy as np

from skprob import censored
from tests.families.cases import REGISTERED, family_for

GLM = {"hidden_layer_sizes": (), "n_bins": 0, "solver": "lbfgs", "alpha": 0, "n_members": 1}
GLM |= {"early_stopping": False, "random_state": 0}
ORDERED = [
    name
    for name in REGISTERED
    if family_for(name)._takes_censored and not family_for(name).multivariate
]


def every_kind(y, rng):
    """Exact, right, left and interval rows in turn, some of each with an entry."""
    low, high = np.sort([y, rng.permutation(y)], axis=0)
    kind = np.where(low < high, np.arange(len(y)) % 4, 0)
    lower = np.choose(kind, [high, high, np.nan, low])
    upper = np.choose(kind, [high, np.nan, high, high])
    late = (rng.random(len(y)) < 0.4) & (low < high)
    return censored(lower, upper, entry=np.where(late, low, np.nan))
