"""`predict_dist`, `cross_val_predict_dist` and the scorers, through scikit-learn's wrappers."""

import pickle

import numpy as np
import pandas as pd
import pytest
import scoringrules
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from packaging.version import Version
from scipy import integrate, sparse, stats
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import VotingRegressor
from sklearn.exceptions import NotFittedError, UnsetMetadataPassedError
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    RandomizedSearchCV,
    ShuffleSplit,
    TimeSeriesSplit,
    cross_val_predict,
    cross_validate,
)
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, PowerTransformer, StandardScaler

from skprob import (
    CategoricalClassifier,
    DistributionRegressor,
    GaussianNLLRegressor,
    HeteroscedasticRegressor,
    cross_val_predict_dist,
    predict_dist,
)
from skprob.metrics import (
    crps,
    interval_coverage,
    interval_score,
    make_dist_scorer,
    neg_crps_scorer,
    neg_nll_scorer,
    nll,
)

N = 120
TINY = {"hidden_layer_sizes": 4, "n_members": 1, "max_iter": 5, "random_state": 0}
GLM = {"hidden_layer_sizes": (), "n_bins": 0, "alpha": 0, "solver": "lbfgs"}

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(N, 2)), columns=["a", "b"], index=rng.permutation(N) + 500)
y = X["a"] + rng.normal(scale=0.5, size=N)
price = np.exp(2 + y / 2)
weights = rng.exponential(size=N)
groups = np.arange(N) % 6


def tiny():
    return HeteroscedasticRegressor(**TINY)


def least_squares(target, weight=None, train=slice(None)):
    """The mean in every row and the scale of a linear model's maximum-likelihood fit."""
    target = np.asarray(target)
    weight = None if weight is None else weight[train]
    mean = LinearRegression().fit(X.iloc[train], target[train], weight).predict(X)
    return mean, np.sqrt(np.average((target - mean)[train] ** 2, axis=0, weights=weight))


def test_pipeline_with_a_column_transformer_keeps_the_index():
    table = X.assign(town=np.array(list("xyz"))[groups % 3])
    columns = make_column_transformer((OneHotEncoder(), ["town"]), (StandardScaler(), ["a", "b"]))
    steps = [("columns", columns), ("skip", "passthrough"), ("none", None), ("model", tiny())]
    pipeline = Pipeline(steps).fit(table, y)
    dist = predict_dist(pipeline, table)
    assert_array_equal([dist.mean(), dist.std()], pipeline.predict(table, return_std=True))
    assert dist.index.equals(X.index)


WRAPPERS = {
    "pipeline": lambda inner: make_pipeline(StandardScaler(), inner),
    "one_step": make_pipeline,
    "search": lambda inner: RandomizedSearchCV(inner, {}, n_iter=1, cv=2, scoring=neg_nll_scorer),
    "target": lambda inner: TransformedTargetRegressor(
        inner, func=np.arcsinh, inverse_func=np.sinh
    ),
}


@pytest.mark.parametrize("outer", WRAPPERS)
@pytest.mark.parametrize("inner", WRAPPERS)
def test_wrappers_nest_in_any_order(outer, inner):
    model = WRAPPERS[outer](WRAPPERS[inner](tiny())).fit(X, y)
    for wrapped in model, make_pipeline(FrozenEstimator(model)):
        dist = predict_dist(wrapped, X[:5])
        assert_allclose(dist.median(), model.predict(X[:5]), rtol=1e-9)
        assert dist.index.equals(X.index[:5])


def test_a_wrapper_that_hides_the_distribution_is_named():
    model = make_pipeline(StandardScaler(), VotingRegressor([("only", tiny())])).fit(X, y)
    with pytest.raises(ValueError, match=r"VotingRegressor \(inside Pipeline\)"):
        predict_dist(model, X)


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_unfitted_wrappers_say_so(wrapper):
    with pytest.raises(NotFittedError):
        predict_dist(WRAPPERS[wrapper](tiny()), X)


def test_a_search_without_refit_is_refused():
    search = GridSearchCV(tiny(), {}, cv=2, refit=False).fit(X, y)
    with pytest.raises(ValueError, match="refit=False"):
        predict_dist(search, X)


