"""How one feature moves the predicted distribution."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.stats import circmean

from skprob._typing import Array
from skprob._warn import warn
from skprob._wrappers import predict_dist
from skprob.plot import _feature, _inputs, _style, _wild
from skprob.plot._measures import measure

Kind = Literal["average", "individual", "both"]

_MOST_LINES = 10
_MOST_INDIVIDUALS = 50
_MOST_MARKED = 15
_CYCLES = (1, 7, 364)  # days
_FEWEST_IN_STEP = 8


@dataclass(kw_only=True, eq=False, repr=False)
class ParameterDependenceDisplay:
    """The partial dependence of any parameter, summary or quantile on one feature.

    The feature is set to each value of a grid in every row, the other features stay as they are,
    and the predictions are averaged over the rows (round the circle, for a direction). Like any
    partial dependence it describes the model, not a cause, and it may ask about rows that could not
    occur if the features are related. If the feature has gaps, a panel at the side shows their
    effect. Ticks along the bottom mark the feature's deciles.

    Make one with `from_estimator`.

    Parameters
    ----------
    individual : dict of dict of DataFrame
        For each panel, by its axis label, and each line in it, by its name: a table with the grid
        as its index and a column for each row of X.
    periods : dict, optional
        One full turn, for each panel that shows a direction.
    deciles : Index, optional
        The feature's deciles.
    name : str, optional
        The model's name in the legend.

    Attributes
    ----------
    average : dict of DataFrame
        For each panel, the mean over the rows: the grid as the index and a column for each line.
    lines_ : list of Line2D
        The averages, panel by panel.
    axes_ : ndarray of Axes
        Every panel. Pass them as ``ax`` to draw another model over this one.
    ax_, figure_ : Axes, Figure
        The first panel, and its figure.
    """

    individual: dict[str, dict[Any, pd.DataFrame]]
    periods: Any = None
    deciles: pd.Index | None = None
    name: str | None = None

    def __post_init__(self) -> None:
        self.periods = self.periods or {}
        self.average = {
            key: _average(lines, self.periods.get(key)) for key, lines in self.individual.items()
        }

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        feature: Hashable,
        *,
        parameter: Any = None,
        output: Hashable = None,
        grid: Any = None,
        grid_resolution: int = 40,
        subsample: int | None = 500,
        random_state: Any = 0,
        kind: Kind = "average",
        name: str | None = None,
        ax: Any = None,
        **kwargs: Any,
    ) -> Self:
        """Vary one feature of these rows, and draw what a fitted estimator then predicts.

        Parameters
        ----------
        estimator : fitted estimator
            Anything that `skprob.predict_dist` accepts.
        X : DataFrame, array-like or sparse matrix of shape (n, n_features)
            The rows to average over. For a single row, also give `grid`.
        feature : str or int
            The column to vary, by name or else by position.
        parameter : str, float, callable or a list of them, optional
            What to draw: a parameter (``"scale"``, ``"base.rate"``), a summary (``"mean"``,
            ``"median"``, ``"mode"``, ``"std"``, ``"var"``, ``"entropy"``), a quantile level (0.9),
            or a function that takes the distribution and returns a number for each row. Each gets
            a panel, but levels share one. The default is every parameter; for a mixture, or a
            transformed or recalibrated target, three quantiles; for a ranker, the mean ranks. Of
            more than ten classes or items, the ten that move most are drawn.
        output : str or int, optional
            Which of several outputs to draw, by name or else by position.
        grid : array-like, optional
            The values to try. By default they are values found in X: every level (the 20 commonest
            at most), or numbers or dates spaced evenly from the 1st to the 99th percentile. Dates
            too far apart to trace a daily, weekly or yearly cycle keep to one point in it, as
            far as X has such dates.
        grid_resolution : int, default=40
            The most numbers or dates in the default grid.
        subsample : int or None, default=500
            The most rows to average over.
        random_state : int, Generator, RandomState or None, default=0
            Picks those rows.
        kind, name, ax, **kwargs
            As for `plot`.
        """
        _inputs.check_count("grid_resolution", grid_resolution)
        X = _feature.as_table(X, estimator)
        position = _feature.position_of(X, feature)
        column, deciles = _feature.column_of(X, position), None
        if column.empty:
            raise ValueError("There is nothing to draw, because X has no rows. Give one or more.")
        if grid is not None:
            column = _like(column, grid)
        values, rows = _feature.read_feature(column)
        at = _feature.coordinates(values)
        everything = grid is not None or _feature.has_levels(values)
        cycles = _CYCLES if isinstance(values, pd.DatetimeIndex) else ()
        picks = _grid(at, None if everything else grid_resolution, cycles)
        if grid is None and len(picks) == 1:
            warn(
                f"{column.name!r} has only one value in X, so the picture is a single point. Give "
                "the values to try with grid=."
            )
        if not everything and len(known := np.argsort(at)[: np.isfinite(at).sum()]) > _MOST_MARKED:
            deciles = values[known[np.arange(1, 10) * len(known) // 10]]

        if cycles and values[picks].dayofweek.nunique() == 1 < values.dayofweek.nunique():
            values = values.rename(f"{values.name} ({values[picks[0]].day_name()}s)")

        sample = _inputs.some_rows(X.shape[0], subsample, random_state)
        table = _feature.varied(X, sample, position, column.iloc[rows[picks]])
        measures = measure(predict_dist(estimator, table), parameter, output)
        individual = {}
        periods: dict[str, float] = {}
        for label, lines, period in measures:
            while label in individual:
                label += "′"
            individual[label] = {
                key: pd.DataFrame(line.reshape(len(picks), -1), values[picks], sample)
                for key, line in lines.items()
            }
            periods |= {label: period} if period else {}
            if not all(np.isfinite(line).all() for line in lines.values()):
                warn(
                    f"The {label} is not finite in some rows, which leaves gaps in its line. "
                    "Quantiles are always finite: try parameter=[0.05, 0.5, 0.95]."
                )
        display = cls(individual=individual, periods=periods, deciles=deciles, name=name)
        return display.plot(ax, kind=kind, **kwargs)

    def plot(
        self, ax: Any = None, *, kind: Kind = "average", name: str | None = None, **kwargs: Any
    ) -> Self:
        """Draw the picture.

        Parameters
        ----------
        ax : Axes or an array of them, optional
            One for each panel; a new figure by default.
        kind : {"average", "individual", "both"}, default="average"
            Draw the mean over the rows, a faint line for each of up to 50 rows, or both.
        name : str, optional
            The model's name in the legend.
        **kwargs
            Keywords for the averages, as for matplotlib's ``plot``.
        """
        _inputs.check_choice("kind", kind, ("average", "individual", "both"))
        remedy = f", or choose among {list(self.average)} with parameter="
        axes = _style.panels(ax, len(self.average), remedy)
        self.lines_: list[Any] = []
        for panel, label in zip(axes, self.average, strict=True):
            self._draw_panel(panel, label, kind, self.name if name is None else name, kwargs)
        self.axes_, self.ax_, self.figure_ = np.array(axes), axes[0], axes[0].figure
        return self

    def _draw_panel(self, ax: Axes, label: str, kind: Kind, name: str | None, kwargs: Any) -> None:
        average, period = self.average[label], self.periods.get(label)
        grid, count = average.index, average.shape[1]
        shown = np.sort(np.argsort(-average.std().to_numpy(), kind="stable")[:_MOST_LINES])
        for k in shown:
            key, tables = average.columns[k], list(self.individual[label].values())
            names = [] if name is None else [_style.plain(name)]
            names += [_style.brief(key)] if count > 1 else []
            look = _style.look(_style.next_number(ax), marked=True)
            style = _style.styled(look | {"label": _style.entry(", ".join(names))}, kwargs)
            if kind != "average":
                rows = _inputs.spread(np.arange(tables[k].shape[1]), _MOST_INDIVIDUALS)
                faint = {"color": style["color"], "linewidth": 0.6, "markersize": 2, "marker": "o"}
                faint |= {"alpha": max(0.25, 1 / len(rows)), "zorder": 1.5}
                each = tables[k].to_numpy()[:, rows]
                view = _wild.EVERYTHING if period or grid.hasnans else _wild.connected(each)
                with _wild.room_for(ax, view, _feature.coordinates(grid), each, "Rows"):
                    lines = _draw(ax, grid, each, period, faint)
                if kind == "individual":
                    lines[0].set_label(style["label"])
            if kind != "individual":
                self.lines_ += _draw(ax, grid, average.to_numpy()[:, [k]], period, style)

        if self.deciles is not None:
            at, bottom = _feature.coordinates(self.deciles), ax.get_xaxis_transform()
            ax.vlines(at, 0, 0.025, transform=bottom, color=_style.ink(), linewidth=0.8)
        _feature.label_axis(ax, grid)
        ax.set_ylabel(_style.plain(label))
        if period:
            _style.one_turn(ax.yaxis, period)
        title = f"{len(shown)} of {count:,}" if count > len(shown) else None
        _style.legend(ax, title=title, ncols=1 + (len(shown) > 5))


def _like(column: pd.Series, grid: Any) -> pd.Series:
    """The user's grid, as values of this column."""
    if np.ndim(grid) != 1 or not len(grid):
        raise ValueError(f"grid must be a list of one or more values to try; got {grid!r}.")
    values = pd.Series(list(grid), name=column.name)
    if isinstance(column.dtype, pd.CategoricalDtype):
        if len(unknown := values[values.notna() & ~values.isin(column.cat.categories)]):
            raise ValueError(
                f"{unknown.tolist()[0]!r} in grid is not a category of {column.name!r}. Choose "
                f"among {column.cat.categories.tolist()[:20]}."
            )
        return values.astype(column.dtype)
    return values.astype(column.dtype) if column.dtype.kind in "mM" else values


