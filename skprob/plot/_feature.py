"""One column of X as a horizontal axis: numbers, dates or levels, with a side panel for gaps."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import matplotlib.dates as mdates
import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from scipy import sparse

from skprob._data import columns as col
from skprob._data.frames import as_frame_or_matrix, as_pandas, collected, is_records
from skprob._typing import Array
from skprob.plot._style import name_ticks, plain, tidy

_MOST_LEVELS = 20
_UNITS = {"days": 86_400, "hours": 3_600, "minutes": 60, "seconds": 1}


class Feature(NamedTuple):
    """Floats, dates or categories, named as their axis is, and the rows that they come from."""

    values: pd.Index
    rows: Array


def as_table(X: Any, estimator: Any = None) -> Any:
    """X in a form whose rows and columns can be picked."""
    if sparse.issparse(X):
        return X.tocsr()
    if is_records(X):
        return as_frame_or_matrix(X, getattr(estimator, "feature_names_in_", ()))
    if hasattr(X := collected(X), "columns"):
        return X
    table = np.asarray(X)
    if table.ndim != 2:
        raise ValueError(f"X must be a table of rows and columns; got shape {table.shape}.")
    return np.asarray(X, dtype=object) if table.dtype.kind in "SU" else table


def position_of(X: Any, feature: Hashable) -> int:
    """Find a column by its name or else by its position."""
    frame = X if isinstance(X, pd.DataFrame) else nw.from_native(X, pass_through=True)
    names, count = list(getattr(frame, "columns", [])), X.shape[1]
    if isinstance(feature, Hashable) and feature in names:
        return names.index(feature)
    if isinstance(feature, int | np.integer) and -count <= feature < count:
        return int(feature) % count
    named = f", or a name such as {names[:10]}" if names else ""
    raise ValueError(f"X has no column {feature!r}. Give one position below {count}{named}.")


def column_of(X: Any, position: int) -> pd.Series:
    if isinstance(X, pd.DataFrame):
        return as_series(X.iloc[:, position])
    if hasattr(X, "columns"):
        column = nw.from_native(X, eager_only=True)[:, position]
        return as_series(column.to_native()).rename(column.name)
    values = X[:, [position]].toarray()[:, 0] if sparse.issparse(X) else X[:, position]
    return pd.Series(values, name=f"x{position}")


def as_series(values: Any) -> pd.Series:
    """Any library's column, with its name and with the order of its categories."""
    if isinstance(values, pd.Series) and col.is_category(values):
        return values if values.dtype == "category" else _from_arrow(values)
    values = as_pandas(values)
    return pd.Series(values, name=getattr(values, "name", None))


def _from_arrow(column: pd.Series) -> pd.Series:
    return column.array.__arrow_array__().to_pandas().set_axis(column.index).rename(column.name)


def varied(X: Any, rows: Array, position: int, grid: pd.Series) -> Any:
    """These rows of X, once for each value of the grid, with that value in one column."""
    rows, values = np.tile(rows, len(grid)), grid.repeat(len(rows)).reset_index(drop=True)
    if isinstance(X, pd.DataFrame):
        table = X.iloc[rows].reset_index(drop=True)
        table.isetitem(position, values)
        return table
    if hasattr(X, "columns"):
        frame = nw.from_native(X, eager_only=True)
        old, new = frame[:, position], values.astype(object).where(values.notna(), None).tolist()
        dtype = old.dtype if old.dtype == nw.Enum else None
        series = nw.new_series(old.name, new, dtype, backend=frame.implementation)
        return frame[rows].with_columns(series).to_native()
    stack = sparse.hstack if sparse.issparse(X) else np.hstack
    table, column = X[rows], values.to_numpy()[:, None]
    middle = sparse.csr_matrix(column) if sparse.issparse(X) else column
    return as_table(stack([table[:, :position], middle, table[:, position + 1 :]]))