def retransformed(**transformer):
    return TransformedTargetRegressor(GaussianNLLRegressor(**GLM), **transformer)


def test_log1p_gives_a_shifted_lognormal():
    model = retransformed(func=np.log1p, inverse_func=np.expm1).fit(X, price)
    mean, scale = least_squares(np.log1p(price))
    expected = stats.lognorm(scale, loc=-1, scale=np.exp(mean))
    dist = predict_dist(model, X)
    assert_allclose(nll(price, dist), -expected.logpdf(price).mean(), rtol=1e-5)
    assert_allclose(dist.mean(), expected.mean(), rtol=1e-4)


def test_box_cox_has_its_jacobian_in_the_nll():
    model = retransformed(transformer=PowerTransformer("box-cox")).fit(X, price)
    z, power = stats.boxcox(price)
    log_density = stats.norm.logpdf(z, *least_squares(z)) + (power - 1) * np.log(price)
    assert_allclose(-neg_nll_scorer(model, X, price), -log_density.mean(), rtol=1e-5)


@pytest.mark.parametrize(
    "transformer",
    [
        {"func": np.log1p, "inverse_func": np.expm1},
        {"transformer": PowerTransformer("box-cox")},
        {"func": np.sqrt, "inverse_func": np.square},
    ],
    ids=["log1p", "box-cox", "sqrt"],
)
def test_the_density_integrates_to_one(transformer):
    # Values near zero leave much of the normal where the inverse does not exist.
    dist = predict_dist(retransformed(**transformer).fit(X, y.abs()), X[:3])
    t = np.linspace(-30, 6, 2001)[:, None]
    density = dist.pdf(dist.support().lower + np.exp(t))
    assert_allclose(integrate.trapezoid(density * np.exp(t), t, axis=0), 1, rtol=1e-5)


def test_each_output_has_its_own_column_of_the_transformer():
    targets = pd.DataFrame({"price": price, "area": (9 + X["b"] + y) ** 2})
    model = retransformed(transformer=PowerTransformer("box-cox")).fit(X, targets)
    alone = [predict_dist(clone(model).fit(X, targets[name]), X) for name in targets]
    dist = predict_dist(model, X)
    assert_allclose(dist.median(), model.predict(X), rtol=1e-9)
    assert_allclose(nll(targets, dist), sum(map(nll, targets.T.to_numpy(), alone)), rtol=1e-5)


def test_a_multivariate_normal_passes_only_through_a_linear_transformer():
    targets = np.column_stack([1e6 + 1e3 * y, price])
    model = TransformedTargetRegressor(
        DistributionRegressor("multivariate_normal", **TINY), transformer=StandardScaler()
    ).fit(X, targets)
    scaled, unit = model.regressor_.predict_dist(X), targets.std(axis=0)
    dist = predict_dist(model, X)
    assert_allclose(dist.mean(), model.predict(X))
    assert_allclose(dist.cov(), scaled.cov() * np.outer(unit, unit))

    model.set_params(transformer=None, func=np.log, inverse_func=np.exp).fit(X, targets)
    with pytest.raises(ValueError, match="FunctionTransformer is not linear"):
        predict_dist(model, X)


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


def test_each_fold_keeps_its_own_transformer():
    model = retransformed(transformer=PowerTransformer("box-cox"))
    dist = cross_val_predict_dist(model, X, price, cv=3)
    assert_allclose(dist.median(), cross_val_predict(model, X, price, cv=3), rtol=1e-9)


def test_folds_that_choose_different_families_are_refused():
    half = N // 2
    counts_then_reals = np.concatenate([np.arange(half) % 3 * (np.arange(half) % 2), y[half:]])
    with pytest.raises(ValueError, match="Fix one family"):
        cross_val_predict_dist(DistributionRegressor("auto", **TINY), X, counts_then_reals, cv=2)


def expected_scores(weight):
    """Each of three folds' mean log-likelihood and negative CRPS, from outside the package."""
    scores = []
    for train, test in KFold(3).split(X):
        mean, scale = least_squares(y, weight, train)
        rows = [stats.norm.logpdf(y, mean, scale), -scoringrules.crps_normal(y.values, mean, scale)]
        shares = None if weight is None else weight[test]
        scores.append(np.average(np.array(rows)[:, test], axis=1, weights=shares))
    return dict(zip(["nll", "crps"], np.transpose(scores), strict=True))


