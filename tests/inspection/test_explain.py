"""`explain`, against the predictions and a linear model's known SHAP values."""

import doctest
import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import skprob
from skprob import DistributionRegressor, HeteroscedasticRegressor
from skprob.calibration import CalibratedRegressorCV
from skprob.inspection import explain
from tests import town_table
from tests.families.cases import estimator_for, simulate
from tests.linear_table import GLM

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

y, label = town_table.y[:300], town_table.label[:300]
X = town_table.X[:300].assign(
    idle=lambda X: X["idle"].mask(X.index % 3 == 0),
    band=lambda X: pd.Categorical(np.where(X.index % 2, "$5-$10", "free")),
    sold=pd.Timestamp("2021-03-04") + pd.to_timedelta(np.arange(300) * 37 % 100, "D"),
)


@pytest.fixture(scope="module")
def model():
    return HeteroscedasticRegressor(**GLM).fit(X, y)


def totals(explanation):
    return explanation.base_values + explanation.values.sum(axis=1)


def test_without_shap_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "shap", None)
    with pytest.raises(ImportError, match=r"skprob\[explain\]"):
        explain(None, X)


@pytest.mark.slow
def test_the_example_in_the_docstring_runs():
    text = explain.__doc__.replace("# doctest: +SKIP", "")
    example = doctest.DocTestParser().get_doctest(text, vars(skprob.inspection), "explain", "", 0)
    assert not doctest.DocTestRunner().run(example, clear_globs=False).failed


@pytest.mark.slow
def test_a_linear_model_has_known_values_in_any_container():
    numbers = town_table.X.iloc[:300, :3].clip(0).to_numpy()
    model = skprob.GaussianNLLRegressor(**GLM).fit(numbers, y)
    slopes = np.linalg.lstsq(np.insert(numbers, 0, 1, axis=1), y, rcond=None)[0][1:]
    expected = slopes * (numbers[:5] - numbers[50:90].mean(axis=0))
    for table in numbers, sparse.csr_array(numbers), pd.DataFrame(numbers):
        found = explain(model, table[:5], background=table[50:90])
        np.testing.assert_allclose(found.values, expected, atol=1e-5)
        np.testing.assert_array_equal(found.data, numbers[:5])


@pytest.mark.slow
def test_values_add_up_to_what_was_asked(model):
    dist = model.predict_dist(X[:4])
    for of, expected in {"mean": dist.mean(), "scale": dist.std(), 0.9: dist.quantile(0.9)}.items():
        np.testing.assert_allclose(totals(explain(model, X[:4], of=of, background=X)), expected)
    spread = explain(model, X[:20], of="std")
    assert spread.feature_names[np.abs(spread.values).mean(axis=0).argmax()] == "spread"


@pytest.mark.slow
def test_a_seed_fixes_the_result_and_leaves_the_global_generator_alone(model):
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    first, second = (
        explain(model, table[:3], of="std", background=table, random_state=0).values
        for table in (X, pl.from_pandas(X))
    )
    np.testing.assert_allclose(first, second, atol=1e-12)
    np.testing.assert_array_equal(np.random.get_state()[1], before)  # noqa: NPY002


@pytest.mark.slow
def test_shap_draws_text_as_text(model):
    import shap

    found = explain(model, X[:12], random_state=0)
    assert found.data[3, 4] == "$5-$10"
    ticks = shap.plots.waterfall(found[3], show=False).figure.axes[0].get_yticklabels()
    shown = {tick.get_text() for tick in ticks}
    assert {f"{X['town'][3]} = town", r"\$5-\$10 = band", "missing = idle"} <= shown
    assert "2021-03-15 = sold" in shown
    plt.close("all")
    assert shap.plots.beeswarm(found, show=False).get_yticklabels()[-1].get_text() == "slope"
    plt.close("all")


@pytest.mark.slow
def test_classes():
    model = skprob.BernoulliClassifier(**GLM).fit(X, label)
    chances = model.predict_proba(X[:3])
    np.testing.assert_allclose(totals(explain(model, X[:3])), chances[:, 1])
    np.testing.assert_allclose(totals(explain(model, X[:3], of="no")), chances[:, 0])
    with pytest.raises(ValueError, match=r"'maybe' names no number .* 'no', 'yes'"):
        explain(model, X[:3], of="maybe")
    model = skprob.CategoricalClassifier(**GLM).fit(X, np.digitize(y, [0, 1]))
    found = explain(model, X[:3])
    assert list(found.output_names) == ["0", "1", "2"]
    np.testing.assert_allclose(totals(found), model.predict_proba(X[:3]), atol=1e-12)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["multivariate_normal", "dirichlet", "plackett_luce"])
def test_a_vector_has_a_last_axis(name):
    table, target = simulate(name, 200)
    model = estimator_for(name, **GLM).fit(table, target)
    np.testing.assert_allclose(
        totals(explain(model, table[:3])), model.predict_dist(table[:3]).mean()
    )


@pytest.mark.slow
def test_a_parameter_may_be_the_familys_and_lie_in_a_base():
    table, target = simulate("zero_inflated_beta", 200)
    model = estimator_for("zero_inflated_beta", **GLM).fit(table, target)
    beta = model.predict_dist(table[:3]).base
    np.testing.assert_allclose(
        totals(explain(model, table[:3], of="concentration")), beta.a + beta.b
    )


@pytest.mark.slow
def test_several_outputs_and_exposure():
    table = X.assign(years=1 + X.index % 4)
    both = pd.DataFrame({"claims": y > 0, "cost": np.exp(y)}).mul(table["years"], axis=0)
    model = DistributionRegressor(["poisson", "gamma"], exposure="years", **GLM).fit(table, both)
    found = explain(model, table[:4])
    np.testing.assert_allclose(totals(found), model.predict(table[:4]))
    assert found[0, "years", "claims"].values < 0 < found[3, "years", "claims"].values


@pytest.mark.slow
def test_wrappers_are_explained_in_the_units_of_y():
    encode = make_column_transformer((OneHotEncoder(), ["town"]), ("passthrough", ["slope"]))
    inner = make_pipeline(encode, HeteroscedasticRegressor(**GLM))
    logged = TransformedTargetRegressor(inner, func=np.log, inverse_func=np.exp)
    model = CalibratedRegressorCV(logged, cv=2).fit(X, np.exp(y))
    found = explain(model, X[:3], of=0.5)
    np.testing.assert_allclose(totals(found), model.predict_quantiles(X[:3], 0.5))
    np.testing.assert_allclose(found[:, "spread"].values, 0, atol=1e-12)


@pytest.mark.slow
def test_bad_input_is_named(model):
    with pytest.warns(UserWarning, match="background="):
        explain(model, X[1:2])
    with pytest.raises(ValueError, match="background has the columns"):
        explain(model, X[:2], background=X.iloc[:, ::-1])
    for of in "rate", 90, None:
        with pytest.raises(ValueError, match=r"names no number .* 'loc', 'scale'"):
            explain(model, X[:2], of=of)


@pytest.mark.slow
def test_the_background_is_typical_for_every_class():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(3_000, 4))
    classes = (3 * table + [0, 4, -1, -2] + rng.gumbel(size=table.shape)).argmax(axis=1)
    fitted = skprob.CategoricalClassifier(**GLM).fit(table, classes)
    found = explain(fitted, table[:1], background=table, random_state=0)
    np.testing.assert_allclose(found.base_values[0], np.bincount(classes) / 3_000, atol=0.003)