def read_feature(column: pd.Series) -> Feature:
    """Read a column by what it holds, whatever its dtype. Of many levels, keep the commonest."""
    name = "x" if column.name in (None, "") else str(column.name)
    column = col.with_dates_parsed(column)
    if pd.api.types.infer_dtype(column.dropna()) == "period":
        column = column.map(pd.Period.to_timestamp, na_action="ignore")
    known = column.dropna()
    kind = col.KINDS.get(pd.api.types.infer_dtype(known))
    if kind == col.NUMBERS:
        values: Any = col.as_numbers(column).astype(np.float64)
        if np.isinf(values).any():
            raise ValueError(f"{name!r} holds infinity. Replace it with NaN, or drop those rows.")
    elif kind == col.DATES:
        zone = getattr(known.iloc[0], "tzinfo", None) if len(known) else None
        values = pd.to_datetime(column.astype(object), utc=True).dt.tz_convert(zone)
        values = values.dt.tz_localize(None)
    elif kind == col.DURATIONS:
        seconds = pd.to_timedelta(column.astype(object)).dt.total_seconds()
        unit = next((u for u, size in _UNITS.items() if seconds.abs().max() > 3 * size), "seconds")
        values, name = seconds / _UNITS[unit], f"{name} ({unit})"
    else:
        return _levels(column, name)
    return Feature(pd.Index(values, name=name), np.arange(len(column)))


def _levels(column: pd.Series, name: str) -> Feature:
    levels = pd.Categorical(column).remove_unused_categories()
    counts = np.bincount(levels.codes[levels.codes >= 0])
    rows = np.arange(len(levels))
    if len(counts) > _MOST_LEVELS:
        common = np.argsort(-counts, kind="stable")[:_MOST_LEVELS]
        rows = np.flatnonzero(np.isin(levels.codes, [-1, *common]))
        name = f"{name} (the {_MOST_LEVELS} commonest of {len(counts):,} levels)"
    return Feature(pd.CategoricalIndex(levels[rows].remove_unused_categories(), name=name), rows)


def has_levels(values: pd.Index) -> bool:
    return isinstance(values, pd.CategoricalIndex)


def coordinates(values: pd.Index) -> Array:
    """Where the values lie on their axis; NaN for a gap."""
    if has_levels(values):
        return np.where(values.isna(), np.nan, values.codes)
    if isinstance(values, pd.DatetimeIndex):
        return mdates.date2num(values.to_numpy())
    return values.to_numpy(np.float64)


def label_axis(ax: Axes, values: pd.Index) -> None:
    """Name and mark the horizontal axis, once everything is drawn."""
    ax.set_xlabel(plain(values.name))
    known = values.dropna()
    if known.empty:
        ax.set_xticks([])
    elif has_levels(values):
        name_ticks(ax, values.categories)
        ax.set_xlim(-0.6, len(values.categories) - 0.4)
    elif isinstance(values, pd.DatetimeIndex):
        ax.xaxis_date()
        locator = mdates.AutoDateLocator(minticks=3, maxticks=8)
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(mdates.ConciseDateFormatter(locator))
    elif ax.get_xscale() == "linear" and (coordinates(known) % 1 == 0).all():
        ax.xaxis.set_major_locator(whole_numbers())


def whole_numbers() -> MaxNLocator:
    return MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1)


def gap_panel(ax: Axes) -> Axes:
    """The narrow axes beside `ax`, on its vertical scale, for rows that lack the feature."""
    for child in ax.child_axes:
        if child.get_label() == "missing":
            return child  # type: ignore[return-value]
    side = ax.inset_axes((1.03, 0, 0.08, 1), sharey=ax, label="missing")
    tidy(side)
    side.spines["left"].set_visible(False)
    side.tick_params(axis="y", which="both", left=False, labelleft=False)
    side.set_xticks([0], ["missing"])
    side.set_xlim(-0.5, 0.5)
    return side
