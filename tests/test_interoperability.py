"""The estimators inside other libraries: scikit-learn's tools, MAPIE, polars and Jupyter."""

from textwrap import dedent

import nbformat
import numpy as np
import pandas as pd
import polars as pl
import pytest
from mapie.classification import SplitConformalClassifier
from mapie.regression import ConformalizedQuantileRegressor, SplitConformalRegressor
from matplotlib.figure import Figure
from nbclient import NotebookClient
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.calibration import CalibratedClassifierCV
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import StackingRegressor
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.inspection import PartialDependenceDisplay, permutation_importance
from sklearn.metrics import make_scorer
from sklearn.model_selection import HalvingGridSearchCV, TunedThresholdClassifierCV

from skprob import (
    BernoulliClassifier,
    CategoricalClassifier,
    GaussianNLLRegressor,
    HeteroscedasticRegressor,
    cross_val_predict_dist,
    predict_dist,
)
from skprob.metrics import neg_nll_scorer
from tests.town_table import SMALL, X, X_new, chance_new, label, label_new, y, y_new

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.fixture(scope="module")
def model():
    return HeteroscedasticRegressor(**SMALL).fit(X, y)


@pytest.mark.parametrize("classifier", [BernoulliClassifier, CategoricalClassifier])
def test_calibration_undoes_class_weights(classifier):
    skewed = classifier(class_weight={"no": 1, "yes": 5}, **SMALL)
    errors = [
        np.abs(each.fit(X, label).predict_proba(X_new)[:, 1] - chance_new).mean()
        for each in (skewed, CalibratedClassifierCV(skewed, cv=2))
    ]
    assert errors[0] > 0.2
    assert errors[1] < 0.05


def test_a_tuned_threshold_follows_the_costs():
    def gain(truth, decision):
        return -np.mean((truth != decision) * np.where(truth == "yes", 3, 1))

    tuned = TunedThresholdClassifierCV(
        BernoulliClassifier(**SMALL), scoring=make_scorer(gain), cv=2
    ).fit(X, label)
    assert_allclose(tuned.best_threshold_, 1 / (1 + 3), atol=0.12)
    untuned = tuned.estimator_.predict(X_new)
    assert gain(label_new, tuned.predict(X_new)) > gain(label_new, untuned)


def test_stacking_gives_its_weight_to_the_model():
    parts = [("network", GaussianNLLRegressor(**SMALL)), ("constant", DummyRegressor())]
    stack = StackingRegressor(parts, cv=2).fit(X, y)
    assert_allclose(stack.final_estimator_.coef_[0], 1, atol=0.1)
    assert stack.score(X_new, y_new) > 0.85


def test_importance_by_nll_finds_a_feature_that_moves_only_the_noise(model):
    options = {"scoring": {"nll": neg_nll_scorer, "r2": "r2"}, "n_repeats": 3, "random_state": 0}
    found = permutation_importance(model, X_new, y_new, **options)
    by_nll, by_r2 = (pd.Series(found[k].importances_mean, X.columns) for k in ("nll", "r2"))
    assert by_nll["spread"] > 0.2
    assert abs(by_nll["idle"]) < 0.05
    assert abs(by_r2["spread"]) < 0.01


def test_partial_dependence_shows_the_true_effects(model):
    display = PartialDependenceDisplay.from_estimator(
        model,
        X_new[:100],
        ["slope", "town"],
        categorical_features=["town"],
        grid_resolution=5,
        ax=Figure().subplots(),
    )
    slope, town = display.pd_results
    assert_allclose(np.polyfit(slope.grid_values[0], slope.average[0], 1)[0], 2, atol=0.2)
    assert_allclose(np.diff(town.average[0]), 1, atol=0.1)


def test_a_halving_search_finds_the_noise_level():
    grid = {"scale": [0.04, 0.4, 4.0, 40.0]}
    search = HalvingGridSearchCV(
        GaussianNLLRegressor(**SMALL), grid, cv=2, scoring=neg_nll_scorer, random_state=0
    ).fit(X, y)
    assert search.n_iterations_ == 2
    assert_allclose(predict_dist(search, X_new).std(), 0.4)


HALF = len(X_new) // 2
# MAPIE tells whether a model is fitted by predicting from an array of zeros.
unnamed_probe = pytest.mark.filterwarnings("ignore:X does not have valid feature names")


