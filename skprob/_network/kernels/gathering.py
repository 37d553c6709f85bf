"""Bring a batch's rows together."""

import numpy as np

from skprob._jit import in_place
from skprob._jit.strips import prefetch, strips
from skprob._typing import Array

_ROWS_AHEAD = 8  # Shuffled rows lie far apart, and each takes long to arrive.


@in_place
def gather(matrix: Array, rows: Array, n_columns: int, out: Array) -> None:
    """Copy the first columns of some rows."""
    for i in range(len(rows)):
        soon = np.int64(rows[min(i + _ROWS_AHEAD, len(rows) - 1)])
        for s in strips(0, n_columns):
            prefetch(matrix, (soon, s))
            out[i, s] = matrix[rows[i], s]
