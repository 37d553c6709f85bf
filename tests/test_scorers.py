"""The scorers in searches and cross-validation, with and without metadata routing."""

import pickle
from functools import partial

import numpy as np
import pytest
import scoringrules
import sklearn
import skops.io
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from packaging.version import Version
from scipy import sparse, stats
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.metrics import log_loss
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    LearningCurveDisplay,
    cross_validate,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    StandardScaler,
)

from skprob import (
    BernoulliClassifier,
    GaussianNLLRegressor,
    predict_dist,
)
from skprob.metrics import (
    concordance,
    crps,
    interval_coverage,
    interval_score,
    make_dist_scorer,
    neg_crps_scorer,
    neg_nll_scorer,
    nll,
)
from tests.linear_table import (
    GLM,
    TINY,
    X,
    least_squares,
    retransformed,
    tiny,
    weights,
    y,
)

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def expected_scores(weight, weighted_scores=True):
    """Each of three folds' mean log-likelihood and negative CRPS, from outside the package."""
    scores = []
    for train, test in KFold(3).split(X):
        mean, scale = least_squares(y, weight, train)
        rows = [stats.norm.logpdf(y, mean, scale), -scoringrules.crps_normal(y.values, mean, scale)]
        shares = weight[test] if weighted_scores and weight is not None else None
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


def test_without_routing_weights_reach_only_the_fit_in_a_pipeline():
    model = make_pipeline(StandardScaler(), GaussianNLLRegressor(**GLM))
    params = {"gaussiannllregressor__sample_weight": weights}
    result = cross_validate(model, X, y, cv=3, scoring=SCORERS, params=params)
    for name, expected in expected_scores(weights, weighted_scores=False).items():
        assert_allclose(result[f"test_{name}"], expected, rtol=1e-4)


def test_a_parallel_search_routes_weights_through_nested_wrappers():
    with config_context(enable_metadata_routing=True):
        columns = make_column_transformer(("passthrough", ["a", "b"]))
        model = make_pipeline(columns, retransformed(func=np.negative, inverse_func=np.negative))
        search = GridSearchCV(model, {}, cv=3, scoring=SCORERS, refit=False, n_jobs=2)
        results = search.fit(X, y, sample_weight=weights).cv_results_
    for name, expected in expected_scores(weights).items():
        assert_allclose(results[f"mean_test_{name}"], expected.mean(), rtol=1e-4)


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


def test_classifiers_are_scored_by_their_log_loss():
    labels = np.where(y > 0, "up", "down")
    model = BernoulliClassifier(**TINY).fit(X, labels)
    expected = log_loss(labels, model.predict_proba(X), sample_weight=weights)
    assert_allclose(neg_nll_scorer(model, X, labels, weights), -expected)


def test_a_sparse_indicator_matrix_is_scored():
    flags = X.gt(0).to_numpy(int)
    model = BernoulliClassifier(**TINY).fit(X, sparse.csr_matrix(flags))
    expected = sum(map(log_loss, flags.T, model.predict_proba(X).T))
    assert_allclose(neg_nll_scorer(model, X, sparse.csr_matrix(flags)), -expected)


@pytest.mark.parametrize(("negate", "label"), [(False, "Negative nll"), (True, "Nll")])
def test_a_learning_curve_is_labelled_with_the_metric(negate, label):
    options = {
        "train_sizes": [0.5, 1.0],
        "cv": 3,
        "negate_score": negate,
        "ax": Figure().subplots(),
    }
    display = LearningCurveDisplay.from_estimator(
        GaussianNLLRegressor(**GLM), X, y, scoring=neg_nll_scorer, **options
    )
    assert display.ax_.get_ylabel() == label
    assert_allclose(display.test_scores[-1], expected_scores(None)["nll"], rtol=1e-4)


def test_a_stored_scorer_names_only_public_things():
    scorer = make_dist_scorer(interval_score, coverage=0.5)
    stored = skops.io.dumps(scorer)
    names = skops.io.get_untrusted_types(data=stored)
    assert names == [
        "skprob.metrics.scorers.DistributionScorer",
        "skprob.metrics.scores.interval_score",
    ]
    model = tiny().fit(X, y)
    assert skops.io.loads(stored, trusted=names)(model, X, y) == scorer(model, X, y)


@pytest.mark.parametrize("metric", [concordance, partial(concordance)])
def test_concordance_is_not_taken_for_a_loss(metric):
    x = np.arange(40.0)[:, None]
    model = GaussianNLLRegressor(hidden_layer_sizes=(), n_bins=0, solver="lbfgs", alpha=0)
    model.fit(x, y := x[:, 0] + np.resize([0.1, -0.1], 40))
    assert make_dist_scorer(metric)(model, x, y) == pytest.approx(1)
    assert make_dist_scorer(metric, greater_is_better=False)(model, x, y) == pytest.approx(-1)
