"""The rows that a fit learns from or stops on."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skprob._estimator.targets import Target, read_weights, warn_if_misaligned
from skprob._network.table import Table
from skprob._typing import Array


class Dataset(NamedTuple):
    table: Table
    log_exposure: Array | None
    target: Target
    weights: Array

    def take(self, rows: Array | slice) -> "Dataset":
        log_exposure = None if self.log_exposure is None else self.log_exposure[rows]
        return Dataset(
            self.table.take(rows), log_exposure, self.target.take(rows), self.weights[rows]
        )

    def thinned(self, most: int) -> "Dataset":
        """At most so many of the rows, evenly spread."""
        return self.take(slice(None, None, math.ceil(len(self.weights) / most)))


@dataclass
class Given:
    """The arguments of `fit`, with their lengths checked and X's columns not yet read."""

    X: Any
    target: Target
    weights: Array
    groups: Array | None
    kept: Array  # which of the caller's rows these are

    @classmethod
    def read(
        cls, X: Any, y: Any, sample_weight: Any, groups: Any = None, suffix: str = ""
    ) -> "Given":
        weight_name = f"sample_weight{suffix}"
        warn_if_misaligned(X, **{f"y{suffix}": y, weight_name: sample_weight, "groups": groups})
        n_rows = X.shape[0]
        if groups is not None and (groups := np.asarray(groups)).shape != (n_rows,):
            raise ValueError(f"groups has shape {groups.shape}. Give one label a row: ({n_rows},).")
        weights = read_weights(sample_weight, n_rows, weight_name)
        return cls(X, Target.read(y, n_rows), weights, groups, np.ones(n_rows, dtype=bool))

    def weighted_rows(self) -> "Given":
        """Without the rows of weight zero, so that they touch neither scales nor folds."""
        if self.weights.all():
            return self
        rows = np.flatnonzero(self.weights)
        X = self.X.iloc[rows] if isinstance(self.X, pd.DataFrame) else self.X[rows]
        groups = None if self.groups is None else self.groups[rows]
        return Given(X, self.target.take(rows), self.weights[rows], groups, self.weights > 0)
