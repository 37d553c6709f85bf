"""A classifier's members end on all the rows, and only their first runs are judged on the folds."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import signal
from sklearn.datasets import make_classification
from sklearn.metrics import log_loss

from skprob import BernoulliClassifier, CategoricalClassifier

N = 1_000


def clusters(seed):
    """So many that every row of training counts."""
    X, y = make_classification(
        N + 5_000, 8, n_informative=8, n_redundant=0, n_classes=8, n_clusters_per_class=4,
        flip_y=0, class_sep=1.5, random_state=seed,
    )  # fmt: skip
    return X[:N], y[:N], X[N:], y[N:]


def both(X, y):
    """`cv=5` deals the default's folds, and keeps the members that held them out."""
    return [CategoricalClassifier(cv=cv, random_state=0).fit(X, y) for cv in (None, 5)]


@pytest.mark.long
def test_members_gain_from_their_folds():
    losses = []
    for seed in range(5):
        X, y, new, truth = clusters(seed)
        losses.append([log_loss(truth, model.predict_proba(new)) for model in both(X, y)])
    retrained, tested = np.sum(losses, axis=0)
    assert retrained < 0.99 * tested


def test_no_held_out_loss_comes_from_members_that_saw_the_rows():
    X, y, *_ = clusters(0)
    retrained, tested = both(X, y)
    assert retrained.validation_nll_ == tested.validation_nll_
    assert log_loss(y, retrained.predict_proba(X)) < log_loss(y, tested.predict_proba(X))

    retrained = pickle.loads(pickle.dumps(retrained))
    for model in (retrained, tested):
        model.set_params(warm_start=True).fit(X, y)
    assert retrained.validation_nll_ == pytest.approx(tested.validation_nll_, rel=0.05)


def test_a_warm_start_keeps_what_partial_fit_has_learned_since():
    X = np.random.default_rng(0).normal(size=(N, 2))
    model = BernoulliClassifier(max_iter=20, random_state=0).fit(X, X[:, 0] > 0)
    assert model._model.tested
    for _ in range(30):
        model.partial_fit(X, X[:, 1] > 0)
    model.set_params(warm_start=True, learning_rate=1e-6).fit(X, X[:, 1] > 0)
    assert model.score(X, X[:, 1] > 0) > 0.9


def test_time_order_is_judged_as_if_the_members_had_kept_their_folds():
    rng = np.random.default_rng(0)
    y = signal.lfilter([1], [1, -0.98], rng.normal(size=N)) > 0
    X = pd.DataFrame({"day": pd.date_range("2020", periods=N)})
    assert BernoulliClassifier(random_state=0).fit(X, y)._model.later
    with pytest.warns(UserWarning, match="correlated errors") as caught:
        both(np.arange(N)[:, None], y)
    first, second = (str(each.message) for each in caught)
    assert first == second


@pytest.mark.parametrize(("n_rows", "given"), [(N - 1, {}), (N, {"hidden_layer_sizes": 16})])
def test_short_tables_and_given_layers_keep_their_folds(n_rows, given):
    X, y, *_ = clusters(0)
    model = CategoricalClassifier(n_members=1, random_state=0, **given)
    assert model.fit(X[:n_rows], y[:n_rows])._model.tested is None


@pytest.mark.parametrize(
    ("given", "retrains"),
    [
        ({"groups": np.arange(2 * N) // 2}, True),
        ({"groups": np.arange(2 * N) // 3}, False),
        ({"sample_weight": np.resize([1, 3], 2 * N)}, True),  # worth 1,600 rows
        ({"sample_weight": np.resize([1, 1, 1, 20], 2 * N)}, False),  # worth 656
    ],
)
def test_groups_and_uneven_weights_can_make_a_table_short(given, retrains):
    X = np.random.default_rng(0).normal(size=(2 * N, 2))
    model = BernoulliClassifier(n_members=1, max_iter=5, random_state=0)
    assert bool(model.fit(X, X[:, 0] > 0, **given)._model.tested) == retrains
