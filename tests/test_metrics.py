"""The metrics, against SciPy, scoringrules, scikit-learn and simulations with a known truth."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scoringrules
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, stats
from sklearn.calibration import calibration_curve
from sklearn.metrics import log_loss

from skprob.distributions import (
    Bernoulli,
    Categorical,
    Gamma,
    GaussianMixture,
    Joint,
    MultivariateNormal,
    NegativeBinomial,
    Normal,
    Ordinal,
    PlackettLuce,
    Poisson,
    UnivariateDistribution,
    VonMises,
    ZeroInflated,
)
from skprob.metrics import calibration_error, crps, interval_coverage, interval_score, nll, pit
from tests.random_distributions import MAKERS, Draw

pytestmark = pytest.mark.filterwarnings("error")

METRICS = [nll, crps, interval_coverage, interval_score, calibration_error]
N = 5000


def simulate(case):
    """A true model, and values that NumPy drew from it."""
    rng = np.random.default_rng(0)
    size, heads = rng.uniform(0.3, 3, N), rng.random(N) < 0.4
    match case:
        case "normal":
            return rng.normal(size, size), Normal(size, size)
        case "mixture":
            return rng.normal(5.0 * heads, size), GaussianMixture([0.6, 0.4], [0, 5], size[:, None])
        case "poisson":
            return rng.poisson(size), Poisson(size)
        case "inflated_counts":
            y = rng.negative_binomial(2, 2 / (2 + size)) * ~heads
            return y, ZeroInflated(0.4, NegativeBinomial(size, 0.5))
        case "inflated_gamma":
            return rng.gamma(size) * ~heads, ZeroInflated(0.4, Gamma(size, 1))
        case "direction":
            return np.degrees(rng.vonmises(np.radians(350), size)), VonMises(350, size, period=360)


CASES = ["normal", "mixture", "poisson", "inflated_counts", "inflated_gamma", "direction"]


@pytest.fixture
def normal():
    y, dist = simulate("normal")
    return y[:40], dist[:40]


def test_scores_agree_with_scipy_and_scoringrules(normal):
    y, dist = normal
    weights = np.linspace(0.1, 2, len(y))
    lower, upper = stats.norm.interval(0.8, dist.loc, dist.scale)
    for score, rows in [
        (nll(y, dist, sample_weight=weights), -stats.norm.logpdf(y, dist.loc, dist.scale)),
        (crps(y, dist, sample_weight=weights), scoringrules.crps_normal(y, dist.loc, dist.scale)),
        (
            interval_score(y, dist, coverage=0.8, sample_weight=weights),
            scoringrules.interval_score(y, lower, upper, 0.2),
        ),
        (
            interval_coverage(y, dist, coverage=0.8, sample_weight=weights),
            (lower <= y) & (y <= upper),
        ),
    ]:
        assert type(score) is float
        assert_allclose(score, np.average(rows, weights=weights))


def test_counts_agree_with_scipy_and_intervals_hold_their_ends():
    y = np.arange(8)
    assert_allclose(nll(y, Poisson(3)), -stats.poisson.logpmf(y, 3).mean())
    assert_allclose(crps(y, Poisson(3)), scoringrules.crps_poisson(y, 3).mean())
    assert stats.poisson.interval(0.9, 3) == (1, 6)
    assert interval_coverage(y, Poisson(3)) == 6 / 8
    assert_allclose(interval_score(y, Poisson(3)), 5 + 20 * 2 / 8)


def test_intervals_wrap_round_the_circle():
    dist = VonMises(350, 8, period=360)
    reach = np.degrees(stats.vonmises.ppf(0.95, 8))
    y = [350, 10, 370, -20, 80, 170]
    assert_allclose(interval_coverage(y, dist), 4 / 6)
    assert interval_coverage(y[:5], dist, coverage=1) == 1
    assert_allclose(interval_score(y, dist), 2 * reach + 20 * (90 + 180 - 2 * reach) / 6)


def test_labels_give_the_log_loss():
    probs = np.random.default_rng(0).dirichlet(np.ones(3), 30)
    y = pd.Series(list("abc") * 10, dtype="category")
    assert_allclose(nll(y, Categorical(probs, list("abc"))), log_loss(y, probs))
    assert nll(["a", "new"], Categorical([0.5, 0.5], ["a", "b"])) == np.inf


def test_rankings_may_be_partial_and_match_by_name():
    dist = PlackettLuce(np.log([0.2, 0.5, 0.3]), names=["a", "b", "c"])
    y = pd.DataFrame({"b": [1, 1], "c": [2, None], "a": [3, None]}, dtype="Int64")
    assert_allclose(nll(y, dist), -np.log(0.5 * 0.6 * 0.5) / 2)
    with pytest.raises(ValueError, match="Use nll"):
        crps(y, dist)


@pytest.mark.parametrize("case", CASES)
def test_the_true_model_is_calibrated(case):
    y, dist = simulate(case)
    assert stats.kstest(pit(y, dist, random_state=0), "uniform").pvalue > 0.01
    assert calibration_error(y, dist) < 0.015
    if not dist.point_mass(y).any():
        assert_allclose(interval_coverage(y, dist), 0.9, atol=0.015)


@pytest.mark.parametrize(
    "case",
    [key for key, make in MAKERS.items() if isinstance(make(Draw(0, 1)), UnivariateDistribution)],
)
def test_pit_is_uniform_under_every_distribution_and_not_for_biased_values(case):
    truth = MAKERS[case](Draw(0, 2000))
    y, again = truth.sample(2, random_state=2)
    assert stats.kstest(pit(y, truth, random_state=3), "uniform").pvalue > 0.001
    higher = np.where(truth.cdf(y) > truth.cdf(again), y, again)
    assert stats.kstest(pit(higher, truth, random_state=3), "uniform").pvalue < 1e-20


def test_pit_is_random_only_on_point_masses():
    dist, y = ZeroInflated(0.4, Gamma(2, 1)), np.array([0.0, 0.0, 1.0])
    first, second = (pit(y, dist, random_state=seed) for seed in (0, np.random.RandomState(1)))
    assert_array_equal(first, pit(y, dist, random_state=0))
    assert np.all((first[:2] != second[:2]) & (first[:2] < 0.4))
    assert_allclose([first[2], second[2]], 0.4 + 0.6 * stats.gamma.cdf(1, 2))


def test_pit_is_uniform_when_y_was_drawn_with_the_same_seed():
    dist = ZeroInflated(np.full(N, 0.5), Gamma(2, 1))
    assert stats.kstest(pit(dist.sample(random_state=0), dist, 0), "uniform").pvalue > 0.01


def test_calibration_error_flags_a_halved_scale():
    y, dist = simulate("normal")
    expected, _ = integrate.quad(lambda u: abs(stats.norm.cdf(stats.norm.ppf(u) / 2) - u), 0, 1)
    assert_allclose(calibration_error(y, Normal(dist.loc, dist.scale / 2)), expected, atol=0.01)
    assert_allclose(calibration_error(y + 1e3, dist), 0.5)


def test_calibration_error_flags_counts_that_lack_their_extra_zeros():
    y, dist = simulate("inflated_counts")
    assert calibration_error(y, dist.base) > 0.08


def test_calibration_error_of_two_classes_agrees_with_the_reliability_curve():
    rng = np.random.default_rng(0)
    probs = rng.random(N)
    y = rng.random(N) < probs**2
    observed, predicted = calibration_curve(y, probs, n_bins=10, strategy="uniform")
    expected = np.average(np.abs(observed - predicted), weights=np.histogram(probs, 10, (0, 1))[0])
    assert_allclose(calibration_error(y, Bernoulli(probs)), expected)
    assert calibration_error(np.where(y, "yes", "no"), Bernoulli(probs**2, ["no", "yes"])) < 0.02


def test_calibration_error_of_many_classes_uses_the_likeliest():
    dist = Categorical([0.1, 0.8, 0.1], classes=["a", "b", "c"])
    assert_allclose(calibration_error(["a", "b", "b", "c"], dist), 0.3)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("case", CASES)
def test_weights_equal_repeated_rows(metric, case):
    y, dist = simulate(case)
    weights = np.arange(20) % 4
    rows = np.repeat(np.arange(20), weights)
    assert_allclose(metric(y[:20], dist[:20], sample_weight=weights), metric(y[rows], dist[rows]))


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("wild", [np.nan, np.inf, -1.0])
def test_rows_of_zero_weight_may_hold_anything(metric, wild):
    assert metric([1, wild], Gamma(2, 1), sample_weight=[3, 0]) == metric([1], Gamma(2, 1))


def test_an_impossible_row_beside_a_pole_is_still_impossible():
    assert nll([0, -1], Gamma(0.5, 1)) == np.inf


@pytest.mark.parametrize("metric", METRICS)
def test_every_container_gives_the_same_score(metric):
    y, dist = np.array([1, 0, 4]), Poisson([1, 2, 3])
    forms = [list(y), y[:, None], pd.Series(y, dtype="Int8"), pd.DataFrame({"visits": y})]
    for form in *forms, pl.Series(y), pl.DataFrame({"visits": y}):
        assert metric(form, dist) == metric(y, dist)


@pytest.mark.parametrize("metric", METRICS[1:])
def test_multioutput(metric, normal):
    heat, first = normal
    visits, second = np.arange(40) % 5, Poisson(np.full(40, 2.0))
    dist = Joint({"heat": first, "visits": second})
    y = pd.DataFrame({"visits": visits, "unused": 0, "heat": heat})
    each = [metric(heat, first), metric(visits, second)]
    assert_allclose(metric(y, dist, multioutput="raw_values"), each)
    assert_allclose(metric(np.column_stack([heat, visits]), dist), np.mean(each))
    assert_allclose(metric(pl.from_pandas(y), dist, multioutput=[3, 1]), np.dot(each, [0.75, 0.25]))


def test_correlated_outputs_have_one_nll_and_a_pit_each():
    cov = np.array([[4, 1.5], [1.5, 1]])
    y = np.random.default_rng(0).multivariate_normal([0, 0], cov, 20)
    dist = MultivariateNormal([0, 0], np.linalg.cholesky(cov))
    assert_allclose(nll(y, dist), -stats.multivariate_normal.logpdf(y, cov=cov).mean())
    assert_allclose(pit(pd.DataFrame(y, columns=["u", "v"]), dist), stats.norm.cdf(y / [2, 1]))


def test_outputs_of_mixed_kinds():
    dist = Joint({"heat": Normal(0, 1), "rain": Bernoulli(0.25, ["no", "yes"])})
    y = [[0.0, "yes"]]
    assert_allclose(nll(y, dist), np.log(4) - stats.norm.logpdf(0))
    assert_allclose(crps(y, dist, multioutput=[1, 0]), scoringrules.crps_normal(0, 0, 1))
    assert_allclose(calibration_error(y, dist, multioutput="raw_values"), [0.25, 0.75])
    for metric in crps, interval_coverage, interval_score, pit:
        with pytest.raises(ValueError, match="The output 'rain' is a Bernoulli"):
            metric(y, dist)


@pytest.mark.parametrize("metric", [*METRICS, pit])
def test_a_reordered_index_warns_and_is_matched_by_position(metric):
    dist = Normal([0, 1, 2], 1, index=["a", "b", "c"])
    y = pd.Series([0.0, 1.0, 5.0], index=dist.index)
    with pytest.warns(UserWarning, match="y_true has the same index labels") as caught:
        assert_array_equal(metric(y[::-1], dist), metric(y.to_numpy()[::-1], dist))
    assert caught[0].filename == __file__
    assert_array_equal(metric(y, dist), metric(y.reset_index(drop=True), dist))


def test_reordered_weights_warn():
    with pytest.warns(UserWarning, match="sample_weight has the same index labels"):
        nll([0, 1], Normal([0, 1], 1), sample_weight=pd.Series([1, 2], index=[1, 0]))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y_true": [0, np.nan]}, "missing or infinite in 1 of 2"),
        ({"y_true": [0, np.inf]}, "missing or infinite"),
        ({"y_true": [0, pd.NA]}, "missing or infinite"),
        ({"y_true": ["a", "b"]}, "must hold numbers"),
        ({"y_true": [0, 1, 2]}, "3 rows and dist has 2"),
        ({"y_true": [], "dist": Normal(0, 1)}, "0 rows"),
        ({"y_true": [[0, 1], [2, 3]]}, "one column for each output"),
        ({"y_true": pd.DataFrame({"b": [0]}), "dist": Joint({"a": Normal(0, 1)})}, "the columns"),
        ({"dist": np.zeros(2)}, "order of the arguments"),
        ({"sample_weight": [1, -1]}, "non-negative"),
        ({"sample_weight": [0, 0]}, "above zero"),
        ({"sample_weight": [1, np.nan]}, "finite"),
        ({"sample_weight": [1]}, "must hold 2 weights"),
        ({"multioutput": "sum"}, "multioutput must be"),
        ({"multioutput": [1, 1]}, "multioutput must hold 1"),
        ({"coverage": 90}, "between 0 and 1"),
        ({"coverage": 1}, "less than 1"),
    ],
)
def test_bad_input_is_refused(change, message):
    with pytest.raises(ValueError, match=message):
        interval_score(**{"y_true": [0, 1], "dist": Normal([0, 1], 1)} | change)


def test_a_series_weighs_the_outputs_by_name():
    dist, y = Joint({"u": Normal(0, 1), "v": Normal(0, 10)}), [[0, 0]]
    found = crps(y, dist, multioutput=pd.Series({"v": 1, "u": 0}))
    assert_allclose(found, scoringrules.crps_normal(0, 0, 10))


def test_calibration_error_refuses_labels_of_which_none_is_a_class():
    with pytest.raises(ValueError, match="none of the classes"):
        calibration_error([True, False], Bernoulli(0.1, ["No", "Yes"]))


@pytest.mark.parametrize(
    ("y", "below", "score"),
    [(0, 0, 1 + 0.8**2 + 0.5**2), (2, 0.5, 0.2**2 + 0.5**2), (3, 0.5, 0.29), (9, 1, 1.29)],
)
def test_a_rating_that_is_no_class_has_its_place_among_the_numbers(y, below, score):
    ratings = Ordinal([0.2, 0.3, 0.5], [1, 2, 4])
    assert_allclose([ratings.cdf(y), ratings.sf(y)], [[below], [1 - below]])
    assert_allclose(crps([y], ratings), score)
