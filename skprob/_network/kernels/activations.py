"""Hidden units, forward and back: ReLU, the hardswish z·clip(z/4 + ½, 0, 1), or a smooth ReLU.

The last is the same parabola as the hardswish from −1 to 1, and goes on straight from both ends. So
it never falls, and its slope never jumps.

Most families have one or two raw outputs. For those the activations are never stored: they are
fused with the last product, at half the cost of separate passes.
"""

import numpy as np

from skprob._jit import in_place
from skprob._jit.strips import if_above, strips, sum_of, zeros
from skprob._network.records import RELU, SMOOTH_RELU
from skprob._typing import Array

MOST_FUSED = 2  # outputs
_ZERO, _QUARTER, _HALF, _ONE, _TWO = np.array([0, 0.25, 0.5, 1, 2], np.float32)


@in_place
def _within_one(z: Array) -> Array:
    return if_above(z, _ONE, _ONE, if_above(-_ONE, z, -_ONE, z))


@in_place
def activation_of(z: Array, kind: int) -> Array:
    if kind == RELU:
        return if_above(_ZERO, z, _ZERO, z)
    if kind == SMOOTH_RELU:
        inner = _within_one(z)
        return inner * (inner * _QUARTER + _HALF) + if_above(_ONE, z, _ZERO, z - _ONE)
    gate = z * _QUARTER + _HALF
    gate = if_above(gate, _ZERO, gate, _ZERO)
    return z * if_above(gate, _ONE, _ONE, gate)


@in_place
def _slope(z: Array, kind: int) -> Array:
    if kind == RELU:
        return if_above(z, _ZERO, _ONE, _ZERO)
    if kind == SMOOTH_RELU:
        return _within_one(z) * _HALF + _HALF
    return if_above(z, -_TWO, if_above(z, _TWO, _ONE, z * _HALF + _HALF), _ZERO)


@in_place
def activate(z: Array, bias: Array, kind: int, activation: Array) -> None:
    for i in range(len(z)):
        for s in strips(0, z.shape[1]):
            activation[i, s] = activation_of(z[i, s] + bias[s], kind)


@in_place
def activate_back(z: Array, bias: Array, kind: int, delta: Array, bias_gradient: Array) -> None:
    """Replace `z` by the gradient at z, given the one at the activations."""
    for s in strips(0, z.shape[1]):
        by_bias = zeros()
        for i in range(len(z)):
            z[i, s] = passed = delta[i, s] * _slope(z[i, s] + bias[s], kind)
            by_bias += passed
        bias_gradient[s] = by_bias


@in_place
def fused(z: Array, bias: Array, kind: int, matrix: Array, outputs: Array) -> None:
    """Activate, and multiply by a matrix of one or two rows."""
    last = len(matrix) - 1
    for i in range(len(z)):
        first_total, last_total = zeros(), zeros()
        for s in strips(0, z.shape[1]):
            activation = activation_of(z[i, s] + bias[s], kind)
            first_total += activation * matrix[0, s]
            last_total += activation * matrix[last, s]
        outputs[i, 0], outputs[i, last] = sum_of(first_total), sum_of(last_total)


@in_place
def fused_back(
    z: Array, bias: Array, kind: int, matrix: Array, delta: Array,
    bias_gradient: Array, gradient: Array,
) -> None:  # fmt: skip
    """Set both gradients, and replace `z` by the gradient at z, given the outputs' `delta`."""
    last = len(matrix) - 1
    for s in strips(0, z.shape[1]):
        by_bias, by_first, by_last = zeros(), zeros(), zeros()
        own_bias, first_weights, last_weights = bias[s], matrix[0, s], matrix[last, s]
        for i in range(len(z)):
            first_delta, last_delta = delta[i, 0], delta[i, last] if last else _ZERO
            biased = z[i, s] + own_bias
            activation, slope = activation_of(biased, kind), _slope(biased, kind)
            by_first += first_delta * activation
            by_last += last_delta * activation
            passed = first_delta * first_weights + last_delta * last_weights
            z[i, s] = passed = passed * slope
            by_bias += passed
        bias_gradient[s], gradient[last, s], gradient[0, s] = by_bias, by_last, by_first
