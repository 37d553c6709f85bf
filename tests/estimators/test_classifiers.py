"""The classifiers and the ranker against a simulation's truth, statsmodels and SciPy."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from scipy.stats import kendalltau
from sklearn.metrics import accuracy_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.class_weight import compute_sample_weight

from skprob import BernoulliClassifier, CategoricalClassifier, PlackettLuceRanker
from skprob.metrics import neg_nll_scorer

GLM = {"hidden_layer_sizes": (), "n_bins": 0, "alpha": 0, "solver": "lbfgs"}
QUICK = {"hidden_layer_sizes": 16, "n_members": 2, "random_state": 0}


def simulate(n, n_classes, seed=0):
    """X, each class's noisy utility, whose argmax is y, and the true probabilities."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-2, 2, (n, 3))
    logits = np.column_stack([X[:, 0] * X[:, 1], np.sin(2 * X[:, 2]), X[:, 0] - 1])[:, :n_classes]
    return X, logits + rng.gumbel(size=logits.shape), softmax(logits, axis=1)


@pytest.mark.parametrize(
    ("estimator", "n_classes"), [(BernoulliClassifier, 2), (CategoricalClassifier, 3)]
)
def test_probabilities_are_recovered(estimator, n_classes):
    X, utility, _ = simulate(8_000, n_classes)
    model = estimator(random_state=0).fit(X, np.array(["a", "b", "c"])[utility.argmax(axis=1)])
    X, _, truth = simulate(2_000, n_classes, seed=1)
    assert np.abs(model.predict_proba(X) - truth).mean() < 0.03
    assert_array_equal(model.predict(X), model.predict_dist(X).mode())


@pytest.mark.parametrize(
    ("estimator", "reference", "n_classes"),
    [(BernoulliClassifier, sm.Logit, 2), (CategoricalClassifier, sm.MNLogit, 3)],
)
def test_without_hidden_layers_it_is_logistic_regression(estimator, reference, n_classes):
    X, utility, _ = simulate(1_000, n_classes)
    X, y = X * [1, 1e3, 1e-2] + 5, utility.argmax(axis=1)
    expected = reference(y, sm.add_constant(X)).fit(disp=False).predict()
    found = estimator(**GLM).fit(X, y).predict_proba(X)
    assert_allclose(found[:, 1] if n_classes == 2 else found, expected, atol=1e-4)


def test_an_indicator_matrix_is_one_logistic_regression_a_label():
    X, utility, _ = simulate(500, 3)
    Y = utility > 0.5
    expected = [sm.Logit(y, sm.add_constant(X)).fit(disp=False).predict() for y in Y.T]
    for model in (BernoulliClassifier(**GLM), CategoricalClassifier(**GLM)):
        assert_allclose(model.fit(X, Y).predict_proba(X).T, expected, atol=1e-4)
        assert model.score(X, Y) == accuracy_score(Y, np.transpose(expected) > 0.5)
    with pytest.raises(ValueError, match="indicator matrix"):
        BernoulliClassifier().fit(X, Y * 2)


def test_a_label_that_never_occurs_gets_almost_no_probability():
    X, utility, _ = simulate(500, 3)
    model = BernoulliClassifier(**QUICK).fit(X, (utility > [0, 0, np.inf]).astype(int))
    assert model.predict_proba(X)[:, 2].max() < 0.01


def test_columns_of_labels_each_keep_their_classes():
    X, utility, _ = simulate(500, 3)
    Y = pd.DataFrame(
        {"grade": utility.argmax(axis=1) + 1, "sign": np.where(utility[:, 2] > 0, "+", "-")}
    )
    model = CategoricalClassifier(**GLM).fit(X, Y)
    alone = [CategoricalClassifier(**GLM).fit(X, Y[name]) for name in Y]
    assert [labels.tolist() for labels in model.classes_] == [[1, 2, 3], ["+", "-"]]
    for found, each in zip(model.predict_proba(X), alone, strict=True):
        assert_allclose(found, each.predict_proba(X), atol=1e-4)
    assert model.score(X, Y) == pytest.approx((model.predict(X) == Y.to_numpy()).mean())


