"""Where y is nearly always one value, a spread is of the right size, or comes with a warning."""

import numpy as np
import pytest

from skprob import DistributionRegressor, GaussianNLLRegressor, HeteroscedasticRegressor


def nearly_constant(usual, seed):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(1_000, 10)), np.where(
        rng.random(1_000) < 0.005, rng.random(1_000), usual
    )


def test_a_normal_that_shrinks_onto_the_value_warns(recwarn):
    collapsed = []
    for seed in range(4):
        X, y = nearly_constant(1, seed)
        recwarn.clear()
        model = HeteroscedasticRegressor(random_state=seed).fit(X, y)
        collapsed.append(np.median(model.predict_dist(X).var()) < y.var() / 25)
        assert any("has shrunk onto" in str(each.message) for each in recwarn) == collapsed[-1]
    assert any(collapsed)


@pytest.mark.filterwarnings("error:.*has shrunk onto")
@pytest.mark.parametrize(
    ("model", "usual"),
    [
        (GaussianNLLRegressor(random_state=0), 1),
        (DistributionRegressor("auto", random_state=0), 1),
        (DistributionRegressor("zero_inflated_gamma", random_state=0), 0),
    ],
)
def test_other_fits_keep_the_spread(model, usual):
    X, y = nearly_constant(usual, 0)
    spread = np.mean(model.fit(X, y).predict_dist(X).var()) ** 0.5
    assert 1 / 3 < spread / y.std() < 3


@pytest.mark.filterwarnings("error")
def test_a_spread_may_shrink_where_x_names_the_other_rows():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.random(1_000) < 0.05, rng.normal(size=1_000)])
    y = np.where(X[:, 0], rng.random(1_000), 1)
    spread = HeteroscedasticRegressor(random_state=0).fit(X, y).predict_dist(X).std()
    assert np.median(spread) < y.std() / 10
    assert np.median(spread[y < 1]) == pytest.approx(12**-0.5, rel=0.3)