def _grid(at: Array, most: int | None, cycles: tuple[int, ...]) -> Array:
    """The positions of the distinct values, or `most` central ones, in order, then of a gap."""
    known, gaps = np.flatnonzero(np.isfinite(at)), np.flatnonzero(np.isnan(at))
    if most and len(known) > _MOST_MARKED:
        # Rounding inward keeps a wild value from pulling a percentile towards itself.
        low = np.percentile(at[known], 1, method="higher")
        high = np.percentile(at[known], 99, method="lower")
        known = known[(low <= at[known]) & (at[known] <= high)] if low < high else known
    values, first = np.unique(at[known], return_index=True)
    if most and len(values) > most:
        goals, step = np.linspace(values[0], values[-1], most, retstep=True)
        # Other steps would beat against a cycle, and draw a slower one that is not there.
        for cycle in (each for each in cycles if each / 3 < step):
            in_step = np.arange(values[-1], values[0], -cycle * np.ceil(step / cycle))[::-1]
            goals = in_step if len(in_step) >= _FEWEST_IN_STEP else goals
        first = first[np.unique(np.interp(goals, values, range(len(values))).round().astype(int))]
    return np.append(known[first], gaps[:1])


def _average(lines: dict[Any, pd.DataFrame], period: float | None) -> pd.DataFrame:
    tables = (table.where(np.isfinite(table)).to_numpy() for table in lines.values())
    means = [circmean(table, period, axis=1) if period else table.mean(axis=1) for table in tables]
    grid = next(iter(lines.values())).index
    return pd.DataFrame(np.column_stack(means), grid, pd.Index(list(lines), tupleize_cols=False))


def _draw(ax: Axes, grid: pd.Index, y: Array, period: float | None, style: Any) -> list[Any]:
    """A line for each column of y. The points of levels that have no order are not joined."""
    x = _feature.coordinates(grid)
    gaps, points = np.isnan(x), {"linestyle": "none"}
    if gaps.any():
        _feature.gap_panel(ax).plot(np.zeros(1), y[gaps], **style | points)
    x, y = x[~gaps], y[~gaps]
    if _feature.has_levels(grid) and not grid.ordered:
        return ax.plot(x, y, **style | points)
    y = np.unwrap(y, period=period, axis=0) if period else y
    if len(x) > _MOST_MARKED:
        # The legend keeps the marker if it is needed to read the side panel.
        unmarked: dict[str, Any] = {"markevery": []} if gaps.any() else {"marker": ""}
        style = style | unmarked
    return ax.plot(*_style.every_turn(x, y, period), **style)
