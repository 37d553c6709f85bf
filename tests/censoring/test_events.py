"""Where few rows have an event, the predicted count of events is the actual one."""

import numpy as np
import pytest
from scipy import stats

from skprob import DistributionRegressor, GaussianNLLRegressor, censored
from skprob._model.variants import Variant
from tests.model.test_race import PAIR, variants_of

N, rng = 4_000, np.random.default_rng(1)
X = rng.normal(size=(N, 4))
LAW = stats.weibull_min(1.5, scale=850 * np.exp(-0.5 * X[:, 0]))
LIFE, END, ENTRY = LAW.rvs(random_state=rng), rng.uniform(30, 100, N), rng.uniform(0, 25, N)
DIED, VISIT = LIFE < END, 30 * np.floor(LIFE / 30)
KNOWN = {
    "exactly": censored(np.minimum(LIFE, END), event=DIED),
    "between visits": censored(
        np.where(DIED, VISIT, END), np.where(DIED, np.minimum(VISIT + 30, END), np.nan)
    ),
    "at one visit": censored(np.where(DIED, np.nan, END), np.where(DIED, END, np.nan)),
}


@pytest.mark.parametrize(
    ("family", "known"),
    [("lognormal", each) for each in KNOWN] + [("exponential", "exactly"), ("weibull", "exactly")],
)
def test_the_chances_of_dying_in_the_study_add_up_to_its_deaths(family, known):
    model = DistributionRegressor(family, **PAIR).fit(X, KNOWN[known])
    assert model.predict_dist(X).cdf(END).sum() == pytest.approx(DIED.sum(), rel=0.02)


def test_so_do_those_of_a_reading_over_the_limit_of_detection():
    y = censored(np.where(DIED, -LIFE, np.nan), -np.minimum(LIFE, END))
    dist = GaussianNLLRegressor(**PAIR).fit(X, y).predict_dist(X)
    assert dist.sf(-END).sum() == pytest.approx(DIED.sum(), rel=0.02)


def test_so_do_those_of_weighted_rows_that_entered_late():
    entered, weights = LIFE > ENTRY, np.where(X[:, 1] > 0, 3.0, 1.0)
    life, end, entry, weights = (each[entered] for each in (LIFE, END, ENTRY, weights))
    y = censored(np.minimum(life, end), event=life < end, entry=entry)
    model = DistributionRegressor("lognormal", **PAIR).fit(X[entered], y, sample_weight=weights)
    dist = model.predict_dist(X[entered])
    chances = 1 - dist.sf(end) / dist.sf(entry)
    assert weights @ chances == pytest.approx(weights @ (life < end), rel=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_a_segment_that_is_sure_to_fail_does_not_move_the_others(seed):
    is_faulty = np.arange(N) % 50 == 0
    life, flagged = np.where(is_faulty, LIFE / 200, LIFE), np.column_stack([X, is_faulty])
    model = DistributionRegressor("weibull", **PAIR | {"random_state": seed})
    model.fit(flagged, censored(np.minimum(life, END), event=life < END))
    chances = model.predict_dist(flagged).cdf(END)
    assert chances[~is_faulty].sum() == pytest.approx(DIED[~is_faulty].sum(), rel=0.04)


def test_lives_that_x_foretells_are_not_moved(monkeypatch):
    life = np.exp(X[:, 0] + 0.05 * np.random.default_rng(2).normal(size=N))
    y = censored(np.minimum(life, 0.4), event=life < 0.4)
    found = DistributionRegressor("lognormal", **PAIR).fit(X, y).predict(X)
    monkeypatch.setattr("skprob._model.balance.has_events", lambda *args: False)
    assert np.array_equal(found, DistributionRegressor("lognormal", **PAIR).fit(X, y).predict(X))


@pytest.mark.parametrize(
    ("family", "y", "is_blended"),
    [
        ("weibull", KNOWN["exactly"], True),
        ("weibull", censored(np.minimum(LIFE, 2_000), event=LIFE < 2_000), False),
        ("poisson", 1.0 * DIED, True),
        ("poisson", np.round(LIFE / 100), False),
    ],
)
def test_a_number_is_blended_only_if_its_events_are_few(family, y, is_blended):
    variants = variants_of(DistributionRegressor(family, **PAIR), X, y)
    assert bool(variants.additive(Variant())) == is_blended
