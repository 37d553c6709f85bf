"""Summaries of a target that one wild value does not move, for scaling and start values."""

import numpy as np
from numpy.typing import ArrayLike

from skprob._typing import Array


def winsorised(values: Array) -> Array:
    """The values, with the extremes of each column drawn in: one at each end, and 1 in 500."""
    n = len(values)
    outer = min(1 + n // 500, (n - 1) // 4)
    ends = np.partition(values, [outer, n - 1 - outer], axis=0)
    return np.clip(values, ends[outer], ends[n - 1 - outer])


def without_accidents(scaled: Array) -> Array:
    """Scaled values, winsorised only beyond 30, so that an ordinary tail keeps its weight."""
    ends = np.clip(winsorised(scaled), -1e15, 1e15)  # Weights are float32.
    return np.clip(scaled, ends.min(initial=-30), ends.max(initial=30))


def quantiles(values: Array, weights: Array, levels: ArrayLike) -> Array:
    """Weighted quantiles of the winsorised values."""
    order = np.argsort(values)
    cumulative = np.cumsum(weights[order])
    places = np.searchsorted(cumulative, np.multiply(levels, cumulative[-1]))
    return winsorised(values)[order[places]]


def mean_and_variance(values: Array, weights: Array) -> tuple[float, float]:
    """The weighted mean and variance of the winsorised values."""
    values = winsorised(values)
    mean = np.average(values, weights=weights)
    return float(mean), float(np.average((values - mean) ** 2, weights=weights))


def narrowing(y: Array, weights: Array, loc: float, unit: float) -> float:
    """The factor that brings y's unit down to twice its weighted spread, if it is more than that.

    In the unit of light, noisy rows, all that the heavy ones tell would look too small to learn.
    """
    if np.shape(weights) != np.shape(y) or not np.ptp(weights):
        return 1.0
    scaled, even = (y.clip(loc - 30 * unit, loc + 30 * unit) - loc) / unit, np.ones(len(y))
    weighted, plain = (mean_and_variance(scaled, each)[1] for each in (weights, even))
    return float(np.clip(2 * (weighted / plain) ** 0.5, 1e-3, 1)) if weighted and plain else 1.0
