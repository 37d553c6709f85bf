"""The first layer's looked-up inputs: ramps and one-hot columns, never expanded.

K centred ramps times their weights is a piecewise-linear function of one number, and K centred
one-hot columns times theirs is one of K vectors. Either is read from a table of K + 1 entries,
so a cell costs two rows of arithmetic and not K. A one-hot table's last entry is the average level,
and stands for the levels that it does not know.

A table is made for one strip of units at a time, so that it stays in the nearest cache.
"""

from typing import NamedTuple

import numpy as np

from skprob._jit import in_place
from skprob._network.kernels.strips import WIDTH, padded, strip, zeros
from skprob._typing import Array


class Lookup(NamedTuple):
    """One table's inputs in a batch."""

    is_ramp: bool
    centres: Array  # (K)
    entries: Array  # (rows): the one at or below the row's position
    shares: Array  # (rows): of the way to the next


@in_place
def locate(lookup: Lookup, positions: Array, rows: Array) -> None:
    """Fill `lookup` from the positions of the given rows."""
    highest = np.int32(len(lookup.centres) - lookup.is_ramp)
    for i in range(len(rows)):
        position = positions[np.uint32(rows[i])]
        entry = min(np.int32(position), highest)
        lookup.entries[i], lookup.shares[i] = entry, position - np.float32(entry)


@in_place
def add_lookup(lookup: Lookup, weights: Array, table: Array, z: Array) -> None:
    """Add to `z` (rows, units) the inputs times their `weights` (K, units)."""
    (is_ramp, centres, entries, shares), (size, units) = lookup, weights.shape
    for left in range(0, units, WIDTH):
        width = min(units - left, WIDTH)
        own, s = padded(width), strip(left, left + width)
        running, mean = zeros(), zeros()
        for k in range(size):
            row = weights[k, s]
            table[k, own] = running if is_ramp else row
            running += row
            mean += centres[k] * row
        table[size, own] = running if is_ramp else mean
        for i in range(len(z)):
            value = table[entries[i], own]
            if is_ramp:
                value = value + shares[i] * (table[entries[i] + 1, own] - value)
            z[i, s] += value - mean


@in_place
def lookup_gradient(lookup: Lookup, delta: Array, table: Array, gradient: Array) -> None:
    """The transpose of `add_lookup`: from `delta` (rows, units) to `gradient` (K, units)."""
    (is_ramp, centres, entries, shares), (size, units) = lookup, gradient.shape
    for left in range(0, units, WIDTH):
        width = min(units - left, WIDTH)
        own, s = padded(width), strip(left, left + width)
        for k in range(size + 1):
            table[k, own] = zeros()
        total = zeros()
        for i in range(len(delta)):
            k, row = entries[i], delta[i, s]
            total += row
            if is_ramp:
                upper = shares[i] * row
                table[k + 1, own] += upper
                row = row - upper
            table[k, own] += row
        above, known = total, total if is_ramp else total - table[size, own]
        for k in range(size):
            entry = table[k, own]
            above = above - entry  # A ramp is on at every entry above its own.
            gradient[k, s] = (above if is_ramp else entry) - centres[k] * known
