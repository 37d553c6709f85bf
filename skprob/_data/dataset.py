"""The rows that a fit learns from or stops on."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from skprob._data.rows import effective_rows, index_of, read_weights, warn_if_misaligned
from skprob._data.schema import Schema, names_of, subject
from skprob._data.table import Rows, Table
from skprob._data.targets import Target
from skprob._typing import Array

_TELLS_THE_TIME = 10  # different dates in an index


@dataclass(frozen=True)
class Dataset:
    """Rows of weight zero are left out, so that they touch neither scales nor folds."""

    schema: Schema
    table: Table
    target: Target
    weights: Array
    groups: Array | None
    kept: Array | None  # which of the caller's rows these are
    names: list[Any]  # of X's columns
    dates: Array | None = None  # each row's rank among those in X's index, if it has any

    @classmethod
    def read(
        cls, X: Any, y: Any, sample_weight: Any, groups: Any = None, *,
        read_table: Callable[[Any], tuple[Schema, Table]],
        reweight: Callable[[Target, Array], Array],
        like: tuple[list[Any] | None, int] | None, suffix: str = "",
    ) -> "Dataset":  # fmt: skip
        """The arguments of a fit, with y's columns put in the order that they are `like`."""
        n_rows, weight_name = X.shape[0], f"sample_weight{suffix}"
        others = {f"y{suffix}": y, weight_name: sample_weight, "groups": groups}
        warn_if_misaligned(index_of(X), **others)
        if groups is not None and (groups := np.asarray(groups)).shape != (n_rows,):
            raise ValueError(f"groups has shape {groups.shape}. Give one label a row: ({n_rows},).")
        weights, target = read_weights(sample_weight, n_rows, weight_name), Target.read(y, n_rows)
        target = target.like(*like) if like else target
        weights = reweight(target, weights)
        if not (kept := weights > 0).all():
            rows = np.flatnonzero(kept)
            X = X.iloc[rows] if isinstance(X, pd.DataFrame) else X[rows]
            target, weights = target.take(rows), weights[rows]
            groups = None if groups is None else groups[rows]
        return cls(*read_table(X), target, weights, groups, kept, names_of(X), _index_dates(X))

    def __len__(self) -> int:
        return self.table.n_rows

    def subject(self, columns: list[int]) -> str:
        """The start of a message about these columns of X."""
        return subject([self.names[j] for j in columns])

    def units(self) -> Array:
        """Each row's group as a number from 0 or, without groups, its own number."""
        if self.groups is None:
            return np.arange(len(self))
        return np.asarray(pd.factorize(self.groups, use_na_sentinel=False)[0])

    @property
    def n_independent(self) -> float:
        """How many unrelated rows of equal weight these are worth, if each group is worth one."""
        return effective_rows(np.bincount(self.units(), self.weights))

    def as_numbers(self, most: int) -> Array:
        """X (columns, rows), with one for each date: so many numbers, and so many labels' codes."""
        numeric = np.unique(self.schema.numeric, return_index=True)[1][:most]
        codes = [column.codes for column in self.table.labels[:most]]
        return np.vstack([self.table.dense(numeric), *codes])

    def take(self, rows: Rows) -> "Dataset":
        parts = self.table.take(rows), self.target.take(rows), self.weights[rows]
        groups, dates = (None if each is None else each[rows] for each in (self.groups, self.dates))
        return Dataset(self.schema, *parts, groups, None, self.names, dates)

    def thinned(self, most: int) -> "Dataset":
        """At most so many of the rows, evenly spread."""
        return self.take(slice(None, None, math.ceil(len(self) / most)))


def _index_dates(X: Any) -> Array | None:
    index = X.index if isinstance(X, pd.DataFrame) else pd.RangeIndex(0)
    for level in map(index.get_level_values, range(index.nlevels)):
        if isinstance(level, pd.DatetimeIndex | pd.PeriodIndex):
            codes, dates = level.factorize(sort=True)
            return np.where(codes < 0, np.nan, codes) if len(dates) >= _TELLS_THE_TIME else None
    return None
