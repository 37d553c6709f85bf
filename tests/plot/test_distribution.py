"""`Distribution.plot`."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from skprob.distributions import (
    Bernoulli,
    Categorical,
    Gamma,
    GaussianMixture,
    Joint,
    MultivariateNormal,
    Normal,
    PlackettLuce,
    Poisson,
    VonMises,
    ZeroInflated,
)
from tests.plot.pictures import legend_of, ticks_of
from tests.random_distributions import MAKERS, Draw

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")


@pytest.mark.slow
@pytest.mark.parametrize("case", MAKERS)
def test_every_distribution_is_drawn_on_labelled_axes(case):
    for n in 1, 8:
        for ax in np.ravel(MAKERS[case](Draw(0, n)).plot()):
            assert ax.has_data()
            assert ax.get_xlabel()
            assert ax.get_ylabel()


def test_one_row_shows_its_density_and_its_interval():
    ax = Normal(1000, 100).plot()
    x, height = ax.lines[0].get_data()
    assert_allclose(height, stats.norm.pdf(x, 1000, 100))
    assert np.ptp(stats.norm.cdf(x, 1000, 100)) > 0.99
    assert legend_of(ax) == ["90% interval: 836 to 1,164"]
    shaded = ax.collections[-1].get_paths()[0].vertices[:, 0]
    assert_allclose([shaded.min(), shaded.max()], stats.norm.interval(0.9, 1000, 100), atol=2)


def test_counts_are_bars_at_whole_numbers():
    ax = Poisson(2).plot()
    at, heights = np.transpose([(bar.get_center()[0], bar.get_height()) for bar in ax.patches])
    assert_allclose(heights, stats.poisson.pmf(at.round(), 2))
    assert heights.sum() > 0.99
    assert legend_of(ax) == ["90% interval: 0 to 5"]
    assert not (ax.get_xticks() % 1).any()


@pytest.mark.parametrize(
    ("base", "height"),
    [(Gamma(3, 1), stats.gamma(3).pdf), (Poisson(300), stats.poisson(300).pmf)],
    ids=["amounts", "large counts"],
)
def test_extra_zeros_have_a_scale_of_their_own(base, height):
    ax = ZeroInflated(0.4, base).plot()
    x, drawn = ax.lines[0].get_data()
    assert_allclose(drawn, 0.6 * height(x))
    assert drawn.max() > ax.get_ylim()[1] / 2

    ZeroInflated(0.1, base).plot(ax)
    _, masses = ax.figure.axes
    assert_allclose([dots.get_xydata()[0] for dots in masses.lines], [[0, 0.4], [0, 0.1]])


def test_a_direction_fills_one_turn_and_its_interval_wraps():
    ax = VonMises(350, 8, period=360).plot()
    x, height = ax.lines[0].get_data()
    assert_allclose(height, np.radians(stats.vonmises.pdf(np.radians(x - 350), 8)))
    assert ticks_of(ax.xaxis) == ["0", "90", "180", "270", "360"]
    assert len(ax.collections[-1].get_paths()) == 2


def test_a_narrow_peak_is_drawn_to_its_height():
    ax = GaussianMixture([0.5, 0.5], [0, 1000], [1, 0.01]).plot()
    assert_allclose(ax.lines[0].get_ydata().max(), stats.norm.pdf(0, scale=0.01) / 2, rtol=0.01)


def test_a_second_curve_leaves_room_for_the_first():
    ax = Normal(0, 5).plot(Normal(0, 1).plot(label="before"), label="after")
    assert ax.get_ylim()[1] > stats.norm.pdf(0)
    assert legend_of(ax) == ["before", "before, 90% interval: -1.64 to 1.64", "after"]


def test_of_many_rows_a_few_span_the_predictions():
    loc = np.random.default_rng(0).uniform(0, 100, 100_000)
    ax = Normal(loc, 1).plot()
    rows = [int(label.removeprefix("Row ")) for label in legend_of(ax)]
    assert_allclose(loc[rows], [10, 30, 50, 70, 90], atol=3)
    peaks = [line.get_xdata()[line.get_ydata().argmax()] for line in ax.lines]
    assert_allclose(peaks, loc[rows], atol=0.01)
    assert ax.get_legend().get_title().get_text() == "5 of 100,000 rows"


def test_classes_are_bars_for_one_row_and_a_table_for_several():
    dist = Bernoulli([0.25, 0.999], ["no", "yes"], index=["shop", "stall"])
    bars, table = dist[0].plot(), dist.plot()
    assert_allclose([bar.get_height() for bar in bars.patches], [0.75, 0.25])
    assert ticks_of(bars.xaxis) == ticks_of(table.xaxis) == ["no", "yes"]
    assert ticks_of(table.yaxis) == ["shop", "stall"]
    assert [text.get_text() for text in table.texts] == ["75%", "25%", "<1%", ">99%"]


def test_of_many_classes_the_likeliest_are_drawn():
    ax = Categorical(np.arange(200) / np.arange(200).sum()).plot()
    assert ticks_of(ax.xaxis) == [str(k) for k in range(188, 200)]
    assert "12 likeliest of 200" in ax.get_xlabel()


def test_a_ranking_shows_each_items_chance_of_each_place():
    ax = PlackettLuce(np.log([0.2, 0.5, 0.3]), names=list("abc")).plot()
    assert ticks_of(ax.yaxis) == list("bca")
    assert_allclose(ax.collections[0].get_array().reshape(3, 3)[:, 0], [0.5, 0.3, 0.2], atol=0.015)


@pytest.mark.parametrize("logits", [np.linspace(0.3, -0.3, 6), np.r_[6, np.linspace(1, -1, 9)]])
def test_shades_tell_ranks_apart_in_an_even_race_and_behind_a_sure_winner(logits):
    mesh = PlackettLuce(logits).plot().collections[0]
    last_item = np.clip(mesh.norm(mesh.get_array().reshape(len(logits), -1)[-1]), 0, 1)
    assert last_item[-1] - last_item[1] > 0.6


def test_shades_do_not_make_much_of_a_tie():
    mesh = PlackettLuce(np.zeros(5)).plot().collections[0]
    assert np.ptp(mesh.norm(mesh.get_array())) < 0.35


def test_an_ellipse_holds_its_share_of_the_chosen_pair():
    dist = MultivariateNormal([0, 1, 2], Draw(0, 1).tril(3), list("uvw"))
    ax = dist.plot(output=["w", "u"])
    offsets, cov = ax.lines[0].get_xydata() - [2, 0], dist.cov()[0][np.ix_([2, 0], [2, 0])]
    assert_allclose((offsets @ np.linalg.inv(cov) * offsets).sum(axis=1), stats.chi2.ppf(0.9, 2))
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("w", "u")


PAIR = Joint({"heat": Normal(0, 1), "visits": Poisson(2)})


def test_each_output_has_a_panel():
    assert [ax.get_xlabel() for ax in PAIR.plot()] == ["heat", "visits"]
    assert PAIR.plot(output=1).get_xlabel() == "visits"
    with pytest.raises(ValueError, match=r"needs 2 matplotlib Axes.*output="):
        PAIR.plot(plt.gca())


@pytest.mark.parametrize(
    ("dist", "options", "message"),
    [
        (Normal(0, 1)[:0], {}, "no rows"),
        (Normal(0, 1), {"max_rows": 0}, "max_rows must be a positive integer"),
        (Normal(0, 1), {"output": "heat"}, "y has only one"),
        (PAIR, {"output": []}, "output is empty"),
    ],
)
def test_bad_input_is_refused(dist, options, message):
    with pytest.raises(ValueError, match=message):
        dist.plot(**options)
