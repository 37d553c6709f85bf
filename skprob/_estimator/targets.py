"""Read y and the sample weights."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from skprob._estimator.schema import as_frame_or_matrix
from skprob._typing import Array
from skprob._warn import warn
from skprob.families import Family

MAX_OUTPUTS = 10_000


@dataclass
class Target:
    """The columns of y, with their names if it had any."""

    columns: list[Array]
    names: list[Any] | None

    @classmethod
    def read(cls, y: Any, n_rows: int) -> "Target":
        if y is None:
            raise ValueError("The estimator requires y to be passed, but the target y is None.")
        if hasattr(y, "get_columns"):
            y = as_frame_or_matrix(y)
        if (n_columns := math.prod(getattr(y, "shape", ())[1:])) > MAX_OUTPUTS:
            raise ValueError(
                f"y has {n_columns:,} columns, and the limit is {MAX_OUTPUTS:,}. Model fewer "
                "at a time."
            )
        if isinstance(y, pd.DataFrame):
            target = cls([_values(column) for _, column in y.items()], y.columns.tolist())
        else:
            values = y.toarray() if sparse.issparse(y) else _values(y)
            if values.ndim not in (1, 2):
                raise ValueError(f"y has shape {values.shape}. Make it (n,) or (n, outputs).")
            name = getattr(y, "name", None)
            names = None if name in (None, "") else [name]
            target = cls(list(np.atleast_2d(values.T)), names)
        if not target.columns or len(target.columns[0]) != n_rows:
            raise ValueError(
                f"Found input variables with inconsistent numbers of samples: X has {n_rows} rows "
                f"and y has shape {np.shape(y)}. Give one target for each row."
            )
        if target.names and len(set(target.names)) < len(target.names):
            raise ValueError(f"y's column names {target.names} repeat. Make them unique.")
        return target

    @property
    def keys(self) -> list[Any]:
        return self.names or list(range(len(self.columns)))

    def label(self, j: int) -> str:
        """What messages call a column."""
        return "y" if len(self.columns) == 1 else f"y's column {self.keys[j]!r}"

    def take(self, rows: Any) -> "Target":
        return Target([column[rows] for column in self.columns], self.names)

    def like(self, names: list[Any] | None, n_columns: int) -> "Target":
        """These columns, in the order of an earlier y."""
        if names and self.names and n_columns > 1:
            if set(names) == set(self.names):
                return Target([self.columns[self.names.index(name)] for name in names], names)
        elif len(self.columns) == n_columns:
            return Target(self.columns, names)
        raise ValueError(
            f"y has the columns {self.keys}, but had {names or list(range(n_columns))} in "
            "training. Pass the same outputs."
        )

    def validated(self, families: list[Family]) -> list[Array]:
        """Each family's part of y."""
        if families[0].multivariate:
            return [families[0].validate(np.column_stack(self.columns), "y")]
        return [f.validate(self.columns[j], self.label(j)) for j, f in enumerate(families)]


def _values(column: Any) -> Array:
    """A NumPy array, in which pandas' own markers of a gap are NaN."""
    values = np.ma.filled(column.astype(float), np.nan) if np.ma.is_masked(column) else column
    values = np.asarray(values)
    if values.dtype.kind == "U" and isinstance(column, list | tuple):
        as_given = np.array(column, dtype=object)
        values = as_given if pd.isna(as_given).any() else values
    return np.where(pd.isna(values), np.nan, values) if values.dtype == object else values


def read_weights(sample_weight: Any, n_rows: int, name: str = "sample_weight") -> Array:
    if sample_weight is None:
        return np.ones(n_rows)
    try:
        weights = _values(sample_weight).astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold numbers ({error}). Give one weight a row.") from error
    weights = np.full(n_rows, weights) if weights.ndim == 0 else weights
    if weights.shape != (n_rows,):
        raise ValueError(f"{name} has shape {weights.shape}. Give one weight a row: ({n_rows},).")
    if len(wrong := weights[~np.isfinite(weights) | (weights < 0)]):
        raise ValueError(
            f"{name} has {len(wrong)} negative, NaN or infinite values, such as {wrong[0]:.6g}. "
            "Use finite weights from 0 up; 0 leaves a row out."
        )
    if not weights.any():
        raise ValueError(f"{name} is zero in every row. Give some rows a non-zero weight.")
    return weights / weights.max()  # Only their ratios matter, and now no sum can overflow.


def warn_if_misaligned(X: Any, **others: Any) -> None:
    """Rows are matched by position, which pandas users may not expect."""
    for name, other in others.items():
        both_indexed = isinstance(X, pd.DataFrame) and isinstance(other, pd.Series | pd.DataFrame)
        if both_indexed and _is_reordered(other.index, X.index):
            warn(
                f"The index of {name} is ordered differently from X's, and rows are matched by "
                f"position. If the index should match them, pass {name}.loc[X.index].",
            )


def _is_reordered(index: pd.Index, other: pd.Index) -> bool:
    return index.nlevels == other.nlevels and not index.equals(other) and index.isin(other).all()
