"""Several outputs, of which some are missing in some rows."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score

from skprob import (
    BernoulliClassifier,
    CategoricalClassifier,
    DistributionRegressor,
    GaussianNLLRegressor,
)
from skprob.metrics import nll
from tests.censoring.cases import GLM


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


@pytest.mark.parametrize(("gaps", "gaps_val"), [([], [1]), ([0], []), ([0, 1], [2])])
def test_validation_rows_may_have_other_gaps(gaps, gaps_val):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2500, 3))
    mean = np.column_stack([X[:, 0], np.exp(X[:, 1:] / 2)])
    y = np.c_[rng.normal(mean[:, 0]), rng.poisson(mean[:, 1]), rng.gamma(3, mean[:, 2] / 3)]
    y[:2000:20, gaps], y[2000::20, gaps_val] = np.nan, np.nan
    model = DistributionRegressor(["normal", "poisson", "gamma"], n_members=1, random_state=0)
    model.fit(X[:2000], y[:2000], X_val=X[2000:], y_val=y[2000:])
    assert r2_score(mean, model.predict(X)) > 0.8


def test_a_gap_in_the_only_output_and_an_empty_output_are_errors():
    X, y = gappy(50)
    with pytest.raises(ValueError, match="NaN"):
        DistributionRegressor().fit(X, y["size"])
    with pytest.raises(ValueError, match="'size' is missing in every row"):
        DistributionRegressor().fit(X, y.assign(size=np.nan))


def test_the_score_and_the_held_out_nll_leave_gaps_out():
    X, y = gappy()
    model = DistributionRegressor(["normal", "poisson"], n_members=1, random_state=0)
    model.fit(X[:400], y[:400], X_val=X[400:], y_val=y[400:])
    assert model.validation_nll_ == pytest.approx(nll(y[400:], model.predict_dist(X[400:])))
    assert model.validation_loss_curve_.min() == pytest.approx(model.validation_nll_, abs=0.05)
    columns = zip(y.to_numpy().T, model.predict(X).T, y.notna().to_numpy().T, strict=True)
    each = [r2_score(truth[rows], point[rows]) for truth, point, rows in columns]
    assert model.score(X, y) == pytest.approx(np.mean(each))


@pytest.mark.parametrize("labels", [(0, 1), (False, True), ("no", "yes")])
def test_classifiers_take_gaps_in_several_columns(labels):
    X, y = gappy()
    truth = pd.DataFrame(np.take(labels, X > 0), columns=y.columns)
    seen = truth.astype(object).mask(y.isna())
    kind = CategoricalClassifier if labels[0] == "no" else BernoulliClassifier
    model = kind(n_members=1, random_state=0).fit(X, seen)
    assert model.score(X, truth) > 0.93
    assert model.score(X, seen) > 0.95
    assert nll(seen, model.predict_dist(X)) < 0.1
