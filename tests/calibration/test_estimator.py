"""`CalibratedRegressorCV` around real models, and among scikit-learn's tools."""

import pickle
import pickletools

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn import config_context
from sklearn.compose import TransformedTargetRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from skprob import (
    BernoulliClassifier,
    DistributionRegressor,
    GaussianNLLRegressor,
    censored,
    cross_val_predict_dist,
    predict_dist,
)
from skprob.calibration import CalibratedRegressorCV
from skprob.distributions import Bernoulli, Joint, LogNormal, Normal, Recalibrated
from skprob.metrics import calibration_error, interval_coverage, neg_nll_scorer, nll
from tests.calibration.test_guarantee import Fixed, standard
from tests.estimators.test_sklearn_checks import expected_failures

GLM = {"hidden_layer_sizes": (), "n_bins": 0, "solver": "lbfgs", "n_members": 1, "random_state": 0}


def skewed(n, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"x": rng.normal(size=n)}, index=np.arange(n) * 2)
    return X, (X["x"] + 6 + rng.exponential(size=n)).rename("wait")


X, y = skewed(300)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")  # The checks fit on a handful of rows.
@parametrize_with_checks(
    [CalibratedRegressorCV(GaussianNLLRegressor(**GLM), cv=2)],
    expected_failed_checks=expected_failures,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("family", "draw"),
    [
        ("normal", lambda rng, mean: mean + rng.exponential(size=len(mean))),
        ("poisson", lambda rng, mean: rng.negative_binomial(1, 1 / (1 + mean))),
        (
            "zero_inflated_gamma",
            lambda rng, m: rng.binomial(1, 0.6, len(m)) * rng.lognormal(np.log(m)),
        ),
    ],
)
@pytest.mark.long
def test_a_wrong_family_becomes_calibrated_and_likelier(family, draw):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(8000, 1))
    y = draw(rng, np.exp(1.5 + X[:, 0] / 5))
    model = CalibratedRegressorCV(DistributionRegressor(family, **GLM)).fit(X[:3000], y[:3000])
    assert_allclose(model.predict(X[:3000:10]).mean(), y[:3000].mean(), rtol=0.05)
    dist, y = model.predict_dist(X[3000:]), y[3000:]
    assert calibration_error(y, dist) < 0.015 < calibration_error(y, dist.base)
    assert nll(y, dist) < nll(y, dist.base) - 0.02
    assert_array_equal(dist.support(), dist.base.support())


class Memoriser(Fixed):
    """Right about the sites that it has seen, and as sure about those that it has not."""

    def __init__(self):
        pass

    def fit(self, X, y, sample_weight=None, groups=None):
        self.means_, self.given_ = pd.Series(y).groupby(X[:, 0]).mean(), (sample_weight, groups)
        return self

    def predict_dist(self, X):
        return Normal(self.means_.reindex(X[:, 0], fill_value=0), 1)


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("cv", [None, GroupKFold(3), TimeSeriesSplit()])
def test_coverage_is_earned_on_new_groups_and_later_rows(cv, routing):
    rng = np.random.default_rng(0)
    backtest = isinstance(cv, TimeSeriesSplit)
    site = np.arange(6000) // 6 if backtest else np.arange(6000) % 1000
    y = rng.normal(0, 3, 1000)[site] + rng.normal(size=6000)
    with config_context(enable_metadata_routing=routing):
        inner = Memoriser().set_fit_request(groups=True) if routing else Memoriser()
        model = CalibratedRegressorCV(inner, cv=cv)
        model.fit(site[:, None], y, groups=None if backtest else site)
    lower, upper = model.predict_interval(np.array([[-1]]))
    assert_allclose(np.diff(stats.norm.cdf([*lower, *upper], 0, np.sqrt(10))), 0.9, atol=0.025)