SCORERS = {"nll": neg_nll_scorer, "crps": neg_crps_scorer}


def test_a_parallel_search_over_a_pipeline():
    model = make_pipeline(
        make_column_transformer((StandardScaler(), ["a", "b"])), GaussianNLLRegressor(**GLM)
    )
    grid = {"gaussiannllregressor__scale": [5.0, None]}
    search = GridSearchCV(model, grid, cv=3, scoring=neg_nll_scorer, n_jobs=2).fit(X, y)
    assert search.best_index_ == 1
    assert_allclose(search.best_score_, expected_scores(None)["nll"].mean(), rtol=1e-4)
    restored = pickle.loads(pickle.dumps(search))
    assert restored.score(X, y) == -nll(y, predict_dist(search, X))


def test_cross_validate_routes_weights_through_a_pipeline():
    with config_context(enable_metadata_routing=True):
        scaler = StandardScaler().set_fit_request(sample_weight=False)
        model = make_pipeline(scaler, GaussianNLLRegressor(**GLM))
        params = {"sample_weight": weights}
        result = cross_validate(model, X, y, cv=3, scoring=SCORERS, params=params)
    for name, expected in expected_scores(weights).items():
        assert_allclose(result[f"test_{name}"], expected, rtol=1e-4)


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("several", [False, True])
def test_a_search_weights_its_scores(routing, several):
    if not routing and Version(sklearn.__version__) < Version("1.7"):
        pytest.skip("Before 1.7, a search gives weights to no scorer unless routing is on.")
    options = {"scoring": SCORERS, "refit": "nll"} if several else {"scoring": neg_nll_scorer}
    with config_context(enable_metadata_routing=routing):
        search = GridSearchCV(GaussianNLLRegressor(**GLM), {}, cv=3, **options)
        fitted = search.fit(X, y, sample_weight=weights)
    expected = expected_scores(weights)
    assert_allclose(fitted.best_score_, expected["nll"].mean(), rtol=1e-4)
    if several:
        assert_allclose(fitted.cv_results_["mean_test_crps"], expected["crps"].mean(), rtol=1e-4)


def test_a_scorer_can_rename_or_refuse_weights():
    def run(alias):
        scorer = pickle.loads(pickle.dumps(make_dist_scorer(nll).set_score_request(**alias)))
        params = {"sample_weight": weights, "cost": weights}
        return cross_validate(
            GaussianNLLRegressor(**GLM), X, y, cv=3, scoring=scorer, params=params
        )

    with config_context(enable_metadata_routing=True):
        scores = run({"sample_weight": "cost"})["test_score"]
        assert_allclose(scores, expected_scores(weights)["nll"], rtol=1e-4)
        with pytest.raises(UnsetMetadataPassedError):
            run({"sample_weight": None, "cost": True})


def test_make_dist_scorer_passes_options_and_sets_the_sign():
    model = tiny().fit(X, y)
    dist = model.predict_dist(X)
    covered = make_dist_scorer(interval_coverage, greater_is_better=True, coverage=0.5)
    assert covered(model, X, y) == interval_coverage(y, dist, coverage=0.5)
    assert make_dist_scorer(interval_score)(model, X, y) == -interval_score(y, dist)
    assert neg_crps_scorer(model, X, y, weights) == -crps(y, dist, sample_weight=weights)
    with pytest.raises(ValueError, match="must be a function"):
        make_dist_scorer("crps")


def test_a_metric_without_weights_requests_none():
    scorer = make_dist_scorer(lambda y_true, dist: dist.std().mean())
    with config_context(enable_metadata_routing=True):
        model, params = GaussianNLLRegressor(**GLM), {"sample_weight": weights}
        scores = cross_validate(model, X, y, cv=3, scoring=scorer, params=params)["test_score"]
    scales = [least_squares(y, weights, train)[1] for train, _ in KFold(3).split(X)]
    assert_allclose(-scores, scales, rtol=1e-4)
