"""The first layer's looked-up inputs: ramps and one-hot columns, never expanded.

K centred ramps times their weights is a piecewise-linear function of one number, and K centred
one-hot columns times theirs is one of K vectors. Either is read from a table of K + 1 entries,
so a cell costs two rows of arithmetic and not K. A one-hot table's last entry is zero, which is
the average level, and stands for the levels that it does not know.

Sums run through one row of their own, as a loop from each entry to the next is not vectorised.
"""

import numpy as np

from skprob._jit import jitable
from skprob._typing import Array

_ZERO = np.float32(0)


@jitable
def build_table(weights: Array, centres: Array, is_ramp: bool, table: Array) -> None:
    """Fill the first K + 1 rows of `table` from `weights` (K, units)."""
    (size, units), running = weights.shape, table[-1]
    for h in range(units):
        running[h] = 0.0
    for k in range(size):
        centre = centres[k]
        for h in range(units):
            running[h] -= centre * weights[k, h]
    if is_ramp:
        for k in range(size):
            for h in range(units):
                entry = running[h]
                running[h] = entry + weights[k, h]
                table[k, h] = entry
    else:
        for k in range(size):
            for h in range(units):
                table[k, h] = running[h] + weights[k, h]
    for h in range(units):
        table[size, h] = running[h] if is_ramp else _ZERO


@jitable
def read_table(table: Array, size: int, positions: Array, z: Array) -> None:
    """Add to each row of `z` the table's value at that row's position."""
    for i in range(len(z)):
        k = np.uint64(min(int(positions[i]), size - 1))
        share = positions[i] - np.float32(k)
        above = k + np.uint64(1)
        for h in range(z.shape[1]):
            z[i, h] += table[k, h] + share * (table[above, h] - table[k, h])


@jitable
def table_gradient(
    delta: Array, positions: Array, centres: Array, is_ramp: bool, table: Array, gradient: Array
) -> None:
    """The transpose of building and reading: from `delta` (rows, units) to `gradient`."""
    size, units = gradient.shape
    for k in range(size + 1):
        for h in range(units):
            table[k, h] = 0.0
    for i in range(len(delta)):
        lower = min(int(positions[i]), size - 1)
        share = positions[i] - np.float32(lower)
        below, above = table[lower], table[lower + 1]
        for h in range(units):
            part = share * delta[i, h]
            below[h] += delta[i, h] - part
            above[h] += part
    total = table[-1]
    for h in range(units):
        total[h] = 0.0
    for k in range(size + is_ramp):
        for h in range(units):
            total[h] += table[k, h]
    if is_ramp:  # A ramp is on at every entry above its own.
        above = table[size]
        for h in range(units):
            above[h] = total[h]
        for k in range(size):
            centre = centres[k]
            for h in range(units):
                rest = above[h] - table[k, h]
                above[h] = rest
                gradient[k, h] = rest - centre * total[h]
    else:
        for k in range(size):
            centre = centres[k]
            for h in range(units):
                gradient[k, h] = table[k, h] - centre * total[h]
