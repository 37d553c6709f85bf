"""A scan for columns that matter, if only together with another.

A tree is greedy, so it misses a column whose effect changes sign from one part of the table to the
next. The scan tests each column within each third of a few strong ones.
"""

import numpy as np
from scipy import sparse
from scipy.stats import chi2

from skprob._typing import Array

PARTS = 3
_FALSE_FINDS, _FALSE_KIN = 0.2, 0.1  # expected, in a whole scan


def scan(parts: Array, contexts: Array, targets: Array, weights: Array) -> Array:
    """Which columns of `parts` (rows, columns) explain a target, alone or within a context's."""
    n, d = parts.shape
    places = (parts + PARTS * np.arange(d, dtype=np.int32)).ravel()
    cells = sparse.csr_array(
        (np.ones(n * d, np.float32), places, np.arange(n + 1) * d), (n, d * PARTS)
    )
    p_values = []
    for context in [np.zeros(n), *parts.T[contexts]]:
        groups = [np.flatnonzero(context == part) for part in np.unique(context)]
        tests = [_test(cells[rows], targets[rows], weights[rows]) for rows in groups]
        squares, degrees = map(sum, zip(*tests, strict=True))
        p_values.append(chi2.sf(squares, np.maximum(degrees, 1)))
    return np.asarray(np.min(p_values, axis=(0, 2)) < _FALSE_FINDS / np.size(p_values))


def related(ranks: Array, is_given: Array) -> Array:
    """Which other columns of `ranks` (rows, columns) are correlated with one that is given."""
    x = ranks.astype(np.float32)
    x -= x.mean(axis=0, dtype=np.float64)
    x /= x.std(axis=0) + 1e-9
    squares = (x[:, is_given].T @ x) ** 2 / len(x)
    bar = chi2.isf(_FALSE_KIN / max(squares.size, 1), 1)
    return np.asarray(~is_given & (squares > bar).any(axis=0))


def _test(cells: sparse.csr_array, targets: Array, weights: Array) -> tuple[Array, Array]:
    """Chi-squared (columns, targets) for the means of each column's parts, and its degrees."""
    errors = (targets - np.average(targets, axis=0, weights=weights)) * weights[:, None]
    errors /= errors.std(axis=0) + 1e-9
    sums = cells.T @ np.column_stack([np.ones(len(errors)), errors]).astype(np.float32)
    counts, totals = np.split(sums.reshape(-1, PARTS, sums.shape[1]), [1], axis=2)
    return (totals**2 / np.maximum(counts, 1)).sum(axis=1), (counts > 0).sum(axis=1) - 1
