"""What goes with a table's rows, for fits and metrics alike: their weights and their order."""

from typing import Any

import numpy as np
import pandas as pd

from skprob._typing import Array
from skprob._warn import warn
from skprob.distributions._frames import index_of, warn_if_misaligned

__all__ = ["as_array", "index_of", "read_weights", "warn_if_misaligned"]


def as_array(column: Any) -> Array:
    """A NumPy array, in which pandas' own markers of a gap are NaN."""
    values = np.ma.filled(column.astype(float), np.nan) if np.ma.is_masked(column) else column
    values = np.asarray(values)
    if values.dtype.kind == "U" and isinstance(column, list | tuple):
        as_given = np.array(column, dtype=object)
        values = as_given if pd.isna(as_given).any() else values
    return np.where(pd.isna(values), np.nan, values) if values.dtype == object else values


def read_weights(given: Any, count: int, name: str = "sample_weight") -> Array:
    """Weights of which the largest is 1: only their ratios matter, and no sum can overflow."""
    if given is None:
        return np.ones(count)
    try:
        weights = as_array(given).astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold numbers ({error}). Give one weight a row.") from error
    weights = np.full(count, weights) if weights.ndim == 0 else weights
    if weights.shape != (count,):
        raise ValueError(
            f"{name} has shape {weights.shape}. Give one each: {name} must hold {count} weights."
        )
    if len(wrong := weights[~np.isfinite(weights) | (weights < 0)]):
        raise ValueError(
            f"{name} has {len(wrong)} negative, NaN or infinite values, such as {wrong[0]:.6g}. "
            "Use finite, non-negative weights; 0 leaves a row out."
        )
    if not weights.any():
        raise ValueError(f"{name} is zero in every row. Give some rows a weight above zero.")
    weights = weights / weights.max()
    if name != "multioutput":
        _warn_if_few_count(weights, name)
    return weights


def effective_rows(weights: Array) -> float:
    """Kish's number of rows of equal weight that would tell as much."""
    return float(round(weights.sum() ** 2 / (weights @ weights), 6))


def _warn_if_few_count(weights: Array, name: str) -> None:
    n_rows, effective = np.count_nonzero(weights), effective_rows(weights)
    if n_rows > 2 and effective < max(1.01, min(30, n_rows / 20), n_rows / 1000):
        warn(
            f"{name} is so uneven that its {n_rows:,} rows count as {effective:.3g}: row "
            f"{weights.argmax()} has {1 / np.median(weights[weights > 0]):.3g} times the median "
            "weight. Check the largest weights for a mistake, or cap them."
        )
