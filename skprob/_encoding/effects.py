"""Which columns of labels have levels that differ by more than chance.

A tree needs the levels in an order. In the order of their means, even useless ones would split
well, and the better the more there are. So a column must first pass a test that counts its levels.
"""

import numpy as np
from scipy.special import chdtrc

from skprob._typing import Array

_WORTH = 2.0  # chi-squared for each level: effects that show less cost more to learn than they tell


def false_finds(
    labels: list[Array], targets: Array, weights: Array, inflation: Array | float = 1.0
) -> Array:
    """For each column, how many of all would by chance differ as much, or have such a level."""
    errors, p_values = _errors(targets, weights), []
    for codes, factor in zip(labels, np.broadcast_to(inflation, len(labels)), strict=True):
        sums, counts = by_level(codes, errors)
        squares = sums**2 / np.maximum(counts, 1) / factor
        degrees = max(int(np.count_nonzero(counts)) - 1, 1)
        total = squares.sum(axis=1).max()
        together = chdtrc(degrees, total) if total > _WORTH * degrees else 1
        p_values.append(np.minimum(together, degrees * chdtrc(1, squares.max())))
    return np.array(p_values) * 2 * targets.shape[1] * len(labels)


def effects(codes: Array, targets: Array, weights: Array) -> Array:
    """The mean of each row's level, in the target where the levels differ most."""
    sums, counts = by_level(codes, _errors(targets, weights))
    means = sums / (counts + 1)
    return np.asarray(means[(sums * means).sum(axis=1).argmax(), codes])


def _errors(targets: Array, weights: Array) -> Array:
    errors = (targets - np.average(targets, axis=0, weights=weights)) * weights[:, None]
    return np.asarray(errors / (errors.std(axis=0) + 1e-9))


def by_level(codes: Array, errors: Array) -> tuple[Array, Array]:
    """Their sums (targets, levels), and counts."""
    return np.array([np.bincount(codes, each) for each in errors.T]), np.bincount(codes)
