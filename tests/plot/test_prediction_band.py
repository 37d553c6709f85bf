"""`PredictionBandDisplay`."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats

from skprob.distributions import Bernoulli, Joint, Normal, Poisson, VonMises
from skprob.plot import PredictionBandDisplay
from tests.plot.pictures import NUMBERS, Formula, legend_of, simulate, ticks_of

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")

draw = PredictionBandDisplay.from_predictions
LEVELS = np.array([0.05, 0.25, 0.5, 0.75, 0.95])


def share_inside(band, x, y, slack=0.0):
    """The share of the points that lie in the shape that was drawn."""
    points = [np.column_stack([x, y + shift]) for shift in (-slack, slack)]
    inside = [path.contains_points(each) for path in band.get_paths() for each in points]
    return np.any(inside, axis=0).mean()


def test_a_smooth_band_is_each_rows_own_interval():
    x, y, dist = simulate("continuous", 200)
    display, at = draw(y, dist, x=x), np.sort(x)[:, None]
    assert_allclose(display.quantiles, stats.norm.ppf(LEVELS, 3 * at, 0.5 + at / 4))
    assert_allclose(display.line_.get_xydata(), at * [1, 3])
    assert_allclose(display.scatter_.get_offsets(), np.column_stack([x, y]))
    assert legend_of(display.ax_) == ["Observed", "Median", "90% interval", "50% interval"]


@pytest.mark.slow
@pytest.mark.parametrize("hidden", [0, 2], ids=["own intervals", "pooled"])
@pytest.mark.parametrize("kind", ["continuous", "circular"])
def test_the_bands_hold_their_share_of_100_000_rows(kind, hidden):
    x, y, dist = simulate(kind, 100_000, hidden)
    display = draw(y, dist, x=x)
    shares = [share_inside(band, x[::10], y[::10]) for band in display.bands_]
    assert_allclose(shares, [0.9, 0.5], atol=0.02)
    assert len(display.scatter_.get_offsets()) == 1500
    assert "Observed (1,500 of 100,000)" in legend_of(display.ax_)


@pytest.mark.parametrize("kind", ["count", "zero-inflated"])
def test_bands_over_point_masses_hold_at_least_their_share(kind):
    x, y, dist = simulate(kind, 10_000, hidden=1)
    display = draw(y, dist, x=x)
    assert 0.89 < share_inside(display.bands_[0], x, y, slack=1e-6) < 0.97
    assert display.quantiles.min(axis=None) == 0


def test_a_steep_trend_does_not_widen_a_pooled_band():
    x = np.linspace(0, 1, 1000)
    quantiles = draw(None, Normal(1000 * x, 1), x=x, n_bins=5).quantiles
    assert_allclose(quantiles[0.95] - quantiles[0.05], 2 * stats.norm.ppf(0.95), rtol=0.01)


def test_a_long_tail_does_not_make_the_band_zigzag():
    rng = np.random.default_rng(0)
    display = draw(None, Normal(rng.normal(size=3000), 0.1), x=rng.lognormal(size=3000))
    assert display.quantiles[0.5].iloc[1:-1].abs().max() < 0.7


def test_a_pooled_band_follows_a_long_tail_to_its_end():
    rng = np.random.default_rng(0)
    x = rng.lognormal(size=3000)
    quantiles = draw(None, Normal(x, x * rng.uniform(0.19, 0.21, 3000)), x=x, n_bins=20).quantiles
    assert_allclose(quantiles.index[[0, -1]], [x.min(), x.max()])
    assert_allclose(quantiles.iloc[-1], x.max() * stats.norm.ppf(LEVELS, 1, 0.2), rtol=0.03)


def test_bins_are_joined_even_without_points():
    x, _, dist = simulate("continuous", 200, hidden=2)
    display = draw(None, dist, x=x)
    assert len(display.bands_[0].get_paths()) == 1
    assert display.scatter_ is None


@pytest.mark.parametrize("levels", [["north", "south"], [1, 2], [False, True]])
def test_levels_and_gaps_get_boxes_of_their_mixtures(levels):
    x, rates = pd.Series([*levels, None] * 2, dtype=object), np.array([2, 10, 40, 6, 30, 50])
    display, k = draw(rates, Poisson(rates), x=x), np.arange(100)[:, None, None]
    cdf = stats.poisson.cdf(k, rates.reshape(2, 3)).mean(axis=1)
    assert_array_equal(display.quantiles, (cdf[..., None] < LEVELS).sum(axis=0))
    assert len(display.bands_[0].get_paths()) == 2
    assert not (display.ax_.get_yticks() % 1).any()
    (side,) = display.ax_.child_axes
    assert ticks_of(side.xaxis) == ["missing"]
    assert_array_equal(side.collections[0].get_offsets()[:, 1], [40, 50])


@pytest.mark.parametrize("kind", NUMBERS)
def test_one_row_is_one_box(kind):
    x, y, dist = simulate(kind, 1)
    display = draw(y, dist, x=x)
    assert share_inside(display.bands_[1], x, dist.median(), slack=1e-6) == 1
    assert_allclose(display.scatter_.get_offsets(), [[x[0], y[0]]])


def test_predicted_directions_either_side_of_north_lie_together():
    loc = np.linspace(-60, 60, 50)
    display = draw(None, VonMises(loc, 8, period=360))
    assert_allclose(display.quantiles.index, loc)
    assert display.ax_.get_ylim() == (0, 360)


def test_a_forecast_has_a_band_and_no_points():
    days = pd.date_range("2024-03-01", periods=40, tz="Europe/Paris", name="day")
    loc = np.arange(40.0) % 7
    display = draw(np.where(np.arange(40) < 30, loc, np.nan), Normal(loc, 1), x=days)
    assert display.quantiles.index.equals(days.tz_localize(None))
    assert_allclose(display.line_.get_ydata(), loc)
    assert len(display.scatter_.get_offsets()) == 30


@pytest.mark.parametrize(
    ("container", "feature", "label"),
    [
        (pd.DataFrame, "age", "age"),
        (pl.from_pandas, -1, "age"),
        (np.asarray, 1, "x1"),
        (sparse.csr_matrix, 1, "x1"),
    ],
)
def test_the_feature_is_found_in_any_table(container, feature, label):
    x, y, dist = simulate("continuous", 30)
    X = container(pd.DataFrame({"idle": 0.0, "age": x}))
    display = PredictionBandDisplay.from_estimator(Formula(lambda X: dist), X, y, feature=feature)
    assert_allclose(display.observed.index, x)
    assert (display.ax_.get_xlabel(), display.ax_.get_ylabel()) == (label, "outcome")


@pytest.mark.parametrize("names", [["heat", "visits"], None], ids=["named", "numbered"])
def test_one_output_of_several(names):
    y = pd.DataFrame({"heat": [0.5, 1.5], "visits": [3, 4]})
    display = draw(y, Joint([Normal([0, 1], 1), Poisson([2, 3])], names), output=1)
    assert display.observed.tolist() == [3, 4]
    assert display.ax_.get_ylabel() == "visits"


def test_the_users_style_wins():
    display = draw([0, 1], Normal([0, 1], 1), line_kw={"lw": 5}, band_kw={"alpha": 0.7})
    assert display.line_.get_linewidth() == 5
    assert display.bands_[0].get_alpha() == 0.7


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"coverage": 90}, "between 0 and 1"),
        ({"n_bins": 0}, "n_bins must be"),
        ({"subsample": 0.5}, "subsample must be"),
        ({"x": [1]}, "each of 2 rows"),
        ({"x": [1, np.inf]}, "holds infinity"),
        ({"dist": np.zeros(2)}, "order of the arguments"),
        ({"dist": Bernoulli([0.1, 0.9])}, "no band to draw"),
        ({"dist": Joint([Normal(0, 1), Normal(0, 1)])}, "several outputs"),
    ],
)
def test_bad_input_is_refused(change, message):
    with pytest.raises(ValueError, match=message):
        draw(**{"y_true": [0, 1], "dist": Normal([0, 1], 1)} | change)


@pytest.mark.parametrize("n", [12, 500])
@pytest.mark.parametrize("wild", [1e6, -1e6])
def test_one_wild_value_is_marked_on_the_edge_and_leaves_the_scale_alone(n, wild):
    x, y, dist = simulate("continuous", n)
    clean = draw(y, dist, x=x).ax_
    display = draw(y.mask(y == y.sort_values().iloc[n // 2], wild), dist, x=x)
    assert_allclose(display.ax_.get_ylim(), clean.get_ylim())
    assert f"1 off the scale, to {wild:.4g}" in legend_of(display.ax_)
    assert len(display.scatter_.get_offsets()) == n


def test_points_that_all_miss_the_band_stay_in_view():
    x, y, dist = simulate("continuous", 200)
    assert draw(y + 100, dist, x=x).ax_.get_ylim()[1] > y.max() + 100


@pytest.mark.parametrize("feature", [True, False])
def test_one_wild_row_leaves_the_horizontal_axis_alone(feature):
    x = np.r_[np.linspace(0, 10, 199), 99_999]
    ax = draw(x, Normal(x, 1), x=x if feature else None).ax_
    assert max(*ax.get_xlim(), *ax.get_ylim()) < 15
    assert ax.get_xlabel().endswith("(1 off the scale, to 99999)")


def test_one_wild_interval_is_marked_on_the_edge():
    dist = Normal(0, np.where(np.arange(100) == 7, 1e5, 1))
    ax = draw(None, dist, x=pd.date_range("2024", periods=100)).ax_
    assert 1.6 < max(np.abs(ax.get_ylim())) < 3
    assert "Band off the scale, to 1.645e+05" in legend_of(ax)


def test_bins_follow_the_seasons_of_a_long_series():
    rng, days = np.random.default_rng(0), np.arange(14 * 365)
    mean = 5 * np.sin(2 * np.pi * days / 365) + rng.normal(0, 0.2, len(days))
    y = rng.normal(mean, 1.5)
    (band,) = draw(y, Normal(mean, 1.5), x=days, coverage=0.9).bands_
    assert share_inside(band, days, y) == pytest.approx(0.9, abs=0.015)
