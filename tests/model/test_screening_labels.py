"""Columns of labels are screened too, by a test that counts their levels."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from skprob import HeteroscedasticRegressor
from skprob._encoding.effects import false_finds
from skprob._model.team import Team
from skprob._model.variants import Variant
from skprob._network.members import Members
from skprob._network.workers import Workers
from skprob.metrics import nll
from tests.model.test_race import PAIR, variants_of


def labelled(n_rows, seed=0):
    """A number and a label that matter, twenty labels that do not, and the true mean."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.integers(8, size=(n_rows, 20)).astype(str)).add_prefix("noise")
    X.insert(4, "size", rng.normal(size=n_rows))
    X.insert(9, "town", rng.choice(list("abcd"), n_rows))
    return X, (X["size"] + X.town.map({"a": 0, "b": 1, "c": 2, "d": -1})).to_numpy(), rng


def kept_by_trees(X, y):
    proposal = variants_of(HeteroscedasticRegressor(**PAIR), X, y)._proposal(0)
    return set(X.columns[proposal._in_x[proposal.useful]])


def test_useless_labels_cost_little_and_the_model_can_be_stored():
    X, mean, rng = labelled(3_000)
    y = rng.normal(mean, 0.3)
    model = HeteroscedasticRegressor(**PAIR).fit(X[:800], y[:800])
    truth = -stats.norm(mean, 0.3).logpdf(y)[800:].mean()
    assert nll(y[800:], model.predict_dist(X[800:])) < truth + 0.06
    assert np.mean(model.feature_importances_ == 0) > 0.7
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.predict(X))


def test_a_table_of_nothing_but_useless_labels_gives_the_fit_that_ignores_it():
    X, y, _ = labelled(2_000)
    X = X.filter(like="noise")
    dist = HeteroscedasticRegressor(**PAIR).fit(X[:500], y[:500]).predict_dist(X[500:])
    plain = stats.norm(y[:500].mean(), y[:500].std())
    assert nll(y[500:], dist) < -plain.logpdf(y[500:]).mean() + 0.02


@pytest.mark.parametrize("kind", ["a rare level", "many weak levels", "the spread"])
def test_a_label_is_kept_however_it_matters(kind):
    X, mean, rng = labelled(2_000)
    codes = rng.integers(60, size=len(X))
    shift, spread = {
        "a rare level": (3 * (codes == 0), 0.3),
        "many weak levels": (rng.normal(0, 0.5, 60)[codes], 0.3),
        "the spread": (0, np.where(codes < 20, 2, 0.3)),
    }[kind]
    kept = kept_by_trees(X.assign(shop=codes.astype(str)), rng.normal(mean + shift, spread))
    assert kept >= {"size", "town", "shop"}
    assert len(kept) <= 5


def test_a_useful_label_with_many_levels_does_not_shield_useless_columns():
    rng = np.random.default_rng(0)
    X, codes = (
        pd.DataFrame(rng.normal(size=(1_500, 20))).add_prefix("x"),
        rng.integers(100, size=1_500),
    )
    y = rng.normal(X.x0 + rng.normal(size=100)[codes], 0.3)
    variants = variants_of(HeteroscedasticRegressor(**PAIR), X.assign(shop=codes.astype(str)), y)
    assert any(variant.screened for variant in variants.offered())


def test_the_evidence_for_a_label_is_that_of_kruskal_and_wallis():
    rng = np.random.default_rng(0)
    codes = rng.integers(8, size=1_000)
    ranks = stats.rankdata(rng.normal(0.3 * (codes % 2)))
    [found] = false_finds([codes], ranks[:, None], np.ones(1_000))
    expected = stats.kruskal(*(ranks[codes == level] for level in range(8))).pvalue
    assert_allclose(found, 2 * expected, rtol=0.03)  # Single levels are a second test.


@pytest.mark.parametrize("n_levels", [2, 10, 200])
def test_useless_labels_seldom_pass_however_many_levels_they_have(n_levels):
    rng = np.random.default_rng(0)

    def n_found():
        labels, weights = list(rng.integers(n_levels, size=(10, 600))), rng.uniform(0.2, 1.8, 600)
        return sum(false_finds(labels, rng.uniform(size=(600, 2)), weights) < 0.2)

    assert np.mean([n_found() for _ in range(200)]) < 0.2


def test_members_that_dropped_other_labels_are_united_exactly():
    X, mean, rng = labelled(3_000)
    for name in ("street", "door"):  # Each has too many levels for a table.
        X[name] = rng.integers(300, size=len(X)).astype(str)
    X["thin"] = pd.arrays.SparseArray(1.0 * (rng.random(len(X)) < 0.01), fill_value=0.0)
    variants = variants_of(HeteroscedasticRegressor(max_iter=5, **PAIR), X, rng.normal(mean, 0.3))
    for number, names in enumerate([["size", "noise2", "town", "door"], ["town", "street"]]):
        proposal = variants._proposal(number)
        proposal.useful = np.flatnonzero(X.columns[proposal._in_x].isin(names))
    entrants = [variants.entrant(Variant(screened=True), number) for number in range(2)]
    assert [each.encoder.n_sparse < variants.encoder.n_sparse for each in entrants] == [True] * 2
    runs = Members.train([entrant.member for entrant in entrants], Workers(None))
    encoder, members = Team(entrants, runs).united(variants.encoder, variants.train.table)
    table = variants.train.schema.read(X.assign(door=X.door.mask(X.index < 50, "new")))
    own = [
        Members.of(member.net, [run]).raw(each.transform(table, np.float64))[0]
        for (member, each), run in zip(entrants, runs, strict=True)
    ]
    assert np.ptp(own, axis=1).min() > 0.1
    assert_allclose(members.raw(encoder.transform(table, np.float64)), own, atol=1e-4)
