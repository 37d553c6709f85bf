"""The compiled forward and backward passes over one batch, in float32."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from skprob._encoding.encoder import Inputs
from skprob._jit import in_place
from skprob._jit.calls import part
from skprob._jit.compiler import inlined, numba_type
from skprob._jit.strips import strips
from skprob._jit.vectors import WIDTH
from skprob._network.kernels.activations import (
    MOST_FUSED,
    activate,
    activate_back,
    fused,
    fused_back,
)
from skprob._network.kernels.bands import BAND
from skprob._network.kernels.gathering import gather
from skprob._network.kernels.lookups import Lookups, add_lookups, lookup_gradients
from skprob._network.kernels.products import PANEL_ROWS, multiply
from skprob._network.kernels.signatures import INPUTS, MATRIX, ROWS
from skprob._network.kernels.views import as_matrix, between
from skprob._network.records import Network
from skprob._typing import Array, FloatMatrix, Floats

_ZERO = np.float32(0)


class Batch(NamedTuple):
    """Room for one batch. The last two hold every layer, one after another."""

    dense: FloatMatrix  # with room to spare in each row
    lookups: Lookups
    panel: FloatMatrix
    z: Floats  # A hidden layer's lacks its bias. The backward pass turns each into its gradient.
    activation: Floats


BATCH = numba_type(Batch)


def new_batch(net: Network, size: int) -> Batch:
    starts, units = net.table_rows, size * int(net.bias_at[-1])
    cells, firsts = size * len(net.is_ramp), starts - starts[0] + np.arange(len(starts))
    stacked = int(firsts[-1]) + 1, BAND if net.widths[0] == BAND else WIDTH
    # Rows of an odd number of cache lines let a column use every set of the cache.
    padded = 16 * (math.ceil(starts[0] / 16) | 1)
    dense, shares, stack, panel, z, activation = _aligned(
        (size, padded), (cells,), stacked, (PANEL_ROWS, WIDTH), (units,), (units,)
    )
    n_ramped = int(np.count_nonzero(net.is_ramp))
    lookups = Lookups(n_ramped, firsts, np.empty(cells, np.int32), shares, stack)
    return Batch(dense, lookups, panel, z, activation)


def _aligned(*shapes: tuple[int, ...]) -> Iterator[Array]:
    """Arrays that each start on a cache line, so that no wide load straddles two."""
    sizes = list(map(math.prod, shapes))
    room = np.empty(sum(sizes) + 32 * len(sizes), np.float32)
    at = -room.ctypes.data % 64 // 4
    for shape, size in zip(shapes, sizes, strict=True):
        yield room[at : at + size].reshape(shape)
        at += size + 16 - size % 16


@inlined
def layer_of(net: Network, flat: Array, layer: int, rows: int) -> Array:
    """One layer's part (rows, width) of a buffer in a `Batch`."""
    return as_matrix(flat, rows * net.bias_at[layer], rows, net.widths[layer])


@inlined
def first_matrix(net: Network, flat: Array) -> Array:
    return as_matrix(flat, net.matrix_at[0], net.table_rows[-1] + net.n_sparse, net.widths[0])


@inlined
def later_matrix(net: Network, flat: Array, layer: int) -> Array:
    return as_matrix(flat, net.matrix_at[layer], net.widths[layer], net.widths[layer - 1])


@inlined
def bias_of(net: Network, flat: Array, layer: int) -> Array:
    return between(flat, net.bias_at[layer], net.bias_at[layer + 1])


@in_place
def forward(net: Network, weights: Array, inputs: Inputs, rows: Array, batch: Batch) -> None:
    """Fill `batch` with every layer of these rows. The last is the raw outputs."""
    n, last = len(rows), len(net.widths) - 1
    z = layer_of(net, batch.z, 0, n)
    first, n_dense = first_matrix(net, weights), net.table_rows[0]
    gather(inputs.dense, rows, n_dense, batch.dense)
    multiply(batch.dense[:n, :n_dense], first, False, batch.panel, z)
    if len(net.is_ramp):
        add_lookups(net, first, inputs.positions, rows, batch.lookups, z)
    if net.n_sparse:
        add_sparse(between(first, net.table_rows[-1], len(first)), inputs, rows, z)
    for layer in range(last):
        bias, matrix = bias_of(net, weights, layer), later_matrix(net, weights, layer + 1)
        above = layer_of(net, batch.z, layer + 1, n)
        if len(matrix) <= MOST_FUSED:
            fused(z, bias, net.activation, matrix, above)
        else:
            activation = layer_of(net, batch.activation, layer, n)
            activate(z, bias, net.activation, activation)
            multiply(activation, matrix, True, batch.panel, above)
        z = above
    bias = bias_of(net, weights, last)
    for i in range(n):
        for k in range(z.shape[1]):
            z[i, k] += bias[k]


@in_place
def backward(
    net: Network, weights: Array, inputs: Inputs, rows: Array, batch: Batch, gradient: Array
) -> None:
    """From the loss's slopes, written over the raw outputs, set `gradient`; add to sparse rows."""
    n, last = len(rows), len(net.widths) - 1
    delta, bias_gradient = layer_of(net, batch.z, last, n), bias_of(net, gradient, last)
    for k in range(delta.shape[1]):
        total = _ZERO
        for i in range(n):
            total += delta[i, k]
            delta[i, k] = delta[i, k] if net.varies[k] else _ZERO
        bias_gradient[k] = total
    for layer in range(last, 0, -1):
        matrix = later_matrix(net, weights, layer)
        matrix_gradient = later_matrix(net, gradient, layer)
        bias, bias_gradient = bias_of(net, weights, layer - 1), bias_of(net, gradient, layer - 1)
        z = layer_of(net, batch.z, layer - 1, n)
        if len(matrix) <= MOST_FUSED:
            fused_back(z, bias, net.activation, matrix, delta, bias_gradient, matrix_gradient)
        else:
            activation = layer_of(net, batch.activation, layer - 1, n)
            multiply(delta.T, activation, False, batch.panel, matrix_gradient)
            multiply(delta, matrix, False, batch.panel, activation)
            activate_back(z, bias, net.activation, activation, bias_gradient)
        delta = z
    first = first_matrix(net, gradient)
    multiply(batch.dense[:n, : net.table_rows[0]].T, delta, False, batch.panel, first)
    if len(net.is_ramp):
        lookup_gradients(net, delta, batch.lookups, first)
    if net.n_sparse:
        add_sparse_gradient(delta, inputs, rows, between(first, net.table_rows[-1], len(first)))


@part(MATRIX, INPUTS, ROWS, MATRIX, wrapped=False)
def add_sparse(matrix: Array, inputs: Inputs, rows: Array, z: Array) -> None:
    for i in range(len(rows)):
        for cell in range(inputs.sparse_starts[rows[i]], inputs.sparse_starts[rows[i] + 1]):
            column, value = inputs.sparse_columns[cell], inputs.sparse_values[cell]
            for s in strips(0, z.shape[1]):
                z[i, s] += value * matrix[column, s]


@part(MATRIX, INPUTS, ROWS, MATRIX, wrapped=False)
def add_sparse_gradient(delta: Array, inputs: Inputs, rows: Array, gradient: Array) -> None:
    for i in range(len(rows)):
        for cell in range(inputs.sparse_starts[rows[i]], inputs.sparse_starts[rows[i] + 1]):
            column, value = inputs.sparse_columns[cell], inputs.sparse_values[cell]
            for s in strips(0, delta.shape[1]):
                gradient[column, s] += value * delta[i, s]
