"""Whitened steps for the second layer's matrix, after Shampoo (Gupta, Koren and Singer, 2018).

Hidden units are so alike that a few directions hold most of this matrix's gradient, and Adam, which
scales each weight alone, hardly moves along the rest. So its momentum is multiplied on each side by
the inverse root of the gradient's second moments there. Adam still sets the length of the step.
"""

import math

import numpy as np
from numba import types

from skprob._jit import in_place
from skprob._jit.calls import part
from skprob._jit.compiler import inlined
from skprob._jit.strips import inverse_root, strips, sum_of, zeros
from skprob._jit.vectors import WIDTH
from skprob._network.kernels.layers import later_matrix
from skprob._network.kernels.products import PANEL_ROWS, multiply
from skprob._network.kernels.signatures import NETWORK, OPTIMISER
from skprob._network.kernels.views import as_matrix
from skprob._network.records import Network, Optimiser
from skprob._typing import Array

_SAMPLED, _RENEWED = 8, 128  # steps between gradients that enter the moments, and between roots
_DOUBLINGS = 6  # No direction is raised over 2⁶ times as much as another.
_LENGTH = 1.4  # as a multiple of Adam's
_MOMENTS, _ROOTS, _SPARE, _PANEL = 0, 2, 4, 7  # slots in the room; the first two have one a side
_ZERO, _EPSILON, _AHEAD, _HALF = np.array([0, 1e-16, 0.1, 0.5], np.float32)


def room_for(net: Network) -> int:
    """The length of `Optimiser.whitening`."""
    return int(_PANEL * net.widths[:2].max() ** 2 + PANEL_ROWS * WIDTH)


@inlined
def _slot(state: Optimiser, slot: int, rows: int, columns: int) -> Array:
    size = (len(state.whitening) - PANEL_ROWS * WIDTH) // _PANEL
    return as_matrix(state.whitening, slot * size, rows, columns)


@part(OPTIMISER, NETWORK, types.int64, types.float64, wrapped=False)
def whitened_step(state: Optimiser, net: Network, step: int, size: float) -> None:
    """Move the matrix, once Adam has taken in its gradient. Until it has roots, it rests."""
    gradient, panel = later_matrix(net, state.gradient, 1), _slot(state, _PANEL, PANEL_ROWS, WIDTH)
    rows, columns = gradient.shape
    for side in range(0 if step % _SAMPLED else 2):
        n = columns if side else rows
        moments, square = _slot(state, _MOMENTS + side, n, n), _slot(state, _SPARE, n, n)
        if side:
            multiply(gradient.T, gradient, False, panel, square)
        else:
            multiply(gradient, gradient, True, panel, square)
        for i in range(n):
            for s in strips(0, n):
                moments[i, s] += square[i, s] + _EPSILON
        if step % _RENEWED == 2 * _SAMPLED:
            _renew(state, moments, _slot(state, _ROOTS + side, n, n), panel)

    way, half = _slot(state, _SPARE, rows, columns), _slot(state, _SPARE + 1, rows, columns)
    weights, momentum = later_matrix(net, state.weights, 1), later_matrix(net, state.momentum, 1)
    variance, wanted, found = later_matrix(net, state.variance, 1), zeros(), zeros()
    for i in range(rows):
        for s in strips(0, columns):
            adam = momentum[i, s] * inverse_root(variance[i, s] + _EPSILON)
            wanted += adam * adam
            way[i, s] = momentum[i, s] + _AHEAD * (gradient[i, s] - momentum[i, s])  # Nesterov's
    multiply(_slot(state, _ROOTS, rows, rows), way, False, panel, half)
    multiply(half, _slot(state, _ROOTS + 1, columns, columns), False, panel, way)
    for i in range(rows):
        for s in strips(0, columns):
            found += way[i, s] * way[i, s]
    factor = np.float32(_LENGTH * size * math.sqrt(sum_of(wanted) / (sum_of(found) + 1e-30)))
    for i in range(rows):
        for s in strips(0, columns):
            weights[i, s] -= factor * way[i, s]


@in_place
def _renew(state: Optimiser, moments: Array, root: Array, panel: Array) -> None:
    """Find a multiple of the moments' inverse root, to within a tenth, and let them fade.

    `rest` is what the root has yet to whiten. Each round maps its eigenvalues from y to y(2 − y)².
    """
    n, trace = len(moments), _ZERO
    rest, factor = _slot(state, _SPARE, n, n), _slot(state, _SPARE + 1, n, n)
    product = _slot(state, _SPARE + 2, n, n)
    for i in range(n):
        trace += moments[i, i]
    for i in range(n):
        for j in range(n):
            rest[i, j], root[i, j] = moments[i, j] / trace, i == j
            moments[i, j] *= _HALF
    for _ in range(_DOUBLINGS):
        for i in range(n):
            for s in strips(0, n):
                factor[i, s] = _ZERO - rest[i, s]
            factor[i, i] += 2
        multiply(factor, rest, False, panel, product)
        multiply(product, factor, False, panel, rest)
        multiply(root, factor, False, panel, product)
        for i in range(n):
            for s in strips(0, n):
                root[i, s] = product[i, s]
