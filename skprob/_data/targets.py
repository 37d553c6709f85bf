"""Read y."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from skprob._data.frames import as_pandas
from skprob._data.rows import as_array
from skprob._typing import Array
from skprob.distributions._censored import as_censored, is_censored

MAX_OUTPUTS = 10_000


@dataclass
class Target:
    """The columns of y, with their names if it had any."""

    columns: list[Array]
    names: list[Any] | None
    orders: dict[Any, list[Any]] = field(default_factory=dict)  # of ordered categories, by key

    @classmethod
    def read(cls, y: Any, n_rows: int) -> "Target":
        if y is None:
            raise ValueError("The estimator requires y to be passed, but the target y is None.")
        y = as_pandas(y)
        if (n_columns := math.prod(getattr(y, "shape", ())[1:])) > MAX_OUTPUTS:
            raise ValueError(
                f"y has {n_columns:,} columns, and the limit is {MAX_OUTPUTS:,}. Model fewer "
                "at a time."
            )
        if is_censored(y):
            target = cls([as_censored(y)], None)
        elif isinstance(y, pd.DataFrame):
            target = cls([as_array(column) for _, column in y.items()], y.columns.tolist())
        else:
            values = y.toarray() if sparse.issparse(y) else as_array(y)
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
        given = [column for _, column in y.items()] if isinstance(y, pd.DataFrame) else [y]
        for key, column in zip(target.keys, given, strict=False):
            dtype = getattr(column, "dtype", None)
            if isinstance(dtype, pd.CategoricalDtype) and dtype.ordered:
                target.orders[key] = dtype.categories.tolist()
        return target

    @property
    def keys(self) -> list[Any]:
        return self.names or list(range(len(self.columns)))

    @property
    def is_censored(self) -> bool:
        return is_censored(self.columns[0])

    @property
    def layout(self) -> tuple[list[Any] | None, int]:
        """What `like` needs to put another y in this one's order."""
        return self.names, len(self.columns)

    def label(self, j: int) -> str:
        """What messages call a column."""
        return "y" if len(self.columns) == 1 else f"y's column {self.keys[j]!r}"

    def take(self, rows: Any) -> "Target":
        return replace(self, columns=[column[rows] for column in self.columns])

    def like(self, names: list[Any] | None, n_columns: int) -> "Target":
        """These columns, in the order of an earlier y."""
        if names and self.names and n_columns > 1:
            if set(names) == set(self.names):
                columns = [self.columns[self.names.index(name)] for name in names]
                return Target(columns, names, self.orders)
        elif len(self.columns) == n_columns:
            keys = dict(zip(self.keys, names or range(n_columns), strict=True))
            return Target(self.columns, names, {keys[k]: v for k, v in self.orders.items()})
        raise ValueError(
            f"y has the columns {self.keys}, but had {names or list(range(n_columns))} in "
            "training. Pass the same outputs."
        )


def without_gaps(
    columns: list[Array], predictions: Iterable[Any], weights: Array
) -> list[tuple[Array, Any, Array]]:
    """For each output with any rows: its values, predictions and weights where it has no gap."""
    parts = []
    for column, predicted in zip(columns, predictions, strict=True):
        rows = ~pd.isna(column)
        if rows.all() or len(columns) == 1:
            parts.append((column, predicted, weights))
        elif weights[rows].any():
            values = pd.Series(column[rows]).infer_objects().to_numpy()
            parts.append((values, predicted[rows], weights[rows]))
    if not parts:
        raise ValueError("y is missing in every row of every output.")
    return parts
