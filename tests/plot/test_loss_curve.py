"""`LossCurveDisplay`."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.compose import TransformedTargetRegressor
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from skprob import GaussianNLLRegressor
from skprob.plot import LossCurveDisplay
from tests.linear_table import GLM, X, tiny, y
from tests.plot.pictures import legend_of

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

draw = LossCurveDisplay.from_estimator


def test_the_curves_are_those_of_the_model_inside_the_wrappers():
    search = GridSearchCV(make_pipeline(tiny().set_params(early_stopping=True)), {}, cv=2).fit(
        X, y.rename("rent")
    )
    display, model = draw(FrozenEstimator(search)), search.best_estimator_[-1]
    train, held_out = display.lines_
    assert_array_equal(train.get_data(), [model.loss_curve_epochs_, model.loss_curve_])
    assert_array_equal(held_out.get_ydata(), model.validation_loss_curve_)
    assert display.ax_.get_ylabel() == "NLL of rent (nats a row)"


def test_the_lowest_held_out_loss_is_marked():
    display = LossCurveDisplay(epochs=[1, 2, 3], train=[3, 2, 1], validation=[3, 2.5, 2.7]).plot()
    assert display.lines_[1].get_markevery() == [1]
    assert legend_of(display.ax_) == ["Training", "Held out (lowest 2.500)"]


def test_an_exact_fit_of_a_transformed_target_says_so():
    ax = draw(TransformedTargetRegressor(GaussianNLLRegressor(**GLM)).fit(X, y)).ax_
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("Iteration", "NLL of transformed y (nats a row)")
    assert legend_of(ax) == ["Training"]


def test_a_model_without_curves_is_refused():
    with pytest.raises(NotFittedError):
        draw(tiny())
    with pytest.raises(ValueError, match="LinearRegression holds no skprob loss curve"):
        draw(LinearRegression().fit(X, y))


def test_one_wild_loss_does_not_flatten_the_curve():
    losses = np.r_[1e5, 1 + 1 / np.arange(1, 40)]
    ax = LossCurveDisplay(epochs=np.arange(40), train=losses).plot().ax_
    assert ax.get_ylim()[1] < 2.5
    assert "1 off the scale, to 1e+05" in legend_of(ax)
