"""The compiled twin of `Stack.outputs`, which takes a few rows through all the layers at once.

Their activations never leave the nearest cache. Nor does a *panel*: one strip of a layer's biases,
and below it the same strip of its matrix, filled up with zeros.
"""

import numpy as np
from numba import types

from skprob._jit import compiled, in_place
from skprob._jit.strips import strip, strips, sum_of, zeros
from skprob._jit.vectors import WIDTH
from skprob._network.kernels.activations import activation_of
from skprob._network.numpy_net import Design
from skprob._network.stacks import Stack, aligned
from skprob._typing import Array

_ROWS = 24  # at a time, in pairs: a third row's sums would not fit in AVX2's registers
_INTS, _VECTOR, _MATRIX = types.int64[::1], types.float64[::1], types.float64[:, ::1]
_PLACES = types.uint32[::1]


class Twin:
    """For a network with hidden layers."""

    def __init__(self, stack: Stack) -> None:
        *hidden, last = stack.matrices
        panels = []
        for matrix, bias in zip(hidden, stack.biases, strict=False):
            whole = np.concatenate([bias, matrix], axis=1)
            whole = np.pad(whole, [(0, 0), (0, 0), (0, -whole.shape[2] % WIDTH)])
            panels += np.split(whole, whole.shape[2] // WIDTH, axis=2)
        self.stack, self.panels = stack, aligned(np.concatenate(panels, axis=1))
        self.last = aligned(last.transpose(0, 2, 1))
        self.sizes = np.array([matrix.shape[1] for matrix in stack.matrices], np.int64)

    def __call__(self, design: Design) -> Array:
        """The raw outputs (members, rows, k)."""
        stack, (n_rows, n_tables) = self.stack, design.positions.shape
        room = 2 * n_rows * n_tables
        lookups = np.zeros(n_rows + 1, np.int64), np.empty(room, np.uint32), np.empty(room)
        _locate(design.positions, stack.firsts, stack.blanks, *lookups)
        raw = np.empty((len(self.last), n_rows, self.last.shape[1]))
        rooms = [aligned(np.zeros((_ROWS, -(-self.sizes.max() // WIDTH) * WIDTH))) for _ in "az"]
        for m in range(len(raw)):
            of_sparse = stack.sparse_product(design, m) if design.net.n_sparse else np.empty((0, 0))
            weights = stack.entries[m], self.panels[m], self.last[m]
            layers = self.sizes, design.net.activation
            _outputs(design.dense, *lookups, of_sparse, *weights, *layers, *rooms, raw[m])
        return np.asarray(raw + stack.biases[-1])


@compiled(types.void(_MATRIX, _INTS, _INTS, _INTS, _PLACES, _VECTOR))
def _locate(
    positions: Array, firsts: Array, blanks: Array, starts: Array, used: Array, shares: Array
) -> None:
    """List the entries that add something to each row, and its shares of them, as in CSR."""
    count = 0
    for i in range(len(positions)):
        for j in range(positions.shape[1]):
            whole = np.int64(positions[i, j])
            entry, share = firsts[j] + whole, positions[i, j] - whole
            used[count], shares[count] = entry, 1 - share
            count += entry != blanks[j]
            used[count], shares[count] = entry + 1, share
            count += (share > 0) & (entry + 1 != blanks[j])
        starts[i + 1] = count


@in_place
def _layer(
    a: Array, depth: int, panels: Array, top: int, left: int, kind: int, adds: bool, z: Array
) -> None:
    """Set a strip of `z` to the activations from one panel, which `adds` to what is there."""
    own, s = strip(0, WIDTH), strip(left, left + WIDTH)
    for i in range(0, _ROWS, 2):
        t0 = t1 = panels[top, own]
        if adds:
            t0, t1 = t0 + z[i, s], t1 + z[i + 1, s]
        for k in range(depth):
            row = panels[top + 1 + k, own]
            t0, t1 = t0 + a[i, k] * row, t1 + a[i + 1, k] * row
        z[i, s] = activation_of(t0, kind)
        z[i + 1, s] = activation_of(t1, kind)


@compiled(
    types.void(_MATRIX, _INTS, _PLACES, _VECTOR, *[_MATRIX] * 4, _INTS, types.int64, *[_MATRIX] * 3)
)
def _outputs(
    dense: Array, starts: Array, used: Array, shares: Array, of_sparse: Array, entries: Array,
    panels: Array, last: Array, sizes: Array, kind: int, a: Array, z: Array, raw: Array,
) -> None:  # fmt: skip
    """One member's, less their biases. `sizes` counts each layer's inputs."""
    for first in range(0, len(raw), _ROWS):
        count = min(len(raw) - first, _ROWS)
        for i in range(count):
            row = first + i
            for s in strips(0, sizes[0]):
                a[i, s] = dense[row, s]
            for s in strips(0, sizes[1]):
                total = zeros(np.float64)
                for k in range(starts[row], starts[row + 1]):
                    at = np.uint64(k)
                    total += shares[at] * entries[np.int64(used[at]), s]
                z[i, s] = total + of_sparse[row, s] if len(of_sparse) else total
        top = 0
        for layer in range(len(sizes) - 1):
            for left in range(0, sizes[layer + 1], WIDTH):
                _layer(a, sizes[layer], panels, top, left, kind, layer == 0, z)
                top += 1 + sizes[layer]
            a, z = z, a
        for i in range(count):
            for k in range(len(last)):
                total = zeros(np.float64)
                for s in strips(0, last.shape[1]):
                    total += a[i, s] * last[k, s]
                raw[first + i, k] = sum_of(total)
