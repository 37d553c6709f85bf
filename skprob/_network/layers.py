"""The compiled forward and backward passes over one batch, in float32."""

from typing import NamedTuple

import numpy as np

from skprob._jit import jitable
from skprob._network.activations import MOST_FUSED, activate, activate_back, fused, fused_back
from skprob._network.records import Inputs, Network
from skprob._network.tables import build_table, read_table, table_gradient
from skprob._typing import Array

Index = int | np.int64  # Numba compiles a function anew for each literal; np.int64(0) is none.
_ZERO = np.float32(0)


class Batch(NamedTuple):
    """Room for one batch. The last two hold every layer, one after another."""

    dense: Array
    positions: Array  # (tables, rows)
    table: Array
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
        _matrix_of(len(net.is_ramp), size),
        _matrix_of(longest + 2, net.widths[0]),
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


@jitable
def _view(flat: Array, start: Index, rows: Index, columns: Index) -> Array:
    return flat[start : start + rows * columns].reshape((rows, columns))


@jitable
def _layer_of(net: Network, flat: Array, layer: Index, rows: int) -> Array:
    """One layer's part (rows, width) of a buffer in a `Batch`."""
    return _view(flat, rows * net.bias_at[layer], rows, net.widths[layer])


@jitable
def first_matrix(net: Network, flat: Array) -> Array:
    return _view(flat, net.matrix_at[0], net.table_rows[-1] + net.n_sparse, net.widths[0])


@jitable
def later_matrix(net: Network, flat: Array, layer: int) -> Array:
    return _view(flat, net.matrix_at[layer], net.widths[layer], net.widths[layer - 1])


@jitable
def forward(net: Network, weights: Array, inputs: Inputs, rows: Array, batch: Batch) -> Array:
    """The raw outputs (rows, k). Leaves in `batch` what `backward` needs."""
    n, last = len(rows), len(net.widths) - 1
    z = _layer_of(net, batch.z, np.int64(0), n)
    _first_forward(net, first_matrix(net, weights), inputs, rows, batch, z)
    for layer in range(last):
        bias, matrix = weights[net.bias_at[layer] :], later_matrix(net, weights, layer + 1)
        above = _layer_of(net, batch.z, layer + 1, n)
        if len(matrix) <= MOST_FUSED:
            fused(z, bias, net.relu, matrix, above)
        else:
            activation = _layer_of(net, batch.activation, layer, n)
            activate(z, bias, net.relu, activation)
            np.dot(activation, matrix.T, above)
        z = above
    bias = weights[net.bias_at[last] :]
    for i in range(n):
        for k in range(z.shape[1]):
            z[i, k] += bias[k]
    return z


@jitable
def backward(
    net: Network, weights: Array, inputs: Inputs, rows: Array, batch: Batch, gradient: Array
) -> None:
    """From the loss's slopes, written over the raw outputs, set `gradient`; add to sparse rows."""
    n, last = len(rows), len(net.widths) - 1
    for h in range(net.matrix_at[0]):
        gradient[h] = 0.0
    delta, bias_gradient = _layer_of(net, batch.z, last, n), gradient[net.bias_at[last] :]
    for i in range(n):
        for k in range(delta.shape[1]):
            bias_gradient[k] += delta[i, k]
            delta[i, k] = delta[i, k] if net.varies[k] else _ZERO
    for layer in range(last, 0, -1):
        matrix = later_matrix(net, weights, layer)
        matrix_gradient = later_matrix(net, gradient, layer)
        bias, bias_gradient = weights[net.bias_at[layer - 1] :], gradient[net.bias_at[layer - 1] :]
        z = _layer_of(net, batch.z, layer - 1, n)
        if len(matrix) <= MOST_FUSED:
            fused_back(z, bias, net.relu, matrix, delta, bias_gradient, matrix_gradient)
        else:
            activation = _layer_of(net, batch.activation, layer - 1, n)
            np.dot(delta.T, activation, matrix_gradient)
            np.dot(delta, matrix, activation)
            activate_back(z, bias, net.relu, activation, bias_gradient)
        delta = z
    _first_backward(net, delta, inputs, rows, batch, first_matrix(net, gradient))


@jitable
def _first_forward(
    net: Network, matrix: Array, inputs: Inputs, rows: Array, batch: Batch, z: Array
) -> None:
    n_dense, dense = net.table_rows[0], batch.dense[: len(rows)]
    for i in range(len(rows)):
        row = np.uint64(rows[i])
        for j in range(n_dense):
            dense[i, j] = inputs.dense[row, j]
        for j in range(len(net.is_ramp)):
            batch.positions[j, i] = inputs.positions[row, j]
    if n_dense:
        np.dot(dense, matrix[:n_dense], z)
    else:
        for i in range(len(z)):
            for h in range(z.shape[1]):
                z[i, h] = 0.0
    for j in range(len(net.is_ramp)):
        start, stop = net.table_rows[j], net.table_rows[j + 1]
        build_table(matrix[start:stop], net.centres[start:stop], net.is_ramp[j], batch.table)
        read_table(batch.table, stop - start, batch.positions[j], z)
    sparse = matrix[net.table_rows[-1] :]
    for i in range(len(rows) if net.n_sparse else 0):
        for cell in range(inputs.sparse_starts[rows[i]], inputs.sparse_starts[rows[i] + 1]):
            column, value = np.uint64(inputs.sparse_columns[cell]), inputs.sparse_values[cell]
            for h in range(z.shape[1]):
                z[i, h] += value * sparse[column, h]


@jitable
def _first_backward(
    net: Network, delta: Array, inputs: Inputs, rows: Array, batch: Batch, gradient: Array
) -> None:
    if net.table_rows[0]:
        np.dot(batch.dense[: len(rows)].T, delta, gradient[: net.table_rows[0]])
    for j in range(len(net.is_ramp)):
        start, stop = net.table_rows[j], net.table_rows[j + 1]
        centres, part = net.centres[start:stop], gradient[start:stop]
        table_gradient(delta, batch.positions[j], centres, net.is_ramp[j], batch.table, part)
    sparse = gradient[net.table_rows[-1] :]
    for i in range(len(rows) if net.n_sparse else 0):
        for cell in range(inputs.sparse_starts[rows[i]], inputs.sparse_starts[rows[i] + 1]):
            column, value = np.uint64(inputs.sparse_columns[cell]), inputs.sparse_values[cell]
            for h in range(delta.shape[1]):
                sparse[column, h] += value * delta[i, h]
