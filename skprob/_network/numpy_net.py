"""The same network in float64 NumPy, which compiles nothing: for prediction and for L-BFGS."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from skprob._encoding.encoder import Inputs
from skprob._network.records import RELU, SMOOTH_RELU, Network
from skprob._typing import Array


def layers_of(net: Network, weights: Array) -> tuple[list[Array], list[Array]]:
    """Views into the flat weights: each layer's matrix (in, out), and its biases."""
    widths, at = net.widths, net.matrix_at
    matrices = [weights[at[0] :].reshape(-1, widths[0])]
    for start, n_in, n_out in zip(at[1:], widths, widths[1:], strict=False):
        matrices.append(weights[start : start + n_in * n_out].reshape(n_out, n_in).T)
    return matrices, np.split(weights[: net.bias_at[-1]], net.bias_at[1:-1])


def activate(z: Array, kind: int) -> Array:
    if kind == RELU:
        return np.maximum(z, 0)
    if kind == SMOOTH_RELU:
        inner = np.clip(z, -1, 1)
        return inner * (inner / 4 + 0.5) + np.maximum(z - 1, 0)
    gate = z * 0.25
    gate += 0.5
    gate.clip(0.0, 1.0, out=gate)
    gate *= z
    return gate


def _slope(z: Array, kind: int) -> Array:
    if kind == SMOOTH_RELU:
        return np.clip(z / 2 + 0.5, 0, 1)
    return z > 0 if kind == RELU else np.where(z > 2, 1, (z / 2 + 0.5) * (z > -2))


def _tables(net: Network) -> Iterator[tuple[slice, slice, bool]]:
    """For each table: its rows in the first matrix, its entries among all, and its kind."""
    for j, is_ramp in enumerate(net.is_ramp):
        start, stop = net.table_rows[j : j + 2]
        first = start - net.table_rows[0] + j
        yield slice(start, stop), slice(first, first + stop - start + 1), is_ramp


def _n_entries(net: Network) -> int:
    return int(net.table_rows[-1] - net.table_rows[0]) + len(net.is_ramp)


def first_entries(net: Network) -> Array:
    """Where each table starts among all the entries."""
    return np.asarray(net.table_rows[:-1] - net.table_rows[0] + np.arange(len(net.is_ramp)))


def commonest_entries(net: Network) -> Array:
    """For each table, the entry that the training rows took most of."""
    found = []
    for rows, places, is_ramp in _tables(net):
        shares = -np.diff(net.centres[rows], prepend=1, append=0) if is_ramp else net.centres[rows]
        found.append(places.start + shares.argmax())
    return np.array(found, np.int64)


def table_entries(net: Network, matrix: Array) -> Array:
    """The entries of all the tables that `kernels/lookups.py` describes, stacked."""
    entries = np.zeros((_n_entries(net), matrix.shape[1]))
    for rows, places, is_ramp in _tables(net):
        weights, table = matrix[rows].astype(np.float64), entries[places]
        if is_ramp:
            np.cumsum(weights, axis=0, out=table[1:])
            table -= net.centres[rows] @ weights
        else:
            table[:-1] = weights - net.centres[rows] @ weights
    return entries


class Design:
    """Some encoded rows, as the linear map that the first layer applies to its matrix."""

    def __init__(self, net: Network, inputs: Inputs, rows: slice | Array = slice(None)) -> None:
        self.net, self.inputs, self.rows = net, inputs, rows
        self.dense = inputs.dense[rows].astype(np.float64, copy=False)
        self.positions = inputs.positions[rows].astype(np.float64, copy=False)

    def lookups(self, firsts: Array) -> tuple[Array, Array]:
        """The entries (rows, 2 · tables) on both sides of each position, and their shares."""
        below, above = np.floor(self.positions), np.ceil(self.positions)
        upper = self.positions - below
        used = np.concatenate([below + firsts, above + firsts], axis=1).astype(np.int32)
        return used, np.concatenate([1 - upper, upper], axis=1)

    @cached_property
    def interpolation(self) -> Any:
        """The share (rows, entries) that each row takes of each table entry."""
        used, shares = self.lookups(first_entries(self.net))
        starts = np.arange(len(used) + 1) * used.shape[1]
        matrix = sparse.csr_array(
            (shares.ravel(), used.ravel(), starts), (len(used), _n_entries(self.net))
        )
        matrix.eliminate_zeros()
        return matrix

    @cached_property
    def thin(self) -> tuple[Any, Array]:
        """The sparse block, cut to the columns that it uses, and their rows in the matrix."""
        block = self.inputs.sparse_block(self.net.n_sparse)[self.rows]
        used = np.unique(block.indices)
        return block[:, used].astype(np.float64), self.net.table_rows[-1] + used

    def times(self, matrix: Array) -> Array:
        """The first layer's product."""
        z = self.dense @ matrix[: self.dense.shape[1]]
        if len(self.net.is_ramp):
            z += self.interpolation @ table_entries(self.net, matrix)
        if self.net.n_sparse:
            block, used = self.thin
            z += block @ matrix[used]
        return z

    def pull_back(self, delta: Array, gradient: Array) -> None:
        """The transpose of `times`, written to the first matrix's `gradient`."""
        gradient[: self.dense.shape[1]] = self.dense.T @ delta
        by_entry = self.interpolation.T @ delta
        for rows, places, is_ramp in _tables(self.net):
            part = by_entry[places]
            own = np.cumsum(part[:0:-1], axis=0)[::-1] if is_ramp else part[:-1]
            total = (part if is_ramp else own).sum(axis=0)
            gradient[rows] = own - np.outer(self.net.centres[rows], total)
        if self.net.n_sparse:
            block, used = self.thin
            gradient[used] = block.T @ delta


def differentiate(
    net: Network, weights: Array, design: Design
) -> tuple[Array, Callable[[Array], Array]]:
    """The raw outputs, and a function from a gradient at them to the gradient at `weights`."""
    matrices, biases = layers_of(net, weights)
    zs, activations = [design.times(matrices[0]) + biases[0]], []
    for matrix, bias in zip(matrices[1:], biases[1:], strict=True):
        activations.append(activate(zs[-1], net.activation))
        zs.append(activations[-1] @ matrix + bias)

    def pull_back(delta: Array) -> Array:
        gradient = np.zeros_like(weights)
        by_matrix, by_bias = layers_of(net, gradient)
        by_bias[-1][:] = delta.sum(axis=0)
        delta = delta * net.varies
        for layer in range(len(matrices) - 1, 0, -1):
            by_matrix[layer][:] = activations[layer - 1].T @ delta
            delta = (delta @ matrices[layer].T) * _slope(zs[layer - 1], net.activation)
            by_bias[layer - 1][:] = delta.sum(axis=0)
        design.pull_back(delta, by_matrix[0])
        return gradient

    return zs[-1], pull_back
