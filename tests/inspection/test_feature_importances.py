"""`feature_importances_`, against a simulation's truth."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.feature_selection import RFE, SelectFromModel
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skprob import DistributionRegressor, GaussianNLLRegressor, HeteroscedasticRegressor
from skprob.calibration import CalibratedRegressorCV
from tests.linear_table import GLM
from tests.robustness.stored_models import STORED
from tests.town_table import SMALL, X, y

NUMBERS = X[["idle", "spread", "slope"]]


def test_a_column_that_moves_only_the_spread_ranks_above_noise_and_is_stored():
    model = HeteroscedasticRegressor(**SMALL).fit(X, y)
    slope, spread, idle, town = found = model.feature_importances_
    assert found.sum() == pytest.approx(1)
    assert slope > town > spread > 3 * idle >= 0
    assert np.array_equal(pickle.loads(pickle.dumps(model)).feature_importances_, found)
    assert not hasattr(clone(model), "feature_importances_")


@pytest.mark.parametrize("n_bins", [0, 8])
def test_an_additive_model_goes_by_the_standard_deviation_of_each_effect(n_bins):
    rng = np.random.default_rng(0)
    rare = np.where(np.arange(len(X)) % 500, "common", "rare")
    table = X.assign(rare=rare, idle=X["idle"].mask(X["spread"] > 0.5), spread=1.0)
    bent = X["slope"] ** (2 if n_bins else 1)
    effects = np.array(
        [bent, 0 * y, table["idle"].isna(), X["town"] == "south", 9 * (rare == "rare")]
    )
    target = effects.sum(axis=0) + rng.normal(0, 0.1, len(X))
    model = GaussianNLLRegressor(**GLM | {"n_bins": n_bins}).fit(table, target)
    sizes = effects.std(axis=1)
    np.testing.assert_allclose(model.feature_importances_, sizes / sizes.sum(), atol=0.015)


def test_thin_columns_count_by_how_often_they_occur():
    rng = np.random.default_rng(0)
    words = 1.0 * (rng.random((3000, 140)) < np.append([0.08, 0.005], np.full(138, 0.02)))
    target = words[:, :2].sum(axis=1) + rng.normal(0, 0.01, 3000)
    found = GaussianNLLRegressor(**GLM).fit(sparse.csr_array(words), target).feature_importances_
    assert found[0] / found[1] == pytest.approx(words[:, 0].std() / words[:, 1].std(), rel=0.06)


def test_exposure_is_no_feature_and_a_model_of_nothing_still_adds_up():
    table = pd.DataFrame({"years": np.exp(X["idle"]), "slope": X["slope"]})
    counts = np.random.default_rng(0).poisson(np.exp(X["idle"] + X["slope"]))
    model = DistributionRegressor("poisson", exposure="years", **GLM).fit(table, counts)
    assert model.feature_importances_.tolist() == [0, 1]
    blind = GaussianNLLRegressor(**GLM).fit(np.ones((50, 2)), y[:50])
    assert blind.feature_importances_.tolist() == [0.5, 0.5]


def test_selectors_drop_the_noise():
    model = HeteroscedasticRegressor(**GLM)
    for selector in RFE(model, n_features_to_select=2), SelectFromModel(model, threshold=0.05):
        assert selector.fit(NUMBERS, y).get_support().tolist() == [False, True, True]


def test_streams_and_warm_starts_keep_them_up_to_date():
    model = HeteroscedasticRegressor(**SMALL)
    for rows in [*np.split(np.arange(len(X)), 4), [0]]:
        model.partial_fit(NUMBERS.iloc[rows], y.iloc[rows])
    assert model.feature_importances_.argmax() == 2
    assert model.feature_importances_.sum() == pytest.approx(1)
    model.set_params(warm_start=True).fit(NUMBERS, y - 2 * X["slope"] + 2 * X["idle"])
    assert model.feature_importances_.argmax() == 0


def test_a_calibrated_model_has_them_only_for_the_columns_of_x():
    model = HeteroscedasticRegressor(**GLM).fit(NUMBERS, y)
    calibrated = CalibratedRegressorCV(FrozenEstimator(model))
    assert not hasattr(calibrated, "feature_importances_")
    assert calibrated.fit(NUMBERS, y).feature_importances_ is model.feature_importances_
    piped = CalibratedRegressorCV(make_pipeline(StandardScaler(), model), cv=2).fit(NUMBERS, y)
    with pytest.raises(AttributeError, match="parameter_importance"):
        _ = piped.feature_importances_


def test_a_model_of_the_first_format_says_that_a_refit_would_have_them():
    model = pickle.loads((STORED / "format-1" / "normal.pkl").read_bytes())["model"]
    with pytest.raises(AttributeError, match="A refit would"):
        _ = model.feature_importances_
