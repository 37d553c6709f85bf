"""L-BFGS reaches the optimum, and says when that is no model to act on."""

import warnings

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import expit

from skprob import (
    BernoulliClassifier,
    DistributionRegressor,
    GaussianNLLRegressor,
    HeteroscedasticRegressor,
)
from skprob.families import GammaFamily
from tests.robustness.helpers import IGNORE_CUT_OFF

pytestmark = pytest.mark.filterwarnings("error", IGNORE_CUT_OFF)

LINEAR = {"hidden_layer_sizes": (), "n_bins": 0, "solver": "lbfgs", "random_state": 0}
GLM = LINEAR | {"alpha": 0}


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("wild", [999, -9_999])
@pytest.mark.parametrize("name", ["poisson", "gamma"])
def test_a_cliff_in_the_loss_does_not_end_the_search(name, wild, seed):
    """The wild value's column is noise, so the other's effect is that of the fit without it."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(2_000, 2))
    mean, X[0, 1] = np.exp(0.5 + 0.5 * X[:, 0]), wild
    y = rng.poisson(mean) if name == "poisson" else rng.gamma(2, mean)
    family = name if name == "poisson" else GammaFamily(constant="concentration")
    model = DistributionRegressor(family, **GLM).fit(X, y)
    twin = (
        sm.families.Poisson() if name == "poisson" else sm.families.Gamma(sm.families.links.Log())
    )
    reference = sm.GLM(y, sm.add_constant(X[:, 0]), family=twin).fit()
    found = np.diff(np.log(model.predict([[0, 0], [1, 0]])))
    assert_allclose(found, reference.params[1], atol=0.005)


def rare_events():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6_000, 1))
    return X, rng.random(len(X)) < expit(2.5 * X[:, 0] - 5)


@pytest.mark.parametrize("layers", [(), 4])
def test_the_default_penalty_lets_rare_events_be_learned(layers):
    model = BernoulliClassifier(
        hidden_layer_sizes=layers, solver="lbfgs", max_iter=200, random_state=0
    )
    assert_allclose(model.fit(*rare_events()).predict_proba([[2]])[0, 1], 0.5, atol=0.15)


def with_rare(kind, n_rare):
    rng = np.random.default_rng(0)
    X, is_rare = pd.DataFrame({"x": rng.normal(size=300)}), np.arange(300) < n_rare
    X["rare"] = {
        "level": np.where(is_rare, "solo", rng.choice(["a", "b"], 300)),
        "dummy": is_rare * 1.0,
        "gap": np.where(is_rare, np.nan, rng.normal(size=300)),
        "outlier": np.where(is_rare, 999, rng.normal(size=300)),
    }[kind]
    return X, X["x"] + rng.normal(size=300)


@pytest.mark.parametrize("kind", ["level", "dummy", "gap", "outlier"])
def test_a_spread_that_a_few_rows_have_to_themselves(kind):
    for n_rare in (1, 4):
        with pytest.warns(UserWarning, match="Column 'rare' of X .* spread can collapse"):
            HeteroscedasticRegressor(**GLM).fit(*with_rare(kind, n_rare))
    HeteroscedasticRegressor(**GLM).fit(*with_rare(kind, 5))
    GaussianNLLRegressor(**GLM).fit(*with_rare(kind, 1))


def test_the_same_among_thin_columns():
    codes = np.append(np.arange(2_000) % 130, 130)
    X = sparse.csr_array(np.eye(131)[codes])
    with pytest.warns(UserWarning, match="Column 130 of X .* spread can collapse"):
        HeteroscedasticRegressor(**GLM, max_iter=2).fit(X, np.sin(np.arange(len(codes))))


def test_the_default_penalty_holds_a_network_back_from_overdispersed_counts():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(600, 5)), rng.negative_binomial(1, 0.1, 600)
    params = {"hidden_layer_sizes": 4, "solver": "lbfgs", "max_iter": 50, "random_state": 0}
    warnings.filterwarnings("ignore", ".*has fitted this network poorly")
    auto, strong = (DistributionRegressor("poisson", alpha=a, **params) for a in ("auto", 0.2))
    assert_allclose(auto.fit(X, y).predict(X), strong.fit(X, y).predict(X))
