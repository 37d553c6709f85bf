"""Members for labels or several targets are blended with additive models, if the folds gain."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.special import expit

from skprob import (
    BernoulliClassifier,
    CategoricalClassifier,
    GaussianNLLRegressor,
    HeteroscedasticRegressor,
    OrdinalClassifier,
)
from skprob._model.team import Blend, Place, team_of
from skprob._model.variants import Variant, Variants
from skprob._network.members import Members
from skprob._network.workers import Workers
from tests.model.test_race import PAIR, cluttered, variants_of


def curves(n_rows, seed=0):
    """Noisy labels, whose log-odds are a sum of a curve in each column."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (n_rows, 10))
    p = expit(0.5 * np.sin(5 * X + np.arange(10)).sum(axis=1))
    return X, rng.random(n_rows) < p, p


def divergence(model):
    """From the truth of `curves`, on new rows."""
    X, _, p = curves(4_000, seed=1)
    return stats.entropy(np.column_stack([1 - p, p]), model.predict_proba(X), axis=1).mean()


@pytest.fixture(scope="module")
def fits():
    X, y, _ = curves(1_200)
    models = (BernoulliClassifier(hidden_layer_sizes=s, random_state=0) for s in ("auto", (48, 32)))
    return [model.fit(X, y) for model in models]


def test_a_blend_comes_nearer_to_an_additive_truth_and_reports_its_own_loss(fits):
    blend, network = fits
    assert divergence(blend) < 0.85 * divergence(network)
    assert blend.validation_nll_ < network.validation_nll_ - 0.005


def test_a_blend_can_be_stored_and_trained_further(fits):
    (X, y, _), model = curves(3_000, seed=2), pickle.loads(pickle.dumps(fits[0]))
    assert_array_equal(model.predict_proba(X), fits[0].predict_proba(X))
    assert divergence(model.set_params(warm_start=True).fit(X, y)) < divergence(fits[0])


def test_each_of_several_targets_takes_the_share_that_suits_it(monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6_000, 10))
    truth = np.column_stack([X @ rng.normal(size=(10, 4)), np.sin(3 * X[:, 3]), X[:, 0] * X[:, 1]])
    y = rng.normal(truth[:2_000])

    def errors():
        model = HeteroscedasticRegressor(**PAIR).fit(X[:2_000], y)
        return np.sqrt(np.mean((model.predict(X[2_000:]) - truth[2_000:]) ** 2, axis=0))

    blended = errors()
    monkeypatch.setattr(Variants, "additive", lambda *args: None)
    *sums, product = blended / errors()
    assert max(sums) < 0.9
    assert product < 1.05


def test_a_label_that_is_all_interaction_is_left_to_the_network():
    X = np.random.default_rng(0).normal(size=(600, 2))
    model = BernoulliClassifier(**PAIR).fit(X, X[:, 0] * X[:, 1] > 0)
    assert model._model.members.net.widths[0] in (48, 128)


@pytest.mark.parametrize(
    ("kind", "activation", "variant"),
    [
        (CategoricalClassifier, "hardswish", Variant(deep=True, steps=True)),
        (CategoricalClassifier, "relu", Variant(ramps=False)),
        (OrdinalClassifier, "smooth_relu", Variant(deep=True, screened=True)),
    ],
)
def test_the_united_members_give_the_blend_exactly(kind, activation, variant):
    (X, y, _), (X_new, *_) = cluttered(900), cluttered(200, 1)
    X["street"], X_new["street"] = (pd.Categorical(np.arange(n) % 300) for n in (900, 200))
    model = kind(activation=activation, max_iter=20, **PAIR)
    variants = variants_of(model, X, np.digitize(y, [-4, -3]))
    networks, additive = (
        team_of(variants, [Place(each, 0), Place(each, 1)], Workers(None))
        for each in (variant, variants.additive(variant))
    )
    team = networks._replace(blend=Blend(additive, 0.3))
    encoder, members = team.united(variants.encoder, variants.train.table)
    table = variants.train.schema.read(X_new)
    own, other = (
        np.array([
            Members.of(member.net, [run]).raw(each.transform(table, np.float64))[0]
            for (member, each), run in zip(part.entrants, part.runs, strict=True)
        ])
        for part in (networks, additive)
    )  # fmt: skip
    assert encoder.n_sparse
    assert np.abs(own - other).max() > 0.5
    blend = members.raw(encoder.transform(table, np.float64))
    assert_allclose(blend, 0.7 * own + 0.3 * other, atol=1e-4)


def test_only_few_labels_are_blended_and_only_where_the_layers_are_left_open():
    X, y, _ = curves(200)

    def additive(model, y):
        return variants_of(model, X, y).additive(Variant())

    assert additive(BernoulliClassifier(), y).lasso
    assert additive(BernoulliClassifier(alpha=0.1), y) == Variant(additive=True)
    assert not additive(BernoulliClassifier(hidden_layer_sizes=(64, 64)), y)
    assert not additive(BernoulliClassifier(monotonic_cst=[1] + [0] * 9), y)
    assert not additive(CategoricalClassifier(), np.arange(200) % 20)
    assert not additive(GaussianNLLRegressor(), 1.0 * y)
