"""The compiled forward and backward passes over one batch, in float32."""

from typing import NamedTuple

import numpy as np

from skprob._jit import jitable
from skprob._network.records import Inputs, Network
from skprob._network.tables import build_table, read_table, table_gradient
from skprob._typing import Array

Index = int | np.int64  # Numba compiles a function anew for each literal; np.int64(0) is none.
_ZERO, _QUARTER, _HALF, _ONE, _TWO = np.array([0, 0.25, 0.5, 1, 2], np.float32)
_NARROW = 4  # With so few outputs, plain loops beat a call to BLAS.


class Batch(NamedTuple):
    """Room for one batch. The last three hold every layer, one after another."""

    dense: Array
    positions: Array  # (tables, rows)
    table: Array
    z: Array
    activation: Array
    delta: Array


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
def layer_of(net: Network, flat: Array, layer: Index, rows: int) -> Array:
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
    z = layer_of(net, batch.z, np.int64(0), n)
    _first_forward(net, first_matrix(net, weights), inputs, rows, batch, z)
    for layer in range(last):
        activation = layer_of(net, batch.activation, layer, n)
        _activate(z, weights[net.bias_at[layer] :], net.relu, activation)
        z = layer_of(net, batch.z, layer + 1, n)
        _multiply(activation, later_matrix(net, weights, layer + 1), z)
    bias = weights[net.bias_at[last] :]
    for i in range(n):
        for k in range(z.shape[1]):
            z[i, k] += bias[k]
    return z


@jitable
def backward(
    net: Network, weights: Array, inputs: Inputs, rows: Array, batch: Batch, gradient: Array
) -> None:
    """Turn the last layer's delta into `gradient`, whose sparse rows are added to, not set."""
    n, last = len(rows), len(net.widths) - 1
    for h in range(net.bias_at[-1]):
        gradient[h] = 0.0
    delta, bias_gradient = layer_of(net, batch.delta, last, n), gradient[net.bias_at[last] :]
    for i in range(n):
        for k in range(delta.shape[1]):
            bias_gradient[k] += delta[i, k]
            delta[i, k] = delta[i, k] if net.varies[k] else _ZERO
    for layer in range(last, 0, -1):
        below = layer_of(net, batch.delta, layer - 1, n)
        _multiply_back(
            layer_of(net, batch.activation, layer - 1, n),
            later_matrix(net, weights, layer),
            delta,
            later_matrix(net, gradient, layer),
            below,
        )
        z = layer_of(net, batch.z, layer - 1, n)
        _activate_back(z, net.relu, below, gradient[net.bias_at[layer - 1] :])
        delta = below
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


@jitable
def _activate(z: Array, bias: Array, relu: bool, activation: Array) -> None:
    """Add the bias to `z`, and apply ReLU or the hardswish z·clip(z/4 + ½, 0, 1)."""
    for i in range(len(z)):
        for h in range(z.shape[1]):
            value = z[i, h] + bias[h]
            gate = min(max(value * _QUARTER + _HALF, _ZERO), _ONE)
            z[i, h] = value
            activation[i, h] = max(value, _ZERO) if relu else value * gate


@jitable
def _activate_back(z: Array, relu: bool, delta: Array, bias_gradient: Array) -> None:
    bend = _ZERO if relu else _TWO
    for i in range(len(z)):
        for h in range(z.shape[1]):
            value = z[i, h]
            slope = _ONE if value > bend else value * _HALF + _HALF
            passed = delta[i, h] * (slope if value > -bend else _ZERO)
            delta[i, h] = passed
            bias_gradient[h] += passed


@jitable
def _multiply(activation: Array, matrix: Array, z: Array) -> None:
    if len(matrix) > _NARROW:
        np.dot(activation, matrix.T, z)
        return
    for i in range(len(z)):
        for k in range(len(matrix)):
            total = _ZERO
            for h in range(matrix.shape[1]):
                total += activation[i, h] * matrix[k, h]
            z[i, k] = total


@jitable
def _multiply_back(
    activation: Array, matrix: Array, delta: Array, gradient: Array, below: Array
) -> None:
    if len(matrix) > _NARROW:
        np.dot(delta.T, activation, gradient)
        np.dot(delta, matrix, below)
        return
    for k in range(len(matrix)):
        for h in range(matrix.shape[1]):
            gradient[k, h] = 0.0
        for i in range(len(delta)):
            share = delta[i, k]
            for h in range(matrix.shape[1]):
                gradient[k, h] += share * activation[i, h]
                below[i, h] = share * matrix[k, h] + (below[i, h] if k else _ZERO)
