"""What a family declares, or has measured for it: its widening, and what exposure does to it."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal

from skprob import DistributionRegressor
from skprob.distributions import Normal
from skprob.families import Family, GammaFamily, NormalFamily
from tests.robustness.helpers import IGNORE_CUT_OFF, tiny
from tests.robustness.stored_models import STORED

rng = np.random.default_rng(0)
X = pd.DataFrame({"x": rng.normal(size=400), "years": rng.uniform(0.1, 3, 400)})
COST = X["years"] * np.exp(3 + X["x"] / 2) * rng.gamma(2, 0.5, 400)


class SaysScale(Family):
    name = "own_normal"
    parameters = ("loc", "scale")
    kernel = NormalFamily.kernel

    def distribution(self, raw):
        return Normal(self.y_loc_ + self.y_scale_ * raw[:, 0], self.y_scale_ * np.exp(raw[:, 1]))


class SaysSd(SaysScale):
    parameters = ("mean", "sd")


class DeclaresSd(SaysSd):
    widening = {"sd": 1}  # noqa: RUF012


class DeclaresNone(SaysSd):
    widening = {}  # noqa: RUF012


def test_the_spelling_of_a_parameter_changes_nothing_but_a_declaration_does():
    rng = np.random.default_rng(0)
    X = rng.uniform(-2, 2, (200, 8))
    y = np.sin(2 * X[:, 0]) * X[:, 1] + rng.normal(0, 0.1, 200)
    scale, sd, declared, none = (
        DistributionRegressor(family(), n_members=1, random_state=0).fit(X, y).predict_dist(X).scale
        for family in (SaysScale, SaysSd, DeclaresSd, DeclaresNone)
    )
    assert_array_equal(sd, scale)
    assert_allclose(declared, scale, rtol=1e-5)
    assert not np.allclose(none, scale, rtol=0.05)


def test_predicting_among_the_data_takes_no_moments_of_a_users_distribution(monkeypatch):
    """SciPy finds some by an integral for each row."""
    model = DistributionRegressor(SaysSd(), random_state=0).fit(X, COST)
    expected = model.predict_dist(X.median().to_frame().T).scale
    for moment in ("mean", "std", "entropy"):
        monkeypatch.setattr(Normal, moment, None)
    assert_array_equal(model.predict_dist(X.median().to_frame().T).scale, expected)
    assert b"_measured" not in pickle.dumps(model)


def test_exposure_for_an_amount_is_the_offset_of_statsmodels():
    glm = {"hidden_layer_sizes": (), "n_bins": 0, "solver": "lbfgs", "alpha": 0}
    model = DistributionRegressor(GammaFamily("concentration"), exposure="years", **glm)
    gamma = sm.families.Gamma(sm.families.links.Log())
    reference = sm.GLM(COST, sm.add_constant(X["x"]), gamma, exposure=X["years"]).fit(tol=1e-12)
    assert_allclose(model.fit(X, COST).predict(X), reference.fittedvalues, rtol=1e-5)


@pytest.mark.filterwarnings(IGNORE_CUT_OFF)
def test_exposure_serves_each_output_that_it_can_and_names_the_others():
    y = pd.DataFrame({"n": rng.poisson(X["years"]), "cost": COST * (X["x"] > 0), "age": X["x"]})
    families = {"n": "poisson", "cost": "zero_inflated_gamma", "age": "normal"}
    with pytest.warns(UserWarning, match="exposure does not apply to .*age"):
        model = tiny("poisson", exposure="years").set_params(family=families).fit(X, y)
    short, long = np.asarray(model.predict(pd.DataFrame({"x": 0.5, "years": [0.01, 1]})))
    assert_allclose(long / short, [100, 100, 1])


def test_a_released_model_that_ignored_exposure_for_an_amount_still_does():
    record = pickle.loads((STORED / "extras" / "format-1" / "exposure_of_two.pkl").read_bytes())
    assert_allclose(record["model"].predict(record["X"]), record["predictions"], rtol=1e-9)


@pytest.mark.filterwarnings(IGNORE_CUT_OFF)
def test_trials_name_the_outputs_that_cannot_see_them():
    y = pd.DataFrame({"sales": rng.binomial(5, 0.3, len(X)), "views": rng.poisson(3, len(X))})
    model = tiny("poisson").set_params(family=["binomial", "poisson"], trials="visits")
    with pytest.warns(UserWarning, match="trials does not apply to .*views"):
        model.fit(X.assign(visits=5), y)


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize(("before", "after"), [(None, "years"), ("years", None)])
def test_training_cannot_go_on_with_another_exposure(before, after, method):
    model = tiny("gamma", exposure=before, warm_start=True).fit(X, COST)
    with pytest.raises(ValueError, match="exposure has changed"):
        getattr(model.set_params(exposure=after), method)(X, COST)


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_training_goes_on_from_an_array_with_the_exposure_that_a_frame_named():
    framed, bare = (tiny("gamma", exposure="years").partial_fit(X, COST) for _ in range(2))
    framed.partial_fit(X, COST)
    assert_array_equal(bare.partial_fit(X.to_numpy(), COST).predict(X), framed.predict(X))
