"""A fit says when a user's family predicts another distribution than its kernel fits."""

import math

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from skprob import DistributionRegressor, censored
from skprob.distributions import Laplace, LogNormal, Normal
from skprob.families import (
    Family,
    LaplaceFamily,
    LogNormalFamily,
    NormalFamily,
    ZeroInflatedFamily,
    kernel,
)
from tests.families.cases import NAMES, family_for, simulate
from tests.robustness.helpers import IGNORE_CUT_OFF, TINY

pytestmark = pytest.mark.filterwarnings("error", IGNORE_CUT_OFF)

rng = np.random.default_rng(0)
X = pd.DataFrame({"x": rng.normal(size=300), "years": rng.uniform(0.5, 2, 300)})
COST = rng.lognormal(3 + X["x"] / 2, 0.5)


def model(family, **params):
    return DistributionRegressor(family, random_state=0, **TINY | params)


class Unscaled(Family):
    name = "unscaled"
    parameters = ("loc", "scale")
    kernel = NormalFamily.kernel

    def distribution(self, raw):
        return Normal(raw[:, 0], np.exp(raw[:, 1]))


class WithItsBasesPool(NormalFamily):
    kernel = LaplaceFamily.kernel

    def distribution(self, raw):
        return Laplace(self.y_loc_ + self.y_scale_ * raw[:, 0], self.y_scale_ * np.exp(raw[:, 1]))


class LogLaplace(LogNormalFamily):
    kernel = LaplaceFamily.kernel


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize(
    ("family", "y"),
    [
        (Unscaled(), COST),
        (WithItsBasesPool(), COST),
        (WithItsBasesPool(), censored(COST, event=COST < 30)),
        (LogLaplace(), COST),
        (ZeroInflatedFamily(LogLaplace()), COST * (X["x"] > -1)),
    ],
)
def test_a_family_at_odds_with_its_kernel(family, y, method):
    with pytest.warns(UserWarning) as caught:  # noqa: PT030
        getattr(model(family), method)(X, y)
    assert any("another distribution than its kernel" in str(each.message) for each in caught)


@kernel
def without_constants(raw, y, options, nll, grad, scratch):
    for i in range(len(raw)):
        z = (y[i, 0] - raw[i, 0]) * math.exp(-raw[i, 1])
        nll[i] = z * z / 2 + raw[i, 1]
        grad[i, 0], grad[i, 1] = -z * math.exp(-raw[i, 1]), 1 - z * z


class Terse(LogNormalFamily):
    kernel = without_constants


def test_a_kernel_may_leave_out_constant_terms():
    glm = {"hidden_layer_sizes": (), "n_bins": 0, "solver": "lbfgs", "alpha": 0}
    fits = (DistributionRegressor(f, exposure="years", **glm) for f in (Terse(), "lognormal"))
    own, built_in = (each.fit(X, COST * X["years"]).predict_dist(X) for each in fits)
    assert isinstance(own, LogNormal)
    assert_allclose(own.mean(), built_in.mean(), rtol=1e-4)


@pytest.mark.parametrize("name", sorted({*NAMES} - {"plackett_luce"}))
@pytest.mark.long
def test_every_built_in_family_would_pass(name, recwarn):
    family = family_for(name)
    subclass = type("Own", (type(family),), {})
    model(subclass(**family.get_params(deep=False))).fit(*simulate(name, 200))
    assert not [each for each in recwarn if "kernel" in str(each.message)]