WRAPPERS = {
    "none": lambda model: model,
    "pipeline": lambda model: make_pipeline("passthrough", model),
    "search": lambda model: GridSearchCV(
        make_pipeline(model), {}, scoring=neg_nll_scorer, cv=GroupKFold(2)
    ),
}


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.filterwarnings("ignore:The scoring .* sample_weight")
def test_weights_and_groups_reach_the_model_through_wrappers(wrapper, routing):
    kept, groups = np.arange(300) % 3 > 0, np.arange(300) % 20
    inner = WRAPPERS[wrapper](GaussianNLLRegressor(**GLM))
    with config_context(enable_metadata_routing=routing):
        model = CalibratedRegressorCV(inner, cv=2).fit(
            X, y.where(kept, 99), kept * 1.0, groups=groups
        )
    assert_allclose(model.predict(X[:5]), X["x"][:5] + 7, atol=0.3)
    assert_allclose(predict_dist(model.estimator_, X[:5]).mean(), X["x"][:5] + 7, atol=0.3)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda model: make_pipeline(StandardScaler(), model),
        lambda model: GridSearchCV(
            model, {"estimator__alpha": [0, 1]}, scoring=neg_nll_scorer, cv=2
        ),
        lambda model: TransformedTargetRegressor(model, func=np.log, inverse_func=np.exp),
    ],
)
def test_it_works_inside_wrappers(wrap):
    model = wrap(CalibratedRegressorCV(GaussianNLLRegressor(**GLM), cv=3)).fit(X, y)
    X_new, y_new = skewed(2000, seed=1)
    assert_allclose(interval_coverage(y_new, predict_dist(model, X_new)), 0.9, atol=0.04)


def test_out_of_fold_rows_each_keep_their_own_map():
    dist = cross_val_predict_dist(CalibratedRegressorCV(Fixed(standard)), X, y, cv=2)
    second = CalibratedRegressorCV(Fixed(standard)).fit(X[:150], y[:150])
    assert len(dist.knots) == 2
    assert_allclose(dist.mean()[150:], second.predict(X[150:]))
    assert_allclose(dist.crps(y)[150:], second.predict_dist(X[150:]).crps(y[150:]))


class Fickle(Fixed):
    """It picks its family by the rows that it is given, as family="auto" may."""

    def fit(self, X, y):
        self.first_ = X.index[0]
        return self

    def predict_dist(self, X):
        return Normal(X["x"] + 7, 1) if self.first_ else LogNormal(np.log(X["x"] + 7), 0.14)


def test_folds_may_pick_different_families():
    X_new, y_new = skewed(2000, seed=1)
    dist = CalibratedRegressorCV(Fickle(None)).fit(*skewed(1000)).predict_dist(X_new)
    assert calibration_error(y_new, dist) < 0.025 < calibration_error(y_new, dist.base)


def test_predictions_follow_the_estimators_point_and_keep_labels():
    inner = make_pipeline(DistributionRegressor("normal", **GLM, point="median"))
    model = CalibratedRegressorCV(inner, cv=2).fit(X, y)
    dist = model.predict_dist(X[:9])
    assert_array_equal(model.predict(X[:9], return_std=True), [dist.median(), dist.std()])
    assert (dist.name, list(dist.index)) == ("wait", list(X.index[:9]))
    assert list(model.feature_names_in_) == ["x"]


def test_several_outputs_are_matched_by_name_and_labels_stay():
    def formula(x):
        return Joint(
            {"wait": Normal(x, 1), "size": Normal(0, 1), "late": Bernoulli(0.3, ["n", "y"])}
        )

    X, y = skewed(2000)
    size = pd.Series(np.random.default_rng(1).normal(0, 5, 2000), X.index).mask(X["x"] > 1)
    table = pd.DataFrame({"late": "n", "size": size, "wait": y})
    dist = CalibratedRegressorCV(Fixed(formula)).fit(X, table).predict_dist([[0.0]])
    assert [type(each) for each in dist.marginals] == [Recalibrated, Recalibrated, Bernoulli]
    assert_allclose([each.std() for each in dist.marginals[:2]], [[1], [5]], rtol=0.08)


def test_dropping_correlations_is_said():
    model = CalibratedRegressorCV(DistributionRegressor("multivariate_normal", **GLM), cv=2)
    with pytest.warns(UserWarning, match="drops their correlations"):
        model.fit(X, np.c_[y, y + skewed(300, seed=1)[1]])
    assert model.predict_interval(X).lower.shape == (300, 2)


def test_censored_rows_count_for_the_values_that_they_may_have():
    rng = np.random.default_rng(0)
    days, left = rng.lognormal(1, 1, 4000), rng.exponential(10, 4000)
    y = censored(np.minimum(days, left), event=days <= left)
    model = CalibratedRegressorCV(Fixed(lambda x: LogNormal(x, 0.5))).fit(np.zeros((4000, 1)), y)
    levels = [0.1, 0.5, 0.9]
    assert_allclose(model.predict_quantiles([[0]], levels)[0], LogNormal(1, 1).ppf(levels), 0.08)


