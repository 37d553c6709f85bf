"""Several outputs, of which some are missing in some rows."""

import numpy as np
import pandas as pd
import pytest

from skprob import DistributionRegressor, GaussianNLLRegressor

GLM = {"hidden_layer_sizes": (), "n_bins": 0, "solver": "lbfgs", "alpha": 0, "n_members": 1}
GLM |= {"early_stopping": False, "random_state": 0}


def gappy(n=600, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 2))
    y = pd.DataFrame({"size": rng.normal(3 * X[:, 0], 2), "count": rng.poisson(np.exp(X[:, 1]))})
    return X, y.mask(rng.random((n, 2)) < [0.6, 0.2])


def test_a_glm_fits_each_output_on_its_own_rows():
    X, y = gappy()
    families = {"size": "normal", "count": "poisson"}
    together = DistributionRegressor(families, **GLM).fit(X, y).predict(X)
    for j, (name, family) in enumerate(families.items()):
        rows = y[name].notna()
        alone = DistributionRegressor(family, **GLM).fit(X[rows], y[name][rows]).predict(X)
        np.testing.assert_allclose(together[:, j], alone, rtol=2e-3, atol=2e-3)


@pytest.mark.parametrize("door", ["fit", "X_val", "partial_fit"])
def test_the_noise_level_is_that_of_the_rows_without_a_gap(door):
    X, y = gappy(3000)
    model = GaussianNLLRegressor(n_members=1, hidden_layer_sizes=8, random_state=0)
    if door == "partial_fit":
        for _ in range(10):
            model.partial_fit(X, y)
        model.partial_fit(X[:500], y[:500].assign(size=np.nan))
    elif door == "X_val":
        model.fit(X[:2000], y[:2000], X_val=X[2000:], y_val=y[2000:])
    else:
        model.fit(X, y)
    assert model.scale_[0] == pytest.approx(2, rel=0.12)


def test_a_gap_in_the_only_output_and_an_empty_output_are_errors():
    X, y = gappy(50)
    with pytest.raises(ValueError, match="NaN"):
        DistributionRegressor().fit(X, y["size"])
    with pytest.raises(ValueError, match="'size' is missing in every row"):
        DistributionRegressor().fit(X, y.assign(size=np.nan))
