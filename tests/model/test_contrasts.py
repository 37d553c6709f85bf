"""Where y depends on the small differences between correlated columns, a variant magnifies them."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit
from sklearn.model_selection import TimeSeriesSplit

from skprob import BernoulliClassifier, GaussianNLLRegressor, HeteroscedasticRegressor
from skprob._encoding.contrasts import contrasts_tell
from skprob._model.race import _scouted
from skprob._model.team import Place, team_of
from skprob._model.variants import Variant
from skprob._network.workers import Workers
from skprob.metrics import nll
from tests.model.test_race import PAIR, variants_of


def gauges(n_rows, seed=0, n_columns=8):
    """Readings of one level, that level, and a signal that is all in their small differences."""
    rng = np.random.default_rng(seed)
    level, own = rng.normal(size=n_rows), rng.normal(size=(n_rows, n_columns))
    signal = own @ np.resize([1, -1], n_columns) / n_columns**0.5
    return level[:, None] + 0.02 * own, level, signal, rng


def test_a_regression_on_small_differences_comes_near_least_squares(monkeypatch):
    X, level, signal, rng = gauges(2_500)
    y = rng.normal(truth := level + signal, 0.2)

    def error(predicted):
        return np.sqrt(np.mean((predicted - truth[500:]) ** 2))

    def fitted():
        return HeteroscedasticRegressor(**PAIR).fit(X[:500], y[:500]).predict(X[500:])

    exact = sm.OLS(y[:500], sm.add_constant(X[:500])).fit().predict(sm.add_constant(X[500:]))
    magnified = error(fitted())
    monkeypatch.setattr("skprob._encoding.contrasts._MOST_COLUMNS", 0)
    assert magnified < 3 * error(exact)
    assert magnified < 0.7 * error(fitted())


@pytest.mark.parametrize("n_rows", [600, 1_500])  # The longer is retrained on all its rows.
def test_a_classifier_finds_a_label_in_small_differences(n_rows, monkeypatch):
    def excess(seed):
        X, _, signal, rng = gauges(n_rows + 4_000, seed)
        p = expit(3 * signal)
        y = rng.random(len(X)) < p
        model = BernoulliClassifier(**PAIR).fit(X[:n_rows], y[:n_rows])
        best = -np.log(np.where(y, p, 1 - p))[n_rows:].mean()
        return nll(y[n_rows:], model.predict_dist(X[n_rows:])) - best

    monkeypatch.setattr("skprob._data.differences._MOST_COLUMNS", 0)
    magnified = np.mean([excess(seed) for seed in range(2)])
    monkeypatch.setattr("skprob._encoding.contrasts._MOST_COLUMNS", 0)
    assert magnified < 0.3 * np.mean([excess(seed) for seed in range(2)])


def test_contrasts_tell_only_if_they_are_small_and_explain_more_than_chance():
    for seed in range(20):
        X, level, signal, rng = gauges(100, seed, n_columns=20)
        x, noise = X - X.mean(axis=0), rng.normal(size=(100, 1))
        assert contrasts_tell(x, 2 * signal[:, None] + noise)
        assert not contrasts_tell(x, 2 * level[:, None] + noise)
        apart = rng.normal(size=(100, 5))
        assert not contrasts_tell(apart - apart.mean(axis=0), apart[:, :1] - apart[:, 1:2] + noise)


def test_exact_copies_have_no_contrasts_and_many_columns_find_none_in_noise():
    X, level, _, rng = gauges(100, n_columns=120)
    assert not contrasts_tell(X - X.mean(axis=0), rng.normal(size=(100, 1)))
    copies = np.outer(level - level.mean(), [1, -1, 1])
    assert not contrasts_tell(copies, level[:, None])


@pytest.mark.parametrize(
    "params",
    [
        {"alpha": 0.2},
        {"hidden_layer_sizes": ()},
        {"monotonic_cst": [1] + [0] * 7},
        {"cv": TimeSeriesSplit(3)},
    ],
)
def test_they_are_not_magnified_against_what_is_set_or_in_forecasts(params):
    X, _, signal, _ = gauges(300)

    def magnifies(**params):
        variants = variants_of(GaussianNLLRegressor(**params, **PAIR), X, signal)
        return variants.contrasted(Variant()).contrasts

    assert magnifies()
    assert not magnifies(**params)


def test_they_share_a_run_with_steps(monkeypatch):
    monkeypatch.setattr("skprob._data.differences._MOST_COLUMNS", 0)
    X, _, signal, _ = gauges(1_200)
    X[:, 0] = np.random.default_rng(1).uniform(size=len(X))
    y = signal + 5 * (np.floor(12 * X[:, 0]) % 2)
    variants = variants_of(GaussianNLLRegressor(**PAIR), X, y)
    raced, _ = _scouted(variants, variants.shapes(False), Workers(None))
    assert [each.steps for each in raced if each.contrasts] == [True]


def test_a_member_whose_screen_kept_no_number_can_still_take_its_turn():
    X, _, signal, _ = gauges(300)
    variants = variants_of(GaussianNLLRegressor(**PAIR), X, signal)
    variants._proposal(1).useful = np.zeros(0, int)
    team = team_of(variants, [Place(Variant(screened=True, contrasts=True), 1)], Workers(None))
    assert np.isfinite(team.united(variants.encoder, variants.train.table)[1].weights).all()


@pytest.mark.parametrize("n_columns", [30, 300])
def test_screening_keeps_a_pair_of_which_only_the_difference_matters(n_columns):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3_000, n_columns))
    X[:, 1:3] += 30 * rng.normal(size=(3_000, 1))
    y = rng.normal(mean := X[:, 0] + 3 * (X[:, 1] - X[:, 2]))
    model = HeteroscedasticRegressor(**PAIR).fit(X[:2_000], y[:2_000])
    assert np.std(model.predict(X[2_000:]) - mean[2_000:]) < 0.5


def test_contrasts_serve_a_table_with_more_columns_than_rows():
    """Spectra: a brightness, and a few faint shapes of which one is y."""
    rng = np.random.default_rng(0)
    causes = rng.normal(size=(600, 6))
    shapes = np.vstack([np.ones(100), 0.01 * rng.normal(size=(5, 100))])
    X, y = causes @ shapes + rng.normal(0, 1e-3, (600, 100)), rng.normal(causes[:, 1], 0.1)
    model = HeteroscedasticRegressor(**PAIR).fit(X[:90], y[:90])
    assert np.std(model.predict(X[90:]) - causes[90:, 1]) < 0.25