@pytest.mark.parametrize("freeze", [False, True])
def test_it_is_stored_as_plain_data(freeze):
    inner = GaussianNLLRegressor(**GLM)
    model = CalibratedRegressorCV(inner, cv=TimeSeriesSplit(2))
    if freeze:
        model = CalibratedRegressorCV(FrozenEstimator(inner.fit(*skewed(100, seed=1))))
    with config_context(enable_metadata_routing=True):
        stored = pickle.dumps(model.set_score_request(sample_weight="w").fit(X, y))
    words = [word for _, word, _ in pickletools.genops(stored) if isinstance(word, str)]
    assert not [w for w in words if w.startswith(("sklearn.", "pandas", "skprob._"))]
    loaded = pickle.loads(stored)
    assert repr(loaded) == repr(model)
    assert_array_equal(loaded.predict_interval(X), model.predict_interval(X))
    assert loaded.predict_uncertainty(X).equals(model.estimator_.predict_uncertainty(X))


def test_a_stored_model_gets_the_defaults_of_parameters_that_it_predates():
    state = CalibratedRegressorCV().__getstate__()
    del state["n_jobs"]
    (loaded := object.__new__(CalibratedRegressorCV)).__setstate__(state)
    assert loaded.n_jobs is None


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (CalibratedRegressorCV(BernoulliClassifier()), "CalibratedClassifierCV"),
        (CalibratedRegressorCV(Ridge()), "has no predict_dist"),
        (CalibratedRegressorCV(DistributionRegressor("von_mises", **GLM), cv=2), "on a line"),
        (CalibratedRegressorCV(Fixed(standard), cv=[]), "no rows to test"),
    ],
)
def test_what_cannot_be_calibrated_is_refused(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, y % 6)


@pytest.mark.parametrize("values", [np.sort(y), np.sort(y)[::-1], np.sort(y.round())[::-1]])
@pytest.mark.filterwarnings("error")
def test_unshuffled_folds_of_a_sorted_table_are_said(values):
    with pytest.warns(UserWarning, match="sorted by y"):
        CalibratedRegressorCV(Fixed(standard)).fit(X, values)
    CalibratedRegressorCV(Fixed(standard), cv=TimeSeriesSplit()).fit(X, values)
    CalibratedRegressorCV(Fixed(standard)).fit(X, np.random.default_rng(0).permutation(values))


def test_a_few_groups_are_each_left_out_in_turn():
    groups = np.arange(300) % 3
    default, named = (
        CalibratedRegressorCV(Memoriser(), cv=cv).fit(groups[:, None], y.values, groups=groups)
        for cv in (None, GroupKFold(3))
    )
    assert_array_equal(*(each.predict_interval(np.array([[0]])) for each in (default, named)))


@pytest.mark.parametrize("table", [pl.DataFrame, pl.LazyFrame, list])
def test_other_tables_give_the_same_correction(table):
    model = CalibratedRegressorCV(GaussianNLLRegressor(**GLM), cv=2)
    expected = model.fit(X, y).predict_interval(X)
    rows = table(X.to_dict("records"))
    assert_allclose(model.fit(rows, pl.Series(y.values)).predict_interval(rows), expected)


def test_a_censored_table_that_is_sorted_by_time_is_said():
    times = np.sort(np.exp(y.to_numpy()))
    with pytest.warns(UserWarning, match="sorted by y"):
        CalibratedRegressorCV(Fixed(standard)).fit(X, censored(times, event=np.arange(300) % 4 > 0))


class ByLength(DistributionRegressor):
    """Like a search, it chooses another family on all the rows than on a split's."""

    def fit(self, X, y):
        self.family = "gamma" if len(X) == 300 else "lognormal"
        return super().fit(X, y)


def test_a_correction_that_was_learned_for_another_family_is_said():
    linear = ByLength(hidden_layer_sizes=(), n_bins=0, solver="lbfgs")
    with pytest.warns(UserWarning, match="a Gamma, but 5 of 5 splits .* LogNormal"):
        CalibratedRegressorCV(linear).fit(X, np.exp(y))
