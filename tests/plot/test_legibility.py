"""What all the pictures share: the user's names as plain text, and no reliance on colour."""

import subprocess
import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from skprob import CategoricalClassifier
from skprob.distributions import MultivariateNormal, Normal, PlackettLuce
from skprob.plot import (
    DistributionCalibrationDisplay,
    LossCurveDisplay,
    ParameterDependenceDisplay,
    PredictionBandDisplay,
)
from tests.linear_table import TINY, tiny
from tests.plot.pictures import KINDS, simulate, texts

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

# A formula, a tag, a formula that cannot be parsed, and a name that legends would skip.
NAMES = ["$x$", "<script>", r"$\no{$", "_id"]
X = pd.DataFrame({"$x$": np.linspace(0, 1, 60), "<script>": NAMES * 15})
y = pd.Series(np.sin(np.arange(60)), name="$y$")
labels = X["<script>"].rename("$y$")


def regressor():
    return tiny().fit(X, y)


def classifier():
    return CategoricalClassifier(**TINY).fit(X, labels)


PICTURES = {
    "densities": (lambda: regressor().predict_dist(X[:4].set_axis(NAMES)).plot(), ["$y$", *NAMES]),
    "bars": (lambda: classifier().predict_dist(X[:1]).plot(), ["$y$", *NAMES]),
    "table": (lambda: classifier().predict_dist(X[:2].rename_axis("$i$")).plot(), ["$i$", *NAMES]),
    "ranking": (lambda: PlackettLuce([0, 1, 2, 3], NAMES).plot(), NAMES),
    "ellipse": (lambda: MultivariateNormal([0, 0], np.eye(2), NAMES[:2]).plot(), NAMES[:2]),
    "band": (
        lambda: PredictionBandDisplay.from_estimator(regressor(), X, y),
        ["$y$", "Predicted median of $y$"],
    ),
    "boxes": (
        lambda: PredictionBandDisplay.from_estimator(regressor(), X, y, feature="<script>"),
        ["$y$", *NAMES],
    ),
    "PIT": (
        lambda: DistributionCalibrationDisplay.from_estimator(regressor(), X, y, name="_$m$"),
        ["PIT of $y$", "Central interval for $y$", "_$m$"],
    ),
    "reliability": (
        lambda: DistributionCalibrationDisplay.from_estimator(
            classifier(), X, labels, pos_label="<script>"
        ),
        ["Predicted P($y$ = <script>)"],
    ),
    "dependence": (
        lambda: ParameterDependenceDisplay.from_estimator(classifier(), X, "$x$"),
        ["Probability of $y$", *NAMES],
    ),
    "loss": (
        lambda: LossCurveDisplay.from_estimator(regressor(), name="_$m$"),
        ["NLL of $y$ (nats a row)", "_$m$, training"],
    ),
}


@pytest.mark.parametrize("picture", PICTURES)
def test_names_are_shown_as_they_are(picture):
    draw, expected = PICTURES[picture]
    draw()
    assert texts(plt.gcf()) >= set(expected)


def test_names_gain_no_backslash_where_formulas_are_off():
    with plt.rc_context({"text.parse_math": False}):
        assert texts(Normal(np.arange(4), 1, index=NAMES).plot().figure) >= set(NAMES)


def three_models(draw):
    return [draw(name=name, ax=plt.gca()) for name in "abc"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "draw",
    [
        lambda: Normal(np.arange(5), 1).plot(),
        lambda: ParameterDependenceDisplay.from_estimator(classifier(), X, "$x$"),
        lambda: ParameterDependenceDisplay.from_estimator(classifier(), X, "<script>"),
        lambda: three_models(DistributionCalibrationDisplay.from_predictions(y, Normal(0, 1)).plot),
        lambda: three_models(LossCurveDisplay.from_estimator(regressor()).plot),
    ],
    ids=["densities", "dependence", "dependence on levels", "calibration", "loss"],
)
def test_lines_differ_without_colour(draw):
    with plt.rc_context({"axes.prop_cycle": plt.cycler(color=["black"])}):
        draw()
        handles = plt.gca().get_legend().legend_handles
        looks = {swatch(handle) for handle in handles}
    assert len(looks) == len(handles) >= 4


def swatch(handle):
    """The pixels of a legend's sample of a line; a shaded area is simply itself."""
    if not isinstance(handle, plt.Line2D):
        return handle
    figure, line = plt.figure(figsize=(0.5, 0.2)), plt.Line2D([0.2, 0.8], [0.5, 0.5])
    line.update_from(handle)
    figure.add_artist(line).set_transform(figure.transFigure)
    figure.canvas.draw()
    return bytes(figure.canvas.buffer_rgba())


@pytest.mark.slow
@pytest.mark.parametrize("n", [1, 100_000])
@pytest.mark.parametrize("kind", KINDS)
def test_nothing_is_cut_off_at_the_edge(kind, n):
    x, y, dist = simulate(kind, n)
    dist.plot()
    DistributionCalibrationDisplay.from_predictions(y, dist)
    if hasattr(dist, "quantile"):
        PredictionBandDisplay.from_predictions(y, dist, x=x.where(x < 3.9))
    for figure in map(plt.figure, plt.get_fignums()):
        figure.draw_without_rendering()
        assert all(figure.bbox_inches.contains(*at) for at in figure.get_tightbbox().corners())


@pytest.mark.slow
def test_without_matplotlib_the_error_names_the_extra():
    script = """
import sys
sys.modules["matplotlib"] = None
from skprob.distributions import Normal
Normal(0, 1).plot()
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "pip install 'skprob[plot]'" in run.stderr.splitlines()[-1]
