"""`DistributionCalibrationDisplay`."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit
from sklearn.calibration import calibration_curve

from skprob.distributions import Bernoulli, Normal, PlackettLuce, ZeroInflated
from skprob.plot import DistributionCalibrationDisplay
from tests.plot.pictures import KINDS, NUMBERS, Formula, legend_of, simulate

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")

draw = DistributionCalibrationDisplay.from_predictions


@pytest.mark.parametrize("kind", KINDS)
def test_the_true_model_lies_on_the_diagonal_at_100_000_rows(kind):
    _, y, dist = simulate(kind, 100_000)
    display = draw(y, dist)
    assert_allclose(*display.line_.get_data(), atol=0.02)
    if kind in NUMBERS:
        assert_allclose(display.histogram_.get_data().values, 1, atol=0.06)


def test_a_halved_scale_shows_as_a_u_and_low_coverage():
    x, y, truth = simulate("continuous", 5000)
    dist = Normal(truth.loc, truth.scale / 2)
    display = DistributionCalibrationDisplay.from_estimator(Formula(lambda X: dist), x, y)
    heights, _ = np.histogram(stats.norm.cdf(y, dist.loc, dist.scale), 20, (0, 1), density=True)
    assert_allclose(display.histogram_.get_data().values, heights)
    asked, got = map(np.asarray, display.line_.get_data())
    assert_allclose(got, 2 * stats.norm.cdf(stats.norm.ppf(0.5 + asked / 2) / 2) - 1, atol=0.02)


def test_one_row_on_a_point_mass_is_spread_over_its_levels():
    dist = ZeroInflated(0.5, NUMBERS["zero-inflated"](1.0).base)
    assert_allclose(draw([0], dist, n_bins=4).histogram, [0.5, 0.5, 0, 0])


def test_the_grey_range_is_binomial():
    _, y, dist = simulate("continuous", 400)
    heights = draw(y, dist).axes_[0].collections[0].get_paths()[0].vertices[:, 1]
    assert_allclose(np.unique(heights), np.array(stats.binom.interval(0.95, 400, 0.1)) / 40)


@pytest.mark.parametrize(
    ("kind", "pos_label", "checked"),
    [("two classes", None, "yes"), ("two classes", "no", "no"), ("three classes", "c", "c")],
)
def test_the_reliability_curve_agrees_with_scikit_learn(kind, pos_label, checked):
    _, y, dist = simulate(kind, 500)
    display = draw(y, dist, pos_label=pos_label)
    observed, predicted = calibration_curve(y == checked, dist.pmf(checked), n_bins=10)
    assert_allclose(display.line_.get_data(), [predicted, observed])
    assert display.ax_.get_xlabel() == f"Predicted P(outcome = {checked})"


@pytest.mark.parametrize("pos_label", [0, 1])
def test_a_rare_event_fills_the_picture_and_shows_a_doubled_risk(pos_label):
    rng = np.random.default_rng(0)
    risk = expit(rng.normal(-4.7, 0.5, 200_000))
    display = draw(rng.binomial(1, risk), Bernoulli(2 * risk), pos_label=pos_label)
    predicted, observed, rows = display.curve.to_numpy().T
    assert len(rows) == 10
    assert display.histogram.max() < 0.4
    ratio = observed / predicted if pos_label else (1 - observed) / (1 - predicted)
    assert_allclose(ratio[rows > 10_000], 0.5, atol=0.1)
    places = (display.ax_.transScale + display.ax_.transLimits).transform(
        np.c_[predicted, observed]
    )
    assert 0 < places.min() < places.max() < 1
    assert np.ptp(places[:, 0]) > 0.4


@pytest.mark.parametrize("risk", [0.0, 0.01, 1.0])
def test_one_risk_for_all_rows_is_one_point(risk):
    display = draw(np.arange(200) < 2, Bernoulli(np.full(200, risk), [False, True]))
    assert_allclose(display.line_.get_data(), [[risk], [0.01]])


def test_a_second_model_widens_the_picture_of_a_rare_event():
    y, rare = np.arange(1000) % 100 == 0, Bernoulli(np.linspace(0.005, 0.015, 1000), [False, True])
    first = draw(y, rare)
    assert first.ax_.get_xlim()[1] < 0.1
    assert draw(y, Bernoulli(0.5, [False, True]), ax=first.axes_).ax_.get_xlim()[1] > 0.5


@pytest.mark.parametrize("kind", ["count", "three classes"])
def test_weights_equal_repeated_rows(kind):
    _, y, dist = simulate(kind, 60)
    weights = np.arange(60) % 3
    rows = np.repeat(np.arange(60), weights)
    weighted, repeated = draw(y, dist, sample_weight=weights), draw(y.to_numpy()[rows], dist[rows])
    assert_allclose(weighted.histogram, repeated.histogram)
    assert_allclose(weighted.line_.get_data(), repeated.line_.get_data())


def test_a_second_model_shares_the_reference():
    _, y, dist = simulate("continuous", 50)
    display = draw(y, Normal(0, 1), name="guess", ax=draw(y, dist, name="truth").axes_)
    assert legend_of(display.ax_) == ["Calibrated", "95% range if calibrated", "truth", "guess"]


def test_one_axes_gets_one_panel():
    display = draw([0, 1], Normal(0, 1), ax=plt.gca())
    assert display.histogram_ is None
    assert display.ax_.get_ylabel() == "Share of rows inside"
    assert display.plot(kind="histogram").line_ is None
    assert display.ax_.get_xlabel() == "PIT of y"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"kind": "pit"}, "kind must be one of"),
        ({"n_bins": 0}, "n_bins must be"),
        ({"pos_label": 1}, "y holds numbers"),
        ({"y_true": [0, np.nan]}, "missing or infinite"),
        ({"dist": Bernoulli(0.5), "pos_label": "yes"}, "pos_label must be one of"),
        ({"dist": Bernoulli(0.5, ["no", "yes"])}, "none of the classes"),
        ({"dist": PlackettLuce([0, 1]), "y_true": pd.DataFrame([[1, 2]])}, "not a ranking"),
    ],
)
def test_bad_input_is_refused(change, message):
    with pytest.raises(ValueError, match=message):
        draw(**{"y_true": [0, 1], "dist": Normal([0, 1], 1)} | change)
