"""`cross_val_predict_dist`."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import config_context
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    ShuffleSplit,
    TimeSeriesSplit,
    cross_val_predict,
    cross_validate,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PowerTransformer, StandardScaler

from skprob import (
    BernoulliClassifier,
    CategoricalClassifier,
    DistributionRegressor,
    GaussianNLLRegressor,
    PlackettLuceRanker,
    cross_val_predict_dist,
)
from skprob.metrics import (
    neg_nll_scorer,
    nll,
)
from tests.linear_table import (
    GLM,
    TINY,
    N,
    X,
    groups,
    least_squares,
    price,
    retransformed,
    tiny,
    weights,
    y,
)

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def test_out_of_fold_rows_are_in_order():
    model, cv = make_pipeline(StandardScaler(), tiny()), KFold(3, shuffle=True, random_state=0)
    dist = cross_val_predict_dist(model, X, y, cv=cv)
    assert_array_equal(dist.mean(), cross_val_predict(model, X, y, cv=cv))
    assert dist.index.equals(X.index)
    assert_array_equal(cross_val_predict_dist(model, X, y, cv=cv, n_jobs=2).std(), dist.std())


@pytest.mark.parametrize("container", [np.ndarray.tolist, sparse.coo_matrix])
def test_out_of_fold_without_pandas(container):
    cv = KFold(2, shuffle=True, random_state=0)
    features = container(X.to_numpy())
    dist = cross_val_predict_dist(tiny(), features, list(y), cv=cv)
    assert_array_equal(dist.mean(), cross_val_predict(tiny(), features, y, cv=cv))
    assert dist.index.equals(pd.RangeIndex(N))


@pytest.mark.parametrize("routing", [False, True])
def test_out_of_fold_with_groups_and_weights(routing):
    cv, params = GroupKFold(3), {"sample_weight": weights}
    with config_context(enable_metadata_routing=routing):
        model = GaussianNLLRegressor(**GLM)
        dist = cross_val_predict_dist(model, X, y, cv=cv, groups=groups, params=params)
    for train, test in cv.split(X, y, groups):
        mean, scale = least_squares(y, weights, train)
        assert_allclose(dist.mean()[test], mean[test], atol=1e-4)
        assert_allclose(dist.std()[test], scale, rtol=1e-4)


@pytest.mark.parametrize("cv", [TimeSeriesSplit(2), ShuffleSplit(3, test_size=0.5, random_state=0)])
def test_backtests_need_return_indices(cv):
    model = GaussianNLLRegressor(**GLM)
    with pytest.raises(ValueError, match="return_indices=True"):
        cross_val_predict_dist(model, X, y, cv=cv)

    dist, indices = cross_val_predict_dist(model, X, y, cv=cv, return_indices=True)
    folds = [pd.Series(least_squares(y, None, a)[0][b], index=b) for a, b in cv.split(X)]
    expected = pd.concat(folds).sort_index(kind="stable")
    assert_array_equal(indices, expected.index)
    assert_allclose(dist.mean(), expected, atol=1e-4)
    assert dist.index.equals(X.index[indices])


def test_a_class_missing_from_a_fold_has_probability_zero():
    labels = np.where(np.arange(N) < 10, "a", np.where(y > 0, "b", "c"))
    model, cv = CategoricalClassifier(**TINY), KFold(3)
    dist = cross_val_predict_dist(model, X, labels, cv=cv)
    with pytest.warns(RuntimeWarning, match="Number of classes"):
        expected = cross_val_predict(model, X, labels, cv=cv, method="predict_proba")
    assert list(dist.classes) == ["a", "b", "c"]
    assert_allclose(dist.probs, expected)
    assert_array_equal(dist.pmf("a")[: N // 3], 0)


FLAGS = X.gt(0).astype(int)
RANKS = X.assign(c=y).rank(axis=1)


@pytest.mark.parametrize(
    ("model", "target"),
    [
        (BernoulliClassifier(**TINY), FLAGS),
        (CategoricalClassifier(**TINY), FLAGS.assign(a=np.where(y > 0, "up", "down"))),
        (DistributionRegressor("multivariate_normal", **TINY), X.add(y, axis=0)),
        (
            DistributionRegressor({"a": "bernoulli", "y": "normal"}, **TINY),
            FLAGS[["a"]].assign(y=y),
        ),
        (PlackettLuceRanker(**TINY), RANKS.where(RANKS == 1)),
    ],
    ids=["multilabel", "label columns", "correlated", "mixed", "top of a ranking"],
)
def test_several_outputs_keep_their_names_and_their_score(model, target):
    dist = cross_val_predict_dist(model, X, target, cv=2)
    folds = cross_validate(model, X, target, cv=KFold(2), scoring=neg_nll_scorer)["test_score"]
    assert dist.names == list(target.columns)
    assert_allclose(nll(target.iloc[:, ::-1], dist), -folds.mean())


@pytest.mark.parametrize("container", [np.asarray, list, pd.Series])
def test_one_column_of_labels_is_stratified(container):
    labels = container(np.repeat(["a", "b", "c"], N // 3))
    model, features = CategoricalClassifier(**TINY), X.to_numpy()
    expected = cross_val_predict(model, features, labels, cv=3, method="predict_proba")
    assert_allclose(cross_val_predict_dist(model, features, labels, cv=3).probs, expected)


def test_each_fold_keeps_its_own_transformer():
    model = retransformed(transformer=PowerTransformer("box-cox"))
    dist = cross_val_predict_dist(model, X, price, cv=3)
    assert_allclose(dist.median(), cross_val_predict(model, X, price, cv=3), rtol=1e-9)


def test_folds_that_choose_different_families_are_refused():
    half = N // 2
    counts_then_reals = np.concatenate([np.arange(half) % 3 * (np.arange(half) % 2), y[half:]])
    with pytest.raises(ValueError, match="Fix one family"):
        cross_val_predict_dist(DistributionRegressor("auto", **TINY), X, counts_then_reals, cv=2)
