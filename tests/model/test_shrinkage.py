"""A fit says when its predictions lie too near the average, unless the user's alpha asks it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.datasets import load_breast_cancer

from skprob import BernoulliClassifier, DistributionRegressor, GaussianNLLRegressor

pytestmark = pytest.mark.filterwarnings("error")

LINEAR = {"hidden_layer_sizes": (), "n_bins": 0, "random_state": 0}


def rare_events():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(20_000, 1))
    return X, rng.random(len(X)) < expit(2.5 * X[:, 0] - 7)


@pytest.mark.parametrize(("solver", "advice"), [("lbfgs", "0.0005"), ("adam", "0.01")])
def test_a_glm_names_an_alpha_that_would_not_swamp_the_effects(solver, advice):
    X, y = rare_events()
    model = BernoulliClassifier(**LINEAR, solver=solver)
    with pytest.warns(UserWarning, match=f"alpha='auto' has shrunk.*such as {advice}[.]$"):
        default = model.fit(X, y).predict_proba([[2.8]])
    assert_allclose(model.set_params(alpha=0.2).fit(X, y).predict_proba([[2.8]]), default)
    model.set_params(alpha=float(advice))
    assert default[0, 1] < 0.2 < 0.3 < model.fit(X, y).predict_proba([[2.8]])[0, 1] < 0.6  # 0.5


def test_classes_that_nearly_separate_are_no_exception():
    with pytest.warns(UserWarning, match="alpha='auto' has shrunk"):
        BernoulliClassifier(**LINEAR, solver="lbfgs").fit(*load_breast_cancer(return_X_y=True))


def test_an_additive_model_needs_no_such_help():
    model = BernoulliClassifier(hidden_layer_sizes=(), random_state=0).fit(*rare_events())
    assert_allclose(model.predict_proba([[2], [2.4]])[:, 1], expit([-2, -1]), rtol=0.3)


@pytest.mark.parametrize("validates", [True, False])
def test_too_small_a_learning_rate_is_named(validates):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2_000, 3))
    y = rng.poisson(np.exp(X[:, 0]))
    rows = {"X": X[500:], "y": y[500:]} | (
        {"X_val": X[:500], "y_val": y[:500]} if validates else {}
    )
    model = DistributionRegressor("poisson", learning_rate=1e-3, random_state=0).fit(**rows)
    with pytest.warns(UserWarning, match="learning_rate=1e-05 has shrunk"):
        model.set_params(learning_rate=1e-5).fit(**rows)
    assert model.predict([[1, 0, 0]]) < 0.85 * np.e


@pytest.mark.parametrize("solver", ["lbfgs", "adam"])
def test_mild_shrinking_and_mere_noise_pass_in_silence(solver):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1_000, 100))
    y = X[:, 0] + rng.normal(size=len(X))
    model = GaussianNLLRegressor(**LINEAR, solver=solver).fit(X[:, :1], y)
    assert 0.75 < np.diff(model.predict([[0], [1]])) < 1.1
    BernoulliClassifier(**LINEAR, solver=solver).fit(X, y[::-1] > 1)
    wild_counts = rng.poisson(rng.gamma(0.5, 2_000, len(X)))
    DistributionRegressor("negative_binomial", **LINEAR, solver=solver).fit(X[:, :5], wild_counts)
