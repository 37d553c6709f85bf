"""Trees screen a member's columns, and its own runs then revise their choice."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from skprob import GaussianNLLRegressor, HeteroscedasticRegressor
from skprob._model.race import race
from skprob._model.team import Place, team_of
from skprob._model.variants import Variant
from skprob._network.workers import Workers
from skprob.metrics import nll
from tests.model.test_race import PAIR, cluttered, variants_of


def columns_of_members(X, y, useful=None):
    """Those of five screened members: as their trees chose them or as given, and in the end."""
    variants = variants_of(HeteroscedasticRegressor(random_state=0), X, y)
    if useful is not None:
        for number in range(5):
            variants._proposal(number).useful = useful
    places = [Place(Variant(screened=True), number) for number in range(5)]
    first = [variants.entrant(*place) for place in places]
    last = team_of(variants, places, Workers(None)).entrants
    return [[set(each.encoder.numeric.columns) for each in team] for team in (first, last)]


@pytest.mark.slow
def test_useless_columns_cost_little():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4_000, 150))
    mean = np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2] + X[:, 3]
    y = rng.normal(mean, 0.5)
    model = HeteroscedasticRegressor(**PAIR).fit(X[:2_000], y[:2_000])
    truth = -stats.norm(mean, 0.5).logpdf(y)[2_000:].mean()
    assert nll(y[2_000:], model.predict_dist(X[2_000:])) < truth + 0.1


def fading(n_rows):
    """Eight columns that each matter half as much as the last, and thirty that do not."""
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (n_rows, 38))
    mean = X[:, :8] @ 0.5 ** np.arange(8)
    return X, rng.normal(mean, 0.01)


def test_a_members_errors_bring_back_the_weak_columns_that_screening_dropped():
    X, y = fading(800)
    variants = variants_of(GaussianNLLRegressor(**PAIR), X, y)
    variant = Variant(ramps=False, light=True, screened=True)
    assert 7 not in variants.entrant(variant, 1).encoder.numeric.columns
    [entrant] = team_of(variants, [Place(variant, 1)], Workers(None)).entrants
    assert set(entrant.encoder.numeric.columns) >= set(range(8))
    assert len(entrant.encoder.numeric.columns) < 15


def test_useless_columns_cost_little_beside_weak_ones():
    X, y = fading(3_000)
    clean, all_columns = (
        nll(y[800:], GaussianNLLRegressor(**PAIR).fit(x[:800], y[:800]).predict_dist(x[800:]))
        for x in (X[:, :8], X)
    )
    assert all_columns < clean + 0.06


def test_screening_keeps_rare_values_and_gaps_that_matter():
    X, y, _ = cluttered(1_500)
    kept = set(X.columns[variants_of(GaussianNLLRegressor(**PAIR), X, y)._proposal(0).useful])
    assert kept >= {"edge", "gappy", "usual"}
    assert len(kept) <= 5


def test_a_column_that_matters_only_with_another_is_brought_back():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (600, 100))
    y = rng.normal(3 * X[:, 0] + 2 * X[:, 1] + 0.2 * np.sin(3 * X[:, 0]) * X[:, 2], 0.1)
    first, last = columns_of_members(X, y)
    assert not any(2 in columns for columns in first)
    assert all(2 in columns for columns in last)


def test_a_few_large_errors_bring_back_their_cause():
    n_missing = np.zeros(2, int)
    for rng in map(np.random.default_rng, range(4)):
        X = rng.uniform(size=(400, 100))
        X[:, 2] = np.arange(400) < 6
        y = rng.normal(8 * X[:, 0] + 4 * np.sin(5 * X[:, 1]) + 3 * X[:, 2], 0.3)
        n_missing += [sum(2 not in each for each in team) for team in columns_of_members(X, y)]
    assert n_missing[0] >= 10
    assert n_missing[1] <= 2


def test_the_folds_turn_away_useless_columns_that_the_trees_let_through():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (800, 60))
    y = rng.normal(np.sin(2 * X[:, :9]).sum(axis=1), 0.1)
    _, last = columns_of_members(X, y, useful=np.arange(19))
    assert all(columns >= set(range(9)) for columns in last)
    assert np.mean([len(columns) - 9 for columns in last]) < 6


def test_the_few_relatives_of_a_kept_column_are_tried():
    """Once one measure is known, the others each tell too little for a scan to find."""
    rng = np.random.default_rng(0)
    X, truth = rng.normal(size=(400, 40)), rng.normal(size=400)
    X[:, :5] = truth[:, None] + 0.1 * X[:, :5]
    variants = variants_of(HeteroscedasticRegressor(**PAIR), X, rng.normal(truth))
    assert set(variants._proposal(0)._akin(np.array([0]))) == {1, 2, 3, 4}
    assert not len(variants._proposal(0)._akin(np.zeros(0, int)))


def test_a_member_whose_screen_fails_gets_all_the_columns():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (600, 100))
    y = rng.normal(3 * X[:, 0] + np.sin(5 * X[:, 1]), 0.1)
    variants = variants_of(HeteroscedasticRegressor(n_members=3, random_state=0), X, y)
    blind = variants._proposal(1)
    blind.useful, blind.revised = np.array([7]), lambda *_: None
    places, team = race(variants, True, Workers(None))
    assert [place.variant.screened for place in places] == [True, False, True]
    left_blind = team_of(variants, [Place(places[0].variant, 1)], Workers(None))
    assert team.loss(1) < left_blind.loss(0) - 0.3


@pytest.mark.long
def test_a_screen_seldom_wins_where_every_column_matters_a_little():
    n_offered = n_won = 0
    for rng in map(np.random.default_rng, range(12)):
        X = rng.uniform(-1, 1, (1_200, 16))
        y = rng.normal(X @ rng.uniform(0.3, 0.6, 16), 2)
        variants = variants_of(HeteroscedasticRegressor(random_state=0), X, y)
        n_offered += any(variant.screened for variant in variants.offered())
        n_won += race(variants, True, Workers(None))[0][0].variant.screened
    assert n_offered >= 6
    assert n_won <= 1


def test_columns_that_were_screened_out_widen_no_interval_by_their_chance_trends():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2_200, 300))
    X[:, :2] = rng.integers(5, size=(2_200, 2))
    y = rng.normal(X[:, 0] + X[:, 1], 0.01)
    model = HeteroscedasticRegressor(**PAIR).fit(X[:200], y[:200])
    new, inside = X[200:], X[200:].clip(X[:200].min(axis=0), X[:200].max(axis=0))
    assert (new != inside).any(axis=1).mean() > 0.9
    assert model.predict_dist(new).std().mean() < 1.1 * model.predict_dist(inside).std().mean()
    far = np.hstack([inside[:, :2], inside[:, 2:] * 100])
    assert (model.predict_dist(far).std() > 2 * model.predict_dist(inside).std()).all()


@pytest.mark.parametrize("kind", [float, str])
def test_the_flag_of_a_stratum_with_small_weights_is_kept(kind):
    rng = np.random.default_rng(0)
    X, in_stratum = pd.DataFrame(rng.normal(size=(2_000, 20))), rng.random(2_000) < 0.2
    X[1] = np.where(in_stratum, "in", "out") if kind is str else 1.0 * in_stratum
    y, weights = rng.normal(X[0] + 2 * in_stratum), np.where(in_stratum, 0.02, 1)
    model = HeteroscedasticRegressor(**PAIR).fit(X, y, sample_weight=weights)
    assert np.mean((model.predict(X) - X[0])[in_stratum]) == pytest.approx(2, abs=0.6)
