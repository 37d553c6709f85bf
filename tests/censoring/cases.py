"""The families that take a censored y, and the settings of a GLM."""

from tests.families.cases import REGISTERED, family_for

GLM = {"hidden_layer_sizes": (), "n_bins": 0, "solver": "lbfgs", "alpha": 0, "n_members": 1}
GLM |= {"early_stopping": False, "random_state": 0}
ORDERED = [
    name
    for name in REGISTERED
    if family_for(name)._takes_censored and not family_for(name).multivariate
]
