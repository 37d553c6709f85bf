"""`parameter_importance` and its display, against a simulation's truth."""

import pickle
import warnings

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from skprob import DistributionRegressor, HeteroscedasticRegressor
from skprob.calibration import CalibratedRegressorCV
from skprob.families import VonMisesFamily
from skprob.inspection import parameter_importance
from skprob.plot import ParameterImportanceDisplay
from tests.families.cases import NAMES, estimator_for, simulate
from tests.linear_table import GLM
from tests.robustness.stored_models import STORED
from tests.town_table import SMALL, X, y

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")


@pytest.fixture(scope="module")
def model():
    return HeteroscedasticRegressor(**GLM).fit(X, y)


@pytest.fixture(scope="module")
def expected(model):
    return parameter_importance(model, X, random_state=0)


def test_it_is_the_standard_deviation_of_each_effect(expected):
    spread = np.subtract(*np.quantile(y, [0.75, 0.25])) / 1.35
    truth = {"loc": np.array([2 / 3**0.5, 0, 0, 0.5]) / spread, "scale": [0, 1 / 3**0.5, 0, 0]}
    assert expected.index.tolist() == X.columns.tolist()
    np.testing.assert_allclose(expected[["loc", "scale"]], pd.DataFrame(truth), atol=0.04)


@pytest.mark.parametrize(
    ("family", "mean", "spread"),
    [
        ("normal", "loc", "scale"),
        ("gaussian_mixture", "mean", "std"),
        pytest.param("histogram", "mean", "std", marks=pytest.mark.slow),
        (VonMisesFamily(period=20), "loc", "concentration"),
    ],
)
def test_a_network_tells_the_mean_from_the_spread(family, mean, spread):
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        fitted = DistributionRegressor(family, **SMALL).fit(X[:1500], y[:1500])
    found = parameter_importance(fitted, X[:500], random_state=0).idxmax()
    assert (found[mean], found[spread]) == ("slope", "spread")


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(set(NAMES) - {"histogram"}))
def test_every_family_names_its_parameters_and_ranks_noise_below_signal(name):
    table, target = simulate(name, 1500)
    fitted = estimator_for(name, **GLM).fit(table, target)
    found = parameter_importance(fitted, table, random_state=0)
    assert set(found.columns) >= set(fitted.family_.parameters)
    assert found.loc["x2"].sum() < found.loc["x0"].sum() / 2


def test_a_rare_level_counts():
    table = X.assign(rare=np.where(np.arange(len(X)) % 200, None, "yes"))
    target = y + 20 * table["rare"].notna()
    fitted = HeteroscedasticRegressor(**GLM).fit(table, target)
    found = parameter_importance(fitted, table, random_state=0)["loc"]
    assert found["rare"] / found["town"] == pytest.approx(20 * 0.005**0.5 / 0.5, rel=0.15)


@pytest.mark.parametrize("family", ["normal", "student_t", "multivariate_normal"])
def test_a_stretched_location_is_in_units_of_y(family):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"rare": rng.random(2_000) < 0.05, "x": rng.normal(size=2_000)})
    effects = table * [100, 1]
    target = rng.normal(effects.sum(axis=1), 0.3)
    if family == "multivariate_normal":
        target = np.column_stack([target, rng.normal(size=2_000)])
    fitted = DistributionRegressor(family, random_state=0).fit(table, target)
    found = parameter_importance(fitted, table, random_state=0)["loc"]
    truth = effects["rare"].std() / effects["x"].std()
    assert found["rare"] / found["x"] == pytest.approx(truth, rel=0.2)


def test_any_container_gives_the_same(model, expected):
    for table in pl.from_pandas(X), pl.from_pandas(X).lazy(), X.to_dict("records"), X[::-1][::-1]:
        pd.testing.assert_frame_equal(parameter_importance(model, table, random_state=0), expected)
    numbers = X.assign(town=X["town"] == "south").to_numpy(float)
    fitted = HeteroscedasticRegressor(**GLM).fit(numbers, y)
    for table in numbers, sparse.csc_matrix(numbers):
        np.testing.assert_allclose(
            parameter_importance(fitted, table, random_state=0), expected, atol=1e-5
        )


def test_wrappers_speak_of_the_columns_of_x(expected):
    encode = make_column_transformer((OneHotEncoder(), ["town"]), remainder=StandardScaler())
    inner = make_pipeline(encode, HeteroscedasticRegressor(**GLM))
    scaled = TransformedTargetRegressor(inner, transformer=StandardScaler())
    for wrapper in GridSearchCV(scaled, {}, cv=2), CalibratedRegressorCV(inner, cv=2):
        found = parameter_importance(wrapper.fit(X, y), X, random_state=0)
        pd.testing.assert_frame_equal(found, expected, atol=1e-4)


def test_several_outputs_and_exposure():
    table = X.assign(years=np.exp(X["idle"]))
    counts = np.random.default_rng(0).poisson(table["years"] * np.exp(X["spread"]))
    both = pd.DataFrame({"claims": counts, "cost": np.exp(y) * table["years"]})
    fitted = DistributionRegressor(["poisson", "lognormal"], exposure="years", **GLM)
    found = parameter_importance(fitted.fit(table, both), table, random_state=0)
    assert found.idxmax().to_dict() == {
        "claims.rate": "spread", "cost.mu": "slope", "cost.sigma": "spread",
    }  # fmt: skip
    assert not found.loc["years"].any()


def test_a_model_of_the_first_format_with_dates_and_gaps():
    stored = pickle.loads((STORED / "format-1" / "normal.pkl").read_bytes())
    found = parameter_importance(stored["model"], pd.DataFrame(stored["columns"]), random_state=0)
    assert found.index.tolist() == list(stored["columns"])
    assert (found.loc["sold"] > 0).all()


def test_bad_input_is_named(model):
    with pytest.raises(ValueError, match="one row"):
        parameter_importance(model, X[:1])
    with pytest.raises(ValueError, match="town"):
        parameter_importance(model, X.drop(columns="town"))


def test_the_display_draws_the_largest_on_one_scale(model, expected):
    display = ParameterImportanceDisplay.from_estimator(model, X, max_features=3)
    shown = ["slope", "spread", "town"]
    for ax, bars, parameter in zip(display.axes_, display.bars_, expected, strict=True):
        assert ax.get_title() == parameter
        assert ax.get_xlim() == display.ax_.get_xlim()
        assert [label.get_text() for label in ax.get_yticklabels()] == shown
        assert [bar.get_width() for bar in bars] == pytest.approx(
            expected[parameter][shown].tolist()
        )
    assert display.ax_.get_ylabel() == "The top 3 of 4 columns"
    display.importances = expected.rename({"slope": r"$\oops$"})
    display.plot().figure_.canvas.draw()  # As a formula, that name would fail.
    plt.close("all")
