"""A stream's totals are those of its rows, not of its last few, and yet it follows a drift."""

import numpy as np
import pytest
from scipy.special import softmax

from skprob import CategoricalClassifier, DistributionRegressor, GaussianNLLRegressor
from skprob.metrics import interval_coverage

DRAWS = {
    "bernoulli": lambda rng, rate: rng.random(len(rate)) < 0.01 * rate,
    "poisson": lambda rng, rate: rng.negative_binomial(0.03, 0.2 / (0.2 + rate)),
    "tweedie": lambda rng, rate: rng.poisson(0.04 * rate) * rng.lognormal(6, 1, len(rate)),
    "gamma": lambda rng, rate: rng.gamma(1, rate),
}


def rows(family, n, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 4))
    return X, DRAWS[family](rng, np.exp(0.6 * X[:, 0] + 0.5 * np.sin(2 * X[:, 1])))


def streamed(model, X, y, size):
    """A new model's first chunk is large, as the manual asks."""
    first = size if hasattr(model, "family_") else max(size, 3_000)
    model.partial_fit(X[:first], y[:first])
    for start in range(first, len(y), size):
        model.partial_fit(X[start : start + size], y[start : start + size])
    return model


def new(family, seed=0):
    return DistributionRegressor(family, n_members=1, random_state=seed)


def misses(family, n, size):
    tables = [rows(family, n, seed) for seed in range(4)]
    means = [streamed(new(family), X, y, size).predict_dist(X).mean() for X, y in tables]
    return np.array([mean.sum() / y.sum() - 1 for mean, (_, y) in zip(means, tables, strict=True)])


@pytest.mark.long
@pytest.mark.parametrize("family", ["bernoulli", "poisson", "tweedie"])
def test_rare_events_add_up(family):
    """The optimiser's own weights expect up to a tenth too few, give or take as much."""
    assert np.sqrt(np.mean(misses(family, 400_000, 10_000) ** 2)) < 0.05


@pytest.mark.long
@pytest.mark.filterwarnings("error", "ignore:The poisson fit is too narrow")
@pytest.mark.parametrize("family", ["bernoulli", "poisson", "tweedie"])
def test_chunks_with_few_events_or_none_count_like_any_other(family):
    assert abs(misses(family, 60_000, 100).mean()) < 0.1


def test_a_total_does_not_swing_from_chunk_to_chunk():
    X, y = rows("bernoulli", 100_000)
    model = streamed(new("bernoulli"), X, y, 10_000)
    parts = zip(np.split(X[:20_000], 10), np.split(y[:20_000], 10), strict=True)
    totals = [model.partial_fit(*part).predict_dist(X[:5_000]).mean().sum() for part in parts]
    assert np.median(np.abs(np.diff(np.log(totals)))) < 0.02


@pytest.mark.parametrize("size", [50, 1_000])
def test_a_long_stream_soon_follows_a_change(size):
    X, y = rows("gamma", 210_000)
    model = streamed(new("gamma"), X[:200_000], y[:200_000], 20_000)
    streamed(model, X[200_000:], 2 * y[200_000:], size)
    assert model.predict(X).sum() == pytest.approx(2 * y.sum(), rel=0.15)


def test_a_chunk_that_has_no_events_by_chance_leaves_a_fits_total_nearly_alone():
    X, y = rows("bernoulli", 20_000)
    model = new("bernoulli").fit(X, y).partial_fit(X[~y][:300], y[~y][:300])
    assert model.predict_dist(X).mean().sum() == pytest.approx(y.sum(), rel=0.05)


def test_a_fit_soon_follows_a_change_too():
    X, y = rows("gamma", 30_000)
    model = streamed(new("gamma").fit(X[:20_000], y[:20_000]), X[20_000:], 2 * y[20_000:], 1_000)
    assert model.predict(X).sum() == pytest.approx(2 * y.sum(), rel=0.15)


@pytest.mark.parametrize("size", [500, 10_000])
def test_a_leap_in_the_level_is_neither_lagged_nor_overshot(size):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(130_000, 3))
    rate, model = np.exp(1 + 0.3 * X[:, 0]), new("poisson")
    streamed(model, X[:100_000], rng.poisson(rate[:100_000]), 10_000)
    for part in np.split(np.arange(100_000, len(X)), 3):
        streamed(model, X[part], rng.poisson(3 * rate[part]), size)
        assert model.predict(X[part]).sum() == pytest.approx(3 * rate[part].sum(), rel=0.09)


@pytest.mark.long
@pytest.mark.parametrize("size", [300, 3_000])
def test_many_rare_classes_add_up(size):
    """As the members are trained, these get three fifths of their rows."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60_000, 3))
    logits = X @ rng.normal(size=(3, 200)) - 1.5 * np.log(np.arange(1, 201))
    y = rng.gumbel(logits).argmax(axis=1)
    model = CategoricalClassifier(n_members=1, random_state=0)
    streamed(model.partial_fit(X[:2_000], y[:2_000], classes=np.arange(200)), X, y, size)
    truth, found = softmax(logits, axis=1).sum(axis=0), model.predict_proba(X).sum(axis=0)
    rare = truth < np.median(truth)
    assert found[rare].sum() == pytest.approx(truth[rare].sum(), rel=0.2)


def line(n, seed):
    rng = np.random.default_rng(seed)
    return (X := rng.normal(size=(n, 3))), rng.normal(X[:, 0])


def test_one_lucky_row_does_not_set_a_fits_noise_level():
    model = GaussianNLLRegressor(n_members=1, random_state=0).fit(*line(3_000, 0))
    assert model.partial_fit([[0, 0, 0]], [0]).scale_ == pytest.approx(1, rel=0.07)


@pytest.mark.long
@pytest.mark.filterwarnings("ignore:The network has learned the noise")
def test_a_few_more_rows_do_not_undo_a_fits_widening():
    model, (X, y) = new("normal").set_params(early_stopping=False), line(2_000, 1)
    model.fit(*line(1_500, 0)).partial_fit(*line(5, 2))
    assert interval_coverage(y, model.predict_dist(X)) > 0.85


def test_an_output_that_a_long_chunk_lacks_gets_a_warning():
    X, y = line(1_000, 0)
    model = GaussianNLLRegressor(n_members=1).partial_fit(X, np.c_[y, y])
    with pytest.warns(UserWarning, match="is missing in all of these 1,000 rows"):
        model.partial_fit(X, np.c_[y, np.nan * y])
