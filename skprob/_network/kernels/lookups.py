"""The first layer's looked-up inputs: ramps and one-hot columns, never expanded.

K centred ramps times their weights is a piecewise-linear function of one number, and K centred
one-hot columns times theirs is one of K vectors. Either is read from a table of K + 1 entries,
so a cell costs two rows of arithmetic and not K. A one-hot table's last entry is the average level,
and stands for the levels that it does not know.

The tables are stacked, for one strip of units at a time, and each row visits them all in turn. Its
sum then stays in registers, and rows that share an entry need not wait for each other to write it.
"""

from typing import NamedTuple

import numpy as np

from skprob._jit import in_place
from skprob._jit.calls import part
from skprob._jit.compiler import numba_type
from skprob._jit.strips import padded, strip, zeros_for
from skprob._jit.vectors import WIDTH
from skprob._network.kernels.bands import BAND, band
from skprob._network.kernels.gathering import gather
from skprob._network.kernels.signatures import MATRIX, NETWORK, ROWS
from skprob._network.kernels.views import as_matrix
from skprob._network.records import Network
from skprob._typing import Array, FloatMatrix, Floats, Indices, Ints


class Lookups(NamedTuple):
    """Room for the looked-up inputs of one batch."""

    n_ramped: int  # the tables of ramps, which come first
    firsts: Ints  # where each table starts in the stack
    entries: Indices  # for each row and table in turn: the one at or below the row's position
    shares: Floats  # of the way to the next
    stack: FloatMatrix  # with a spare entry, for a share of zero beyond the last ramp's end


_LOOKUPS = numba_type(Lookups)


@part(NETWORK, MATRIX, MATRIX, ROWS, _LOOKUPS, MATRIX, wrapped=False)
def add_lookups(
    net: Network, weights: Array, positions: Array, rows: Array, room: Lookups, z: Array
) -> None:
    """Add to `z` (rows, units) the inputs at these rows' `positions`, times their `weights`."""
    entries, shares, n_units, n_tables = room.entries, room.shares, z.shape[1], len(net.is_ramp)
    gather(positions, rows, n_tables, as_matrix(shares, 0, len(rows), n_tables))
    for cell in range(len(rows) * n_tables):
        entries[cell] = np.int32(shares[cell])
        shares[cell] -= np.float32(np.int32(shares[cell]))
    if n_units == BAND:
        return _add(net, weights, room, z, band())
    for left in range(0, n_units, WIDTH):
        _add(net, weights, room, z, strip(left, min(left + WIDTH, n_units)))


@in_place
def _add(net: Network, weights: Array, room: Lookups, z: Array, s: slice) -> None:
    (n_ramped, firsts, entries, shares, stack), starts = room, net.table_rows
    n_tables, own, at, offset = len(starts) - 1, padded(s), 0, zeros_for(s)
    for j in range(n_tables):
        running, mean = zeros_for(s), zeros_for(s)
        for k in range(starts[j], starts[j + 1]):
            row = weights[k, s]
            stack[at, own] = running if j < n_ramped else row
            running += row
            mean += net.centres[np.uint64(k)] * row
            at += 1
        stack[at, own] = running if j < n_ramped else mean
        at, offset = at + 1, offset - mean
    stack[at, own] = zeros_for(s)
    for i in range(len(z)):
        total = z[i, s] + offset
        for j in range(n_ramped):
            cell = np.uint64(i * n_tables + j)
            at = firsts[j] + entries[cell]
            low, high = stack[at, own], stack[at + 1, own]
            total += low + shares[cell] * (high - low)
        for j in range(n_ramped, n_tables):
            total += stack[firsts[np.uint64(j)] + entries[np.uint64(i * n_tables + j)], own]
        z[i, s] = total


@part(NETWORK, MATRIX, _LOOKUPS, MATRIX, wrapped=False)
def lookup_gradients(net: Network, delta: Array, room: Lookups, gradient: Array) -> None:
    """The transpose of `add_lookups`: from `delta` (rows, units) to the weights' `gradient`."""
    n_units = delta.shape[1]
    if n_units == BAND:
        return _gradients(net, delta, room, gradient, band())
    for left in range(0, n_units, WIDTH):
        _gradients(net, delta, room, gradient, strip(left, min(left + WIDTH, n_units)))


@in_place
def _gradients(net: Network, delta: Array, room: Lookups, gradient: Array, s: slice) -> None:
    (n_ramped, firsts, entries, shares, stack), starts = room, net.table_rows
    n_tables, own, total = len(starts) - 1, padded(s), zeros_for(s)
    for at in range(len(stack)):
        stack[at, own] = zeros_for(s)
    for i in range(len(delta)):
        row = delta[i, s]
        total += row
        for j in range(n_ramped):
            cell = np.uint64(i * n_tables + j)
            at, upper = firsts[j] + entries[cell], shares[cell] * row
            stack[at, own] += row - upper
            stack[at + 1, own] += upper
        for j in range(n_ramped, n_tables):
            stack[firsts[np.uint64(j)] + entries[np.uint64(i * n_tables + j)], own] += row
    for j in range(n_tables):
        shift, above = j - starts[0], total  # from a weight to its entry
        known = total if j < n_ramped else total - stack[starts[j + 1] + shift, own]
        for k in range(starts[j], starts[j + 1]):
            entry = stack[k + shift, own]
            above = above - entry  # A ramp is on at every entry above its own.
            centre = net.centres[np.uint64(k)]
            gradient[k, s] = (above if j < n_ramped else entry) - centre * known
