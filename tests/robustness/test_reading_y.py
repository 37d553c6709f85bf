"""y and its weights as people have them, through every door."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn
from matplotlib.figure import Figure
from packaging.version import Version

import skprob
from skprob import metrics, plot

QUICK = {"n_members": 1, "hidden_layer_sizes": 4, "random_state": 0}
RNG = np.random.default_rng(0)
X = RNG.normal(size=(200, 2))
Y = pd.DataFrame({"small": X[:, 0], "large": 100 + 9 * X[:, 1]}) + RNG.normal(size=(200, 2))
Y.index = RNG.permutation(200) + 7
LABELS = np.where(Y["small"] > 0, "yes", "no").astype(object)


def calibration_curve(model, y, **params):
    display = plot.DistributionCalibrationDisplay
    return display.from_estimator(model, X, y, ax=Figure().gca(), **params).curve


def through_every_door(y, swapped):
    model = skprob.HeteroscedasticRegressor(**QUICK).fit(X, y, X_val=X, y_val=swapped)
    dist = model.partial_fit(X, swapped).predict_dist(X)
    band = plot.PredictionBandDisplay.from_predictions(
        swapped, dist, output="large", ax=Figure().gca()
    )
    folds = skprob.cross_val_predict_dist(skprob.GaussianNLLRegressor(**QUICK), X, y, cv=2)
    return [
        model.output_names_in_.tolist(), folds.names, model.score(X, swapped),
        metrics.nll(swapped, dist), metrics.crps(swapped, dist), dist.log_prob(swapped).sum(),
        metrics.neg_nll_scorer(model, X, swapped), band.target, band.observed.sum(),
        calibration_curve(model, swapped, output="large")["observed"].sum(),
    ]  # fmt: skip


@pytest.mark.parametrize("frame", [pa.Table.from_pandas, pl.from_pandas])
def test_a_frame_of_any_library_keeps_its_names(frame):
    if frame is not pl.from_pandas and Version(sklearn.__version__) < Version("1.7"):
        pytest.skip("scikit-learn splits Arrow tables from 1.7 on.")
    swapped = Y[["large", "small"]]
    assert through_every_door(frame(Y), frame(swapped)) == through_every_door(Y, swapped)


@pytest.mark.parametrize(
    "column",
    [
        lambda y: pa.Table.from_pandas(y.to_frame()),
        lambda y: pl.from_pandas(y.to_frame()).lazy(),
        pa.chunked_array,
        pl.from_pandas,
        pd.Series.to_frame,
    ],
)
def test_one_column_is_one_value_a_row(column):
    y = Y["small"]
    given = column([y.to_numpy()] if column is pa.chunked_array else y)
    model = skprob.HeteroscedasticRegressor(**QUICK).fit(X, given)
    dist = model.predict_dist(X)
    np.testing.assert_array_equal(dist.log_prob(given), dist.log_prob(y.to_numpy()))
    assert (model.score(X, given), metrics.nll(given, dist)) == (
        model.score(X, y),
        metrics.nll(y, dist),
    )


def misspelt(spelling="Yes "):
    labels = LABELS.copy()
    labels[np.flatnonzero(LABELS == "yes")[:9]] = spelling
    return labels


@pytest.mark.parametrize("spelling", ["Yes ", "YES", "yes\xa0"])
@pytest.mark.parametrize("door", ["fit", "partial_fit"])
def test_two_spellings_of_a_class_warn(door, spelling):
    y = pd.DataFrame({"sure": LABELS, "paid": misspelt(spelling)})
    with pytest.warns(UserWarning, match="column 'paid' has the labels .* letter case or spaces"):
        getattr(skprob.CategoricalClassifier(**QUICK), door)(X, y)


def test_a_label_that_was_spelt_otherwise_in_training_is_named():
    model, y = skprob.BernoulliClassifier(**QUICK).fit(X, LABELS), misspelt()
    dist, message = model.predict_dist(X), "'Yes ' is not among the classes, though 'yes' is"
    for door in [
        lambda: model.score(X, y),
        lambda: dist.log_prob(y),
        lambda: dist.pmf(y),
        lambda: metrics.nll(y, dist),
        lambda: metrics.calibration_error(y, dist),
        lambda: calibration_curve(model, y),
    ]:
        with pytest.warns(UserWarning, match=message):
            door()
    with pytest.raises(ValueError, match=message):
        model.partial_fit(X, y)
    with pytest.raises(ValueError, match=message):
        model.fit(X, LABELS, X_val=X, y_val=y)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_weight_that_leaves_one_effective_row_warns():
    y, weights = Y["small"], np.where(np.arange(200) == 5, 1e12, 1)
    model = skprob.HeteroscedasticRegressor(**QUICK).fit(X, y, RNG.lognormal(0, 1.5, 200))
    for door in [
        lambda: model.score(X, y, weights),
        lambda: metrics.nll(y, model.predict_dist(X), sample_weight=weights),
        lambda: calibration_curve(model, y, sample_weight=weights),
        lambda: model.partial_fit(X, y, weights),
        lambda: model.fit(X, y, X_val=X, y_val=y, sample_weight_val=weights),
        lambda: model.fit(X, y, weights),
    ]:
        with pytest.warns(UserWarning, match=r"200 rows count as 1: row 5 has 1e\+12 times"):
            door()
