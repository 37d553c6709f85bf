"""The compiled forward and backward passes over one batch, in float32."""

from typing import NamedTuple

import numpy as np

from skprob._encoding.encoder import Inputs
from skprob._jit import in_place, jitable
from skprob._jit.compiler import viewing
from skprob._network.kernels.activations import (
    MOST_FUSED,
    activate,
    activate_back,
    fused,
    fused_back,
)
from skprob._network.kernels.lookups import Lookup, add_lookup, locate, lookup_gradient
from skprob._network.kernels.products import PANEL_ROWS, multiply, multiply_by_transpose
from skprob._network.kernels.strips import WIDTH, strips
from skprob._network.records import Network
from skprob._typing import Array

Index = int | np.int64  # Numba compiles a function anew for each literal; np.int64(0) is none.
_ZERO = np.float32(0)


class Batch(NamedTuple):
    """Room for one batch. The last two hold every layer, one after another."""

    dense: Array
    entries: Array  # (tables, rows), as in a `Lookup`
    shares: Array
    table: Array
    panel: Array
    z: Array  # A hidden layer's lacks its bias. The backward pass turns each into its gradient.
    activation: Array


@jitable
def new_batch(net: Network, size: Index) -> Batch:
    longest = 0
    for j in range(len(net.is_ramp)):
        longest = max(longest, net.table_rows[j + 1] - net.table_rows[j])
    units = size * net.bias_at[-1]
    return Batch(
        _matrix_of(size, net.table_rows[0]),
        np.empty((len(net.is_ramp), size), np.int32),
        _matrix_of(len(net.is_ramp), size),
        _matrix_of(longest + 1, np.int64(WIDTH)),
        _matrix_of(np.int64(PANEL_ROWS), np.int64(WIDTH)),
        _aligned(units),
        _aligned(units),
    )


@jitable
def _aligned(size: Index) -> Array:
    """A vector that starts on a cache line, so that no wide load straddles two."""
    room = np.empty(size + 16, np.float32)
    skip = -np.int64(room.ctypes.data) % 64 // 4
    return room[skip : skip + size]


@jitable
def _matrix_of(rows: Index, columns: Index) -> Array:
    return _view(_aligned(rows * columns), np.int64(0), rows, columns)


@viewing
def _view(flat: Array, start: Index, rows: Index, columns: Index) -> Array:
    return flat[start : start + rows * columns].reshape((rows, columns))


@viewing
def layer_of(net: Network, flat: Array, layer: Index, rows: int) -> Array:
    """One layer's part (rows, width) of a buffer in a `Batch`."""
    return _view(flat, rows * net.bias_at[layer], rows, net.widths[layer])


@viewing
def first_matrix(net: Network, flat: Array) -> Array:
    return _view(flat, net.matrix_at[0], net.table_rows[-1] + net.n_sparse, net.widths[0])


@viewing
def later_matrix(net: Network, flat: Array, layer: int) -> Array:
    return _view(flat, net.matrix_at[layer], net.widths[layer], net.widths[layer - 1])


@in_place
def forward(net: Network, weights: Array, inputs: Inputs, rows: Array, batch: Batch) -> None:
    """Fill `batch` with every layer of these rows. The last is the raw outputs."""
    n, last = len(rows), len(net.widths) - 1
    z = layer_of(net, batch.z, np.int64(0), n)
    _first_forward(net, first_matrix(net, weights), inputs, rows, batch, z)
    for layer in range(last):
        bias, matrix = weights[net.bias_at[layer] :], later_matrix(net, weights, layer + 1)
        above = layer_of(net, batch.z, layer + 1, n)
        if len(matrix) <= MOST_FUSED:
            fused(z, bias, net.activation, matrix, above)
        else:
            activation = layer_of(net, batch.activation, layer, n)
            activate(z, bias, net.activation, activation)
            multiply_by_transpose(activation, matrix, batch.panel, above)
        z = above
    bias = weights[net.bias_at[last] :]
    for i in range(n):
        for k in range(z.shape[1]):
            z[i, k] += bias[k]


@in_place
def backward(
    net: Network, weights: Array, inputs: Inputs, rows: Array, batch: Batch, gradient: Array
) -> None:
    """From the loss's slopes, written over the raw outputs, set `gradient`; add to sparse rows."""
    n, last = len(rows), len(net.widths) - 1
    delta, bias_gradient = layer_of(net, batch.z, last, n), gradient[net.bias_at[last] :]
    for k in range(delta.shape[1]):
        total = _ZERO
        for i in range(n):
            total += delta[i, k]
            delta[i, k] = delta[i, k] if net.varies[k] else _ZERO
        bias_gradient[k] = total
    for layer in range(last, 0, -1):
        matrix = later_matrix(net, weights, layer)
        matrix_gradient = later_matrix(net, gradient, layer)
        bias, bias_gradient = weights[net.bias_at[layer - 1] :], gradient[net.bias_at[layer - 1] :]
        z = layer_of(net, batch.z, layer - 1, n)
        if len(matrix) <= MOST_FUSED:
            fused_back(z, bias, net.activation, matrix, delta, bias_gradient, matrix_gradient)
        else:
            activation = layer_of(net, batch.activation, layer - 1, n)
            multiply(delta.T, activation, batch.panel, matrix_gradient)
            multiply(delta, matrix, batch.panel, activation)
            activate_back(z, bias, net.activation, activation, bias_gradient)
        delta = z
    _first_backward(net, delta, inputs, rows, batch, first_matrix(net, gradient))


@in_place
def _first_forward(
    net: Network, matrix: Array, inputs: Inputs, rows: Array, batch: Batch, z: Array
) -> None:
    n_dense, dense = net.table_rows[0], batch.dense[: len(rows)]
    for i in range(len(rows)):
        for s in strips(0, n_dense):
            dense[i, s] = inputs.dense[rows[i], s]
    multiply(dense, matrix[:n_dense], batch.panel, z)
    for j in range(len(net.is_ramp)):
        start, stop = net.table_rows[j], net.table_rows[j + 1]
        lookup = Lookup(net.is_ramp[j], net.centres[start:stop], batch.entries[j], batch.shares[j])
        locate(lookup, inputs.positions[:, j], rows)
        add_lookup(lookup, matrix[start:stop], batch.table, z)
    sparse = matrix[net.table_rows[-1] :]
    for i in range(len(rows) if net.n_sparse else 0):
        for cell in range(inputs.sparse_starts[rows[i]], inputs.sparse_starts[rows[i] + 1]):
            column, value = inputs.sparse_columns[cell], inputs.sparse_values[cell]
            for s in strips(0, z.shape[1]):
                z[i, s] += value * sparse[column, s]


@in_place
def _first_backward(
    net: Network, delta: Array, inputs: Inputs, rows: Array, batch: Batch, gradient: Array
) -> None:
    multiply(batch.dense[: len(rows)].T, delta, batch.panel, gradient[: net.table_rows[0]])
    for j in range(len(net.is_ramp)):
        start, stop = net.table_rows[j], net.table_rows[j + 1]
        lookup = Lookup(net.is_ramp[j], net.centres[start:stop], batch.entries[j], batch.shares[j])
        lookup_gradient(lookup, delta, batch.table, gradient[start:stop])
    sparse = gradient[net.table_rows[-1] :]
    for i in range(len(rows) if net.n_sparse else 0):
        for cell in range(inputs.sparse_starts[rows[i]], inputs.sparse_starts[rows[i] + 1]):
            column, value = inputs.sparse_columns[cell], inputs.sparse_values[cell]
            for s in strips(0, delta.shape[1]):
                sparse[column, s] += value * delta[i, s]