def covered(y_true, intervals):
    return np.mean((intervals[:, 0, 0] <= y_true) & (y_true <= intervals[:, 1, 0]))


@unnamed_probe
def test_mapie_intervals_cover(model):
    conformal = SplitConformalRegressor(model, confidence_level=0.9, prefit=True)
    _, intervals = conformal.conformalize(X_new[:HALF], y_new[:HALF]).predict_interval(X_new[HALF:])
    assert_allclose(covered(y_new[HALF:], intervals), 0.9, atol=0.03)


@unnamed_probe
def test_mapie_quantile_intervals_cover_and_follow_the_noise():
    models = [HeteroscedasticRegressor(point=q, **SMALL).fit(X, y) for q in (0.05, 0.95, 0.5)]
    conformal = ConformalizedQuantileRegressor(models, confidence_level=0.9, prefit=True)
    _, intervals = conformal.conformalize(X_new[:HALF], y_new[:HALF]).predict_interval(X_new[HALF:])
    assert_allclose(covered(y_new[HALF:], intervals), 0.9, atol=0.03)
    assert np.corrcoef(np.diff(intervals[..., 0])[:, 0], X_new["spread"][HALF:])[0, 1] > 0.8


@unnamed_probe
def test_mapie_sets_cover():
    bands, new_bands = (np.digitize(values, [0, 1]) for values in (y, y_new))
    conformal = SplitConformalClassifier(CategoricalClassifier(**SMALL).fit(X, bands), 0.9)
    _, sets = conformal.conformalize(X_new[:HALF], new_bands[:HALF]).predict_set(X_new[HALF:])
    assert_allclose(sets[np.arange(HALF), new_bands[HALF:], 0].mean(), 0.9, atol=0.03)


def test_polars_gives_the_same_model_as_pandas():
    gappy = X.mask(np.random.default_rng(0).random(X.shape) < 0.05)
    table = pl.DataFrame(gappy.astype(object).where(gappy.notna(), None).to_dict("list"))
    target = pl.Series(y.to_numpy())
    fitted = HeteroscedasticRegressor(**SMALL).fit(table, target)
    expected = HeteroscedasticRegressor(**SMALL).fit(gappy, y)
    assert list(fitted.feature_names_in_) == list(X.columns)
    assert_array_equal(predict_dist(fitted, table).interval(), expected.predict_interval(gappy))
    assert neg_nll_scorer(fitted, table, target) == neg_nll_scorer(expected, gappy, y)
    assert_array_equal(
        cross_val_predict_dist(fitted, table, target, cv=2).std(),
        cross_val_predict_dist(expected, gappy, y, cv=2).std(),
    )


@pytest.mark.slow
def test_a_notebook_shows_one_progress_bar_and_html(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    sources = [
        """
        import numpy as np, pandas as pd, warnings
        from sklearn.exceptions import ConvergenceWarning
        from skprob import HeteroscedasticRegressor

        warnings.simplefilter("ignore", ConvergenceWarning)
        X = pd.DataFrame({"x": np.random.default_rng(0).random(100)})
        y = pd.Series(np.sin(40 * X["x"]), name="<script>price")
        model = HeteroscedasticRegressor(n_members=2, max_iter=5, verbose=1, random_state=0)
        model
        """,
        "model.fit(X, y);",
        "model",
        "model.predict_dist(X)",
        "model.set_params(verbose=0).fit(X, y);",
    ]
    cells = [nbformat.v4.new_code_cell(dedent(source)) for source in sources]
    notebook = NotebookClient(nbformat.v4.new_notebook(cells=cells), timeout=300).execute()
    [unfitted], [bar], [fitted], [dist], quiet = (cell.outputs for cell in notebook.cells)

    assert "Not fitted" in unfitted.data["text/html"]
    assert "HeteroscedasticRegressor" in fitted.data["text/html"]
    assert "Not fitted" not in fitted.data["text/html"]
    assert "<table" in dist.data["text/html"]
    assert "Normal for &lt;script&gt;price" in dist.data["text/html"]
    assert not quiet

    assert "application/vnd.jupyter.widget-view+json" in bar.data
    widgets = notebook.metadata.widgets["application/vnd.jupyter.widget-state+json"]["state"]
    [progress] = (w["state"] for w in widgets.values() if w["model_name"] == "FloatProgressModel")
    assert progress["value"] == progress["max"]
    assert progress["bar_style"] == "success"
