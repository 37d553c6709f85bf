"""Metrics and pictures of a censored y, and of outputs with gaps."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats

from skprob import censored, metrics, plot
from skprob.distributions import Bernoulli, Exponential, Joint, Normal, Poisson, Weibull


def lifetimes(n, late=False):
    """A censored y, and the distributions that it truly has."""
    rng = np.random.default_rng(0)
    dist = Weibull(1.5, 10 * np.exp(rng.normal(0, 0.6, n)))
    life, entry = dist.sample(random_state=rng), rng.uniform(-2, 6, n).clip(0) * late
    end, rows = entry + rng.exponential(15, n), life > entry
    y = censored(np.minimum(life, end)[rows], event=(life < end)[rows], entry=entry[rows])
    return y, dist[rows]


def test_nll_is_that_of_scipy():
    y = censored([1, 2, None, 1], [1, None, 3, 4], entry=[0.5, None, None, 2])
    law = stats.expon(scale=2)
    chances = [law.pdf(1) / law.sf(0.5), law.sf(2), law.cdf(3), 1 - law.sf(4) / law.sf(2)]
    assert metrics.nll(y, Exponential(0.5)) == pytest.approx(-np.log(chances).mean())
    weighted = metrics.nll(y, Exponential(0.5), sample_weight=[0, 1, 3, 0])
    assert weighted == pytest.approx(-np.log(chances) @ [0, 0.25, 0.75, 0])


def test_a_structured_y_of_scikit_survival_is_taken_as_it_is():
    theirs = np.array([(True, 1.0), (False, 2.0)], dtype=[("dead", bool), ("days", float)])
    assert metrics.nll(theirs, Exponential(1.0)) == pytest.approx(1.5)


@pytest.mark.parametrize("late", [False, True])
def test_concordance_counts_the_pairs_whose_order_is_known(late):
    rng = np.random.default_rng(0)
    time, event = rng.integers(3, 12, 150), rng.random(150) < 0.6
    entry = np.minimum(rng.integers(0, 9, 150), time - 1) * late
    loc, weights = np.round(time + rng.normal(0, 4, 150)), rng.uniform(0.5, 2, 150)
    first = time[:, None]
    known = event[:, None] & ((first < time) | ((first == time) & ~event)) & (entry < first)
    right = (np.sign(loc - loc[:, None]) + 1) / 2
    y = censored(time, event=event, entry=entry)
    assert metrics.concordance(y, Normal(loc, 1), sample_weight=weights) == pytest.approx(
        np.average(right, weights=known * np.outer(weights, weights))
    )


@pytest.mark.parametrize("late", [False, True])
def test_the_pit_is_uniform_only_for_the_true_distribution(late):
    y, dist = lifetimes(6000, late)
    wrong = Weibull(1.5, 0.7 * dist.scale)
    assert stats.kstest(metrics.pit(y, dist, random_state=0), "uniform").pvalue > 0.01
    assert metrics.calibration_error(y, dist) < 0.01 < 0.05 < metrics.calibration_error(y, wrong)
    display = plot.DistributionCalibrationDisplay.from_predictions(y, dist, ax=Figure().gca())
    np.testing.assert_allclose(display.histogram, 0.05, atol=0.01)


def test_the_pit_of_capped_counts_is_uniform():
    rng = np.random.default_rng(0)
    demand, stock = rng.poisson(3, 5000), rng.integers(1, 6, 5000)
    y = censored(np.minimum(demand, stock), event=demand < stock)
    assert metrics.calibration_error(y, Poisson(3)) < 0.01


@pytest.mark.parametrize(
    "metric",
    [
        metrics.crps,
        metrics.interval_coverage,
        metrics.interval_score,
        plot.PredictionBandDisplay.from_predictions,
    ],
)
def test_what_needs_exact_values_points_to_nll(metric):
    with pytest.raises(ValueError, match=r"censored.*nll"):
        metric(*lifetimes(20))


@pytest.mark.parametrize("late", [False, True])
def test_true_survival_curves_follow_the_kaplan_meier_estimates(late):
    y, dist = lifetimes(6000, late)
    display = plot.SurvivalCurveDisplay.from_predictions(y, dist, ax=Figure().gca())
    assert list(display.predicted) == ["High risk", "Middle risk", "Low risk"]
    at_ten = []
    for name, curve in display.predicted.items():
        seen = display.observed[name]["survival"]
        assert np.abs(curve - np.interp(curve.index, seen.index, seen)).loc[:15].max() < 0.04
        at_ten.append(np.interp(10, curve.index, curve))
    assert (np.diff(at_ten) > 0.15).all()


def test_the_kaplan_meier_estimate_and_its_band_are_those_of_scipy():
    y, dist = lifetimes(60)
    y = censored(np.ceil(y["lower"]), np.ceil(y["upper"]))
    display = plot.SurvivalCurveDisplay.from_predictions(y, dist, n_groups=1, ax=Figure().gca())
    seen = display.observed["All rows"].iloc[1:-1]
    data = stats.CensoredData.right_censored(y["lower"], np.isinf(y["upper"]))
    estimate = stats.ecdf(data).sf
    np.testing.assert_allclose(seen["survival"], estimate.evaluate(seen.index))
    with np.errstate(all="ignore"), pytest.warns(RuntimeWarning, match="undefined"):
        band = estimate.confidence_interval(method="log-log")
    np.testing.assert_allclose(seen["lower"], band.low.evaluate(seen.index))
    np.testing.assert_allclose(seen["upper"], band.high.evaluate(seen.index))


def test_a_gap_leaves_its_row_out_of_that_output_alone():
    dist = Joint({"size": Normal([0, 1, 2], 1), "count": Poisson([1, 2, 3])})
    y = pd.DataFrame({"size": [0.5, np.nan, 1], "count": pd.array([None, 2, 5], "Int64")})
    total = stats.norm.logpdf([0.5, 1], [0, 2]).sum() + stats.poisson.logpmf([2, 5], [2, 3]).sum()
    assert metrics.nll(y, dist) == pytest.approx(-total / 3)
    alone = metrics.crps([0.5, 1], Normal([0, 2], 1)), metrics.crps([2, 5], Poisson([2, 3]))
    np.testing.assert_allclose(metrics.crps(y, dist, multioutput="raw_values"), alone)
    assert metrics.crps(y.assign(count=np.nan), dist) == pytest.approx(alone[0])
    np.testing.assert_array_equal(np.isnan(metrics.pit(y, dist)), y.isna())
    labels = Joint({"size": Normal(0, 1), "rain": Bernoulli(0.2, ["no", "yes"])})
    seen = {"size": [np.nan, np.nan], "rain": ["yes", None]}
    assert metrics.nll(seen, labels) == pytest.approx(-np.log(0.2) / 2)
    with pytest.raises(ValueError, match="missing"):
        metrics.nll(y["size"], dist.marginal("size"))


def test_the_survival_curve_of_sales_capped_by_stock_is_that_of_the_demand():
    rng = np.random.default_rng(0)
    demand, stock = rng.poisson(4, 20_000), rng.integers(1, 9, 20_000)
    y = censored(np.minimum(demand, stock), event=demand < stock)
    display = plot.SurvivalCurveDisplay.from_predictions(y, Poisson(4), ax=Figure().subplots())
    seen, counts = display.observed["All rows"]["survival"], np.arange(1.0, 8)
    np.testing.assert_allclose(seen.loc[counts], stats.poisson(4).sf(counts), atol=0.01)
