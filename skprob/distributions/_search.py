"""Binary search in a table that has a sorted row for each row of a distribution."""

import numpy as np

from skprob._typing import Array


def count_below(table: Array, values: Array, *, inclusive: bool = False) -> Array:
    """How many entries of each ascending row of `table`, (n, k), are below `values`, (..., n)."""
    rows, width = np.arange(len(table)), table.shape[1]
    is_below = np.less_equal if inclusive else np.less
    count = np.zeros(np.shape(values), dtype=np.intp)
    for power in reversed(range(width.bit_length())):
        trial = np.minimum(count + 2**power, width)
        count = np.where(is_below(table[rows, trial - 1], values), trial, count)
    return count


def picked(table: Array, columns: Array) -> Array:
    """From each row of `table`, (n, k), its entries at `columns`, (..., n)."""
    return table[np.arange(len(table)), columns]
