"""The compiled twin of `ensemble.hidden_in_numpy`, which adds and rounds in the same order."""

import numpy as np
from numba import types

from skprob._jit import compiled
from skprob._network.kernels.activations import activation_of
from skprob._network.kernels.strips import strips, zeros
from skprob._network.numpy_net import Design
from skprob._network.records import Tables
from skprob._typing import Array

_INTS, _VECTOR = types.int64[::1], types.float64[::1]
_MATRIX, _STACK = types.float64[:, ::1], types.float64[:, :, ::1]


def hidden(z: Array, design: Design | None, tables: Tables, biases: Array, kind: int) -> Array:
    """It writes the activations over `z`."""
    positions = design.positions if design else np.empty((z.shape[1], 0))
    room = 2 * positions.shape[1]
    _hidden(z, positions, *tables, biases, kind, np.empty(room, np.int64), np.empty(room))
    return z


@compiled(types.void(_STACK, _MATRIX, _STACK, _INTS, _INTS, _STACK, types.int64, _INTS, _VECTOR))
def _hidden(
    stack: Array, positions: Array, entries: Array, firsts: Array, blanks: Array, biases: Array,
    kind: int, used: Array, shares: Array,
) -> None:  # fmt: skip
    for m in range(len(stack)):
        z, table, bias = stack[m], entries[m], biases[m]
        for i in range(len(z)):
            count = 0  # of the entries that add something to this row
            for j in range(positions.shape[1]):
                whole = np.int64(positions[i, j])
                entry, share = firsts[j] + whole, positions[i, j] - whole
                used[count], shares[count] = entry, 1 - share
                count += entry != blanks[j]
                used[count], shares[count] = entry + 1, share
                count += (share > 0) & (entry + 1 != blanks[j])
            for s in strips(0, z.shape[1]):
                total = zeros(np.float64)
                for k in range(count):
                    total += shares[k] * table[used[k], s]
                z[i, s] = activation_of(z[i, s] + total + bias[0, s], kind)