@pytest.mark.parametrize("class_weight", ["balanced", {0: 5, 2: 0.5}])
def test_class_weights_are_scikit_learns(class_weight):
    X, utility, _ = simulate(500, 3)
    y = utility.argmax(axis=1)
    found = CategoricalClassifier(class_weight=class_weight, **GLM).fit(X, y)
    expected = CategoricalClassifier(**GLM).fit(X, y, compute_sample_weight(class_weight, y))
    assert_allclose(found.predict_proba(X), expected.predict_proba(X), atol=1e-5)


@pytest.mark.parametrize("class_weight", [{"0": 2}, {0: -1}, {0: 0, 1: 0}, [{0: 1}, {0: 1}]])
def test_wrong_class_weights_are_refused(class_weight):
    with pytest.raises(ValueError, match="class_weight"):
        BernoulliClassifier(class_weight=class_weight).fit(np.eye(40), np.arange(40) % 2)


GRADES = np.resize(["high", "low", "mid"], 60)
ROWS = np.arange(60.0)[:, None]


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize("weight", [5, 0])
def test_a_misspelt_class_weight_is_refused(method, weight):
    model = CategoricalClassifier(class_weight={"hihg": weight, "low": 1})
    with pytest.raises(ValueError, match=r"names \['hihg'\].*labels are \['high', 'low', 'mid'\]"):
        getattr(model, method)(ROWS, GRADES)
    with pytest.raises(ValueError, match=r"names \['hihg'\]"):
        model.set_params(class_weight=[{"low": 2}, model.class_weight]).fit(
            ROWS, np.c_[GRADES, GRADES]
        )


@pytest.mark.filterwarnings("ignore:Training stopped")
def test_a_weighted_class_may_be_absent_from_a_chunk_or_from_validation_rows():
    def weighted(rule):
        return CategoricalClassifier(class_weight=rule, n_members=1, max_iter=2, random_state=0)

    some = ROWS[GRADES != "high"], GRADES[GRADES != "high"]
    for train in [
        lambda model: model.partial_fit(*some, classes=["high", "low", "mid"]).partial_fit(*some),
        lambda model: model.fit(ROWS, GRADES, X_val=some[0], y_val=some[1]),
    ]:
        brief, whole = weighted({"high": 5}), weighted({"high": 5, "low": 1, "mid": 1, "top": 9})
        assert_allclose(train(brief).predict_proba(ROWS), train(whole).predict_proba(ROWS))


def test_the_rankers_score_is_kendalls_tau():
    X = np.random.default_rng(0).normal(size=(200, 5))
    ranks = (X + np.random.default_rng(1).normal(size=X.shape)).argsort().argsort() + 1.0
    ranks[:100][ranks[:100] > 2] = np.nan
    model = PlackettLuceRanker(**QUICK).fit(X, ranks)
    pairs = zip(np.nan_to_num(ranks, nan=9), model.predict(X), strict=True)
    assert model.score(X, ranks) == pytest.approx(np.mean([kendalltau(*pair)[0] for pair in pairs]))


def test_the_ranker_is_searched_in_a_pipeline_and_pickled():
    X, utility, _ = simulate(600, 3)
    ranks = (-utility).argsort().argsort()
    pipeline = make_pipeline(StandardScaler(), PlackettLuceRanker(**QUICK))
    grid = {"plackettluceranker__hidden_layer_sizes": [(), 16]}
    for scoring in (None, neg_nll_scorer):
        search = GridSearchCV(pipeline, grid, cv=2, scoring=scoring).fit(X, ranks)
        assert search.best_index_ == 1  # The truth is not additive.
    assert_array_equal(pickle.loads(pickle.dumps(search)).predict(X), search.predict(X))
