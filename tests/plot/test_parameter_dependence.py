"""`ParameterDependenceDisplay`."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, stats
from scipy.special import expit
from sklearn.inspection import partial_dependence

from skprob import HeteroscedasticRegressor
from skprob.distributions import Joint, Normal, Poisson, StudentT, VonMises
from skprob.plot import ParameterDependenceDisplay
from tests.plot.pictures import KINDS, Formula, legend_of, ticks_of
from tests.town_table import SMALL, X, y

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")

draw = ParameterDependenceDisplay.from_estimator
TRUTH = Formula(lambda X: Normal(2 * X["slope"] + (X["town"] == "south"), np.exp(X["spread"])))
AGES = pd.DataFrame({"age": np.linspace(0, 4, 100_000)})


def by_age(kind):
    return Formula(lambda X: KINDS[kind](X["age"].to_numpy()))


def test_each_parameter_has_a_panel_with_its_true_dependence():
    display = draw(TRUTH, X[:100], "spread")
    loc, scale = display.lines_
    assert_allclose(loc.get_ydata(), TRUTH.predict_dist(X[:100]).loc.mean())
    assert_allclose(scale.get_ydata(), np.exp(scale.get_xdata()))
    assert [ax.get_ylabel() for ax in display.axes_] == ["loc of y", "scale of y"]
    assert [ax.get_xlabel() for ax in display.axes_] == ["spread", "spread"]


@pytest.mark.parametrize("container", [pd.DataFrame, pl.from_pandas])
@pytest.mark.parametrize(("feature", "grid"), [("slope", [-0.5, 0.5]), ("town", None)])
def test_the_mean_agrees_with_scikit_learn(container, feature, grid):
    model, rows = HeteroscedasticRegressor(**SMALL | {"max_iter": "auto"}), X[:50]
    model.fit(X[:500], y[:500].rename("rent"))
    display = draw(model, container(rows), feature, parameter="mean", grid=grid)
    means = display.average["mean of rent"]["mean"]
    assert_allclose(
        means, [model.predict(rows.assign(**{feature: at})).mean() for at in means.index]
    )
    if grid is None:
        expected = partial_dependence(model, rows, ["town"], categorical_features=["town"])
        assert_allclose(means, expected.average[0])


@pytest.mark.parametrize("container", [np.asarray, np.ndarray.tolist, sparse.coo_matrix])
def test_a_column_of_a_matrix_is_varied(container):
    model = Formula(lambda X: Poisson(X @ np.array([1, 10, 100])))
    display = draw(model, container(np.array([[1.0, 1, 1], [3, 2, 1]])), 1)
    assert_allclose(display.lines_[0].get_data(), [[1, 2], [112, 122]])


def test_quantiles_share_a_panel_and_a_function_gets_its_own():
    def chance_of_loss(dist):
        return dist.cdf(0)

    display = draw(by_age("continuous"), AGES, "age", parameter=[0.1, 0.9, chance_of_loss])
    age = display.lines_[0].get_xdata()
    truth = stats.norm(3 * age, 0.5 + age / 4)
    expected = [truth.cdf(0), truth.ppf(0.9), truth.ppf(0.1)]
    assert_allclose([line.get_ydata() for line in display.lines_], expected, atol=1e-12)
    assert display.axes_[0].get_ylabel() == "chance_of_loss"
    assert legend_of(display.axes_[1]) == ["90% quantile", "10% quantile"]


@pytest.mark.parametrize(
    ("kind", "label", "truth"),
    [
        ("count", "mu of y", np.exp),
        ("zero-inflated", "zero_prob of y", lambda age: expit(1 - age)),
        ("two classes", "P(y = yes)", lambda age: expit(2 * age - 4)),
    ],
)
def test_one_row_and_100_000_give_the_same_line(kind, label, truth):
    for rows, grid in (AGES, None), (AGES[:1], [0, 1, 2]):
        display = draw(by_age(kind), rows, "age", grid=grid)
        age, drawn = display.lines_[0].get_data()
        assert_allclose(drawn, truth(age))
        assert display.ax_.get_ylabel() == label


def test_directions_are_averaged_round_the_circle_and_never_jump():
    model = Formula(lambda X: VonMises(X["turn"] + X["offset"], 5, period=360))
    rows, grid = pd.DataFrame({"turn": 0, "offset": [-20, 20]}), np.arange(-45, 50, 10)
    display = draw(model, rows, "turn", parameter="loc", grid=grid)
    assert_allclose(display.average["loc of y"]["loc"], grid % 360)
    assert_allclose(np.nanmax(np.abs(np.diff(display.lines_[0].get_ydata()))), 10)


@pytest.mark.parametrize("n_values", [8, 1000])
@pytest.mark.parametrize("n", [60, 100, 5000])
def test_the_grid_covers_the_bulk_and_stops_at_the_99th_percentile(n, n_values):
    age = np.append(np.random.default_rng(0).integers(n_values, size=n - 1), 10**6)
    model = Formula(lambda X: Poisson(1 + X[:, 0]))
    grid, _ = draw(model, age[:, None], 0).lines_[0].get_data()
    assert np.percentile(age, 95) <= grid.max() <= np.percentile(age, 99)
    assert len(grid) >= min(n_values, 25)


@pytest.mark.parametrize(
    ("step", "n", "part"),
    [("D", 1_093, "dayofweek"), ("D", 1_200, "dayofweek"), ("h", 900, "hour"), ("MS", 450, "year")],
)
def test_a_grid_of_dates_does_not_beat_against_their_cycle(step, n, part):
    dates = pd.DataFrame({"day": pd.date_range("1980", periods=n, freq=step)})
    display = draw(Formula(lambda X: Poisson(1 + X["day"].dt.month)), dates, "day")
    (table,) = display.average.values()
    assert len(table) > 20
    if part == "year":
        assert (table.index.month.to_series().diff().dropna() % 12).isin([0, 11]).all()
    else:
        assert getattr(table.index, part).nunique() == 1
    weekday = f" ({table.index[0].day_name()}s)" * (part == "dayofweek")
    assert display.ax_.get_xlabel() == f"day{weekday}"


@pytest.mark.parametrize("most", [1, 2, 8])
def test_a_coarse_grid_of_dates_keeps_its_points(most):
    dates = pd.DataFrame({"day": pd.date_range("1980", periods=1_100)})
    model = Formula(lambda X: Poisson(1 + X["day"].dt.month))
    with warnings.catch_warnings(action="ignore"):  # A single point gets one.
        assert len(draw(model, dates, "day", grid_resolution=most).lines_[0].get_xdata()) == most


def test_a_rare_flag_keeps_both_of_its_values():
    flag = (np.arange(1000.0)[:, None] == 0) * 1.0
    display = draw(Formula(lambda X: Poisson(1 + X[:, 0])), flag, 0)
    assert_allclose(display.lines_[0].get_data(), [[0, 1], [1, 2]])


SIZES = ["low", "medium", "high"]
ORDERED = pd.DataFrame({"size": pd.Categorical(SIZES[::-1] * 2, SIZES, ordered=True)})
IN_ARROW = pa.table(ORDERED).to_pandas(types_mapper=pd.ArrowDtype)


@pytest.mark.parametrize("grid", [None, SIZES[::-1]])
@pytest.mark.parametrize(
    "rows",
    [
        ORDERED,
        pa.table(ORDERED),
        IN_ARROW,
        pl.DataFrame({"size": SIZES[::-1] * 2}, {"size": pl.Enum(SIZES)}),
    ],
)
def test_ordered_categories_keep_their_order_and_are_joined(rows, grid):
    model = Formula(lambda X: Poisson([1 + SIZES.index(str(size)) for size in X["size"]]))
    display = draw(model, rows, "size", grid=grid)
    assert ticks_of(display.ax_.xaxis) == SIZES
    assert_allclose(display.lines_[0].get_ydata(), [1, 2, 3])
    assert display.lines_[0].get_linestyle() == "-"


def test_levels_and_gaps():
    rows = X[:20].assign(slope=0.0, town=["south", "north", None, "north"] * 5)
    ax = draw(TRUTH, rows, "town", parameter="loc").ax_
    assert ticks_of(ax.xaxis) == ["north", "south"]
    assert_allclose(ax.lines[0].get_ydata(), [0, 1])
    assert_allclose(ax.child_axes[0].lines[0].get_ydata(), [0])


def test_the_legend_names_the_markers_in_the_side_panel():
    model = Formula(lambda X: KINDS["three classes"](X["age"].fillna(0).to_numpy()))
    ax = draw(model, AGES.where(AGES > 0.5), "age").ax_
    markers = [line.get_marker() for line in ax.child_axes[0].lines]
    assert [handle.get_marker() for handle in ax.get_legend().legend_handles] == markers
    assert len(set(markers)) == 3


def test_individual_lines_of_one_output():
    model = Formula(
        lambda X: Joint({"heat": Normal(0, X["a"]), "visits": Poisson(X["a"] * X["b"])})
    )
    rows = pd.DataFrame({"a": [1, 2], "b": [3, 5]})
    ax = draw(model, rows, "a", output="visits", kind="both").ax_
    assert_allclose([line.get_ydata() for line in ax.lines], [[3, 6], [5, 10], [4, 8]])
    assert ax.get_ylabel() == "rate of visits"


def test_a_picture_with_little_in_it_warns():
    with pytest.warns(UserWarning, match="only one value") as caught:
        draw(TRUTH, X[:1], "slope")
    assert caught[0].filename == __file__
    with pytest.warns(UserWarning, match="std of y is not finite"):
        draw(Formula(lambda X: StudentT(1.5 + X["age"], 0, 1)), AGES, "age", parameter="std")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"feature": "size"}, "no column 'size'"),
        ({"feature": 4}, "position below 4"),
        ({"X": X[:0]}, "no rows"),
        ({"parameter": "rate"}, "no parameter 'rate'.*'loc', 'scale'"),
        ({"parameter": 90.0}, "between 0 and 1"),
        ({"parameter": []}, "parameter is empty"),
        ({"parameter": len}, "a value for each"),
        ({"grid": []}, "grid must be a list"),
        ({"X": X.astype({"town": "category"}), "feature": "town", "grid": ["east"]}, "'east'"),
        ({"kind": "all"}, "kind must be one of"),
    ],
)
def test_bad_input_is_refused(change, message):
    with pytest.raises(ValueError, match=message):
        draw(**{"estimator": TRUTH, "X": X[:5], "feature": "slope"} | change)


def test_one_wild_row_does_not_flatten_the_other_rows_lines():
    rows = pd.DataFrame({"x": np.linspace(0, 1, 40), "z": np.r_[np.zeros(39), 1e6]})
    model = Formula(lambda X: Poisson(1 + X["x"] + X["z"]))
    ax = draw(model, rows, "x", kind="individual").ax_
    assert ax.get_ylim()[1] < 3
    assert legend_of(ax) == ["Rows off the scale, to 1e+06"]
